#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "runtime/model/program.h"

namespace couplet::runtime {

// The chain rule over the partial derivatives of a schedule's rows. A partial that is not finite counts as 0: it comes
// from an idle branch, or the tip of a root.

/// Calls `visit(input, partial)` for each input that has an effect on the row's target.
template <class Visit>
void for_each_partial(const Program& program, Row row, const double* partials, Visit visit) {
  const double* partial = partials + program.first_partial(row);
  for (const Slot input : program.inputs(row)) {
    if (*partial != 0 && std::isfinite(*partial)) visit(input, *partial);
    ++partial;
  }
}

/// Gives each target the sum of `source(k)`, for its place `k` in the schedule, and of `term(partial, number)` over its
/// inputs.
template <class Source, class Term>
void sweep_forward(const Program& program, const Schedule& schedule, const double* partials, double* numbers,
                   Source source, Term term) {
  std::size_t place = 0;
  for (const Row row : schedule.rows()) {
    double sum = source(place++);
    for_each_partial(program, row, partials, [&](Slot input, double partial) { sum += term(partial, numbers[input]); });
    numbers[program.target(row)] = sum;
  }
}

/// From the last row to the first: `finish(target)` gives the target's final number, and unless that is 0,
/// `pass(input, partial, number)` hands it on to each input.
template <class Finish, class Pass>
void sweep_reverse(const Program& program, const Schedule& schedule, const double* partials, Finish finish, Pass pass) {
  for (std::size_t place = schedule.rows().size(); place-- > 0;) {
    const Row row = schedule.rows()[place];
    const double number = finish(program.target(row));
    if (number == 0) continue;
    for_each_partial(program, row, partials, [&](Slot input, double partial) { pass(input, partial, number); });
  }
}

/// Forward mode: how the targets change with the other slots.
void propagate_changes(const Program& program, const Schedule& schedule, const double* partials, double* changes);
/// The same for bounds on the changes, as if nothing cancelled.
void propagate_bounds(const Program& program, const Schedule& schedule, const double* partials, double* bounds);
/// Reverse mode: adds to the adjoint of each slot what its users pass back.
void propagate_adjoints(const Program& program, const Schedule& schedule, const double* partials, double* adjoints);

/// Errors of unknown sign are followed in this many patterns, so that they are unlikely to cancel in all.
inline constexpr int pattern_count = 2;

/// A number from 0.5 to 1 of either sign, without any order that a model would share, and the same in every run.
[[nodiscard]] inline double pattern_at(std::uint64_t index, int pattern) {
  std::uint64_t bits = (index * pattern_count + pattern + 1) * 0x9E3779B97F4A7C15U;  // the mixer of SplitMix64
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  const double share = static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-64;
  return share + std::copysign(0.5, share);
}

}  // namespace couplet::runtime
