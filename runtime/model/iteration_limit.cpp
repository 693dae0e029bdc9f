#include "runtime/model/iteration_limit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace couplet::runtime {
namespace {

/// A result has converged if further passes move it by at most this share of its size, or of 1. A larger jump could
/// break the promise of accuracy, so it gets an event.
constexpr double negligible_share = 1e-3;
/// So many halvings take any bracket to that share.
constexpr int most_judging_passes = 32;
/// After a forced pass, a bisection that had hit its root by luck may need this many to end again.
constexpr std::size_t most_passes_to_exit = 64;
/// A recursion cannot go on from its last level. It starts again, at most this much deeper.
constexpr std::size_t most_extra_depth = 256;

/// A value or a tangent has settled when a pass changes it by its first share, plus the second of the largest one.
constexpr std::array settled_value{1e-14, 1e-15};
constexpr std::array settled_tangent{1e-10, 1e-13};
/// Enough for a fixed-point iteration that gains a digit in a thousand passes. One that has come no nearer for
/// `most_idle_passes` is down to its noise.
constexpr int most_settling_passes = 10'000;
constexpr int most_idle_passes = 16;
/// What has fallen to this share is an error that the loop drives to 0, and no result that converges.
constexpr double collapsed_share = 1e-6;

/// The distances of the neighbours, as shares of an input's size or of `least_input_size`. The later ones serve a
/// function that bends sharply.
constexpr std::array neighbour_distances{1e-5, 1e-7, 1e-9};
constexpr double least_input_size = 1e-3;
/// A neighbour may take this many times the steps of the point itself. Its inputs need not be consistent, so it may
/// never end.
constexpr std::size_t neighbour_effort = 4;
/// The noise of a limit: this share of its size, and this many times its last change.
constexpr double limit_rounding = 1e-13;
constexpr double changes_in_noise = 16;
/// The shares by which a difference quotient and the tangents may differ: for the two to agree, for the quotient to
/// replace the tangents, and for the tangents to be given up if nothing can replace them.
constexpr double agreeing_share = 1e-5;
constexpr double differing_share = 0.02;
constexpr double gross_share = 0.1;
/// A function counts as straight between the neighbours if its slope changes by less than this share.
constexpr double straight_share = 1e-3;
/// The trapezoidal rule errs by less than this share of the change of its integrand, even for a cubic at 0.
constexpr double trapezoid_share = 0.25;

bool is_negligible(double value, double other) {
  return !std::isfinite(other) || std::abs(other - value) <= negligible_share * std::max(std::abs(value), 1.0);
}

}  // namespace

IterationLimit::IterationLimit(Interpreter& interpreter, double* registers, std::span<const double> results)
    : interpreter_(interpreter),
      routine_(interpreter.routine_),
      state_(*interpreter.state_),
      registers_(registers),
      value_count_(routine_.value_count),
      is_converged_(value_count_, true),
      next_(results.size()),
      latest_(results.begin(), results.end()),
      depth_(interpreter.calls_) {
  if (routine_.tangents.empty()) return;
  earlier_ = limit_ = latest_;
  changes_.assign(results.size(), HUGE_VAL);
}

bool IterationLimit::has_lost_an_iterate() const {
  return std::ranges::any_of(routine_.iterates,
                             [&](std::uint32_t k) { return std::isfinite(latest_[k]) && !std::isfinite(next_[k]); });
}

IterationLimit::Progress IterationLimit::force_pass(double mode) {
  const bool is_loop = routine_.kind == Routine::Kind::loop;
  if (!is_loop) {
    extra_depth_ *= 2;
    if (extra_depth_ > most_extra_depth || depth_ + extra_depth_ >= Routine::deepest_recursion)
      return Progress::refused;
  }
  registers_[Routine::forced] = is_loop ? mode : static_cast<double>(depth_ + extra_depth_);
  interpreter_.pass(registers_, next_.data());
  registers_[Routine::forced] = 0;
  if (next_[0] > Routine::going_on || has_lost_an_iterate()) return Progress::broke_down;
  return is_loop && next_[0] != Routine::going_on ? Progress::refused : Progress::made;
}

/// Only the pass that ends a loop leaves all its results, such as that of a `return`.
IterationLimit::Progress IterationLimit::return_to_exit() {
  if (routine_.kind != Routine::Kind::loop) return Progress::made;
  interpreter_.carry(next_.data(), registers_);
  interpreter_.iterate(registers_, next_.data(), most_passes_to_exit);
  if (next_[0] == Routine::done) return Progress::made;
  return has_lost_an_iterate() ? Progress::broke_down : Progress::refused;
}

