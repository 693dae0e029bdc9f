#include "runtime/core/sweeps.h"

#include <functional>

namespace couplet::runtime {
namespace {

constexpr auto no_source = [](std::size_t) { return 0.0; };

}  // namespace

void propagate_changes(const Program& program, const Schedule& schedule, const double* partials, double* changes,
                       const SideThread& side_thread) {
  sweep_forward(program, schedule, partials, changes, no_source, std::multiplies{}, side_thread);
}

void propagate_bounds(const Program& program, const Schedule& schedule, const double* partials, double* bounds) {
  sweep_forward(program, schedule, partials, bounds, no_source,
                [](double partial, double bound) { return std::abs(partial) * bound; });
}

void propagate_adjoints(const Program& program, const Schedule& schedule, const double* partials, double* adjoints) {
  sweep_reverse(
      program, schedule, partials, [&](Slot target) { return adjoints[target]; },
      [&](Slot input, double partial, double adjoint) { adjoints[input] += partial * adjoint; });
}

}  // namespace couplet::runtime
