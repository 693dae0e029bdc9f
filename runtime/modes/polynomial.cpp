#include "runtime/modes/polynomial.h"

#include <array>
#include <cmath>

#include "runtime/core/time.h"

namespace couplet::runtime {
namespace {

using Coefficients = std::array<double, Polynomial::highest_degree + 1>;

/// A piece as narrow as this fraction of the interval counts as monotonic.
constexpr double narrowest_share = 1e-13;
constexpr int most_iterations = 100;
/// Newton's method ends within a few units of the root's last place.
constexpr double root_precision = 4 * epsilon;

bool is_within(Polynomial::Range range, Polynomial::Range window) {
  return range.low >= window.low && range.high <= window.high;
}

/// Newton's method, kept within the bracket from 0 to `end` by bisection.
double solve(const Polynomial& polynomial, double level, double end) {
  const double first = polynomial[0] - level;
  const double last = polynomial.at(end) - level;
  double low = 0;
  double high = end;
  double x = end * first / (first - last);
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    const double miss = polynomial.at(x) - level;
    (miss * last > 0 ? high : low) = x;
    const double next = x - miss / polynomial.slope_at(x);
    if (miss == 0 || std::abs(next - x) <= root_precision * x || high - low <= root_precision * high) break;
    x = next > low && next < high ? next : (low + high) / 2;
  }
  return x;
}

}  // namespace

void evaluate_polynomials(const double* table, std::size_t stride, std::size_t degree, double x,
                          std::span<double> values) {
  constexpr std::size_t lanes = 8;
  std::size_t first = 0;
  for (; first + lanes <= values.size(); first += lanes) {
    std::array<double, lanes> sums{};
    std::copy_n(table + degree * stride + first, lanes, sums.begin());
    for (std::size_t order = degree; order-- > 0;) {
#pragma GCC unroll 8
      for (std::size_t k = 0; k < lanes; ++k) sums[k] = sums[k] * x + table[order * stride + first + k];
    }
    std::ranges::copy(sums, &values[first]);
  }
  for (; first < values.size(); ++first) values[first] = Polynomial{table + first, stride, degree}.at(x);
}

// It marches on by pieces over which the polynomial is either clear of the window's edges or monotonic.
double Polynomial::first_exit(double from, double to, Range window) const {
  if (from > to || is_within(range(to), window)) return infinity;
  Coefficients shifted;  // NOLINT(cppcoreguidelines-pro-type-member-init): only as much as is used gets filled
  Coefficients slopes;   // NOLINT(cppcoreguidelines-pro-type-member-init)
  const Polynomial piece{shifted.data(), 1, degree};
  const Polynomial slope{slopes.data(), 1, degree > 0 ? degree - 1 : 0};
  const double narrowest = narrowest_share * to;
  for (double width = to - from;; width *= 2) {
    for (std::size_t k = 0; k <= degree; ++k) shifted[k] = (*this)[k];
    for (std::size_t first = 0; from != 0 && first < degree; ++first) {
      for (std::size_t k = degree; k-- > first;) shifted[k] += from * shifted[k + 1];
    }
    if (!is_within({shifted[0], shifted[0]}, window)) return from;
    slopes[0] = 0;
    for (std::size_t k = 1; k <= degree; ++k) slopes[k - 1] = static_cast<int>(k) * shifted[k];
    for (width = std::min(width, to - from); !is_within(piece.range(width), window); width /= 2) {
      const Range rise = slope.range(width);
      if (rise.low < 0 && rise.high > 0 && width > narrowest) continue;
      const double end = piece.at(width);
      if (std::isnan(end)) return from;
      if (is_within({end, end}, window)) break;
      return from + solve(piece, end < window.low ? window.low : window.high, width);
    }
    if (width >= to - from) return infinity;
    from += width;
  }
}

}  // namespace couplet::runtime
