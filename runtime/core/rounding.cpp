#include "runtime/core/rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "runtime/core/sweeps.h"
#include "runtime/model/call_rows.h"
#include "runtime/model/calls.h"

namespace couplet::runtime {
namespace {

struct Inexact {
  double value = 0;
  double error = 0;
};

Inexact rounded(double value, double inherited) { return {value, inherited + epsilon / 2 * std::abs(value)}; }

/// Finds what a function inherits by moving each of its arguments by its error.
template <class Function>
Inexact by_differences(Function function, Inexact a, Inexact b) {
  const double value = function(a.value, b.value);
  double inherited = 0;
  if (a.error > 0) inherited += std::abs(function(a.value + a.error, b.value) - value);
  if (b.error > 0) inherited += std::abs(function(a.value, b.value + b.error) - value);
  return rounded(value, std::isfinite(inherited) ? inherited : 0);
}

[[gnu::always_inline]] inline Inexact apply(Op op, Inexact a, Inexact b, Inexact c) {
  switch (op) {
    case Op::add: return rounded(a.value + b.value, a.error + b.error);
    case Op::subtract: return rounded(a.value - b.value, a.error + b.error);
    case Op::multiply: return rounded(a.value * b.value, a.error * std::abs(b.value) + b.error * std::abs(a.value));
    case Op::divide: return by_differences(std::divides{}, a, b);
    case Op::negate: return {-a.value, a.error};
    case Op::select: return a.value != 0 ? b : c;
    case Op::blend:
      if (a.value == 0 || a.value == 1) return a.value != 0 ? b : c;
      return rounded(compute(op, a.value, b.value, c.value), b.error + c.error);
    default: break;
  }
  if (is_piecewise_constant(op)) return {compute(op, a.value, b.value), 0};
  return by_differences([op](double x, double y) { return compute(op, x, y); }, a, b);
}

/// Rows of one kernel go through its tape together, so that each instruction is decoded once for all of them.
constexpr std::uint32_t rows_at_once = 32;

/// What a call of a routine loses at least, in units of the last place.
constexpr double least_rounding_of_call = 4;
/// Relative changes of a call's arguments. They renew all its rounding errors, and are too small for it to bend.
constexpr std::array probes{1.3e-12, 3.7e-12};
/// A whole argument up to this may be a choice, and is not changed.
constexpr double largest_choice = 1000;
/// A second difference above this share of the values is a jump.
constexpr double roughest_call = 1e-8;

/// An equation of state loses hundreds of units to cancellation, and an iteration stops at its own tolerance. Second
/// differences show both.
double rounding_of_call(const CallRow& call, const Slot* row, std::uint32_t varying, const double* values) {
  const double value = values[row[0]];
  double error = least_rounding_of_call * epsilon * std::abs(value);
  const Routine& routine = routine_of(call.routine());
  if (routine.kind > Routine::Kind::loop || call.result() == 0 || call.result() >= Routine::path || calls_c(routine))
    return error;
  std::vector<double> inputs(call.argument_count());
  const auto value_at = [&](double change) {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      const double input = inputs[k] = k != Routine::anchor ? values[call.argument(k)] : 0;
      const bool is_choice = std::abs(input) <= largest_choice && input == std::floor(input);
      if (!is_choice && std::count(row + 1, row + 1 + varying, call.argument(k)) > 0) inputs[k] += change * input;
    }
    return call_routine(call.routine(), inputs, call.result());
  };
  for (const double probe : probes) {
    const double bend = std::abs(value_at(probe) - (2 * value) + value_at(-probe)) / 2;
    if (bend <= roughest_call * std::abs(value)) error = std::max(error, bend);
  }
  return error;
}

/// For `count` adjacent rows. Each instruction has as many `results`.
void run_tape(const Kernel& kernel, const Slot* rows, std::size_t count, const double* values, Inexact* results) {
  for (std::size_t k = 0; k < kernel.tape.size(); ++k) {
    const Instruction& instruction = kernel.tape[k];
    const Op op = instruction.op;
    const std::size_t operand_count = arity(op);
    const auto for_each_row = [&](auto result_of) {
      for (std::size_t row = 0; row < count; ++row) results[k * count + row] = result_of(row);
    };
    const auto operand = [&](std::size_t which, std::size_t row) {
      return which < operand_count ? results[instruction.operands[which] * count + row] : Inexact{};
    };
    const auto read = [&](const Instruction& leaf, std::size_t row) {
      return values + rows[row * kernel.width + leaf.operands[0]];
    };
    // With a constant for the operation, its loop has no branches.
    const auto for_each_pair = [&](Op known) __attribute__((always_inline)) {
      const Inexact* left = results + instruction.operands[0] * count;
      const Inexact* right = results + instruction.operands[1] * count;
      for (std::size_t row = 0; row < count; ++row) results[k * count + row] = apply(known, left[row], right[row], {});
    };
    if (op == Op::add) {
      for_each_pair(Op::add);
    } else if (op == Op::subtract) {
      for_each_pair(Op::subtract);
    } else if (op == Op::multiply) {
      for_each_pair(Op::multiply);
    } else if (op == Op::divide) {
      for_each_pair(Op::divide);
    } else if (op == Op::constant) {
      for_each_row([&](std::size_t) { return Inexact{instruction.constant}; });
    } else if (operand_count == 0) {
      for_each_row([&](std::size_t row) { return Inexact{*read(instruction, row)}; });
    } else if (op == Op::call) {
      for_each_row([&](std::size_t row) {
        const Slot* slots = rows + (row * kernel.width);
        return Inexact{values[*slots],
                       rounding_of_call({values, slots, kernel.varying}, slots, kernel.varying, values)};
      });
    } else if (reads_table(op)) {
      for_each_row([&](std::size_t row) {
        const std::span<const double> table = table_at(read(kernel.tape[instruction.operands[1]], row));
        return Inexact{compute_on_table(op, operand(0, row).value, table)};
      });
    } else {
      for_each_row([&](std::size_t row) { return apply(op, operand(0, row), operand(1, row), operand(2, row)); });
    }
  }
}

}  // namespace

