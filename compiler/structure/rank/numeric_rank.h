#pragma once

#include <Eigen/Core>
#include <vector>

/// The rank of small dense matrices, by Gram-Schmidt with pivoting. Entries must be of size 1 unless they have
/// cancelled.
namespace couplet {

/// Divides each row by its size, if it has one.
[[nodiscard]] Eigen::MatrixXd scaled_rows(Eigen::MatrixXd matrix, const Eigen::VectorXd& sizes);

/// Orthonormal columns that span the vectors which the matrix takes to 0.
[[nodiscard]] Eigen::MatrixXd null_space(const Eigen::MatrixXd& matrix);

/// `samples` are one matrix at several points, each of the given rank. Returns that many rows, chosen to be as
/// independent as possible in all samples.
[[nodiscard]] std::vector<Eigen::Index> independent_rows(std::vector<Eigen::MatrixXd> samples, Eigen::Index rank);

}  // namespace couplet
