#include "runtime/methods/runge_kutta.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/vector_loops.h"

namespace couplet::runtime {
namespace {

using Weights = std::array<double, 7>;

constexpr Weights stage_times{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1};
constexpr std::array<Weights, 7> tableau{{
    {},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
}};
constexpr Weights error_weights{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40};
/// What turns the cubic through both ends and their slopes into an interpolant of order 4.
constexpr Weights quartic_weights{-12715105075.0 / 11282082432,  0,
                                  87487479700.0 / 32700410799,   -10690763975.0 / 1880347072,
                                  701980252875.0 / 199316789632, -1453857185.0 / 822651844,
                                  69997945.0 / 29380423};

/// The usual control of the step size (Hairer, Norsett and Wanner 1993, section II.4).
constexpr double order = 5;
constexpr double safety_factor = 0.9;
constexpr double least_ratio = 0.1;
constexpr double most_ratio = 10;
/// Below this error, the control would not shorten the step.
constexpr double small_error = 0.5;

/// The weights of the stages at the fraction `x` of a step. With `lower`, they are for the embedded solution of order
/// 4.
Weights weights_at(double x, bool lower) {
  Weights weights{};
  for (std::size_t k = 0; k < weights.size(); ++k) {
    weights[k] = x * x * ((3 - 2 * x) * tableau.back()[k] + (1 - x) * (1 - x) * quartic_weights[k]);
    if (lower) weights[k] -= x * error_weights[k];
  }
  weights.front() += x * (1 - x) * (1 - x);
  weights.back() -= x * x * (1 - x);
  return weights;
}

}  // namespace

void RungeKutta::restart(double first_step) {
  const std::vector<double>& values = on_.data.values;
  const std::uint32_t count = on_.model.unknown_count;
  end_.assign(values.begin(), values.begin() + count);
  for (std::vector<double>& buffer : rates_) buffer.resize(count);
  for (std::vector<double>* buffer : {&start_, &error_, &weights_}) buffer->resize(count);
  std::copy_n(&values[on_.model.rate_slot(0)], count, rates_.back().begin());
  start_time_ = time_ = on_.data.offset;
  next_step_ = first_step;
}

/// Puts the start plus the weighted stages into the run's values.
void RungeKutta::combine(std::span<const double> weights, double step, const std::vector<Slot>* wanted) {
  std::array<double, stage_count + 1> factors{};
  std::array<const double*, stage_count + 1> terms{};
  for (std::size_t k = 0; k < weights.size(); ++k) {
    factors[k] = step * weights[k];
    terms[k] = rates_[k].data();
  }
  factors[weights.size()] = 1;
  terms[weights.size()] = start_.data();
  const std::span used(factors.data(), weights.size() + 1);
  double* values = on_.data.values.data();
  if (wanted == nullptr) {
    linear_combination(start_.size(), used, terms.data(), values);
    return;
  }
  for (const Slot slot : *wanted) values[slot] = combination_at(slot, used, terms.data());
}

bool RungeKutta::evaluate_stage(std::size_t stage, double time) {
  std::vector<double>& values = on_.data.values;
  const Model& model = on_.model;
  on_.data.set_time(model, time);
  ++on_.statistics.residual_evaluations;
  if (!model.constraints.empty() && !on_.dynamics.implicit_part().refine()) return false;
  on_.dynamics.update_rates();
  std::copy_n(&values[model.rate_slot(0)], model.unknown_count, rates_[stage].begin());
  std::fill_n(rates_[stage].begin() + model.state_count, model.algebraic_count, 0.0);
  return true;
}

double RungeKutta::attempt(double end) {
  const double step = end - time_;
  for (std::size_t stage = 1; stage < stage_count; ++stage) {
    combine(std::span(tableau[stage]).first(stage), step, nullptr);
    const double time = stage_times[stage] == 1 ? end : time_ + stage_times[stage] * step;
    if (!evaluate_stage(stage, time)) return infinity;
  }
  std::array<const double*, stage_count> terms{};
  std::ranges::transform(rates_, terms.begin(), [](const std::vector<double>& rates) { return rates.data(); });
  linear_combination(error_.size(), error_weights, terms.data(), error_.data());
  on_.weights.compute(on_.data.values.data(), weights_.data());
  scale(error_.size(), step, error_.data(), error_.data());
  return on_.weights.norm(error_, weights_);
}

bool RungeKutta::step(double limit) {
  // This factor on the estimate makes a tolerance mean about what it does in IDA, whose estimate is more cautious.
  constexpr double caution = 10;
  constexpr int most_attempts = 4;
  start_ = end_;
  start_time_ = time_;
  rates_.front() = rates_.back();
  on_.weights.scales().observe(start_.data());
  for (int attempts = 0; attempts < most_attempts; ++attempts) {
    const double wish = on_.max_step > 0 ? std::min(next_step_, on_.max_step) : next_step_;
    const double end = std::min(limit, time_ + wish);
    if (end <= time_) break;
    const double error = caution * attempt(end);
    const double proposal =
        (end - time_) * std::clamp(safety_factor * std::pow(error, -1 / order), least_ratio, most_ratio);
    // A step that the limit has cut short says nothing against a longer one.
    next_step_ = error < small_error && end == limit ? std::max(proposal, wish) : proposal;
    if (error > 1) {
      ++on_.statistics.failed_steps;
      continue;
    }
    ++on_.statistics.steps;
    std::copy_n(on_.data.values.begin(), end_.size(), end_.begin());
    last_step_ = end - time_;
    if (on_.is_reference) linear_sum(end_.size(), 1, end_.data(), -1, error_.data(), end_.data());
    time_ = end;
    return true;
  }
  rates_.back() = rates_.front();
  return false;
}

void RungeKutta::retract() {
  end_ = start_;
  rates_.back() = rates_.front();
  time_ = start_time_;
  --on_.statistics.steps;
  ++on_.statistics.failed_steps;
}

void RungeKutta::interpolate(double time, const std::vector<Slot>* wanted) {
  std::vector<double>& values = on_.data.values;
  const Model& model = on_.model;
  on_.data.set_time(model, time);
  const double step = time_ - start_time_;
  // The quartic is of no use more than a step past its end.
  const double x = step > 0 ? std::min((time - start_time_) / step, 2.0) : 1;
  if (step > 0) {
    combine(weights_at(x, on_.is_reference), step, wanted);
  } else {
    std::ranges::copy(end_, values.begin());
  }
  if (wanted != nullptr || model.constraints.empty()) return;
  // These are only where Newton's method begins.
  for (Slot k = model.state_count; step > 0 && k < model.state_count + model.algebraic_count; ++k) {
    values[k] = std::lerp(start_[k], end_[k], x);
  }
  const std::vector<double>& first_rates = step > 0 ? rates_.front() : rates_.back();
  linear_sum(end_.size(), 1 - x, first_rates.data(), x, rates_.back().data(), &values[model.rate_slot(0)]);
}

}  // namespace couplet::runtime
