#pragma once

#include <memory>
#include <vector>

#include "runtime/methods/laguerre_series.h"
#include "runtime/methods/linear_part.h"
#include "runtime/methods/method.h"
#include "runtime/methods/polynomial_step.h"
#include "runtime/modes/disturbance.h"

namespace couplet::runtime {

/// Integrates a `Mode` by power series, whose degree follows the error. Unlike a multistep method, it has its full
/// order right after a restart. One step mostly reaches the next event, and the input of each zero crossing is a
/// polynomial.
///
/// It takes the Taylor series, or the `LaguerreSeries` once the fast transients of a stiff mode have died away. A
/// single one is split off as an exponential.
class PowerSeries final : public Method, public PolynomialStep {
 public:
  explicit PowerSeries(const Integrand& integrand);

  /// Selects the mode at the run's point. False if there is none, or if its steps have recently failed.
  [[nodiscard]] bool enter();
  /// After `enter`. It needs only the states.
  void restart(double longest_step) override;
  /// The step also ends at the next time event. It fails in a very long segment, which IDA integrates faster.
  [[nodiscard]] bool step(double limit) override;
  /// The implicit part is solved for, not interpolated.
  void interpolate(double time, const std::vector<Slot>* wanted) override;
  [[nodiscard]] double next_step() const override { return last_step_; }

  void interpolate_states(double time) override { put_states(time); }
  void complete_point() override { on_.dynamics.implicit_part().refine(); }
  [[nodiscard]] bool has_eliminated_loops() const override { return true; }
  /// It does if the event has left its mode as it was, with all the discrete values that this reads.
  [[nodiscard]] bool survives_event() override;
  [[nodiscard]] bool may_decline() const override { return true; }
  [[nodiscard]] bool needs_only_rough_weights() const override { return true; }
  [[nodiscard]] PolynomialStep* polynomials() override { return this; }
  const double* sample_inputs(double time) override;

 private:
  /// A step errs by this fraction of the tolerance. The errors of very many steps add up, and one more digit costs only
  /// one more term.
  static constexpr double error_share = 1e-4;
  /// An error bound, or the last change in an iteration, may be this many times that error, since both overstate it.
  static constexpr double bound_margin = 10;
  /// No term counts that is below this many rounding errors of its state.
  static constexpr double rounding_terms = 4;
  /// After this many time constants, an exponential is below the last digit.
  static constexpr double time_constants = 37;

  struct History : Modes::History {
    History(const Mode& mode, double first_segment) : linear_part(mode), recent_segment(first_segment) {}

    LinearPart linear_part;
    double recent_segment;
    int pause = 0;  ///< For how many segments the mode is left to the other methods after a failure.
    int pause_left = 0;
  };

  [[nodiscard]] double* row(std::size_t order) { return &table_[order * mode_->size]; }
  /// Writes the states at this time into the run's values: those `wanted`, or all if the list is empty.
  void put_states(double time, std::span<const Slot> wanted = {});
  [[nodiscard]] bool load_start();
  /// Loads the start of the step, and finds the time events.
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

  History* history_ = nullptr;
  LaguerreSeries laguerre_;

  bool is_loaded_ = false;
  double first_time_event_ = infinity;
  std::vector<double> start_;
  std::vector<double> base_;  ///< The start without the exponential.
  double decay_rate_ = 0;     ///< The rate of the split-off exponential: negative, or 0 if there is none.
  std::vector<double> amplitude_;
  std::vector<Disturbance> disturbances_;
  std::vector<double> start_rates_, point_, weights_, forcing_, nodes_, changes_, tails_;

  Time segment_start_;
  double segment_offset_ = 0;
  double recent_segment_ = 0;  ///< A decaying maximum of the lengths of the segments, in any mode.
  double longest_step_ = 0;
  int segment_steps_ = 0;
  std::size_t segment_terms_ = 0;
  int crawling_steps_ = 0;      ///< Consecutive steps that were tiny and shrinking.
  int next_implicit_step_ = 0;  ///< The first step of the segment that may try the Laguerre series.
};

}  // namespace couplet::runtime
