#include "compiler/structure/system/equation_table.h"

#include <cmath>
#include <limits>

namespace couplet {

void NodeOrder::collect(const ExprGraph& graph, ExprId root) {
  nodes_.clear();
  positions_.clear();
  visit_operands_first(
      graph, root, stack_, [&](ExprId id) { return !graph[id].has_variable || positions_.contains(id); },
      [&](ExprId id) {
        positions_.set(id, static_cast<std::uint32_t>(nodes_.size()));
        nodes_.push_back(id);
      });
}

/// NaN if the node is not an invariant multiple of the operand plus something else.
double OccurrenceFinder::linear_factor(const Node& node, std::size_t operand) {
  const ExprId other = node.fields[operand == 0 ? 1 : 0];
  if (node.op == Op::add) return 1;
  if (node.op == Op::negate) return -1;
  if (node.op == Op::subtract) return operand == 0 ? 1 : -1;
  if (node.op == Op::multiply && graph_[other].is_parameter_expression()) return evaluate_(other);
  if (node.op == Op::divide && operand == 0 && graph_[other].is_parameter_expression()) return 1 / evaluate_(other);
  return std::numeric_limits<double>::quiet_NaN();
}

std::span<const Occurrence> OccurrenceFinder::operator()(ExprId expression) {
  found_.clear();
  order_.collect(graph_, expression);
  if (order_.nodes().empty()) return found_;
  influences_.assign(order_.nodes().size(), {});
  influences_.back() = {1, false, true};
  for (std::size_t position = influences_.size(); position-- > 0;) {
    const Node node = graph_[order_.nodes()[position]];
    const Influence own = influences_[position];
    if (node.op == Op::variable) {
      const bool linear = !own.nonlinear && std::isnormal(own.factor);
      found_.push_back({node.derivative(), linear ? own.factor : 0, own.smooth});
    }
    for (std::size_t k = 0; k < arity(node.op); ++k) {
      if (!order_.contains(node.fields[k])) continue;
      Influence& operand = influences_[order_.position(node.fields[k])];
      const double factor = linear_factor(node, k);
      operand.factor += own.factor * factor;
      operand.nonlinear |= own.nonlinear || std::isnan(factor);
      operand.smooth |= own.smooth && !is_piecewise_constant(node.op) && !(node.op == Op::select && k == 0);
    }
  }
  return found_;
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
