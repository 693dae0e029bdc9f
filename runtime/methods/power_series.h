#pragma once

#include <memory>
#include <vector>

#include "runtime/methods/laguerre_series.h"
#include "runtime/methods/linear_part.h"
#include "runtime/methods/method.h"
#include "runtime/modes/disturbance.h"
#include "runtime/modes/polynomial.h"

namespace couplet::runtime {

/// Integrates a `Mode` by power series, whose degree follows the error. So it needs no climb after a restart, one step
/// mostly reaches the next event, and the input of each zero crossing is a polynomial.
///
/// It takes the Taylor series, or the `LaguerreSeries` once the fast transients of a stiff mode have died away. A
/// single one is split off as an exponential.
class PowerSeries final : public Method {
 public:
  explicit PowerSeries(const Integrand& integrand);

  /// Takes up the mode of the run's switches. False if there is none, or if its steps have failed of late.
  [[nodiscard]] bool enter();
  /// After `enter`. It needs only the states.
  void restart(double longest_step) override;
  /// It also ends at the next change of a zero crossing that is affine in time, and fails in a very long stretch.
  [[nodiscard]] bool step(double limit) override;
  /// What it gives of the implicit part is solved for.
  void interpolate(double time, const std::vector<Slot>* wanted) override;
  [[nodiscard]] double next_step() const override { return last_step_; }

  /// Whether an event has left its mode as it was, with all that this reads.
  [[nodiscard]] bool is_still_valid();
  [[nodiscard]] const Mode& mode() const { return *mode_; }
  /// Moves the run's time and states there, and returns the mode's nodes with the inputs of the zero crossings.
  const double* sample_inputs(double time);
  /// Over the last step, of the fraction `(time - start_time) / unit`.
  [[nodiscard]] Polynomial polynomial(NodeId node) const { return {&table_[node], mode_->size, degree_}; }
  [[nodiscard]] double start_time() const { return start_time_; }
  [[nodiscard]] double unit() const { return unit_; }
  /// When each of the mode's `timed_crossings` changes next.
  [[nodiscard]] std::span<const double> timed_changes() const { return timed_changes_; }

 private:
  /// A step errs by this fraction of the tolerance. The errors of so many steps add up, and a digit costs only a term.
  static constexpr double error_share = 1e-4;
  /// A bound on an error, or the last change in an iteration, may be this many times that.
  static constexpr double bound_margin = 10;
  /// No term counts that is below so many rounding errors of its state.
  static constexpr double rounding_terms = 4;
  /// After so many, an exponential is below the last digit.
  static constexpr double time_constants = 37;

  struct History : Modes::History {
    History(const Mode& mode, double first_segment) : linear_part(mode), recent_segment(first_segment) {}

    LinearPart linear_part;
    double recent_segment;
    int pause = 0;  ///< For how many stretches it is left to the other methods after a failure.
    int pause_left = 0;
  };

  [[nodiscard]] double* row(std::size_t order) { return &table_[order * mode_->size]; }
  /// All of them if none is `wanted`.
  void put_states(double time, std::span<const Slot> wanted = {});
  [[nodiscard]] bool load_start();
  /// Loads the start, and finds the timed changes.
  void prepare_step();
  void expand(std::size_t order);
  void weigh(std::size_t degree, double share);
  void weigh_decay(double length);
  [[nodiscard]] double norm(const double* errors) const;
  [[nodiscard]] double expand_explicitly(double length);
  [[nodiscard]] double smooth_share(double share) const;
  [[nodiscard]] bool has_small_tails(double share, LinearSolver* factors);
  [[nodiscard]] double confirm(double share, LinearSolver* factors);

  [[nodiscard]] double expand_implicitly(double length);
  void expand_smooth_solution(std::size_t degree, std::size_t least_degree);
  [[nodiscard]] bool is_negligible_jump(std::span<const double> from);
  [[nodiscard]] double fit_exponential();
  [[nodiscard]] bool is_harmless_transient();
  [[nodiscard]] bool loses_digits() const;

  const Integrand& on_;
  const std::uint32_t state_count_;
  std::shared_ptr<Modes::Entry> entry_;
  const Mode* mode_ = nullptr;
  History* history_ = nullptr;
  LaguerreSeries laguerre_;

  std::vector<double> table_;  ///< The coefficients of all nodes, in a row for each order.
  std::size_t degree_ = 0;
  double start_time_ = 0;
  double unit_ = 1;
  bool is_loaded_ = false;
  double first_timed_change_ = infinity;
  std::vector<double> start_;
  std::vector<double> base_;  ///< The start without the exponential.
  double decay_rate_ = 0;     ///< Of the exponential; negative, or 0 if there is none.
  std::vector<double> amplitude_;
  std::vector<Disturbance> disturbances_;
  std::vector<double> start_rates_, point_, weights_, forcing_, nodes_, changes_, tails_, timed_changes_;

  Time segment_start_;
  double segment_offset_ = 0;
  double recent_segment_ = 0;  ///< The length of the longer ones of late, in any mode.
  double longest_step_ = 0;
  int segment_steps_ = 0;
  std::size_t segment_terms_ = 0;
  int crawling_steps_ = 0;      ///< In a row.
  int next_implicit_step_ = 0;  ///< Of the stretch: the first that may try.
};

}  // namespace couplet::runtime
