#include "runtime/simulate/recorder.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// Extra points lie evenly over the run, but off the round times at which models have their events.
constexpr std::size_t extra_points = 128;
constexpr double extra_phase = 0.381966;
/// Ranges are sampled at intervals of this fraction of the steps and events so far. Steps crowd where much happens, so
/// a hundred samples see what the output points miss.
constexpr std::uint64_t sampling_divisor = 16;

}  // namespace

std::size_t output_point_count(const RunSettings& settings) {
  return settings.output_grid.listed.empty() ? settings.output_grid.points : settings.output_grid.listed.size();
}

double output_time(const RunSettings& settings, std::size_t index) {
  if (!settings.output_grid.listed.empty()) return settings.output_grid.listed[index];
  const std::size_t last = settings.output_grid.points - 1;
  if (index == last) return settings.stop;
  // Multiplying first gives round times where there are any.
  return settings.start + (settings.stop - settings.start) * static_cast<double>(index) / static_cast<double>(last);
}

Recorder::Recorder(const Model& model, RunData& data, Dynamics& dynamics, Integrator& integrator,
                   const RunSettings& settings, const Recording& recording, RunStatistics& statistics)
    : model_(model),
      data_(data),
      settings_(settings),
      recording_(recording),
      statistics_(statistics),
      slots_(slots_of(recording.columns, &Output::slot)),
      outputs_(model, data, dynamics, integrator, slots_),
      extremes_(model, data, integrator, outputs_,
                recording.ranges == Recording::Ranges::none ? std::span<const Output>() : recording.columns),
      column_values_(slots_.size()),
      next_output_(recording.first_output),
      next_extra_(recording.first_extra_point),
      extra_count_(recording.extra_point &&
                           (!settings.output_grid.listed.empty() || settings.output_grid.points < extra_points)
                       ? extra_points
                       : 0) {}

double Recorder::next_output_time() const {
  return next_output_ < output_point_count(settings_) ? output_time(settings_, next_output_) : infinity;
}

double Recorder::next_extra_time() const {
  if (next_extra_ >= extra_count_) return infinity;
  const double share = (static_cast<double>(next_extra_) + extra_phase) / static_cast<double>(extra_count_);
  return settings_.start + share * (settings_.stop - settings_.start);
}

void Recorder::read_columns() {
  for (std::size_t k = 0; k < column_values_.size(); ++k)
    column_values_[k] = recording_.columns[k].value_in(data_.values.data());
  extremes_.take_in_point();
}

void Recorder::report_output(double time) {
  for (const Slot slot : std::span(slots_).first(std::min(slots_.size(), recording_.finite_columns))) {
    if (!std::isfinite(data_.values[slot])) throw RunFailure{trace_not_finite(model_, data_.values, slot)};
  }
  read_columns();
  ++next_output_;
  recording_.output_point(time, column_values_);
}

void Recorder::record_start() {
  data_.evaluate(outputs_.schedule());
  extremes_.take_in_point();
  while (next_output_time() <= settings_.start) report_output(next_output_time());
}

void Recorder::record_outputs(double until, double earliest) {
  while (true) {
    const double time = std::min(next_output_time(), next_extra_time());
    if (time == infinity) return;
    const double offset = data_.origin.offset_to(time);
    // A point that has waited for one event also waits for those that follow within rounding.
    if (std::max(offset, earliest) > until) return;
    if (time == next_output_time()) {
      outputs_.solve(std::max(offset, earliest), offset < earliest ? std::nullopt : std::optional(time));
      report_output(time);
    } else {
      const bool is_solved = outputs_.sample(std::max(offset, earliest));
      if (is_solved) read_columns();
      if (!is_solved) std::ranges::fill(column_values_, std::nan(""));
      ++next_extra_;
      recording_.extra_point(time, column_values_);
    }
  }
}

bool Recorder::is_time_to_sample() {
  const std::uint64_t count = statistics_.steps + statistics_.events;
  if (recording_.ranges != Recording::Ranges::sampled || count < next_sample_) return false;
  next_sample_ = count + 2 + count / sampling_divisor;
  return true;
}

void Recorder::record_interval(double from, double to) {
  if (recording_.ranges == Recording::Ranges::exact) extremes_.search(from, to);
  if (is_time_to_sample() && outputs_.sample(to)) extremes_.take_in_point();
}

void Recorder::record_event() {
  // The first events are all sampled, since each is likely to be of a new kind.
  const bool is_early = recording_.ranges == Recording::Ranges::sampled && statistics_.events < extra_points;
  if (recording_.ranges != Recording::Ranges::exact && !is_early && !is_time_to_sample()) return;
  outputs_.evaluate();
  extremes_.take_in_point();
}

void Recorder::record_end(double time) {
  data_.evaluate(outputs_.schedule());
  next_output_ = output_point_count(settings_) - 1;
  next_extra_ = extra_count_;
  report_output(time);
}

}  // namespace couplet::runtime
