#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "runtime/model/op.h"

namespace couplet::runtime {

/// A table stands in adjacent slots: its length, then its entries.
inline std::span<const double> table_at(const double* slot) { return {slot + 1, static_cast<std::size_t>(*slot)}; }

/// How many of the ascending entries are at most `value`.
inline double search_table(double value, std::span<const double> entries) {
  return static_cast<double>(std::ranges::upper_bound(entries, value) - entries.begin());
}

inline double look_up(double position, std::span<const double> entries) {
  if (std::isnan(position)) return position;
  return entries[static_cast<std::size_t>(std::clamp(position, 0.0, static_cast<double>(entries.size() - 1)))];
}

constexpr bool reads_table(Op op) { return op == Op::search || op == Op::lookup; }

/// For an operation that `reads_table`.
inline double compute_on_table(Op op, double operand, std::span<const double> entries) {
  return op == Op::search ? search_table(operand, entries) : look_up(operand, entries);
}

}  // namespace couplet::runtime
