#include "runtime/nonlinear/newton.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/core/rounding.h"

namespace couplet::runtime {
namespace {

/// An unknown that has hardly varied is still measured against this fraction of its size.
constexpr double least_range = 1e-4;
/// The approach to a multiple root at 0 ends at this fraction of the nominal value.
constexpr double vanishing = 1e-24;
/// A step of this many times the estimated rounding is noise.
constexpr double noise_margin = 8;
/// A measured noise serves for this many solutions, while they stay within this factor of that one.
constexpr int noise_lifetime = 64;
constexpr double noise_validity = 1e3;

std::vector<Jacobian::Column> columns_of(std::span<const Newton::Unknown> unknowns) {
  std::vector<Jacobian::Column> columns;
  for (const Newton::Unknown& unknown : unknowns) columns.push_back({unknown.slot});
  return columns;
}

double largest(std::span<const double> numbers) {
  double result = 0;
  for (const double number : numbers) result = std::isnan(number) ? infinity : std::max(result, std::abs(number));
  return result;
}

}  // namespace

Newton::Newton(const Program& program, RunData& data, std::vector<Unknown> unknowns, std::vector<Equality> equalities,
               Tolerance tolerance, double aim)
    : program_(program),
      data_(data),
      unknowns_(std::move(unknowns)),
      residuals_(program, data, std::move(equalities)),
      jacobian_(program, residuals_.schedule(), data.values.size(), columns_of(unknowns_), residuals_.equalities()),
      tolerance_(tolerance),
      aim_(aim),
      residual_(unknowns_.size()),
      lowest_(unknowns_.size(), infinity),
      highest_(unknowns_.size(), -infinity),
      tolerances_(unknowns_.size()) {}

void Newton::read(std::vector<double>& point) const {
  point.resize(unknowns_.size());
  for (std::size_t k = 0; k < unknowns_.size(); ++k) point[k] = data_.values[unknowns_[k].slot];
}

void Newton::write(const std::vector<double>& point) {
  for (std::size_t k = 0; k < unknowns_.size(); ++k) data_.values[unknowns_[k].slot] = point[k];
}

void Newton::move(double fraction) {
  for (std::size_t k = 0; k < unknowns_.size(); ++k) {
    data_.values[unknowns_[k].slot] = point_[k] - fraction * step_[k];
  }
}

bool Newton::evaluate() {
  if (!residuals_.compute(residual_.data())) return false;
  for (std::size_t k = 0; k < offset_.size(); ++k) residual_[k] -= offset_[k];
  return true;
}

bool Newton::factor() {
  residuals_.differentiate();
  jacobian_.assemble(data_.partials.data());
  factored_ = jacobian_.factor();
  singular_slot_ = factored_ ? no_slot : jacobian_.singular_slot();
  return factored_;
}

void Newton::correction(std::vector<double>& step) {
  step = residual_;
  jacobian_.solve(step.data());
}

double Newton::scale(std::size_t k) const { return std::max(std::abs(point_[k]), unknowns_[k].nominal); }

double Newton::length(const std::vector<double>& step) const {
  double sum = 0;
  for (std::size_t k = 0; k < step.size(); ++k) {
    const double scaled = std::max(std::abs(step[k]) - (ignores_converged_ ? tolerances_[k] : 0), 0.0) / scale(k);
    sum += scaled * scaled;
  }
  if (sum < infinity) return std::sqrt(sum);
  return largest(step);  // far from a root, squares overflow
}

/// Of the point, in nominal values.
double Newton::extent() const {
  double result = 0;
  for (std::size_t k = 0; k < point_.size(); ++k) result = std::max(result, std::abs(point_[k]) / unknowns_[k].nominal);
  return result;
}

bool Newton::step_is_within(double tolerances) const {
  return std::ranges::equal(step_, tolerances_,
                            [&](double step, double one) { return std::abs(step) <= tolerances * one; });
}

void Newton::set_tolerances(std::span<const double> noise) {
  for (std::size_t k = 0; k < point_.size(); ++k) {
    const double size = std::abs(point_[k]);
    const double range = highest_[k] - lowest_[k];
    const double measure = range < 0 ? size : std::clamp(range, least_range * size, size);
    tolerances_[k] = std::max({aim_ * tolerance_.relative * measure, epsilon * size, vanishing * unknowns_[k].nominal,
                               noise.empty() ? 0 : noise[k]});
  }
  // What has converged must not drown the progress of a much smaller unknown in its noise.
  ignores_converged_ = !step_is_within(1);
}

std::array<std::vector<double>, pattern_count> Newton::residual_noise() {
  residuals_.differentiate();
  const std::vector<double> rounding = rounding_of_rows(program_, residuals_.schedule(), data_.values);
  std::vector<double> errors(data_.values.size());
  std::array<std::vector<double>, pattern_count> noise;
  for (int pattern = 0; pattern < pattern_count; ++pattern) {
    for (const auto [slot, nominal] : unknowns_)
      errors[slot] = epsilon * data_.values[slot] * pattern_at(slot, pattern);
    propagate_rounding(program_, residuals_.schedule(), data_.partials.data(), rounding, pattern, errors.data());
    for (const auto [left, right] : residuals_.equalities()) noise[pattern].push_back(errors[left] - errors[right]);
  }
  return noise;
}

/// Widens the tolerances by the noise at the point, where the residuals must be evaluated.
bool Newton::step_is_noise() {
  std::vector<double> noise(unknowns_.size());
  for (std::vector<double>& errors : residual_noise()) {
    jacobian_.solve(errors.data());
    if (largest(errors) == infinity) return false;
    // The substitution itself rounds, and so spreads a trace of the largest error to unknowns that should be exactly 0.
    const double trace = noise_margin * epsilon * largest(errors);
    for (std::size_t k = 0; k < noise.size(); ++k) {
      noise[k] = std::max(noise[k], noise_margin * (std::abs(errors[k]) + trace));
    }
  }
  set_tolerances(noise);
  if (ignores_converged_) return false;
  noise_ = std::move(noise);
  noise_extent_ = extent();
  noise_age_ = 0;
  return true;
}

bool Newton::finish() {
  read(point_);
  move(1);
  if (evaluate()) return true;
  move(0);
  return evaluate();
}

Newton::Trial Newton::try_step(double fraction) {
  move(fraction);
  if (!evaluate()) return {fraction, infinity, false};
  correction(next_step_);
  double along = 0;
  for (std::size_t k = 0; k < step_.size(); ++k) along += step_[k] / scale(k) * (next_step_[k] / scale(k));
  const double ratio = length(next_step_) / length(step_);
  return {fraction, std::isnan(ratio) ? infinity : ratio, along > 0};
}

// A long step can leap over the root next to the guess, so unless the equations prove linear, it grows from the size of
// the unknowns by doubling, and never past a root. That also finds a root far out, and descends a steep exponential.
bool Newton::search_line(Trial full) {
  double reach = 0;
  for (std::size_t k = 0; k < step_.size(); ++k) reach = std::max(reach, std::abs(step_[k]) / scale(k));
  if (!std::isfinite(reach)) return false;
  const double first = std::min(1.0, 1 / reach);
  Trial best = first < 1 ? try_step(first) : full;
  while (!best.gains()) {
    if (best.fraction < 1e-10 * first) return false;
    best = try_step(best.fraction / 2);
  }
  if (best.fraction < first) return true;
  while (best.falls_short && best.fraction < 1024 && (best.fraction < 1 ? best.fraction < 0.5 : best.ratio > 0)) {
    const Trial further = try_step(2 * best.fraction);
    if (!further.falls_short || further.ratio > best.ratio) {
      try_step(best.fraction);
      break;
    }
    best = further;
  }
  return true;
}

/// A step that is only noise has a fraction of 0.
Newton::Trial Newton::try_full_step(bool may_be_noise) {
  const Trial full = try_step(1);
  if (full.gains() || !may_be_noise) return full;
  move(0);
  evaluate();
  return step_is_noise() ? Trial{0, 0, false} : try_step(1);
}

// Progress is judged by Deuflhard's natural monotonicity test, which does not depend on the equations' units.
bool Newton::iterate(int most_iterations) {
  singular_slot_ = no_slot;
  if (!evaluate()) return false;
  if (++noise_age_ > noise_lifetime) noise_.clear();
  bool refactor = !factored_;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    if (largest(residual_) == 0) return true;
    const bool fresh = std::exchange(refactor, false);
    if (fresh && !factor()) return false;
    read(point_);
    if (fresh || iteration == 0) correction(step_);
    if (!noise_.empty() && noise_validity * extent() < noise_extent_) noise_.clear();
    set_tolerances(noise_);
    // Old factors are believed only once they have been seen to work.
    const bool is_believed = fresh || iteration > 0;
    if (is_believed && !ignores_converged_) return finish();
    // An unknown that is 0 but for noise can go on shrinking without end. Looking for that costs a few iterations.
    if (iteration > 2 && std::has_single_bit(iteration + 1U) && step_is_noise()) return finish();
    const Trial full = try_full_step(is_believed);
    if (full.fraction == 0) return finish();
    const bool is_short = length(step_) <= 1;
    bool accepted = full.ratio <= (is_short ? 0.3 : 1e-6);
    if (!accepted && fresh) accepted = search_line(full);
    if (!accepted) {
      move(0);
      if (!evaluate()) return false;
      // At a corner the estimate of the noise can be too low. The whole tolerance is then enough.
      if (fresh) return step_is_within(1 / aim_);
    }
    refactor = !accepted || full.ratio > (is_short ? 0.05 : 1e-6);
    std::swap(step_, next_step_);
  }
  return false;
}

