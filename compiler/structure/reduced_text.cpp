#include <fmt/core.h>

#include <functional>

#include "compiler/structure/explain/model_wording.h"
#include "compiler/structure/reduce.h"
#include "compiler/symbolic/print_expr.h"

namespace couplet {

std::string reduced_text(const FlatModel& model, const ReducedSystem& system) {
  LeafNames names = leaf_names(model);
  names.variable = [&](VarId variable) {
    const std::uint32_t count = model.variables.size();
    if (index_of(variable) < count) return variable_name(model, variable);
    const bool is_root = system.unknowns[system.unknowns.number({variable, 0})].is_root;
    return fmt::format("{}#{}", is_root ? "root" : "part", index_of(variable) - count + 1);
  };
  ExprListing listing(model.graph, names);
  const auto expression = [&](ExprId id) { return listing.text(id); };
  const auto name = [&](std::uint32_t unknown) {
    const Derivative derivative = system.unknowns[unknown].derivative;
    return derivative_text(names.variable(derivative.variable), derivative.order);
  };
  std::string text;
  const auto section = [&](std::string_view title, const auto& items, auto line) {
    if (!items.empty()) text += fmt::format("# {}\n", title);
    for (const auto& item : items) text += "  " + line(item) + "\n";
  };
  const auto constraint = [&](const Residual& residual) { return "0 = " + expression(residual.expression); };

  section("states", system.explicit_states, name);
  section("states whose rates the constraints give", system.implicit_states, name);
  for (const ReducedSystem::Group& group : system.groups) {
    section(
        fmt::format("candidates, of which {} are states at a time", group.candidates.size() - group.constraints.size()),
        group.candidates, name);
  }
  section("algebraic unknowns", system.algebraics, name);
  section("assignments", system.assignments, [&](const Assignment& assignment) {
    return name(assignment.unknown) + " = " + expression(assignment.value);
  });
  section("constraints", system.constraints, constraint);
  section("initial conditions", system.initial_conditions,
          [&](const auto& condition) { return expression(condition.lhs) + " = " + expression(condition.rhs); });
  std::vector<VarId> aliases;
  for (const VarId variable : model.variables.ids()) {
    const Node value = model.graph[system.values[variable].expression];
    if (value.op != Op::variable || value.derivative().variable != variable) aliases.push_back(variable);
  }
  section("aliases", aliases, [&](VarId variable) {
    const auto [value, negated] = system.values[variable];
    const bool bare = arity(model.graph[value].op) == 0;
    const std::string shown = !negated ? expression(value)
                              : bare   ? "-" + expression(value)
                                       : "-(" + expression(value) + ")";
    return variable_name(model, variable) + " = " + shown;
  });
  section("parts that recur", listing.definitions(), std::identity{});
  return text;
}

}  // namespace couplet
