#include "compiler/structure/system/equation_table.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace couplet {

void NodeOrder::collect(const ExprGraph& graph, ExprId root) {
  nodes_.clear();
  visit_operands_first(
      graph, root, stack_, [&](ExprId id) { return !graph[id].has_variable || contains(id); },
      [&](ExprId id) {
        positions_.set(id, static_cast<std::uint32_t>(nodes_.size()));
        nodes_.push_back(id);
      });
}

inline void OccurrenceFinder::Influence::add(const Influence& other) {
  factor += other.factor;
  nonlinear |= other.nonlinear;
  smooth |= other.smooth;
  paths = static_cast<std::uint8_t>(std::min(paths + other.paths, 2));
}

inline OccurrenceFinder::Influence OccurrenceFinder::on_operand(const Influence& own, const Node& node,
                                                                std::size_t operand) {
  if (node.op == Op::add || (node.op == Op::subtract && operand == 0)) return own;
  if (node.op == Op::negate || node.op == Op::subtract) return {-own.factor, own.nonlinear, own.smooth, own.paths};
  const ExprId other = node.fields[operand == 0 ? 1 : 0];
  double factor = std::numeric_limits<double>::quiet_NaN();
  if ((node.op == Op::multiply || (node.op == Op::divide && operand == 0)) && graph_[other].is_parameter_expression()) {
    factor = node.op == Op::multiply ? evaluate_(other) : 1 / evaluate_(other);
  }
  const bool is_condition = is_piecewise_constant(node.op) || (node.op == Op::select && operand == 0);
  return {own.factor * factor, own.nonlinear || std::isnan(factor), own.smooth && !is_condition, 2};
}

/// Follows every path to a leaf, and returns false if the budget runs out.
bool OccurrenceFinder::walk_tree(ExprId id, Influence own, int& budget) {
  if (--budget < 0) return false;
  const Node node = graph_[id];
  if (node.op == Op::variable) {
    const auto known = std::ranges::find(leaves_, id, &Leaf::id);
    if (known == leaves_.end()) {
      leaves_.push_back({id, own});
    } else {
      known->influence.add(own);
    }
  }
  for (std::size_t k = 0; k < arity(node.op); ++k) {
    if (graph_[node.fields[k]].has_variable && !walk_tree(node.fields[k], on_operand(own, node, k), budget)) {
      return false;
    }
  }
  return true;
}

/// Visits each node once, however often it is shared.
void OccurrenceFinder::sweep_graph(ExprId root) {
  order_.collect(graph_, root);
  influences_.assign(order_.nodes().size(), {});
  influences_.back() = {.factor = 1, .smooth = true, .paths = 1};
  for (std::size_t position = influences_.size(); position-- > 0;) {
    const Node node = graph_[order_.nodes()[position]];
    const Influence own = influences_[position];
    if (node.op == Op::variable) add_occurrence(node.derivative(), own);
    for (std::size_t k = 0; k < arity(node.op); ++k) {
      if (!graph_[node.fields[k]].has_variable) continue;
      influences_[order_.position(node.fields[k])].add(on_operand(own, node, k));
    }
  }
}

inline void OccurrenceFinder::add_occurrence(Derivative derivative, const Influence& influence) {
  const bool linear = !influence.nonlinear && std::isnormal(influence.factor);
  found_.push_back({derivative, linear ? influence.factor : 0, influence.smooth, influence.paths == 1});
}

std::span<const Occurrence> OccurrenceFinder::operator()(ExprId expression) {
  found_.clear();
  if (!graph_[expression].has_variable) return found_;
  leaves_.clear();
  if (int budget = short_expression; !walk_tree(expression, {.factor = 1, .smooth = true, .paths = 1}, budget)) {
    sweep_graph(expression);
    return found_;
  }
  for (std::size_t k = leaves_.size(); k-- > 0;) {
    add_occurrence(graph_[leaves_[k].id].derivative(), leaves_[k].influence);
  }
  return found_;
}

void EquationTable::reserve(std::size_t count) {
  constexpr std::size_t usual_occurrences = 6;
  entries_.reserve(count);
  occurrences_.reserve(usual_occurrences * count);
}

graph::Adjacency EquationTable::room_for_incidence() const {
  graph::Adjacency incidence;
  incidence.starts.reserve(entries_.size() + 1);
  incidence.columns.reserve(occurrences_.size());
  return incidence;
}

std::uint32_t EquationTable::add(Residual residual) {
  entries_.push_back({residual});
  replace(size() - 1, residual.expression);
  return size() - 1;
}

void EquationTable::replace(std::uint32_t equation, ExprId expression) {
  const std::span<const Occurrence> found = find_(expression);
  Entry& entry = entries_[equation];
  entry.residual.expression = expression;
  entry.first = static_cast<std::uint32_t>(occurrences_.size());
  entry.count = static_cast<std::uint32_t>(found.size());
  occurrences_.insert(occurrences_.end(), found.begin(), found.end());
}

}  // namespace couplet
