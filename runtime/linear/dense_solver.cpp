#include <Eigen/LU>
#include <Eigen/QR>
#include <cmath>

#include "runtime/linear/linear_solver.h"
#include "runtime/linear/vectorized.h"

namespace couplet::runtime {
namespace {

void fill_scaled(const SparseMatrix& matrix, Eigen::MatrixXd& dense, Eigen::VectorXd& row_scales) {
  const graph::Adjacency& pattern = matrix.pattern;
  dense.setZero(pattern.size(), pattern.size());
  row_scales.resize(pattern.size());
  for (graph::Index row = 0; row < pattern.size(); ++row) {
    row_scales[row] = matrix.row_scale(row);
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      dense(row, pattern.columns[edge]) = matrix.values[edge] * row_scales[row];
    }
  }
}

/// At these sizes, Eigen's blocked substitution spends most of its time on setting up.
COUPLET_VECTORIZED void substitute(Eigen::Index size, const double* factors, double* work, double* solution) {
  for (Eigen::Index k = 0; k < size; ++k) {
    const double* column = factors + k * size;
    const double known = work[k];
#pragma omp simd
    for (Eigen::Index i = k + 1; i < size; ++i) work[i] -= column[i] * known;
  }
  for (Eigen::Index k = size; k-- > 0;) {
    const double* column = factors + k * size;
    const double known = solution[k] = work[k] / column[k];
#pragma omp simd
    for (Eigen::Index i = 0; i < k; ++i) work[i] -= column[i] * known;
  }
}

class DenseSolver final : public LinearSolver {
 public:
  bool factor(const SparseMatrix& matrix) override {
    fill_scaled(matrix, dense_, row_scales_);
    factors_.compute(dense_);
    work_.resize(dense_.rows());
    return singular_column() == dense_.cols();
  }

  void solve(double* vector) override {
    const Eigen::MatrixXd& lu = factors_.matrixLU();
    const Eigen::Index size = lu.rows();
    for (Eigen::Index i = 0; i < size; ++i) work_[factors_.permutationP().indices()[i]] = vector[i] * row_scales_[i];
    substitute(size, lu.data(), work_.data(), vector);
  }

  void solve_transposed(double* vector) override {
    const Eigen::MatrixXd& lu = factors_.matrixLU();
    const Eigen::Index size = lu.rows();
    for (Eigen::Index k = 0; k < size; ++k) work_[k] = (vector[k] - lu.col(k).head(k).dot(work_.head(k))) / lu(k, k);
    for (Eigen::Index k = size; k-- > 0;) work_[k] -= lu.col(k).tail(size - k - 1).dot(work_.tail(size - k - 1));
    for (Eigen::Index i = 0; i < size; ++i) vector[i] = work_[factors_.permutationP().indices()[i]] * row_scales_[i];
  }

  [[nodiscard]] std::uint32_t singular_column() const override {
    std::uint32_t column = 0;
    while (column < dense_.cols() && std::isnormal(factors_.matrixLU()(column, column))) ++column;
    return column;
  }

 private:
  Eigen::MatrixXd dense_;
  Eigen::VectorXd row_scales_;
  Eigen::VectorXd work_;
  Eigen::PartialPivLU<Eigen::MatrixXd> factors_;
};

}  // namespace

std::unique_ptr<LinearSolver> make_dense_solver() { return std::make_unique<DenseSolver>(); }

std::uint32_t solve_least_squares(const SparseMatrix& matrix, double* vector) {
  Eigen::MatrixXd dense;
  Eigen::VectorXd row_scales;
  fill_scaled(matrix, dense, row_scales);
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> factors;
  factors.setThreshold(1e-13);
  factors.compute(dense);
  Eigen::Map<Eigen::VectorXd> result(vector, dense.rows());
  const Eigen::VectorXd right = result.cwiseProduct(row_scales);
  result = Eigen::VectorXd(factors.solve(right));
  return static_cast<std::uint32_t>(factors.rank());
}

}  // namespace couplet::runtime
