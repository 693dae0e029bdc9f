#include "compiler/dyad/relations/relation_builtins.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "compiler/dyad/relations/figures.h"
#include "compiler/dyad/relations/sides.h"
#include "compiler/support/suggest.h"

namespace couplet::dyad {
namespace {

using build::Contacts;

/// What storing one of these takes in time and memory, as a multiple of one plain expression.
constexpr std::size_t steps_of_a_reinit = 16;
constexpr std::size_t steps_of_a_record = 32;

void add_assertion(const RelationCall& call) {
  if (call.arguments.empty() || call.arguments.size() > 2)
    call.refuse_arguments("`assert` takes a condition and a message");
  const auto [condition, written] = call.operand(0);
  call.builder.algebra.require_boolean(condition, written);
  if (condition.is_constant() && condition.number != 0) return;
  std::string message = call.arguments.size() == 2
                            ? std::string(call.text(1))
                            : fmt::format("{} does not hold", call.builder.report.quote(written));
  call.builder.algebra.require(call.builder.algebra.expr(condition), std::move(message), call.origin());
}

void add_reinit(const RelationCall& call) {
  if (call.arguments.size() != 2 || call.has_named_arguments())
    call.refuse_arguments("`reinit` takes a variable and its new value");
  const auto [variables, target] = call.operand(0);
  const auto [values, source] = call.operand(1);
  require_one_shape(call.builder.report, variables, values, call.span);
  call.builder.report.spend(values.elements().size() * steps_of_a_reinit, call.span);
  for (std::size_t at = 0; at < values.elements().size(); ++at) {
    const Value& value = values.elements()[at];
    const ExprId variable = scalar_side(call.builder, variables.elements()[at], value, target);
    call.builder.events.reinit(variable, scalar_side(call.builder, value, variables.elements()[at], source), target,
                               call.origin());
  }
}

void add_terminate(const RelationCall& call) {
  if (call.arguments.size() > 1) call.refuse_arguments("`terminate` takes at most a message");
  call.builder.events.terminate(std::string(call.arguments.empty() ? "" : call.text(0)), call.origin());
}

/// `hint(x, "advice")`
void add_hint(const RelationCall& call) {
  if (call.arguments.size() != 2 || call.has_named_arguments())
    call.refuse_arguments("`hint` takes a variable and advice");
  const auto [variables, written] = call.operand(0);
  const Instance& part = placed_part(*call.scope.instance);
  Hint hint{.part = part.name, .declaration = part.declaration, .advice = std::string(call.text(1))};
  call.builder.report.spend(steps_of_a_record + variables.elements().size(), call.span);
  FlatModel& model = call.builder.model;
  for (const Value& element : variables.elements()) {
    hint.variables.push_back(model.variables[call.builder.algebra.variable(element, written)].name);
  }
  model.hints.push_back(std::move(hint));
}

/// `clock(c, interval = dt, offset = t0)` or `clock(c, condition = b)`
void define_clock(const RelationCall& call) {
  const auto refuse = [&](SourceSpan where) {
    call.builder.report.fail("wrong-arguments", where, "`clock` takes a clock, and either an interval or a condition",
                             "write `clock(c, interval = dt, offset = 0)` or `clock(c, condition = x > 0)`");
  };
  if (call.arguments.empty() || call.arguments[0].name.present()) refuse(call.span);
  build::Clocks& clocks = call.builder.clocks;
  const auto [name, written] = call.operand(0);
  const ClockId clock = clocks.require_clock(name, written);
  Value interval;
  Value offset;
  Value condition;
  for (std::size_t at = 1; at < call.arguments.size(); ++at) {
    const std::string_view key = call.arguments[at].name.text;
    Value& setting = key == "interval" ? interval : key == "offset" ? offset : condition;
    if (setting.kind != Kind::absent || (&setting == &condition && key != "condition"))
      refuse(call.arguments[at].value->span);
    setting = call.operand(at).value;
  }
  const bool is_periodic = interval.kind != Kind::absent;
  if (is_periodic == (condition.kind != Kind::absent) || (!is_periodic && offset.kind != Kind::absent))
    refuse(call.span);
  if (!is_periodic) {
    clocks.tick_on(clock, condition, call.origin());
    return;
  }
  Algebra& algebra = call.builder.algebra;
  const ExprId period = algebra.numeric(interval, call.span);
  const ExprId start = offset.kind != Kind::absent ? algebra.numeric(offset, call.span) : ExprGraph::zero;
  clocks.tick_periodically(clock, start, period, call.origin());
}

// Contacts

/// Matches the arguments by place and by name, and evaluates them. `needs` and `usage` are for messages.
Contacts::Arguments contact_arguments(const RelationCall& call, const Contacts::Signature& signature,
                                      std::string_view needs, std::string_view usage) {
  Reporter& report = call.builder.report;
  std::array<const syntax::Expr*, Contacts::most_arguments> written{};
  std::size_t next = 0;
  for (const auto& [name, value] : call.arguments) {
    const auto* named = std::ranges::find(signature.arguments, name.text);
    if (name.present() && named == signature.arguments.end()) {
      report.fail("wrong-arguments", name.span, fmt::format("`{}` takes no argument called `{}`", call.name, name.text),
                  did_you_mean(name.text, signature.arguments));
    }
    const std::size_t at = name.present() ? named - signature.arguments.begin() : next++;
    if (at >= written.size() || written[at] != nullptr) {
      report.fail("wrong-arguments", value->span, fmt::format("`{}` has too many arguments", call.name),
                  std::string(usage));
    }
    written[at] = value;
  }
  if (std::ranges::count(std::span(written).first(signature.required), nullptr) > 0) {
    call.refuse_arguments(fmt::format("`{}` needs {}", call.name, needs), std::string(usage));
  }
  Contacts::Arguments arguments;
  for (std::size_t at = 0; at < written.size(); ++at) {
    if (written[at] != nullptr) arguments[at] = {call.evaluator.evaluate(*written[at], call.scope), written[at]->span};
  }
  return arguments;
}

void add_contact(const RelationCall& call) {
  const auto arguments = contact_arguments(call, Contacts::contact_signature, "a gap and a force",
                                           "write `contact(gap, force, restitution = e)`");
  call.builder.contacts.add_contact(arguments, call.origin());
}

void add_friction(const RelationCall& call) {
  const auto arguments = contact_arguments(call, Contacts::friction_signature, "a speed, a force and a limit",
                                           "write `friction(speed, force, limit)`");
  call.builder.contacts.add_friction(arguments, call.origin());
}

void add_planar_friction(const RelationCall& call) {
  const auto arguments = contact_arguments(call, Contacts::planar_signature, "a velocity, a force and a limit",
                                           "write `planar_friction([vx, vy], [fx, fy], limit)`");
  call.builder.contacts.add_planar_friction(arguments, call.origin());
}

// Spanning trees

struct Link {
  std::array<VarId, 2> ends{};
  build::SpanningTrees::Declarer declarer{};
  std::string_view advice;
};

Link read_link(const RelationCall& call, std::size_t ends) {
  if (call.arguments.size() < ends || call.arguments.size() > ends + 1 || call.has_named_arguments()) {
    call.refuse_arguments(fmt::format("`{}` takes {}, and may take advice", call.name, counted(ends, "variable")));
  }
  Link link;
  for (std::size_t at = 0; at < ends; ++at) {
    const auto [variables, written] = call.operand(at);
    link.ends[at] = call.builder.algebra.first_variable(variables, written);
  }
  if (call.arguments.size() > ends) link.advice = call.text(ends);
  const Instance& instance = *call.scope.instance;
  const Instance& part = placed_part(instance);
  link.declarer = {instance.name, instance.depth, part.name, part.declaration};
  call.builder.report.spend(steps_of_a_record, call.span);
  return link;
}

void add_root(const RelationCall& call) {
  const Link link = read_link(call, 1);
  call.builder.trees.add_root(link.ends[0], link.declarer, link.advice);
}

void add_branch(const RelationCall& call) {
  const Link link = read_link(call, 2);
  call.builder.trees.add_branch(link.ends[0], link.ends[1], link.declarer, link.advice);
}

void add_need(const RelationCall& call) {
  const Link link = read_link(call, 1);
  call.builder.trees.add_need(link.ends[0], link.declarer, link.advice);
}

using enum RelationBuiltin::Place;

constexpr auto table = std::to_array<RelationBuiltin>({
    {"assert", add_assertion},
    {"reinit", add_reinit, inside_when, "for the value at the start, write `initial x = ...`"},
    {"terminate", add_terminate, inside_when},
    {"contact", add_contact, outside_when, "a contact"},
    {"friction", add_friction, outside_when, "friction"},
    {"planar_friction", add_planar_friction, outside_when, "friction"},
    {"clock", define_clock, outside_when, "a clock"},
    {"hint", add_hint, outside_when, "a hint"},
    {"root", add_root, outside_when, "a part of a spanning tree", Pass::connections},
    {"branch", add_branch, outside_when, "a part of a spanning tree", Pass::connections},
    {"needs_root", add_need, outside_when, "a part of a spanning tree", Pass::connections},
    {"draw", add_figure, outside_when, "a `draw`", Pass::figures},
});

}  // namespace

std::span<const RelationBuiltin> relation_builtins() { return table; }

const RelationBuiltin* find_relation_builtin(const syntax::Call& call) {
  if (call.callee.parts.size() != 1) return nullptr;
  const auto* found = std::ranges::find(table, call.callee.parts[0].name.text, &RelationBuiltin::name);
  return found != table.end() ? found : nullptr;
}

}  // namespace couplet::dyad
