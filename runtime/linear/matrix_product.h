#pragma once

#include <cstddef>

#include "runtime/linear/vectorized.h"

namespace couplet::runtime {

// The products of dense blocks in which a factorization spends its time, for use within `with_widest_lanes`. Each
// element sums its terms in one order, whatever the `Width`.

/// Part of a matrix that is stored by columns.
struct DenseBlock {
  double* first;
  std::size_t stride;

  double& operator()(std::size_t row, std::size_t column) const { return first[column * stride + row]; }
  [[nodiscard]] DenseBlock from(std::size_t row, std::size_t column) const { return {&(*this)(row, column), stride}; }
};

/// The products take rows in fours, so their callers pad the columns.
inline constexpr std::size_t row_multiple = 4;
[[nodiscard]] constexpr std::size_t padded(std::size_t rows) {
  return (rows + row_multiple - 1) / row_multiple * row_multiple;
}

/// What a product is subtracted from.
enum class Minuend : bool { zero, result };

/// Calls `tile(row, width, count)` for tiles of `count` registers that cover the rows, with the last two as constants.
template <int Width, class Tile>
void for_each_tile(std::size_t rows, Tile tile) {
  using std::integral_constant;
  constexpr std::size_t width = Width;
  std::size_t row = 0;
  for (; row + 2 * width <= rows; row += 2 * width)
    tile(row, integral_constant<int, Width>(), integral_constant<int, 2>());
  if constexpr (width >= row_multiple) {
    if (row + width <= rows) {
      tile(row, integral_constant<int, Width>(), integral_constant<int, 1>());
      row += width;
    }
  }
  if constexpr (width > row_multiple) {
    if (row < rows) tile(row, integral_constant<int, row_multiple>(), integral_constant<int, 1>());
  }
}

/// The sums of a tile stay in registers.
template <int Width, int Count, int Columns, Minuend From>
void subtract_tile_product(std::size_t depth, DenseBlock left, DenseBlock right, DenseBlock result) {
  using L = Lanes<Width>;
  typename L::Type sums[Columns][Count] = {};
  const auto for_each_sum = [](auto visit) {
#pragma GCC unroll 4
    for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 2
      for (int i = 0; i < Count; ++i) visit(i, j);
    }
  };
  if (From == Minuend::result) for_each_sum([&](int i, int j) { sums[j][i] = L::at(&result(i * Width, j)); });
  for (std::size_t k = 0; k < depth; ++k) {
    for_each_sum([&](int i, int j) { sums[j][i] -= L::at(&left(i * Width, k)) * right(k, j); });
  }
  for_each_sum([&](int i, int j) { L::at(&result(i * Width, j)) = sums[j][i]; });
}

/// result = minuend - left right, where `left` has `depth` columns.
template <int Width, Minuend From>
void subtract_product(std::size_t rows, std::size_t columns, std::size_t depth, DenseBlock left, DenseBlock right,
                      DenseBlock result) {
  std::size_t column = 0;
  const auto take = [&](auto at_once) {
    for (; column + at_once <= columns; column += at_once) {
      for_each_tile<Width>(rows, [&](std::size_t row, auto width, auto count) {
        subtract_tile_product<width, count, at_once, From>(depth, left.from(row, 0), right.from(0, column),
                                                           result.from(row, column));
      });
    }
  };
  take(std::integral_constant<int, 4>());
  take(std::integral_constant<int, 1>());
}

/// result = -(matrix vector), with element `k` of the vector given by `element(k)`.
template <int Width, class Element>
void negate_product(std::size_t rows, std::size_t columns, DenseBlock matrix, Element element, double* result) {
  for_each_tile<Width>(rows, [&](std::size_t row, auto width, auto count) {
    using L = Lanes<width>;
    constexpr int registers = count;
    // Even and odd columns have sums of their own, since each addition must wait for the one before.
    typename L::Type sums[2][registers] = {};
    const auto take = [&](std::size_t k, int parity) {
      const double factor = element(k);
#pragma GCC unroll 2
      for (int i = 0; i < registers; ++i) sums[parity][i] -= L::at(&matrix(row + i * width, k)) * factor;
    };
    std::size_t k = 0;
    for (; k + 1 < columns; k += 2) {
      take(k, 0);
      take(k + 1, 1);
    }
    if (k < columns) take(k, 0);
#pragma GCC unroll 2
    for (int i = 0; i < registers; ++i) L::at(result + row + i * width) = sums[0][i] + sums[1][i];
  });
}

}  // namespace couplet::runtime
