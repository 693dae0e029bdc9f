#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/core/pass_queue.h"
#include "runtime/methods/combination.h"
#include "runtime/methods/method.h"

namespace couplet::runtime {

/// What a multistep method predicts for the end of a step, as sums over its history.
struct Prediction {
  double time;
  const Combination& unknowns;
  const Combination& rates;
  double rate_factor;  ///< By how much a rate changes with its unknown.
};

/// The modified Newton iteration of an implicit step, with the tests of DASSL (Brenan, Campbell and Petzold 1996). It
/// works on the run's own numbers, and so makes a third of the passes over them that IDA's would.
class NewtonCorrector {
 public:
  /// The vectors that `solve` gets may still have `passes` waiting.
  NewtonCorrector(const Integrand& integrand, PassQueue& passes);

  /// Finds the `correction` of the predicted unknowns to within `tolerance`. It may lower the `weights` of unknowns
  /// that start from rest. False if the step must be shorter.
  bool solve(const Prediction& prediction, std::span<double> weights, double tolerance, std::span<double> correction);
  /// Takes new factors at the run's point. False if the matrix is singular.
  bool factor();
  /// The next `solve` takes new factors.
  void forget_factors() {
    needs_factors_ = true;
    is_singular_ = is_assembled_ = false;
  }
  /// Turns errors in the residuals into those that they leave in the unknowns over a step. False without factors.
  bool respond(std::vector<double>& errors, double step, std::span<const double> weights);
  /// Gives unknowns that start from rest a scale from their correction, and lowers their weights to match.
  void expect_motion(std::span<const double> correction, std::span<double> weights);

  /// After `solve` has succeeded: the norm of the correction, if it is known.
  [[nodiscard]] std::optional<double> correction_norm() const { return correction_norm_; }
  [[nodiscard]] bool is_singular() const { return is_singular_; }
  /// The last trial point at which a residual was not finite, which the caller may reset.
  std::optional<std::vector<double>>& fault() { return fault_; }

 private:
  enum class Verdict : std::uint8_t { converged, goes_on, failed };

  bool evaluate(const Prediction& prediction, std::span<const double> correction);
  bool factor_evaluated();
  bool iterate(const Prediction& prediction, std::span<double> weights, double tolerance, std::span<double> correction);
  Verdict judge(int iteration, double size, double tolerance);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  ErrorWeights& weights_;
  RunStatistics& statistics_;
  PassQueue& passes_;

  std::vector<double> residual_;
  double rate_factor_ = 0;          ///< Of the factors.
  double last_rate_factor_ = 0;     ///< Of the last attempt.
  std::uint64_t steady_steps_ = 0;  ///< Attempts in a row with that rate factor.
  double first_size_ = 0;
  std::optional<double> correction_norm_;
  double error_ratio_ = 0;  ///< The error that is left after a correction, as a multiple of it.
  bool needs_factors_ = true;
  bool is_singular_ = false;
  bool is_assembled_ = false;  ///< The matrix has the partial derivatives since the last restart.
  bool has_constant_jacobian_;
  std::optional<std::vector<double>> fault_;
};

}  // namespace couplet::runtime
