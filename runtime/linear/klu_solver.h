#pragma once

#include <klu.h>

#include <optional>
#include <vector>

#include "runtime/linear/linear_solver.h"
#include "runtime/linear/triangular_factors.h"

namespace couplet::runtime {

/// KLU finds the block triangular form, the order and the pivots. `TriangularFactors` then use those again, in a
/// fraction of KLU's own time. KLU takes columns, so it factors the transpose.
class KluSolver final : public LinearSolver {
 public:
  enum class Blocks : bool { whole, triangular };

  /// The pattern must have an entry. Its first entry in each row is the preferred pivot. For the `whole` matrix, the
  /// diagonal is.
  KluSolver(const graph::Adjacency& pattern, Blocks blocks);
  KluSolver(const KluSolver&) = delete;
  KluSolver& operator=(const KluSolver&) = delete;
  ~KluSolver() override;

  bool factor(const SparseMatrix& matrix) override;
  void solve(double* vector) override;
  void solve_transposed(double* vector) override;
  [[nodiscard]] std::uint32_t singular_column() const override;
  /// If the pivots stay on the diagonal, and the pattern is symmetric.
  [[nodiscard]] SolverCost cost() const override;

  /// The rows, in an approximate minimum degree order.
  [[nodiscard]] std::vector<graph::Index> order() const { return {symbolic_->Q, symbolic_->Q + size()}; }
  [[nodiscard]] bool is_one_block() const { return symbolic_->nblocks == 1; }

 private:
  [[nodiscard]] int size() const { return static_cast<int>(starts_.size() - 1); }
  void take_over_pivots();

  std::vector<int> starts_;
  std::vector<int> columns_;
  klu_common common_{};
  klu_symbolic* symbolic_ = nullptr;
  klu_numeric* numeric_ = nullptr;
  std::optional<TriangularFactors> factors_;  ///< With the pivots of `numeric_`, whose own values are then out of date.
  SparseMatrix factored_;                     ///< Until `factors_` has it.
  int solves_ = 0;                            ///< With `numeric_`.
};

}  // namespace couplet::runtime
