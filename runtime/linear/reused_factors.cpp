#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {
namespace {

/// A row that has changed by this factor, as measured by the capacitance matrix, costs as many digits of a solution.
constexpr double most_growth = 1e4;
/// The correction may take this share of the time of a solution.
constexpr double correction_share = 0.5;
/// Its columns may take the time of so many factorizations, since they serve for all that follow.
constexpr double factorizations_for_columns = 2;

/// A large algebraic block beside a few states makes a matrix in which only their rows follow the step size.
///
/// With the old factors, `y` solves the rows that are the same, and the columns `Z` of the inverse that belong to the
/// others leave those solved. So `x = y + Z t`, where the small capacitance matrix `A_changed Z` gives `t`. This is
/// Woodbury's formula, without the difference of two matrices.
class ReusedFactors final : public LinearSolver {
 public:
  explicit ReusedFactors(std::unique_ptr<LinearSolver> solver) : solver_(std::move(solver)) {}

  bool factor(const SparseMatrix& matrix) override {
    if (!factored_values_.empty() && find_changes(matrix) && factor_capacitance(matrix)) return true;
    changed_rows_.clear();
    columns_.clear();
    factored_values_.clear();
    if (!solver_->factor(matrix)) return false;
    factored_values_ = matrix.values;
    size_ = matrix.pattern.size();
    return true;
  }

  void solve(double* vector) override {
    for (std::size_t k = 0; k < changed_rows_.size(); ++k) shares_[k] = std::exchange(vector[changed_rows_[k]], 0);
    solver_->solve(vector);
    if (changed_rows_.empty()) return;
    for (graph::Index k = 0; k < changed_rows_.size(); ++k) shares_[k] -= changed_.row_times(k, vector);
    capacitance_->solve(shares_.data());
    for (std::size_t k = 0; k < changed_rows_.size(); ++k) {
      const double* column = columns_[k].data();
      const double share = shares_[k];
#pragma omp simd
      for (std::size_t i = 0; i < size_; ++i) vector[i] += share * column[i];
    }
  }

  void solve_transposed(double* vector) override {
    for (std::size_t k = 0; k < changed_rows_.size(); ++k) {
      shares_[k] = std::transform_reduce(columns_[k].begin(), columns_[k].end(), vector, 0.0);
    }
    if (!changed_rows_.empty()) capacitance_->solve_transposed(shares_.data());
    for (graph::Index k = 0; k < changed_rows_.size(); ++k) {
      for (auto edge = changed_.pattern.starts[k]; edge < changed_.pattern.starts[k + 1]; ++edge) {
        vector[changed_.pattern.columns[edge]] -= changed_.values[edge] * shares_[k];
      }
    }
    solver_->solve_transposed(vector);
    for (std::size_t k = 0; k < changed_rows_.size(); ++k) vector[changed_rows_[k]] = shares_[k];
  }

  [[nodiscard]] std::uint32_t singular_column() const override { return solver_->singular_column(); }
  [[nodiscard]] SolverCost cost() const override { return solver_->cost(); }
  void analyze(const SparseMatrix& matrix) override { solver_->analyze(matrix); }

 private:
  /// False if there are too many.
  bool find_changes(const SparseMatrix& matrix) {
    const SolverCost cost = solver_->cost();
    const double column_cost = SolverCost::of_blocks(0, static_cast<double>(size_)).solve;
    const double most_rows = cost.solve == 0 ? 0
                                             : std::min(correction_share * cost.solve / column_cost,
                                                        factorizations_for_columns * cost.factor / cost.solve);
    const std::vector<graph::Index>& starts = matrix.pattern.starts;
    for (graph::Index row = 0; row < size_; ++row) {
      const double* values = matrix.values.data();
      if (std::equal(values + starts[row], values + starts[row + 1], factored_values_.data() + starts[row])) continue;
      if (std::ranges::find(changed_rows_, row) == changed_rows_.end()) changed_rows_.push_back(row);
      if (static_cast<double>(changed_rows_.size()) > most_rows) return false;
    }
    return true;
  }

  /// False if it is singular, or would cost too many digits.
  bool factor_capacitance(const SparseMatrix& matrix) {
    if (changed_rows_.empty()) return true;
    while (columns_.size() < changed_rows_.size()) {
      std::vector<double> column(size_);
      column[changed_rows_[columns_.size()]] = 1;
      solver_->solve(column.data());
      columns_.push_back(std::move(column));
    }
    changed_ = {};
    SparseMatrix capacitance;
    for (graph::Index k = 0; k < changed_rows_.size(); ++k) {
      const graph::Index row = changed_rows_[k];
      for (auto edge = matrix.pattern.starts[row]; edge < matrix.pattern.starts[row + 1]; ++edge) {
        changed_.pattern.add(matrix.pattern.columns[edge]);
        changed_.values.push_back(matrix.values[edge]);
      }
      changed_.pattern.end_row();
      for (graph::Index j = 0; j < columns_.size(); ++j) {
        capacitance.pattern.add(j);
        capacitance.values.push_back(changed_.row_times(k, columns_[j].data()));
      }
      capacitance.pattern.end_row();
      // With the old row, the terms of this entry add up to 1.
      double terms = 0;
      for (auto edge = changed_.pattern.starts[k]; edge < changed_.pattern.starts[k + 1]; ++edge) {
        terms += std::abs(changed_.values[edge] * columns_[k][changed_.pattern.columns[edge]]);
      }
      const double diagonal = std::abs(capacitance.values[k * columns_.size() + k]);
      if (!(terms <= most_growth && terms <= most_growth * diagonal)) return false;
    }
    shares_.resize(changed_rows_.size());
    return capacitance_->factor(capacitance);
  }

  std::unique_ptr<LinearSolver> solver_;
  std::size_t size_ = 0;
  std::vector<double> factored_values_;  ///< Empty unless the solver has factors.
  std::vector<graph::Index> changed_rows_;
  SparseMatrix changed_;                      ///< Those rows as they are now.
  std::vector<std::vector<double>> columns_;  ///< Of the old inverse, for each of them.
  std::unique_ptr<LinearSolver> capacitance_ = make_dense_solver();
  std::vector<double> shares_;
};

}  // namespace

std::unique_ptr<LinearSolver> reusing_factors(std::unique_ptr<LinearSolver> solver) {
  return std::make_unique<ReusedFactors>(std::move(solver));
}

}  // namespace couplet::runtime
