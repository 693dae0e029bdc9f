#pragma once

#include <optional>
#include <vector>

#include "runtime/core/instant.h"
#include "runtime/integrate/dense_output.h"

namespace couplet::runtime {

/// Finds the first time at which a switch would change.
///
/// IDA's own root finding compares signs at the ends of a step only, so it misses a pair of crossings. Here the
/// switches' inputs are sampled as densely as their own curvature demands, however long the steps are.
class RootFinder {
 public:
  /// No switch has changed at `before`, and one has at `after`, an instant later.
  struct Crossing {
    double before;
    double after;
  };

  /// `inputs` must cover the inputs of all switches. Changes of one below `noise` need not be resolved.
  RootFinder(const Model& model, const RunData& data, DenseOutput& inputs, double noise, double first_spacing);

  /// Begins anew at the run's point, where the inputs must be evaluated.
  void restart();
  /// Goes on up to `end`, within a step of the given length.
  std::optional<Crossing> scan(double end, double step);

 private:
  struct Point {
    double time = 0;
    std::vector<double> inputs;
  };
  /// The thresholds around a held result. Strictly between them it is sure to hold.
  struct Range {
    double below;
    double above;
  };

  void read(Point& point) const;
  void sample(double time, Point& point) const;
  [[nodiscard]] bool changes(std::size_t index, double input) const;
  [[nodiscard]] double nearest_threshold(std::size_t index, double input) const;
  [[nodiscard]] double secant_root(std::size_t index, double from, double to, double weight) const;
  [[nodiscard]] std::optional<std::size_t> first_to_change() const;
  [[nodiscard]] double roughness() const;
  Crossing locate(std::size_t index, double resolution);
  Crossing locate_first(std::size_t likely, double step);

  const Model& model_;
  const std::vector<double>& values_;
  DenseOutput& inputs_;
  double noise_;
  double spacing_;
  bool has_earlier_ = false;
  Point earlier_, last_, next_;
  std::vector<double> results_;  ///< The held ones, for which the ranges were found.
  std::vector<Range> ranges_;
};

/// The first landmark, or change of a switch that is affine in time, later than `after`; infinity if there is none.
/// `inputs` evaluates the landmarks and the switches' inputs.
[[nodiscard]] double next_timed_change(const Model& model, const Schedule& inputs, RunData& data, double after,
                                       double span);

}  // namespace couplet::runtime
