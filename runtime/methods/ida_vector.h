#pragma once

#include <sundials/sundials_nvector.h>

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "runtime/methods/combination.h"

namespace couplet::runtime {

using IdaVector = std::unique_ptr<std::remove_pointer_t<N_Vector>, void (*)(N_Vector)>;

/// A vector of zeros with the operations that IDA needs. Debian builds SUNDIALS's own without optimization.
/// Its norm, and that of its clones, is `weighted_norm` with this `noise`, which gives the length and must outlive it.
[[nodiscard]] IdaVector make_ida_vector(std::span<const double> noise, SUNContext context);
[[nodiscard]] std::span<double> elements(N_Vector vector);

/// From now on a linear combination computes only these elements of the vector, or all again if null. That is how IDA
/// interpolates, and most of what it would compute is never read.
void limit_combinations(N_Vector vector, const std::vector<std::uint32_t>* wanted);
/// From now on a linear combination is only noted in `noted`, for the owner to compute where it is needed.
void defer_combinations(N_Vector vector, Combination& noted);
/// Spares the next norm of the vector its pass.
void foretell_norm(N_Vector vector, double norm);

}  // namespace couplet::runtime
