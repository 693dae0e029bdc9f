#include "tools/api/trim.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/driver/explain_run.h"
#include "compiler/flat/outside_signals.h"
#include "compiler/flat/vary_parameter.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/support/suggest.h"
#include "compiler/symbolic/evaluate.h"
#include "compiler/symbolic/print_expr.h"
#include "compiler/symbolic/traverse.h"
#include "tools/api/columns.h"
#include "tools/api/linear_signals.h"
#include "tools/api/usage_error.h"

namespace couplet {
namespace {

/// A top-level input, or else a parameter.
struct Freeable {
  std::string name;
  VarId input = no_id<VarId>;
  ParamId parameter = no_id<ParamId>;
};

std::vector<Freeable> find_freed(ModelHandle& handle, const FlatModel& model, const Trim& trim) {
  if (trim.freed.empty()) return {};
  std::vector<Freeable> all;
  for (const VarId id : model.variables.ids()) {
    const Variable& variable = model.variables[id];
    if (is_top_level(variable, VariableRole::input) && variable.type == ValueType::real)
      all.push_back({variable_name(model, id), id});
  }
  for (const ParamId id : model.parameters.ids()) {
    const Parameter& parameter = model.parameters[id];
    if (parameter.type == ValueType::real && !parameter.is_final)
      all.push_back({model.names.text(parameter.name), no_id<VarId>, id});
  }
  std::vector<Freeable> found;
  for (const std::string& pattern : trim.freed) {
    Suggestion suggestion(pattern);
    bool is_found = false;
    for (const Freeable& one : all) {
      suggestion.consider(one.name);
      if (!is_signal_named(one.name, pattern)) continue;
      is_found = true;
      if (std::ranges::count(found, one.name, &Freeable::name) == 0) found.push_back(one);
    }
    if (is_found) continue;
    handle.refuse("unknown-signal",
                  fmt::format("--free `{}` is no top-level input of `{}`, and no Real parameter that is neither "
                              "structural nor final",
                              pattern, model.name),
                  suggestion.advice());
  }
  return found;
}

class Trimmer {
 public:
  Trimmer(ModelHandle& handle, FlatModel& model) : handle_(handle), model_(model), graph_(model.graph) {}

  TrimSignals run(const Trim& trim) {
    for (const VarId id : model_.variables.ids()) {
      if (model_.names.unit(model_.variables[id].name) == "rad") signals_.movable.push_back(id);
    }
    for (const std::string& pattern : trim.moving) {
      for (const VarId id : variables_named(pattern, "--moving")) signals_.movable.push_back(id);
    }
    for (const auto& [pattern, value] : trim.held) hold(pattern, value);
    const std::vector<Freeable> freed = find_freed(handle_, model_, trim);
    if (freed.size() != signals_.held.size()) {
      throw UsageError(fmt::format("a trim must free as many values as it holds, but this one holds {} and frees {}",
                                   signals_.held.size(), freed.size()),
                       "give a --free NAME for each --hold NAME=VALUE");
    }
    for (const Freeable& one : freed) one.input != no_id<VarId> ? free_input(one) : free_parameter(one);
    return std::move(signals_);
  }

 private:
  [[noreturn]] void refuse(SourceSpan span, std::string message) const {
    handle_.diags().error("bad-trim", span, std::move(message));
    handle_.fail();
  }

  std::vector<VarId> variables_named(const std::string& pattern, std::string_view flag) {
    if (pattern == "time") handle_.refuse("unknown-variable", fmt::format("{} cannot be the time", flag));
    std::optional<std::vector<VarId>> found = select_columns(model_, {&pattern, 1}, handle_.diags(), flag);
    if (!found) handle_.fail();
    return std::move(*found);
  }

  void hold(std::string pattern, double value) {
    if (!std::isfinite(value)) throw UsageError(fmt::format("`{}` cannot be held at {}", pattern, value));
    const std::uint32_t order = strip_derivatives(pattern);
    for (const VarId id : variables_named(pattern, "--hold")) {
      const std::string name = derivative_text(variable_name(model_, id), order);
      if (model_.variables[id].type != ValueType::real)
        refuse(model_.variables[id].declaration, fmt::format("--hold `{}` is not Real", name));
      signals_.held.push_back(
          {name, value, add_reading(model_, graph_.variable(id, order)), add_outside_value(model_)});
      if (order > 0) signals_.movable.push_back(id);
    }
  }

  /// `start` plus a new discrete value, which counts in about the size of `start`.
  ExprId changed(ExprId start, VarId variable) {
    const double value =
        graph_[start].is_parameter_expression() ? ParameterEvaluator(graph_, model_.parameter_values)(start) : 0;
    const ExprId size = graph_.constant(std::isnormal(value) ? std::ldexp(1.0, std::ilogb(value)) : 1);
    signals_.freed.push_back({variable, add_outside_value(model_)});
    return graph_.add(start, graph_.multiply(size, graph_.discrete(signals_.freed.back().change)));
  }

