#pragma once

#include <span>
#include <vector>

#include "runtime/linear/krylov_solver.h"
#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {

/// Stands in for the factors of an implicit step's matrix, where that is cheaper and the iteration corrects its own
/// errors. In short steps the diagonal will do. On a grid in space, a Krylov method does for as long as it has cost
/// less than the factors would have.
class RoughSolver {
 public:
  /// The diagonal, if it far outweighs the rest. False if not.
  bool take_diagonal(const SparseMatrix& matrix);
  /// The Krylov method, unless the `direct` solver promises to be faster or it has failed for a step as long.
  bool take_krylov(const SparseMatrix& matrix, LinearSolver& direct, double rate_factor);
  void clear() { method_ = Method::none; }

  [[nodiscard]] bool is_active() const { return method_ != Method::none; }
  [[nodiscard]] bool needs_weights() const { return method_ == Method::krylov; }
  /// Each row's weight makes a residual of 1 cost the tolerance at most. False if it gives up: `vector` is then as it
  /// was, and the factors are needed after all.
  bool solve(const SparseMatrix& matrix, std::span<const double> weights, double* vector);

 private:
  enum class Method : std::uint8_t { none, diagonal, krylov };

  Method method_ = Method::none;
  std::vector<double> inverse_diagonal_;
  KrylovSolver krylov_;
  SolverCost direct_cost_;
  double savings_ = 0;  ///< Of the Krylov method against the direct one, of late.
  double rate_factor_ = 0;
  double failed_rate_factor_ = 0;
};

}  // namespace couplet::runtime
