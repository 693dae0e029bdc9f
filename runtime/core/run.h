#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace couplet::runtime {

/// The times at which a run reports: those `listed` (ascending), or else `points` evenly spaced ones.
struct OutputGrid {
  std::size_t points = 501;
  std::vector<double> listed;
};

struct RunSettings {
  double start = 0;
  double stop = 1;
  double rtol = 1e-6;
  double atol = 1e-6;
  double max_step = 0;             ///< 0 leaves it to the solver.
  std::vector<double> stop_times;  ///< Times that no step may cross.
  OutputGrid output_grid;
  /// The user has stated no tolerances. Those above are then a first try, which `simulate` checks and tightens.
  bool is_checked = false;
  std::size_t threads = 1;  ///< How many `simulate` may use. The result does not depend on it.

  /// No tolerance is below this many rounding errors, or the estimate of a step's error would be noise.
  double rounding_margin = 32;
  /// A checked run keeps the leading digits of a decaying state down to this fraction of its range. Each power of ten
  /// costs some steps.
  double deepest_decay = 1e-30;
  /// The run is the reference in a check. It must be less accurate than the run that it checks, even where events and
  /// not the tolerance limit the steps.
  bool is_reference = false;
};

/// What the caller sees of a run. An exception from either function ends the run and passes through.
struct RunObserver {
  /// One row of the result, with the values in the order in which they were asked for.
  std::function<void(double time, std::span<const double> values)> output_point;
  /// Called after each step, if set; returning false stops the run.
  std::function<bool(double time)> progress;
  /// If set, called at the end with the least and the greatest value that each column has had, between the output
  /// points too.
  std::function<void(std::span<const double> lowest, std::span<const double> highest)> extremes;
};

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct RunStatistics {
  double initialization_seconds = 0;
  double solving_seconds = 0;  ///< Without the time spent in `RunObserver::output_point`.
  double writing_seconds = 0;
  std::uint64_t steps = 0;
  std::uint64_t failed_steps = 0;
  std::uint64_t residual_evaluations = 0;
  std::uint64_t jacobian_evaluations = 0;
  std::uint64_t events = 0;
  double last_event_time = 0;
  std::uint64_t state_changes = 0;
  /// The counts above are of the run whose result is given; this is how many were made in all.
  std::uint64_t runs = 1;
  /// Of a checked run: the largest error of a value, as a fraction of its variable's range.
  std::optional<double> estimated_error;
  std::optional<double> accurate_until;  ///< If that holds only up to a time.
};

}  // namespace couplet::runtime
