#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/core/jacobian.h"
#include "runtime/core/numerics.h"
#include "runtime/core/residuals.h"
#include "runtime/core/sweeps.h"

namespace couplet::runtime {

struct Tolerance {
  double relative;
  double absolute;  ///< For a nominal value of 1.
};

/// Damped Newton's method for a square system. It works in place, from the values that its unknowns have, with the zero
/// crossings held. Tolerances follow each unknown's own scale and rounding noise, and a singular Jacobian is allowed.
class Newton {
 public:
  struct Unknown {
    Slot slot;
    double nominal;
    Slot integral = no_slot;  ///< In an implicit step, the state that this is the rate of.
  };

  /// The tolerance of an unknown is `aim` times the relative tolerance times its scale, but no less than its rounding
  /// noise. The scale is its size, or the range of its solutions so far if that is less.
  Newton(const Program& program, RunData& data, std::vector<Unknown> unknowns, std::vector<Equality> equalities,
         Tolerance tolerance, double aim);

  /// Makes the next solution an implicit step: from the present values on, each state changes by `length` times the
  /// change of its rate. Its tolerance is the fraction `share` of the error that its weight allows.
  void begin_step(double length, std::span<const double> weights, double share);

  /// Iterates from a good start, with the last factors for as long as they converge. An unknown that the equations
  /// leave undetermined keeps its value. On failure the start is put back.
  bool refine() {
    if (is_suspended_) return evaluate();
    if (closed_form_ && !reveals_rank_ && closed_form_()) return evaluate();
    return completion_ ? completion_(refine_alone()) : refine_alone();
  }
  /// `refine` calls `completion` last, with the result of `refine_alone`. It may improve on the solution, and returns
  /// whether there is one.
  void complete_with(std::function<bool(bool)> completion) { completion_ = std::move(completion); }
  /// `closed_form` is tried first, and says whether it has put the one solution in place.
  void solve_first_by(std::function<bool()> closed_form) { closed_form_ = std::move(closed_form); }
  bool refine_alone();
  /// Like `refine`, but goes on where that fails: by homotopy, from other starts, and by least squares for a singular
  /// system. On failure the start is put back.
  bool search();
  /// While it is suspended, `refine` and `search` accept their start. That is for a branch point, where the caller's
  /// interpolation is more accurate than any solution.
  void suspend(bool is_suspended) { is_suspended_ = is_suspended; }
  [[nodiscard]] bool is_suspended() const { return is_suspended_; }
  /// False if `search` had to pick one of a continuum of solutions.
  [[nodiscard]] bool unique() const { return unique_; }

  /// At a solution: false if it lies in a continuum of them. Large systems are not tested.
  [[nodiscard]] bool is_isolated();
  /// Whether the Jacobian was singular at the last solution, to within rounding.
  [[nodiscard]] bool is_singular() const { return reveals_rank_; }
  /// For each unknown, whether it has a part in the null space of the Jacobian at the last solution.
  [[nodiscard]] std::vector<bool> loose_unknowns();
  /// Right after a solution: how far the rounding noise of the residuals leaves each unknown uncertain.
  [[nodiscard]] std::vector<double> noise_radius();
  /// A small move from one solution to another: along the null space, and as Newton's method has corrected it.
  struct Continuum {
    std::vector<double> tangent;
    std::vector<double> changes;
  };
  /// At a singular solution, if it is not isolated.
  [[nodiscard]] std::optional<Continuum> continuum();
  /// The next solution uses rank-revealing factors from the start.
  void expect_singular() { reveals_rank_ = true; }
  /// Whether the residuals are affine in the unknowns, so that a failed `search` proves that there is no solution.
  [[nodiscard]] bool is_linear();
  /// Whether the equalities read the slot.
  [[nodiscard]] bool reads(Slot slot) const { return residuals_.schedule().needs(slot); }

