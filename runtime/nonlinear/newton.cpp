#include "runtime/nonlinear/newton.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/core/rounding.h"

namespace couplet::runtime {
namespace {

/// The scale of an unknown that has hardly varied is still this fraction of its size.
constexpr double least_range = 1e-4;
/// The approach to a multiple root at 0 ends at this fraction of the nominal value.
constexpr double vanishing = 1e-24;
/// A measured noise serves for this many solutions, while they stay within this factor of that one.
constexpr int noise_lifetime = 64;
constexpr double noise_validity = 1e3;
/// Steps that fail the monotonicity test are limited to this many, of this length in scales, so that they cannot reach
/// another branch.
constexpr int most_unchecked_steps = 24;
constexpr double unchecked_reach = 1e-3;
/// After this many iterations, a step within the whole tolerance is taken for noise that the estimate has missed.
constexpr int stagnant_iterations = 63;
/// This many scales from its start, the last digit of an unknown swamps the equations, and any point would pass for a
/// singular solution.
constexpr double farthest_singular_solution = 1e12;
/// The line search gives up below this fraction of its first try, and goes at most this many full steps far.
constexpr double least_damping = 1e-10;
constexpr double most_full_steps = 1024;
/// The contraction at which a step needs no line search, and that at which its factors serve for the next step too. A
/// step that is longer than the unknowns themselves must have solved the equations, as it does if they are linear.
constexpr double accepted_contraction = 0.3;
constexpr double fast_contraction = 0.05;
constexpr double linear_contraction = 1e-6;

}  // namespace

Newton::Newton(const Program& program, RunData& data, std::vector<Unknown> unknowns, std::vector<Equality> equalities,
               Tolerance tolerance, double aim)
    : program_(program),
      data_(data),
      unknowns_(std::move(unknowns)),
      residuals_(program, data, std::move(equalities)),
      jacobian_(program, residuals_.schedule(), data.values.size(), columns(), residuals_.equalities()),
      tolerance_(tolerance),
      aim_(aim),
      residual_(unknowns_.size()),
      lowest_(unknowns_.size(), infinity),
      highest_(unknowns_.size(), -infinity),
      tolerances_(unknowns_.size()) {}

std::vector<Jacobian::Column> Newton::columns() const {
  std::vector<Jacobian::Column> result;
  result.reserve(unknowns_.size());
  for (const Unknown& unknown : unknowns_) result.push_back({unknown.slot, unknown.integral});
  return result;
}

void Newton::read(std::vector<double>& point) const {
  point.resize(unknowns_.size());
  for (std::size_t k = 0; k < unknowns_.size(); ++k) point[k] = data_.values[unknowns_[k].slot];
}

void Newton::put(std::size_t k, double value) {
  data_.values[unknowns_[k].slot] = value;
  if (unknowns_[k].integral == no_slot) return;
  data_.values[unknowns_[k].integral] = links_[k].state + step_length_ * (value - links_[k].rate);
}

void Newton::begin_step(double length, std::span<const double> weights, double share) {
  step_length_ = length;
  links_.resize(unknowns_.size());
  for (std::size_t k = 0; k < unknowns_.size(); ++k) {
    auto& [slot, nominal, state] = unknowns_[k];
    if (state == no_slot) continue;
    links_[k] = {data_.values[slot], data_.values[state], share / (weights[state] * length)};
    nominal = std::max({std::abs(data_.values[state]), data_.ranges[state], 1 / weights[state]}) / length;
  }
  factored_ = false;
  noise_.clear();
}

void Newton::write(const std::vector<double>& point) {
  for (std::size_t k = 0; k < unknowns_.size(); ++k) put(k, point[k]);
}

void Newton::move(double fraction) {
  for (std::size_t k = 0; k < unknowns_.size(); ++k) put(k, point_[k] - fraction * step_[k]);
}

bool Newton::evaluate() {
  if (!residuals_.compute(residual_.data())) return false;
  for (std::size_t k = 0; k < offset_.size(); ++k) residual_[k] -= offset_[k];
  return true;
}

bool Newton::factor() {
  if (reveals_rank_) {
    factor_revealing_rank();
    return true;
  }
  residuals_.differentiate();
  jacobian_.assemble(data_.partials.data(), step_length_);
  factored_ = jacobian_.factor();
  singular_slot_ = factored_ ? no_slot : jacobian_.singular_slot();
  return factored_;
}

void Newton::correction(std::vector<double>& step) {
  step = residual_;
  if (!reveals_rank_) jacobian_.solve(step.data());
  is_consistent_ = !reveals_rank_ || jacobian_.solve_above_noise(step.data());
}

double Newton::scale(std::size_t k) const { return std::max(std::abs(point_[k]), unknowns_[k].nominal); }

double Newton::length(const std::vector<double>& step) const {
  double sum = 0;
  for (std::size_t k = 0; k < step.size(); ++k) {
    const double scaled = std::max(std::abs(step[k]) - (ignores_converged_ ? tolerances_[k] : 0), 0.0) / scale(k);
    sum += scaled * scaled;
  }
  if (sum < infinity) return std::sqrt(sum);
  return largest_magnitude(step);  // far from a root, squares overflow
}

/// The maximum norm of the point, in nominal values.
double Newton::extent() const {
  double result = 0;
  for (std::size_t k = 0; k < point_.size(); ++k) result = std::max(result, std::abs(point_[k]) / unknowns_[k].nominal);
  return result;
}

/// The largest change of an unknown in the step, relative to its scale.
double Newton::step_reach() const {
  double reach = 0;
  for (std::size_t k = 0; k < step_.size(); ++k) reach = std::max(reach, std::abs(step_[k]) / scale(k));
  return reach;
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
    if (unknowns_[k].integral != no_slot) tolerances_[k] = std::max(tolerances_[k], links_[k].tolerance);
  }
  // The noise of unknowns that have converged must not hide the progress of a much smaller one.
  ignores_converged_ = !step_is_within(1);
}

