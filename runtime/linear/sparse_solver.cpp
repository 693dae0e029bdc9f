#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/linear/klu_solver.h"
#include "runtime/linear/large_diagonal.h"
#include "runtime/linear/multifrontal_lu.h"

namespace couplet::runtime {
namespace {

using graph::Index;

/// Fronts pay where a factorization has so many multiply-adds for each entry of the factors, and so many in all.
constexpr double least_work_per_entry = 6;
constexpr double least_work = 5e4;
/// They make no use of a block triangular form, and are not used if that multiplies the work by more than this.
constexpr double most_extra_work = 4;
/// By how much of its terms a solution may miss an equation. Partial pivoting does about as well.
constexpr double most_backward_error = 1e-12;
/// After so many failures in a row, the fronts' pivots are taken to be wrong for good.
constexpr int most_failures = 3;

/// Dense fronts where the factors have much fill, and KLU otherwise. The fronts can exchange few rows, so each of their
/// factorizations must solve a sample, if need be with a step of iterative refinement. If it fails, KLU decides.
class SparseSolver final : public LinearSolver {
 public:
  void analyze(const SparseMatrix& matrix) override {
    if (klu_ || matrix.values.empty()) return;
    const graph::Adjacency& pattern = matrix.pattern;
    klu_.emplace(pattern, KluSolver::Blocks::triangular);
    cost_ = klu_->cost();
    if (cost_.factor < std::max(least_work_per_entry * cost_.solve, least_work)) return;
    pivot_columns_ = large_diagonal(matrix);
    if (pivot_columns_.empty()) return;
    SolverCost whole = cost_;
    if (klu_->is_one_block() && has_pivots_first(pattern)) {
      order_ = klu_->order();
    } else {
      const KluSolver diagonal(with_pivots_on_diagonal(pattern), KluSolver::Blocks::whole);
      whole = diagonal.cost();
      if (whole.factor > most_extra_work * cost_.factor) return;
      order_ = diagonal.order();
    }
    cost_ = SolverCost::of_blocks(whole.factor, whole.solve);
  }

  bool factor(const SparseMatrix& matrix) override {
    analyze(matrix);
    uses_fronts_ = !order_.empty() && factor_fronts(matrix);
    if (uses_fronts_) {
      failures_ = 0;
      return true;
    }
    if (!klu_ || !klu_->factor(matrix)) return false;
    if (!order_.empty() && ++failures_ == most_failures) {
      order_.clear();
      fronts_.reset();
      cost_ = klu_->cost();
    }
    return true;
  }

  void solve(double* vector) override {
    if (!uses_fronts_) {
      klu_->solve(vector);
      return;
    }
    if (refined_) misses_.assign(vector, vector + order_.size());
    fronts_->solve(vector);
    if (!refined_) return;
    for (Index row = 0; row < order_.size(); ++row) misses_[row] -= refined_->row_times(row, vector);
    fronts_->solve(misses_.data());
    for (Index k = 0; k < order_.size(); ++k) vector[k] += misses_[k];
  }

  void solve_transposed(double* vector) override {
    if (!uses_fronts_) {
      klu_->solve_transposed(vector);
      return;
    }
    if (refined_) misses_.assign(vector, vector + order_.size());
    fronts_->solve_transposed(vector);
    if (!refined_) return;
    const graph::Adjacency& pattern = refined_->pattern;
    for (Index row = 0; row < pattern.size(); ++row) {
      for (Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
        misses_[pattern.columns[edge]] -= refined_->values[edge] * vector[row];
      }
    }
    fronts_->solve_transposed(misses_.data());
    for (Index k = 0; k < order_.size(); ++k) vector[k] += misses_[k];
  }

  [[nodiscard]] std::uint32_t singular_column() const override { return klu_ ? klu_->singular_column() : 0; }
  [[nodiscard]] SolverCost cost() const override { return cost_; }

 private:
  /// Whether each row's pivot is its first entry. KLU has then paired rows and columns alike, and its order can be
  /// used.
  [[nodiscard]] bool has_pivots_first(const graph::Adjacency& pattern) const {
    for (Index row = 0; row < pattern.size(); ++row) {
      if (pattern[row].front() != pivot_columns_[row]) return false;
    }
    return true;
  }

  [[nodiscard]] graph::Adjacency with_pivots_on_diagonal(graph::Adjacency pattern) const {
    std::vector<Index> row_of(pattern.size());
    for (Index row = 0; row < pattern.size(); ++row) row_of[pivot_columns_[row]] = row;
    for (Index& column : pattern.columns) column = row_of[column];
    return pattern;
  }

  bool factor_fronts(const SparseMatrix& matrix) {
    if (!fronts_) fronts_.emplace(matrix.pattern, pivot_columns_, order_);
    if (!fronts_->factor(matrix)) return false;
    uses_fronts_ = true;
    refined_.reset();
    if (solves_a_sample(matrix)) return true;
    refined_ = matrix;
    return solves_a_sample(matrix);
  }

  /// By the componentwise backward error (Oettli and Prager 1964), which does not depend on the units.
  bool solves_a_sample(const SparseMatrix& matrix) {
    constexpr double golden_ratio = 0.6180339887;  // its multiples have no period that a grid could share
    const graph::Adjacency& pattern = matrix.pattern;
    const auto right = [&](Index row) {
      const double multiple = row * golden_ratio;
      return (1 + multiple - static_cast<Index>(multiple)) / matrix.row_scale(row);
    };
    std::vector<double> rights(pattern.size());
    for (Index row = 0; row < pattern.size(); ++row) rights[row] = right(row);
    std::vector<double> solution = rights;
    solve(solution.data());
    for (Index row = 0; row < pattern.size(); ++row) {
      double miss = rights[row];
      double terms = miss;
      for (Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
        const double term = matrix.values[edge] * solution[pattern.columns[edge]];
        miss -= term;
        terms += std::abs(term);
      }
      if (!(std::abs(miss) <= most_backward_error * terms) || std::isinf(terms)) return false;
    }
    return true;
  }

  std::optional<KluSolver> klu_;
  SolverCost cost_;
  std::vector<Index> pivot_columns_;
  std::vector<Index> order_;  ///< Of the rows. Empty unless fronts are to be tried.
  std::optional<MultifrontalLu> fronts_;
  bool uses_fronts_ = false;
  int failures_ = 0;
  std::optional<SparseMatrix> refined_;  ///< The matrix, if its solutions need refinement.
  std::vector<double> misses_;
};

}  // namespace

std::unique_ptr<LinearSolver> make_sparse_solver() { return std::make_unique<SparseSolver>(); }

}  // namespace couplet::runtime
