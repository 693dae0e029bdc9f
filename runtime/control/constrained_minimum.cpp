#include "runtime/control/constrained_minimum.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/control/matrices.h"
#include "runtime/core/numerics.h"

namespace couplet::runtime {
namespace {

using Vector = std::vector<double>;

constexpr int most_descents = 100;
/// Of Newton's method, from where the descent has ended to the nearest feasible point.
constexpr int most_restorations = 8;
/// For each variable.
constexpr double longest_descent = 1;
/// The search ends once a step promises less than this.
constexpr double least_promise = 1e-9;
/// A constraint gives way rather than cost more than this for each unit, so that each quadratic program has a solution.
constexpr double largest_multiplier = 1e3;
constexpr int most_dual_sweeps = 2000;
constexpr double dual_tolerance = 1e-11;
/// A step must gain this part of its promise (Armijo), and is halved at most this often.
constexpr double least_gain_share = 0.01;
constexpr int most_halvings = 16;
/// The penalty on a violation must be above the sum of the multipliers.
constexpr double penalty_excess = 1.5;
/// The curvature along a step falls by no more than this factor, which keeps its matrix positive definite.
constexpr double least_curvature_share = 0.2;

Vector applied(const Matrix& symmetric, const Vector& vector) { return product({vector}, symmetric)[0]; }

void add_to(Vector& vector, const Vector& other, double factor) {
  for (std::size_t k = 0; k < vector.size(); ++k) vector[k] += factor * other[k];
}

class Descent {
 public:
  Descent(const BoundedProblem& problem, Vector start)
      : problem_(problem), point_(std::move(start)), here_(problem.assess(point_, true)) {}

  Vector run() {
    bool is_fresh = true;
    for (int round = 0; round < most_descents; ++round) {
      const bool has_moved = take_step();
      if (!has_moved && is_fresh) break;
      // What has been learnt of the curvature may be wrong by now.
      if (!has_moved) inverse_hessian_ = identity_matrix(point_.size());
      is_fresh = !has_moved;
    }
    // The steps run just outside a curved constraint.
    inverse_hessian_ = identity_matrix(point_.size());
    for (int round = 0; round < most_restorations && !here_.is_feasible(); ++round) {
      solve_quadratic_program(Vector(point_.size()), here_.constraints);
      Vector trial = point_after(1);
      Assessment there = problem_.assess(trial, true);
      if (!there.is_better_than(here_)) break;
      move(std::move(trial), std::move(there));
    }
    return best_.first;
  }

 private:
  using Constraints = std::vector<Assessment::Constraint>;

  /// A maximum is taken to have moved to the nearest one of its function.
  static const Assessment::Constraint& successor(const Assessment::Constraint& before, const Assessment& there) {
    return *std::ranges::min_element(there.constraints, {}, [&](const Assessment::Constraint& other) {
      return other.function == before.function ? std::abs(other.place - before.place) : HUGE_VAL;
    });
  }

  void move(Vector point, Assessment there) {
    point_ = std::move(point);
    here_ = std::move(there);
    if (here_.is_better_than(best_.second)) best_ = {point_, here_};
  }

  [[nodiscard]] Vector point_after(double share) const {
    Vector trial = point_;
    for (std::size_t k = 0; k < trial.size(); ++k)
      trial[k] = std::clamp(trial[k] + share * step_[k], problem_.lowest[k], problem_.highest[k]);
    return trial;
  }

  /// By ascent in one multiplier after another (Hildreth 1957). The bounds follow the constraints.
  void solve_quadratic_program(const Vector& gradient, Constraints rows) {
    for (std::size_t k = 0; k < point_.size(); ++k) {
      for (const auto& [sign, bound] : {std::pair{-1.0, problem_.lowest[k]}, {1.0, problem_.highest[k]}}) {
        rows.push_back({0, 0, -std::min(longest_descent, sign * (bound - point_[k])), Vector(point_.size())});
        rows.back().gradient[k] = sign;
      }
    }
    Matrix directions;
    for (const auto& row : rows) directions.push_back(applied(inverse_hessian_, row.gradient));
    multipliers_.assign(rows.size(), 0);
    step_.assign(point_.size(), 0);
    add_to(step_, applied(inverse_hessian_, gradient), -1);
    double moved = HUGE_VAL;
    for (int sweep = 0; sweep < most_dual_sweeps && moved > dual_tolerance; ++sweep) {
      moved = 0;
      for (std::size_t k = 0; k < rows.size(); ++k) {
        const double excess = rows[k].value + dot(rows[k].gradient, step_);
        if (excess <= 0 && multipliers_[k] == 0) continue;
        const double stiffness = dot(rows[k].gradient, directions[k]);
        if (!(stiffness > 0)) continue;
        const double most = k < here_.constraints.size() ? largest_multiplier : HUGE_VAL;
        const double change = std::clamp(excess / stiffness, -multipliers_[k], most - multipliers_[k]);
        multipliers_[k] += change;
        add_to(step_, directions[k], -change);
        moved = std::max(moved, std::abs(change) * stiffness);
      }
    }
    pull_ = gradient;
    for (std::size_t k = 0; k < rows.size(); ++k) add_to(pull_, rows[k].gradient, multipliers_[k]);
    multipliers_.resize(here_.constraints.size());
  }

