#include "runtime/analyses/instability.h"

#include <algorithm>
#include <complex>
#include <utility>

#include "runtime/analyses/linearize.h"
#include "runtime/analyses/sampled_poles.h"
#include "runtime/core/diagnostic.h"
#include "runtime/spectrum/eigenvalues.h"

namespace couplet::runtime {
namespace {

/// Rounding moves a double pole by the square root of its errors.
constexpr double pole_noise = 1e-7;

using Poles = std::vector<std::complex<double>>;

/// Rounding may scatter the poles of a continuum to either side of 0.
void drop_slowest(Poles& poles, std::size_t count) {
  std::ranges::sort(poles, {}, [](std::complex<double> pole) { return std::abs(pole); });
  poles.erase(poles.begin(), poles.begin() + std::min(poles.size(), count));
}

Poles poles_at(const Model& model, std::vector<double> point, const SlowPoles& slow) {
  if (!model.starts.empty()) {
    Poles all = sampled_poles(model, std::move(point));
    // A state that only a `reinit` moves looks free to the Jacobian, but is not.
    const auto sets_state = [](const WhenBranch& branch) { return !branch.reinits.empty(); };
    if (std::ranges::none_of(model.branches, sets_state)) drop_slowest(all, slow.count);
    return all;
  }
  const Linearization found = linearize(model, std::move(point), {});
  if (!found.kinks.empty()) return {};
  Poles all = eigenvalues(found.a);
  // A closed contact has poles at 0 too, which the linear model leaves out.
  const auto is_closed = [&](const Contact& contact) { return found.values[contact.closed] != 0; };
  const std::size_t pinned = 2 * std::ranges::count_if(model.contacts, is_closed);
  drop_slowest(all, slow.count - std::min(slow.count, pinned));
  all.insert(all.end(), slow.values.begin(), slow.values.end());
  return all;
}

}  // namespace

std::optional<double> growth_rate(const Model& model, std::vector<double> point, const SlowPoles& slow) {
  std::optional<double> fastest;
  try {
    for (const std::complex<double> pole : poles_at(model, std::move(point), slow)) {
      if (pole.real() > pole_noise * std::abs(pole)) fastest = std::max(fastest.value_or(0), pole.real());
    }
  } catch (const NoLinearModel&) {
    return std::nullopt;
  } catch (const RunFailure&) {
    return std::nullopt;
  }
  return fastest;
}

}  // namespace couplet::runtime
