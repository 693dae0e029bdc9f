#include "runtime/analyses/pseudo_transient.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

constexpr int most_iterations = 100;
/// Within the tolerance, for the sake of variables that lie far below the absolute one.
constexpr int most_polishing_steps = 20;

}  // namespace

PseudoTransientNewton::PseudoTransientNewton(const Model& model, std::vector<double> point, Tolerance tolerance)
    : model_(model), data_(model.program, std::move(point)), tolerance_(tolerance) {
  std::vector<Slot> held(model.crossings.size());
  std::ranges::transform(model.crossings, held.begin(), &ZeroCrossing::held);
  switches_ = model.schedule(held, Crossings::live);
}

// By power iteration. Only the order of magnitude matters.
double PseudoTransientNewton::fastest_rate() {
  std::vector<Slot> states;
  std::vector<Slot> rates;
  std::vector<double> vector;
  for (const State state : states_of(model_, dynamics_)) {
    vector.push_back(scatter(states.size()) * (states.size() % 2 == 0 ? 1 : -1));
    states.push_back(state.value);
    rates.push_back(state.rate);
  }
  Tangent tangent(model_, data_, dynamics_, states, rates);
  if (!tangent.prepare()) return 1;
  constexpr int rounds = 8;
  double growth = 0;
  for (int round = -2; round < rounds; ++round) {
    vector = tangent.respond(vector);
    double largest = 0;
    for (const double element : vector) largest = std::max(largest, std::abs(element));
    if (!std::isnormal(largest)) return 1;
    for (double& element : vector) element /= largest;
    if (round >= 0) growth += std::log(largest);
  }
  return std::exp(growth / rounds);
}

bool PseudoTransientNewton::residuals(std::vector<double>& result) {
  result.resize(model_.unknown_count);
  return dynamics_.residuals().compute(result.data());
}

bool PseudoTransientNewton::correction(std::vector<double>& step) {
  if (!residuals(step)) return false;
  dynamics_.jacobian().solve(step.data());
  return std::ranges::all_of(step, [](double element) { return std::isfinite(element); });
}

bool PseudoTransientNewton::prepare_step() {
  switches_.evaluate(values_.data());
  dynamics_.choose_states();
  if (!residuals(step_)) return false;
  dynamics_.residuals().differentiate();
  dynamics_.jacobian().assemble(data_.partials.data(), shift_);
  from_.assign(values_.begin(), values_.begin() + model_.unknown_count);
  scales_.resize(from_.size());
  for (Slot slot = 0; slot < from_.size(); ++slot) scales_[slot] = scale_of(model_, values_, slot);
  return dynamics_.jacobian().factor() && correction(step_);
}

void PseudoTransientNewton::move(double fraction) {
  for (std::size_t k = 0; k < from_.size(); ++k) values_[k] = from_[k] - fraction * step_[k];
}

/// Whether the residuals, after that part of the step, have fallen about as the Jacobian says.
bool PseudoTransientNewton::is_predictable(double fraction) {
  move(fraction);
  if (!correction(next_step_)) return false;
  double surprise = 0;
  double length = 0;
  for (std::size_t k = 0; k < step_.size(); ++k) {
    surprise += std::pow((next_step_[k] - (1 - fraction) * step_[k]) / scales_[k], 2);
    length += std::pow(fraction * step_[k] / scales_[k], 2);
  }
  return surprise <= 0.25 * length;
}

// The step grows from a short one, since a long one may pass the test by chance, a thousand turns of an angle away.
bool PseudoTransientNewton::take_damped_step() {
  double reach = 0;
  for (std::size_t k = 0; k < step_.size(); ++k) reach = std::max(reach, std::abs(step_[k]) / scales_[k]);
  double fraction = std::min(1.0, 0.5 / reach);
  if (is_predictable(fraction)) {
    while (fraction < 1 && is_predictable(std::min(1.0, 4 * fraction))) fraction = std::min(1.0, 4 * fraction);
    move(fraction);
    return true;
  }
  for (int attempt = 0; attempt < 12; ++attempt) {
    fraction /= 3;
    if (is_predictable(fraction)) return true;
  }
  return false;
}

bool PseudoTransientNewton::solve(double length, double least_time) {
  fastest_ = fastest_rate();
  shift_ = 1 / std::max(length / fastest_, least_time);
  std::fill_n(values_.begin() + model_.rate_slot(0), model_.unknown_count, 0.0);
  std::vector<double> accepted;
  double accepted_size = HUGE_VAL;
  int polishing_steps = 0;
  for (int iteration = 0; iteration < most_iterations && prepare_step(); ++iteration) {
    double size = 0;
    for (std::size_t k = 0; k < step_.size(); ++k) {
      const double allowed = tolerance_.relative * std::abs(from_[k]) + tolerance_.absolute * model_.nominals[k];
      size = std::max(size, std::abs(step_[k]) / allowed);
    }
    if (!accepted.empty() && size >= 0.9 * accepted_size) break;
    if (size > 1) {
      if (!take_damped_step()) break;
      continue;
    }
    accepted = values_;
    accepted_size = size;
    if (size == 0 || ++polishing_steps > most_polishing_steps) break;
    move(1);
  }
  if (accepted.empty()) return false;
  std::ranges::copy(accepted, values_.begin());
  return true;
}

// One step undoes a displacement of the states, except for the part that leads to another rest.
Slot PseudoTransientNewton::free_state() {
  if (!prepare_step()) return 0;
  std::vector<State> states = states_of(model_, dynamics_);
  std::erase_if(states, [&](State state) { return is_constant(model_, values_, state); });
  std::vector<double> at_rest;
  std::vector<double> moving;
  const double rate = std::max(1e-4 * fastest_, shift_);
  const bool rests = residuals(at_rest);
  for (const State state : states) {
    values_[model_.rate_slot(state.value)] = rate * scatter(state.value) * scales_[state.value];
  }
  const bool moves = residuals(moving);
  std::fill_n(values_.begin() + model_.rate_slot(0), model_.unknown_count, 0.0);
  if (!rests || !moves) return 0;
  for (std::size_t k = 0; k < moving.size(); ++k) moving[k] = (moving[k] - at_rest[k]) * shift_ / rate;
  dynamics_.jacobian().solve(moving.data());
  Slot freest = no_slot;
  double largest = 1e-3;
  for (const State state : states) {
    const double left = std::abs(moving[state.value]) / scales_[state.value];
    if (left <= largest) continue;
    largest = left;
    freest = state.value;
  }
  return freest;
}

}  // namespace couplet::runtime
