#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "compiler/symbolic/expr_graph.h"

namespace couplet {

namespace detail {

template <class Done, class Visit>
void visit_by_stack(const ExprGraph& graph, ExprId root, std::vector<ExprId>& stack, Done& done, Visit& visit) {
  const std::size_t floor = stack.size();
  stack.push_back(root);
  while (stack.size() > floor) {
    const ExprId id = stack.back();
    const Node node = graph[id];
    const std::size_t waiting = stack.size();
    for (std::size_t k = arity(node.op); k-- > 0;) {
      if (!done(node.fields[k])) stack.push_back(node.fields[k]);
    }
    if (stack.size() > waiting) continue;
    stack.pop_back();
    if (!done(id)) visit(id);
  }
}

/// Recursion looks at each node less often, so it serves for the first `levels`, which hold most expressions whole.
template <class Done, class Visit>
void visit_by_recursion(const ExprGraph& graph, ExprId id, std::vector<ExprId>& stack, Done& done, Visit& visit,
                        int levels) {
  if (levels == 0) return visit_by_stack(graph, id, stack, done, visit);
  const Node node = graph[id];
  for (const ExprId operand : node.operands()) {
    if (!done(operand)) visit_by_recursion(graph, operand, stack, done, visit, levels - 1);
  }
  if (arity(node.op) == 0 || !done(id)) visit(id);
}

}  // namespace detail

/// Calls `visit(id)` on every node under `root` that is not yet `done(id)`, operands first, at any depth.
/// `visit` must make `done` true; it may add nodes to the graph. `stack` is scratch space, and may be in use.
template <class Done, class Visit>
void visit_operands_first(const ExprGraph& graph, ExprId root, std::vector<ExprId>& stack, Done done, Visit visit) {
  constexpr int recursive_levels = 12;
  if (!done(root)) detail::visit_by_recursion(graph, root, stack, done, visit, recursive_levels);
}

/// A value for many of a graph's nodes.
template <class T>
class NodeMap {
 public:
  [[nodiscard]] bool contains(ExprId id) const { return index_of(id) < present_.size() && present_[id] != 0; }
  const T& operator[](ExprId id) const { return values_[id]; }
  void set(ExprId id, T value) {
    if (index_of(id) >= present_.size()) grow(id);
    values_[id] = value;
    present_[id] = 1;
  }
  void clear() { std::ranges::fill(present_, 0); }

 private:
  [[gnu::noinline]] void grow(ExprId id) {
    values_.resize(index_of(id) + (index_of(id) / 8) + 64);
    present_.resize(values_.size());
  }

  Store<ExprId, T> values_;
  Store<ExprId, std::uint8_t> present_;
};

/// A value for a few nodes at a time. It stays small enough for the cache, and `clear` takes constant time, so one map
/// can serve each equation in turn.
template <class T>
class ScratchMap {
 public:
  [[nodiscard]] bool contains(ExprId id) const { return entries_[place(id)].era == era_; }
  const T& operator[](ExprId id) const { return entries_[place(id)].value; }
  void set(ExprId id, T value) {
    if (++count_ > mask_ / 4) grow();
    entries_[place(id)] = {era_, id, value};
  }
  void clear() {
    ++era_;
    count_ = 0;
  }

 private:
  struct Entry {
    std::uint32_t era = 0;
    ExprId id{};
    T value{};
  };

  [[nodiscard]] std::size_t place(ExprId id) const {
    std::size_t at = (index_of(id) * 0x9E3779B97F4A7C15ULL >> 32U) & mask_;
    while (entries_[at].era == era_ && entries_[at].id != id) at = (at + 1) & mask_;
    return at;
  }

  [[gnu::noinline]] void grow() {
    mask_ = 2 * mask_ + 1;
    for (const Entry& entry : std::exchange(entries_, std::vector<Entry>(mask_ + 1))) {
      if (entry.era == era_) entries_[place(entry.id)] = entry;
    }
  }

  std::size_t mask_ = 255;
  std::vector<Entry> entries_ = std::vector<Entry>(mask_ + 1);
  std::size_t count_ = 0;
  std::uint32_t era_ = 1;
};

/// Rebuilds expressions with some nodes replaced. It remembers its results until `forget`.
class Rewriter {
 public:
  explicit Rewriter(ExprGraph& graph) : graph_(graph) {}

  /// `replace(id, node)` gives what stands for a node, or `no_id` to rebuild it from its rewritten operands.
  template <class Replace>
  ExprId rewrite(ExprId root, Replace replace) {
    return rewrite(root, replace, [](Op, ExprId operand) { return operand; });
  }

  /// Each rewritten operand also passes through `adjust(op, operand)`, with the operation that uses it.
  template <class Replace, class Adjust>
  ExprId rewrite(ExprId root, Replace replace, Adjust adjust) {
    const auto done = [&](ExprId id) {
      if (results_.contains(id)) return true;
      const ExprId replacement = replace(id, graph_[id]);
      if (replacement == no_id<ExprId>) return false;
      results_.set(id, replacement);
      return true;
    };
    visit_operands_first(graph_, root, stack_, done, [&](ExprId id) {
      const Node node = graph_[id];
      auto operands = node.fields;
      for (std::size_t k = 0; k < arity(node.op); ++k) operands[k] = adjust(node.op, results_[operands[k]]);
      results_.set(id, operands == node.fields ? id : graph_.apply(node.op, operands[0], operands[1], operands[2]));
    });
    return results_[root];
  }

  /// Replaces each variable leaf by `replace(derivative)`.
  template <class Replace>
  ExprId substitute(ExprId root, Replace replace) {
    return rewrite(root, [&](ExprId id, const Node& node) {
      if (!node.has_variable) return id;
      return node.op == Op::variable ? replace(node.derivative()) : no_id<ExprId>;
    });
  }

  void forget() { results_.clear(); }

 private:
  ExprGraph& graph_;
  ScratchMap<ExprId> results_;
  std::vector<ExprId> stack_;
};

/// The same value, but no comparison, floor or search in it causes an event. `rewriter` must serve this purpose alone.
inline ExprId without_events(ExprGraph& graph, Rewriter& rewriter, ExprId root) {
  return rewriter.rewrite(
      root,
      [](ExprId id, const Node& node) {
        return node.is_parameter_expression() || arity(node.op) == 0 ? id : no_id<ExprId>;
      },
      [&](Op op, ExprId operand) {
        return is_crossing(op) || op == Op::modulo_error ? graph.apply(Op::no_event, operand) : operand;
      });
}

}  // namespace couplet
