#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace couplet::runtime {

/// The Gauss-Jordan exchange. A dense table gives `y = T x`. This solves one row for the `x` of one column, and
/// substitutes that in the other rows, so that this `x` and the row's `y` change places. The pivot must not be 0.
///
/// `row_at(k)` gives a row as a span. `subtract(entry, term)` may clean up a difference that is only rounding.
template <class RowAt, class Subtract = std::minus<>>
void jordan_exchange(std::size_t row_count, RowAt row_at, std::size_t row, std::size_t column, Subtract subtract = {}) {
  const std::span<double> pivot_row = row_at(row);
  const double inverse = 1 / pivot_row[column];
  for (std::size_t other = 0; other < row_count; ++other) {
    const std::span<double> entries = row_at(other);
    const double factor = entries[column] * inverse;
    if (other == row || factor == 0) continue;
    for (std::size_t k = 0; k < entries.size(); ++k) entries[k] = subtract(entries[k], factor * pivot_row[k]);
    entries[column] = factor;
  }
  for (double& entry : pivot_row) entry *= -inverse;
  pivot_row[column] = inverse;
}

}  // namespace couplet::runtime
