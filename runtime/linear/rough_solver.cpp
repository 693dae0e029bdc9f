#include "runtime/linear/rough_solver.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// An iteration that leaves out this share of each row still gains a digit each time.
constexpr double negligible_coupling = 0.1;
/// What is typical of the integrator and of the Krylov method, for a first guess at their costs.
constexpr double solves_per_factorization = 16;
constexpr double iterations_per_solve = 3;
/// Savings count up to the cost of so many factorizations, so that a change for the worse is soon noticed.
constexpr double most_savings = 2;
/// After a failure the Krylov method is tried again only for steps that are this much shorter.
constexpr double shorter_step = 4;
/// The Krylov method reduces a residual to this fraction of the first, and to this fraction of the tolerance. The error
/// test sees little of that.
constexpr double reduction = 0.02;
constexpr double residual = 0.05;

/// Each entry in the first half of a row brings in the second half of a row that is about as long.
double incomplete_factor_cost(const graph::Adjacency& pattern) {
  double cost = 0;
  for (graph::Index row = 0; row < pattern.size(); ++row) {
    const double half = static_cast<double>(pattern[row].size()) / 2;
    cost += half * half;
  }
  return cost;
}

}  // namespace

bool RoughSolver::take_diagonal(const SparseMatrix& matrix) {
  const graph::Adjacency& pattern = matrix.pattern;
  clear();
  inverse_diagonal_.clear();
  for (graph::Index row = 0; row < pattern.size(); ++row) {
    double diagonal = 0;
    double rest = 0;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      if (pattern.columns[edge] == row) diagonal = matrix.values[edge];
      if (pattern.columns[edge] != row) rest += std::abs(matrix.values[edge]);
    }
    if (!(rest < negligible_coupling * std::abs(diagonal))) return false;
    inverse_diagonal_.push_back(1 / diagonal);
  }
  method_ = Method::diagonal;
  return true;
}

bool RoughSolver::take_krylov(const SparseMatrix& matrix, LinearSolver& direct, double rate_factor) {
  clear();
  if (rate_factor <= shorter_step * failed_rate_factor_) return false;
  direct.analyze(matrix);
  direct_cost_ = direct.cost();
  const double saved_work =
      direct_cost_.solve + (direct_cost_.factor - incomplete_factor_cost(matrix.pattern)) / solves_per_factorization;
  if (saved_work < iterations_per_solve * KrylovSolver::iteration_cost(matrix)) return false;
  if (!krylov_.prepare(matrix)) return false;
  savings_ = std::min(savings_ + direct_cost_.factor, most_savings * direct_cost_.factor);
  rate_factor_ = rate_factor;
  method_ = Method::krylov;
  return true;
}

bool RoughSolver::solve(const SparseMatrix& matrix, std::span<const double> weights, double* vector) {
  if (method_ == Method::diagonal) {
#pragma omp simd
    for (std::size_t k = 0; k < inverse_diagonal_.size(); ++k) vector[k] *= inverse_diagonal_[k];
    return true;
  }
  const double iteration_cost = KrylovSolver::iteration_cost(matrix);
  savings_ = std::min(savings_, most_savings * direct_cost_.factor) + direct_cost_.solve;
  const auto affordable = static_cast<int>(std::min<double>(savings_ / iteration_cost, matrix.pattern.size()));
  if (const std::optional<int> iterations = krylov_.solve(matrix, vector, {weights, reduction, residual, affordable})) {
    savings_ -= *iterations * iteration_cost;
    return true;
  }
  savings_ = 0;
  failed_rate_factor_ = rate_factor_;
  clear();
  return false;
}

}  // namespace couplet::runtime