// At a multiple root at 0 the unknown's own rounding vanishes, so that of its range must end the iteration.
double Newton::last_digit(Slot slot) const {
  const double range = reveals_rank_ && slot < data_.ranges.size() ? data_.ranges[slot] : 0;
  return epsilon * std::max(std::abs(data_.values[slot]), range);
}

std::array<std::vector<double>, pattern_count> Newton::residual_noise() {
  residuals_.differentiate();
  const std::vector<double> rounding = rounding_of_rows(program_, residuals_.schedule(), data_.values);
  std::vector<double> errors(data_.values.size());
  std::array<std::vector<double>, pattern_count> noise;
  for (int pattern = 0; pattern < pattern_count; ++pattern) {
    for (Slot slot = 0; reveals_rank_ && slot < data_.ranges.size(); ++slot)
      errors[slot] = last_digit(slot) * pattern_at(slot, pattern);
    for (const Unknown& unknown : unknowns_) {
      for (const Slot slot : {unknown.slot, unknown.integral}) {
        if (slot != no_slot) errors[slot] = last_digit(slot) * pattern_at(slot, pattern);
      }
    }
    propagate_rounding(program_, residuals_.schedule(), data_.partials.data(), rounding, pattern, errors.data());
    for (const auto [left, right] : residuals_.equalities()) noise[pattern].push_back(errors[left] - errors[right]);
  }
  return noise;
}

/// Widens the tolerances by the rounding noise at the point, and returns whether the step is within them. The residuals
/// must have been evaluated there.
bool Newton::step_is_noise() {
  std::vector<double> noise(unknowns_.size());
  for (std::vector<double>& errors : residual_noise()) {
    jacobian_.solve(errors.data());
    if (largest_magnitude(errors) == infinity) return false;
    // The substitution itself rounds, and so spreads a trace of the largest error to unknowns that should be exactly 0.
    const double trace = noise_margin * epsilon * largest_magnitude(errors);
    for (std::size_t k = 0; k < noise.size(); ++k) {
      noise[k] = std::max(noise[k], noise_margin * (std::abs(errors[k]) + trace));
    }
  }
  for (std::size_t k = 0; k < noise.size() && suspects_singularity(); ++k) {
    if (noise[k] > noise_margin * RankRevealingLu::visible_share * scale(k)) return false;
  }
  set_tolerances(noise);
  if (ignores_converged_) return false;
  noise_ = std::move(noise);
  noise_extent_ = extent();
  noise_age_ = 0;
  return true;
}

