#include "runtime/events/oscillation.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// The step of a difference quotient, as a fraction of the elapsed time. The square root of the rounding error suits a
/// forward difference.
constexpr double moment_share = 1e-8;
/// Stopping the input changes its acceleration, as through a damper, and with that the share. Each round gains digits.
constexpr int rounds = 3;

std::vector<double> difference(std::vector<double> a, const std::vector<double>& b) {
  std::ranges::transform(a, b, a.begin(), std::minus{});
  return a;
}

}  // namespace

Oscillation::Oscillation(const Model& model, RunData& data, Dynamics& dynamics, const Schedule& inputs,
                         const SwitchingSurface& surface)
    : model_(model),
      data_(data),
      dynamics_(dynamics),
      inputs_(inputs),
      surface_(surface),
      point_(data.values),
      offset_(data.offset),
      moment_(moment_share * data.elapsed()) {}

/// The motion on one side of the surface, with the states moved by `distance` times `direction`, and the time by
/// `delay`.
Oscillation::Motion Oscillation::motion(bool branch, const std::vector<double>& direction, double distance,
                                        double delay) {
  std::vector<double>& values = data_.values;
  values = point_;
  for (Slot k = 0; k < direction.size(); ++k) values[k] += distance * direction[k];
  data_.set_time(model_, offset_ + delay);
  surface_.take_branch(model_.program, branch, values.data());
  is_solved_ &= model_.constraints.empty() || dynamics_.implicit_part().refine();
  dynamics_.update_rates();
  data_.evaluate(inputs_);
  data_.differentiate(inputs_);
  Motion result{std::vector<double>(model_.unknown_count), values[surface_.first().input]};
  std::vector<double> changes(values.size());
  changes[model_.time_slot()] = 1;
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    changes[k] = model_.is_algebraic(k) ? 0 : values[model_.rate_slot(k)];
    if (dynamics_.is_state(k)) result.rates[k] = changes[k];
  }
  propagate_changes(model_.program, inputs_, data_.partials.data(), changes.data());
  result.speed = changes[surface_.first().input];
  return result;
}

/// Returns whether the input's speed is the same on both sides, and both accelerate it towards the surface.
bool Oscillation::measure() {
  if_false_ = motion(false);
  if_true_ = motion(true);
  falling_ = (motion(false, if_false_.rates, moment_, moment_).speed - if_false_.speed) / moment_;
  rising_ = (motion(true, if_true_.rates, moment_, moment_).speed - if_true_.speed) / moment_;
  return is_solved_ && falling_ < 0 && rising_ > 0 &&
         std::abs(if_true_.speed - if_false_.speed) <= moment_share * moment_ * (rising_ - falling_);
}

std::optional<double> Oscillation::amplitude() {
  if (!measure()) return std::nullopt;
  return if_true_.speed * if_true_.speed / (2 * std::min(rising_, -falling_));
}

void Oscillation::move(const std::vector<double>& direction, double distance) {
  for (Slot k = 0; k < direction.size(); ++k) point_[k] += distance * direction[k];
}

std::optional<std::vector<double>> Oscillation::rest(double band) {
  for (int round = 0; round < rounds; ++round) {
    if (!measure()) return std::nullopt;
    // Along `push`, the speed changes at the rate `jump`; along `drift`, the input does at `moment_` times that.
    const double jump = rising_ - falling_;
    const std::vector<double> push = difference(if_true_.rates, if_false_.rates);
    const std::vector<double> drift = difference(motion(true, push, moment_).rates, if_true_.rates);
    const double share = -falling_ / jump;
    move(drift, (band * (1 - 2 * share) - if_true_.input) / (moment_ * jump));
    move(push, -motion(true).speed / jump);
  }
  if (!(std::abs(motion(true).input) < band) || !is_solved_) return std::nullopt;
  return std::vector(data_.values.begin(), data_.values.begin() + model_.unknown_count);
}

}  // namespace couplet::runtime
