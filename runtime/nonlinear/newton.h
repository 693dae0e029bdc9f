#pragma once

#include <array>
#include <span>
#include <vector>

#include "runtime/core/jacobian.h"
#include "runtime/core/residuals.h"
#include "runtime/core/sweeps.h"

namespace couplet::runtime {

struct Tolerance {
  double relative;
  double absolute;  ///< For a nominal value of 1.
};

/// Solves a square system in place, from the values that its unknowns have, with the switches held.
class Newton {
 public:
  struct Unknown {
    Slot slot;
    double nominal;
  };

  /// Each unknown is sought to the fraction `aim` of the relative tolerance, of its size or of the range of its
  /// solutions so far, whichever is less; or else to its rounding noise.
  Newton(const Program& program, RunData& data, std::vector<Unknown> unknowns, std::vector<Equality> equalities,
         Tolerance tolerance, double aim);

  /// Damped Newton from a good start, with the last factors while they serve. On failure the start is put back.
  bool refine();
  /// Goes on where that fails: homotopy, other starts nearby, and least squares for a singular system.
  /// On failure the start is put back.
  bool search();
  /// While it is suspended, both accept their start: the caller has better values than rounding lets them find.
  void suspend(bool is_suspended) { is_suspended_ = is_suspended; }
  [[nodiscard]] bool is_suspended() const { return is_suspended_; }
  /// False if `search` had to pick one of a continuum of solutions.
  [[nodiscard]] bool unique() const { return unique_; }

  /// At a solution: false if it lies in a continuum of them. Large systems are not tested.
  [[nodiscard]] bool is_isolated();
  /// Whether the residuals are affine in the unknowns, so that a failed `search` proves that there is no solution.
  [[nodiscard]] bool is_linear();
  /// Whether the equalities read the slot.
  [[nodiscard]] bool reads(Slot slot) const { return residuals_.schedule().needs(slot); }

  /// Factors the Jacobian at the point at which the rows were last evaluated. False if it is singular.
  bool factor();
  void solve(double* vector) { jacobian_.solve(vector); }
  void solve_transposed(double* vector) { jacobian_.solve_transposed(vector); }

  [[nodiscard]] std::span<const Unknown> unknowns() const { return unknowns_; }
  /// The residuals nearest to 0 that the last failed `search` came to.
  [[nodiscard]] std::span<const double> best_residuals() const { return best_residuals_; }
  /// If the last iteration ended on a singular Jacobian, an unknown that it does not determine; else `no_slot`.
  [[nodiscard]] Slot singular_slot() const { return singular_slot_; }
  /// A side of an equality that is not finite now, or `no_slot`.
  Slot slot_not_finite();

 private:
  /// A step of this many times the estimated rounding is noise.
  static constexpr double noise_margin = 8;
  /// In size; infinite if one is NaN.
  static double largest(std::span<const double> numbers);

  /// What a fraction of the step leads to.
  struct Trial {
    double fraction;
    double ratio;      ///< Of the next step, with the same factors, to this one.
    bool falls_short;  ///< The next step goes on in the same direction.
    [[nodiscard]] bool gains() const { return ratio <= 1 - fraction / 2; }
  };

  Trial try_step(double fraction);
  bool search_line(Trial full);
  void scatter(const std::vector<double>& centre, double distance);
  bool iterate(int most_iterations);
  bool follow_homotopy();
  bool minimize();

  bool evaluate();
  void correction(std::vector<double>& step);
  void move(double fraction);
  bool finish();
  [[nodiscard]] double scale(std::size_t k) const;
  [[nodiscard]] double length(const std::vector<double>& step) const;
  [[nodiscard]] double extent() const;
  [[nodiscard]] bool step_is_within(double tolerances) const;
  void set_tolerances(std::span<const double> noise);
  [[nodiscard]] std::array<std::vector<double>, pattern_count> residual_noise();
  bool step_is_noise();
  Trial try_full_step(bool may_be_noise);
  void read(std::vector<double>& point) const;
  void write(const std::vector<double>& point);

  const Program& program_;
  RunData& data_;
  std::vector<Unknown> unknowns_;
  Residuals residuals_;
  Jacobian jacobian_;
  Tolerance tolerance_;
  double aim_;
  bool factored_ = false;
  bool unique_ = true;
  bool is_suspended_ = false;
  Slot singular_slot_ = no_slot;
  std::vector<double> start_, point_, residual_, step_, next_step_, offset_, best_residuals_;

  std::vector<double> lowest_, highest_;  // of the solutions so far
  std::vector<double> tolerances_;
  bool ignores_converged_ = false;  ///< Whether `length` leaves out what is within the tolerances.
  std::vector<double> noise_;       ///< Of each unknown, at a recent solution.
  double noise_extent_ = 0;         ///< The `extent` there.
  int noise_age_ = 0;
};

}  // namespace couplet::runtime
