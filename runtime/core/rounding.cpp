#include "runtime/core/rounding.h"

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

Inexact apply(Op op, Inexact a, Inexact b, Inexact c) {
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

}  // namespace

std::vector<double> rounding_of_rows(const Program& program, const Schedule& schedule,
                                     const std::vector<double>& values) {
  std::vector<double> errors;
  errors.reserve(schedule.rows().size());
  std::vector<Inexact> results;
  for (const Row row : schedule.rows()) {
    const std::vector<Instruction>& tape = program.kernel(row).tape;
    const std::span<const Slot> slots = program.slots(row);
    if (results.size() < tape.size()) results.resize(tape.size());
    for (std::size_t k = 0; k < tape.size(); ++k) {
      const auto& [op, at, constant] = tape[k];
      if (arity(op) == 0) {
        results[k] = {op == Op::constant ? constant : values[slots[at[0]]]};
      } else if (op == Op::search || op == Op::lookup) {
        const std::span<const double> table = table_at(&values[slots[tape[at[1]].operands[0]]]);
        results[k] = {(op == Op::search ? search_table : look_up)(results[at[0]].value, table)};
      } else {
        results[k] = apply(op, results[at[0]], arity(op) > 1 ? results[at[1]] : Inexact{}, results[at[2]]);
      }
    }
    const double error = results[tape.size() - 1].error;
    errors.push_back(std::isfinite(error) ? error : 0);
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
