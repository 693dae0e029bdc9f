#include "compiler/driver/explain_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/structure/explain/model_wording.h"
#include "runtime/model/calls.h"
#include "runtime/model/external_code.h"

namespace couplet {
namespace {

using runtime::EquationRef;
using runtime::no_slot;
using runtime::RunDiagnostic;
using runtime::Slot;

/// Collecting more names for one message would take quadratic time.
constexpr std::size_t most_rivals = 100;
constexpr std::size_t most_noted_equations = 3;
/// A variable that is this many times its nominal value is said to grow without bound.
constexpr double unbounded_growth = 1e9;

class RunExplainer {
 public:
  RunExplainer(const Provenance& provenance, const RunDiagnostic& diagnostic, Diagnostics& diags)
      : flat_(provenance.flat),
        reduced_(provenance.reduced),
        lowered_(provenance.lowered),
        model_(lowered_.model),
        diagnostic_(diagnostic),
        diags_(diags) {}

  void explain() {
    switch (diagnostic_.kind) {
      case RunDiagnostic::Kind::states_defaulted: states_defaulted(); break;
      case RunDiagnostic::Kind::start_not_unique: start_not_unique(); break;
      case RunDiagnostic::Kind::undetermined: undetermined(); break;
      case RunDiagnostic::Kind::jump: jump(); break;
      case RunDiagnostic::Kind::out_of_bounds: out_of_bounds(); break;
      case RunDiagnostic::Kind::accuracy_limited: accuracy_limited(); break;
      case RunDiagnostic::Kind::contradiction: contradiction(); break;
      case RunDiagnostic::Kind::no_start:
      case RunDiagnostic::Kind::no_restart: no_solution(); break;
      case RunDiagnostic::Kind::not_finite: not_finite(); break;
      case RunDiagnostic::Kind::singular: singular(); break;
      case RunDiagnostic::Kind::step_too_small: step_too_small(); break;
      case RunDiagnostic::Kind::chattering: chattering(); break;
      case RunDiagnostic::Kind::assertion: assertion(); break;
      case RunDiagnostic::Kind::pile_up: pile_up(); break;
      case RunDiagnostic::Kind::reinit_failed: reinit_failed(); break;
      case RunDiagnostic::Kind::penetration:
      case RunDiagnostic::Kind::contact_powerless:
      case RunDiagnostic::Kind::contact_pulls:
      case RunDiagnostic::Kind::bad_restitution:
      case RunDiagnostic::Kind::contacts_jam: contact_fault(); break;
    }
  }

 private:
  struct Named {
    std::string name;
    double value;
    SourceSpan declaration;
  };

  /// The discrete value in a slot, if it belongs to a variable of the model.
  [[nodiscard]] const Discrete* discrete_at(Slot slot) const {
    if (!model_.is_discrete(slot) || slot - model_.first_discrete() >= flat_.discretes.size()) return nullptr;
    const Discrete& discrete = flat_.discretes[static_cast<DiscreteId>(slot - model_.first_discrete())];
    return discrete.variable == no_id<VarId> ? nullptr : &discrete;
  }

  [[nodiscard]] bool has_name(Slot slot) const {
    if (discrete_at(slot) != nullptr) return true;
    return slot < model_.first_parameter() && lowered_.slot_unknowns[slot] != no_slot;
  }

  [[nodiscard]] Named named(RunDiagnostic::Variable variable) const {
    if (const Discrete* discrete = discrete_at(variable.slot)) {
      const std::string name = variable_name(flat_, discrete->variable);
      return {discrete->kind == Discrete::Kind::previous ? "pre(" + name + ")" : name, variable.value,
              place_of(flat_, discrete->variable)};
    }
    auto [name, id] = unknown_name(flat_, reduced_.unknowns, lowered_.slot_unknowns[variable.slot]);
    const double value = reduced_.values[id].negated ? -variable.value : variable.value;
    return {std::move(name), value + 0.0, place_of(flat_, id)};
  }

