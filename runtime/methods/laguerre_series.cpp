#include "runtime/methods/laguerre_series.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/modes/polynomial.h"

namespace couplet::runtime {
namespace {

/// A remainder whose terms are below this fraction of itself is a transient that dies away early in the step.
constexpr double fast_share = 0.1;
/// The terms of an eigenvalue e fall by z / (1 + z), with z = -e scale. Above this they are those of a transient.
constexpr double transient_fall = 0.5;
/// If the series gains less than a digit in this many terms, the step is too long for one of the eigenvalues. The next
/// try aims at a digit for each term.
constexpr std::size_t patience = 3;
constexpr double digit = 0.1;

}  // namespace

// The step spans 2 to 4 scales, over which the Laguerre polynomials stay below 3 in size.
double LaguerreSeries::scale_for(double length) {
  constexpr std::uint64_t exponent_bits = 0x7FFULL << 52U;
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(length) & exponent_bits) / 2;
}

// The power m of the time over the scale is m! times the sum of (-1)^k (m choose k) L_k.
void LaguerreSeries::add_forcing(std::size_t term, std::span<const double> forcing, double scale, double* sum) const {
  double factor = scale;
  for (std::size_t power = 1; power <= term; ++power) factor *= -static_cast<int>(power) / ratio_;
  for (std::size_t power = term; power * size_ < forcing.size(); ++power) {
    for (std::size_t i = 0; i < size_; ++i) sum[i] += factor * forcing[power * size_ + i];
    const int next = static_cast<int>(power + 1);
    factor *= next * next / (ratio_ * (next - static_cast<int>(term)));
  }
}

// Moves a single transient of amplitude a out of the series and into the jump. Each term k has a part -a fall^(k + 1)
// of it.
void LaguerreSeries::remove_transient(double fall) {
  double tail = 1 - fall;
  for (std::size_t term = degree_; term > 0; --term) {
    tail /= fall;
    for (std::size_t i = 0; i < size_; ++i) terms_[term * size_ + i] += tail * jump_[i];
  }
  for (std::size_t i = 0; i < size_; ++i) terms_[i] += tail / fall * jump_[i];
}

// The integral of L_k is L_k - L_(k+1). So the change u of the states, whose terms add up to the jump w, has
// (1 - scale A) u_k = scale g_k - w_(k-1).
LaguerreSeries::Outcome LaguerreSeries::solve(LinearSolver& factors, double length, std::span<const double> forcing,
                                              std::span<const double> weights, double largest_jump) {
  const double scale = scale_for(length);
  ratio_ = length / scale;
  size_ = weights.size();
  terms_.resize((Polynomial::highest_degree + 1) * size_);
  jump_.assign(size_, 0);
  misfit_.resize(size_);
  std::array<double, patience> errors{};
  errors.fill(HUGE_VAL);
  double fall = 0;
  for (degree_ = 0;; ++degree_) {
    double* term = &terms_[degree_ * size_];
    for (std::size_t i = 0; i < size_; ++i) term[i] = -jump_[i];
    const bool is_forced = degree_ * size_ < forcing.size();
    if (is_forced) add_forcing(degree_, forcing, scale, term);
    factors.solve(term);
    std::size_t largest = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      misfit_[i] = term[i] + (1 - fall) * jump_[i];
      jump_[i] += term[i];
      if (std::abs(jump_[i]) * weights[i] > std::abs(jump_[largest]) * weights[largest]) largest = i;
    }
    if (is_forced) continue;
    const double jump = largest_weighted(jump_.data(), weights);
    if (jump <= 1) return {degree_, true};
    const double misfit = fall > transient_fall && fall <= 1 ? largest_weighted(misfit_.data(), weights) : HUGE_VAL;
    fall = jump_[largest] / (jump_[largest] - term[largest]);
    if (misfit <= 1) {
      remove_transient(fall);
      return {degree_, true};
    }
    if (jump <= largest_jump && largest_weighted(term, weights) <= 1 + fast_share * jump) return {degree_, false};
    const double error = std::min(jump, misfit);
    const double gain = error / std::exchange(errors[degree_ % patience], error);
    if (gain <= digit && degree_ < Polynomial::highest_degree) continue;
    const double mean_fall = std::cbrt(gain);
    return {.shortening = mean_fall < 1 ? std::min(digit * (1 - mean_fall) / mean_fall, 0.5) : digit};
  }
}

// L_k has the coefficient (-1)^j (k choose j) / j! at the power j.
void LaguerreSeries::write_powers(double* table, std::size_t stride) const {
  double leading = 1;
  for (std::size_t power = 0; power <= degree_; ++power) {
    double* row = table + power * stride;
    std::fill_n(row, size_, 0.0);
    double binomial = 1;
    for (std::size_t term = power; term <= degree_; ++term) {
      for (std::size_t i = 0; i < size_; ++i) row[i] += leading * binomial * terms_[term * size_ + i];
      binomial = binomial * static_cast<int>(term + 1) / static_cast<int>(term + 1 - power);
    }
    leading *= -ratio_ / static_cast<int>(power + 1);
  }
}

}  // namespace couplet::runtime
