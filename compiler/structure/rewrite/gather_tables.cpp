#include "compiler/structure/rewrite/gather_tables.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <tuple>

namespace couplet {
namespace {

/// Fewer comparisons cost no more than a search.
constexpr std::uint32_t fewest_comparisons = 16;

/// As `knot <= x`.
bool passes_knot(const ExprGraph& graph, const Node& node) {
  return node.op == Op::less_equal && !node.is_parameter_expression() &&
         graph[node.fields[0]].is_parameter_expression();
}

/// As `noevent(position) < 4`.
bool splits_positions(const ExprGraph& graph, const Node& node) {
  if (node.op != Op::less || graph[node.fields[0]].op != Op::no_event || !graph.is_constant(node.fields[1]))
    return false;
  const double bound = graph[node.fields[1]].number();
  return bound >= 1 && bound == std::floor(bound);
}

class TableGatherer {
 public:
  TableGatherer(ExprGraph& graph, ReducedSystem& system, ParameterEvaluator& evaluate)
      : graph_(graph), system_(system), evaluate_(evaluate) {}

  void rewrite(ExprId& root) {
    const auto is_done = [&](ExprId id) { return graph_[id].is_parameter_expression() || parts_.contains(id); };
    visit_operands_first(graph_, root, stack_, is_done, [&](ExprId id) { parts_.set(id, examine(id)); });
    root = image(root);
  }

 private:
  struct Part {
    ExprId image = no_id<ExprId>;  ///< The rewritten node; for a count or a tree, made on demand.
    ExprId argument = no_id<ExprId>;
    std::uint32_t comparisons = 0;
    bool is_tree = false;
    double bound = 0;  ///< The highest number that the argument is compared with.
  };

  Part examine(ExprId id) {
    const Node node = graph_[id];
    const auto [a, b, c] = node.fields;
    if (passes_knot(graph_, node)) return {rebuilt(id), b, 1, false, evaluate_(a)};
    if (node.op == Op::add && !graph_[a].is_parameter_expression() && passes_knot(graph_, graph_[b])) {
      const Part& before = parts_[a];
      const Part& last = parts_[b];
      if (!before.is_tree && before.argument == last.argument && before.bound <= last.bound) {
        return {no_id<ExprId>, last.argument, before.comparisons + 1, false, last.bound};
      }
    }
    if (node.op != Op::select || !splits_positions(graph_, graph_[a])) return {rebuilt(id)};
    Part tree{no_id<ExprId>, graph_[a].fields[0], 1, true, graph_[graph_[a].fields[1]].number()};
    for (const ExprId branch : {b, c}) {
      if (graph_[branch].is_parameter_expression()) continue;
      const Part& part = parts_[branch];
      if (!part.is_tree || part.argument != tree.argument) return {rebuilt(id)};
      tree.comparisons = std::min(tree.comparisons + part.comparisons, graph_.size());
      tree.bound = std::max(tree.bound, part.bound);
    }
    // Equal entries share a branch. A table that would be longer than the whole graph is better left a tree.
    return tree.bound <= graph_.size() ? tree : Part{rebuilt(id)};
  }

  ExprId rebuilt(ExprId id) {
    const Node node = graph_[id];
    auto operands = node.fields;
    for (std::size_t k = 0; k < arity(node.op); ++k) operands[k] = image(operands[k]);
    return operands == node.fields ? id : graph_.apply(node.op, operands[0], operands[1], operands[2]);
  }

  // The recursion goes only through short counts and trees.
  ExprId image(ExprId id) {
    if (graph_[id].is_parameter_expression()) return id;
    Part part = parts_[id];
    if (part.image != no_id<ExprId>) return part.image;
    part.image = part.comparisons < fewest_comparisons ? rebuilt(id) : part.is_tree ? look_up(id) : search(id);
    parts_.set(id, part);
    return part.image;
  }

  ExprId search(ExprId count) {
    std::vector<ExprId> knots;
    ExprId rest = count;
    for (; graph_[rest].op == Op::add; rest = graph_[rest].fields[0]) {
      knots.push_back(graph_[graph_[rest].fields[1]].fields[0]);
    }
    knots.push_back(graph_[rest].fields[0]);
    std::ranges::reverse(knots);
    for (std::size_t k = 1; k < knots.size(); ++k)
      evaluate_.is_true(graph_.apply(Op::less_equal, knots[k - 1], knots[k]));
    const ExprId argument = image(parts_[count].argument);
    return graph_.apply(Op::search, argument, table(std::move(knots)));
  }

  ExprId look_up(ExprId tree) {
    std::vector<ExprId> entries(static_cast<std::size_t>(parts_[tree].bound) + 1);
    std::vector<std::tuple<ExprId, std::size_t, std::size_t>> open{{tree, 0, entries.size()}};
    while (!open.empty()) {
      const auto [id, first, end] = open.back();
      open.pop_back();
      const Node node = graph_[id];
      if (node.is_parameter_expression() || first == end) {
        std::ranges::fill(std::span(entries).subspan(first, end - first), id);
        continue;
      }
      const auto bound = static_cast<std::size_t>(graph_[graph_[node.fields[0]].fields[1]].number());
      open.emplace_back(node.fields[1], first, std::clamp(bound, first, end));
      open.emplace_back(node.fields[2], std::clamp(bound, first, end), end);
    }
    const ExprId position = image(graph_[parts_[tree].argument].fields[0]);
    return graph_.apply(Op::lookup, position, table(std::move(entries)));
  }

  // The graph gets a list of NaNs of the right length. No such list equals another, so two tables stay apart even if
  // their present values coincide.
  ExprId table(std::vector<ExprId> entries) {
    const auto [known, is_new] = tables_.try_emplace(entries);
    if (!is_new) return known->second;
    known->second = graph_.table(std::vector(entries.size(), std::numeric_limits<double>::quiet_NaN()));
    system_.table_entries.emplace(known->second, std::move(entries));
    return known->second;
  }

  ExprGraph& graph_;
  ReducedSystem& system_;
  ParameterEvaluator& evaluate_;
  NodeMap<Part> parts_;
  std::map<std::vector<ExprId>, ExprId> tables_;
  std::vector<ExprId> stack_;
};

}  // namespace

void gather_tables(ExprGraph& graph, ReducedSystem& system, ParameterEvaluator& evaluate) {
  if (!graph.has_varying({Op::less, Op::less_equal})) return;
  std::uint32_t comparisons = 0;
  for (std::uint32_t index = 0; index < graph.size(); ++index) {
    const Node node = graph[static_cast<ExprId>(index)];
    comparisons += passes_knot(graph, node) || splits_positions(graph, node) ? 1 : 0;
  }
  if (comparisons < fewest_comparisons) return;
  TableGatherer gatherer(graph, system, evaluate);
  for (Assignment& assignment : system.assignments) gatherer.rewrite(assignment.value);
  for (Residual& constraint : system.constraints) gatherer.rewrite(constraint.expression);
  for (auto& condition : system.initial_conditions) {
    gatherer.rewrite(condition.lhs);
    gatherer.rewrite(condition.rhs);
  }
  system.events.for_each_expression([&](ExprId& expression) { gatherer.rewrite(expression); });
}

}  // namespace couplet
