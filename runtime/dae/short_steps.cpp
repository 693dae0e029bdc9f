#include "runtime/dae/short_steps.h"

#include <algorithm>
#include <cmath>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {
namespace {

/// A state may be this many tolerances off its constraint, since errors of interpolation come on top of the step's.
constexpr double most_tolerances = 100;
/// However tight the tolerance, an event is located only to this fraction of a state's range.
constexpr double least_tolerance = 1e-9;
/// The size of a state that has not moved yet, as a fraction of its nominal value.
constexpr double least_size = 1e-6;

}  // namespace

ShortSteps::ShortSteps(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance)
    : model_(model), data_(data), dynamics_(dynamics), tolerance_(tolerance), newton_(dynamics.implicit_step()) {}

void ShortSteps::save() {
  const std::vector<double>& values = data_.values;
  start_.assign(values.begin(), values.begin() + model_.time_slot());
  start_time_ = {values[model_.time_slot()], values[model_.time_remainder_slot()]};
  start_offset_ = data_.offset;
  weights_.resize(model_.unknown_count);
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    weights_[k] = 1 / std::max({std::abs(values[k]), data_.ranges[k], least_size * model_.nominals[k]});
  }
}

void ShortSteps::restore() {
  std::ranges::copy(start_, data_.values.begin());
  data_.offset = start_offset_;
  data_.values[model_.time_slot()] = start_time_.rounded;
  data_.values[model_.time_remainder_slot()] = start_time_.remainder;
}

/// Sets up a step from these states. The other unknowns start from their present values.
void ShortSteps::prepare(const std::vector<double>& states, double length) {
  std::vector<double>& values = data_.values;
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    if (!dynamics_.is_state(k)) continue;
    double& rate = values[model_.rate_slot(k)];
    if (!dynamics_.is_implicit(model_.rate_slot(k))) rate = 0;
    values[k] = states[k] + length * rate;
  }
  newton_.begin_step(length, weights_, epsilon);
}

bool ShortSteps::step(const std::vector<double>& states, double length) {
  std::ranges::copy(start_, data_.values.begin());
  prepare(states, length);
  if (dynamics_.implicit_part().is_singular()) newton_.expect_singular();
  return newton_.refine();
}

bool ShortSteps::is_jump(Slot state, double change) const {
  return change * weights_[state] > most_tolerances * std::max(tolerance_.relative, least_tolerance);
}

bool ShortSteps::advance(double length, bool is_controlled, const std::function<bool(Newton&)>& solver) {
  const std::vector<double>& values = data_.values;
  dynamics_.update_rates();
  save();
  bool is_sound = true;
  std::vector<double> middle = start_;
  for (int count = 1; count <= 2 && is_sound; ++count) {
    std::copy_n(values.begin(), model_.time_slot(), middle.begin());
    data_.set_time(model_, start_offset_ + count * length);
    prepare(middle, length);
    newton_.expect_singular();
    is_sound = solver(newton_);
  }
  for (Slot k = 0; is_sound && k < model_.unknown_count; ++k) {
    if (!dynamics_.is_state(k)) continue;
    const Slot rate = model_.rate_slot(k);
    const double reach = 2 * length * (std::abs(start_[rate]) + std::abs(values[rate]));
    const double error = length * std::abs(values[rate] - middle[rate]);
    is_sound = !is_jump(k, std::abs(values[k] - start_[k]) - reach) &&
               !(is_controlled && error * weights_[k] > tolerance_.relative);
  }
  if (!is_sound) restore();
  return is_sound;
}

ShortSteps::Outcome ShortSteps::solve(double length) {
  std::vector<double>& values = data_.values;
  save();
  if (!step(start_, length)) {
    restore();
    return Outcome::failed;
  }
  const std::vector<double> first(values.begin(), values.begin() + model_.time_slot());
  data_.set_time(model_, start_offset_ + length);
  const bool is_solved = step(first, length);
  std::vector<double> second(values.begin(), values.begin() + model_.time_slot());
  restore();
  if (!is_solved) return Outcome::failed;
  bool jumps = false;
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    if (!dynamics_.is_state(k)) continue;
    second[k] = first[k] - length * second[model_.rate_slot(k)];
    jumps |= is_jump(k, std::abs(second[k] - start_[k]));
  }
  std::ranges::copy(jumps ? first : second, values.begin());
  for (Slot k = 0; jumps && k < model_.unknown_count; ++k) {
    if (dynamics_.is_state(k)) values[k] = start_[k];
  }
  return jumps ? Outcome::impulse : Outcome::solved;
}

std::optional<Newton::Continuum> ShortSteps::continuum(double length) {
  save();
  auto result = step(start_, length) && newton_.is_singular() ? newton_.continuum() : std::nullopt;
  restore();
  return result;
}

}  // namespace couplet::runtime
