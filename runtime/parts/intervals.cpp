#include "runtime/parts/intervals.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/core/time.h"

namespace couplet::runtime {
namespace {

constexpr Interval anything{-infinity, infinity};

Interval magnitude(Interval a) { return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)}; }

Interval product(Interval a, Interval b) {
  if (!std::isfinite(a.high - a.low) || !std::isfinite(b.high - b.low)) return anything;
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

Interval square(Interval a) {
  const auto [low, high] = magnitude(a);
  return {low * low, high * high};
}

Interval power(Interval base, double exponent) {
  if (exponent == 2) return square(base);
  if (std::fmod(exponent, 2) == 0) base = magnitude(base);
  const bool is_odd = std::fmod(exponent, 2) == 1;
  if (!is_odd && base.low < 0) return anything;
  const auto [low, high] = std::minmax({std::pow(base.low, exponent), std::pow(base.high, exponent)});
  return {low, high};
}

/// The slope of a sine or a cosine is at most 1.
Interval wave(Op op, Interval a) {
  const double reach = (a.high - a.low) / 2;
  if (!(reach < 2)) return {-1, 1};
  const double middle = compute(op, a.low + reach);
  return {std::max(middle - reach, -1.0), std::min(middle + reach, 1.0)};
}

Interval apply(Op op, Interval a, Interval b) {
  switch (op) {
    case Op::no_event: return a;
    case Op::negate: return {-a.high, -a.low};
    case Op::add: return {a.low + b.low, a.high + b.high};
    case Op::subtract: return {a.low - b.high, a.high - b.low};
    case Op::multiply: return product(a, b);
    case Op::divide: return b.low > 0 || b.high < 0 ? product(a, {1 / b.high, 1 / b.low}) : anything;
    case Op::power: return b.low == b.high ? power(a, b.low) : anything;
    case Op::abs: return magnitude(a);
    case Op::sqrt: return {std::sqrt(std::max(a.low, 0.0)), std::sqrt(a.high)};
    case Op::hypot:
      return {std::hypot(magnitude(a).low, magnitude(b).low), std::hypot(magnitude(a).high, magnitude(b).high)};
    case Op::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::sin:
    case Op::cos: return wave(op, a);
    case Op::cbrt:
    case Op::exp:
    case Op::log:
    case Op::atan:
    case Op::tanh: return {compute(op, a.low), compute(op, a.high)};
    default: return anything;
  }
}

}  // namespace

void enclose_rows(const Program& program, const Schedule& schedule, std::span<Interval> slots) {
  std::vector<Interval> results;
  for (const Row row : schedule.rows()) {
    const std::vector<Instruction>& tape = program.kernel(row).tape;
    const std::span<const Slot> operands = program.slots(row);
    if (results.size() < tape.size()) results.resize(tape.size());
    for (std::size_t k = 0; k < tape.size(); ++k) {
      const auto& [op, at, constant] = tape[k];
      if (arity(op) == 0) {
        results[k] = op == Op::constant ? Interval{constant, constant} : slots[operands[at[0]]];
        continue;
      }
      const Interval result = op == Op::multiply && at[0] == at[1]
                                  ? square(results[at[0]])
                                  : apply(op, results[at[0]], arity(op) > 1 ? results[at[1]] : Interval{});
      results[k] = result.low <= result.high ? result : anything;
    }
    slots[operands[0]] = results[tape.size() - 1];
  }
}

}  // namespace couplet::runtime
