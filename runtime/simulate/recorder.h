#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/integrate/dense_output.h"
#include "runtime/simulate/extremes.h"

namespace couplet::runtime {

[[nodiscard]] std::size_t output_point_count(const RunSettings& settings);
[[nodiscard]] double output_time(const RunSettings& settings, std::size_t index);

/// What is wanted of a run.
struct Recording {
  /// How closely the least and the greatest value of each column are followed between the output points.
  enum class Ranges : std::uint8_t { none, sampled, exact };
  using Receiver = std::function<void(double time, std::span<const double> values)>;

  std::span<const Output> columns;
  Receiver output_point;
  /// If set, it gets the columns at some more times if the output points are few, so that a check has enough to
  /// compare. Those values need not be finite.
  Receiver extra_point;
  Ranges ranges = Ranges::none;
  /// How many columns must be finite. The others are inputs of joint columns, perhaps in an inactive branch.
  std::size_t finite_columns = SIZE_MAX;
  std::size_t first_output = 0, first_extra_point = 0;  // an earlier simulation has reported those before
};

/// Takes a run's columns at the times of the output points, and follows their ranges. Its times are offsets from the
/// run's origin. The functions that report an output point throw a `RunFailure` if a column is not finite.
class Recorder {
 public:
  Recorder(const Model& model, RunData& data, Dynamics& dynamics, Integrator& integrator, const RunSettings& settings,
           const Recording& recording, RunStatistics& statistics);

  /// The output points at the start time, from the run's point.
  void record_start();
  /// The output points that are due, within the integrator's last step. None is taken before `earliest`.
  void record_outputs(double until, double earliest);
  /// A part of the last step, free of events.
  void record_interval(double from, double to);
  /// The run's point just after an event.
  void record_event();
  /// For a run that the model ends: one last output point, from the run's point.
  void record_end(double time);

  [[nodiscard]] const Extremes& extremes() const { return extremes_; }
  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }

 private:
  [[nodiscard]] double next_output_time() const;
  [[nodiscard]] double next_extra_time() const;
  void read_columns();
  void report_output(double time);
  bool is_time_to_sample();

  const Model& model_;
  RunData& data_;
  const RunSettings& settings_;
  const Recording& recording_;
  RunStatistics& statistics_;
  std::vector<Slot> slots_;
  DenseOutput outputs_;
  Extremes extremes_;
  std::vector<double> column_values_;
  std::size_t next_output_;
  std::size_t next_extra_;
  std::size_t extra_count_;
  std::uint64_t next_sample_ = 0;
};

}  // namespace couplet::runtime
