#include "runtime/methods/newton_corrector.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/core/vector_loops.h"
#include "runtime/dae/linearity.h"

namespace couplet::runtime {
namespace {

/// As in DASSL: new factors or a shorter step then do better than more iterations.
constexpr int most_iterations = 4;
/// A smaller model assembles its matrix in less time than it takes to prove that the matrix is constant.
constexpr Row rows_worth_a_shortcut = 1000;
/// Factors serve while the rate factor is within this ratio of theirs.
constexpr double stale_ratio = 0.6;
/// Factors for another step leave a share of each correction undone. The predictor of order 5 multiplies that by 63, so
/// in a stiff unknown it grows until it sets the step. So a step size that stays for some steps gets factors of its
/// own.
constexpr double harmless_mismatch = 0.03;
constexpr std::uint64_t steps_of_a_steady_size = 5;
/// An iteration whose corrections shrink more slowly than by this factor has failed. The first is assumed to halve.
constexpr double slowest_rate = 0.9;
constexpr double assumed_rate = 0.5;
/// What `error_ratio_` is taken for until it has been measured: with new factors, and with old ones for another step.
constexpr double fresh_error_ratio = 20;
constexpr double stale_error_ratio = 100;
/// A correction of this many tolerances belongs to an unknown that starts from rest, and so has no scale yet.
constexpr double start_from_rest = 1e9;
/// Only this share of such a correction counts as its expected change, since the step may be far too long.
constexpr double expected_share = 0.1;
/// A correction that will fail the error test anyway is wanted only to this fraction, provided that the
/// iteration has contracted by the second factor.
constexpr double rough_correction = 1e-3;
constexpr double clear_contraction = 100;
/// A correction of this fraction of the tolerance needs no other.
constexpr double negligible = 0.02;

}  // namespace

NewtonCorrector::NewtonCorrector(const Integrand& integrand, PassQueue& passes)
    : model_(integrand.model),
      data_(integrand.data),
      dynamics_(integrand.dynamics),
      weights_(integrand.weights),
      statistics_(integrand.statistics),
      passes_(passes),
      residual_(model_.unknown_count),
      has_constant_jacobian_(model_.groups.empty() && model_.program.size() >= rows_worth_a_shortcut &&
                             linearity_of(model_, dynamics_.residuals().schedule()) == Linearity::constant_jacobian) {}

/// At the prediction itself if `correction` is empty.
bool NewtonCorrector::evaluate(const Prediction& prediction, std::span<const double> correction) {
  double* unknowns = data_.values.data();
  double* rates = unknowns + model_.rate_slot(0);
  passes_.add([&](std::size_t begin, std::size_t end) {
    prediction.unknowns.write(begin, end, unknowns);
    prediction.rates.write(begin, end, rates);
    if (correction.empty()) return;
    linear_sum(end - begin, 1, unknowns + begin, 1, &correction[begin], unknowns + begin);
    linear_sum(end - begin, 1, rates + begin, prediction.rate_factor, &correction[begin], rates + begin);
  });
  passes_.run();
  data_.set_time(model_, prediction.time);
  ++statistics_.residual_evaluations;
  if (dynamics_.residuals().compute(residual_.data())) return true;
  fault_ = data_.values;
  return false;
}

bool NewtonCorrector::factor() {
  data_.evaluate(dynamics_.residuals().schedule());
  return factor_evaluated();
}

bool NewtonCorrector::factor_evaluated() {
  ++statistics_.jacobian_evaluations;
  if (!has_constant_jacobian_ || !is_assembled_ || !dynamics_.jacobian().change_rate_factor(rate_factor_)) {
    dynamics_.residuals().differentiate();
    dynamics_.jacobian().assemble(data_.partials.data(), rate_factor_);
    is_assembled_ = true;
  }
  needs_factors_ = is_singular_ = !dynamics_.jacobian().factor_roughly();
  return !is_singular_;
}

bool NewtonCorrector::solve(const Prediction& prediction, std::span<double> weights, double tolerance,
                            std::span<double> correction) {
  const double ratio = prediction.rate_factor / rate_factor_;
  needs_factors_ |= !(ratio >= stale_ratio && ratio <= 1 / stale_ratio);
  if (std::exchange(last_rate_factor_, prediction.rate_factor) != prediction.rate_factor) {
    error_ratio_ = stale_error_ratio;
    steady_steps_ = 0;
  }
  needs_factors_ |= ++steady_steps_ == steps_of_a_steady_size && std::abs(ratio - 1) > harmless_mismatch &&
                    model_.unknown_count == model_.state_count;
  while (evaluate(prediction, {})) {
    const bool is_fresh = needs_factors_;
    if (is_fresh) {
      rate_factor_ = prediction.rate_factor;
      error_ratio_ = fresh_error_ratio;
      if (!factor_evaluated()) return false;
    }
    if (iterate(prediction, weights, tolerance, correction)) return true;
    if (is_fresh) return false;
    needs_factors_ = true;
  }
  return false;
}

bool NewtonCorrector::iterate(const Prediction& prediction, std::span<double> weights, double tolerance,
                              std::span<double> correction) {
  // Factors for another step are right for stiff unknowns, and off by the ratio of the steps for the others.
  const double compromise = 2 / (1 + prediction.rate_factor / rate_factor_);
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    if (iteration > 0 && !evaluate(prediction, correction)) return false;
    Jacobian& jacobian = dynamics_.jacobian();
    if (jacobian.needs_weights()) weights_.weigh_step();
    data_.side_thread.run_both([&] { is_singular_ = !jacobian.solve_roughly(residual_.data(), weights); },
                               [&] { weights_.weigh_step(); });
    if (is_singular_) return false;
    const double size = passes_.run_and_maximize([&](std::size_t begin, std::size_t end) {
      double* sum = correction.data() + begin;
      return add_and_measure(end - begin, -compromise, residual_.data() + begin, weights_.dead_band().data() + begin,
                             weights.data() + begin, iteration == 0 ? nullptr : sum, sum);
    });
    if (iteration == 0) first_size_ = size;
    correction_norm_ = iteration == 0 ? std::optional(size) : std::nullopt;
    if (size == infinity) return false;
    if (iteration > 0 && size * clear_contraction < first_size_ && first_size_ * rough_correction > 1 &&
        size <= rough_correction * weights_.norm(correction, weights)) {
      expect_motion(correction, weights);
      return true;
    }
    const Verdict verdict = judge(iteration, size, tolerance);
    if (verdict != Verdict::goes_on) return verdict == Verdict::converged;
  }
  return false;
}

