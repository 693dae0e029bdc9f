#pragma once

#include <span>
#include <vector>

#include "runtime/dae/dynamics.h"
#include "runtime/events/oscillation.h"

namespace couplet::runtime {

/// Solves the model on either side of a switching surface, to tell whether the blend that the run follows is Filippov's
/// solution. It works on a copy of the run's point, so it does not disturb the run's solvers.
class BranchProbe {
 public:
  BranchProbe(const Model& model, const RunData& run, const SurfaceFinder& finder, Tolerance tolerance);

  /// Whether a rate or a constraint differs between the sides by more than the distance from the threshold explains.
  /// It does not for an ideal diode, or for upwinding.
  [[nodiscard]] bool jumps(const SwitchingSurface& surface, double band);

  /// The result is valid until the next call of any function.
  [[nodiscard]] Oscillation oscillation(const SwitchingSurface& surface);

  enum class Verdict : std::uint8_t {
    sound,
    algebraic,  ///< The result acts on its own input at once, and the share is an unknown of that algebraic loop.
    fires,      ///< The condition of a `when` differs between the sides.
    delayed,    ///< The input of `blurred_delay` differs between the sides, and a nonlinear law would read its mean.
    unsound,    ///< The blend is not the mean of the sides, or the `others` leave that mean open.
  };
  /// For a surface that slides, in a run that lasts `duration` in all.
  [[nodiscard]] Verdict judge(const SwitchingSurface& surface, std::span<const SwitchingSurface* const> others,
                              double duration);
  [[nodiscard]] const Delay& blurred_delay() const { return *blurred_delay_; }

 private:
  /// All slots, on the side where the first comparison is false and where it is true.
  using Sides = std::array<std::vector<double>, 2>;

  std::vector<double> jumps_at(const SwitchingSurface& surface, std::span<const double> direction, double distance);
  bool solve(bool with_crossings);
  bool solve_sides(const SwitchingSurface& surface, const std::vector<double>& from, bool with_crossings, Sides& sides);
  std::vector<double> jumps_of_constraints(const SwitchingSurface& surface, const std::vector<double>& point);
  bool is_set_valued(const SwitchingSurface& surface, const std::vector<double>& mean, const Sides& sides);
  [[nodiscard]] bool is_mean(const std::vector<double>& mean, double share, const Sides& sides) const;
  bool interacts(const SwitchingSurface& surface, std::span<const SwitchingSurface* const> others,
                 const std::vector<double>& mean, const Sides& sides);
  bool blurs_delay(const Sides& sides);
  [[nodiscard]] bool differ(double a, double b, double floor) const;
  [[nodiscard]] double allowance(Slot rate, const Sides& sides) const;

  struct Rate {
    Slot state;
    Slot slot;
  };

  const Model& model_;
  const RunData& run_;
  const SurfaceFinder& finder_;
  Tolerance tolerance_;
  double relative_;  ///< The relative difference between two values that counts.
  RunData data_;
  Dynamics dynamics_;
  std::vector<Rate> rates_;
  std::vector<Slot> variables_;
  std::vector<Slot> equations_;  ///< The assigned rates, the constraints, and the inputs of `nonlinear_delays_`.
  Schedule all_;
  std::vector<bool> is_forced_;      ///< By row: the comparisons whose results are given.
  std::vector<double> mean_inputs_;  ///< Of the crossings, at the run's point.
  double duration_ = 0;
  std::vector<const Delay*> nonlinear_delays_;  ///< Those that a nonlinear law reads.
  const Delay* blurred_delay_ = nullptr;
};

}  // namespace couplet::runtime
