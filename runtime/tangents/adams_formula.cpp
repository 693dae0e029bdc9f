#include "runtime/tangents/adams_formula.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace couplet::runtime {
namespace {

/// Gauss's rule on the step, which is exact up to the degree 7.
constexpr std::array<double, 4> gauss_nodes{0.0694318442029737, 0.3300094782075719, 0.6699905217924281,
                                            0.9305681557970263};
constexpr std::array<double, 4> gauss_weights{0.1739274225687269, 0.3260725774312731, 0.3260725774312731,
                                              0.1739274225687269};

/// With even steps and all nodes, the error weights add up to 0.9 in size, and that of the step's end is 0.014.
constexpr double most_noise_gain = 3;
constexpr double least_weight_of_end = 2e-3;

}  // namespace

// By Newton's form of the polynomial through the slopes: each node adds a divided difference, times the integral of a
// product.
AdamsFormula::AdamsFormula(std::span<const double> earlier) {
  std::array<double, most_nodes> nodes{1, 0};
  std::array<double, most_nodes> divisors{1, -1};
  std::array<double, gauss_nodes.size()> products{};
  std::ranges::transform(gauss_nodes, gauss_weights, products.begin(),
                         [](double at, double weight) { return weight * (at - 1); });
  for (const double node : earlier.first(std::min(earlier.size(), most_nodes - 2))) {
    double integral = 0;
    for (std::size_t k = 0; k < products.size(); ++k) integral += products[k] *= gauss_nodes[k] - nodes[count - 1];
    nodes[count] = node;
    divisors[count] = 1;
    for (std::size_t k = 0; k < count; ++k) {
      divisors[k] *= nodes[k] - node;
      divisors[count] *= node - nodes[k];
    }
    std::array<double, most_nodes> added{};
    double gain = 0;
    for (std::size_t k = 0; k <= count; ++k) gain += std::abs(added[k] = integral / divisors[k]);
    if (gain > most_noise_gain || std::abs(added[0]) < least_weight_of_end) return;
    error_weights = added;
    std::ranges::transform(weights, added, weights.begin(), std::plus{});
    ++count;
  }
}

}  // namespace couplet::runtime