void propagate_rounding_bounds(const Program& program, const Schedule& schedule, const std::vector<double>& values,
                               const double* partials, double* bounds) {
  const std::vector<double> rounding = rounding_of_rows(program, schedule, values);
  sweep_forward(
      program, schedule, partials, bounds, [&](std::size_t place) { return rounding[place]; },
      [](double partial, double bound) { return std::abs(partial) * bound; });
}

std::vector<double> rounding_of_rows(const Program& program, const Schedule& schedule,
                                     const std::vector<double>& values, const SideThread& side_thread) {
  std::vector<double> errors(schedule.rows().size());
  const auto analyze = [&](const Schedule::Run& run, std::vector<Inexact>& results) {
    const std::size_t length = run.kernel->tape.size();
    for (std::uint32_t first = 0; first < run.count; first += rows_at_once) {
      const Schedule::Run part = run.part(first, std::min(first + rows_at_once, run.count));
      if (results.size() < length * part.count) results.resize(length * part.count);
      run_tape(*run.kernel, &program.table[part.start], part.count, values.data(), results.data());
      for (std::uint32_t k = 0; k < part.count; ++k) {
        const double error = results[(length - 1) * part.count + k].error;
        errors[part.place + k] = std::isfinite(error) ? error : 0;
      }
    }
  };
  // No row depends on another here, so each thread takes half of every run.
  const auto analyze_halves = [&](std::uint32_t from, std::uint32_t to) {
    std::vector<Inexact> results;
    for (const Schedule::Run& run : schedule.runs())
      analyze(run.part(run.count * from / 2, run.count * to / 2), results);
  };
  if (side_thread) {
    side_thread.run_both([&] { analyze_halves(0, 1); }, [&] { analyze_halves(1, 2); });
  } else {
    analyze_halves(0, 2);
  }
  return errors;
}

void propagate_rounding(const Program& program, const Schedule& schedule, const double* partials,
                        std::span<const double> rounding, int pattern, double* errors, const SideThread& side_thread) {
  if (rounding.empty()) {
    propagate_changes(program, schedule, partials, errors, side_thread);
    return;
  }
  const auto source = [&](std::size_t place) {
    return rounding[place] * pattern_at(program.target(schedule.rows()[place]), pattern);
  };
  sweep_forward(program, schedule, partials, errors, source, std::multiplies{}, side_thread);
}

}  // namespace couplet::runtime
