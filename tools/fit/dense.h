#pragma once

#include <cstddef>
#include <span>
#include <vector>

/// The dense linear algebra of a fit. A matrix is a list of its columns.
namespace couplet::fitting {

using Vector = std::vector<double>;
using Columns = std::vector<Vector>;

/// The square matrix R of a QR decomposition, with rows of zeros if the matrix is wider than it is high.
[[nodiscard]] Columns triangular_factor(const Columns& matrix);

/// The singular value decomposition of a matrix that is at least as high as it is wide.
struct SingularValues {
  Vector values;  ///< They descend.
  Columns left, right;
};
[[nodiscard]] SingularValues singular_values(const Columns& matrix);

[[nodiscard]] double length_of(std::span<const double> vector);

}  // namespace couplet::fitting