  [[nodiscard]] std::vector<Named> named(std::span<const RunDiagnostic::Variable> variables) const {
    std::vector<Named> result;
    for (const RunDiagnostic::Variable& variable : variables) {
      if (has_name(variable.slot)) result.push_back(named(variable));
    }
    return result;
  }

  /// The diagnostic's variables; in place of an intermediate, those that it is computed from.
  [[nodiscard]] std::vector<Named> subjects() const {
    std::vector<RunDiagnostic::Variable> variables = diagnostic_.variables;
    std::set<Slot> seen;
    for (const RunDiagnostic::Variable& variable : variables) seen.insert(variable.slot);
    for (std::size_t next = 0; next < variables.size(); ++next) {
      const Slot slot = variables[next].slot;
      if (has_name(slot)) continue;
      // An unknown from `lift_roots` has no name, so the variables of its constraint are named.
      if (const Slot end = model_.state_count + model_.algebraic_count; slot >= model_.state_count && slot < end) {
        const Slot residual = model_.constraints[model_.constraints.size() - (end - slot)].left;
        if (seen.insert(residual).second) variables.push_back({residual, 0});
      }
      if (!model_.is_target(slot)) continue;
      for (const Slot input : model_.program.inputs(model_.row_of(slot))) {
        if (seen.insert(input).second) variables.push_back({input, 0});
      }
    }
    return named(variables);
  }

  static std::string names(std::span<const Named> variables) {
    std::vector<std::string> items;
    for (const Named& variable : variables) items.push_back(variable.name);
    return items.empty() ? "`time`" : quoted(items);
  }

  static std::string with_values(std::span<const Named> variables, std::size_t most = most_listed) {
    std::vector<std::string> items;
    for (const Named& variable : variables)
      items.push_back(fmt::format("`{}` = {:.6g}", variable.name, variable.value));
    return listed(items, most);
  }

  [[nodiscard]] SourceSpan place(std::span<const Named> variables) const {
    return variables.empty() ? flat_.definition : variables[0].declaration;
  }

  [[nodiscard]] std::string when() const { return fmt::format("at time {:.9g}", diagnostic_.time); }

  [[nodiscard]] const Equation& initial_equation(EquationRef which) const {
    return flat_.initial_equations[reduced_.initial_conditions[which.index].source];
  }

  [[nodiscard]] Origin origin(EquationRef which) const {
    if (which.kind == EquationRef::Kind::initial_condition) return initial_equation(which).origin;
    if (which.kind == EquationRef::Kind::constraint)
      return flat_.equations[reduced_.constraints[which.index].source].origin;
    if (which.kind == EquationRef::Kind::branch) return flat_.when_branches[which.index].origin;
    if (which.kind == EquationRef::Kind::contact) return flat_.contacts[which.index].origin;
    return lowered_.row_origins[which.index];
  }

  void states_defaulted() {
    std::vector<RunDiagnostic::Variable> variables = diagnostic_.variables;
    std::ranges::sort(variables, {}, [&](const auto& variable) { return lowered_.slot_unknowns[variable.slot]; });
    const std::vector<Named> states = named(variables);
    diags_
        .warning("initial-missing", place(states),
                 fmt::format("too few initial conditions: starting from {}", with_values(states, 2 * most_listed)))
        .help(fmt::format("say where it starts, as in `initial {} = {:.6g}`", states[0].name, states[0].value));
  }

  void start_not_unique() {
    const std::vector<Named> variables = named(diagnostic_.variables);
    diags_
        .warning("initial-not-unique", place(variables),
                 fmt::format("the initial conditions leave a choice: taking {}, next to the guesses",
                             with_values(variables)))
        .help(
            "replace a condition that follows from the others, as one steady state in a closed system does, by a "
            "value");
  }

  void undetermined() {
    std::vector<Named> variables = named(diagnostic_.variables);
    if (variables.empty()) variables = subjects();
    diags_
        .note("undetermined", place(variables),
              fmt::format("the equations do not determine {} {}: for as long as that lasts, {}", names(variables),
                          when(), variables.size() > 1 ? "they keep their values" : "it keeps its value"))
        .help("the motion does not depend on that; a small leak or capacity would settle it");
  }

