#include "runtime/core/run_data.h"

#include "runtime/core/branch_blend.h"
#include "runtime/core/sweeps.h"

namespace couplet::runtime {

void RunData::evaluate_in_halves(const Schedule& schedule) {
  for_each_run(schedule, side_thread, [&](const Schedule::Run& run) { schedule.evaluate(run, values.data()); });
}

void RunData::differentiate_in_halves(const Schedule& schedule) {
  for_each_run(schedule, side_thread,
               [&](const Schedule::Run& run) { schedule.differentiate(run, values.data(), partials.data()); });
}

void RunData::blend_values(const Schedule& schedule, Crossings mode) {
  if (blend) blend->evaluate(schedule, mode, values.data());
}

void RunData::blend_partials(const Schedule& schedule) {
  if (blend) blend->differentiate(schedule, values.data(), partials.data());
}

}  // namespace couplet::runtime
