#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/integrate/dense_output.h"
#include "runtime/methods/polynomial_step.h"

namespace couplet::runtime {

/// Finds the first time at which a zero crossing changes its result. Its times are offsets from the run's origin.
///
/// IDA's own root finding compares signs at the ends of a step only, so it misses a pair of crossings. Here the inputs
/// are sampled as densely as their own curvature demands, however long the steps are, and more densely where their
/// enclosure shows that the samples may miss something.
class RootFinder {
 public:
  struct Crossing {
    double before;  ///< The last offset at which no result has changed.
    double after;   ///< An instant later, at which one has.
    double window;  ///< Another crossing within this time is simultaneous, but for rounding.
    bool is_faint;  ///< The input has hardly left its threshold since the last event.
    std::size_t index;
    double swing = infinity;  ///< The input's range since the last event.
  };

  /// Whether a zero crossing's event would be left to `ModeSwitch`.
  using IsPlain = std::function<bool(std::size_t)>;

  RootFinder(const Model& model, RunData& data, Dynamics& dynamics, Integrator& integrator, Tolerance tolerance,
             IsPlain is_plain);

  /// Begins anew at the run's point.
  void restart();
  /// Searches on towards `end`, within the integrator's last step. After very many samples it stops short of that, so
  /// that the caller can be interrupted.
  std::optional<Crossing> scan(double end);
  /// After a scan that has found nothing.
  [[nodiscard]] bool has_reached(double end) const { return model_.crossings.empty() || last_.time >= end; }
  [[nodiscard]] double scanned_until() const { return last_.time; }
  /// After an event that the errors of the steps have caused: treats more of this input as noise, up to the tolerance
  /// of an input of this `scale`.
  void raise_noise_floor(std::size_t index, double scale);
  /// By how much rounding can move a time that the model computes.
  [[nodiscard]] double timed_window(double offset) const;

 private:
  struct Point {
    double time = 0;
    std::vector<double> inputs;
  };
  /// What is kept for each zero crossing.
  struct Tracked {
    double result = std::nan("");  ///< The result that is being held.
    double below = 0, above = 0;   // the thresholds around it; strictly between them it is sure to hold
    double lowest = infinity, highest = -infinity;  // of the input since the last restart
    double band = 0;
    double widening_so_far = 0;  ///< By how much each threshold has been moved outward, for noise.
    double least_rounding = 0;
    bool reads_time = false;

    [[nodiscard]] double distance(double input) const {
      return std::min(std::abs(input - below), std::abs(input - above));
    }
  };

  /// Where a polynomial says that an input changes.
  struct Candidate {
    double time;
    std::size_t index;
    double unchanged = -infinity;  ///< The last time at which a sample of the input has shown no change.
    double width = 0;
  };

  void read(Point& point) const;
  void sample(double time, Point& point) const;
  void take_in(const Point& point);
  void take_in(std::size_t index, double input) {
    Tracked& tracked = tracked_[index];
    tracked.lowest = std::min(tracked.lowest, input);
    tracked.highest = std::max(tracked.highest, input);
    double& range = data_.crossing_scales[index].range;
    range = std::max(range, tracked.highest - tracked.lowest);
  }
  [[nodiscard]] double sample_one(std::size_t index, double time);
  [[nodiscard]] double resolution_at(double time, double step) const;
  void judge_swing(Crossing& crossing);
  void measure_rounding();
  bool widen_thresholds(std::size_t changed);
  [[nodiscard]] double noise(std::size_t index) const;
  [[nodiscard]] bool changes(std::size_t index, double input) const {
    const Tracked& tracked = tracked_[index];
    if (input > tracked.below && input < tracked.above) return false;
    return !same_result(model_.crossings[index].result_for(input, values_.data()), tracked.result);
  }
  [[nodiscard]] double secant_root(std::size_t index, double from, double to, double weight) const;
  [[nodiscard]] std::optional<std::size_t> first_to_change() const;
  [[nodiscard]] double roughness() const;
  [[nodiscard]] bool may_hide_crossing(double from, double to);
  Crossing locate(std::size_t index, double resolution);
  Crossing locate_first(std::size_t likely, double step);

  std::optional<Crossing> scan_polynomials(const PolynomialStep& step, double end);
  Crossing bracket(std::size_t index, double unchanged, double after, double resolution);

  const Model& model_;
  RunData& data_;
  const std::vector<double>& values_ = data_.values;
  Integrator& integrator_;
  Tolerance tolerance_;
  IsPlain is_plain_;
  std::vector<Candidate> candidates_;
  std::vector<Slot> input_slots_;
  DenseOutput inputs_;
  Enclosure enclosure_{model_, data_, inputs_.schedule()};
  Perturbation perturbation_;
  std::optional<Schedule> with_constraints_;
  std::vector<Tracked> tracked_;
  bool reads_implicit_part_;
  double negligible_share_;
  std::optional<double> widened_in_;  ///< The end of the last step in which the thresholds were widened.
  double spacing_ = infinity;
  bool has_earlier_ = false;
  Point earlier_, last_, next_;
  std::uint64_t crossings_found_ = 0;
};

}  // namespace couplet::runtime
