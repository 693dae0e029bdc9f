#include "compiler/structure/rank/numeric_rank.h"

#include <cmath>

namespace couplet {
namespace {

/// A row is dependent if its norm is below this after projection. That allows for lengths that are typed to eight
/// digits.
constexpr double dependent = 1e-6;

/// Projects the direction of one row out of all rows, and returns that direction.
Eigen::RowVectorXd eliminate(Eigen::MatrixXd& matrix, Eigen::Index row) {
  Eigen::RowVectorXd direction = matrix.row(row).normalized();
  for (Eigen::Index k = 0; k < matrix.rows(); ++k) matrix.row(k) -= matrix.row(k).dot(direction) * direction;
  return direction;
}

/// Orthonormal rows that span the matrix's.
std::vector<Eigen::RowVectorXd> row_space(Eigen::MatrixXd matrix) {
  std::vector<Eigen::RowVectorXd> basis;
  Eigen::Index longest = 0;
  while (matrix.size() > 0 && matrix.rowwise().norm().maxCoeff(&longest) > dependent) {
    basis.push_back(eliminate(matrix, longest));
  }
  return basis;
}

}  // namespace

Eigen::MatrixXd scaled_rows(Eigen::MatrixXd matrix, const Eigen::VectorXd& sizes) {
  for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
    if (sizes[row] > 0) matrix.row(row) /= sizes[row];
  }
  return matrix;
}

Eigen::MatrixXd null_space(const Eigen::MatrixXd& matrix) {
  Eigen::MatrixXd rest = Eigen::MatrixXd::Identity(matrix.cols(), matrix.cols());
  for (const Eigen::RowVectorXd& direction : row_space(matrix)) rest -= direction.transpose().lazyProduct(direction);
  const std::vector<Eigen::RowVectorXd> basis = row_space(std::move(rest));
  Eigen::MatrixXd result(matrix.cols(), basis.size());
  for (Eigen::Index k = 0; k < result.cols(); ++k) result.col(k) = basis[k].transpose();
  return result;
}

// The geometric mean punishes a row that comes near to dependent anywhere.
std::vector<Eigen::Index> independent_rows(std::vector<Eigen::MatrixXd> samples, Eigen::Index rank) {
  std::vector<Eigen::Index> chosen;
  for (Eigen::Index count = 0; count < rank; ++count) {
    Eigen::ArrayXd scores = Eigen::ArrayXd::Zero(samples[0].rows());
    for (const Eigen::MatrixXd& sample : samples) scores += sample.rowwise().norm().array().log();
    for (const Eigen::Index row : chosen) scores[row] = -HUGE_VAL;
    scores.maxCoeff(&chosen.emplace_back());
    for (Eigen::MatrixXd& sample : samples) eliminate(sample, chosen.back());
  }
  return chosen;
}

}  // namespace couplet
