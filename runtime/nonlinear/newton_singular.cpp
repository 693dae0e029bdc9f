// Newton's method where the Jacobian is singular, or singular but for rounding.

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {
namespace {

/// Moves that may get the iteration going again, in scales of the free unknowns. The first leaves a multiple root, and
/// the others leave a flat part of a law to either side.
constexpr std::array nudges{1e-4, 1e-2, -3e-2, 0.3, -1.0, 3.0, -10.0, 1e2, -1e3, 1e4, -1e5, 1e6, -1e7};
/// Another solution is sought this many scales away. If the iteration comes back by more than the second share of that,
/// the point is a multiple root and no continuum.
constexpr double probe_distance = 1e-2;
constexpr double drawn_back = 0.5;
/// The Jacobian counts as regular if it predicts a move of this many noise radii, which the integrator's tolerances
/// would allow, to within the second fraction.
constexpr double trial_noise_radii = 32;
constexpr double trial_accuracy = 1e-3;
/// An unknown that follows the probe by less than this many scales has not moved.
constexpr double unmoved = 1e-10;
/// If residuals change this many times as much as the Jacobian predicts, their curvature dominates.
constexpr double curved = 1e3;
/// Test errors are amplified by this factor, to stand out from the noise that the iteration ignores.
constexpr double amplification = 16;
/// A move is divided by `amplification` until it is within the noise. This many cuts cover all the digits of a double.
constexpr int most_cuts = 14;
/// A change of less than this fraction of an unknown leaves the slopes about as they are, even those of a high power.
constexpr double small_change = 0.25;

}  // namespace

std::vector<double> Newton::scales() const {
  std::vector<double> result(unknowns_.size());
  for (std::size_t k = 0; k < result.size(); ++k) {
    const Slot slot = unknowns_[k].slot;
    const double range = slot < data_.ranges.size() ? data_.ranges[slot] : highest_[k] - lowest_[k];
    result[k] = std::max({std::abs(data_.values[slot]), unknowns_[k].nominal, range});
  }
  return result;
}

// The estimate of the noise is too high where terms cancel exactly, as a huge weight does with the force that holds it.
// So a high estimate is tested: at a regular point, one Newton step undoes a move in the doubtful direction.
bool Newton::is_nearly_singular() {
  const std::vector<double> sizes = scales();
  std::vector<double> move = jacobian_.effect_of_all_last_digits(sizes);
  const auto in_scales = [&](std::vector<double> changes) {
    std::ranges::transform(changes, sizes, changes.begin(), std::divides{});
    return largest_magnitude(changes);
  };
  const double noise_radius = in_scales(move);
  if (noise_radius <= RankRevealingLu::visible_share) return false;
  if (noise_radius == infinity) return true;
  const double distance = std::min(trial_noise_radii * noise_radius, 1.0);
  for (double& change : move) change *= distance / noise_radius;
  std::vector<double> point;
  read(point);
  std::vector<double> miss = residual_;
  shift(move);
  const bool is_finite = evaluate();
  std::ranges::transform(residual_, miss, miss.begin(), std::minus{});
  jacobian_.solve(miss.data());
  std::ranges::transform(miss, move, miss.begin(), std::minus{});
  write(point);
  evaluate();
  return !is_finite || in_scales(miss) > trial_accuracy * distance;
}

void Newton::factor_revealing_rank() {
  std::array<std::vector<double>, pattern_count> noise = residual_noise();
  jacobian_.assemble(data_.partials.data(), step_length_);
  // Errors may cancel only in a linear system. Where a square root has its infinite slope, the Jacobian says nothing of
  // that.
  jacobian_.factor_revealing_rank(scales(), noise, has_proved_linear_);
  factored_ = true;
}

/// A move of the free unknowns by about this many scales, along which the equations do not change to first order.
std::vector<double> Newton::free_move(std::span<const std::uint32_t> free, double distance,
                                      std::span<const double> sizes) {
  std::vector<double> move(unknowns_.size());
  for (const std::uint32_t k : free) move[k] = distance * std::abs(pattern_at(k, 0)) * sizes[k];
  jacobian_.complete_null_vector(move.data());
  return move;
}

void Newton::shift(const std::vector<double>& move) {
  for (std::size_t k = 0; k < move.size(); ++k) put(k, data_.values[unknowns_[k].slot] + move[k]);
}

bool Newton::iterate_revealing_rank() {
  reveals_rank_ = true;
  if (iterate(most_iterations)) return true;
  // The residuals may lie outside the range of the Jacobian here. A move along its null space may lead to where they do
  // not.
  const Slot stuck = singular_slot_;
  if (!factored_ || is_linear()) return false;
  factored_ = true;
  const std::vector<double> sizes = scales();
  for (const double distance : nudges) {
    const std::vector<std::uint32_t> free = factored_ ? jacobian_.free_columns() : std::vector<std::uint32_t>();
    if (free.empty()) break;
    std::vector<double> before;
    read(before);
    shift(free_move(free, distance, sizes));
    std::vector<double> nudged;
    read(nudged);
    // Far out, the noise may be large enough to hide a residual that no step has reduced.
    const auto is_mended = [&] {
      read(point_);
      return point_ != nudged || largest_magnitude(residual_) == 0;
    };
    if (iterate(most_iterations) && is_mended()) {
      put_back_free_unknowns();
      return true;
    }
    if (!evaluate()) write(before);
  }
  singular_slot_ = stuck;
  return false;
}

void Newton::put_back_free_unknowns() {
  const std::vector<std::uint32_t> free = jacobian_.free_columns();
  if (free.empty()) return;
  std::vector<double> solution;
  read(solution);
  std::vector<double> move(unknowns_.size());
  for (const std::uint32_t k : free) move[k] = start_[k] - solution[k];
  jacobian_.complete_null_vector(move.data());
  shift(move);
  if (iterate(most_iterations)) return;
  write(solution);
  iterate(1);
}

std::vector<bool> Newton::loose_unknowns() {
  std::vector<bool> is_loose(unknowns_.size());
  if (!reveals_rank_) return is_loose;
  const std::vector<double> move = free_move(jacobian_.free_columns(), 1, scales());
  for (std::size_t k = 0; k < move.size(); ++k) is_loose[k] = move[k] != 0;
  return is_loose;
}

std::optional<Newton::Continuum> Newton::continuum() {
  std::vector<double> solution;
  std::vector<double> other;
  read(solution);
  const std::vector<double> sizes = scales();
  std::vector<std::uint32_t> untested = jacobian_.free_columns();
  std::vector<std::uint32_t> open;
  std::vector<double> changes(solution.size());
  // The continuum may extend to one side only, as behind a check valve.
  for (const double distance : {probe_distance, -probe_distance}) {
    if (untested.empty()) break;
    const std::vector<double> move = free_move(untested, distance, sizes);
    shift(move);
    const bool is_solved = iterate(most_iterations);
    read(other);
    const auto stays = [&](std::size_t k) { return std::abs(other[k] - solution[k]) > drawn_back * std::abs(move[k]); };
    if (is_solved && std::ranges::any_of(untested, stays)) {
      std::ranges::copy_if(untested, std::back_inserter(open), stays);
      std::erase_if(untested, stays);
      for (std::size_t k = 0; k < changes.size(); ++k) {
        if (stays(k) && std::abs(other[k] - solution[k]) > unmoved * sizes[k]) changes[k] = other[k] - solution[k];
      }
    }
    write(solution);
    evaluate();
    factor_revealing_rank();
  }
  if (open.empty()) return std::nullopt;
  return Continuum{free_move(open, probe_distance, sizes), changes};
}

std::vector<double> Newton::noise_radius() {
  std::vector<double> result(unknowns_.size());
  if (!has_factors() || !evaluate()) return result;
  std::vector<double> point;
  read(point);
  const std::vector<double> before = residual_;
  const bool was_singular = std::exchange(reveals_rank_, true);
  const auto patterns = residual_noise();
  reveals_rank_ = was_singular;
  std::vector<double> sizes(point.size());
  for (const std::vector<double>& noise : patterns) {
    for (std::size_t k = 0; k < sizes.size(); ++k) sizes[k] = std::max(sizes[k], std::abs(noise[k]));
  }
  // If the start was within the noise already, it is as good a solution, and the distance to it counts.
  write(start_);
  const auto is_faint = [](double residual, double size) {
    return std::abs(residual) <= amplification * noise_margin * size;
  };
  if (evaluate() && std::ranges::equal(residual_, sizes, is_faint)) {
    std::ranges::transform(point, start_, result.begin(), [](double to, double from) { return std::abs(to - from); });
  }
  write(point);
  const auto is_within_noise = [&](const std::vector<double>& changes) {
    shift(changes);
    bool is_within = evaluate();
    for (std::size_t k = 0; k < before.size(); ++k)
      is_within &= std::abs(residual_[k] - before[k]) <= curved * sizes[k];
    write(point);
    return is_within;
  };
  for (int pattern = 0; pattern < pattern_count; ++pattern) {
    std::vector<double> changes(sizes.size());
    for (std::size_t k = 0; k < sizes.size(); ++k) changes[k] = amplification * sizes[k] * pattern_at(k, pattern);
    jacobian_.solve_with_free_columns(changes.data());
    // Next to a multiple root the linear estimate is far too large.
    int cuts = 0;
    for (; cuts < most_cuts && !is_within_noise(changes); ++cuts) {
      for (double& change : changes) change /= amplification;
    }
    for (std::size_t k = 0; cuts < most_cuts && k < result.size(); ++k)
      result[k] = std::max(result[k], std::abs(changes[k]));
  }
  evaluate();
  return result;
}

/// Whether the linear effect of rounding on the unknowns is so large that the Jacobian no longer holds over it.
bool Newton::is_curved_within_noise() {
  std::vector<double> errors;
  std::vector<double> changes = jacobian_.effect_of_last_digits(scales(), errors);
  std::vector<double> point;
  read(point);
  const auto is_small = [](double change, double value) { return std::abs(change) <= small_change * std::abs(value); };
  if (std::ranges::equal(changes, point, is_small) || !evaluate()) return false;
  const std::vector<double> before = residual_;
  shift(changes);
  bool is_curved = !evaluate();
  for (std::size_t k = 0; k < before.size(); ++k) {
    is_curved |= std::abs(residual_[k] - before[k]) > curved * (std::abs(errors[k]) + epsilon * std::abs(before[k]));
  }
  write(point);
  evaluate();
  return is_curved;
}

// At a multiple root the inverse Jacobian is unbounded. It is then taken at the solution for residuals of the size of
// the noise.
bool Newton::factor_for_errors() {
  if (factor() && !reveals_rank_ && (data_.is_near_branch_point || !is_curved_within_noise())) return true;
  std::vector<double> point;
  read(point);
  const std::vector<double> partials = data_.partials;
  const std::vector<double> values = data_.values;
  reveals_rank_ = true;
  if (evaluate()) {
    offset_ = residual_noise()[0];
    for (double& offset : offset_) offset *= amplification;
    iterate(most_iterations);
    offset_.clear();
    if (!evaluate()) write(point);
  }
  evaluate();
  factor_revealing_rank();
  std::ranges::copy(values, data_.values.begin());
  std::ranges::copy(partials, data_.partials.begin());
  return true;
}

}  // namespace couplet::runtime
