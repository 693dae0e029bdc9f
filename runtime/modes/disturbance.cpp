#include "runtime/modes/disturbance.h"

#include <algorithm>

#include "runtime/core/time.h"
#include "runtime/modes/polynomial.h"

namespace couplet::runtime {
namespace {

/// While its argument moves by `small_share` of its reach, a function's slope changes by at most `slope_share` of the
/// sum of its slope and its value.
constexpr double small_share = 1e-3;
constexpr double slope_share = 4 * small_share;

}  // namespace

Disturbance disturbance_of(const Mode& mode, const Mode::Sum& sum, std::span<const Disturbance> nodes) {
  Disturbance total;
  for (auto k = sum.begin; k < sum.moving_end; ++k) {
    const auto [node, factor] = mode.terms[k];
    total.linear += factor * nodes[node].linear;
    total.remainder += std::abs(factor) * nodes[node].remainder;
  }
  return total;
}

void bound_disturbances(const Mode& mode, const double* table, std::size_t degree, double end,
                        std::span<const double> amplitudes, std::vector<Disturbance>& result) {
  using enum Mode::Recurrence::Kind;
  result.assign(mode.size, {});
  for (NodeId state = 0; state < mode.state_count; ++state) result[state].linear = amplitudes[state];
  const auto drift = [&](NodeId node) {
    const auto [low, high] = Polynomial{table + node, mode.size, degree}.range(end);
    return high - low;
  };
  const auto times = [](Disturbance given, double factor, double uncertainty) {
    return Disturbance{given.linear * factor, given.remainder * std::abs(factor) + given.size() * uncertainty};
  };
  const auto plus = [](Disturbance a, Disturbance b) {
    return Disturbance{a.linear + b.linear, a.remainder + b.remainder};
  };
  for (const auto [kind, target, a, b, c] : mode.recurrences) {
    if (kind == sum) {
      result[target] = disturbance_of(mode, mode.sums[a], result);
    } else if (kind == scaled) {
      result[target] = times(result[a], table[b], 0);
    } else if (kind == product) {
      result[target] =
          plus(times(result[a], table[b], drift(b) + result[b].size()), times(result[b], table[a], drift(a)));
    } else if (kind == quotient) {
      const double change = 2 * (drift(b) + result[b].size()) / std::abs(table[b]);
      const Disturbance above = plus(result[a], times(result[b], -table[target], drift(target)));
      result[target] = times(above, 1 / table[b], change / std::abs(table[b]));
    } else if (kind == function) {
      result[target] =
          times(result[a], table[b], drift(b) + slope_share * (std::abs(table[b]) + std::abs(table[target])));
    } else {
      result[target] = result[table[a] != 0 ? b : c];
    }
  }
  const auto is_far = [&](const Mode::Reach& reach) {
    return result[reach.node].size() > small_share * (reach.fixed > 0 ? reach.fixed : std::abs(table[reach.node]));
  };
  const auto is_near = [&](const Mode::Kink& kink) {
    const double size = result[kink.input].size();
    return size > 0 && std::abs(table[kink.input]) <= size + drift(kink.input);
  };
  if (std::ranges::any_of(mode.reaches, is_far) || std::ranges::any_of(mode.kinks, is_near))
    std::ranges::fill(result, Disturbance{0, infinity});
}

}  // namespace couplet::runtime
