#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/tangents/tangents.h"

namespace couplet::runtime {

/// Integrates the variational equations along the steps that a run has taken.
///
/// They are linear, so each stage of an implicit Runge-Kutta method is one factorization for all directions. The method
/// is ESDIRK4(3)6L[2]SA (Kennedy and Carpenter 2003), which is L-stable and stiffly accurate. It divides the run's
/// steps as its own error asks: a run at rest takes long steps, however fast its sensitivities move. Where the run's
/// steps or its rows are so close that the trapezoidal rule will do, it takes that, which has one stage in place of
/// five.
class TangentStepper {
 public:
  /// `sizes` has the typical size of each parameter, for the first directions of `tangents`.
  TangentStepper(Tangents& tangents, std::function<void(double)> interpolate, double tolerance,
                 std::span<const double> sizes);

  /// The tangents are those of the run's present time, and have jumped.
  void restart();
  /// To an offset in the run's last step. It moves the run's point.
  void advance(double offset);

 private:
  static constexpr std::size_t stage_count = 6;
  using Coefficients = std::array<double, stage_count>;

  void follow_choice_of_states();
  void move_to(double offset);
  void solve_stage(std::size_t stage, double offset, double length, const Coefficients& coefficients);
  [[nodiscard]] double error_ratio(double length, const Coefficients& weights);
  bool try_trapezoid(double from, double length);
  bool try_stages(double from, double length);
  void accept();

  Tangents& tangents_;
  const Model& model_ = tangents_.model;
  RunData& data_ = tangents_.data;
  std::size_t width_ = tangents_.width();
  std::function<void(double)> interpolate_;
  double tolerance_;
  std::span<const double> sizes_;

  std::vector<State> states_;
  std::vector<Jacobian::Column> columns_;
  std::optional<Jacobian> jacobian_;

  Time reached_;
  double step_ = infinity;
  double trapezoid_step_ = infinity;
  double last_step_ = 0;  ///< Since the tangents have jumped; then the second slopes are those at its start.
  bool has_slopes_ = false;
  // These go by the state's place, and then by direction.
  std::vector<double> start_;
  std::array<std::vector<double>, stage_count> slopes_;
  /// The largest sizes so far: of each unknown, and of its changes.
  std::vector<double> value_peaks_, change_peaks_;
  std::vector<double> largest_changes_;  ///< For each direction, in nominal values.
};

}  // namespace couplet::runtime
