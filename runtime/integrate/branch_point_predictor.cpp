#include "runtime/integrate/branch_point_predictor.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// A smaller relative change is no new sample: the errors of the steps could have made it.
constexpr double least_change = 0.02;
/// Observations are at most this share of the time scale apart, and at most this many steps.
constexpr double look_share = 0.25;
constexpr int most_steps_between_looks = 8;
/// A determinant stands still at each of its extremes, so the time scale may grow by only this factor from one
/// observation to the next.
constexpr double scale_growth = 1.25;
/// A forecast is outdated once this share of its time has passed without a new sample.
constexpr double outdated_share = 0.1;
/// Below this fraction of its peak, a determinant no longer limits the steps, or they would never get past its zero.
constexpr double vanished = 1e-9;
/// Each loop that goes flat adds 1 for its positions, and 2 for its accelerations and forces.
constexpr int highest_multiplicity = 4;
/// Forecasts that differ by less than this factor are of one point. The first block then has the simplest zero.
constexpr double same_point = 0.4;
/// Below this fraction of its peak a determinant is near its zero. The equations look singular only well within that.
constexpr double near_share = 0.1;
/// A relative rounding error of a determinant far from any zero, and one that is taken as a sign of a zero nearby.
constexpr double usual_uncertainty = 1e-15;
constexpr double telling_uncertainty = 1e-13;

}  // namespace

void BranchPointPredictor::begin(Time now, std::span<const double> determinants,
                                 std::span<const double> uncertainties) {
  tracks_.assign(determinants.size(), {});
  for (std::size_t block = 0; block < tracks_.size(); ++block) {
    if (uncertainties[block] > telling_uncertainty && uncertainties[block] < 1)
      tracks_[block].peak = std::abs(determinants[block]) * std::sqrt(uncertainties[block] / usual_uncertainty);
  }
  last_look_ = now;
  observe(now, determinants);
}

bool BranchPointPredictor::is_due(Time now) {
  return ++steps_since_look_ >= most_steps_between_looks ||
         now - last_look_ >= std::min(look_share * time_scale_, 2 * last_interval_);
}

// A zero has the multiplicity m if the m-th roots of the samples lie on a line. The m that fits best is taken.
std::optional<BranchPointPredictor::Forecast> BranchPointPredictor::extrapolate(const Track& track, Time now) {
  const auto& [last, middle, first] = track.samples;
  const double late = middle.value / last.value;
  const double early = first.value / last.value;
  if (!(late > 1 && early > late)) return std::nullopt;
  std::optional<Forecast> best;
  double least_bend = infinity;
  for (int multiplicity = 1; multiplicity <= highest_multiplicity; ++multiplicity) {
    const auto root = [&](double ratio) { return std::pow(ratio, 1.0 / multiplicity); };
    const double late_slope = (root(late) - 1) / (last.time - middle.time);
    const double early_slope = (root(early) - root(late)) / (middle.time - first.time);
    const double bend = std::abs(std::log(late_slope / early_slope));
    if (!(bend < least_bend)) break;
    least_bend = bend;
    best = {{last.time + 1 / late_slope, 0, multiplicity}, root(std::abs(last.value) / track.peak)};
  }
  if (best && now - last.time > outdated_share * (best->point.time - last.time)) return std::nullopt;
  return best;
}

void BranchPointPredictor::observe(Time now, std::span<const double> determinants) {
  last_interval_ = now - last_look_;
  last_look_ = now;
  steps_since_look_ = 0;
  is_near_ = false;
  forecast_.reset();
  time_scale_ *= scale_growth;
  if (now - last_point_ > 0) time_scale_ = std::min(time_scale_, now - last_point_);
  for (std::size_t block = 0; block < tracks_.size(); ++block) {
    Track& track = tracks_[block];
    const double value = determinants[block];
    if (!std::isfinite(value)) continue;
    track.peak = std::max(track.peak, std::abs(value));
    is_near_ |= std::abs(value) < near_share * track.peak;
    if (std::abs(value) <= vanished * track.peak) continue;
    if (now - last_point_ > 0 && last_point_ - track.samples[0].time > 0) track.samples = {};
    const Sample last = track.samples[0];
    if (const double change = std::abs(value - last.value); change > least_change * std::abs(last.value)) {
      track.samples = {Sample{now, value}, last, track.samples[1]};
      if (last.value != 0 && now - last.time > 0)
        time_scale_ = std::min(time_scale_, (now - last.time) * std::abs(value) / change);
    }
    const std::optional<Forecast> own = extrapolate(track, now);
    if (!own || (forecast_ && own->point.time - now > same_point * (forecast_->point.time - now))) continue;
    forecast_ = own;
    forecast_->point.block = block;
  }
}

}  // namespace couplet::runtime