  bool take_step() {
    solve_quadratic_program(here_.gradient, here_.constraints);
    const double needed = penalty_excess * std::accumulate(multipliers_.begin(), multipliers_.end(), 0.0);
    penalty_ = std::max(needed, (penalty_ + needed) / 2);
    const auto merit = [&](const Assessment& at) { return at.cost + penalty_ * at.violation(); };
    Assessment predicted = here_;
    predicted.cost += dot(here_.gradient, step_);
    for (auto& constraint : predicted.constraints) constraint.value += dot(constraint.gradient, step_);
    const double promise = merit(here_) - merit(predicted);
    if (!(promise > (here_.is_feasible() ? least_promise : 0))) return false;
    Assessment found;
    const auto takes = [&](double share) {
      share *= std::min(1.0, longest_descent / largest_magnitude(step_));
      Vector trial = point_after(share);
      found = problem_.assess(trial, false);
      if (!(merit(found) <= merit(here_) - least_gain_share * share * promise)) return false;
      Assessment there = problem_.assess(trial, true);
      learn_curvature(there, share);
      move(std::move(trial), std::move(there));
      return true;
    };
    if (takes(1)) return true;
    // A good step may fail only by the curvature of the constraints, which has now shown (Fletcher 1982).
    if (!found.constraints.empty()) {
      Constraints corrected = here_.constraints;
      for (auto& constraint : corrected)
        constraint.value = successor(constraint, found).value - dot(constraint.gradient, step_);
      solve_quadratic_program(here_.gradient, std::move(corrected));
      if (takes(1)) return true;
      solve_quadratic_program(here_.gradient, here_.constraints);
    }
    for (int halvings = 1; halvings <= most_halvings; ++halvings) {
      if (takes(std::ldexp(1.0, -halvings))) return true;
    }
    return false;
  }

  /// The damped BFGS update, for the Lagrangian.
  void learn_curvature(const Assessment& there, double share) {
    Vector change = there.gradient;
    add_to(change, here_.gradient, -1);
    for (std::size_t k = 0; k < multipliers_.size(); ++k) {
      const Assessment::Constraint& before = here_.constraints[k];
      add_to(change, successor(before, there).gradient, multipliers_[k]);
      add_to(change, before.gradient, -multipliers_[k]);
    }
    const Vector step = scaled({step_}, share)[0];
    const Vector expected = scaled({pull_}, -share)[0];
    const double old_curvature = dot(step, expected);
    if (!(old_curvature > 0) || !std::isfinite(dot(step, change))) return;
    if (const double curvature = dot(step, change); curvature < least_curvature_share * old_curvature) {
      const double weight = (1 - least_curvature_share) * old_curvature / (old_curvature - curvature);
      change = sum(scaled({change}, weight), {expected}, 1 - weight)[0];
    }
    const double inverse = 1 / dot(step, change);
    const Matrix projection = shifted(scaled(product(transposed({step}), {change}), -inverse), 1);
    inverse_hessian_ = sum(product(projection, product(inverse_hessian_, transposed(projection))),
                           product(transposed({step}), {step}), inverse);
  }

  const BoundedProblem& problem_;
  Vector point_;
  Assessment here_;
  std::pair<Vector, Assessment> best_{point_, here_};
  Matrix inverse_hessian_ = identity_matrix(point_.size());
  Vector step_;
  Vector pull_;  ///< The gradient of the Lagrangian, which is minus the Hessian times the step.
  Vector multipliers_;
  double penalty_ = 0;
};

}  // namespace

double Assessment::violation() const {
  double largest = 0;
  for (const Constraint& constraint : constraints) largest = std::max(largest, constraint.value);
  return largest;
}

bool Assessment::is_better_than(const Assessment& other) const {
  const auto rank = [](const Assessment& at) {
    return std::pair{at.cost == HUGE_VAL ? HUGE_VAL : at.is_feasible() ? 0 : at.violation(), at.cost};
  };
  return rank(*this) < rank(other);
}

std::vector<double> constrained_minimum(const BoundedProblem& problem, std::vector<double> start) {
  return start.empty() ? start : Descent(problem, std::move(start)).run();
}

}  // namespace couplet::runtime
