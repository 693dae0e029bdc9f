#include "runtime/spectrum/regular_factors.h"

#include "runtime/core/numerics.h"

namespace couplet::runtime {
namespace {

/// The errors of the matrix may change a solution by this part. Those of a singular one change it by all.
constexpr double most_sensitivity = 1e-5;
/// Each round of the power iteration amplifies a singular direction by five decades or more, so this many outweigh any
/// choice of units.
constexpr int power_rounds = 6;

}  // namespace

bool RegularFactors::factor(const UncertainMatrix& matrix) {
  SparseMatrix plain;
  for (const UncertainRow& row : matrix) {
    for (const auto& [column, number] : row) {
      plain.pattern.add(column);
      plain.values.push_back(static_cast<double>(number.value));
    }
    plain.pattern.end_row();
  }
  solver_ = make_solver_for(matrix.size(), plain.values.size());
  if (!solver_->factor(plain)) return false;
  for (std::size_t sample = 0; sample < error_samples; ++sample) {
    if (!is_insensitive(matrix, sample)) return false;
  }
  return true;
}

// By power iteration for the spectral radius of the inverse times the errors, which does not depend on the units.
bool RegularFactors::is_insensitive(const UncertainMatrix& matrix, std::size_t sample) const {
  std::vector<double> vector(matrix.size());
  for (std::size_t k = 0; k < vector.size(); ++k) vector[k] = scatter(k);
  std::vector<double> misses(matrix.size());
  double gain = 0;
  for (int round = 0; round < power_rounds; ++round) {
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      misses[row] = 0;
      for (const auto& [column, number] : matrix[row]) misses[row] += number.errors[sample] * vector[column];
    }
    vector = solve_values(misses);
    gain = 0;
    for (const double element : vector) gain = std::isfinite(element) ? std::max(gain, std::abs(element)) : HUGE_VAL;
    if (!std::isnormal(gain)) return false;
    for (double& element : vector) element /= gain;
  }
  return gain <= most_sensitivity;
}

std::vector<double> RegularFactors::solve_values(std::span<const double> right) const {
  std::vector<double> solution(right.begin(), right.end());
  solver_->solve(solution.data());
  return solution;
}

std::vector<Uncertain> RegularFactors::solve(std::vector<Uncertain> right) const {
  std::vector<double> part(right.size());
  for (std::size_t k = 0; k < right.size(); ++k) part[k] = static_cast<double>(right[k].value);
  solver_->solve(part.data());
  for (std::size_t k = 0; k < right.size(); ++k) right[k].value = part[k];
  for (std::size_t sample = 0; sample < error_samples; ++sample) {
    for (std::size_t k = 0; k < right.size(); ++k) part[k] = right[k].errors[sample];
    solver_->solve(part.data());
    for (std::size_t k = 0; k < right.size(); ++k) right[k].errors[sample] = part[k];
  }
  return right;
}

}  // namespace couplet::runtime
