#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/parts/partition.h"
#include "runtime/runs/merged_notes.h"
#include "runtime/runs/recorded_run.h"

namespace couplet::runtime {

/// The run of one bundle of a partition. It keeps its output points until they are taken, and gives a failure in the
/// slots of the whole model.
class BundleRun {
 public:
  /// An output point or an extra point.
  struct Point {
    double time;
    bool is_output;
  };

  /// `whole` is the context of the run that it is a part of.
  BundleRun(const RunContext& whole, Partition& partition, std::uint32_t number, MergedNotes& notes);
  BundleRun(const BundleRun&) = delete;
  BundleRun& operator=(const BundleRun&) = delete;
  ~BundleRun() = default;

  void start();
  void advance_to(double time, const RecordedRun::Progress& progress);

  [[nodiscard]] std::span<const Point> points() const { return points_; }
  [[nodiscard]] double value(std::size_t point, std::size_t column) const { return values_[point * width() + column]; }
  [[nodiscard]] bool is_undetermined(std::size_t point, std::size_t column) const {
    return undetermined_[point * width() + column];
  }
  void drop_points(std::size_t count);
  /// Makes the columns at the present time its only point. If it has ended the run itself, that is its last output
  /// point.
  void keep_only_the_end();

  [[nodiscard]] RecordedRun& run() const { return *run_; }
  [[nodiscard]] double time() const;
  [[nodiscard]] const std::optional<RunDiagnostic>& failure() const { return failure_; }
  [[nodiscard]] const RunStatistics& statistics() const { return statistics_; }

 private:
  [[nodiscard]] std::size_t width() const { return part_.columns.size(); }
  void add_point(Point point, std::span<const double> column_values);
  void count_events();
  template <class Action>
  void attempt(Action action);

  RunContext whole_;
  Submodel& part_;
  std::uint32_t number_;
  MergedNotes& notes_;
  Recording recording_;
  Listener listener_;
  RunStatistics statistics_;
  std::unique_ptr<RecordedRun> run_;
  std::optional<RunDiagnostic> failure_;
  std::vector<Point> points_;
  std::vector<double> values_;
  std::vector<bool> undetermined_;
  std::uint64_t reported_points_ = 0;
  std::uint64_t counted_events_ = 0;
};

}  // namespace couplet::runtime
