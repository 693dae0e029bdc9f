#include "runtime/modes/truncation.h"

#include "runtime/modes/polynomial.h"

namespace couplet::runtime {
namespace {

/// Bounds for the product of two series, from the magnitudes of their terms.
struct Product {
  double left = 0, right = 0;  ///< The sums of all terms.
  double beyond = 0;           ///< The sum of the products of terms that are past the degree.
};

}  // namespace

void bound_truncation(const Mode& mode, const double* table, std::size_t degree, double end,
                      std::vector<double>& tails) {
  using enum Mode::Recurrence::Kind;
  tails.resize(mode.size);
  std::fill_n(tails.begin(), mode.time_node() + 1, 0.0);
  std::array<double, Polynomial::highest_degree + 1> powers{1};
  for (std::size_t k = 1; k <= degree; ++k) powers[k] = powers[k - 1] * end;
  const auto multiply = [&](NodeId a, NodeId b) {
    Product result{std::abs(table[a])};
    for (std::size_t k = 1, other = degree; k <= degree; ++k, --other) {
      const double term = std::abs(table[k * mode.size + a]) * powers[k];
      result.left += term;
      result.right += std::abs(table[other * mode.size + b]) * powers[other];
      result.beyond += term * result.right;
    }
    result.right += std::abs(table[b]);
    return result;
  };
  for (const auto [kind, target, a, b, c] : mode.recurrences) {
    if (kind == sum) {
      tails[target] = truncation_of(mode, mode.sums[a], tails);
    } else if (kind == scaled) {
      tails[target] = tails[a] * std::abs(table[b]);
    } else if (kind == product) {
      const auto [left, right, beyond] = multiply(a, b);
      tails[target] = beyond + left * tails[b] + (right + tails[b]) * tails[a];
    } else if (kind == quotient) {
      // The divisor's reach keeps it above half of its start.
      const auto [left, right, beyond] = multiply(b, target);
      tails[target] = 2 * (tails[a] + beyond + right * tails[b]) / std::abs(table[b]);
    } else if (kind == function) {
      // Its slope stays near the first terms of its series, within the argument's reach.
      const auto [left, right, beyond] = multiply(a, b);
      tails[target] = beyond + (right + tails[a] * (1 + std::abs(table[target]))) * tails[a];
    } else {
      tails[target] = tails[table[a] != 0 ? b : c];
    }
  }
}

}  // namespace couplet::runtime
