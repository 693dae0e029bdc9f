#include "runtime/contact/contact_response.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

namespace couplet::runtime {
namespace {

using Vector = ContactResponse::Vector;

/// An impact that this many steps do not resolve has no result that could be trusted.
constexpr int most_impact_steps = 4096;
/// The jump of the states is integrated to this share of the tolerance, since the errors of many impacts add up.
constexpr double jump_tolerance_share = 0.1;

Vector plus(Vector sum, double factor, const Vector& term) {
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
  return sum;
}

/// The largest change of a gap's rate by these impulses, or 0 if that is too small to divide by.
double effect_of(const ContactResponse::Load& impulses) {
  constexpr double least_effect = 1e-100;
  const double effect = largest_magnitude(impulses.group->delassus.times(impulses.x));
  return effect > least_effect ? effect : 0;
}

std::vector<Vector> zeros_for(std::span<const ContactResponse::Load> loads) {
  std::vector<Vector> zeros;
  for (const ContactResponse::Load& load : loads) zeros.emplace_back(load.x.size());
  return zeros;
}

bool agree(const Vector& a, const Vector& b, Tolerance tolerance) {
  return std::ranges::equal(a, b, [&](double x, double y) {
    return std::abs(x - y) <= jump_tolerance_share * (tolerance.relative * std::abs(x) + tolerance.absolute);
  });
}

/// Integrates the jump of the states over the impulse, from 0 to 1, by the classical Runge-Kutta method with ever more
/// steps. Speeds change linearly, and work quadratically, so one step is usually exact.
template <class Slope>
std::optional<Vector> integrate(const Vector& start, Slope slope, Tolerance tolerance) {
  const Vector first_slope = slope(start);
  Vector coarse = plus(start, 1, first_slope);
  for (int steps = 1; steps <= most_impact_steps; steps *= 2) {
    const double h = 1.0 / steps;
    Vector x = start;
    for (int step = 0; step < steps; ++step) {
      const Vector k1 = step == 0 ? first_slope : slope(x);
      const Vector k2 = slope(plus(x, h / 2, k1));
      // The response to an impulse seldom depends on what it changes.
      if (steps == 1 && k2 == k1) return coarse;
      const Vector k3 = slope(plus(x, h / 2, k2));
      const Vector k4 = slope(plus(x, h, k3));
      x = plus(plus(plus(plus(x, h / 6, k1), h / 3, k2), h / 3, k3), h / 6, k4);
    }
    std::swap(x, coarse);
    const double absolute = tolerance.absolute * std::min(1.0, largest_magnitude(first_slope));
    if (agree(x, coarse, {tolerance.relative, absolute})) return coarse;
  }
  return std::nullopt;
}

}  // namespace

ContactResponse::ContactResponse(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance)
    : model_(model),
      data_(data),
      dynamics_(dynamics),
      tolerance_(tolerance),
      has_friction_(std::ranges::any_of(model.contacts, &Contact::is_friction)) {
  if (model.contacts.empty()) return;
  rates_ = model.explicit_rates;
  while (rates_.size() < model.unknown_count) rates_.push_back(model.rate_slot(static_cast<Slot>(rates_.size())));
  for (const StateGroup& group : model.groups) {
    for (std::size_t k = 0; k < group.candidates.size(); ++k) rates_[group.candidates[k]] = group.rates[k];
  }
  std::vector<Slot> slots;
  for (const Contact& item : model.contacts) {
    slots.insert(slots.end(),
                 {item.gap, item.rate, item.acceleration, item.force, item.restitution, item.limit, item.peak});
  }
  schedule_ = model.schedule(slots);
}

Vector ContactResponse::read(const ContactGroup& group, Slot Contact::* part) const {
  Vector result(group.members.size());
  for (std::size_t k = 0; k < result.size(); ++k) result[k] = values_[model_.contacts[group.members[k]].*part];
  return result;
}

void ContactResponse::solve() {
  Newton& newton = dynamics_.implicit_part();
  if (!newton.refine() && !newton.search()) throw RunFailure{dynamics_.explain_failure()};
  evaluate();
}

// With fresh factors, what is linear is solved to rounding.
void ContactResponse::solve_anew() {
  data_.evaluate(dynamics_.residuals().schedule());
  dynamics_.implicit_part().factor();
  solve();
}

void ContactResponse::set_forces(const Load& load, double scale) {
  for (std::size_t k = 0; k < load.x.size(); ++k) {
    values_[model_.contacts[load.group->members[k]].applied] = scale * load.x[k];
  }
}

void ContactResponse::release(std::span<const Load> loads) {
  for (const Load& load : loads) set_forces(load, 0);
  solve();
}

void ContactResponse::linearize() {
  const auto unknowns = dynamics_.implicit_part().unknowns();
  if (!tangent_ || !std::ranges::equal(unknowns, implicit_, {}, &Newton::Unknown::slot)) {
    implicit_ = slots_of(unknowns, &Newton::Unknown::slot);
    std::vector<Slot> causes;
    std::vector<Slot> effects = rates_;
    for (const Contact& item : model_.contacts) {
      causes.push_back(item.applied);
      effects.insert(effects.end(), {item.acceleration, item.force, item.limit});
    }
    tangent_.emplace(model_, data_, dynamics_, std::move(causes), std::move(effects));
  }
  if (tangent_->prepare()) return;
  throw RunFailure{diagnostic_about(RunDiagnostic::Kind::singular, model_, values_, {tangent_->singular_slot()})};
}

std::vector<Vector> ContactResponse::limits(std::span<const Load> forces) {
  for (const Load& load : forces) set_forces(load, 1);
  solve();
  std::vector<Vector> result;
  for (const Load& load : forces) result.push_back(read(*load.group, &Contact::limit));
  return result;
}

double ContactResponse::pressing_factor(const Load& impulses) {
  const double effect = effect_of(impulses);
  return effect > 0 ? dominance * std::max(1.0, largest_magnitude(impulses.group->free_accelerations)) / effect : 0;
}

/// The derivative of each slot in the direction of these impulses, taken as forces. It is taken where a multiple of
/// them outweighs all other loads, as in an impact.
const std::vector<double>& ContactResponse::respond_while_pressed(std::span<const Load> impulses) {
  Vector causes(model_.contacts.size());
  for (const Load& load : impulses) {
    const double factor = pressing_factor(load);
    set_forces(load, factor);
    for (std::size_t k = 0; factor > 0 && k < load.x.size(); ++k) causes[load.group->members[k]] = load.x[k];
  }
  solve();
  linearize();
  std::ignore = tangent_->respond(causes);
  return tangent_->changes();
}

std::vector<Vector> ContactResponse::impulse_limits(std::span<const Load> impulses) {
  std::vector<Vector> result = zeros_for(impulses);
  if (std::ranges::none_of(impulses, effect_of)) return result;
  const std::vector<double>& changes = respond_while_pressed(impulses);
  for (std::size_t k = 0; k < result.size(); ++k) {
    std::ranges::transform(impulses[k].group->members, result[k].begin(),
                           [&](std::uint32_t index) { return changes[model_.contacts[index].limit]; });
  }
  return result;
}

std::vector<Vector> ContactResponse::apply_impulses(std::span<const Load> impulses) {
  if (std::ranges::none_of(impulses, effect_of)) return zeros_for(impulses);
  release(impulses);
  std::vector<Vector> result;
  for (const auto& [group, x] : impulses)
    result.push_back(plus(read(*group, &Contact::rate), 1, group->delassus.times(x)));
  const std::uint32_t count = model_.unknown_count;
  const auto slope = [&](const Vector& point) {
    std::ranges::copy(point, values_.begin());
    const std::vector<double>& changes = respond_while_pressed(impulses);
    Vector rates(count);
    std::ranges::transform(rates_, rates.begin(), [&](Slot rate) { return changes[rate]; });
    return rates;
  };
  const Vector start(values_.begin(), values_.begin() + count);
  const std::optional<Vector> found =
      integrate(start, slope, {std::max(tolerance_.relative, rounding), tolerance_.absolute});
  if (!found) {
    throw RunFailure{contact_fault(RunDiagnostic::Kind::contacts_jam, model_, values_, impulses[0].group->members[0])};
  }
  const Vector& end = *found;
  // What has been stopped is exactly still.
  for (Slot k = 0; k < count; ++k) values_[k] = std::abs(end[k]) > rounding * std::abs(start[k]) ? end[k] : 0;
  release(impulses);
  for (std::size_t k = 0; k < result.size(); ++k)
    result[k] = plus(read(*impulses[k].group, &Contact::rate), -1, result[k]);
  return result;
}

}  // namespace couplet::runtime
