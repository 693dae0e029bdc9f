#include "runtime/integrate/laguerre_series.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/modes/polynomial.h"

namespace couplet::runtime {
namespace {

/// A remainder whose terms are this much smaller than itself dies away early in the step.
constexpr double fast_share = 0.1;
/// Terms that fall more slowly than this come from a mode that the step is too long for. The next try aims at the
/// other.
constexpr double slowest_fall = 0.4;
constexpr double intended_fall = 0.1;

double norm(const double* vector, std::span<const double> weights) {
  double largest = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double size = std::abs(vector[i]) * weights[i];
    largest = size > largest || std::isnan(size) ? size : largest;
  }
  return largest;
}

}  // namespace

// From 0 to 4 the polynomials stay below 3 in size.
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

// The integral of L_k is L_k - L_(k+1). So the change u of the states, whose terms add up to the jump w, has
// (1 - scale A) u_k = scale g_k - w_(k-1).
LaguerreSeries::Outcome LaguerreSeries::solve(LinearSolver& factors, double length, std::span<const double> forcing,
                                              std::span<const double> weights, double largest_jump) {
  const double scale = scale_for(length);
  ratio_ = length / scale;
  size_ = weights.size();
  terms_.resize((Polynomial::highest_degree + 1) * size_);
  jump_.assign(size_, 0);
  double last_jump = 0;
  for (degree_ = 0;; ++degree_) {
    double* term = &terms_[degree_ * size_];
    for (std::size_t i = 0; i < size_; ++i) term[i] = -jump_[i];
    const bool is_forced = degree_ * size_ < forcing.size();
    if (is_forced) add_forcing(degree_, forcing, scale, term);
    factors.solve(term);
    for (std::size_t i = 0; i < size_; ++i) jump_[i] += term[i];
    const double jump = norm(jump_.data(), weights);
    const double fall = jump / std::exchange(last_jump, jump);
    if (is_forced) continue;
    if (jump <= 1 || (jump <= largest_jump && norm(term, weights) <= 1 + fast_share * jump)) return {degree_};
    // The terms of the eigenvalue e fall by z / (1 + z), with z = -e scale.
    if (!(fall < 1)) return {0, intended_fall};
    if (degree_ == Polynomial::highest_degree || fall > slowest_fall)
      return {0, std::min(intended_fall * (1 - fall) / fall, 0.5)};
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
