#include "runtime/analyses/instability.h"

#include <algorithm>
#include <complex>
#include <utility>

#include "runtime/analyses/linearize.h"
#include "runtime/core/diagnostic.h"

namespace couplet::runtime {
namespace {

/// An error in the point moves a double pole by its square root.
constexpr double pole_noise = 1e-4;

std::vector<std::complex<double>> poles_at(const Model& model, std::vector<double> point) {
  Linearization found;
  try {
    found = linearize(model, std::move(point), {});
  } catch (const NoLinearModel&) {
    return {};
  } catch (const RunFailure&) {
    return {};
  }
  if (!found.kinks.empty() || !found.held_signals.empty()) return {};
  LinearModel system;
  system.states.resize(found.a.size());
  system.a = std::move(found.a);
  system.b = std::move(found.b);
  return poles(system);
}

}  // namespace

std::optional<double> growth_rate(const Model& model, std::vector<double> point, bool is_isolated) {
  const std::vector<std::complex<double>> all = poles_at(model, std::move(point));
  // Only a continuum has poles at 0, whose noise scales with the other poles. Elsewhere a slow pole counts.
  const double least_size = is_isolated || all.empty() ? 0 : std::abs(all.back());
  std::optional<double> fastest;
  for (const std::complex<double> pole : all) {
    if (pole.real() > pole_noise * std::max(std::abs(pole), least_size)) {
      fastest = std::max(fastest.value_or(0), pole.real());
    }
  }
  return fastest;
}

}  // namespace couplet::runtime
