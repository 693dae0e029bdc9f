#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// One of a model's equations: a row of its program, a constraint, an initial condition, a branch or a contact.
struct EquationRef {
  enum class Kind : std::uint8_t { row, constraint, initial_condition, branch, contact };
  Kind kind;
  std::uint32_t index;
};

/// A warning or a failure of a run, in terms of slots. The compiler turns them into names. The variables and equations
/// most likely to be the cause come first.
struct RunDiagnostic {
  enum class Kind : std::uint8_t {
    // Warnings.
    states_defaulted,  ///< The variables had no initial condition.
    start_not_unique,  ///< The equations hold, but do not determine the variables.
    undetermined,      ///< The equations leave the variables open, and no state depends on them.
    jump,              ///< The variables jumped, and the impulse in their derivatives is lost.
    out_of_bounds,     ///< The first variable is past the second, which is the limit of its bound.
    accuracy_limited,  ///< The result is accurate only up to the time; any variable is the first to go wrong.
    // Failures.
    contradiction,   ///< The first equation, with any sides given, disagrees with the others.
    no_start,        ///< No solution was found for the variables; the equations have the largest residuals.
    no_restart,      ///< Likewise after an event.
    not_finite,      ///< The equation gave the first variable from the others.
    singular,        ///< The equations no longer determine the variables.
    step_too_small,  ///< The variables limit the step.
    chattering,      ///< The variables are the zero crossings that keep changing.
    assertion,       ///< The variable is the assertion's slot.
    pile_up,         ///< The branch fires ever faster.
    reinit_failed,   ///< The variables cannot take these values.
    // Failures of the contact, whose gap and force are the variables.
    penetration,
    contact_powerless,
    contact_pulls,
    bad_restitution,
    contacts_jam,
  };
  struct Variable {
    Slot slot;
    double value;
  };
  struct Equation {
    EquationRef which;
    double residual = 0;
  };

  Kind kind;
  double time = 0;
  std::vector<Variable> variables;
  std::vector<Equation> equations;
};

/// Something that happened at an instant.
struct Event {
  enum class Kind : std::uint8_t { when, switched, slide, slide_end, impact, impulse, rest, lift_off };
  Kind kind;
  double time;
  std::uint32_t index;  ///< Of the branch, the zero crossing's row, or the contact.
  double impulse = 0;   ///< Of an `impact`, or an `impulse` that another contact's impact causes.
};

/// Receives warnings and events as they arise.
struct Listener {
  std::function<void(const RunDiagnostic&)> warning;
  std::function<void(const Event&)> event;
};

/// Thrown to end a run.
struct RunFailure {
  RunDiagnostic diagnostic;
};

/// A diagnostic about these slots, at their present values.
[[nodiscard]] RunDiagnostic diagnostic_about(RunDiagnostic::Kind kind, const Model& model,
                                             const std::vector<double>& values, const std::vector<Slot>& slots);

/// One of the failures of a contact.
[[nodiscard]] RunDiagnostic contact_fault(RunDiagnostic::Kind kind, const Model& model,
                                          const std::vector<double>& values, std::uint32_t contact);

/// Follows a value that is not finite back to the row where that began.
[[nodiscard]] RunDiagnostic trace_not_finite(const Model& model, const std::vector<double>& values, Slot slot);

}  // namespace couplet::runtime
