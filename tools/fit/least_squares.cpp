#include "tools/fit/least_squares.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/core/numerics.h"

namespace couplet::fitting {
namespace {

// The usual control of a trust region, by the ratio of the true gain to the predicted one.
constexpr double poor_ratio = 0.25;
constexpr double good_ratio = 0.75;
constexpr double shrinking = 0.25;
constexpr double growth = 2;
constexpr double first_radius = 1;
constexpr double least_radius = 1e-10;

/// A gain below this share of the sum moves no value by a thousandth of its standard error, with a million residuals.
constexpr double negligible_gain = 1e-12;
/// Where no step gains, as at a corner of the sum, the point counts as a minimum if Gauss and Newton's step promises
/// less than this many variances of a residual: it then lies well within the standard errors.
constexpr double variances_at_a_stall = 0.1;
/// A step leaves this share of the way to a bound of 0, at which a model is often singular or has a corner.
constexpr double share_left_to_zero = 1e-3;
/// Bisection for the damping: over this many powers of ten, to this many binary digits.
constexpr double decades_of_damping = 40;
constexpr int damping_halvings = 30;

/// A value whose own size changes the residuals by less than this share may have started at the wrong order of
/// magnitude.
constexpr double faint_effect = 1e-3;
/// A step to another order of magnitude must promise this share of the sum, and is shortened this often.
constexpr double gain_of_a_leap = 0.1;
constexpr int tries_of_a_leap = 4;

struct Step {
  Vector changes;
  std::vector<std::int8_t> bounds;
  double length = 0;  ///< In scales.
  double gain = 0;    ///< By the linear model.
};

/// The linear model at one point, reduced to as many residuals as there are values.
class LinearModel {
 public:
  LinearModel(const LeastSquaresProblem& problem, const Vector& point, const Linearization& at)
      : noise_(problem.noise) {
    Columns joined = at.jacobian;
    joined.push_back(at.residuals);
    columns_ = triangular_factor(joined);
    for (Vector& column : columns_) column.pop_back();
    residuals_ = std::move(columns_.back());
    columns_.pop_back();
    for (std::size_t k = 0; k < point.size(); ++k) {
      const Range& range = problem.ranges[k];
      const double scale = scales_.emplace_back(scale_of(point[k], range));
      for (double& entry : columns_[k]) entry *= scale;
      const auto room_to = [&](double bound) {
        return (bound == 0 ? 1 - share_left_to_zero : 1) * (bound - point[k]) / scale;
      };
      lowest_.push_back(room_to(range.low));
      highest_.push_back(room_to(range.high));
    }
  }

  /// The best step within the radius and the ranges, by an active set method (Stark and Parker 1995).
  [[nodiscard]] Step step(double radius) const {
    const std::size_t count = scales_.size();
    Step result{Vector(count), std::vector<std::int8_t>(count)};
    for (std::size_t round = 0; round < rounds_for_each_value * (count + 1); ++round) {
      const auto [wanted, damping] = free_step(result, radius);
      if (!move_towards(wanted, result) && !release_one(result, damping)) break;
    }
    const Vector left = residuals_after(result.changes);
    result.gain = runtime::dot(residuals_, residuals_) - runtime::dot(left, left);
    result.length = length_of(result.changes);
    for (std::size_t k = 0; k < count; ++k) result.changes[k] *= scales_[k];
    return result;
  }

 private:
  /// The set could cycle, through rounding or as the damping changes. Each round leaves a step that gains.
  static constexpr std::size_t rounds_for_each_value = 3;

  [[nodiscard]] Vector residuals_after(const Vector& changes) const {
    Vector result = residuals_;
    for (std::size_t k = 0; k < changes.size(); ++k) {
      for (std::size_t row = 0; row < result.size(); ++row) result[row] += columns_[k][row] * changes[k];
    }
    return result;
  }

  /// The best changes of the values that no bound holds, and the damping that keeps them within the radius.
  [[nodiscard]] std::pair<Vector, double> free_step(const Step& step, double radius) const {
    Vector changes = step.changes;
    Columns free;
    for (std::size_t k = 0; k < changes.size(); ++k) {
      if (step.bounds[k] != 0) continue;
      changes[k] = 0;
      free.push_back(columns_[k]);
    }
    if (free.empty()) return {changes, 0};
    const double room = std::sqrt(std::max(0.0, radius * radius - runtime::dot(changes, changes)));
    const Vector left = residuals_after(changes);
    const SingularValues parts = singular_values(free);
    Vector along(free.size());
    std::ranges::transform(parts.left, along.begin(), [&](const Vector& unit) { return runtime::dot(unit, left); });
    const auto damped = [&](double damping) {
      Vector result(along.size());
      for (std::size_t k = 0; k < along.size() && parts.values[k] > noise_; ++k) {
        result[k] = -parts.values[k] * along[k] / (parts.values[k] * parts.values[k] + damping);
      }
      return result;
    };
    double damping = 0;
    if (length_of(damped(0)) > room) {
      const double most = std::log10(parts.values[0] * length_of(along) / std::max(room, least_radius));
      const auto fits = [&](double power) { return length_of(damped(std::pow(10, power))) <= room; };
      damping = std::pow(10, runtime::bisect({most, most - decades_of_damping}, damping_halvings, fits).inside);
    }
    const Vector amounts = damped(damping);
    for (std::size_t k = 0, place = 0; k < changes.size(); ++k) {
      if (step.bounds[k] != 0) continue;
      for (std::size_t part = 0; part < amounts.size(); ++part) changes[k] += amounts[part] * parts.right[part][place];
      ++place;
    }
    return {changes, damping};
  }

