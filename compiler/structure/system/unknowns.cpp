#include "compiler/structure/system/unknowns.h"

#include <algorithm>
#include <cmath>

namespace couplet {
namespace {

/// Above any depth of instances, so that a connector's field ranks after all plain variables, and a guess of 0 after
/// all other guesses.
constexpr std::uint32_t connector_penalty = 1000;
constexpr std::uint32_t zero_guess_penalty = 2 * connector_penalty;
constexpr std::uint32_t default_guess_penalty = 2 * zero_guess_penalty;

/// Lower for a name that a message should prefer: no connector's field, and near the top of the model.
std::uint32_t obscurity(const FlatModel& model, VarId id) {
  const Variable& variable = model.variables[id];
  std::uint32_t depth = variable.role == VariableRole::plain ? 0 : connector_penalty;
  for (NameId name = variable.name; name != NameTree::root; name = model.names.parent(name)) ++depth;
  return depth;
}

}  // namespace

Unknowns::Unknowns(FlatModel& model, const AliasFreeSystem& system, ParameterEvaluator& evaluate,
                   const Store<VarId, std::uint32_t>& written_orders, const Store<VarId, std::uint32_t>& highest_orders)
    : first_(system.variable_count()) {
  traits_.reserve(system.kept.size() + system.initial_equations.size());
  for (const VarId variable : system.kept) {
    first_[variable] = size();
    const bool is_auxiliary = index_of(variable) >= model.variables.size();
    for (std::uint32_t order = 0; order <= highest_orders[variable]; ++order) {
      traits_.push_back({.derivative = {variable, order},
                         .priority = is_auxiliary ? INT32_MIN : 0,
                         .differentiated = order < written_orders[variable],
                         .is_auxiliary = is_auxiliary});
    }
  }
  std::vector<std::uint32_t> name_obscurity(size(), UINT32_MAX);
  std::vector<std::uint32_t> guess_obscurity(size(), UINT32_MAX);
  for (const VarId id : model.variables.ids()) {
    const auto [expression, negated] = system.values[id];
    if (model.graph[expression].op != Op::variable) continue;
    const std::uint32_t at = number(model.graph[expression].derivative());
    const Variable& variable = model.variables[id];
    Traits& traits = traits_[at];
    const std::uint32_t own_obscurity = obscurity(model, id);
    if (own_obscurity < name_obscurity[at]) {
      name_obscurity[at] = own_obscurity;
      traits.name = id;
    }
    if (variable.guess != no_id<ExprId>) {
      // Some libraries give every variable the guess 0, which must not hide one that means something.
      const std::uint32_t rank = own_obscurity + (evaluate(variable.guess) == 0 ? zero_guess_penalty : 0) +
                                 (variable.has_default_guess ? default_guess_penalty : 0);
      if (rank < guess_obscurity[at]) traits.guess = negated ? model.graph.negate(variable.guess) : variable.guess;
      guess_obscurity[at] = std::min(guess_obscurity[at], rank);
    }
    if (variable.nominal != no_id<ExprId> &&
        (traits.nominal == no_id<ExprId> ||
         std::abs(evaluate(variable.nominal)) < std::abs(evaluate(traits.nominal)))) {
      traits.nominal = variable.nominal;
    }
    if (variable.state_priority != 0 && (traits.priority == 0 || variable.state_priority > traits.priority)) {
      traits.priority = variable.state_priority;
    }
    traits.is_real &= variable.type == ValueType::real;
  }
  for (const Equation& equation : system.initial_equations) {
    Node side = model.graph[equation.lhs];
    if (side.op == Op::negate) side = model.graph[side.fields[0]];
    if (side.op == Op::variable) traits_[number(side.derivative())].has_initial_value = true;
  }
}

}  // namespace couplet
