#include "runtime/events/sliding.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// Half a period of an oscillation that the steps resolve takes more of them than this. So many quicker returns in a
/// row are chattering, or the errors of the steps.
constexpr std::uint64_t quick_steps = 5;
constexpr int restless_returns = 6;
/// Rounding can blur a threshold in an algebraic loop, as of an ideal diode, for dozens of events that then get across.
constexpr int restless_implicit_returns = 100;
/// A band is at least so many times the noise of the input, which is then no more than 1e-4 of a share; and so many
/// times what the input has overshot, so that it begins near the middle.
constexpr double above_noise = 1e3;
constexpr double above_overshoot = 100;
/// For an input that has never moved, as a fraction of the absolute tolerance.
constexpr double resting_share = 1e-14;
/// Where the edges of a band chatter in their turn, it is widened by this factor, at most so often.
constexpr double widening = 8;
constexpr int most_widenings = 2;

/// A `when` reads its condition as true or false, and could make nothing of a share.
std::vector<Slot> conditions_of(const Model& model) {
  std::vector<Slot> slots(model.branches.size());
  std::ranges::transform(model.branches, slots.begin(), &WhenBranch::edge);
  return slots;
}

}  // namespace

Sliding::Sliding(const Model& model, RunData& data, Tolerance tolerance, const Listener& listener)
    : model_(model), data_(data), tolerance_(tolerance), listener_(listener), records_(model.crossings.size()) {}

bool Sliding::is_restless(std::size_t crossing, bool is_faint, std::uint64_t steps) {
  Record& record = records_[crossing];
  const bool is_quick = steps - std::exchange(record.last_step, steps) <= quick_steps;
  record.quick_returns = !is_faint ? 0 : record.quick_returns + (is_quick ? 1 : 0);
  const Slot share = model_.crossings[crossing].share;
  if (share == no_slot) return false;
  if (record.quick_returns < (model_.nominals[share] > 0 ? restless_returns : restless_implicit_returns)) return false;
  record.quick_returns = 0;
  return true;
}

/// For each slot, what the tolerances of the unknowns leave open in it.
std::vector<double> Sliding::input_tolerances(const Schedule& inputs) {
  inputs.evaluate(data_.values.data());
  inputs.differentiate(data_.values.data(), data_.partials.data());
  std::vector<double> bounds(data_.values.size());
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    const double plain = tolerance_.relative * std::abs(data_.values[k]) + tolerance_.absolute * model_.nominals[k];
    bounds[k] =
        std::min(tolerance_.relative * data_.ranges[k], plain) + above_noise * epsilon * std::abs(data_.values[k]);
  }
  propagate_bounds(model_.program, inputs, data_.partials.data(), bounds.data());
  return bounds;
}

void Sliding::report(Event::Kind kind, const ZeroCrossing& item) {
  listener_.event({kind, data_.values[model_.time_slot()], model_.row_of(item.held)});
}

bool Sliding::open_bands(std::span<const Slot> results) {
  if (!conditions_) conditions_ = model_.schedule(conditions_of(model_));
  std::vector<std::size_t> chosen;
  std::vector<Slot> inputs;
  for (std::size_t k = 0; k < model_.crossings.size(); ++k) {
    const ZeroCrossing& item = model_.crossings[k];
    if (item.band == no_slot || conditions_->needs(item.share) || records_[k].widenings >= most_widenings) continue;
    if (std::ranges::find(results, item.held) == results.end()) continue;
    chosen.push_back(k);
    inputs.push_back(item.input);
  }
  if (chosen.empty()) return false;
  const std::vector<double> tolerances = input_tolerances(model_.schedule(inputs));
  for (const std::size_t k : chosen) {
    const ZeroCrossing& item = model_.crossings[k];
    double& band = data_.values[item.band];
    if (band == 0) {
      open_.push_back(k);
      report(Event::Kind::slide, item);
    } else {
      ++records_[k].widenings;
    }
    band = std::max({tolerances[item.input], above_noise * data_.crossing_scales[k].rounding, widening * band,
                     band == 0 ? above_overshoot * std::abs(data_.values[item.input]) : 0,
                     resting_share * tolerance_.absolute});
  }
  return true;
}

bool Sliding::close_bands() {
  return std::erase_if(open_, [&](std::size_t k) {
           const ZeroCrossing& item = model_.crossings[k];
           if (data_.values[item.held] == ZeroCrossing::within_band) return false;
           data_.values[item.band] = 0;
           records_[k].widenings = 0;
           report(Event::Kind::slide_end, item);
           return true;
         }) > 0;
}

}  // namespace couplet::runtime