bool Newton::finish() {
  if (!is_consistent_) return false;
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

// A long step could pass the root that is nearest to the guess. So the step starts at the size of the unknowns, and
// doubles for as long as it passes no root. That also finds a distant root, and descends a steep exponential quickly.
bool Newton::search_line(Trial full) {
  const double reach = step_reach();
  if (!std::isfinite(reach)) return false;
  const double first = std::min(1.0, 1 / reach);
  Trial best = first < 1 ? try_step(first) : full;
  while (!best.gains()) {
    if (best.fraction < least_damping * first) return false;
    best = try_step(best.fraction / 2);
  }
  if (best.fraction < first) return true;
  while (best.falls_short && best.fraction < most_full_steps &&
         (best.fraction < 1 ? best.fraction < 0.5 : best.ratio > 0)) {
    const Trial further = try_step(2 * best.fraction);
    if (!further.falls_short || further.ratio > best.ratio) {
      try_step(best.fraction);
      break;
    }
    best = further;
  }
  return true;
}

// Takes a short step that has failed the monotonicity test. If one singular value is nearly 0, that test magnifies the
// small residual which even a good step leaves in its equation.
bool Newton::step_unchecked() {
  if (!reveals_rank_ || step_is_within(1 / aim_) || ++unchecked_steps_ > most_unchecked_steps) return false;
  const double reach = step_reach();
  return std::isfinite(reach) && try_step(std::min(1.0, unchecked_reach / reach)).ratio < infinity;
}

/// Returns a fraction of 0 if the step is only noise.
Newton::Trial Newton::try_full_step(bool may_be_noise) {
  const Trial full = try_step(1);
  if (full.gains() || !may_be_noise) return full;
  move(0);
  evaluate();
  if (!step_is_noise()) return try_step(1);
  // Next to a multiple root, noise can ask for a step that leads far away from it.
  if (full.ratio > noise_margin) std::ranges::fill(step_, 0.0);
  correction(next_step_);
  return {0, 0, false};
}

// Progress is judged by Deuflhard's natural monotonicity test, which does not depend on the equations' units.
bool Newton::iterate(int iterations) {
  singular_slot_ = no_slot;
  unchecked_steps_ = 0;
  if (!evaluate()) return false;
  // Near a branch point the noise differs by powers of 10 from one solution to the next.
  if (++noise_age_ > noise_lifetime || data_.is_near_branch_point) noise_.clear();
  bool refactor = !factored_;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    // Rank-revealing factors depend on the noise at their point, so they cannot be reused.
    const bool fresh = std::exchange(refactor, false) || reveals_rank_;
    if (fresh && !factor()) return false;
    if (fresh && suspects_singularity() && is_nearly_singular()) return false;
    if (largest_magnitude(residual_) == 0) return true;
    read(point_);
    if (fresh || iteration == 0) correction(step_);
    const bool is_consistent = is_consistent_;
    singular_slot_ = is_consistent ? no_slot : jacobian_.singular_slot();
    if (!noise_.empty() && noise_validity * extent() < noise_extent_) noise_.clear();
    set_tolerances(noise_);
    // A small step from old factors proves nothing, until one step has shown that they still converge.
    const bool is_believed = fresh || iteration > 0;
    if (is_believed && !ignores_converged_) return finish();
    // An unknown that is 0 but for noise can go on shrinking without end. Looking for that costs a few iterations.
    if (iteration > 2 && std::has_single_bit(iteration + 1U)) {
      if (step_is_noise() || (iteration >= stagnant_iterations && step_is_within(1 / aim_))) return finish();
    }
    const Trial full = try_full_step(is_believed);
    if (full.fraction == 0) return finish();
    const bool is_short = length(step_) <= 1;
    bool accepted = full.ratio <= (is_short ? accepted_contraction : linear_contraction);
    if (!accepted && fresh) accepted = search_line(full) || step_unchecked();
    if (!accepted) {
      move(0);
      if (!evaluate()) return false;
      // At a corner the estimate of the noise can be too low. The whole tolerance is then enough.
      if (fresh) return is_consistent && step_is_within(1 / aim_);
    }
    refactor = !accepted || full.ratio > (is_short ? fast_contraction : linear_contraction);
    std::swap(step_, next_step_);
  }
  return false;
}

bool Newton::refine_alone() {
  read(start_);
  if (data_.is_near_branch_point && reveals_rank_) reveals_rank_ = factored_ = false;
  bool is_solved = !reveals_rank_ && iterate(most_iterations);
  if (!is_solved) {
    write(start_);
    const std::vector<double> sizes = scales();
    is_solved = iterate_revealing_rank();
    const bool is_singular = is_solved && !jacobian_.free_columns().empty();
    for (std::size_t k = 0; is_singular && is_solved && k < sizes.size(); ++k) {
      is_solved = std::abs(data_.values[unknowns_[k].slot]) <= farthest_singular_solution * sizes[k];
    }
    reveals_rank_ = factored_ = is_solved && is_singular;
  }
  if (is_solved) {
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

Slot Newton::slot_not_finite() {
  if (evaluate()) return no_slot;
  for (const Slot slot : slots_of(residuals_.equalities())) {
    if (!std::isfinite(data_.values[slot])) return slot;
  }
  return no_slot;
}

}  // namespace couplet::runtime
