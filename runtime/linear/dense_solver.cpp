#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/linear/linear_solver.h"
#include "runtime/linear/matrix_product.h"

namespace couplet::runtime {
namespace {

/// Up to so many columns are eliminated one by one.
constexpr std::size_t leaf_columns = 8;
/// A product takes so many columns of its left side at a time, which then stay in the second cache.
constexpr std::size_t product_depth = 48;

inline void subtract_multiple(std::size_t first, std::size_t end, const double* column, double factor, double* from) {
#pragma omp simd
  for (std::size_t i = first; i < end; ++i) from[i] -= column[i] * factor;
}

/// LU with partial pivoting, by halving the columns (Toledo 1997), so that nearly all the work is in products of
/// blocks.
class DenseSolver final : public LinearSolver {
 public:
  bool factor(const SparseMatrix& matrix) override {
    load(matrix);
    singular_column_ = size_;
    eliminate(0, size_);
    return singular_column_ == size_;
  }

  void solve(double* vector) override {
    for (std::size_t i = 0; i < size_; ++i) work_[i] = vector[rows_[i]] * row_scales_[rows_[i]];
    with_widest_lanes([&](auto) {
      const DenseBlock lu = factors();
      double* work = work_.data();
      for (std::size_t k = 0; k < size_; ++k) subtract_multiple(k + 1, size_, &lu(0, k), work[k], work);
      for (std::size_t k = size_; k-- > 0;) subtract_multiple(0, k, &lu(0, k), vector[k] = work[k] / lu(k, k), work);
    });
  }

  void solve_transposed(double* vector) override {
    const DenseBlock lu = factors();
    const auto dot = [&](std::size_t column, std::size_t first, std::size_t end) {
      return std::transform_reduce(&lu(0, column) + first, &lu(0, column) + end, work_.data() + first, 0.0);
    };
    for (std::size_t k = 0; k < size_; ++k) work_[k] = (vector[k] - dot(k, 0, k)) / lu(k, k);
    for (std::size_t k = size_; k-- > 0;) work_[k] -= dot(k, k + 1, size_);
    for (std::size_t i = 0; i < size_; ++i) vector[rows_[i]] = work_[i] * row_scales_[rows_[i]];
  }

  [[nodiscard]] std::uint32_t singular_column() const override { return static_cast<std::uint32_t>(singular_column_); }

  [[nodiscard]] SolverCost cost() const override {
    const auto size = static_cast<double>(size_);
    return SolverCost::of_blocks(size * size * size / 3, size * size);
  }

 private:
  DenseBlock factors() { return {entries_.data(), padded(size_)}; }

  void load(const SparseMatrix& matrix) {
    const graph::Adjacency& pattern = matrix.pattern;
    size_ = pattern.size();
    entries_.assign(padded(size_) * size_, 0);
    for (auto* numbers : {&row_scales_, &work_}) numbers->resize(size_);
    for (auto* indices : {&rows_, &swaps_}) indices->resize(size_);
    for (graph::Index row = 0; row < size_; ++row) {
      rows_[row] = row;
      row_scales_[row] = matrix.row_scale(row);
      for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
        factors()(row, pattern.columns[edge]) = matrix.values[edge] * row_scales_[row];
      }
    }
  }

  static std::size_t middle_of(std::size_t first, std::size_t end) { return first + padded((end - first) / 2); }

  /// Factors these columns, and swaps rows only within them.
  void eliminate(std::size_t first, std::size_t end) {
    if (end - first <= leaf_columns) {
      with_widest_lanes([&](auto) { eliminate_one_by_one(first, end); });
      return;
    }
    const std::size_t middle = middle_of(first, end);
    eliminate(first, middle);
    swap_rows({first, middle}, {middle, end});
    substitute({first, middle}, {middle, end});
    update({middle, padded(size_)}, {first, middle}, {middle, end});
    eliminate(middle, end);
    swap_rows({middle, end}, {first, middle});
  }

  void eliminate_one_by_one(std::size_t first, std::size_t end) {
    const DenseBlock lu = factors();
    for (std::size_t k = first; k < end; ++k) {
      double* column = &lu(0, k);
      const auto is_smaller = [](double a, double b) { return std::abs(a) < std::abs(b); };
      swaps_[k] = static_cast<graph::Index>(std::max_element(column + k, column + size_, is_smaller) - column);
      std::swap(rows_[k], rows_[swaps_[k]]);
      swap_rows({k, k + 1}, {first, end});
      const double pivot = column[k];
      if (!std::isnormal(pivot)) {
        singular_column_ = std::min(singular_column_, k);
        continue;
      }
#pragma omp simd
      for (std::size_t i = k + 1; i < size_; ++i) column[i] /= pivot;
      for (std::size_t j = k + 1; j < end; ++j) subtract_multiple(k + 1, size_, column, lu(k, j), &lu(0, j));
    }
  }

  struct Range {
    std::size_t first;
    std::size_t end;
  };

  void swap_rows(Range pivots, Range columns) {
    const DenseBlock lu = factors();
    for (std::size_t j = columns.first; j < columns.end; ++j) {
      for (std::size_t k = pivots.first; k < pivots.end; ++k) std::swap(lu(k, j), lu(swaps_[k], j));
    }
  }

  /// Turns the pivots' rows into those of U.
  void substitute(Range pivots, Range columns) {
    if (pivots.end - pivots.first > row_multiple) {
      const std::size_t middle = middle_of(pivots.first, pivots.end);
      substitute({pivots.first, middle}, columns);
      update({middle, pivots.end}, {pivots.first, middle}, columns);
      substitute({middle, pivots.end}, columns);
      return;
    }
    const DenseBlock lu = factors();
    for (std::size_t j = columns.first; j < columns.end; ++j) {
      for (std::size_t k = pivots.first; k < pivots.end; ++k) {
        for (std::size_t i = k + 1; i < pivots.end; ++i) lu(i, j) -= lu(i, k) * lu(k, j);
      }
    }
  }

  void update(Range rows, Range pivots, Range columns) {
    with_widest_lanes([&](auto width) {
      const DenseBlock lu = factors();
      for (std::size_t k = pivots.first; k < pivots.end; k += product_depth) {
        subtract_product<width, Minuend::result>(rows.end - rows.first, columns.end - columns.first,
                                                 std::min(product_depth, pivots.end - k), lu.from(rows.first, k),
                                                 lu.from(k, columns.first), lu.from(rows.first, columns.first));
      }
    });
  }

  std::size_t size_ = 0;
  std::size_t singular_column_ = 0;
  std::vector<double> entries_;
  std::vector<double> row_scales_;
  std::vector<graph::Index> rows_;   ///< The matrix's row at each position.
  std::vector<graph::Index> swaps_;  ///< The position from which each pivot's row came.
  std::vector<double> work_;
};

}  // namespace

std::unique_ptr<LinearSolver> make_dense_solver() { return std::make_unique<DenseSolver>(); }

}  // namespace couplet::runtime
