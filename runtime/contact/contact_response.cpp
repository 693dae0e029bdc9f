#include "runtime/contact/contact_response.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

namespace couplet::runtime {
namespace {

using Vector = ContactResponse::Vector;

/// An effect this much smaller than its cause, or than all else that goes on, is rounding.
constexpr double rounding = 1e-12;
/// Above the first of these forces, an effect may be mere rounding of the force, and must prove to be in proportion.
constexpr double large_probe_force = 1e15;
constexpr double largest_probe_force = 1e90;
constexpr double proportion_tolerance = 1e-9;
/// An impact that this many steps do not resolve has no result that could be trusted.
constexpr int most_impact_steps = 4096;

double largest(const Vector& numbers) {
  double result = 0;
  for (const double number : numbers) result = std::max(result, std::abs(number));
  return result;
}

Vector plus(Vector sum, double factor, const Vector& term) {
  for (std::size_t k = 0; k < sum.size(); ++k) sum[k] += factor * term[k];
  return sum;
}

Vector slope_between(const Vector& from, const Vector& to, double distance) {
  return plus(Vector(from.size()), 1 / distance, plus(to, -1, from));
}

Vector times(const SquareMatrix& matrix, const Vector& vector) {
  Vector product(matrix.size);
  for (std::size_t row = 0; row < matrix.size; ++row) {
    for (std::size_t column = 0; column < matrix.size; ++column) product[row] += matrix(row, column) * vector[column];
  }
  return product;
}

bool agree(const Vector& a, const Vector& b, Tolerance tolerance) {
  return std::ranges::equal(a, b, [&](double x, double y) {
    return std::abs(x - y) <= 0.1 * (std::max(tolerance.relative, rounding) * std::abs(x) + tolerance.absolute);
  });
}

/// From 0 to 1, by the classical Runge-Kutta method with ever more steps. Speeds change linearly, and work
/// quadratically, so one step is usually exact.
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
      const Vector k3 = slope(plus(x, h / 2, k2));
      const Vector k4 = slope(plus(x, h, k3));
      x = plus(plus(plus(plus(x, h / 6, k1), h / 3, k2), h / 3, k3), h / 6, k4);
    }
    std::swap(x, coarse);
    const double absolute = tolerance.absolute * std::min(1.0, largest(first_slope));
    if (agree(x, coarse, {tolerance.relative, absolute})) return coarse;
  }
  return std::nullopt;
}

}  // namespace

ContactResponse::ContactResponse(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance)
    : model_(model), data_(data), dynamics_(dynamics), tolerance_(tolerance), probe_forces_(model.contacts.size(), 1) {
  std::vector<Slot> slots;
  for (const Contact& item : model.contacts) {
    slots.insert(slots.end(),
                 {item.gap, item.rate, item.acceleration, item.force, item.restitution, item.limit, item.peak});
  }
  schedule_ = model.schedule(slots);
}

Vector ContactResponse::read(Slot Contact::* part) const {
  Vector result(members_.size());
  for (std::size_t k = 0; k < result.size(); ++k) result[k] = values_[model_.contacts[members_[k]].*part];
  return result;
}

void ContactResponse::solve() {
  Newton& newton = dynamics_.implicit_part();
  if (!newton.refine() && !newton.search()) throw RunFailure{dynamics_.explain_failure()};
  evaluate();
}

// With fresh factors, what is linear is solved to rounding. Only then can redundant contacts be told from others.
void ContactResponse::solve_anew() {
  dynamics_.residuals().schedule().evaluate(values_.data());
  dynamics_.implicit_part().factor();
  solve();
}

void ContactResponse::solve_with(const Vector& forces, double scale) {
  for (std::size_t k = 0; k < members_.size(); ++k) values_[model_.contacts[members_[k]].applied] = scale * forces[k];
  solve();
}

/// Adds the candidates that are new to the group to `reached`.
void ContactResponse::probe(std::size_t place, double background, std::vector<std::size_t>& reached) {
  Candidate& self = candidates_[place];
  const Contact& contact = model_.contacts[self.index];
  const double base = values_[contact.applied];
  // The force must be large enough for its effect to stand out from the rounding of the rest.
  double force = probe_forces_[self.index];
  double effect = 0;
  const auto effect_of = [&](double extra) {
    values_[contact.applied] = base + extra;
    solve();
    return std::abs(values_[contact.acceleration] - self.acceleration);
  };
  while (true) {
    effect = effect_of(force);
    if (effect >= background || force >= largest_probe_force) break;
    force = std::min(largest_probe_force, force * std::min(1e6, 10 * background / effect));
  }
  if (force > large_probe_force && effect >= background) {
    const double ratio = effect_of(std::numbers::sqrt3 * force) / effect;
    effect = std::abs(ratio - std::numbers::sqrt3) < proportion_tolerance ? effect_of(force) : 0;
  }
  values_[contact.applied] = base;
  probe_forces_[self.index] = effect >= background && effect < 1e6 * background ? force : 1;
  self.effects.assign(candidates_.size(), 0);
  if (!(effect >= background)) return;
  for (std::size_t row = 0; row < candidates_.size(); ++row) {
    Candidate& other = candidates_[row];
    const Contact& item = model_.contacts[other.index];
    const double change = values_[item.acceleration] - other.acceleration;
    const bool moves = std::abs(change) > rounding * effect;
    if (moves) self.effects[row] = change / force;
    const bool presses = std::abs(values_[item.limit] - other.limit) > rounding * (force + other.limit);
    if ((moves || presses) && !std::exchange(other.is_member, true)) reached.push_back(row);
  }
}