  /// Goes on until a bound is met, and returns whether one is.
  bool move_towards(const Vector& wanted, Step& step) const {
    double share = 1;
    std::optional<std::size_t> blocked;
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      const double allowed = std::clamp(wanted[k], lowest_[k], highest_[k]);
      if (step.bounds[k] != 0 || allowed == wanted[k]) continue;
      const double own = (allowed - step.changes[k]) / (wanted[k] - step.changes[k]);
      if (own > share) continue;
      share = own;
      blocked = k;
    }
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      step.changes[k] = std::clamp(std::lerp(step.changes[k], wanted[k], share), lowest_[k], highest_[k]);
    }
    if (blocked) step.bounds[*blocked] = wanted[*blocked] < lowest_[*blocked] ? -1 : 1;
    return blocked.has_value();
  }

  /// Frees the value that pulls away from its bound the hardest, and returns whether there is one.
  bool release_one(Step& step, double damping) const {
    const Vector left = residuals_after(step.changes);
    double hardest = 0;
    std::optional<std::size_t> released;
    for (std::size_t k = 0; k < step.bounds.size(); ++k) {
      const double pull = step.bounds[k] * (runtime::dot(columns_[k], left) + damping * step.changes[k]);
      if (pull <= hardest) continue;
      hardest = pull;
      released = k;
    }
    if (released) step.bounds[*released] = 0;
    return released.has_value();
  }

  double noise_;
  Columns columns_;
  Vector residuals_, scales_;
  Vector lowest_, highest_;  // of the changes, in scales
};

Vector moved(const LeastSquaresProblem& problem, Vector point, const Step& step) {
  for (std::size_t k = 0; k < point.size(); ++k) {
    point[k] = std::clamp(point[k] + step.changes[k], problem.ranges[k].low, problem.ranges[k].high);
  }
  return point;
}

/// From what seems a minimum, tries steps in which each value with a faint effect may change by as much as would
/// matter. Returns whether one has gained.
bool leap(const LeastSquaresProblem& problem, Minimum& best) {
  const double sum = best.at.sum_of_squares();
  LeastSquaresProblem wide = problem;
  bool has_faint = false;
  for (std::size_t k = 0; k < best.point.size(); ++k) {
    const double needed = std::sqrt(sum) / length_of(best.at.jacobian[k]);
    if (!std::isfinite(needed) || scale_of(best.point[k], problem.ranges[k]) >= faint_effect * needed) continue;
    wide.ranges[k].typical = needed;
    has_faint = true;
  }
  if (!has_faint) return false;
  const LinearModel model(wide, best.point, best.at);
  const double least = problem.noise * (2 * std::sqrt(sum) + problem.noise);
  double radius = first_radius;
  for (int tries = 0; tries < tries_of_a_leap; ++tries, radius *= shrinking) {
    const Step step = model.step(radius);
    if (step.gain <= least + (tries == 0 ? gain_of_a_leap * sum : 0)) return false;
    Vector point = moved(problem, best.point, step);
    std::optional<Linearization> trial = problem.evaluate(point);
    if (!trial || !(sum - trial->sum_of_squares() > poor_ratio * step.gain)) continue;
    best.point = std::move(point);
    best.at = std::move(*trial);
    return true;
  }
  return false;
}

}  // namespace

double Linearization::sum_of_squares() const { return runtime::dot(residuals, residuals); }

double scale_of(double value, const Range& range) { return std::max(std::abs(value), range.typical); }

std::optional<Minimum> minimize(const LeastSquaresProblem& problem, Vector start) {
  std::optional<Linearization> first = problem.evaluate(start);
  if (!first) return std::nullopt;
  Minimum best{std::move(start), std::move(*first)};
  double radius = first_radius;
  double last_promise = std::numeric_limits<double>::infinity();
  while (true) {
    const LinearModel model(problem, best.point, best.at);
    const double sum = best.at.sum_of_squares();
    const double sum_noise = problem.noise * (2 * std::sqrt(sum) + problem.noise);
    const Step whole = model.step(std::max(radius, first_radius));
    best.bounds = whole.bounds;
    // Gains below the noise of the sum cannot be seen. The steps are then trusted for as long as they get shorter.
    const bool is_below_noise = whole.gain <= sum_noise;
    best.converged = whole.gain <= problem.noise * problem.noise + negligible_gain * sum ||
                     (is_below_noise && whole.gain >= std::exchange(last_promise, whole.gain));
    if (best.converged) {
      if (best.iterations == problem.most_iterations || !leap(problem, best)) return best;
      ++best.iterations;
      radius = first_radius;
      last_promise = std::numeric_limits<double>::infinity();
      continue;
    }
    for (bool is_accepted = false; !is_accepted; ++best.iterations) {
      if (best.iterations == problem.most_iterations || radius < least_radius) {
        const double variance = sum / static_cast<double>(best.at.residuals.size());
        best.converged = radius < least_radius && whole.gain <= variances_at_a_stall * variance + sum_noise;
        return best;
      }
      const Step step = whole.length <= radius ? whole : model.step(radius);
      Vector point = moved(problem, best.point, step);
      std::optional<Linearization> trial = problem.evaluate(point);
      const double gain = trial ? sum - trial->sum_of_squares() : -std::numeric_limits<double>::infinity();
      is_accepted = gain > (is_below_noise ? -sum_noise : 0);
      if (!is_accepted || (!is_below_noise && gain < poor_ratio * step.gain)) {
        radius = shrinking * std::min(radius, step.length);
      } else if (gain > good_ratio * step.gain) {
        radius = std::max(radius, growth * step.length);
      }
      if (!is_accepted) continue;
      best.point = std::move(point);
      best.at = std::move(*trial);
    }
  }
}

}  // namespace couplet::fitting