  void free_input(const Freeable& freed) {
    const auto sets_input = [&](const Equation& equation) {
      return equation.lhs == graph_.variable(freed.input) && !graph_[equation.rhs].has_variable;
    };
    const auto equation = std::ranges::find_if(model_.equations, sets_input);
    if (equation == model_.equations.end()) {
      refuse(model_.variables[freed.input].declaration,
             fmt::format("`{}` cannot be freed: the model's own equations determine it", freed.name));
    }
    equation->rhs = changed(equation->rhs, freed.input);
  }

  /// Whether a leaf of the equation, or of the parameters that it reads, passes the test.
  bool reads(const Equation& equation, const std::function<bool(const Node&)>& test) const {
    NodeMap<bool> seen;
    for (std::vector<ExprId> stack{equation.lhs, equation.rhs}; !stack.empty();) {
      const ExprId id = stack.back();
      stack.pop_back();
      if (id == no_id<ExprId> || seen.contains(id)) continue;
      seen.set(id, true);
      const Node node = graph_[id];
      if (test(node)) return true;
      if (node.op == Op::parameter) stack.push_back(model_.parameters[node.parameter()].binding);
      std::ranges::copy(node.operands(), std::back_inserter(stack));
    }
    return false;
  }

  /// A discrete value may keep its start for ever, and that start would not follow the parameter.
  void check_initial_conditions(const Freeable& freed, VarId variable) {
    std::set<VarId> discrete;
    for (const Discrete& item : model_.discretes) discrete.insert(item.variable);
    const auto is_freed = [&](const Node& node) {
      return node.op == Op::parameter && node.parameter() == freed.parameter;
    };
    const auto is_discrete = [&](const Node& node) {
      return node.op == Op::discrete || (node.op == Op::variable && discrete.contains(node.derivative().variable));
    };
    for (const Equation& equation : model_.initial_equations) {
      if (!reads(equation, is_freed)) continue;
      signals_.sets_start = variable;
      if (reads(equation, is_discrete))
        refuse(equation.origin.span,
               fmt::format("`{}` cannot be freed: it sets the start of a discrete value", freed.name));
    }
  }

  void free_parameter(const Freeable& freed) {
    const Parameter parameter = model_.parameters[freed.parameter];
    const ExprId start = graph_.parameter(freed.parameter);
    const VarId variable =
        model_.variables.add({parameter.name, model_.names.parent(parameter.name), parameter.declaration, start});
    const ExprId value = changed(start, variable);
    const Store<DiscreteId, Discrete> before = model_.discretes;
    if (!vary_parameter(model_, freed.parameter, value))
      refuse(parameter.declaration,
             fmt::format("`{}` cannot be freed: no equation reads it after the start", freed.name));
    if (!std::ranges::equal(before, model_.discretes, {}, &Discrete::start, &Discrete::start))
      refuse(parameter.declaration, fmt::format("`{}` cannot be freed: it sets the ticks of a clock", freed.name));
    check_initial_conditions(freed, variable);
    model_.equations.add({graph_.variable(variable), value, {parameter.declaration}});
  }

  ModelHandle& handle_;
  FlatModel& model_;
  ExprGraph& graph_;
  TrimSignals signals_;
};

}  // namespace

runtime::SteadyConditions TrimSignals::conditions(const CompiledModel& model) const {
  const LoweredModel& lowered = model.provenance().lowered;
  runtime::SteadyConditions result;
  for (const Held& one : held) {
    result.held.push_back(
        {reading_slot(lowered.model, one.reading), discrete_slot(lowered.model, one.target), one.value});
  }
  for (const Freed& one : freed) result.freed.push_back(discrete_slot(lowered.model, one.change));
  for (const VarId id : movable) {
    if (lowered.outputs[id].slot < lowered.model.unknown_count) result.movable.push_back(lowered.outputs[id].slot);
  }
  std::ranges::sort(result.movable);
  result.movable.erase(std::ranges::unique(result.movable).begin(), result.movable.end());
  return result;
}

std::string TrimSignals::phrase(const FlatModel& model) const {
  std::vector<std::string> values(held.size());
  std::vector<std::string> names(freed.size());
  std::ranges::transform(held, values.begin(), [](auto& one) { return fmt::format("`{}` = {}", one.name, one.value); });
  std::ranges::transform(freed, names.begin(), [&](auto& one) { return variable_name(model, one.variable); });
  return fmt::format("{} by changing {}", listed(values), quoted(names));
}

std::vector<std::string> freed_names(ModelHandle& handle, const Trim& trim) {
  std::vector<std::string> names;
  for (Freeable& one : find_freed(handle, handle.flat().model, trim)) names.push_back(std::move(one.name));
  return names;
}

TrimSignals add_trim(ModelHandle& handle, FlatModel& model, const Trim& trim) {
  return Trimmer(handle, model).run(trim);
}

}  // namespace couplet
