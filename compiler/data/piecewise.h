#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/symbolic/expr_graph.h"

namespace couplet::data {

// Curves through the points of a table, as polynomials between knots.

/// A number, or an expression once a parameter or variable is part of it. Arithmetic on numbers leaves no trace in the
/// graph, so one formula serves a file of a million rows and a short table of parameters.
struct Term {
  Term(double value = 0) : number(value) {}
  Term(ExprGraph& owner, ExprId id);

  [[nodiscard]] bool is_number() const { return graph == nullptr; }
  ExprId in(ExprGraph& owner) const { return is_number() ? owner.constant(number) : expr; }

  double number = 0;
  ExprGraph* graph = nullptr;
  ExprId expr{};
};
using Terms = std::vector<Term>;

Term apply(Op op, const Term& a, const Term& b = {}, const Term& c = {});
inline Term operator+(const Term& a, const Term& b) { return apply(Op::add, a, b); }
inline Term operator-(const Term& a, const Term& b) { return apply(Op::subtract, a, b); }
inline Term operator*(const Term& a, const Term& b) { return apply(Op::multiply, a, b); }
inline Term operator/(const Term& a, const Term& b) { return apply(Op::divide, a, b); }

struct Method {
  enum class Kind : std::uint8_t { polynomial, smoothed_steps, quadratic_spline, cubic_spline, akima };
  Kind kind = Kind::polynomial;
  std::size_t degree = 1;  ///< Of a polynomial, which goes through that many points and one more.

  /// Whether two points may share a position.
  [[nodiscard]] bool allows_jumps() const { return kind == Kind::polynomial && degree <= 1; }
};

/// Each piece holds from its start to the next one's. The first and the last also hold beyond.
struct Pieces {
  Terms starts;
  std::vector<Terms> coefficients;  ///< For each power of the distance from the start, those of all pieces.

  /// Adds a straight line at either end: level at `first` and `last`, or else the tangents at the ends.
  void continue_straight(const Term& end, bool is_level, const Term& first, const Term& last);
};

/// Needs: at least two points, whose positions ascend. Cost: linear in the points.
Pieces fit(const Method& method, std::span<const Term> xs, std::span<const Term> ys);

/// The piece that `x` is in, from 0. The solver stops where that changes.
Term piece_at(const Term& x, std::span<const Term> starts);
/// One look-up if all entries are numbers, and otherwise a tree of choices.
Term entry_at(const Term& position, std::span<const Term> entries);
Term polynomial_at(const Term& x, std::span<const Term> coefficients);

}  // namespace couplet::data
