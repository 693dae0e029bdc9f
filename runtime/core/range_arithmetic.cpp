#include "runtime/core/range_arithmetic.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "runtime/core/time.h"
#include "runtime/model/table.h"

namespace couplet::runtime {
namespace {

using std::numbers::pi;

struct Interval {
  double low;
  double high;
};

double magnitude(const SampledRange& x) { return std::max(std::abs(x.low), std::abs(x.high)); }
double distance(const SampledRange& x, double point) { return std::max({x.low - point, point - x.high, 0.0}); }
/// With 0 times infinity as 0.
double times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }
Interval ordered(double a, double b) { return {std::min(a, b), std::max(a, b)}; }

/// The range of a smooth function. Each half of the interval is taken for the parabola through its three samples. The
/// margin is a fraction of the error of one parabola over the whole interval.
Interval smooth_range(const SampledRange::Samples& y) {
  const double misfit =
      std::max(std::abs(y[1] - (3 * y[0] + 6 * y[2] - y[4]) / 8), std::abs(y[3] - (3 * y[4] + 6 * y[2] - y[0]) / 8));
  Interval range = ordered(y[0], y[4]);
  for (const std::size_t first : {0, 2}) {
    const double middle = y[first + 1];
    const double slope = std::abs(y[first + 2] - y[first]) / 2;
    const double bend = (y[first + 2] + y[first]) / 2 - middle;
    if (slope > 2 * std::abs(bend) + 2 * misfit) {  // it is monotonic
      range = {std::min(range.low, y[2]), std::max(range.high, y[2])};
      continue;
    }
    const double vertex = slope < 2 * std::abs(bend) ? middle - slope * (slope / (4 * bend)) : middle;
    const auto [low, high] = std::minmax({y[first], y[first + 2], vertex});
    range = {std::min(range.low, low - misfit / 2), std::max(range.high, high + misfit / 2)};
  }
  return range;
}

/// Gives `x` the intersection of two ranges: the `bounds`, and that of its samples plus what may be hidden.
SampledRange bounded(SampledRange x, Interval bounds) {
  auto [low, high] = smooth_range(x.samples);
  low -= x.hidden;
  high += x.hidden;
  x.low = low > bounds.low || std::isnan(bounds.low) ? low : bounds.low;
  x.high = high < bounds.high || std::isnan(bounds.high) ? high : bounds.high;
  return x;
}

template <class Function>
SampledRange sampled(const SampledRange& a, const SampledRange& b, Function function) {
  SampledRange x;
  std::ranges::transform(a.samples, b.samples, x.samples.begin(), function);
  return x;
}

SampledRange sampled(Op op, const SampledRange& a, const SampledRange& b) {
  return sampled(a, b, [op](double x, double y) { return compute(op, x, y); });
}

SampledRange negated(const SampledRange& a) {
  return {sampled(a, a, [](double x, double) { return -x; }).samples, a.hidden, -a.high, -a.low};
}

/// If an operand is constant, the bounds are exact, and the samples cannot narrow them.
SampledRange bounded_unless_exact(const SampledRange& x, Interval bounds, const SampledRange& a,
                                  const SampledRange& b) {
  return a.is_constant() || b.is_constant() ? SampledRange{x.samples, x.hidden, bounds.low, bounds.high}
                                            : bounded(x, bounds);
}

SampledRange sum(const SampledRange& a, const SampledRange& b) {
  SampledRange x = sampled(a, b, std::plus{});
  x.hidden = a.hidden + b.hidden;
  return bounded_unless_exact(x, {a.low + b.low, a.high + b.high}, a, b);
}

SampledRange product(const SampledRange& a, const SampledRange& b) {
  SampledRange x = sampled(a, b, std::multiplies{});
  x.hidden = times(magnitude(a), b.hidden) + times(magnitude(b), a.hidden);
  const auto [low, high] =
      std::minmax({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
  return bounded_unless_exact(x, {&a == &b ? distance(a, 0) * distance(a, 0) : low, high}, a, b);
}

/// Whether the range holds `phase` plus a multiple of `period`.
bool passes(const SampledRange& x, double phase, double period) {
  return std::floor((x.high - phase) / period) * period + phase >= x.low;
}

bool is_sine(Op op) { return op == Op::sin || op == Op::sind || op == Op::sinpi; }
bool is_cosine(Op op) { return op == Op::cos || op == Op::cosd || op == Op::cospi; }
/// In the unit of the operand of a sine or cosine.
double half_turn(Op op) { return op == Op::sind || op == Op::cosd ? 180 : op == Op::sinpi || op == Op::cospi ? 1 : pi; }

/// The exact range of a function of one operand, or of a power with a fixed exponent.
Interval range_of(Op op, const SampledRange& a, double exponent) {
  double from = a.low;
  double to = a.high;
  const bool is_root = op == Op::power && exponent != std::floor(exponent);
  if (op == Op::sqrt || op == Op::log || op == Op::log2 || op == Op::log10 || is_root) from = std::max(from, 0.0);
  if (op == Op::acosh) from = std::max(from, 1.0);
  if (op == Op::log1p || op == Op::asin || op == Op::acos || op == Op::atanh) from = std::max(from, -1.0);
  if (op == Op::asin || op == Op::acos || op == Op::atanh) to = std::min(to, 1.0);
  Interval range = ordered(compute(op, from, exponent), compute(op, to, exponent));
  if (is_sine(op) || is_cosine(op)) {
    const double half = half_turn(op);
    const double crest = is_sine(op) ? half / 2 : 0;
    if (passes(a, crest, 2 * half)) range.high = 1;
    if (passes(a, crest + half, 2 * half)) range.low = -1;
  } else if (op == Op::tan && passes(a, pi / 2, pi)) {
    return {-infinity, infinity};
  } else if ((op == Op::cosh || op == Op::power) && from < 0 && to > 0) {
    if (exponent < 0) return {std::fmod(exponent, 2) == 0 ? range.low : -infinity, infinity};
    range.low = std::min(range.low, compute(op, 0, exponent));
  }
  return range;
}

/// How far the operand moves, in units of the distance over which the function is nearly a parabola.
double reach(Op op, const SampledRange& a, double exponent) {
  // Near a singular point, that distance is a few times the one to the point. A high power bends sooner, and the
  // singular points of `atan` and `asinh` lie off the real axis.
  constexpr double gaps_of_a_parabola = 3;
  constexpr double bend_per_exponent = 0.75;
  constexpr double least_complex_gap = 0.5;
  const auto near = [&](double gap) { return a.width() / (gaps_of_a_parabola * gap); };
  switch (op) {
    case Op::sqrt:
    case Op::cbrt:
    case Op::log2:
    case Op::log10:
    case Op::log: return near(distance(a, 0));
    case Op::power: return near(distance(a, 0)) * std::max(1.0, bend_per_exponent * std::abs(exponent));
    case Op::log1p: return near(distance(a, -1));
    case Op::erf: return a.width();
    case Op::erfc: {
      // Its tail falls like an exponential with the rate 2 x, until it underflows.
      constexpr double underflow = 28;
      return a.width() * (a.low < underflow ? std::clamp(a.high, 1.0, underflow) : 1);
    }
    case Op::acosh: return near(distance(a, 1));
    case Op::asin:
    case Op::acos:
    case Op::atanh: return near(std::min(distance(a, -1), distance(a, 1)));
    case Op::atan:
    case Op::asinh: return near(std::max(least_complex_gap, distance(a, 0)));
    case Op::tan: return near(distance(a, pi / 2 + pi * std::floor((a.low + a.high) / (2 * pi))));
    case Op::sind:
    case Op::cosd:
    case Op::sinpi:
    case Op::cospi: return a.width() / 2 * pi / half_turn(op);
    default: return a.width() / 2;
  }
}

SampledRange function_of(Op op, const SampledRange& a, double exponent = 0) {
  if (a.is_constant()) return SampledRange::constant(compute(op, a.low, exponent));
  SampledRange x = sampled(op, a, SampledRange::constant(exponent));
  const Interval range = range_of(op, a, exponent);
  const double width = range.high - range.low;
  x.hidden = reach(op, a, exponent) > 1 ? width : times(width / a.width(), a.hidden);
  if (std::isnan(x.hidden)) x.hidden = 0;  // outside its domain
  return bounded(x, range);
}

SampledRange reciprocal(const SampledRange& a) {
  if (a.is_constant()) return SampledRange::constant(1 / a.low);
  if (reach(Op::power, a, -1) > 1) return function_of(Op::power, a, -1);
  SampledRange x = sampled(a, a, [](double value, double) { return 1 / value; });
  x.hidden = a.hidden / a.low / a.high;
  return bounded(x, {1 / a.high, 1 / a.low});
}

SampledRange power(const SampledRange& base, const SampledRange& exponent) {
  if (!exponent.is_constant()) return function_of(Op::exp, product(exponent, function_of(Op::log, base)));
  if (!is_low_polynomial(exponent.low)) return function_of(Op::power, base, exponent.low);
  if (exponent.low < 2) return exponent.low == 0 ? SampledRange::constant(1) : base;
  const SampledRange square = product(base, base);
  return exponent.low == 2 ? square : product(square, exponent.low == 3 ? base : square);
}

/// Whether `a - b` takes both signs.
bool meet(const SampledRange& a, const SampledRange& b) {
  const SampledRange gap = sum(a, negated(b));
  return gap.low < 0 && gap.high > 0;
}

SampledRange lesser(const SampledRange& a, const SampledRange& b) {
  const SampledRange gap = sum(a, negated(b));
  if (gap.high <= 0) return a;
  if (!(gap.low < 0)) return b;
  SampledRange x = sampled(Op::min, a, b);
  x.hidden = std::min(-gap.low, gap.high) + std::max(a.hidden, b.hidden);
  return bounded(x, {std::min(a.low, b.low), std::min(a.high, b.high)});
}

/// For a piecewise constant result: any change within the interval counts as hidden.
SampledRange stepping(SampledRange x, double low, double high) {
  if (!(low < high)) return SampledRange::constant(low);
  return {x.samples, high - low, low, high};
}

SampledRange selection(const SampledRange& condition, const SampledRange& b, const SampledRange& c) {
  if (!(condition.low <= 0 && condition.high >= 0)) return b;
  if (condition.is_constant()) return c;
  SampledRange x;
  for (std::size_t k = 0; k < x.samples.size(); ++k) x.samples[k] = (condition.samples[k] != 0 ? b : c).samples[k];
  x.hidden = std::fmax(magnitude(sum(b, negated(c))), std::fmax(b.hidden, c.hidden));
  return bounded(x, {std::fmin(b.low, c.low), std::fmax(b.high, c.high)});
}

/// The size of the box of both operands, over its distance from the origin.
double sweep_of_angle(const SampledRange& y, const SampledRange& x) {
  return std::hypot(y.width(), x.width()) / std::hypot(distance(y, 0), distance(x, 0));
}

SampledRange angle(const SampledRange& y, const SampledRange& x) {
  SampledRange result = sampled(Op::atan2, y, x);
  result.hidden =
      sweep_of_angle(y, x) > 1 ? 2 * pi : (y.hidden + x.hidden) / std::hypot(distance(y, 0), distance(x, 0));
  return bounded(result, {-pi, pi});
}

}  // namespace

SampledRange SampledRange::through(const Samples& samples) { return bounded({samples}, {-infinity, infinity}); }

bool can_hide_features(Op op) {
  // An equality holds only for an instant, and the operations on its result pass on what others have hidden.
  return (op >= Op::floor && op <= Op::atanh) || (op >= Op::divide && op <= Op::less_equal) || op == Op::search;
}

bool is_low_polynomial(double exponent) { return exponent >= 0 && exponent <= 4 && exponent == std::floor(exponent); }

bool is_resolved(Op op, const SampledRange& a, const SampledRange& b) {
  switch (op) {
    case Op::floor: return !(std::floor(a.low) < std::floor(a.high));
    case Op::abs: return !(a.low < 0 && a.high > 0);
    case Op::divide: return !(reach(Op::power, b, -1) > 1);
    case Op::power:
      if (b.is_constant()) return is_low_polynomial(b.low) || !(reach(op, a, b.low) > 1);
      return !(reach(Op::log, a, 0) > 1) && !(reach(Op::exp, product(b, function_of(Op::log, a)), 0) > 1);
    case Op::hypot:
    case Op::atan2: return !(sweep_of_angle(a, b) > 1);
    case Op::min:
    case Op::max:
    case Op::less:
    case Op::less_equal: return !meet(a, b);
    default: return !(reach(op, a, 0) > 1);
  }
}

SampledRange apply(Op op, const SampledRange& a, const SampledRange& b, const SampledRange& c) {
  const bool is_whole = a.is_constant() && (a.low == 0 || a.low == 1);
  if (op == Op::select || (op == Op::blend && is_whole)) return selection(a, b, c);
  if (op == Op::blend) return sum(c, product(a, sum(b, negated(c))));
  if (is_correction(op)) return SampledRange::constant(0);
  if (a.is_constant() && (arity(op) == 1 || b.is_constant())) return SampledRange::constant(compute(op, a.low, b.low));
  switch (op) {
    case Op::negate: return negated(a);
    case Op::add: return sum(a, b);
    case Op::subtract: return sum(a, negated(b));
    case Op::multiply: return product(a, b);
    case Op::divide: return product(a, reciprocal(b));
    case Op::power: return power(a, b);
    case Op::atan2: return angle(a, b);
    case Op::hypot: return function_of(Op::sqrt, sum(product(a, a), product(b, b)));
    case Op::min: return lesser(a, b);
    case Op::max: return negated(lesser(negated(a), negated(b)));
    case Op::abs: {
      SampledRange x = negated(lesser(a, negated(a)));
      x.low = std::max(x.low, 0.0);
      return x;
    }
    case Op::floor: return stepping(sampled(op, a, a), std::floor(a.low), std::floor(a.high));
    case Op::less:
    case Op::less_equal:
      return meet(a, b) ? stepping(sampled(op, a, b), 0, 1)
                        : SampledRange::constant(compute(op, a.samples[2], b.samples[2]));
    case Op::equal: return SampledRange::constant(0);
    case Op::logical_not: return stepping(sampled(op, a, a), compute(op, a.high), compute(op, a.low));
    case Op::logical_and:
    case Op::logical_or: return stepping(sampled(op, a, b), compute(op, a.low, b.low), compute(op, a.high, b.high));
    default: return function_of(op, a);
  }
}

SampledRange apply_to_table(Op op, const SampledRange& a, std::span<const double> table) {
  const auto function = [&](double operand) { return compute_on_table(op, operand, table); };
  const SampledRange x = sampled(a, a, [&](double value, double) { return function(value); });
  if (op == Op::search || !(a.low < a.high)) return stepping(x, function(a.low), function(a.high));
  const auto place = [&](double position) {
    return static_cast<std::size_t>(std::clamp(position, 0.0, static_cast<double>(table.size() - 1)));
  };
  const auto [low, high] = std::ranges::minmax(table.subspan(place(a.low), place(a.high) - place(a.low) + 1));
  return stepping(x, low, high);
}

}  // namespace couplet::runtime
