#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {

std::unique_ptr<LinearSolver> make_solver_for(std::size_t rows, std::size_t entries) {
  if (rows <= largest_small_matrix) return make_small_solver();
  return is_dense(rows, entries) ? make_dense_solver() : make_sparse_solver();
}

}  // namespace couplet::runtime
