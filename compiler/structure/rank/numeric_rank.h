#pragma once

#include <Eigen/Core>
#include <vector>

/// The rank of small dense matrices whose entries are of size 1 unless they have cancelled. By Gram and Schmidt.
namespace couplet {

/// Divides each row by its size, if it has one.
[[nodiscard]] Eigen::MatrixXd scaled_rows(Eigen::MatrixXd matrix, const Eigen::VectorXd& sizes);

/// Orthonormal columns that span the vectors which the matrix takes to 0.
[[nodiscard]] Eigen::MatrixXd null_space(const Eigen::MatrixXd& matrix);

/// For one matrix at several points, all of this rank: the rows that are furthest from dependent at all of them.
[[nodiscard]] std::vector<Eigen::Index> independent_rows(std::vector<Eigen::MatrixXd> samples, Eigen::Index rank);

}  // namespace couplet
