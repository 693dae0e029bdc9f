#include "compiler/symbolic/evaluate.h"

#include <array>

#include "runtime/model/table.h"

namespace couplet {

double ParameterEvaluator::operator()(ExprId invariant) {
  assert(graph_[invariant].is_parameter_expression());
  const auto known = [&](ExprId id) { return arity(graph_[id].op) == 0 || values_.contains(id); };
  const auto value = [&](ExprId id) {
    const Node node = graph_[id];
    if (node.op == Op::constant) return node.number();
    if (node.op == Op::table) return static_cast<double>(graph_.entries(id).size());
    return node.op == Op::parameter ? parameter_values_[node.parameter()] : values_[id];
  };
  visit_operands_first(graph_, invariant, stack_, known, [&](ExprId id) {
    const Node node = graph_[id];
    std::array<double, 3> operands{};
    for (std::size_t k = 0; k < arity(node.op); ++k) operands[k] = value(node.fields[k]);
    if (node.op == Op::search) {
      values_.set(id, runtime::search_table(operands[0], graph_.entries(node.fields[1])));
    } else if (node.op == Op::lookup) {
      values_.set(id, runtime::look_up(operands[0], graph_.entries(node.fields[1])));
    } else {
      values_.set(id, compute(node.op, operands[0], operands[1], operands[2]));
    }
  });
  const double result = value(invariant);
  if (decisions != nullptr && result == 0) decisions->push_back(invariant);
  return result;
}

bool ParameterEvaluator::is_true(ExprId invariant) {
  if ((*this)(invariant) == 0) return false;
  if (decisions != nullptr) decisions->push_back(invariant);
  return true;
}

}  // namespace couplet
