#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {
namespace {

using graph::Index;

/// A column that has changed by this factor, as measured by the capacitance matrix, costs as many digits of a solution.
constexpr double most_growth = 1e4;
/// The correction may take this share of the time of a solution.
constexpr double correction_share = 0.5;
/// The rows of the inverse may take the time of so many factorizations, since they serve for all that follow.
constexpr double factorizations_for_inverse = 2;

/// A large algebraic block beside a few states makes a matrix in which only their columns follow the step size.
///
/// The rows `Z` of the old inverse that belong to the changed columns annul all the other columns. So the small
/// capacitance matrix `Z A_changed` gives the unknowns of the changed ones, and the old factors give the rest. This is
/// Woodbury's formula, without the difference of two matrices.
class ReusedFactors final : public LinearSolver {
 public:
  explicit ReusedFactors(std::unique_ptr<LinearSolver> solver) : solver_(std::move(solver)) {}

  bool factor(const SparseMatrix& matrix) override {
    if (!factored_values_.empty() && find_changes(matrix) && factor_capacitance(matrix)) return true;
    changed_.clear();
    factored_values_.clear();
    if (!solver_->factor(matrix)) return false;
    factored_values_ = matrix.values;
    places_.assign(matrix.pattern.size(), graph::none);
    return true;
  }

  void solve(double* vector) override {
    for (std::size_t k = 0; k < changed_.size(); ++k) {
      const std::vector<double>& inverse_row = changed_[k].inverse_row;
      shares_[k] = std::transform_reduce(inverse_row.begin(), inverse_row.end(), vector, 0.0);
    }
    if (!changed_.empty()) capacitance_->solve(shares_.data());
    for (std::size_t k = 0; k < changed_.size(); ++k) {
      for (const auto [row, edge, value] : changed_[k].entries) vector[row] -= value * shares_[k];
    }
    solver_->solve(vector);
    for (std::size_t k = 0; k < changed_.size(); ++k) vector[changed_[k].index] = shares_[k];
  }

  void solve_transposed(double* vector) override {
    for (std::size_t k = 0; k < changed_.size(); ++k) shares_[k] = std::exchange(vector[changed_[k].index], 0);
    solver_->solve_transposed(vector);
    if (changed_.empty()) return;
    for (std::size_t k = 0; k < changed_.size(); ++k) shares_[k] -= changed_[k].times(vector);
    capacitance_->solve_transposed(shares_.data());
    for (std::size_t k = 0; k < changed_.size(); ++k) {
      for (std::size_t i = 0; i < places_.size(); ++i) vector[i] += shares_[k] * changed_[k].inverse_row[i];
    }
  }

  [[nodiscard]] std::uint32_t singular_column() const override { return solver_->singular_column(); }
  [[nodiscard]] SolverCost cost() const override { return solver_->cost(); }
  void analyze(const SparseMatrix& matrix) override { solver_->analyze(matrix); }

 private:
  struct Entry {
    Index row;
    Index edge;
    double value;
  };
  struct Column {
    Index index;
    std::vector<Entry> entries;  ///< As they are now.
    std::vector<double> inverse_row;

    [[nodiscard]] double times(const double* vector) const {
      double sum = 0;
      for (const auto [row, edge, value] : entries) sum += value * vector[row];
      return sum;
    }
  };

  /// False if there are too many.
  bool find_changes(const SparseMatrix& matrix) {
    const SolverCost cost = solver_->cost();
    const double row_cost = SolverCost::of_blocks(0, static_cast<double>(places_.size())).solve;
    const double most = cost.solve == 0 ? 0
                                        : std::min(correction_share * cost.solve / row_cost,
                                                   factorizations_for_inverse * cost.factor / cost.solve);
    for (std::size_t edge = 0; edge < factored_values_.size(); ++edge) {
      if (matrix.values[edge] == factored_values_[edge]) continue;
      const Index column = matrix.pattern.columns[edge];
      if (places_[column] != graph::none) continue;
      places_[column] = static_cast<Index>(changed_.size());
      changed_.push_back({column});
      if (static_cast<double>(changed_.size()) > most) return false;
    }
    return true;
  }

  void gather_columns(const SparseMatrix& matrix) {
    const graph::Adjacency& pattern = matrix.pattern;
    // Only a column that has changed for the first time needs a search through the matrix.
    const bool has_new = changed_.back().inverse_row.empty();
    for (Index row = 0; has_new && row < pattern.size(); ++row) {
      for (Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
        const Index place = places_[pattern.columns[edge]];
        if (place != graph::none && changed_[place].inverse_row.empty()) changed_[place].entries.push_back({row, edge});
      }
    }
    for (Column& column : changed_) {
      for (Entry& entry : column.entries) entry.value = matrix.values[entry.edge];
      if (!column.inverse_row.empty()) continue;
      column.inverse_row.resize(pattern.size());
      column.inverse_row[column.index] = 1;
      solver_->solve_transposed(column.inverse_row.data());
    }
  }

  /// False if it is singular, or would cost too many digits.
  bool factor_capacitance(const SparseMatrix& matrix) {
    if (changed_.empty()) return true;
    gather_columns(matrix);
    SparseMatrix capacitance;
    for (const Column& own : changed_) {
      // With the old column, these terms add up to 1.
      double terms = 0;
      for (const auto [row, edge, value] : own.entries) terms += std::abs(value * own.inverse_row[row]);
      if (!(terms <= most_growth * std::min(1.0, std::abs(own.times(own.inverse_row.data()))))) return false;
      for (Index k = 0; k < changed_.size(); ++k) {
        capacitance.pattern.add(k);
        capacitance.values.push_back(changed_[k].times(own.inverse_row.data()));
      }
      capacitance.pattern.end_row();
    }
    shares_.resize(changed_.size());
    return capacitance_->factor(capacitance);
  }

  std::unique_ptr<LinearSolver> solver_;
  std::vector<double> factored_values_;  ///< Empty unless the solver has factors.
  std::vector<Column> changed_;
  std::vector<Index> places_;  ///< Of each column among those.
  std::unique_ptr<LinearSolver> capacitance_ = make_dense_solver();
  std::vector<double> shares_;
};

}  // namespace

std::unique_ptr<LinearSolver> reusing_factors(std::unique_ptr<LinearSolver> solver) {
  return std::make_unique<ReusedFactors>(std::move(solver));
}

}  // namespace couplet::runtime
