#pragma once

#include <functional>
#include <vector>

namespace couplet::runtime {

/// A cost and its constraints at one point.
struct Assessment {
  /// One local maximum of a function that must nowhere be above 0.
  struct Constraint {
    int function;
    double place;
    double value;
    std::vector<double> gradient;
  };
  double cost = 0;  ///< Infinite where the search must not go.
  std::vector<double> gradient;
  std::vector<Constraint> constraints;

  /// The largest constraint, or 0.
  [[nodiscard]] double violation() const;
  [[nodiscard]] bool is_feasible() const { return violation() <= feasibility_tolerance; }
  /// A feasible point by its cost, and any other by its violation.
  [[nodiscard]] bool is_better_than(const Assessment& other) const;

  static constexpr double feasibility_tolerance = 1e-7;
};

struct BoundedProblem {
  std::function<Assessment(const std::vector<double>& point, bool with_gradients)> assess;
  std::vector<double> lowest, highest;
};

/// The best point on the way to a local minimum, by sequential quadratic programming (Powell 1978).
///
/// Needs:    a few variables, a cost and constraints for which 1 is a large change, and a start of finite cost.
/// Promises: if the constraints cannot be met, a point that violates them little.
[[nodiscard]] std::vector<double> constrained_minimum(const BoundedProblem& problem, std::vector<double> start);

}  // namespace couplet::runtime
