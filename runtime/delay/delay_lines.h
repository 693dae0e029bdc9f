#pragma once

#include <vector>

#include "runtime/core/run_data.h"
#include "runtime/delay/history.h"
#include "runtime/error_control/error_weights.h"

namespace couplet::runtime {

/// The histories of a run's delays. It keeps the delayed values in the run's slots up to date, and carries jumps.
///
/// Between events a delay reads only the segment between two jumps of its input, so the equations are smooth.
class DelayLines {
 public:
  struct Line {
    const Delay& slots;
    History history;
    History::Interval segment;
    double lowest, highest;  // of the input so far
    double noise = 0;        ///< What rounding and the errors of the states left in the input when last measured.
    double before_event = 0;

    void observe(double input);
    [[nodiscard]] double range() const { return highest - lowest; }
  };

  /// A line in a checkpoint.
  struct Record {
    History history;
    double lowest, highest, noise;
    double input;  ///< Its last value.

    /// For a file, and back. Empty for numbers that are not such.
    [[nodiscard]] std::vector<double> numbers() const;
    [[nodiscard]] static std::optional<Record> from_numbers(std::span<const double> numbers);
  };

  DelayLines(const Model& model, RunData& data, const ErrorWeights& weights);
  DelayLines(const DelayLines&) = delete;
  DelayLines& operator=(const DelayLines&) = delete;

  /// After initialization, which has found what each input was before the start.
  void start();
  /// At the run's point, where the inputs must have been evaluated.
  [[nodiscard]] std::vector<Record> records() const;
  /// In place of `start`, with one for each delay. The run's discrete values must be those of the checkpoint.
  void resume(std::span<const Record> records);
  [[nodiscard]] bool empty() const { return lines_.empty(); }
  [[nodiscard]] std::span<Line> lines() { return lines_; }
  [[nodiscard]] bool is_fixed(const Line& line) const { return line.slots.duration >= model_.first_parameter(); }
  /// The error that an input may have where it has this magnitude, apart from its noise.
  [[nodiscard]] double tolerance(const Line& line, double magnitude) const;

  /// At the point just before an event, which rounding has made so much late. Its jumps are recorded when they were
  /// due, or else they would arrive later still, and miss the events with which they coincide.
  void begin_event(double lateness);
  /// In an event: moves each delay to the segment that its lookback is in. Returns whether any has moved.
  bool pass_jumps();
  /// When an event has come to rest: records how the inputs have jumped since the last call. Returns whether any has.
  bool record_jumps();
  /// After a history has changed.
  void refresh() { look_back(true); }

 private:
  void connect();
  void look_back(bool has_changed);

  const Model& model_;
  RunData& data_;
  std::vector<double>& values_ = data_.values;
  const ErrorWeights& weights_;
  std::vector<Line> lines_;
  double lateness_ = 0;
  Schedule inputs_;
  Schedule lookbacks_;
  std::size_t nested_count_ = 0;  ///< Of delayed values that durations read.
};

}  // namespace couplet::runtime