  void jump() {
    const std::vector<Named> variables = subjects();
    diags_
        .warning("impulse-lost", place(variables),
                 fmt::format("{} jumps {}, and the model uses its derivative: the impulse that this takes is left out",
                             names(std::span(variables).first(1)), when()))
        .help("if that impulse matters, drive it with a ramp or through a filter");
  }

  void out_of_bounds() {
    const auto [slot, raw] = diagnostic_.variables[0];
    const auto [limit_slot, limit] = diagnostic_.variables[1];
    for (std::size_t k = 0; k < model_.bounds.size(); ++k) {
      const runtime::Bound& bound = model_.bounds[k];
      const double value = bound.variable.negated ? -raw : raw;
      if (bound.variable.slot != slot || bound.limit != limit_slot || (value > limit) != bound.is_upper) continue;
      const VarId variable = flat_.bounds[k].variable;
      diags_
          .warning("out-of-bounds", place_of(flat_, variable),
                   fmt::format("`{}` is {:.6g} {}, which is {} of {:.6g}", variable_name(flat_, variable), value + 0.0,
                               when(), bound.is_upper ? "above its `max`" : "below its `min`", limit))
          .help("a bound does not hold a variable back: give the model an equation that does, or widen the bound");
      return;
    }
  }

  void accuracy_limited() {
    const std::vector<Named> variables = named(diagnostic_.variables);
    diags_
        .warning("accuracy-limited", place(variables),
                 fmt::format("the result is accurate only up to time {}: after that, {} depends on errors too small "
                             "for any tolerance to control",
                             diagnostic_.time, variables.empty() ? "it" : names(variables)))
        .help("this is the mark of chaos or an unstable balance: later values show one way in which the model can go");
  }

  std::vector<std::string> names_in(EquationRef which) {
    return variable_names(flat_, variables_in(flat_, initial_equation(which), scratch_));
  }

  [[nodiscard]] std::string sides(EquationRef condition) const {
    if (diagnostic_.variables.empty()) return "";
    // Lowering has negated both sides if the left one was a negated alias.
    const Node left = flat_.graph[reduced_.initial_conditions[condition.index].lhs];
    const double sign = left.op == Op::negate ? -1 : 1;
    return fmt::format(": its left side comes to {:.9g} and its right side to {:.9g}",
                       sign * diagnostic_.variables[0].value + 0.0, sign * diagnostic_.variables[1].value + 0.0);
  }

  void contradiction() {
    const EquationRef culprit = diagnostic_.equations[0].which;
    const std::vector<std::string> own = names_in(culprit);
    std::vector<std::string> rivals;
    std::vector<Origin> conditions;
    std::vector<Origin> ties;
    for (const auto& [which, residual] : std::span(diagnostic_.equations).subspan(1)) {
      const bool is_condition = which.kind == EquationRef::Kind::initial_condition;
      (is_condition ? conditions : ties).push_back(origin(which));
      if (!is_condition) continue;
      for (std::string& name : names_in(which)) {
        if (rivals.size() < most_rivals && std::ranges::count(rivals, name) == 0) rivals.push_back(std::move(name));
      }
    }
    const std::string subject = own.empty() ? "this initial condition" : "the initial condition on " + quoted(own);
    const std::string rival = rivals.empty()  ? "the model's equations, which leave no choice"
                              : rivals == own ? "another on the same"
                                              : "that on " + quoted(rivals);
    Diagnostic& error = diags_.error("initial-conflict", place_of(flat_, origin(culprit)),
                                     fmt::format("{} contradicts {}{}", subject, rival, sides(culprit)));
    note_imported(error, flat_, origin(culprit));
    note_origins(error, flat_, conditions, "is in conflict with it");
    note_origins(error, flat_, ties, rivals.empty() ? "already decides it" : "ties them together");
    error.help(!rivals.empty() && ties.empty() && rivals != own
                   ? "connections or equations make these one quantity: remove a condition, or make them agree"
                   : "remove a condition, or turn it into a `guess`");
  }

