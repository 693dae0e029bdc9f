#include "runtime/events/loop_crossings.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/nonlinear/settle.h"

namespace couplet::runtime {
namespace {

/// An event within this many lengths of the last steps shows that they were too short to get past the noise.
constexpr double close_lengths = 64;
/// The integrator needs about this many steps to get going after an event.
constexpr std::uint64_t restart_steps = 40;
/// Less than all of the noise is ignored, so that a zero crossing does change once the root finder has seen it leave
/// that.
constexpr double ignored_share = 0.5;
/// A threshold within this first share of the steps belongs to the event that they decide.
constexpr double share_at_once = 1e-3;

}  // namespace

void LoopCrossings::find() {
  if (live_) return;

  std::vector<bool> is_implicit(data_.values.size());
  for (const Newton::Unknown& unknown : dynamics_.implicit_part().unknowns()) {
    is_implicit[unknown.slot] = !model_.is_candidate(unknown.slot);
  }
  for (const Schedule all = model_.schedule(model_.crossing_inputs()); const Row row : all.rows()) {
    is_implicit[model_.program.target(row)] = model_.program.reads_any(row, is_implicit);
  }
  std::vector<Slot> inputs;
  std::vector<Slot> results;
  for (std::size_t k = 0; k < model_.crossings.size(); ++k) {
    const ZeroCrossing& item = model_.crossings[k];
    if (!is_implicit[item.input] && !item.affine_in_time && item.kind <= ZeroCrossing::Kind::less_equal)
      plain_.push_back(item);
    if (!is_implicit[item.input] || !dynamics_.implicit_part().reads(item.result)) continue;
    by_result_.emplace(item.result, k);
    inputs.push_back(item.input);
    results.push_back(item.result);
  }
  inputs_ = model_.schedule(inputs);
  plain_inputs_ = model_.schedule(slots_of(plain_, &ZeroCrossing::input));
  live_ = model_.schedule(results, Crossings::live);
}

bool LoopCrossings::has(std::size_t crossing) {
  if (model_.constraints.empty()) return false;
  find();
  return by_result_.contains(model_.crossings[crossing].result);
}

double LoopCrossings::largest_range() const {
  double largest = 0;
  for (const auto& [result, crossing] : by_result_) largest = std::max(largest, data_.crossing_scales[crossing].range);
  return largest;
}

bool LoopCrossings::returns_quickly(std::size_t crossing, std::uint64_t steps) {
  const auto [last, is_first] = last_events_.try_emplace(crossing, steps);
  return !is_first && steps - std::exchange(last->second, steps) <= restart_steps;
}

bool LoopCrossings::follows_steps() const { return length_ > 0 && data_.now() - end_ < close_lengths * length_; }

bool LoopCrossings::step_across(double least, double most) {
  heeds_noise_ = true;
  for (double length = follows_steps() ? std::min(2 * length_, most) : 0; length > least; length /= 2) {
    if (step(length, true)) return true;
  }
  for (double length = std::min(least, most); !step(length, false); length /= 2) {
    if (!was_too_long_ || !(length / 2 > data_.event_delay)) return false;
  }
  return true;
}

std::vector<double> LoopCrossings::plain_inputs() {
  plain_inputs_->evaluate(data_.values.data());
  std::vector<double> inputs(plain_.size());
  std::ranges::transform(plain_, inputs.begin(), [&](const ZeroCrossing& item) { return data_.values[item.input]; });
  return inputs;
}

bool LoopCrossings::has_passed_threshold(std::span<const double> inputs_before) {
  return !std::ranges::equal(inputs_before, plain_inputs(), [](double before, double after) {
    return !(before * after < 0 && std::abs(before) > share_at_once * std::abs(after));
  });
}

bool LoopCrossings::step(double length, bool is_controlled) {
  CrossingResults before(model_.program, *live_);
  CrossingResults scratch(model_.program, *live_);
  before.save(data_.values);
  const std::vector<double> inputs_before = plain_inputs();
  was_too_long_ = false;
  const bool has_stepped = dynamics_.short_steps().advance(length, is_controlled, [&](Newton& newton) {
    const Settling settling = settle_on_the_spot([&] { update(*live_); }, scratch, data_, newton);
    if (!settling.solved || settling.leaps) return false;
    was_too_long_ = has_passed_threshold(inputs_before);
    return !was_too_long_;
  });
  if (!has_stepped) {
    before.restore(data_.values);
    return false;
  }
  length_ = length;
  end_ = data_.now();
  return true;
}

bool LoopCrossings::is_noise(std::size_t crossing, double share) const {
  const ZeroCrossing& item = model_.crossings[crossing];
  return item.kind <= ZeroCrossing::Kind::less_equal && data_.values[item.result] != ZeroCrossing::within_band &&
         std::abs(data_.values[item.input]) <= share * data_.crossing_scales[crossing].rounding;
}

void LoopCrossings::update(const Schedule& live) {
  if (!heeds_noise_) {
    live.evaluate(data_.values.data());
    return;
  }
  for (const Row row : live.rows()) {
    if (model_.program.kernel(row).is_crossing) {
      const auto found = by_result_.find(model_.program.target(row));
      if (found != by_result_.end() && is_noise(found->second, ignored_share)) continue;
    }
    model_.program.evaluate(row, data_.values.data());
  }
}

std::vector<Slot> LoopCrossings::resting() {
  std::vector<Slot> results;
  find();
  inputs_->evaluate(data_.values.data());
  for (const auto& [result, crossing] : by_result_) {
    if (is_noise(crossing, 1)) results.push_back(result);
  }
  return results;
}

}  // namespace couplet::runtime
