#include "runtime/integrate/linear_part.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

constexpr int power_iterations = 8;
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
    stiffness_ = std::sqrt(largest * std::exchange(growth, largest));  // an oscillator alternates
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
  constexpr NodeId largest_dense_size = 24;
  auto solver = mode_.state_count <= largest_dense_size ? make_dense_solver() : make_sparse_solver();
  if (!solver->factor(matrix)) solver.reset();
  if (factors_.size() == most_factors) factors_.erase(factors_.begin());
  return factors_.emplace_back(scale, std::move(solver)).second.get();
}

void LinearPart::multiply(std::span<const double> vector, std::vector<double>& image) const {
  image.resize(vector.size());
  for (NodeId state = 0; state < vector.size(); ++state)
    image[state] = mode_.add_up(mode_.sums[state].begin, mode_.sums[state].states_end, vector.data());
}

// By the power method: the fastest mode soon rules the higher derivatives.
double LinearPart::split_transient(std::span<double> rates, std::span<const double> weights,
                                   std::vector<double>& amplitude) {
  multiply(rates, amplitude);
  for (int order = 2; order <= power_iterations; ++order) {
    multiply(amplitude, image_);
    std::size_t largest = 0;
    for (std::size_t k = 1; k < rates.size(); ++k) {
      if (std::abs(amplitude[k]) * weights[k] > std::abs(amplitude[largest]) * weights[largest]) largest = k;
    }
    const double eigenvalue = image_[largest] / amplitude[largest];
    if (!(eigenvalue < 0)) return 0;
    double scale = 1;
    for (int k = 0; k < order; ++k) scale /= eigenvalue;
    bool has_converged = true;
    for (std::size_t k = 0; k < rates.size(); ++k) {
      has_converged &= std::abs((image_[k] / eigenvalue - amplitude[k]) * scale) * weights[k] <= 1;
    }
    std::swap(amplitude, image_);
    if (!has_converged) continue;
    for (double& size : amplitude) size *= scale / eigenvalue;
    multiply(amplitude, image_);
    for (std::size_t k = 0; k < rates.size(); ++k) rates[k] -= image_[k];
    return eigenvalue;
  }
  return 0;
}

}  // namespace couplet::runtime