  void note_residuals(Diagnostic& error) const {
    std::vector<RunDiagnostic::Equation> equations = diagnostic_.equations;
    const auto size = [](const RunDiagnostic::Equation& at) {
      return std::isnan(at.residual) ? HUGE_VAL : std::abs(at.residual);
    };
    std::ranges::stable_sort(equations, std::greater{}, size);
    for (const auto& [which, residual] :
         std::span(equations).first(std::min<std::size_t>(equations.size(), most_noted_equations))) {
      if (residual == 0) break;
      const Origin at = origin(which);
      if (error.notes.empty()) error.span = place_of(flat_, at);
      error.note(place_of(flat_, at),
                 fmt::format("{} {}", equation_phrase(flat_, at),
                             std::isfinite(residual) ? fmt::format("is off by {:.3g}", std::abs(residual))
                                                     : "has no finite value there"));
    }
  }

  void no_solution() {
    std::vector<Named> variables = named(diagnostic_.variables);
    if (variables.empty()) variables = subjects();
    const bool at_start = diagnostic_.kind == RunDiagnostic::Kind::no_start;
    Diagnostic& error =
        diags_.error(at_start ? "initial-failed" : "no-solution", place(variables),
                     fmt::format("found no solution for {} {}", names(variables), at_start ? "at the start" : when()));
    note_residuals(error);
    if (at_start && !variables.empty()) {
      error.help(fmt::format("check that the equations have a solution, and give a start near it: `guess {} = ...`",
                             variables[0].name));
    } else {
      error.help("the equations may have no solution from here on; look at the last rows written");
    }
  }

  void not_finite() {
    const RunDiagnostic::Variable result = diagnostic_.variables[0];
    const std::string_view fault = std::isnan(result.value) ? "not a number" : "infinite";
    const std::vector<Named> inputs = named(std::span(diagnostic_.variables).subspan(1));
    const std::vector<Named> target = named({&result, 1});
    SourceSpan span = place(target);
    std::string message = fmt::format("{} is {} {}", target.empty() ? "a value" : names(target), fault, when());
    if (!diagnostic_.equations.empty()) {
      const Origin at = origin(diagnostic_.equations[0].which);
      span = place_of(flat_, at);
      message = fmt::format("{} makes {} {} {}", equation_phrase(flat_, at), target.empty() ? "a term" : names(target),
                            fault, when());
    }
    if (!inputs.empty()) message += ", from " + with_values(inputs);
    Diagnostic& error = diags_.error("not-finite", span, message);
    if (!diagnostic_.equations.empty()) note_imported(error, flat_, origin(diagnostic_.equations[0].which));
    error.help(
        "look for a division by 0, an overflow, or a root, power or logarithm of a negative number; guard it with "
        "`ifelse` or `max`");
  }

  void singular() {
    const std::vector<Named> variables = subjects();
    Diagnostic& error = diags_.error("singular-jacobian", place(variables),
                                     fmt::format("the equations no longer determine {} {}", names(variables), when()));
    note_residuals(error);
    error.help("a factor in front of it may have reached 0, or a mechanism a position in which it locks or can branch");
  }

  void step_too_small() {
    const std::vector<Named> variables = subjects();
    const bool escapes = !variables.empty() && std::abs(diagnostic_.variables[0].value) >
                                                   unbounded_growth * model_.nominals[diagnostic_.variables[0].slot];
    if (escapes) {
      diags_
          .error("blow-up", place(variables),
                 fmt::format("{} grows without bound {}: {}", names(variables), when(), with_values(variables)))
          .help("look for a feedback or a damping with the wrong sign");
      return;
    }
    diags_
        .error("step-too-small", place(variables),
               fmt::format("the solver cannot go on {}: {} changes too abruptly", when(),
                           variables.empty() ? "a function of the time" : with_values(variables)))
        .help(
            "the solution may end here, as it does where the argument of a root or a logarithm turns negative: guard "
            "that, as in `sqrt(max(x, 0))`. Otherwise look for a jump inside `noevent`, or a tolerance below the "
            "rounding");
  }

