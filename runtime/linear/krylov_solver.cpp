#include "runtime/linear/krylov_solver.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/linear/large_diagonal.h"
#include "runtime/linear/vectorized.h"

namespace couplet::runtime {
namespace {

using graph::Index;

/// The passes over vectors in an iteration cost as much as this many entries in each row.
constexpr double vector_work = 4;
/// No residual is reduced further, since rounding would soon keep it from that.
constexpr double deepest_reduction = 1e-10;

/// Sums in a fixed number of lanes, so that the result does not depend on the registers.
constexpr std::size_t lanes = 16;

COUPLET_VECTORIZED double dot(std::size_t size, const double* x, const double* y) {
  std::array<double, lanes> sums{};
  std::size_t i = 0;
  for (; i + lanes <= size; i += lanes) {
#pragma omp simd
    for (std::size_t k = 0; k < lanes; ++k) sums[k] += x[i + k] * y[i + k];
  }
  for (; i < size; ++i) sums[0] += x[i] * y[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

COUPLET_VECTORIZED void add_multiple(std::size_t size, double factor, const double* x, double* to) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) to[i] += factor * x[i];
}

COUPLET_VECTORIZED bool is_within(std::size_t size, const double* x, double bound) {
  std::size_t outside = 0;
#pragma omp simd reduction(+ : outside)
  for (std::size_t i = 0; i < size; ++i) outside += std::abs(x[i]) <= bound ? 0 : 1;
  return outside == 0;
}

COUPLET_VECTORIZED void divide(std::size_t size, const double* x, const double* by, double* result) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) result[i] = x[i] / by[i];
}

COUPLET_VECTORIZED void turn(std::size_t size, const double* residual, double beta, double omega, const double* image,
                             double* direction) {
#pragma omp simd
  for (std::size_t i = 0; i < size; ++i) direction[i] = residual[i] + beta * (direction[i] - omega * image[i]);
}

/// That of the matrix, with the rows in their own order.
std::optional<TriangularFactors::Pattern> pattern_without_fill(const SparseMatrix& matrix) {
  const std::vector<Index> pivots = large_diagonal(matrix);
  if (pivots.empty()) return std::nullopt;
  const graph::Adjacency& given = matrix.pattern;
  std::vector<Index> row_of(given.size());
  for (Index row = 0; row < given.size(); ++row) row_of[pivots[row]] = row;
  TriangularFactors::Pattern pattern{{}, given.columns, {0, given.size()}};
  for (Index row = 0; row < given.size(); ++row) {
    const Index first = given.starts[row];
    const std::span columns = std::span(pattern.columns).subspan(first, given[row].size());
    std::ranges::sort(columns, {}, [&](Index column) { return row_of[column]; });
    const auto lower_count = static_cast<Index>(std::ranges::find(columns, pivots[row]) - columns.begin());
    pattern.rows.push_back({row, first, first, first + lower_count, given.starts[row + 1]});
  }
  return pattern;
}

}  // namespace

double KrylovSolver::iteration_cost(const SparseMatrix& matrix) {
  return 2 * static_cast<double>(matrix.values.size()) + vector_work * matrix.pattern.size();
}

bool KrylovSolver::prepare(const SparseMatrix& matrix) {
  if (!factors_) {
    std::optional<TriangularFactors::Pattern> pattern = pattern_without_fill(matrix);
    if (!pattern) return false;
    factors_.emplace(std::move(*pattern));
    for (auto* vector : {&solution_, &change_, &unweighted_, &residual_, &direction_image_, &residual_image_}) {
      vector->resize(matrix.pattern.size());
    }
  }
  return std::isfinite(factors_->factor(matrix));
}

/// Leaves the preconditioner's answer to a residual in `change_`, and gives what that does to the residual.
void KrylovSolver::apply(const SparseMatrix& matrix, const double* weights, const std::vector<double>& residual,
                         std::vector<double>& image) {
  divide(residual.size(), residual.data(), weights, unweighted_.data());
  factors_->solve(unweighted_.data(), change_.data());
  for (Index row = 0; row < image.size(); ++row) image[row] = matrix.row_times(row, change_.data()) * weights[row];
}

std::optional<int> KrylovSolver::solve(const SparseMatrix& matrix, double* vector, const Goal& goal) {
  const std::size_t size = residual_.size();
  const double* weights = goal.weights.data();
  double first = 0;
  for (std::size_t i = 0; i < size; ++i) first = std::max(first, std::abs(residual_[i] = vector[i] * weights[i]));
  if (!std::isfinite(first)) return std::nullopt;
  // With a largest residual of 1, no square overflows or vanishes.
  const double unit = std::isnormal(first) ? first : 1;
  for (double& residual : residual_) residual *= 1 / unit;
  const double bound = std::max(std::min(goal.reduction, goal.residual / unit), deepest_reduction);
  std::ranges::fill(solution_, 0.0);
  shadow_ = direction_ = residual_;
  const auto times = [&](const std::vector<double>& x, const std::vector<double>& y) {
    return dot(size, x.data(), y.data());
  };
  double rho = times(shadow_, residual_);
  double alpha = 0;
  double omega = 0;
  int iterations = 0;
  for (; !is_within(size, residual_.data(), bound); ++iterations) {
    if (iterations == goal.most_iterations) return std::nullopt;
    const bool is_first_half = iterations % 2 == 0;
    if (is_first_half && iterations > 0) {
      const double last_rho = std::exchange(rho, times(shadow_, residual_));
      turn(size, residual_.data(), rho / last_rho * alpha / omega, omega, direction_image_.data(), direction_.data());
    }
    std::vector<double>& image = is_first_half ? direction_image_ : residual_image_;
    apply(matrix, weights, is_first_half ? direction_ : residual_, image);
    const double length =
        is_first_half ? alpha = rho / times(shadow_, image) : omega = times(image, residual_) / times(image, image);
    if (!std::isnormal(length)) return std::nullopt;
    add_multiple(size, length * unit, change_.data(), solution_.data());
    add_multiple(size, -length, image.data(), residual_.data());
  }
  // The updated residual drifts from the true one if it has been large on the way.
  for (Index row = 0; row < size; ++row) {
    const double miss = (vector[row] - matrix.row_times(row, solution_.data())) * weights[row];
    if (!(std::abs(miss) <= 2 * bound * unit)) return std::nullopt;
  }
  std::ranges::copy(solution_, vector);
  return iterations;
}

}  // namespace couplet::runtime
