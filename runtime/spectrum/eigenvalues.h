#pragma once

#include <complex>
#include <vector>

#include "include/couplet/linear_model.h"

namespace couplet::runtime {

/// Scales the coordinates of a square matrix by powers of 2, so that each row is about as large as its column (Parlett
/// and Reinsch 1969). Returns the factor by which each column was multiplied, and its row divided.
std::vector<double> balance(Matrix& matrix);

/// The eigenvalues of a square matrix, smallest first.
///
/// Promises: small ones keep their digits beside large ones, as far as the entries determine them. One that the
///           rounding of the entries cannot tell from 0 is 0, even if it is multiple.
/// Fails:    by `Error` if the QR iteration does not converge.
/// Cost:     cubic in the largest set of coordinates that all act on each other, for each ten decades that they span.
[[nodiscard]] std::vector<std::complex<double>> eigenvalues(const Matrix& matrix);

}  // namespace couplet::runtime
