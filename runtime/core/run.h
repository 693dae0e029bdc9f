#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace couplet::runtime {

/// The times at which a run reports: those `listed` (ascending), or else `points` evenly spaced ones.
struct RowTimes {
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
  RowTimes rows;
};

/// What the caller sees of a run. An exception from either function ends the run and passes through.
struct RunObserver {
  /// One row, with the values in the order in which they were asked for.
  std::function<void(double time, std::span<const double> values)> row;
  /// Called after each step, if set; returning false stops the run.
  std::function<bool(double time)> progress;
};

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct RunStatistics {
  double initialization_seconds = 0;
  double solving_seconds = 0;  ///< Without the time spent in `RunObserver::row`.
  double writing_seconds = 0;
  std::uint64_t steps = 0;
  std::uint64_t failed_steps = 0;
  std::uint64_t residual_evaluations = 0;
  std::uint64_t jacobian_evaluations = 0;
  std::uint64_t events = 0;
  std::uint64_t state_changes = 0;
};

}  // namespace couplet::runtime