NewtonCorrector::Verdict NewtonCorrector::judge(int iteration, double size, double tolerance) {
  const double rate = iteration == 0 ? assumed_rate : std::pow(size / first_size_, 1.0 / iteration);
  if (model_.unknown_count == model_.state_count) {
    if (rate > slowest_rate) return Verdict::failed;
    if (iteration > 0) error_ratio_ = rate / (1 - rate);
    return error_ratio_ * size <= tolerance ? Verdict::converged : Verdict::goes_on;
  }
  // DASSL's test above accepts a first correction of any size if the iteration converged fast at some earlier step.
  // What that leaves in an algebraic unknown does not shrink with the step, so the error test would fail over and over.
  if (size <= negligible || (rate < slowest_rate && size * rate / (1 - rate) <= negligible)) return Verdict::converged;
  return rate < slowest_rate ? Verdict::goes_on : Verdict::failed;
}

bool NewtonCorrector::respond(std::vector<double>& errors, double step, std::span<const double> weights) {
  if (!dynamics_.jacobian().has_factors() || !dynamics_.jacobian().solve_roughly(errors.data(), weights)) return false;
  // The factors may be those of a shorter step.
  scale(model_.state_count, std::max(1.0, step * rate_factor_), errors.data(), errors.data());
  return true;
}

void NewtonCorrector::expect_motion(std::span<const double> correction, std::span<double> weights) {
  if (!(weights_.norm(correction, weights) > start_from_rest)) return;
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    const double excess = std::abs(correction[k]) * weights[k] / start_from_rest;
    if (excess > 1 && weights_.expect(k, expected_share * correction[k])) weights[k] /= excess;
  }
}

}  // namespace couplet::runtime