/// Returns by what factor the results that converge are from having settled.
double IterationLimit::take_sample() {
  std::array<double, 2> largest{};  // of the values, and of the tangents
  for (std::size_t k = 0; k < limit_.size(); ++k) {
    double& size = largest[k < value_count_ ? 0 : 1];
    if (is_converged_[k % value_count_] && std::isfinite(next_[k])) size = std::max(size, std::abs(next_[k]));
  }
  double worst = 0;
  for (std::size_t k = 0; k < limit_.size(); ++k) {
    if (!is_converged_[k % value_count_] || !std::isfinite(next_[k])) continue;
    // Rounding may make the last passes alternate, and with them the ends of a bracket.
    const double change = std::fmin(std::abs(next_[k] - latest_[k]), std::abs(next_[k] - earlier_[k]));
    const auto [own_share, common_share] = k < value_count_ ? settled_value : settled_tangent;
    const double settled = (own_share * std::abs(next_[k])) + (common_share * largest[k < value_count_ ? 0 : 1]);
    if (change > 0) worst = std::max(worst, change / settled);
    // A change that grows again may be noise, as that of a secant between adjacent numbers.
    if (change <= std::max(changes_[k], settled)) limit_[k] = next_[k];
    changes_[k] = change;
  }
  std::swap(earlier_, latest_);
  latest_ = next_;
  return worst;
}

std::vector<bool> IterationLimit::find_converged() {
  if (routine_.kind != Routine::Kind::loop) return is_converged_;
  const std::vector<double> at_exit = latest_;
  bool is_at_rest = false;
  for (int pass = 0; pass < most_judging_passes; ++pass) {
    Progress progress = force_pass(Routine::plain_pass);
    // A loop may have ended right on a threshold that is no tolerance. It then allows one further pass, but not two.
    if (progress == Progress::made && is_at_rest) break;
    if (progress == Progress::made) progress = return_to_exit();
    if (progress == Progress::refused) is_converged_.assign(value_count_, false);
    if (progress != Progress::made) break;
    for (std::size_t k = 0; k < value_count_; ++k) {
      if (!is_negligible(at_exit[k], next_[k])) is_converged_[k] = false;
    }
    is_at_rest =
        std::ranges::all_of(routine_.iterates, [&](std::uint32_t k) { return is_negligible(latest_[k], next_[k]); });
    take_sample();
  }
  return is_converged_;
}

/// Returns whether it has made any pass.
bool IterationLimit::settle() {
  double nearest = HUGE_VAL;
  int pass = 0;
  for (int idle = 0; pass < most_settling_passes && idle < most_idle_passes && nearest > 1; ++pass) {
    if (force_pass(Routine::root_pass) != Progress::made || return_to_exit() != Progress::made) break;
    const double distance = take_sample();
    idle = distance < nearest ? 0 : idle + 1;
    nearest = std::min(nearest, distance);
  }
  return pass > 0;
}

IterationLimit::Neighbours IterationLimit::neighbours(std::span<const double> inputs, std::size_t block, double step) {
  Neighbours around{block, step, {}, std::vector<double>(value_count_)};
  const auto add_noise = [&](const IterationLimit& point) {
    for (std::size_t k = 0; k < value_count_; ++k) {
      const double change = std::isfinite(point.changes_[k]) ? point.changes_[k] : 0;
      around.noise[k] = std::max(around.noise[k], (limit_rounding * std::abs(limit_[k])) + (changes_in_noise * change));
    }
  };
  add_noise(*this);
  const std::span given = inputs.last(routine_.tangents.size());
  for (const std::size_t side : {0, 1}) {
    std::ranges::copy(inputs, registers_);
    for (std::size_t k = 0; k < given.size(); ++k) {
      const Routine::Tangent tangent = routine_.tangents[k];
      if (tangent.block == block) registers_[tangent.primal] += (side == 0 ? -step : step) * given[k];
    }
    state_.has_given_up = false;
    interpreter_.start_again(registers_, next_.data());
    if (next_[0] != Routine::done) continue;
    IterationLimit neighbour(interpreter_, registers_, next_);
    neighbour.is_converged_ = is_converged_;
    neighbour.settle();
    add_noise(neighbour);
    around.limits[side] = std::move(neighbour.limit_);
  }
  return around;
}

/// The share by which the tangents miss the difference quotient, on the better side: the other may have a corner or a
/// jump. NaN if there is no neighbour.
double IterationLimit::mismatch(std::size_t result, const Neighbours& around) const {
  const std::size_t place = (around.block * value_count_) + result;
  double least = std::nan("");
  for (const std::size_t side : {0, 1}) {
    if (!around.limits[side]) continue;
    const std::vector<double>& there = *around.limits[side];
    const double slope = (there[result] - limit_[result]) / (side == 0 ? -around.step : around.step);
    const double excess = std::abs(slope - std::midpoint(limit_[place], there[place])) -
                          (trapezoid_share * std::abs(there[place] - limit_[place])) -
                          (around.noise[result] / around.step);
    least = std::fmin(least, excess <= 0 ? 0 : excess / std::max(std::abs(slope), std::abs(limit_[place])));
  }
  return least;
}

