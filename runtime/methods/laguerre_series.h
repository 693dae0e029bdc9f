#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {

/// The largest size among as many entries as there are weights. A NaN passes on.
[[nodiscard]] inline double largest_weighted(const double* vector, std::span<const double> weights) {
  double largest = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double size = std::abs(vector[i]) * weights[i];
    largest = size > largest || std::isnan(size) ? size : largest;
  }
  return largest;
}

/// Solves `x' = A x + g(t)` over a step, for a polynomial `g`, as a series in Laguerre polynomials.
///
/// It is the implicit twin of the Taylor series: each term takes one solution with the factors of `1 - scale A`, and
/// the terms of a slow mode fall geometrically, however stiff the others are. What is left of a fast transient shows as
/// a jump at the start, so the polynomial is the smooth solution that the true one dies down to.
class LaguerreSeries {
 public:
  /// The scale for a step of this length. It is a power of 2, so that its factors can be reused.
  [[nodiscard]] static double scale_for(double length);

  struct Outcome {
    std::size_t degree = 0;
    bool is_smooth = false;  ///< The terms hold no transient. Otherwise they hold the remains of a small one.
    double shortening = 1;   ///< Below 1 if it has failed: the share of the length that may succeed.
  };
  /// `forcing` has a row of as many numbers as `weights` for each power of the time, in lengths of the step. The first
  /// is the whole rate at the start. The series ends at a weighted term of 1. The jump may be of any size if it is that
  /// of a single real eigenvalue, and otherwise up to `largest_jump`.
  Outcome solve(LinearSolver& factors, double length, std::span<const double> forcing, std::span<const double> weights,
                double largest_jump);
  /// Writes the coefficients of the change of the states, in rows that stand `stride` apart.
  void write_powers(double* table, std::size_t stride) const;

 private:
  void add_forcing(std::size_t term, std::span<const double> forcing, double scale, double* sum) const;

  void remove_transient(double fall);

  double ratio_ = 0;  ///< Of the length to the scale.
  std::size_t size_ = 0;
  std::size_t degree_ = 0;
  std::vector<double> terms_;
  std::vector<double> jump_;
  std::vector<double> misfit_;
};

}  // namespace couplet::runtime