void ContactResponse::open(std::span<const std::uint32_t> candidates, std::span<const std::uint32_t> seeds) {
  candidates_.clear();
  std::vector<std::size_t> reached;
  for (const std::uint32_t index : candidates) {
    const Contact& item = model_.contacts[index];
    candidates_.push_back({index, std::exchange(values_[item.closed], 0), std::exchange(values_[item.direction], 0)});
    values_[item.applied] = values_[item.force];
    if (!std::ranges::binary_search(seeds, index)) continue;
    candidates_.back().is_member = true;
    reached.push_back(candidates_.size() - 1);
  }
  solve_anew();
  double background = 1;
  for (Candidate& candidate : candidates_) {
    candidate.acceleration = values_[model_.contacts[candidate.index].acceleration];
    candidate.limit = values_[model_.contacts[candidate.index].limit];
    background = std::max(background, std::abs(candidate.acceleration));
  }
  for (std::size_t next = 0; next < reached.size(); ++next) probe(reached[next], background, reached);

  std::ranges::sort(reached);
  members_.clear();
  delassus_ = {reached.size()};
  for (std::size_t column = 0; column < reached.size(); ++column) {
    const Candidate& member = candidates_[reached[column]];
    members_.push_back(member.index);
    for (std::size_t row = 0; row < reached.size(); ++row) delassus_(row, column) = member.effects[reached[row]];
  }
  solve_with(Vector(members_.size()), 0);
  free_accelerations_ = read(&Contact::acceleration);
}

void ContactResponse::restore() {
  for (const Candidate& candidate : candidates_) {
    const Contact& item = model_.contacts[candidate.index];
    values_[item.closed] = candidate.closed;
    values_[item.direction] = candidate.direction;
    values_[item.applied] = 0;
  }
}

Vector ContactResponse::limits(const Vector& forces) {
  solve_with(forces, 1);
  return read(&Contact::limit);
}

/// How many times the impulses, as forces, have an effect that stands out.
double ContactResponse::force_scale(const Vector& impulses) const {
  const double effect = largest(times(delassus_, impulses));
  return effect > 1e-100 ? 10 * std::max(1.0, largest(free_accelerations_)) / effect : 0;
}

Vector ContactResponse::impulse_limits(const Vector& impulses) {
  const double scale = force_scale(impulses);
  if (scale == 0) return Vector(members_.size());
  solve_with(impulses, scale);
  const Vector pressed = read(&Contact::limit);
  return slope_between(limits(Vector(members_.size())), pressed, scale);
}

Vector ContactResponse::apply_impulses(const Vector& impulses) {
  const double scale = force_scale(impulses);
  if (scale == 0) return Vector(members_.size());
  solve_with(impulses, 0);
  const Vector expected = plus(read(&Contact::rate), 1, times(delassus_, impulses));
  const std::uint32_t count = model_.unknown_count;
  const auto rates = [&](double factor) {
    solve_with(impulses, factor);
    dynamics_.update_rates();
    return Vector(values_.begin() + count, values_.begin() + 2 * count);
  };
  const auto slope = [&](const Vector& point) {
    std::ranges::copy(point, values_.begin());
    const Vector pushed = rates(scale);
    return slope_between(rates(0), pushed, scale);
  };
  const Vector start(values_.begin(), values_.begin() + count);
  const std::optional<Vector> found = integrate(start, slope, tolerance_);
  if (!found) throw RunFailure{contact_fault(RunDiagnostic::Kind::contacts_jam, model_, values_, members_[0])};
  const Vector& end = *found;
  // What has been stopped is exactly still.
  for (Slot k = 0; k < count; ++k) values_[k] = std::abs(end[k]) > rounding * std::abs(start[k]) ? end[k] : 0;
  solve_with(impulses, 0);
  return plus(read(&Contact::rate), -1, expected);
}

}  // namespace couplet::runtime
