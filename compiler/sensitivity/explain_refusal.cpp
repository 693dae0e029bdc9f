#include "compiler/sensitivity/explain_refusal.h"

#include <fmt/core.h>

namespace couplet {
namespace {

using runtime::Refusal;

struct RefusalWording {
  bool exists;  ///< The derivative may exist, but Couplet cannot find it.
  std::string_view reason;
  std::string_view advice = "compare two runs with nearby values instead; `couplet fit` does so by itself";
};

RefusalWording wording_of(Refusal::Kind kind) {
  using enum Refusal::Kind;
  constexpr std::string_view move_off = "set the parameter a little to one side, for the derivative on that side";
  switch (kind) {
    case conflicting_start:
      return {false, "with any other value, the initial conditions or the reinits contradict each other",
              "remove the condition that is redundant, or write it in terms of the parameter too"};
    case gap_at_start:
      return {false, "it moves a gap that is closed at the start, and cannot become negative",
              "write the initial position in terms of the parameter, or start with the gap open"};
    case corner: return {false, "the model is right on a corner or a threshold that it moves", move_off};
    case coincidence: return {false, "it moves apart two events that come at once, and their order matters", move_off};
    case restitution_zero: return {false, "it moves a restitution that is 0, and cannot become negative", move_off};
    case not_finite: return {false, "it is not finite", "stop the run earlier"};
    case delay: return {true, "the model has a `delay`"};
    case massless_friction: return {true, "this friction acts on no mass"};
    case external_call: return {true, "the model calls a function in C"};
    case hidden_parameter: return {true, "it reaches a long table or a function with a loop through a variable"};
    case open_start: return {true, "the initial conditions do not plainly determine the start"};
    case singular: return {true, "the equations are singular"};
    case branch_point: return {true, "the mechanism passes a flat position"};
    case nonlinear_sliding: return {true, "the motion slides along a switch that enters the equations nonlinearly"};
    case oscillation: return {true, "an oscillation about this switch dies out"};
    case cut_back_impact: return {true, "friction cuts back the rebound of this impact"};
    case unknown_event_time: return {true, "there is a jump, and its condition passes its threshold at no known speed"};
    case too_many_steps: break;
  }
  return {true, "it varies far faster than the model itself"};
}

SourceSpan place_of(const Provenance& provenance, runtime::EquationRef equation) {
  return equation.kind == runtime::EquationRef::Kind::contact ? provenance.flat.contacts[equation.index].origin.span
                                                              : provenance.lowered.row_origins[equation.index].span;
}

}  // namespace

void explain_refusal(const Provenance& provenance, std::span<const ParamId> parameters, const Refusal& refusal,
                     Diagnostics& diags) {
  const FlatModel& flat = provenance.flat;
  const auto [exists, reason, advice] = wording_of(refusal.kind);
  std::string subject = "the sensitivity";
  SourceSpan place = refusal.kind == Refusal::Kind::delay ? flat.delays.front().origin.span : flat.definition;
  if (refusal.parameter) {
    const Parameter& parameter = flat.parameters[parameters[*refusal.parameter]];
    subject += fmt::format(" to `{}`", flat.names.text(parameter.name));
    place = parameter.declaration;
  }
  if (!refusal.equations.empty()) place = place_of(provenance, refusal.equations.front());
  Diagnostic& error = diags.error(exists ? "sensitivity-unsupported" : "no-sensitivity", place,
                                  fmt::format("{} {} at time {:.6g}: {}", subject,
                                              exists ? "cannot be found" : "does not exist", refusal.time, reason));
  if (refusal.equations.size() > 1) error.note(place_of(provenance, refusal.equations[1]), "this is the other event");
  error.help(std::string(advice));
}

}  // namespace couplet
