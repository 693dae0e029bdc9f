#include "compiler/flat/equations_text.h"

#include <fmt/core.h>

#include <map>

#include "compiler/flat/delay_lines.h"
#include "compiler/flat/leaf_names.h"
#include "compiler/symbolic/print_expr.h"

namespace couplet {
namespace {

std::string_view type_name(ValueType type) {
  return type == ValueType::real ? "Real" : type == ValueType::integer ? "Integer" : "Boolean";
}

std::string quoted(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || letter == '\n') literal += '\\';
    literal += letter == '\n' ? 'n' : letter;
  }
  return literal + '"';
}

}  // namespace

std::string equations_text(const FlatModel& model) {
  const LeafNames names = leaf_names(model);
  ExprListing listing(model.graph, names);
  const auto print = [&](ExprId id) { return listing.text(id); };

  std::string text = fmt::format("component {}\n", model.name);
  for (const ParamId id : model.parameters.ids()) {
    const Parameter& parameter = model.parameters[id];
    const bool is_literal = model.graph.is_constant(parameter.binding);
    const bool is_truth = is_literal && parameter.type == ValueType::boolean;
    text += fmt::format("  parameter {}::{} = {}", names.parameter(id), type_name(parameter.type),
                        is_truth ? fmt::format("{}", parameter.binding != ExprGraph::zero) : print(parameter.binding));
    text += is_literal ? "\n" : fmt::format("  # {}\n", model.parameter_values[id]);
  }
  for (const VarId id : model.variables.ids()) {
    const Variable& variable = model.variables[id];
    std::string attributes;
    if (variable.guess != no_id<ExprId>) attributes += ", guess = " + print(variable.guess);
    if (variable.nominal != no_id<ExprId>) attributes += ", nominal = " + print(variable.nominal);
    if (variable.state_priority != 0) attributes += fmt::format(", statePriority = {}", variable.state_priority);
    text += fmt::format("  variable {}::{}{}\n", names.variable(id), type_name(variable.type),
                        attributes.empty() ? "" : fmt::format("({})", attributes.substr(2)));
  }
  text += "relations\n";
  // A delay is shown as it is written, and not by the discrete values that stand for its history.
  std::map<EqId, const Delay*> delays;
  for (const Delay& delay : model.delays) delays.emplace(delay.equation, &delay);
  for (const Equation& equation : model.initial_equations) {
    if (starts_delay_line(model, equation)) continue;
    text += fmt::format("  initial {} = {}\n", print(equation.lhs), print(equation.rhs));
  }
  const auto right_side = [&](EqId id) {
    const auto found = delays.find(id);
    if (found == delays.end()) return print(model.equations[id].rhs);
    const Delay& delay = *found->second;
    std::string arguments = print(delay.input);
    arguments += ", " + print(delay.duration);
    if (delay.longest != no_id<ExprId>) arguments += ", " + print(delay.longest);
    return fmt::format("delay({})", arguments);
  };
  for (const EqId id : model.equations.ids()) {
    text += fmt::format("  {} = {}\n", print(model.equations[id].lhs), right_side(id));
  }
  for (const Assertion& assertion : model.assertions) {
    text += fmt::format("  assert({}, {})\n", print(assertion.condition), quoted(assertion.message));
  }
  for (const WhenBranch& branch : model.when_branches) {
    if (branch.reinits.empty() && !branch.terminates) continue;
    text += fmt::format("  when {}\n", print(branch.fires));
    for (const WhenBranch::Reinit& reinit : branch.reinits)
      text += fmt::format("    reinit({}, {})\n", print(reinit.variable), print(reinit.value));
    if (branch.terminates) text += fmt::format("    terminate({})\n", quoted(branch.message));
    text += "  end\n";
  }
  for (const Contact& contact : model.contacts) {
    const std::string law = contact.is_friction
                                ? fmt::format("{}, peak = {}", print(contact.limit), print(contact.peak))
                                : "restitution = " + print(contact.restitution);
    const char* friction = contact.other_axis != 0 ? "planar_friction" : "friction";
    text += fmt::format("  # {}({}, {}, {}) sets held#{} to held#{}\n", contact.is_friction ? friction : "contact",
                        print(contact.gap), print(contact.force), law, index_of(contact.closed) + 1,
                        index_of(contact.stuck) + 1);
  }
  for (const DiscreteId id : model.discretes.ids()) {
    const Discrete& held = model.discretes[id];
    if (held.next == no_id<ExprId>) continue;
    text += fmt::format(
        fmt::runtime(held.kind == Discrete::Kind::previous ? "  # held#{} is pre({})\n"
                     : held.kind == Discrete::Kind::frozen ? "  # held#{} is {}, and is not differentiated\n"
                                                           : "  # held#{} takes {} at events\n"),
        index_of(id) + 1, print(held.next));
  }
  for (const std::string& definition : listing.definitions()) text += fmt::format("  # {}\n", definition);
  return text + "end\n";
}

}  // namespace couplet
