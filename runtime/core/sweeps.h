#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "runtime/core/side_thread.h"
#include "runtime/model/program.h"

namespace couplet::runtime {

// The chain rule over the partial derivatives of a schedule's rows. A partial that is not finite counts as 0: it comes
// from an inactive branch, or a root at 0, whose slope is infinite.

/// A row's place in the program's table, which is also that of its partial derivatives.
struct RowPartials {
  const Slot* slots;
  const double* partials;
  std::uint32_t input_count;

  [[nodiscard]] Slot target() const { return slots[0]; }
  /// Calls `visit(input, partial)` for each input that has an effect on the target.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::uint32_t k = 1; k <= input_count; ++k) {
      if (partials[k] != 0 && std::isfinite(partials[k])) visit(slots[k], partials[k]);
    }
  }
};

template <class Visit>
void for_each_partial(const Program& program, Row row, const double* partials, Visit visit) {
  const std::uint32_t start = program.row_starts[row];
  RowPartials{&program.table[start], partials + start, program.kernel(row).varying}.for_each(visit);
}

[[nodiscard]] inline RowPartials row_of_run(const Program& program, const Schedule::Run& run, std::uint32_t row,
                                            const double* partials) {
  const std::size_t start = run.start + std::size_t{row} * run.kernel->width;
  return {program.table.data() + start, partials + start, run.kernel->varying};
}

/// Calls `visit(run)` for the runs in their order, but for both halves of a divisible one at the same time.
template <class Visit>
void for_each_run(const Schedule& schedule, const SideThread& side_thread, Visit visit) {
  for (const Schedule::Run& run : schedule.runs()) {
    if (run.is_divisible && side_thread) {
      side_thread.run_both([&] { visit(run.part(0, run.count / 2)); },
                           [&] { visit(run.part(run.count / 2, run.count)); });
    } else {
      visit(run);
    }
  }
}

/// Gives each target the sum of `source(k)`, for its place `k` in the schedule, and of `term(partial, number)` over its
/// inputs.
template <class Source, class Term>
void sweep_forward(const Program& program, const Schedule& schedule, const double* partials, double* numbers,
                   Source source, Term term, const SideThread& side_thread = {}) {
  for_each_run(schedule, side_thread, [&](const Schedule::Run& run) {
    for (std::uint32_t k = 0; k < run.count; ++k) {
      const RowPartials row = row_of_run(program, run, k, partials);
      double sum = source(std::size_t{run.place} + k);
      row.for_each([&](Slot input, double partial) { sum += term(partial, numbers[input]); });
      numbers[row.target()] = sum;
    }
  });
}

/// From the last row to the first: `finish(target)` gives the target's final number, and unless that is 0,
/// `pass(input, partial, number)` hands it on to each input.
template <class Finish, class Pass>
void sweep_reverse(const Program& program, const Schedule& schedule, const double* partials, Finish finish, Pass pass) {
  for (auto run = schedule.runs().rbegin(); run != schedule.runs().rend(); ++run) {
    for (std::uint32_t k = run->count; k-- > 0;) {
      const RowPartials row = row_of_run(program, *run, k, partials);
      const double number = finish(row.target());
      if (number != 0) row.for_each([&](Slot input, double partial) { pass(input, partial, number); });
    }
  }
}

/// Forward mode: how the targets change with the other slots.
void propagate_changes(const Program& program, const Schedule& schedule, const double* partials, double* changes,
                       const SideThread& side_thread = {});
/// The same for bounds on the changes, as if nothing cancelled.
void propagate_bounds(const Program& program, const Schedule& schedule, const double* partials, double* bounds);
/// Reverse mode: adds to the adjoint of each slot what its users pass back.
void propagate_adjoints(const Program& program, const Schedule& schedule, const double* partials, double* adjoints);

/// Errors of unknown sign are propagated with this many patterns of pseudo-random signs, so that they are unlikely to
/// cancel in all of them.
inline constexpr int pattern_count = 2;

/// An element of such a pattern: a pseudo-random number from 0.5 to 1 of either sign, which is the same in every run.
[[nodiscard]] inline double pattern_at(std::uint64_t index, int pattern) {
  std::uint64_t bits = (index * pattern_count + pattern + 1) * 0x9E3779B97F4A7C15U;  // the mixer of SplitMix64
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  const double share = static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-64;
  return share + std::copysign(0.5, share);
}

}  // namespace couplet::runtime
