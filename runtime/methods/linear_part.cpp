#include "runtime/methods/linear_part.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

/// Only the order of magnitude of the largest eigenvalue is wanted.
constexpr int power_iterations = 8;
/// The steps of a mode have few different scales. Beyond so many, the oldest factors are dropped.
constexpr std::size_t most_factors = 8;

}  // namespace

// The power method on the sizes of the entries, which does not depend on the states' units.
LinearPart::LinearPart(const Mode& mode) : mode_(mode) {
  std::vector<double> vector(mode.state_count, 1);
  std::vector<double> image(mode.state_count);
  double growth = 0;
  for (int iteration = 0; iteration < power_iterations; ++iteration) {
    for (NodeId state = 0; state < mode.state_count; ++state) {
      image[state] = 0;
      for (auto k = mode.sums[state].begin; k < mode.sums[state].states_end; ++k)
        image[state] += std::abs(mode.terms[k].factor) * vector[mode.terms[k].node];
    }
    const double largest = image.empty() ? 0 : std::ranges::max(image);
    // The mean of two iterations, since for an oscillator the growth alternates between two values.
    stiffness_ = std::sqrt(largest * std::exchange(growth, largest));
    if (largest == 0) return;
    std::ranges::transform(image, vector.begin(), [&](double entry) { return entry / largest; });
  }
}

bool LinearPart::has_factors(double scale) const {
  return std::ranges::any_of(factors_, [&](const auto& known) { return known.first == scale; });
}

LinearSolver* LinearPart::factors(double scale) {
  for (const auto& [known, solver] : factors_) {
    if (known == scale) return solver.get();
  }
  SparseMatrix matrix;
  for (NodeId state = 0; state < mode_.state_count; ++state) {
    const std::size_t diagonal = matrix.values.size();
    matrix.pattern.add(state);
    matrix.values.push_back(1);
    for (auto k = mode_.sums[state].begin; k < mode_.sums[state].states_end; ++k) {
      const auto [column, entry] = mode_.terms[k];
      if (column == state) {
        matrix.values[diagonal] -= scale * entry;
        continue;
      }
      matrix.pattern.add(column);
      matrix.values.push_back(-scale * entry);
    }
    matrix.pattern.end_row();
  }
  auto solver = make_solver_for(mode_.state_count, matrix.values.size());
  if (!solver->factor(matrix)) solver.reset();
  if (factors_.size() == most_factors) factors_.erase(factors_.begin());
  return factors_.emplace_back(scale, std::move(solver)).second.get();
}

}  // namespace couplet::runtime
