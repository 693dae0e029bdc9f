#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <vector>

/// Where two tables over time differ; see docs/data.md.
namespace couplet::compare {

/// A column without its gaps. Its times never fall.
struct Trace {
  std::vector<double> times;
  std::vector<double> values;

  /// On the straight line between its rows, and after any jump. NaN outside them.
  [[nodiscard]] double at(double time) const;
};

/// One variable in both tables, and in one unit.
struct TracePair {
  std::string name;
  std::string unit;
  Trace result;
  Trace reference;
};

struct Tolerances {
  /// Of the reference's range. Two results may each err by half of the default.
  double relative = 2e-3;
  double absolute = 0;
  double time = 0;  ///< By how much a value may come early or late.
  double start = -std::numeric_limits<double>::infinity();
  double stop = std::numeric_limits<double>::infinity();
};

struct Verdict {
  double allowed = 0;
  Trace differences;  ///< The result less the reference, at each row that was compared.
  double largest = 0;
  double largest_at = std::numeric_limits<double>::quiet_NaN();
  double root_mean_square = 0;
  std::size_t rows_outside = 0;
  std::optional<double> first_outside;
  /// The first row of the reference that lies before the result's first or after its last.
  std::optional<double> first_uncovered;
  bool is_interpolated = false;  ///< A row that lies outside has no partner at its own time.

  [[nodiscard]] bool agrees() const { return rows_outside == 0 && !first_uncovered && !differences.times.empty(); }
};

/// Compares at the rows of the trace that has fewer, since the other can be interpolated better.
///
/// Cost: linear in the rows, whatever the tolerance in time.
[[nodiscard]] Verdict judge(const TracePair& pair, const Tolerances& tolerances);

}  // namespace couplet::compare
