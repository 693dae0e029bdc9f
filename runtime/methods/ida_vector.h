#pragma once

#include <sundials/sundials_nvector.h>

#include <memory>
#include <span>
#include <type_traits>

#include "runtime/core/pass_queue.h"
#include "runtime/methods/combination.h"

namespace couplet::runtime {

using IdaVector = std::unique_ptr<std::remove_pointer_t<N_Vector>, void (*)(N_Vector)>;

/// A vector of zeros with the operations that IDA needs. Debian builds SUNDIALS's own without optimization.
///
/// The operations on it and on its clones wait in `passes`, and their norm is `weighted_norm` with this `noise`. Both
/// must outlive the vectors.
[[nodiscard]] IdaVector make_ida_vector(PassQueue& passes, std::span<const double> noise, SUNContext context);
/// After running the waiting passes.
[[nodiscard]] std::span<double> elements(N_Vector vector);
/// Without running them, for use in a later pass.
[[nodiscard]] std::span<double> storage(N_Vector vector);

/// From now on, a linear combination that is assigned to the vector is only recorded in `noted`. That is how IDA
/// predicts and interpolates, and the owner computes only the elements that it needs, right where it needs them.
void defer_combinations(N_Vector vector, Combination& noted);
/// The next norm that IDA asks of the vector is this number, and is not computed.
void preset_norm(N_Vector vector, double norm);

}  // namespace couplet::runtime
