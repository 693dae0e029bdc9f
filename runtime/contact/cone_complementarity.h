#pragma once

#include <optional>
#include <vector>

#include "runtime/contact/complementarity.h"

namespace couplet::runtime {

/// Forces or impulses, and the accelerations or speeds that they leave. These are exactly 0 for a member that is held
/// still.
struct ContactSolution {
  std::vector<double> x, rows;
};

/// Coulomb's law for a group of contacts, with the rows `matrix x + offset`. A contact's `x` and row are at least 0,
/// and one of them is 0. A friction's `x` lies in an interval or a disc, and on its rim opposes the row; inside, the
/// row is 0.
///
/// The alternating direction method of multipliers comes near a solution however redundant the rows are, and spreads
/// the load over them. A semismooth Newton method, on the same projection, then finds the last digits.
/// Cost: the cube of the size for each of a few Newton steps.
class ConeComplementarity {
 public:
  using Vector = std::vector<double>;

  struct RowLaw {
    bool is_friction = false;
    std::size_t other_axis = 0;  ///< The row that shares its disc, or else itself.
    double factor = 1;           ///< The radius is this times the limit.
    double limit = 0;            ///< Without the part that `limit_slopes` adds for the contacts' `x`.
    bool is_excluded = false;    ///< A contact that is to carry nothing, whatever its row.
  };

  ConeComplementarity(const SquareMatrix& matrix, SquareMatrix limit_slopes, Vector offset, std::vector<RowLaw> rows);

  /// Empty if it finds no solution whose rows are right to rounding, or to within `negligible`.
  [[nodiscard]] std::optional<ContactSolution> solve(double negligible) const;

 private:
  [[nodiscard]] Vector trial(const Vector& x) const;
  [[nodiscard]] double radius(std::size_t row, const Vector& point) const;
  [[nodiscard]] double length(std::size_t row, const Vector& point) const;
  [[nodiscard]] Vector project(const Vector& point) const;
  [[nodiscard]] SquareMatrix projection_slopes(const Vector& point) const;
  [[nodiscard]] Vector residual(const Vector& x) const;
  double refine(Vector& x, double allowed, double floor) const;
  [[nodiscard]] ContactSolution solution_at(const Vector& x, double error) const;

  // All are scaled so that the matrix has a diagonal of about 1, and `x` the units of the rows.
  std::vector<RowLaw> rows_;
  Vector scales_;
  SquareMatrix matrix_, limit_slopes_;
  Vector offset_;
  double size_ = 0;  ///< The maximum norm of the offset.
};

}  // namespace couplet::runtime
