#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "runtime/core/numerics.h"

namespace couplet::runtime {

/// A small dense matrix.
struct SquareMatrix {
  std::size_t size = 0;
  std::vector<double> entries = std::vector<double>(size * size);

  double& operator()(std::size_t row, std::size_t column) { return entries[row * size + column]; }
  double operator()(std::size_t row, std::size_t column) const { return entries[row * size + column]; }

  [[nodiscard]] std::vector<double> times(std::span<const double> vector) const {
    std::vector<double> product(size);
    for (std::size_t row = 0; row < size; ++row) {
      for (std::size_t column = 0; column < size; ++column) product[row] += (*this)(row, column) * vector[column];
    }
    return product;
  }
};

/// A linear complementarity problem with bounds: each `x` lies between its bounds, and its row of `matrix x + offset`
/// is 0, or positive with `x` at the lower bound, or negative with `x` at the upper one.
///
/// Dantzig's principal pivoting, for a positive semidefinite matrix. The rows that it holds at 0 are the active ones.
/// They are always independent, and where the answer is not unique the earlier ones carry the load.
/// Cost: the square of the size for each pivot.
class Complementarity {
 public:
  struct Bounds {
    double lower = 0;  ///< At most 0.
    double upper = 0;  ///< At least 0.
  };

  /// The matrix must outlive it. A row that depends on the active ones may be violated by `negligible`.
  Complementarity(const SquareMatrix& matrix, double negligible) : matrix_(matrix), negligible_(negligible) {}

  /// False if there is no solution.
  bool solve(std::span<const double> offset, std::span<const Bounds> bounds);

  [[nodiscard]] const std::vector<double>& x() const { return x_; }
  /// The row of `matrix x + offset`, or 0 if that is lost in the rounding of its terms.
  [[nodiscard]] double row_value(std::size_t row) const;
  [[nodiscard]] bool is_active(std::size_t row) const { return active_[row]; }
  /// Leaves no row active, so that those of a solution found elsewhere can be made so.
  void clear();
  /// How independent a row is of the active ones: its Schur complement over its diagonal, from 0 to 1.
  [[nodiscard]] double independence(std::size_t row) const;
  /// Makes a row active, unless it depends on those that are.
  void activate(std::size_t row);
  /// Solves for the `x` that makes the active rows 0 with another offset. It is 0 in the other rows.
  [[nodiscard]] std::vector<double> cancel(std::span<const double> offset) const;

 private:
  [[nodiscard]] bool is_significant(std::size_t row, std::size_t column) const;
  [[nodiscard]] bool is_violated(std::size_t row, Bounds bounds) const;
  bool drive(std::size_t driven, std::span<const Bounds> bounds);
  void exchange(std::size_t pivot);

  const SquareMatrix& matrix_;
  double negligible_;
  std::vector<double> offset_;
  std::vector<double> x_;
  std::vector<bool> active_;
  /// The principal pivot transform of the matrix: each active row's value has changed places with its `x`.
  SquareMatrix tableau_;
};

}  // namespace couplet::runtime
