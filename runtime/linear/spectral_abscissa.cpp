#include "runtime/linear/spectral_abscissa.h"

#include <Eigen/Eigenvalues>

namespace couplet::runtime {

double spectral_abscissa(std::size_t size, std::span<const double> entries) {
  // A double eigenvalue, as of a free mass, moves by the square root of the rounding error.
  constexpr double blur = 1e-7;
  const auto order = static_cast<Eigen::Index>(size);
  const Eigen::MatrixXd matrix = Eigen::Map<const Eigen::MatrixXd>(entries.data(), order, order);
  if (size == 0 || !matrix.allFinite()) return 0;
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(matrix, false);
  if (solver.info() != Eigen::Success) return 0;
  const double largest = solver.eigenvalues().real().maxCoeff();
  return std::abs(largest) > blur * matrix.cwiseAbs().maxCoeff() ? largest : 0;
}

}  // namespace couplet::runtime
