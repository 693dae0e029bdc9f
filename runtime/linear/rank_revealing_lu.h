#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {

/// Sparse LU factors of a square matrix that may be singular, or so nearly that noise decides some unknowns.
///
/// Rook pivoting leaves the small pivots for last, and the noise of each equation is carried through the elimination.
/// A column is *free* if it has no pivot, or one so small that this noise would move it visibly.
class RankRevealingLu {
 public:
  /// The share of its scale by which noise may move an unknown that is not free.
  static constexpr double visible_share = 1e-5;

  /// `scales` are the sizes of the unknowns, and `noise` is the rounding error of each equation. `samples` of
  /// these errors, with their signs, show where one that several equations share cancels in the elimination.
  void factor(const SparseMatrix& matrix, std::span<const double> scales, std::span<const double> noise,
              std::span<const std::vector<double>> samples = {});

  /// These give 0 for the free columns.
  void solve(double* vector, bool moves_free = false);
  void solve_transposed(double* vector);
  /// `solve` for residuals, of which those within the noise count as 0, so a free column moves only if it must. False
  /// if the equations are inconsistent.
  bool solve_above_noise(double* vector);

  [[nodiscard]] std::span<const std::uint32_t> free_columns() const { return free_columns_; }
  /// Completes the changes of the free columns with those of the others, such that the equations stay as they are.
  void complete_null_vector(double* vector) const;

 private:
  struct Entry {
    std::uint32_t column;
    double value;
    double terms;  ///< The largest that went into it.
  };
  struct Pivot {
    std::uint32_t row;
    std::uint32_t column;
    double value;
    bool is_free = false;
  };
  /// Takes a multiple of a pivot's row from another.
  struct Elimination {
    std::uint32_t source;
    std::uint32_t row;
    double factor;
  };

  void load(const SparseMatrix& matrix, std::span<const double> scales, std::span<const double> noise);
  [[nodiscard]] const Entry* find(std::uint32_t row, std::uint32_t column) const;
  [[nodiscard]] Pivot choose_pivot(std::uint32_t row) const;
  void eliminate(const Pivot& pivot, std::uint32_t row, double factor);
  void discount_shared_noise(std::span<const std::vector<double>> samples);
  void reduce(const double* vector);
  void substitute(double* vector, bool moves_free) const;

  std::vector<std::vector<Entry>> rows_;             ///< In the end those of U, without their pivots.
  std::vector<std::vector<std::uint32_t>> columns_;  ///< The rows that have had an entry in each.
  std::vector<bool> has_pivot_;                      ///< For each row.
  std::vector<Pivot> pivots_;
  std::vector<Elimination> eliminations_;
  std::vector<std::uint32_t> free_columns_;
  std::vector<std::uint32_t> places_;
  std::vector<double> row_scales_, column_scales_, noise_, work_, terms_;
};

}  // namespace couplet::runtime
