#include "runtime/analyses/sampled_poles.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "runtime/analyses/instability.h"
#include "runtime/analyses/sampled_maps.h"
#include "runtime/control/matrices.h"
#include "runtime/spectrum/eigenvalues.h"

namespace couplet::runtime {
namespace {

/// The rounding of the map over one period, after many products. A growth below it is none.
constexpr double least_growth = 1e-12;

}  // namespace

std::vector<std::complex<double>> sampled_poles(const Model& model, std::vector<double> point) {
  SampledMaps maps(model, point, most_states_for_stability);
  const std::vector<Tick> ticks = ticks_in_period(model, maps.clocks(), std::move(point));
  if (maps.coordinates().empty() || ticks.empty()) return {};

  std::map<std::vector<std::size_t>, Matrix> jumps;
  Flows flows(maps.generator());
  Matrix whole = zero_matrix(maps.coordinates().size(), maps.coordinates().size());
  double period = 0;
  for (const Tick& tick : ticks) {
    const auto [jump, is_new] = jumps.try_emplace(tick.clocks);
    if (is_new) {
      const auto [catch_up, rest] = maps.tick(tick.among(maps.clocks()));
      jump->second = shifted(product(rest, catch_up), -1);
    }
    whole = followed_by(followed_by(whole, flows.over(tick.wait)), jump->second);
    period += tick.wait;
  }
  if (!maps.kinks().empty()) return {};
  // Only a mode that grows far faster than the clocks tick overflows, and then they cannot bear on it.
  if (!std::isfinite(row_norm(whole))) return eigenvalues(maps.generator());

  std::vector<std::complex<double>> poles = eigenvalues(whole);
  for (std::complex<double>& pole : poles) {
    const double growth = std::log1p(std::max(-1.0, 2 * pole.real() + std::norm(pole))) / 2;
    pole = {std::abs(growth) <= least_growth ? 0 : growth / period, std::arg(1.0 + pole) / period};
  }
  return poles;
}

}  // namespace couplet::runtime
