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
/// They are linear, so an implicit stage is one factorization for all directions. Where they are smooth and not stiff,
/// a step is the one stage of an Adams-Moulton formula. Any other takes the five of ESDIRK4(3)6L[2]SA (Kennedy and
/// Carpenter 2003), which is L-stable and needs no history. It divides the run's steps as its own error asks: a run at
/// rest takes long steps, however fast its sensitivities move.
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
  /// By the state's place, and then by direction.
  using Slopes = std::vector<double>;
  struct Term {
    double weight;
    const double* slopes;
  };
  struct Node {
    double time;  ///< Since the history began.
    Slopes slopes;
  };

  void follow_choice_of_states();
  void move_to(double offset);
  void begin_history(double offset);
  void solve_stage(double offset, double length, std::span<const Term> known, double own_weight, Slopes& result);
  [[nodiscard]] double error_ratio(double length, std::span<const Term> terms);
  bool try_adams(double from, double length);
  bool try_stages(double from, double length);
  void add_to_history(double length);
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
  int adams_pause_ = 0;  ///< The steps until it is tried again, which double with each failure in a row.
  int next_adams_pause_ = 1;
  std::vector<Node> history_;  ///< The latest first. It is empty after a jump.
  std::vector<double> start_;  ///< The changes of the states at the start of the step, laid out like slopes.
  std::array<Slopes, stage_count> stages_;  ///< The first is unused, and the last is at the end of the step.
  /// The largest sizes so far: of each unknown, and of its changes.
  std::vector<double> value_peaks_, change_peaks_;
  std::vector<double> largest_changes_;  ///< For each direction, in nominal values.
};

}  // namespace couplet::runtime
