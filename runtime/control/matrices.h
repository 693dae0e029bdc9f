#pragma once

#include <cstddef>

#include "include/couplet/linear_model.h"

/// Dense matrices as lists of rows. Those of a model are mostly zeros, which these functions pass over and keep exact.
namespace couplet::runtime {

[[nodiscard]] inline Matrix zero_matrix(std::size_t rows, std::size_t columns) {
  return Matrix(rows, std::vector<double>(columns));
}
[[nodiscard]] Matrix identity_matrix(std::size_t size);
[[nodiscard]] Matrix transposed(const Matrix& matrix);
/// `left` has a column for each row of `right`, or more; those are left out.
[[nodiscard]] Matrix product(const Matrix& left, const Matrix& right);
[[nodiscard]] Matrix scaled(Matrix matrix, double factor);
/// `left + factor * right`
[[nodiscard]] Matrix sum(Matrix left, const Matrix& right, double factor = 1);
/// `matrix + amount * I`
[[nodiscard]] Matrix shifted(Matrix matrix, double amount);
/// The largest sum of the magnitudes in a row.
[[nodiscard]] double row_norm(const Matrix& matrix);

// An *increment* is a linear map less the identity. In that form a slow mode does not round to 1.

/// The increment of one map and then another.
[[nodiscard]] Matrix followed_by(const Matrix& first, const Matrix& second);
/// The series of the exponential needs no squaring up to this norm.
inline constexpr double series_norm = 1.0 / 16;
/// The increment `exp(generator) - I`, by scaling and squaring.
[[nodiscard]] Matrix flow(Matrix generator);

}  // namespace couplet::runtime
