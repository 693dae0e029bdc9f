#include "runtime/core/rounding.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

struct Inexact {
  double value = 0;
  double error = 0;
};

Inexact rounded(double value, double inherited) { return {value, inherited + epsilon / 2 * std::abs(value)}; }

[[gnu::always_inline]] inline Inexact apply(Op op, Inexact a, Inexact b, Inexact c) {
  switch (op) {
    case Op::add: return rounded(a.value + b.value, a.error + b.error);
    case Op::subtract: return rounded(a.value - b.value, a.error + b.error);
    case Op::multiply: return rounded(a.value * b.value, a.error * std::abs(b.value) + b.error * std::abs(a.value));
    case Op::negate: return {-a.value, a.error};
    case Op::select: return a.value != 0 ? b : c;
    case Op::blend:
      if (a.value == 0 || a.value == 1) return a.value != 0 ? b : c;
      return rounded(compute(op, a.value, b.value, c.value), b.error + c.error);
    default: break;
  }
  const double value = compute(op, a.value, b.value);
  if (is_piecewise_constant(op)) return {value, 0};
  double inherited = 0;
  if (a.error > 0) inherited += std::abs(compute(op, a.value + a.error, b.value) - value);
  if (b.error > 0) inherited += std::abs(compute(op, a.value, b.value + b.error) - value);
  return rounded(value, std::isfinite(inherited) ? inherited : 0);
}

/// Rows of one kernel go through its tape together, so that each instruction is decoded once for so many.
constexpr std::size_t rows_at_once = 32;

/// For `count` adjacent rows. Each instruction has as many `results`.
void run_tape(const Kernel& kernel, const Slot* rows, std::size_t count, const double* values, Inexact* results) {
  for (std::size_t k = 0; k < kernel.tape.size(); ++k) {
    const Instruction& instruction = kernel.tape[k];
    const Op op = instruction.op;
    const auto for_each_row = [&](auto result_of) {
      for (std::size_t row = 0; row < count; ++row) results[k * count + row] = result_of(row);
    };
    const auto operand = [&](std::size_t which, std::size_t row) {
      return which < arity(op) ? results[instruction.operands[which] * count + row] : Inexact{};
    };
    const auto read = [&](const Instruction& leaf, std::size_t row) {
      return values + rows[row * kernel.width + leaf.operands[0]];
    };
    if (op == Op::constant) {
      for_each_row([&](std::size_t) { return Inexact{instruction.constant}; });
    } else if (arity(op) == 0) {
      for_each_row([&](std::size_t row) { return Inexact{*read(instruction, row)}; });
    } else if (op == Op::search || op == Op::lookup) {
      for_each_row([&](std::size_t row) {
        const std::span<const double> table = table_at(read(kernel.tape[instruction.operands[1]], row));
        return Inexact{(op == Op::search ? search_table : look_up)(operand(0, row).value, table)};
      });
    } else {
      for_each_row([&](std::size_t row) { return apply(op, operand(0, row), operand(1, row), operand(2, row)); });
    }
  }
}

}  // namespace

std::vector<double> rounding_of_rows(const Program& program, const Schedule& schedule,
                                     const std::vector<double>& values) {
  const std::span<const Row> rows = schedule.rows();
  std::vector<double> errors;
  errors.reserve(rows.size());
  std::vector<Inexact> results;
  while (errors.size() < rows.size()) {
    const Row first = rows[errors.size()];
    std::uint32_t count = 1;
    const std::size_t most = std::min(rows_at_once, rows.size() - errors.size());
    while (count < most && rows[errors.size() + count] == first + count &&
           program.row_kernels[first + count] == program.row_kernels[first]) {
      ++count;
    }
    const Kernel& kernel = program.kernel(first);
    if (results.size() < kernel.tape.size() * count) results.resize(kernel.tape.size() * count);
    run_tape(kernel, program.slots(first).data(), count, values.data(), results.data());
    for (const Inexact result : std::span(results).subspan((kernel.tape.size() - 1) * count, count)) {
      errors.push_back(std::isfinite(result.error) ? result.error : 0);
    }
  }
  return errors;
}

void propagate_rounding(const Program& program, const Schedule& schedule, const double* partials,
                        std::span<const double> rounding, int pattern, double* errors) {
  const auto source = [&](std::size_t place) {
    return rounding.empty() ? 0 : rounding[place] * pattern_at(program.target(schedule.rows()[place]), pattern);
  };
  sweep_forward(program, schedule, partials, errors, source, std::multiplies{});
}

}  // namespace couplet::runtime