bool Newton::refine() {
  read(start_);
  if (iterate(200)) {
    for (std::size_t k = 0; k < unknowns_.size(); ++k) {
      lowest_[k] = std::min(lowest_[k], data_.values[unknowns_[k].slot]);
      highest_[k] = std::max(highest_[k], data_.values[unknowns_[k].slot]);
    }
    return true;
  }
  best_residuals_ = residual_;
  write(start_);
  evaluate();
  factored_ = false;
  return false;
}

// Newton's homotopy: the residuals of the start are faded out.
bool Newton::follow_homotopy() {
  if (!evaluate()) return false;
  const std::vector<double> first_residual = residual_;
  std::vector<double> reached;
  double progress = 0;
  double stride = 0.1;
  for (int attempt = 0; attempt < 300 && progress < 1 && stride > 1e-7; ++attempt) {
    read(reached);
    const double next = std::min(1.0, progress + stride);
    offset_ = first_residual;
    for (double& offset : offset_) offset *= 1 - next;
    factored_ = false;
    if (iterate(20)) {
      progress = next;
      stride *= 2;
    } else {
      write(reached);
      stride /= 4;
    }
  }
  offset_.clear();
  return progress == 1;
}

bool Newton::minimize() {
  constexpr std::size_t largest_dense_system = 400;
  if (jacobian_.matrix().pattern.size() > largest_dense_system || !evaluate()) return false;
  factored_ = false;
  const double goal = std::max(1e-13 * largest(residual_), noise_margin * largest(residual_noise()[0]));
  for (int iteration = 0; iteration < 100; ++iteration) {
    residuals_.differentiate();
    jacobian_.assemble(data_.partials.data());
    step_ = residual_;
    unique_ = jacobian_.solve_least_squares(step_.data());
    const double before = largest(residual_);
    const auto is_small = [&](double step, const Unknown& unknown) {
      return std::abs(step) <=
             tolerance_.relative * std::abs(data_.values[unknown.slot]) + tolerance_.absolute * unknown.nominal;
    };
    if (before <= goal && std::ranges::equal(step_, unknowns_, is_small)) return true;
    if (before < largest(best_residuals_)) best_residuals_ = residual_;
    read(point_);
    for (double fraction = 1;; fraction /= 2) {
      if (fraction < 1e-6) return false;
      move(fraction);
      if (evaluate() && largest(residual_) < before) break;
    }
  }
  return false;
}

