#include "runtime/contact/cone_complementarity.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {
namespace {

using Vector = ConeComplementarity::Vector;

/// The penalties of ADMM, tried in turn: no one value suits both well and badly conditioned groups.
constexpr std::array penalties{0.3, 0.03, 3.0, 0.003};
constexpr int rounds_per_penalty = 12;
/// A round has this many steps of ADMM, which cost about as much as the Newton steps that follow them.
constexpr int admm_steps = 40;
constexpr int newton_steps = 12;
// Residuals, as fractions of the largest offset: one that is only rounding, and one that is accepted where Newton's
// method stalls.
constexpr double exact = 1e-15;
constexpr double sufficient = 1e-10;
/// Redundant rows that have drifted contradict each other slightly. This residual is accepted if a whole further round
/// does not halve it.
constexpr double tolerable = 1e-7;
/// Newton's matrix is singular for redundant rows, so the relative residual is added to its diagonal, within these
/// bounds. That keeps the convergence quadratic (Levenberg-Marquardt). It also keeps rows that contradict each other
/// slightly from driving their forces against each other up to the limits. The first round has the higher floor, and
/// the lower one is for badly conditioned groups.
constexpr double first_damping = 1e-4;
constexpr double least_damping = 1e-9;
constexpr double most_damping = 1e-2;

/// Null if the matrix is singular.
std::unique_ptr<LinearSolver> factors_of(const SquareMatrix& matrix) {
  SparseMatrix full{{}, matrix.entries};
  for (std::size_t row = 0; row < matrix.size; ++row) {
    for (graph::Index column = 0; column < matrix.size; ++column) full.pattern.add(column);
    full.pattern.end_row();
  }
  std::unique_ptr<LinearSolver> solver = make_dense_solver();
  if (!solver->factor(full)) solver.reset();
  return solver;
}

}  // namespace

ConeComplementarity::ConeComplementarity(const SquareMatrix& matrix, SquareMatrix limit_slopes, Vector offset,
                                         std::vector<RowLaw> rows)
    : rows_(std::move(rows)), matrix_(matrix), limit_slopes_(std::move(limit_slopes)), offset_(std::move(offset)) {
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    const std::size_t other = rows_[k].other_axis;
    double squared = (matrix(k, k) + matrix(other, other)) / 2;
    // If the motion is prescribed, the diagonal is 0, and the limit of friction gives the scale.
    if (squared == 0) squared = std::hypot(offset_[k], offset_[other]) / rows_[k].limit;
    scales_.push_back(std::isnormal(squared) ? std::sqrt(std::abs(squared)) : 1);
  }
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    offset_[k] /= scales_[k];
    rows_[k].limit *= scales_[k];
    for (std::size_t column = 0; column < rows_.size(); ++column) {
      matrix_(k, column) /= scales_[k] * scales_[column];
      limit_slopes_(k, column) *= rows_[column].is_friction ? 0 : scales_[k] / scales_[column];
    }
  }
  size_ = largest_magnitude(offset_);
}

/// `x - (matrix x + offset)`. A solution is the fixed point of the projection of that.
Vector ConeComplementarity::trial(const Vector& x) const {
  Vector point = x;
  for (std::size_t row = 0; row < x.size(); ++row) {
    point[row] -= offset_[row];
    for (std::size_t column = 0; column < x.size(); ++column) point[row] -= matrix_(row, column) * x[column];
  }
  return point;
}

double ConeComplementarity::radius(std::size_t row, const Vector& point) const {
  double limit = rows_[row].limit;
  for (std::size_t k = 0; k < point.size(); ++k) {
    if (point[k] > 0 && !rows_[k].is_excluded) limit += limit_slopes_(row, k) * point[k];
  }
  return rows_[row].factor * std::max(0.0, limit);
}

double ConeComplementarity::length(std::size_t row, const Vector& point) const {
  const std::size_t other = rows_[row].other_axis;
  return other == row ? std::abs(point[row]) : std::hypot(point[row], point[other]);
}

Vector ConeComplementarity::project(const Vector& point) const {
  Vector result = point;
  for (std::size_t row = 0; row < point.size(); ++row) {
    if (!rows_[row].is_friction) {
      if (point[row] < 0 || rows_[row].is_excluded) result[row] = 0;
    } else if (const double most = radius(row, point), distance = length(row, point); distance > most) {
      result[row] *= most / distance;
    }
  }
  return result;
}