  void chattering() {
    const std::vector<Named> variables = subjects();
    const Slot first = diagnostic_.variables.empty() ? no_slot : diagnostic_.variables[0].slot;
    const SourceSpan span =
        model_.is_target(first) ? place_of(flat_, lowered_.row_origins[model_.row_of(first)]) : place(variables);
    const auto is_delayed = [&](RunDiagnostic::Variable variable) {
      return std::ranges::count(model_.delays, variable.slot, &runtime::Delay::value) > 0;
    };
    if (const auto late = std::ranges::find_if(diagnostic_.variables, is_delayed);
        late != diagnostic_.variables.end()) {
      const Discrete& value = flat_.discretes[static_cast<DiscreteId>(late->slot - model_.first_discrete())];
      diags_
          .error("chattering", place_of(flat_, value.origin),
                 fmt::format("the input of this delay switches back and forth without end {}, and a nonlinear law "
                             "reads its result",
                             when()))
          .note(span, "the motion slides along this condition")
          .help("a delay carries only the mean of such a signal: apply the law before the delay, or add hysteresis");
      return;
    }
    // The diagnostic has an equation if a sliding mode exists, but its average motion cannot be computed.
    const char* reason = diagnostic_.equations.empty()
                             ? "no motion along the switch satisfies the model"
                             : "the mean of the branches cannot be followed, since they act through a nonlinear "
                               "algebraic loop or together with another such condition";
    diags_
        .error("chattering", span,
               fmt::format("a condition on {} switches back and forth without end {}", names(variables), when()))
        .help(fmt::format("each branch leads straight to the other, and {}: give it hysteresis", reason));
  }

  void pile_up() {
    diags_
        .error(
            "events-pile-up", place_of(flat_, origin(diagnostic_.equations[0].which)),
            fmt::format("the events of this `when` on {} come ever faster, and pile up {}", names(subjects()), when()))
        .help("say what happens when the bounces die out, or use `contact`, which comes to rest by itself");
  }

  void reinit_failed() {
    const std::vector<Named> variables = named(diagnostic_.variables);
    SourceSpan span = place(variables);
    for (std::size_t branch = 0; branch < model_.branches.size(); ++branch) {
      const auto& reinits = model_.branches[branch].reinits;
      const auto found = std::ranges::find(reinits, diagnostic_.variables[0].slot, &runtime::Reinit::variable);
      if (found != reinits.end())
        span = place_of(flat_, flat_.when_branches[branch].reinits[found - reinits.begin()].origin);
    }
    diags_
        .error(
            "reinit-failed", span,
            fmt::format("`reinit` cannot set {} {}", variables.empty() ? "a constant" : with_values(variables), when()))
        .help("only what follows from states can be reset, to a value that the equations allow, and once in an event");
  }

  void contact_fault() {
    const Contact& contact = flat_.contacts[diagnostic_.equations[0].which.index];
    const std::string gap = contact_phrase(flat_, contact, &Contact::gap);
    const std::string force = contact_phrase(flat_, contact, &Contact::force);
    const auto report = [&](std::string_view code, const std::string& message, const char* help) {
      diags_.error(code, place_of(flat_, contact.origin), message).help(help);
    };
    if (diagnostic_.kind == RunDiagnostic::Kind::penetration) {
      report("contact-penetration",
             fmt::format("{} is {:.6g} {}, and must not be negative", gap, diagnostic_.variables[0].value, when()),
             "check the sign of the gap, and the initial values or the event that put it there");
    } else if (diagnostic_.kind == RunDiagnostic::Kind::contact_powerless) {
      report("contact-powerless", fmt::format("{} closes {}, but {} has no effect on it", gap, when(), force),
             "the force must appear in the equation of motion of something that the gap moves with");
    } else if (diagnostic_.kind == RunDiagnostic::Kind::contact_pulls) {
      report("contact-powerless", fmt::format("{} closes {}, but {} would close it further", gap, when(), force),
             "a positive force must open the gap: change its sign where it acts");
    } else if (diagnostic_.kind == RunDiagnostic::Kind::bad_restitution) {
      report("contact-restitution", fmt::format("the restitution for {} is not between 0 and 1 {}", gap, when()),
             "limit it, as with `clamp`");
    } else {
      report("contacts-jam", fmt::format("no forces keep {} and the others that touch from closing {}", gap, when()),
             "a body is wedged: give it some play, or an elastic contact");
    }
  }

