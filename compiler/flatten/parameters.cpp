#include "compiler/flatten/parameters.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/flatten/context.h"
#include "compiler/flatten/renumber.h"
#include "runtime/model/table.h"

namespace couplet::flattening {
namespace {

constexpr ExprId none = no_id<ExprId>;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

double value_from(const ExprGraph& graph, const Node& node, const std::array<double, 3>& operands) {
  switch (node.op) {
    case Op::constant: return node.number();
    case Op::search: return runtime::search_table(operands[0], graph.entries(node.fields[1]));
    case Op::lookup: return runtime::look_up(operands[0], graph.entries(node.fields[1]));
    default: return compute(node.op, operands[0], operands[1], operands[2]);
  }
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

ParamId Parameters::add(NameId name, NameId owner, SourceSpan declaration, ValueType type) {
  entries_.add({owner, declaration});
  return context_.model.parameters.add({name, declaration, none, type});
}

void Parameters::bind(ParamId id, ExprId binding, SourceSpan span) {
  context_.model.parameters[id].binding = binding;
  entries_[id].span = span;
}

void Parameters::bind_to_missing(ParamId id, ExprId guess) {
  entries_[id].status = Status::missing;
  set_guess(id, guess);
}

void Parameters::bind_to_julia(ParamId id, const NeedsJulia& call) {
  if (julia_calls_.empty() || julia_calls_.back().span != call.span) julia_calls_.push_back(call);
  entries_[id].status = Status::julia;
  entries_[id].julia_call = static_cast<std::uint32_t>(julia_calls_.size() - 1);
}

// Values. The search goes through the graph, where a parameter's binding counts as its operand.

ExprId Parameters::operand_of(ExprId id, std::size_t position) const {
  const Node node = context_.model.graph[id];
  if (node.op == Op::parameter) return position == 0 ? context_.model.parameters[node.parameter()].binding : none;
  return position < arity(node.op) ? node.fields[position] : none;
}

void Parameters::visit(ExprId root) {
  statuses_.resize(context_.model.graph.size(), Status::unvisited);
  values_.resize(context_.model.graph.size());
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
  // Marking the whole circle keeps others that cross it from being told as well.
  for (auto at = stack_.rbegin(); statuses_[again] == Status::visiting; ++at) {
    if (statuses_[at->first] == Status::faulty) {
      statuses_[again] = Status::faulty;
      return;
    }
    statuses_[at->first] = Status::faulty;
    const Node node = context_.model.graph[at->first];
    if (node.op != Op::parameter) continue;
    const ParamId id = node.parameter();
    links.push_back({context_.model.names.text(context_.model.parameters[id].name), entries_[id].span});
  }
  std::ranges::reverse(links);
  report_parameter_cycle(context_.report, links);
}

void Parameters::finish_node(ExprId id) {
  const Node node = context_.model.graph[id];
  Status status = std::max(statuses_[id], Status::known);
  std::array<double, 3> operands{};
  for (std::size_t at = 0; operand_of(id, at) != none; ++at) {
    status = std::max(status, statuses_[operand_of(id, at)]);
    operands[at] = values_[operand_of(id, at)];
  }
  if (node.op != Op::parameter) {
    statuses_[id] = status;
    values_[id] = value_from(context_.model.graph, node, operands);
    return;
  }
  Entry& entry = entries_[node.parameter()];
  if (operand_of(id, 0) != none) entry.status = status;
  if (entry.status == Status::known) check_value(node.parameter(), operands[0]);
  statuses_[id] = entry.status;
  values_[id] = entry.status == Status::known ? operands[0] : not_a_number;
}

void Parameters::check_value(ParamId id, double value) {
  const Parameter& parameter = context_.model.parameters[id];
  const bool is_finite = std::isfinite(value);
  if (is_finite && (parameter.type == ValueType::real || value == std::floor(value))) return;
  // `Inf` is a usual way to say "no limit". An infinity that arithmetic has made is a mistake.
  for (ExprId source = parameter.binding; std::isinf(value) && parameter.type == ValueType::real;) {
    const Node node = context_.model.graph[source];
    if (node.operands().empty()) return;
    const auto infinite =
        std::ranges::find_if(node.operands(), [&](ExprId operand) { return std::isinf(values_[operand]); });
    if (infinite == node.operands().end()) break;
    source = *infinite;
  }
  entries_[id].status = Status::faulty;
  const Temporarily place(context_.report.place, {entries_[id].owner});
  const std::string name = context_.model.names.text(parameter.name);
  if (is_finite) {
    context_.report.error("not-an-integer", entries_[id].span,
                          fmt::format("`{}` must be an Integer, but is {}", name, value));
    return;
  }
  Diagnostic& diagnostic = context_.report.error(
      "not-finite", entries_[id].span,
      fmt::format("the parameter `{}` is {}", name, std::isnan(value) ? "not a number (NaN)" : "infinite"));
  std::vector<ExprId> inputs{parameter.binding};
  for (std::size_t at = 0; at < std::min<std::size_t>(inputs.size(), 64) && diagnostic.notes.size() < 5; ++at) {
    const Node node = context_.model.graph[inputs[at]];
    for (const ExprId operand : node.operands()) {
      if (std::ranges::find(inputs, operand) == inputs.end()) inputs.push_back(operand);
    }
    if (node.op != Op::parameter) continue;
    diagnostic.note(
        entries_[node.parameter()].span,
        fmt::format("`{}` is {}", context_.model.names.text(context_.model.parameters[node.parameter()].name),
                    values_[inputs[at]]));
  }
}

double Parameters::value_of(ExprId invariant) {
  visit(invariant);
  return statuses_[invariant] == Status::known ? values_[invariant] : not_a_number;
}

void Parameters::evaluate() {
  FlatModel& model = context_.model;
  model.parameter_values.reserve(model.parameters.size());
  for (const ParamId id : model.parameters.ids()) model.parameter_values.add(value_of(model.graph.parameter(id)));
  for (const auto& [variable, priority] : priorities_) {
    const double value = value_of(priority);
    if (!std::isnan(value))
      model.variables[variable].state_priority = static_cast<std::int32_t>(std::clamp(value, -1e9, 1e9));
  }
  for (Variable& variable : model.variables) {
    if (variable.guess != none && !std::isfinite(value_of(variable.guess)) &&
        statuses_[variable.guess] == Status::known) {
      context_.report.warning("unused-guess", variable.declaration,
                              fmt::format("the guess for `{}` is {}, so it is not used",
                                          model.names.text(variable.name), value_of(variable.guess)));
      variable.guess = none;
    }
    if (variable.nominal == none) continue;
    const double value = value_of(variable.nominal);
    if (statuses_[variable.nominal] != Status::known) {
      variable.nominal = none;
    } else if (value == 0 || !std::isfinite(value)) {
      context_.report
          .error("bad-nominal", variable.declaration,
                 fmt::format("the nominal value of `{}` is {}", model.names.text(variable.name), value))
          .help("give the size that the variable typically has");
    }
  }
}

// Parameters without a value

/// Adds the variable that stands for a parameter which initialization is to find.
VarId Parameters::make_unknown(ParamId id) {
  FlatModel& model = context_.model;
  const Parameter& parameter = model.parameters[id];
  const Entry& entry = entries_[id];
  const VarId variable =
      model.variables.add({parameter.name, entry.owner, parameter.declaration, entry.guess, none, 0, parameter.type});
  const Origin origin{entry.span, entry.owner};
  context_.add_equation({model.graph.variable(variable, 1), ExprGraph::zero, origin});
  if (parameter.binding != none)
    model.initial_equations.push_back({model.graph.parameter(id), parameter.binding, origin});
  return variable;
}

void Parameters::remove_unvalued() {
  const auto lacks_value = [](const Entry& entry) {
    return entry.status == Status::missing || entry.status == Status::julia;
  };
  if (std::ranges::none_of(entries_, lacks_value)) return;
  FlatModel& model = context_.model;
  Store<ParamId, Parameter> kept;
  Store<ParamId, double> kept_values;
  Store<ParamId, ParamId> new_ids(entries_.size(), no_id<ParamId>);
  Store<ParamId, VarId> unknowns(entries_.size(), no_id<VarId>);
  for (const ParamId id : entries_.ids()) {
    if (entries_[id].status == Status::missing) unknowns[id] = make_unknown(id);
    if (lacks_value(entries_[id])) continue;
    new_ids[id] = kept.add(model.parameters[id]);
    kept_values.add(model.parameter_values[id]);
  }
  Renumbering renumbering(model.graph, [&](ExprGraph& graph, const Node& leaf) {
    if (leaf.op == Op::variable) return graph.variable(leaf.derivative());
    const ParamId id = leaf.parameter();
    if (unknowns[id] != no_id<VarId>) return graph.variable(unknowns[id]);
    return new_ids[id] != no_id<ParamId> ? graph.parameter(new_ids[id]) : none;
  });
  // Each step goes to a node that needs Julia code too, and so the walk ends at a parameter that is bound to a call.
  std::vector<bool> is_walked(model.graph.size());
  for_each_relation_side(model, [&](ExprId& side) {
    for (ExprId at = side; renumbering(at) == none && !is_walked[index_of(at)];) {
      is_walked[index_of(at)] = true;
      std::size_t position = 0;
      while (operand_of(at, position) != none && renumbering(operand_of(at, position)) != none) ++position;
      if (operand_of(at, position) != none) {
        at = operand_of(at, position);
      } else {
        context_.report.error(julia_calls_[entries_[model.graph[at].parameter()].julia_call]);
      }
    }
  });
  if (context_.report.has_errors()) return;
  for (const NeedsJulia& unknown : julia_calls_) {
    if (unknown.code != "unknown-name") continue;
    context_.report
        .warning(unknown.code, unknown.span, unknown.message + ", so the parameters that need it are left out")
        .help(unknown.advice);
  }
  model.parameters = std::move(kept);
  model.parameter_values = std::move(kept_values);
  std::move(renumbering).apply(model);
}

}  // namespace couplet::flattening
