#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

class Dynamics;

/// Solves the implicit part where the index has risen, as when blocking diodes hold a coil's current at 0.
///
/// The constraints then tie the states, and only their derivative gives the voltage. Two very short implicit steps take
/// that derivative: the first puts the states on the constraints, and the second keeps them there. They also settle a
/// mode that is far too fast to follow, whose rounding errors would show in the implicit part.
class ShortSteps {
 public:
  ShortSteps(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance);

  enum class Outcome : std::uint8_t {
    failed,
    solved,  ///< The states have moved by no more than their errors.
    /// The states would have to jump. They are unchanged, and the implicit part has the values of the impulse.
    impulse,
  };
  /// From the run's point, which a failure leaves as it was.
  Outcome solve(double length);
  /// Moves the run on by two steps, each solved by `solver`. It stays where it is if that fails or a state would jump;
  /// and, if `is_controlled`, where the steps would err by more than the tolerance.
  bool advance(double length, bool is_controlled, const std::function<bool(Newton&)>& solver);
  /// The continuum of solutions that one step of this length from the run's point has, if any. Its vectors follow the
  /// order of `unknowns`.
  [[nodiscard]] std::optional<Newton::Continuum> continuum(double length);
  [[nodiscard]] std::span<const Newton::Unknown> unknowns() const { return newton_.unknowns(); }

 private:
  void save();
  void restore();
  void prepare(const std::vector<double>& states, double length);
  [[nodiscard]] bool is_jump(Slot state, double change) const;
  bool step(const std::vector<double>& states, double length);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  Tolerance tolerance_;
  Newton newton_;
  std::vector<double> start_, weights_;
  Time start_time_;
  double start_offset_ = 0;
};

}  // namespace couplet::runtime
