#pragma once

#include <array>
#include <optional>
#include <vector>

#include "runtime/control/constrained_minimum.h"
#include "runtime/control/frequency_sweep.h"

namespace couplet::runtime {

/// A PID controller, in one of the two forms of `PidSettings`.
struct Pid {
  enum Parameter : std::uint8_t { kp, ki, kd, tf, damping, parameter_count };
  std::array<double, parameter_count> sizes{};  ///< The gains without their sign.
  double sign = 1;
  int filter_order = 1;

  [[nodiscard]] std::complex<double> gain(double frequency) const;
  /// Its states are the integral and those of the filter.
  [[nodiscard]] StateSpace state_space() const;
};

/// What a controller costs on one plant, and how near it comes to the limits.
class PidProblem {
 public:
  /// The plant's inputs are the control signal and the disturbance, and its outputs the measurement and the one whose
  /// error counts. The settings must outlive the problem.
  PidProblem(StateSpace plant, const PidSettings& settings);

  /// In rad/s. A loop whose bandwidth lies far outside it has lost touch with the plant.
  [[nodiscard]] std::pair<double, double> band() const { return band_; }
  [[nodiscard]] std::complex<double> plant_gain(double frequency) { return resolvent_(frequency); }
  /// From the set-point and the disturbance to the output and the control signal. Empty if it has no solution.
  [[nodiscard]] std::optional<StateSpace> closed_loop(const Pid& pid) const;
  /// The cost and the constraints are logarithms. The gradients are by the logarithms of the `varied` parameters.
  /// The cost is infinite if the loop is unstable, or the integral has no end.
  [[nodiscard]] Assessment assess(const Pid& pid, const std::vector<Pid::Parameter>& varied = {});
  /// Whether some stable loop has had an error that lasts.
  [[nodiscard]] bool has_met_lasting_error() const { return has_met_lasting_error_; }

 private:
  enum Limit : std::uint8_t { sensitivity, complementary, noise, derivative, limit_count };

  [[nodiscard]] std::optional<StateSpace> error_system(const Pid& pid) const;
  [[nodiscard]] double excess(int limit, const Pid& pid, double frequency, std::complex<double> plant) const;
  void add_constraints(const Pid& pid, Assessment& result);

  StateSpace plant_;
  const PidSettings& settings_;
  std::array<double, limit_count> limits_;
  Resolvent resolvent_;
  std::pair<double, double> band_;
  std::vector<double> frequencies_;
  std::vector<std::complex<double>> plant_gains_;
  bool has_met_lasting_error_ = false;
};

}  // namespace couplet::runtime
