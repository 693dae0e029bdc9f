#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "runtime/core/time.h"

namespace couplet::runtime {

/// A time at which one of the `LoopDeterminants` is 0.
struct BranchPoint {
  Time time;
  std::size_t block = 0;
  int multiplicity = 1;  ///< Of the determinant's zero.
};

/// Follows some determinants through a run, and foresees when one of them will reach 0.
class BranchPointPredictor {
 public:
  struct Forecast {
    BranchPoint point;
    double nearness;  ///< 1 where the determinant was largest, and 0 at the point; about an angle, for a crank.
  };

  /// Starts over with a new set of determinants. Large relative rounding errors show that one is near 0 already.
  void begin(Time now, std::span<const double> determinants, std::span<const double> uncertainties);
  /// Counts a step, and says whether it is time to `observe`.
  [[nodiscard]] bool is_due(Time now);
  void observe(Time now, std::span<const double> determinants);
  /// The run has just left a branch point behind.
  void recede_from(Time point) { last_point_ = point; }

  /// A step may go up to this offset without passing a zero that has not been foreseen.
  [[nodiscard]] double horizon(Time origin) const { return (last_look_ - origin) + time_scale_ / 2; }
  /// Whether a determinant was small at the last look.
  [[nodiscard]] bool is_near() const { return is_near_; }
  /// The next zero, if the last look has shown one.
  [[nodiscard]] const std::optional<Forecast>& forecast() const { return forecast_; }

 private:
  struct Sample {
    Time time;
    double value = 0;
  };
  struct Track {
    std::array<Sample, 3> samples;  ///< The latest first. Where there have been fewer, the rest have the value 0.
    double peak = 0;
  };
  [[nodiscard]] static std::optional<Forecast> extrapolate(const Track& track, Time now);

  std::vector<Track> tracks_;
  std::optional<Forecast> forecast_;
  Time last_look_;
  Time last_point_{-infinity};
  double last_interval_ = 0;
  double time_scale_ = infinity;  ///< The shortest time in which a determinant changes by its own size.
  int steps_since_look_ = 0;
  bool is_near_ = false;
};

}  // namespace couplet::runtime
