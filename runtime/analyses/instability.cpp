#include "runtime/analyses/instability.h"

#include <algorithm>
#include <complex>
#include <utility>

#include "runtime/analyses/eigenvalues.h"
#include "runtime/analyses/linearize.h"
#include "runtime/analyses/sampled_poles.h"
#include "runtime/core/diagnostic.h"

namespace couplet::runtime {
namespace {

/// Rounding moves a double pole by the square root of its errors.
constexpr double pole_noise = 1e-7;

std::vector<std::complex<double>> poles_at(const Model& model, std::vector<double> point, const SlowPoles& slow) {
  if (!model.starts.empty()) return sampled_poles(model, std::move(point));
  const Linearization found = linearize(model, std::move(point), {});
  if (!found.kinks.empty()) return {};
  std::vector<std::complex<double>> all = eigenvalues(found.a);
  // A closed contact has such poles too, which the linear model leaves out.
  const auto is_closed = [&](const Contact& contact) { return found.values[contact.closed] != 0; };
  const std::size_t pinned = 2 * std::ranges::count_if(model.contacts, is_closed);
  all.erase(all.begin(), all.begin() + std::min(all.size(), slow.count - std::min(slow.count, pinned)));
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