SquareMatrix ConeComplementarity::projection_slopes(const Vector& point) const {
  SquareMatrix slopes{point.size()};
  const auto is_loaded = [&](std::size_t k) { return point[k] > 0 && !rows_[k].is_excluded; };
  for (std::size_t row = 0; row < point.size(); ++row) {
    if (!rows_[row].is_friction) {
      slopes(row, row) = is_loaded(row) ? 1 : 0;
      continue;
    }
    const double most = radius(row, point);
    const double distance = length(row, point);
    if (most == 0) continue;
    if (distance <= most) {
      slopes(row, row) = 1;
      continue;
    }
    const double outward = point[row] / distance;
    for (std::size_t k = 0; k < point.size(); ++k) {
      if (is_loaded(k)) slopes(row, k) = outward * rows_[row].factor * limit_slopes_(row, k);
    }
    const std::size_t other = rows_[row].other_axis;
    slopes(row, row) = most / distance * (1 - outward * outward);
    if (other != row) slopes(row, other) = -most / distance * outward * point[other] / distance;
  }
  return slopes;
}

Vector ConeComplementarity::residual(const Vector& x) const {
  Vector result = project(trial(x));
  std::ranges::transform(x, result, result.begin(), std::minus{});
  return result;
}

/// Leaves the best of Newton's iterates in `x`, and returns its residual.
double ConeComplementarity::refine(Vector& x, double allowed, double floor) const {
  const std::size_t count = x.size();
  Vector iterate = x;
  double least = HUGE_VAL;
  for (int step = 0; step <= newton_steps; ++step) {
    Vector miss = residual(iterate);
    const double error = largest_magnitude(miss);
    if (error > least / 2 && least <= allowed) break;
    if (error < least) {
      least = error;
      x = iterate;
    }
    if (error <= exact * size_) break;
    const double damping = std::clamp(error / size_, floor, most_damping);
    const SquareMatrix slopes = projection_slopes(trial(iterate));
    SquareMatrix jacobian{count};
    for (std::size_t row = 0; row < count; ++row) {
      jacobian(row, row) = 1;
      for (std::size_t k = 0; k < count; ++k) {
        if (slopes(row, k) == 0) continue;
        jacobian(row, k) -= slopes(row, k) * (1 - damping);
        for (std::size_t column = 0; column < count; ++column)
          jacobian(row, column) += slopes(row, k) * matrix_(k, column);
      }
    }
    const std::unique_ptr<LinearSolver> factors = factors_of(jacobian);
    if (!factors) break;
    factors->solve(miss.data());
    std::ranges::transform(iterate, miss, iterate.begin(), std::minus{});
  }
  return least;
}

ContactSolution ConeComplementarity::solution_at(const Vector& x, double error) const {
  const Vector point = trial(x);
  ContactSolution solution{project(point), Vector(x.size())};
  Vector rows(x.size());
  std::ranges::transform(solution.x, point, rows.begin(), std::minus{});
  for (std::size_t k = 0; k < x.size(); ++k) {
    if (length(k, rows) > error + sufficient * size_) solution.rows[k] = rows[k] * scales_[k];
    solution.x[k] /= scales_[k];
  }
  return solution;
}

std::optional<ContactSolution> ConeComplementarity::solve(double negligible) const {
  const std::size_t count = rows_.size();
  const double allowed = std::max(sufficient * size_, negligible / largest_magnitude(scales_));
  for (const double penalty : penalties) {
    SquareMatrix shifted = matrix_;
    for (std::size_t k = 0; k < count; ++k) shifted(k, k) += penalty;
    const std::unique_ptr<LinearSolver> factors = factors_of(shifted);
    Vector feasible(count);
    Vector multipliers(count);
    Vector point(count);
    double last_error = HUGE_VAL;
    for (int round = 0; factors && round < rounds_per_penalty; ++round) {
      for (int step = 0; step < admm_steps; ++step) {
        for (std::size_t k = 0; k < count; ++k) point[k] = penalty * (feasible[k] - multipliers[k]) - offset_[k];
        factors->solve(point.data());
        std::ranges::transform(point, multipliers, point.begin(), std::plus{});
        feasible = project(point);
        std::ranges::transform(point, feasible, multipliers.begin(), std::minus{});
      }
      Vector x = feasible;
      const double error = refine(x, allowed, round == 0 ? first_damping : least_damping);
      const bool stalls = error > std::exchange(last_error, error) / 2;
      if (error <= allowed || (stalls && error <= tolerable * size_)) return solution_at(x, error);
    }
  }
  return std::nullopt;
}

}  // namespace couplet::runtime
