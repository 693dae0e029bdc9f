#include "compiler/driver/trace_parameters.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "compiler/symbolic/calls.h"
#include "compiler/symbolic/evaluate.h"

namespace couplet {
namespace {

using runtime::ParameterProgram;
using Cell = ParameterProgram::Cell;
using PremiseKind = ParameterProgram::Premise::Kind;

constexpr Cell no_cell = UINT32_MAX;

class ParameterTracer {
 public:
  ParameterTracer(const FlatModel& model, std::span<const ParamId> free) : model_(model) {
    traced_.cells.resize(model.parameters.size(), no_cell);
    for (const ParamId id : free) traced_.cells[id] = add_cell(model.parameter_values[id]);
    for (const ExprId id : parameter_expressions_in_order(model)) trace(id);
  }

  TracedParameters finish(const LoweredModel& lowered, const std::vector<ExprId>* decisions) {
    for (const auto [slot, expression] : lowered.start_value_sources) {
      if (follows(expression)) program_.start_values.push_back({cells_[expression], slot});
      if (std::isfinite(evaluate_(expression))) require(expression, PremiseKind::finite);
    }
    for (const auto [slot, expression] : lowered.nominal_sources) {
      if (follows(expression)) program_.nominals.push_back({cells_[expression], slot});
    }
    if (decisions != nullptr) std::ranges::for_each(*decisions, [&](ExprId id) { keep_decision(id); });
    for (std::uint32_t index = 0; index < model_.graph.size(); ++index) {
      const Node node = model_.graph[ExprId{index}];
      if (decisions == nullptr) keep_decision(ExprId{index});
      if (node.op == Op::parameter) {
        if (std::isfinite(evaluate_(ExprId{index}))) require(ExprId{index}, PremiseKind::finite);
        if (model_.parameters[node.parameter()].type != ValueType::real) require(ExprId{index}, PremiseKind::whole);
      }
      if (node.op != Op::divide || node.is_parameter_expression() || !follows(node.fields[1])) continue;
      // A divisor of the time alone is a period, which must stay positive.
      require(node.fields[1],
              !node.has_variable && evaluate_(node.fields[1]) > 0 ? PremiseKind::positive : PremiseKind::nonzero);
    }
    for (const auto& [cell, kind] : premises_) program_.premises.push_back({cell, kind});
    return std::move(traced_);
  }

 private:
  [[nodiscard]] bool follows(ExprId id) const { return cells_[id] != no_cell; }

  Cell add_cell(double value) {
    program_.cells.push_back(value);
    return static_cast<Cell>(program_.cells.size() - 1);
  }

  Cell operand_cell(ExprId id) {
    if (follows(id)) return cells_[id];
    if (!constants_.contains(id)) {
      constants_.set(id, add_cell(evaluate_(id)));
      if (model_.graph[id].op == Op::table) {
        for (const double entry : model_.graph.entries(id)) add_cell(entry);
      }
    }
    return constants_[id];
  }

  void trace(ExprId id) {
    const Node node = model_.graph[id];
    if (node.op == Op::parameter) {
      Cell& cell = traced_.cells[node.parameter()];
      if (cell == no_cell) cell = cells_[model_.parameters[node.parameter()].binding];
      cells_[id] = cell;
    } else if (node.op == Op::call) {
      trace_call(id);
    } else if (node.op != Op::argument &&
               std::ranges::any_of(node.operands(), [&](ExprId operand) { return follows(operand); })) {
      ParameterProgram::Step step{node.op, add_cell(evaluate_(id)), {}};
      std::ranges::transform(node.operands(), step.operands.begin(),
                             [&](ExprId operand) { return operand_cell(operand); });
      program_.steps.push_back(step);
      cells_[id] = step.target;
    }
  }

  void trace_call(ExprId id) {
    const Node node = model_.graph[id];
    const std::vector<ExprId> arguments = arguments_of(model_.graph, node);
    if (std::ranges::none_of(arguments, [&](ExprId argument) { return follows(argument); })) return;
    const auto first = static_cast<Cell>(program_.cells.size());
    for (const ExprId argument : arguments) {
      const Cell copy = add_cell(evaluate_(argument));
      if (follows(argument)) program_.steps.push_back({Op::no_event, copy, {cells_[argument]}});
    }
    cells_[id] = add_cell(evaluate_(id));
    program_.steps.push_back(
        {Op::call, cells_[id], {first, operand_cell(node.fields[1]), operand_cell(node.fields[2])}});
  }

  void require(ExprId id, PremiseKind kind) {
    if (follows(id) && (kind != PremiseKind::nonzero || evaluate_(id) != 0)) premises_.emplace(cells_[id], kind);
  }

  void keep_decision(ExprId id) {
    if (follows(id)) require(id, evaluate_(id) == 0 ? PremiseKind::zero : PremiseKind::nonzero);
  }

  const FlatModel& model_;
  ParameterEvaluator evaluate_{model_.graph, model_.parameter_values};
  TracedParameters traced_;
  ParameterProgram& program_ = traced_.program;
  Store<ExprId, Cell> cells_{model_.graph.size(), no_cell};
  NodeMap<Cell> constants_;
  std::set<std::pair<Cell, PremiseKind>> premises_;
};

}  // namespace

std::vector<ExprId> parameter_expressions_in_order(const FlatModel& model) {
  std::vector<ExprId> order;
  std::vector<bool> is_done(model.graph.size());
  std::vector<ExprId> stack;
  for (std::uint32_t root = 0; root < model.graph.size(); ++root) {
    if (model.graph[ExprId{root}].is_parameter_expression()) stack.push_back(ExprId{root});
    while (!stack.empty()) {
      const ExprId id = stack.back();
      const Node node = model.graph[id];
      const std::size_t waiting = stack.size();
      const auto await = [&](ExprId operand) {
        if (!is_done[index_of(operand)]) stack.push_back(operand);
      };
      if (node.op == Op::parameter) await(model.parameters[node.parameter()].binding);
      std::ranges::for_each(node.operands(), await);
      if (stack.size() > waiting) continue;
      stack.pop_back();
      if (!is_done[index_of(id)]) order.push_back(id);
      is_done[index_of(id)] = true;
    }
  }
  return order;
}

bool assign_parameters(FlatModel& model, std::span<const ParamId> ids, std::span<const double> values) {
  for (std::size_t k = 0; k < ids.size(); ++k) model.parameters[ids[k]].binding = model.graph.constant(values[k]);
  ParameterEvaluator evaluate(model.graph, model.parameter_values);
  for (const ExprId id : parameter_expressions_in_order(model)) {
    const Node node = model.graph[id];
    if (node.op != Op::parameter) continue;
    const double value = evaluate(model.parameters[node.parameter()].binding);
    if (std::exchange(model.parameter_values[node.parameter()], value) != value && !std::isfinite(value)) return false;
  }
  return true;
}

TracedParameters trace_parameters(const FlatModel& model, const LoweredModel& lowered, std::span<const ParamId> free,
                                  const std::vector<ExprId>* decisions) {
  if (free.empty()) return {{}, Store<ParamId, Cell>(model.parameters.size(), no_cell)};
  return ParameterTracer(model, free).finish(lowered, decisions);
}

}  // namespace couplet
