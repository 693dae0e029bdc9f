#include "tools/fit/uncertainty.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/graph/disjoint_sets.h"

namespace couplet::fitting {
namespace {

/// A value takes part in the changes that have no effect if its share in them is this large. Less may be an error of
/// the Jacobian.
constexpr double least_part = 1e-3;
constexpr double strong_correlation = 0.99;

}  // namespace

Uncertainty uncertainty_of(const LeastSquaresProblem& problem, const Minimum& minimum, double precision) {
  const std::size_t count = minimum.point.size();
  Uncertainty result{Vector(count, NAN), Columns(count, Vector(count, NAN))};
  std::vector<bool> is_confounded(count);
  graph::DisjointSets groups(count);

  // With columns of length 1, a small singular value tells of dependence and not of units.
  const Columns factor = triangular_factor(minimum.at.jacobian);
  std::vector<graph::Index> places;
  Vector lengths;
  Columns columns;
  for (graph::Index k = 0; k < count; ++k) {
    if (minimum.bounds[k] != 0) continue;
    const double length = length_of(factor[k]);
    if (length * scale_of(minimum.point[k], problem.ranges[k]) <= problem.noise) {
      is_confounded[k] = true;
      result.standard_errors[k] = HUGE_VAL;
      continue;
    }
    places.push_back(k);
    lengths.push_back(length);
    for (double& entry : columns.emplace_back(factor[k])) entry /= length;
  }
  const SingularValues parts = singular_values(columns);
  const auto rank =
      static_cast<std::size_t>(std::ranges::count_if(parts.values, [&](double value) { return value > precision; }));
  result.degrees_of_freedom = minimum.at.residuals.size() - std::min(rank, minimum.at.residuals.size());
  const double variance = result.degrees_of_freedom > 0
                              ? minimum.at.sum_of_squares() / static_cast<double>(result.degrees_of_freedom)
                              : NAN;

  Columns covariance(places.size(), Vector(places.size()));
  Columns null_space = covariance;  // the projection on it
  for (std::size_t part = 0; part < places.size(); ++part) {
    const Vector& unit = parts.right[part];
    const double weight = part < rank ? 1 / (parts.values[part] * parts.values[part]) : 1;
    for (std::size_t a = 0; a < places.size(); ++a) {
      for (std::size_t b = 0; b < places.size(); ++b)
        (part < rank ? covariance : null_space)[a][b] += weight * unit[a] * unit[b];
    }
  }
  const auto is_free = [&](std::size_t a) { return null_space[a][a] > least_part * least_part; };
  for (std::size_t a = 0; a < places.size(); ++a) {
    result.standard_errors[places[a]] = is_free(a) ? HUGE_VAL : std::sqrt(variance * covariance[a][a]) / lengths[a];
  }
  const auto is_vague = [&](std::size_t a) {
    return result.standard_errors[places[a]] > std::abs(minimum.point[places[a]]);
  };
  for (std::size_t a = 0; a < places.size(); ++a) {
    for (std::size_t b = 0; b < places.size(); ++b) {
      const Columns& source = is_free(a) && is_free(b) ? null_space : covariance;
      const double correlation = source[a][b] / std::sqrt(source[a][a] * source[b][b]);
      if (is_free(a) != is_free(b)) continue;
      result.correlation[places[a]][places[b]] = std::clamp(correlation, -1.0, 1.0);
      const bool are_tied = is_free(a) ? std::abs(correlation) > least_part
                                       : std::abs(correlation) > strong_correlation && is_vague(a) && is_vague(b);
      if (a == b || !are_tied) continue;
      is_confounded[places[a]] = true;
      groups.join(places[a], places[b]);
    }
  }
  std::map<graph::Index, std::vector<std::size_t>> members;
  for (graph::Index k = 0; k < count; ++k) {
    if (is_confounded[k]) members[groups.find(k)].push_back(k);
  }
  for (auto& [first, group] : members) result.confounded.push_back(std::move(group));
  return result;
}

}  // namespace couplet::fitting