/// Whether the tangents of all orders lie between those of the neighbours, or nearly so.
bool IterationLimit::has_continuous_tangents(std::size_t result, const Neighbours& around) const {
  const auto& [below, above] = around.limits;
  for (std::size_t k = value_count_ + result; below && above && k < limit_.size(); k += value_count_) {
    const double mean = std::midpoint((*below)[k], (*above)[k]);
    if (std::abs(limit_[k] - mean) > std::abs((*above)[k] - (*below)[k]) + (agreeing_share * std::abs(mean)))
      return false;
  }
  return true;
}

/// Replaces the tangents by what the neighbours show, if those leave no doubt.
bool IterationLimit::repair(std::size_t result, const Neighbours& around, double least_mismatch) {
  if (!around.limits[0] || !around.limits[1]) return false;
  const std::vector<double>& below = *around.limits[0];
  const std::vector<double>& above = *around.limits[1];
  const std::size_t place = (around.block * value_count_) + result;
  const double slope = (above[result] - below[result]) / (2 * around.step);
  const double noise = around.noise[result] / around.step;
  const double miss = std::abs(slope - std::midpoint(below[place], above[place]));
  const bool are_right =
      miss <= (agreeing_share * std::abs(slope)) + (straight_share * std::abs(above[place] - below[place])) + noise;
  const double bend = std::abs(above[result] - (2 * limit_[result]) + below[result]) / around.step;
  const bool is_straight = bend + noise < straight_share * std::abs(slope);
  if (!are_right && !(is_straight && least_mismatch > differing_share)) return false;
  for (std::size_t k = value_count_ + result; k < limit_.size(); k += value_count_) {
    limit_[k] = are_right ? std::midpoint(below[k], above[k]) : k == place ? slope : std::nan("");
  }
  return true;
}

// The lowest block of tangents that is not 0 is a plain first derivative, whatever the order of the routine.
void IterationLimit::verify(std::span<const double> inputs) {
  const std::span given = inputs.last(routine_.tangents.size());
  std::pair<std::size_t, double> first{SIZE_MAX, 0};  // that block, and the step that would double an input
  for (std::size_t k = 0; k < given.size(); ++k) {
    const auto [primal, block] = routine_.tangents[k];
    if (given[k] != 0)
      first = std::min(first, {block, std::max(std::abs(inputs[primal]), least_input_size) / std::abs(given[k])});
  }
  if (!std::isnormal(first.second)) return;
  std::vector<std::size_t> open;
  for (std::size_t k = 1; k < value_count_; ++k) {
    if (is_converged_[k] && std::isfinite(limit_[k])) open.push_back(k);
  }
  std::vector<double> least(value_count_, std::nan(""));
  for (const double distance : neighbour_distances) {
    if (open.empty()) return;
    const Neighbours around = neighbours(inputs, first.first, distance * first.second);
    std::erase_if(open, [&](std::size_t result) {
      const double share = mismatch(result, around);
      least[result] = std::fmin(least[result], share);
      return (share <= agreeing_share && has_continuous_tangents(result, around)) ||
             repair(result, around, least[result]);
    });
  }
  for (const std::size_t result : open) {
    for (std::size_t k = value_count_ + result; least[result] > gross_share && k < limit_.size(); k += value_count_)
      limit_[k] = std::nan("");
  }
}

void IterationLimit::replace_tangents(std::span<const double> inputs, std::size_t steps, std::span<double> results) {
  if (!is_converged_[0]) return;
  // An iteration around this one needs its limit to reach its own, and checks the tangents of both.
  const bool is_inner = std::exchange(state_.seeks_limits, true);
  const std::size_t first_step = state_.steps;
  settle();
  const auto has_collapsed = [&](std::size_t k) {
    return std::abs(limit_[k]) < collapsed_share * std::abs(results[k]);
  };
  for (std::size_t k = value_count_; k < results.size(); ++k) {
    if (has_collapsed(k) && has_collapsed(k % value_count_)) is_converged_[k % value_count_] = false;
  }
  if (!is_inner) {
    const std::size_t effort =
        (neighbour_effort * (steps + state_.steps - first_step)) + (most_passes_to_exit * routine_.steps.size());
    const std::size_t most_steps = std::exchange(state_.most_steps, effort);
    verify(inputs);
    state_.most_steps = most_steps;
  }
  state_.seeks_limits = is_inner;
  for (std::size_t k = is_inner ? 1 : value_count_; k < results.size(); ++k) {
    if (is_converged_[k % value_count_]) results[k] = limit_[k];
  }
}

}  // namespace couplet::runtime
