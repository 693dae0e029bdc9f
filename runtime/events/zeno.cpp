#include "runtime/events/zeno.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// A branch fires ever faster if this many intervals in a row have shrunk, to this fraction of the first.
constexpr int shrinking_intervals = 8;
constexpr double shrunk_share = 1e-9;
/// A rate below this fraction of the terms that it is a sum of is rounding.
constexpr double rate_rounding = 1e-12;
/// An interval has shrunk if it is below this fraction of the last. The ticks of a clock differ only by rounding.
constexpr double shrinking_ratio = 0.9999;

RunFailure pile_up(double time, Slot trigger, std::optional<std::uint32_t> branch) {
  if (!branch) return {{RunDiagnostic::Kind::chattering, time, {{trigger, 0}}}};
  return {{RunDiagnostic::Kind::pile_up, time, {{trigger, 0}}, {{{EquationRef::Kind::branch, *branch}}}}};
}

}  // namespace

ZenoDetector::ZenoDetector(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance)
    : model_(model), data_(data), dynamics_(dynamics), tolerance_(tolerance), firings_(model.branches.size()) {
  if (model.previous.empty()) return;
  const Schedule remembered = model.schedule(slots_of(model.previous, &Update::next));
  for (std::size_t k = 0; k < model.crossings.size(); ++k) {
    const ZeroCrossing& item = model.crossings[k];
    if (item.kind > ZeroCrossing::Kind::less_equal || item.affine_in_time || !remembered.needs(item.result)) continue;
    is_trigger_.resize(model.crossings.size());
    is_trigger_[k] = true;
  }
}

void ZenoDetector::count(std::uint32_t branch) {
  const Time now = data_.now();
  Firings& firings = firings_[branch];
  const double interval = now - firings.last;
  if (interval == 0) return;
  const bool shrinks = interval < shrinking_ratio * firings.interval && firings.interval < infinity;
  firings = {now, interval, shrinks ? firings.shrinking + 1 : 0, shrinks ? firings.first_interval : interval};
  if (firings.shrinking > shrinking_intervals && interval < shrunk_share * firings.first_interval) {
    throw pile_up(now.rounded, model_.branches[branch].edge, branch);
  }
}

// The rate of an algebraic unknown is not known, so an input that reads one gets NaN and is not followed.
void ZenoDetector::find_rates(const Schedule& inputs) {
  dynamics_.update_rates();
  inputs.differentiate(values_.data(), data_.partials.data());
  rates_.resize(model_.first_parameter());
  terms_.resize(model_.first_parameter());
  for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
    if (!inputs.needs(slot) && !inputs.needs(model_.rate_slot(slot))) continue;
    rates_[slot] =
        model_.is_algebraic(slot) ? std::numeric_limits<double>::quiet_NaN() : values_[model_.rate_slot(slot)];
    rates_[model_.rate_slot(slot)] = std::numeric_limits<double>::quiet_NaN();
    terms_[slot] = std::abs(rates_[slot]);
  }
  rates_[model_.time_slot()] = terms_[model_.time_slot()] = 1;
  propagate_changes(model_.program, inputs, data_.partials.data(), rates_.data());
  propagate_bounds(model_.program, inputs, data_.partials.data(), terms_.data());
}

bool ZenoDetector::is_near(std::size_t crossing) const {
  const auto [range, rounding] = data_.crossing_scales[crossing];
  return std::abs(values_[model_.crossings[crossing].input]) <= tolerance_.relative * range + rounding;
}

bool ZenoDetector::has_returned(const PendingReturn& pending) const {
  const ZeroCrossing& item = model_.crossings[pending.crossing];
  return item.result_for(values_[item.input], values_.data()) != pending.result;
}

void ZenoDetector::evaluate_pending() {
  const Schedule* last = nullptr;
  for (const PendingReturn& pending : pending_) {
    if (std::exchange(last, pending.inputs) != pending.inputs) pending.inputs->evaluate(values_.data());
  }
}

void ZenoDetector::follow(std::span<const Slot> changed, std::optional<std::uint32_t> branch, const EventScope& scope) {
  evaluate_pending();
  std::erase_if(pending_,
                [&](const PendingReturn& pending) { return has_returned(pending) || !is_near(pending.crossing); });
  if (is_trigger_.empty() || changed.empty()) return;
  // The event iteration has left the inputs of its scope.
  bool has_rates = false;
  for (const std::size_t crossing : scope.members.crossings) {
    const ZeroCrossing& item = model_.crossings[crossing];
    if (!is_trigger_[crossing] || !std::ranges::binary_search(changed, item.result) || !is_near(crossing)) continue;
    if (!std::exchange(has_rates, true)) find_rates(scope.inputs);
    const double backward = values_[item.result] != 0 ? rates_[item.input] : -rates_[item.input];
    if (backward > rate_rounding * terms_[item.input]) {
      pending_.push_back({crossing, values_[item.result], values_[model_.time_slot()], branch, &scope.inputs});
    }
  }
}

void ZenoDetector::check() {
  evaluate_pending();
  std::erase_if(pending_, [&](const PendingReturn& pending) { return has_returned(pending); });
  for (const PendingReturn& pending : pending_) {
    if (!is_near(pending.crossing))
      throw pile_up(pending.time, model_.crossings[pending.crossing].result, pending.branch);
  }
}

}  // namespace couplet::runtime
