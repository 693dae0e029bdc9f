#include "runtime/core/run_data.h"

#include "runtime/core/branch_blend.h"

namespace couplet::runtime {

void RunData::blend_values(const Schedule& schedule, Crossings mode) {
  if (blend) blend->evaluate(schedule, mode, values.data());
}

void RunData::blend_partials(const Schedule& schedule) {
  if (blend) blend->differentiate(schedule, values.data(), partials.data());
}

}  // namespace couplet::runtime
