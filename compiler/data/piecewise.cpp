#include "compiler/data/piecewise.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "runtime/model/table.h"

namespace couplet::data {
namespace {

using Points = std::span<const Term>;

void add_piece(Pieces& pieces, const Term& start, const Terms& coefficients) {
  pieces.starts.push_back(start);
  pieces.coefficients.resize(coefficients.size());
  for (std::size_t power = 0; power < coefficients.size(); ++power) {
    pieces.coefficients[power].push_back(coefficients[power]);
  }
}

/// The polynomial through all the points, in powers of the distance from `origin`, by divided differences.
Terms polynomial_through(Points xs, Points ys, const Term& origin) {
  Terms result(ys.begin(), ys.end());
  const std::size_t degree = xs.size() - 1;
  for (std::size_t order = 1; order <= degree; ++order) {
    for (std::size_t at = degree; at >= order; --at) {
      result[at] = (result[at] - result[at - 1]) / (xs[at] - xs[at - order]);
    }
  }
  for (std::size_t node = degree; node-- > 0;) {
    const Term shift = origin - xs[node];
    for (std::size_t at = node; at < degree; ++at) result[at] = result[at] + (shift * result[at + 1]);
  }
  return result;
}

Pieces fit_polynomials(std::size_t degree, Points xs, Points ys) {
  Pieces pieces;
  for (std::size_t at = 0; at + 1 < xs.size(); ++at) {
    if (const Term width = xs[at + 1] - xs[at]; width.is_number() && width.number == 0) continue;
    const std::size_t behind = degree > 0 ? (degree - 1) / 2 : 0;
    const std::size_t first = std::min(at - std::min(at, behind), xs.size() - 1 - degree);
    add_piece(pieces, xs[at], polynomial_through(xs.subspan(first, degree + 1), ys.subspan(first, degree + 1), xs[at]));
  }
  if (degree == 0) add_piece(pieces, xs.back(), {ys.back()});
  return pieces;
}

/// Each inner step becomes two parabolas that reach halfway to the nearer knot, which keeps the integral.
Pieces fit_smoothed_steps(Points xs, Points ys) {
  Pieces pieces;
  add_piece(pieces, xs[0], {ys[0], 0, 0});
  for (std::size_t at = 1; at + 1 < xs.size(); ++at) {
    const Term reach = apply(Op::min, xs[at] - xs[at - 1], xs[at + 1] - xs[at]) / 2;
    const Term half_step = (ys[at] - ys[at - 1]) / 2;
    const Term bend = half_step / (reach * reach);
    // The maximum keeps rounding from putting two starts out of order.
    add_piece(pieces, apply(Op::max, xs[at] - reach, pieces.starts.back()), {ys[at - 1], 0, bend});
    add_piece(pieces, xs[at], {ys[at - 1] + half_step, 2 * half_step / reach, 0 - bend});
    add_piece(pieces, xs[at] + reach, {ys[at], 0, 0});
  }
  return pieces;
}

/// The straight lines from each point to the next.
struct Chords {
  Terms widths;
  Terms slopes;
};

/// One parabola spans the last two intervals, and the slopes follow backwards from there.
Terms quadratic_spline_slopes(const Chords& chords) {
  const auto& [h, m] = chords;
  const std::size_t last = m.size() - 1;
  Terms slopes(m.size());
  slopes[last] = ((h[last] * m[last - 1]) + (h[last - 1] * m[last])) / (h[last - 1] + h[last]);
  for (std::size_t at = last; at-- > 0;) slopes[at] = (2 * m[at]) - slopes[at + 1];
  return slopes;
}

/// The natural spline, whose second derivative is 0 at both ends: a tridiagonal system, solved by elimination.
Terms cubic_spline_slopes(const Chords& chords) {
  const auto& [h, m] = chords;
  const std::size_t last = m.size();
  Terms uppers{0.5};
  Terms slopes{1.5 * m[0]};
  for (std::size_t at = 1; at < last; ++at) {
    const Term pivot = (2 * (h[at - 1] + h[at])) - (h[at] * uppers.back());
    slopes.push_back(((3 * ((h[at] * m[at - 1]) + (h[at - 1] * m[at]))) - (h[at] * slopes.back())) / pivot);
    uppers.push_back(h[at - 1] / pivot);
  }
  slopes.push_back(((3 * m.back()) - slopes.back()) / (2 - uppers.back()));
  for (std::size_t at = last; at-- > 0;) slopes[at] = slopes[at] - (uppers[at] * slopes[at + 1]);
  return slopes;
}

/// Akima (1970), with two more chords at each end that continue the change of slope.
Terms akima_slopes(const Chords& chords) {
  constexpr double negligible_change = 1e-9;
  Terms m = chords.slopes;
  for (int extra = 0; extra < 2; ++extra) {
    m.insert(m.begin(), (2 * m[0]) - m[1]);
    m.push_back((2 * m.back()) - m[m.size() - 2]);
  }
  const auto change = [&](std::size_t at) { return apply(Op::abs, m[at + 1] - m[at]); };
  Term largest;
  for (std::size_t at = 0; at + 3 < m.size(); ++at) largest = apply(Op::max, largest, change(at) + change(at + 2));
  Terms slopes;
  for (std::size_t at = 0; at + 3 < m.size(); ++at) {
    const Term total = change(at) + change(at + 2);
    const Term is_weighted = apply(Op::less, negligible_change * largest, total);
    const Term share = apply(Op::select, is_weighted, change(at) / total, 0.5);
    slopes.push_back(m[at + 1] + (share * (m[at + 2] - m[at + 1])));
  }
  return slopes;
}

Pieces fit_spline(Method::Kind kind, Points xs, Points ys) {
  Chords chords;
  for (std::size_t at = 0; at + 1 < xs.size(); ++at) {
    chords.widths.push_back(xs[at + 1] - xs[at]);
    chords.slopes.push_back((ys[at + 1] - ys[at]) / chords.widths.back());
  }
  const Terms slopes = kind == Method::Kind::quadratic_spline ? quadratic_spline_slopes(chords)
                       : kind == Method::Kind::cubic_spline   ? cubic_spline_slopes(chords)
                                                              : akima_slopes(chords);
  Pieces pieces;
  for (std::size_t at = 0; at + 1 < xs.size(); ++at) {
    const Term& width = chords.widths[at];
    const Term lack = chords.slopes[at] - slopes[at];
    if (kind == Method::Kind::quadratic_spline) {
      add_piece(pieces, xs[at], {ys[at], slopes[at], lack / width});
      continue;
    }
    const Term turn = slopes[at + 1] - slopes[at];
    add_piece(pieces, xs[at], {ys[at], slopes[at], ((3 * lack) - turn) / width, (turn - (2 * lack)) / (width * width)});
  }
  return pieces;
}

std::vector<double> numbers_of(Points terms) {
  std::vector<double> numbers(terms.size());
  std::ranges::transform(terms, numbers.begin(), &Term::number);
  return numbers;
}

Term choice_among(const Term& position, Points entries, std::size_t first) {
  if (entries.size() == 1) return entries[0];
  const std::size_t half = entries.size() / 2;
  const Term lower = choice_among(position, entries.first(half), first);
  const Term upper = choice_among(position, entries.subspan(half), first + half);
  return apply(Op::select, apply(Op::less, position, static_cast<double>(first + half)), lower, upper);
}

}  // namespace

Term::Term(ExprGraph& owner, ExprId id) {
  if (owner.is_constant(id)) {
    number = owner[id].number();
  } else {
    graph = &owner;
    expr = id;
  }
}

Term apply(Op op, const Term& a, const Term& b, const Term& c) {
  ExprGraph* graph = !a.is_number() ? a.graph : !b.is_number() ? b.graph : c.graph;
  if (graph == nullptr) return compute(op, a.number, b.number, c.number);
  const std::array operands{a.in(*graph), b.in(*graph), c.in(*graph)};
  return {*graph, graph->apply(op, operands[0], operands[1], operands[2])};
}

Pieces fit(const Method& method, Points xs, Points ys) {
  if (method.kind == Method::Kind::polynomial) return fit_polynomials(std::min(method.degree, xs.size() - 1), xs, ys);
  if (method.kind == Method::Kind::smoothed_steps) return fit_smoothed_steps(xs, ys);
  return xs.size() == 2 ? fit_polynomials(1, xs, ys) : fit_spline(method.kind, xs, ys);
}

void Pieces::continue_straight(const Term& end, bool is_level, const Term& first, const Term& last) {
  Terms before(coefficients.size());
  Terms after(coefficients.size());
  before[0] = first;
  after[0] = last;
  if (!is_level && coefficients.size() > 1) {
    Terms rates;
    for (std::size_t power = 1; power < coefficients.size(); ++power) {
      rates.push_back(static_cast<double>(power) * coefficients[power].back());
    }
    before[1] = coefficients[1].front();
    after[1] = polynomial_at(end - starts.back(), rates);
  }
  add_piece(*this, end, after);
  starts.insert(starts.begin(), Term(starts.front()));
  for (std::size_t power = 0; power < before.size(); ++power) {
    coefficients[power].insert(coefficients[power].begin(), before[power]);
  }
}

Term piece_at(const Term& x, Points starts) {
  const Points knots = starts.subspan(1);
  if (knots.empty() || !std::ranges::all_of(knots, &Term::is_number)) {
    Term passed;
    for (const Term& knot : knots) passed = passed + apply(Op::less_equal, knot, x);
    return passed;
  }
  if (x.is_number()) return runtime::search_table(x.number, numbers_of(knots));
  return {*x.graph, x.graph->apply(Op::search, x.expr, x.graph->table(numbers_of(knots)))};
}

Term entry_at(const Term& position, Points entries) {
  if (position.is_number()) return entries[static_cast<std::size_t>(position.number)];
  if (!std::ranges::all_of(entries, &Term::is_number)) return choice_among(apply(Op::no_event, position), entries, 0);
  if (std::ranges::all_of(entries, [&](const Term& entry) { return entry.number == entries[0].number; })) {
    return entries[0];
  }
  ExprGraph& graph = *position.graph;
  return {graph, graph.apply(Op::lookup, position.expr, graph.table(numbers_of(entries)))};
}

Term polynomial_at(const Term& x, Points coefficients) {
  Term sum;
  for (const Term& coefficient : std::views::reverse(coefficients)) sum = coefficient + (x * sum);
  return sum;
}

}  // namespace couplet::data