void Newton::scatter(const std::vector<double>& centre, double distance) {
  // The offsets differ from unknown to unknown, and are the same in every run.
  for (std::size_t k = 0; k < centre.size(); ++k) {
    const double share = 0.5 + std::fmod(0.6180339887 * static_cast<double>(k + 1), 1.0);
    data_.values[unknowns_[k].slot] =
        centre[k] + distance * share * std::max(std::abs(centre[k]), unknowns_[k].nominal);
  }
  factored_ = false;
}

// A double root is singular too, but draws a displaced point back.
bool Newton::is_isolated() {
  constexpr std::size_t largest_tested_system = 100;
  if (jacobian_.matrix().pattern.size() > largest_tested_system || !evaluate()) return true;
  residuals_.differentiate();
  jacobian_.assemble(data_.partials.data());
  step_ = residual_;
  if (jacobian_.solve_least_squares(step_.data())) return true;
  read(start_);
  scatter(start_, 0.01);
  const bool solved = minimize();
  read(step_);
  point_ = start_;
  ignores_converged_ = false;
  for (std::size_t k = 0; k < step_.size(); ++k) step_[k] -= start_[k];
  write(start_);
  evaluate();
  return !solved || length(step_) < 1e-4;
}

bool Newton::is_linear() {
  read(start_);
  std::array<std::vector<double>, 3> samples;
  bool finite = true;
  for (std::size_t k = 0; k < samples.size(); ++k) {
    scatter(start_, 3.7 * (static_cast<double>(k) - 0.9));
    finite &= evaluate();
    samples[k] = residual_;
  }
  write(start_);
  evaluate();
  const auto& [low, middle, high] = samples;
  for (std::size_t k = 0; k < low.size(); ++k) {
    if (std::abs(low[k] - 2 * middle[k] + high[k]) > 1e-12 * (std::abs(low[k]) + std::abs(high[k]))) return false;
  }
  return finite;
}

bool Newton::search() {
  unique_ = true;
  factored_ = false;
  if (refine() || follow_homotopy()) return true;
  // A start of 0 is often a point of symmetry or a pole, and far from where a temperature or a pressure makes sense.
  for (const double distance : {0.01, -0.01, 1.0, -1.0, 30.0, -30.0, 1e3, 1e6}) {
    scatter(start_, distance);
    if (iterate(200)) return true;
  }
  // A guess may also be so large that the equations overflow.
  if (largest(start_) > 0) {
    scatter(std::vector<double>(start_.size()), 0.01);
    if (iterate(200)) return true;
  }
  write(start_);
  if (minimize()) return true;
  write(start_);
  return false;
}

Slot Newton::slot_not_finite() {
  if (evaluate()) return no_slot;
  for (const Slot slot : slots_of(residuals_.equalities())) {
    if (!std::isfinite(data_.values[slot])) return slot;
  }
  return no_slot;
}

}  // namespace couplet::runtime
