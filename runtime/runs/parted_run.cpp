#include "runtime/runs/parted_run.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "runtime/parts/joint_columns.h"
#include "runtime/runs/bundle_run.h"

namespace couplet::runtime {
namespace {

/// The output points of a round hold at most this many numbers.
constexpr std::size_t most_numbers = std::size_t{1} << 18U;
/// A round is at most this share of the run. The odd number avoids the round times at which models have their events.
constexpr double longest_share = 0.0618034;
/// The first round is this much shorter. The others aim at this many steps and events for each bundle, which outweigh
/// the cost of bringing it back into the cache.
constexpr double first_share = 1.0 / 16;
constexpr double moves_in_a_round = 200;
constexpr double most_growth = 4;

class PartedRun final : public RecordedRun {
 public:
  PartedRun(const RunContext& context, Partition& partition)
      : context_(context),
        partition_(partition),
        column_values_(partition.columns.size()),
        inputs_(partition.inputs.size()),
        lowest_(column_values_.size(), infinity),
        highest_(column_values_.size(), -infinity) {
    std::size_t numbers = 0;
    for (const Submodel& part : partition.bundles) {
      numbers += part.columns.size() + 2;
      bundles_.emplace_back(context, partition, static_cast<std::uint32_t>(bundles_.size()), notes_);
    }
    most_outputs_ = most_numbers / numbers + 1;
    for (BundleRun& bundle : bundles_) bundle.start();
    merge();
  }

  void advance_to(double time, const Progress& progress) override {
    for (bool goes_on = true; goes_on && time_ < time && !terminating_branch_;) {
      const double from = time_;
      const std::uint64_t moves = moves_;
      const bool is_whole = next_end() < time;
      goes_on = take_turns(std::min(time, next_end()), progress);
      merge();
      const double wanted = moves_in_a_round * static_cast<double>(bundles_.size());
      const double growth = std::clamp(wanted / static_cast<double>(moves_ - moves + 1), 1 / most_growth, most_growth);
      if (is_whole || growth < 1) round_length_ = std::min(growth * (time_ - from), longest_round());
    }
  }

  void set_tolerance(double relative, double absolute) override {
    for (const BundleRun& bundle : bundles_) bundle.run().set_tolerance(relative, absolute);
  }

  std::vector<double> present_values() override {
    if (terminating_branch_) return column_values_;
    for (BundleRun& bundle : bundles_) bundle.keep_only_the_end();
    assemble_values(0);
    for (BundleRun& bundle : bundles_) bundle.drop_points(1);
    return column_values_;
  }

  std::span<const double> lowest() override { return gathered(lowest_, &RecordedRun::lowest); }
  std::span<const double> highest() override { return gathered(highest_, &RecordedRun::highest); }

  ColumnFloors column_floors() override {
    std::vector<ColumnFloors> parts(bundles_.size());
    ColumnFloors floors;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (!partition_.bundles[k].columns.empty()) parts[k] = bundles_[k].run().column_floors();
      floors.magnitude = std::max(floors.magnitude, parts[k].magnitude);
    }
    for (const auto kind : {&ColumnFloors::digits, &ColumnFloors::noise, &ColumnFloors::family, &ColumnFloors::terms}) {
      const auto floor_at = [&](Partition::Place place) { return (parts[place.bundle].*kind)[place.column]; };
      std::vector<double> inputs;
      inputs.reserve(inputs_.size());
      for (const auto& [slot, place] : partition_.inputs) inputs.push_back(floor_at(place));
      const std::vector<double> joint = joint_.bounds(inputs, kind == &ColumnFloors::digits ? epsilon / 2 : 0);
      for (std::size_t k = 0; k < column_values_.size(); ++k) {
        (floors.*kind).push_back(is_joint(k) ? joint[column(k).slot] : floor_at(partition_.columns[k]));
      }
    }
    return floors;
  }

  std::optional<double> growth_missing_since() override {
    double earliest = infinity;
    for (const BundleRun& bundle : bundles_)
      earliest = std::min(earliest, bundle.run().growth_missing_since().value_or(infinity));
    return earliest < infinity ? std::optional(earliest) : std::nullopt;
  }

  [[nodiscard]] bool is_undetermined(std::size_t k) const override {
    if (is_joint(k)) return !open_slots_.empty() && open_slots_[column(k).slot] > 0;
    return bundles_[partition_.columns[k].bundle].is_undetermined(point_, partition_.columns[k].column);
  }
  [[nodiscard]] double time() const override { return time_; }
  [[nodiscard]] std::optional<std::uint32_t> terminating_branch() const override { return terminating_branch_; }

 private:
  [[nodiscard]] bool is_joint(std::size_t k) const { return partition_.columns[k].bundle == Partition::joint; }
  [[nodiscard]] Output column(std::size_t k) const { return context_.recording.columns[k]; }
  [[nodiscard]] double longest_round() const { return longest_share * (settings_.stop - settings_.start); }

  [[nodiscard]] double next_end() const {
    const std::size_t last_output = outputs_ + most_outputs_;
    const double end =
        std::min(time_ + round_length_,
                 last_output < output_point_count(settings_) ? output_time(settings_, last_output) : infinity);
    return std::max(end, std::nextafter(time_, infinity));
  }

