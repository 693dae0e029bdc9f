#include "runtime/modes/mode.h"

#include <algorithm>
#include <bit>

namespace couplet::runtime {
namespace {

/// The sum over `j` from `first` to `order` of the coefficient `j` of `a` times the coefficient `order - j` of `b`.
inline double convolve(const double* a, const double* b, std::size_t first, std::size_t order, std::size_t stride) {
  double sum = 0;
  for (std::size_t j = first; j <= order; ++j) sum += a[j * stride] * b[(order - j) * stride];
  return sum;
}

}  // namespace

double CallMemory::compute(Op op, double a, double b) {
  const auto first = std::bit_cast<std::uint64_t>(a);
  const auto second = std::bit_cast<std::uint64_t>(b);
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
  Call& call = calls_[((first + static_cast<std::uint64_t>(op)) * golden_ratio) >> (64 - index_bits)];
  if (call.a != first || call.b != second || call.op != op) call = {first, second, couplet::compute(op, a, b), op};
  return call.result;
}

void Mode::load(const double* values, double* nodes) const {
  nodes = std::copy_n(values, state_count, nodes);
  for (const Slot slot : sources) *nodes++ = values[slot];
  std::ranges::copy(constants, nodes);
}

bool Mode::has_loaded(const double* values, const double* nodes) const {
  const double* next = nodes + state_count;
  return std::ranges::all_of(sources, [&](Slot slot) { return *next++ == values[slot]; }) &&
         std::equal(nodes, nodes + state_count, values);
}

void Mode::evaluate(Part first, Part last, const double* values, double* nodes) const {
  const Operation* end = operations.data() + part_starts[static_cast<std::size_t>(last) + 1];
  for (const Operation* at = operations.data() + part_starts[static_cast<std::size_t>(first)]; at != end; ++at) {
    const auto [op, target, a, b, c] = *at;
    if (op == Op::variable) {
      nodes[target] = value_of(sums[a], nodes);
    } else if (op == Op::multiply) {
      nodes[target] = nodes[a] * nodes[b];
    } else if (op == Op::add) {
      nodes[target] = nodes[a] + nodes[b];
    } else if (op == Op::subtract) {
      nodes[target] = nodes[a] - nodes[b];
    } else if (op == Op::divide) {
      nodes[target] = nodes[a] / nodes[b];
    } else if (reads_table(op)) {
      nodes[target] = compute_on_table(op, nodes[a], table_at(values + b));
    } else if (op == Op::select) {
      nodes[target] = nodes[nodes[a] != 0 ? b : c];
    } else {
      nodes[target] = memory->compute(op, nodes[a], nodes[b]);
    }
  }
}

// The recurrences are those of automatic differentiation (Griewank and Walther 2008, chapter 13).
void Mode::expand(std::span<const Recurrence> part, std::size_t order, double* table) const {
  using enum Recurrence::Kind;
  const std::size_t stride = size;
  double* row = table + order * stride;
  for (const auto [kind, target, a, b, c] : part) {
    if (kind == sum) {
      row[target] = add_up(sums[a].begin, sums[a].moving_end, row);
    } else if (kind == product) {
      row[target] = convolve(table + a, table + b, 0, order, stride);
    } else if (kind == scaled) {
      row[target] = row[a] * table[b];
    } else if (kind == function) {
      double total = 0;
      for (std::size_t j = 1; j <= order; ++j)
        total += static_cast<int>(j) * table[j * stride + a] * table[(order - j) * stride + b];
      row[target] = total / static_cast<int>(order);
    } else if (kind == quotient) {
      row[target] = (row[a] - convolve(table + b, table + target, 1, order, stride)) / table[b];
    } else {
      row[target] = row[table[a] != 0 ? b : c];
    }
  }
}

}  // namespace couplet::runtime
