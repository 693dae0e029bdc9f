#include "compiler/build/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "compiler/build/equations.h"
#include "compiler/flat/renumber.h"
#include "compiler/symbolic/calls.h"
#include "compiler/symbolic/evaluate.h"
#include "runtime/model/external_code.h"

namespace couplet::build {
namespace {

constexpr ExprId none = no_id<ExprId>;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Leaves room in 32 bits for what the compiler adds to a state priority.
constexpr double greatest_priority = 1e9;

bool lacks_code(const runtime::Routine& routine) {
  return any_routine(
      routine, [](const runtime::Routine& part) { return !part.code.symbol.empty() && part.code.adapter.empty(); });
}

}  // namespace

void report_parameter_cycle(Reporter& report, std::span<const CycleLink> links) {
  constexpr std::size_t most_named = 10;
  const std::span<const CycleLink> named = links.first(std::min(links.size(), most_named));
  std::string chain;
  for (const CycleLink& link : named) chain += fmt::format("`{}` → ", link.name);
  if (links.size() > named.size()) chain += fmt::format("({} more) → ", links.size() - named.size());
  const Temporarily no_instance(report.place, {});
  Diagnostic& diagnostic = report.error("cyclic-parameters", links[0].span,
                                        fmt::format("`{0}` depends on itself: {1}`{0}`", links[0].name, chain));
  for (std::size_t at = 1; at < named.size(); ++at) {
    diagnostic.note(links[at].span,
                    fmt::format("`{}` needs `{}`", links[at].name, links[(at + 1) % links.size()].name));
  }
  diagnostic.help(links.size() == 1 ? "give it a value that does not use it"
                                    : "give one of them a value that does not use the others");
}

ExprId Parameters::add(const Parameter& parameter, NameId owner) {
  entries_.add({owner, parameter.declaration});
  const ParamId id = model_.parameters.add(parameter);
  model_.parameters[id].binding = none;
  return model_.graph.parameter(id);
}

void Parameters::bind(ParamId id, ExprId binding, SourceSpan span) {
  model_.parameters[id].binding = binding;
  entries_[id].span = span;
}

void Parameters::bind_to_missing(ParamId id, ExprId guess) {
  entries_[id].status = Status::missing;
  set_guess(id, guess);
}

void Parameters::bind_to_unresolved(ParamId id, const Unresolved& problem) {
  if (unresolved_.empty() || unresolved_.back().span != problem.span) unresolved_.push_back(problem);
  entries_[id].status = Status::unresolved;
  entries_[id].problem = static_cast<std::uint32_t>(unresolved_.size() - 1);
}

// Values. The search goes through the graph, where a parameter's binding counts as its operand.

ExprId Parameters::operand_of(ExprId id, std::size_t position) const {
  const Node node = model_.graph[id];
  if (node.op == Op::parameter) return position == 0 ? model_.parameters[node.parameter()].binding : none;
  return position < arity(node.op) ? node.fields[position] : none;
}

void Parameters::visit(ExprId root) {
  statuses_.resize(model_.graph.size(), Status::unvisited);
  values_.resize(model_.graph.size());
  if (statuses_[root] != Status::unvisited) return;
  statuses_[root] = Status::visiting;
  stack_.emplace_back(root, 0);
  while (!stack_.empty()) {
    const ExprId id = stack_.back().first;
    const ExprId operand = operand_of(id, stack_.back().second++);
    if (operand == none) {
      finish_node(id);
      stack_.pop_back();
    } else if (statuses_[operand] == Status::unvisited) {
      statuses_[operand] = Status::visiting;
      stack_.emplace_back(operand, 0);
    } else if (statuses_[operand] == Status::visiting) {
      report_cycle(operand);
    }
  }
}

void Parameters::report_cycle(ExprId again) {
  std::vector<CycleLink> links;
  // Marking the whole cycle keeps other cycles through the same nodes from being reported too.
  for (auto at = stack_.rbegin(); statuses_[again] == Status::visiting; ++at) {
    if (statuses_[at->first] == Status::faulty) {
      statuses_[again] = Status::faulty;
      return;
    }
    statuses_[at->first] = Status::faulty;
    const Node node = model_.graph[at->first];
    if (node.op != Op::parameter) continue;
    const ParamId id = node.parameter();
    links.push_back({model_.names.text(model_.parameters[id].name), entries_[id].span});
  }
  std::ranges::reverse(links);
  report_parameter_cycle(report_, links);
}

void Parameters::finish_node(ExprId id) {
  const Node node = model_.graph[id];
  Status status = std::max(statuses_[id], Status::known);
  std::array<double, 3> operands{};
  for (std::size_t at = 0; operand_of(id, at) != none; ++at) {
    status = std::max(status, statuses_[operand_of(id, at)]);
    operands[at] = values_[operand_of(id, at)];
  }
  if (node.op == Op::call) {
    // In a model that is only checked, a result of C stays unknown, and that is no error.
    if (lacks_code(routine_of(model_.graph, node))) status = std::max(status, Status::faulty);
    statuses_[id] = status;
    const auto value = [&](ExprId argument) { return values_[argument]; };
    const std::size_t before = runtime::operations_done();
    values_[id] = status == Status::known ? compute_call(model_.graph, node, value) : not_a_number;
    report_.spend((runtime::operations_done() - before) / limits::operations_in_a_step, model_.definition);
    return;
  }
  if (node.op != Op::parameter) {
    statuses_[id] = status;
    values_[id] = compute(model_.graph, node, operands);
    return;
  }
  Entry& entry = entries_[node.parameter()];
  if (operand_of(id, 0) != none) entry.status = status;
  if (entry.status == Status::known) check_value(node.parameter(), operands[0]);
  statuses_[id] = entry.status;
  values_[id] = entry.status == Status::known ? operands[0] : not_a_number;
}

void Parameters::check_value(ParamId id, double value) {
  const Parameter& parameter = model_.parameters[id];
  const bool is_finite = std::isfinite(value);
  if (is_finite && (parameter.type == ValueType::real || value == std::floor(value))) return;
  // `Inf` is a usual way to say "no limit". An infinity that arithmetic has made is a mistake.
  for (ExprId source = parameter.binding; std::isinf(value) && parameter.type == ValueType::real;) {
    const Node node = model_.graph[source];
    if (node.operands().empty()) return;
    const auto infinite =
        std::ranges::find_if(node.operands(), [&](ExprId operand) { return std::isinf(values_[operand]); });
    if (infinite == node.operands().end()) break;
    source = *infinite;
  }
  entries_[id].status = Status::faulty;
  const Temporarily place(report_.place, {entries_[id].owner});
  const std::string name = model_.names.text(parameter.name);
  if (is_finite) {
    report_.error("not-an-integer", entries_[id].span, fmt::format("`{}` must be an Integer, but is {}", name, value));
    return;
  }
  Diagnostic& diagnostic = report_.error(
      "not-finite", entries_[id].span,
      fmt::format("the parameter `{}` is {}", name, std::isnan(value) ? "not a number (NaN)" : "infinite"));
  if (std::string error = runtime::take_external_error(); !error.empty()) diagnostic.note({}, std::move(error));
  // The message shows the values of the nearest few parameters that went into it.
  constexpr std::size_t nodes_searched = 64;
  constexpr std::size_t most_notes = 5;
  std::vector<ExprId> inputs{parameter.binding};
  for (std::size_t at = 0; at < std::min(inputs.size(), nodes_searched) && diagnostic.notes.size() < most_notes; ++at) {
    const Node node = model_.graph[inputs[at]];
    for (const ExprId operand : node.operands()) {
      if (std::ranges::find(inputs, operand) == inputs.end()) inputs.push_back(operand);
    }
    if (node.op != Op::parameter) continue;
    diagnostic.note(
        entries_[node.parameter()].span,
        fmt::format("`{}` is {}", model_.names.text(model_.parameters[node.parameter()].name), values_[inputs[at]]));
  }
}

double Parameters::value_of(ExprId expression) {
  visit(expression);
  return statuses_[expression] == Status::known ? values_[expression] : not_a_number;
}

void Parameters::evaluate() {
  model_.parameter_values.reserve(model_.parameters.size());
  for (const ParamId id : model_.parameters.ids()) model_.parameter_values.add(value_of(model_.graph.parameter(id)));
  for (const auto& [variable, priority] : priorities_) {
    const double value = value_of(priority);
    if (!std::isnan(value))
      model_.variables[variable].state_priority =
          static_cast<std::int32_t>(std::clamp(value, -greatest_priority, greatest_priority));
  }
  for (Variable& variable : model_.variables) {
    if (variable.guess != none && !std::isfinite(value_of(variable.guess)) &&
        statuses_[variable.guess] == Status::known) {
      report_.warning("unused-guess", variable.declaration,
                      fmt::format("the guess for `{}` is {}, so it is not used", model_.names.text(variable.name),
                                  value_of(variable.guess)));
      variable.guess = none;
    }
    if (variable.nominal == none) continue;
    const double value = value_of(variable.nominal);
    if (statuses_[variable.nominal] != Status::known) {
      variable.nominal = none;
    } else if (value == 0 || !std::isfinite(value)) {
      report_
          .error("bad-nominal", variable.declaration,
                 fmt::format("the nominal value of `{}` is {}", model_.names.text(variable.name), value))
          .help("give the size that the variable typically has");
    }
  }
}

// Parameters without a value

/// Adds the variable that stands for a parameter which initialization is to find.
VarId Parameters::make_unknown(ParamId id) {
  const Parameter& parameter = model_.parameters[id];
  const Entry& entry = entries_[id];
  const VarId variable =
      model_.variables.add({parameter.name, entry.owner, parameter.declaration, entry.guess, none, 0, parameter.type});
  const Origin origin{entry.span, entry.owner};
  add_equation(model_, report_, {model_.graph.variable(variable, 1), ExprGraph::zero, origin});
  if (parameter.binding != none)
    model_.initial_equations.push_back({model_.graph.parameter(id), parameter.binding, origin});
  return variable;
}

void Parameters::remove_unvalued() {
  const auto lacks_value = [](const Entry& entry) {
    return entry.status == Status::missing || entry.status == Status::unresolved;
  };
  if (std::ranges::none_of(entries_, lacks_value)) return;
  Store<ParamId, Parameter> kept;
  Store<ParamId, double> kept_values;
  Store<ParamId, ParamId> new_ids(entries_.size(), no_id<ParamId>);
  Store<ParamId, VarId> unknowns(entries_.size(), no_id<VarId>);
  for (const ParamId id : entries_.ids()) {
    if (entries_[id].status == Status::missing) unknowns[id] = make_unknown(id);
    if (lacks_value(entries_[id])) continue;
    new_ids[id] = kept.add(model_.parameters[id]);
    kept_values.add(model_.parameter_values[id]);
  }
  Renumbering renumbering(model_.graph, [&](ExprGraph& graph, const Node& leaf) {
    if (leaf.op == Op::variable) return graph.variable(leaf.derivative());
    const ParamId id = leaf.parameter();
    if (unknowns[id] != no_id<VarId>) return graph.variable(unknowns[id]);
    return new_ids[id] != no_id<ParamId> ? graph.parameter(new_ids[id]) : none;
  });
  // Each step goes to an operand that lacks a value too, so the walk ends at the unresolved parameter.
  std::vector<bool> is_walked(model_.graph.size());
  for_each_relation_side(model_, [&](ExprId& side) {
    for (ExprId at = side; renumbering(at) == none && !is_walked[index_of(at)];) {
      is_walked[index_of(at)] = true;
      std::size_t position = 0;
      while (operand_of(at, position) != none && renumbering(operand_of(at, position)) != none) ++position;
      if (operand_of(at, position) != none) {
        at = operand_of(at, position);
      } else {
        report_.error(unresolved_[entries_[model_.graph[at].parameter()].problem]);
      }
    }
  });
  if (report_.has_errors()) return;
  for (const Unresolved& unknown : unresolved_) {
    if (unknown.code != "unknown-name") continue;
    report_.warning(unknown.code, unknown.span, unknown.message + ", so the parameters that need it are left out")
        .help(unknown.advice);
  }
  model_.parameters = std::move(kept);
  model_.parameter_values = std::move(kept_values);
  std::move(renumbering).apply(model_);
}

}  // namespace couplet::build