  std::span<const double> gathered(std::vector<double>& numbers, std::span<const double> (RecordedRun::*extremes)()) {
    std::vector<std::span<const double>> parts;
    parts.reserve(bundles_.size());
    for (const BundleRun& bundle : bundles_) parts.push_back((bundle.run().*extremes)());
    for (std::size_t k = 0; k < numbers.size() && context_.recording.ranges != Recording::Ranges::none; ++k) {
      if (!is_joint(k)) numbers[k] = parts[partition_.columns[k].bundle][partition_.columns[k].column];
    }
    return numbers;
  }

  /// Returns false if `progress` has stopped the run.
  bool take_turns(double end, const Progress& progress) {
    bool goes_on = true;
    for (std::size_t k = 0; k < bundles_.size() && goes_on; ++k) {
      const double shown = std::lerp(time_, end, static_cast<double>(k) / static_cast<double>(bundles_.size()));
      bundles_[k].advance_to(end, [&](double) { return goes_on = !progress || progress(shown); });
      if (bundles_[k].failure() || bundles_[k].run().terminating_branch()) end = std::min(end, bundles_[k].time());
    }
    return goes_on;
  }

  void assemble_values(std::size_t point) {
    point_ = point;
    const auto value_at = [&](Partition::Place place) { return bundles_[place.bundle].value(point, place.column); };
    std::vector<double> open;
    for (std::size_t k = 0; k < inputs_.size(); ++k) {
      const Partition::Place place = partition_.inputs[k].second;
      inputs_[k] = value_at(place);
      if (!bundles_[place.bundle].is_undetermined(point, place.column)) continue;
      open.resize(inputs_.size());
      open[k] = 1;
    }
    const auto [time, is_output] = bundles_[0].points()[point];
    const std::vector<double>& values = joint_.evaluate(time, inputs_);
    open_slots_ = open.empty() ? open : joint_.bounds(open, 0);
    for (std::size_t k = 0; k < column_values_.size(); ++k) {
      if (!is_joint(k)) {
        column_values_[k] = value_at(partition_.columns[k]);
        continue;
      }
      column_values_[k] = column(k).value_in(values.data());
      if (std::isfinite(column_values_[k])) {
        lowest_[k] = std::min(lowest_[k], column_values_[k]);
        highest_[k] = std::max(highest_[k], column_values_[k]);
      } else if (is_output) {
        time_ = time;
        throw RunFailure{trace_not_finite(context_.model, values, column(k).slot)};
      }
    }
  }

  void report_point(std::size_t point) {
    assemble_values(point);
    const auto [time, is_output] = bundles_[0].points()[point];
    outputs_ += is_output ? 1 : 0;
    (is_output ? context_.recording.output_point : context_.recording.extra_point)(time, column_values_);
  }

  void add_up_statistics() {
    for (const auto count : {&RunStatistics::steps, &RunStatistics::failed_steps, &RunStatistics::residual_evaluations,
                             &RunStatistics::jacobian_evaluations, &RunStatistics::state_changes}) {
      context_.statistics.*count = 0;
      for (const BundleRun& bundle : bundles_) context_.statistics.*count += bundle.statistics().*count;
    }
    moves_ = context_.statistics.steps;
    for (const BundleRun& bundle : bundles_) moves_ += bundle.statistics().events;
  }

  /// Reports all up to the time that every bundle has come to.
  void merge() {
    add_up_statistics();
    const BundleRun& first = bundles_[0];
    const std::optional<std::uint32_t> branch = first.failure() ? std::nullopt : first.run().terminating_branch();
    const BundleRun* failed = nullptr;
    std::size_t points = first.points().size() - (branch ? 1 : 0);
    time_ = infinity;
    for (const BundleRun& bundle : bundles_) {
      points = std::min(points, bundle.points().size());
      time_ = std::min(time_, bundle.time());
      if (bundle.failure() && (failed == nullptr || bundle.time() < failed->time())) failed = &bundle;
    }
    notes_.release_until(time_, round_length_);
    for (std::size_t point = 0; point < points; ++point) {
      notes_.pass_before(points_++);
      report_point(point);
    }
    notes_.pass_before(UINT64_MAX);
    for (BundleRun& bundle : bundles_) bundle.drop_points(points);
    if (failed != nullptr && failed->time() <= time_) throw RunFailure{*failed->failure()};
    if (!branch || time_ < first.time()) return;
    for (BundleRun& bundle : bundles_) bundle.keep_only_the_end();
    report_point(0);
    terminating_branch_ = partition_.bundles[0].branches[*branch];
  }

  RunContext context_;
  const RunSettings& settings_ = context_.settings;
  Partition& partition_;
  JointColumns joint_{context_.model, partition_};
  MergedNotes notes_{context_.listener, context_.statistics, settings_.start};
  std::deque<BundleRun> bundles_;
  std::vector<double> column_values_, inputs_, lowest_, highest_;
  std::vector<double> open_slots_;  ///< Positive where an undetermined input leads, if the present point has one.
  double time_ = settings_.start;
  double round_length_ = first_share * longest_round();
  std::size_t most_outputs_ = 0;
  std::size_t outputs_ = 0;
  std::size_t point_ = 0;     ///< The bundles' point that is being reported.
  std::uint64_t points_ = 0;  ///< How many have been reported.
  std::uint64_t moves_ = 0;   ///< Steps and events.
  std::optional<std::uint32_t> terminating_branch_;
};

}  // namespace

std::unique_ptr<RecordedRun> start_parted_run(const RunContext& context, Partition& partition) {
  return std::make_unique<PartedRun>(context, partition);
}

}  // namespace couplet::runtime
