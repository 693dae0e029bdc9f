#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "include/couplet/linear_model.h"

namespace couplet::runtime {

/// The eigenvalues of a balanced matrix, by the system's LAPACK, whose blocked reduction and multishift QR iteration
/// are many times as fast as Eigen's on large matrices. The library is loaded at the first call, so that no other run
/// waits for it, and runs on one thread, so that the numbers do not depend on the cores.
///
/// Nothing if there is no such library, or if its iteration has failed.
[[nodiscard]] std::optional<std::vector<std::complex<double>>> lapack_eigenvalues(const Matrix& matrix);

}  // namespace couplet::runtime