  /// Factors the Jacobian at the point at which the rows were last evaluated. False if it is singular.
  bool factor();
  /// Like `factor`, for propagating small errors by `solve`. It gives usable factors at a singular point too.
  bool factor_for_errors();
  [[nodiscard]] bool has_factors() const { return jacobian_.has_factors(); }
  void solve(double* vector) { jacobian_.solve(vector); }
  void solve_transposed(double* vector) { jacobian_.solve_transposed(vector); }

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] std::span<const Equality> equalities() const { return residuals_.equalities(); }
  [[nodiscard]] std::span<const Unknown> unknowns() const { return unknowns_; }
  /// The unknowns, for another Jacobian by them.
  [[nodiscard]] std::vector<Jacobian::Column> columns() const;
  /// The residuals nearest to 0 that the last failed `search` came to.
  [[nodiscard]] std::span<const double> best_residuals() const { return best_residuals_; }
  /// If the last iteration ended on a singular Jacobian, an unknown that it does not determine; else `no_slot`.
  [[nodiscard]] Slot singular_slot() const { return singular_slot_; }
  /// A side of an equality that is not finite now, or `no_slot`.
  Slot slot_not_finite();

 private:
  /// A step of this many times the estimated rounding is noise.
  static constexpr double noise_margin = 8;
  static constexpr int most_iterations = 200;

  /// What a fraction of the step leads to.
  struct Trial {
    double fraction;
    double ratio;      ///< The contraction: the length of the next step with the same factors, relative to this one.
    bool falls_short;  ///< The next step goes on in the same direction.
    [[nodiscard]] bool gains() const { return ratio <= 1 - fraction / 2; }
  };

  Trial try_step(double fraction);
  bool search_line(Trial full);
  void displace(const std::vector<double>& centre, double distance);
  bool iterate(int iterations);
  bool follow_homotopy();
  bool minimize();

  [[nodiscard]] double last_digit(Slot slot) const;
  [[nodiscard]] std::vector<double> scales() const;
  /// Whether an iteration with plain factors should give up at much noise, so that the rank-revealing one takes over.
  [[nodiscard]] bool suspects_singularity() const { return !reveals_rank_ && !data_.is_near_branch_point; }
  bool is_nearly_singular();
  void factor_revealing_rank();
  std::vector<double> free_move(std::span<const std::uint32_t> free, double distance, std::span<const double> sizes);
  void shift(const std::vector<double>& move);
  bool is_curved_within_noise();
  bool iterate_revealing_rank();
  bool step_unchecked();
  void put_back_free_unknowns();

  void put(std::size_t k, double value);
  bool evaluate();
  void correction(std::vector<double>& step);
  void move(double fraction);
  bool finish();
  [[nodiscard]] double scale(std::size_t k) const;
  [[nodiscard]] double length(const std::vector<double>& step) const;
  [[nodiscard]] double extent() const;
  [[nodiscard]] double step_reach() const;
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
  std::function<bool(bool)> completion_;
  std::function<bool()> closed_form_;
  bool factored_ = false;
  bool reveals_rank_ = false;
  bool is_consistent_ = true;  ///< The last residuals lie in the range of the Jacobian.
  int unchecked_steps_ = 0;
  bool unique_ = true;
  bool has_proved_linear_ = false;
  bool is_suspended_ = false;
  Slot singular_slot_ = no_slot;
  std::vector<double> start_, point_, residual_, step_, next_step_, offset_, best_residuals_;

  /// Where a rate and its state stood at `begin_step`.
  struct Link {
    double rate;
    double state;
    double tolerance;
  };
  std::vector<Link> links_;
  double step_length_ = 0;

  std::vector<double> lowest_, highest_;  // of the solutions so far
  std::vector<double> tolerances_;
  bool ignores_converged_ = false;  ///< Whether `length` leaves out what is within the tolerances.
  std::vector<double> noise_;       ///< The rounding noise of each unknown, at a recent solution.
  double noise_extent_ = 0;         ///< The `extent` there.
  int noise_age_ = 0;
};

}  // namespace couplet::runtime