  void assertion() {
    if (diagnostic_.variables.empty()) {
      const WhenBranch& branch = flat_.when_branches[diagnostic_.equations[0].which.index];
      const SourceSpan span = place_of(flat_, branch.origin);
      const auto is_same = [&](const Diagnostic& other) { return other.code == "assertion" && other.span == span; };
      if (std::ranges::none_of(diags_.all(), is_same))
        diags_.warning("assertion", span, fmt::format("an assertion fails {}: {}", when(), branch.message));
      return;
    }
    const auto index = std::ranges::find(model_.assertions, diagnostic_.variables[0].slot) - model_.assertions.begin();
    const Assertion& failed = flat_.assertions[index];
    if (failed.kind == Assertion::Kind::type) {
      diags_.error("wrong-type", place_of(flat_, failed.origin), fmt::format("{} {}", failed.message, when()))
          .help("declare it as a `Real`, or round or compare the value that it is given");
      return;
    }
    const std::string owner =
        failed.origin.instance == NameTree::root ? "" : " in " + instance_phrase(flat_, failed.origin.instance);
    const std::vector<VarId> variables = variables_in(flat_, {failed.condition, ExprGraph::zero}, scratch_);
    const std::string about = variables.empty() ? "" : " on " + quoted(variable_names(flat_, variables));
    if (failed.kind == Assertion::Kind::redundant) {
      Diagnostic& error = diags_.error("constraints-disagree", place_of(flat_, failed.origin),
                                       fmt::format("{}{} disagrees with the other constraints of its loop {}",
                                                   equation_phrase(flat_, failed.origin), about, when()));
      note_imported(error, flat_, failed.origin);
      error.help("redundant constraints must agree throughout: make their dimensions and drives match, or one elastic");
      return;
    }
    const std::string from_c = runtime::take_external_error();
    const std::string& message = from_c.starts_with(failed.message + ':') ? from_c : failed.message;
    note_imported(diags_.error("assertion", place_of(flat_, failed.origin),
                               fmt::format("an assertion{}{} fails {}: {}", about, owner, when(), message)),
                  flat_, failed.origin);
  }

  const FlatModel& flat_;
  const ReducedSystem& reduced_;
  const LoweredModel& lowered_;
  const runtime::Model& model_;
  const RunDiagnostic& diagnostic_;
  Diagnostics& diags_;
  NodeOrder scratch_;
};

}  // namespace

void explain_run(const Provenance& provenance, const RunDiagnostic& diagnostic, Diagnostics& diags) {
  RunExplainer(provenance, diagnostic, diags).explain();
  if (diagnostic.kind < RunDiagnostic::Kind::contradiction) return;
  if (const std::string name = runtime::take_lost_derivative();
      !name.empty() && diagnostic.kind != RunDiagnostic::Kind::assertion) {
    diags
        .note("no-derivative", {},
              fmt::format("before that, a derivative of the iteration in `{}` was not found", name))
        .help("write the equation that it solves, or let each pass compute its step from the arguments");
  }
  // Such an error leaves NaN, which may end the run before its status is looked at.
  if (const std::string error = runtime::take_external_error(); !error.empty())
    diags.note("external-code", {}, "before that, " + error);
}

}  // namespace couplet
