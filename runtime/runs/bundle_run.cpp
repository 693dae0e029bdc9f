#include "runtime/runs/bundle_run.h"

#include <algorithm>
#include <utility>

namespace couplet::runtime {

BundleRun::BundleRun(const RunContext& whole, Partition& partition, std::uint32_t number, MergedNotes& notes)
    : whole_(whole), part_(partition.bundles[number]), number_(number), notes_(notes) {
  recording_ = {
      .columns = part_.columns, .ranges = whole.recording.ranges, .finite_columns = partition.own_columns[number]};
  recording_.output_point = [this](double time, std::span<const double> column_values) {
    add_point({time, true}, column_values);
  };
  if (whole.recording.extra_point) {
    recording_.extra_point = [this](double time, std::span<const double> column_values) {
      add_point({time, false}, column_values);
    };
  }
  listener_.warning = [this](const RunDiagnostic& warning) {
    notes_.add({part_.in_terms_of(whole_.model, warning), run_ ? warning.time : -infinity, reported_points_, number_});
  };
  listener_.event = [this](const Event& event) {
    count_events();
    notes_.add({part_.in_terms_of(whole_.model, event), event.time, reported_points_, number_});
  };
}

double BundleRun::time() const {
  const double time = run_ ? run_->time() : whole_.settings.start;
  // A failure may come after some output points of a step.
  return failure_ && !points_.empty() ? std::max(time, points_.back().time) : time;
}

void BundleRun::count_events() {
  const std::uint64_t more = statistics_.events - std::exchange(counted_events_, statistics_.events);
  if (more > 0) notes_.add({MergedNotes::Count{more}, statistics_.last_event_time, reported_points_, number_});
}

void BundleRun::add_point(Point point, std::span<const double> column_values) {
  count_events();
  ++reported_points_;
  points_.push_back(point);
  values_.insert(values_.end(), column_values.begin(), column_values.end());
  // Only a checked run needs to know which values are undetermined.
  const bool may_be_open = run_ && whole_.settings.is_checked;
  for (std::size_t k = 0; k < column_values.size(); ++k)
    undetermined_.push_back(may_be_open && run_->is_undetermined(k));
}

void BundleRun::drop_points(std::size_t count) {
  const auto drop = [](auto& list, std::size_t first) {
    list.erase(list.begin(), list.begin() + static_cast<std::ptrdiff_t>(first));
  };
  drop(points_, count);
  drop(values_, count * width());
  drop(undetermined_, count * width());
}

void BundleRun::keep_only_the_end() {
  if (!run_->terminating_branch()) add_point({run_->time(), true}, run_->present_values());
  drop_points(points_.size() - 1);
}

template <class Action>
void BundleRun::attempt(Action action) {
  try {
    action();
  } catch (RunFailure& failure) {
    failure_ = part_.in_terms_of(whole_.model, std::move(failure.diagnostic));
  }
  count_events();
}

void BundleRun::start() {
  attempt([&] { run_ = start_run({part_.model, whole_.settings, recording_, listener_, statistics_}); });
}

void BundleRun::advance_to(double time, const RecordedRun::Progress& progress) {
  part_.renew_kernels(whole_.model);
  attempt([&] {
    run_->advance_to(time, [&](double now) {
      count_events();
      return progress(now);
    });
  });
}

}  // namespace couplet::runtime
