#include "runtime/contact/contact_response.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

using Vector = ContactResponse::Vector;

/// An effect this much smaller than its cause, or than all else that goes on, is rounding.
constexpr double rounding = 1e-12;
/// Limits of friction have a corner where a contact's force is 0. So derivatives are taken where the contacts press
/// this many times harder than all else that goes on.
constexpr double dominance = 10;
/// A sum this much smaller than its terms has no digit left.
constexpr double cancellation = 16 * epsilon;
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

// With fresh factors, what is linear is solved to rounding.
void ContactResponse::solve_anew() {
  data_.evaluate(dynamics_.residuals().schedule());
  dynamics_.implicit_part().factor();
  solve();
}

void ContactResponse::solve_with(const Vector& forces, double scale) {
  for (std::size_t k = 0; k < members_.size(); ++k) values_[model_.contacts[members_[k]].applied] = scale * forces[k];
  solve();
}

void ContactResponse::linearize() {
  const auto unknowns = dynamics_.implicit_part().unknowns();
  if (!tangent_ || !std::ranges::equal(unknowns, implicit_, {}, &Newton::Unknown::slot)) {
    implicit_.resize(unknowns.size());
    std::ranges::transform(unknowns, implicit_.begin(), &Newton::Unknown::slot);
    std::vector<Slot> causes;
    std::vector<Slot> effects = rates_;
    for (const Contact& item : model_.contacts) {
      causes.push_back(item.applied);
      effects.insert(effects.end(), {item.acceleration, item.limit});
    }
    tangent_.emplace(model_, data_, dynamics_, std::move(causes), std::move(effects));
  }
  if (tangent_->prepare()) return;
  throw RunFailure{diagnostic_about(RunDiagnostic::Kind::singular, model_, values_, {tangent_->singular_slot()})};
}

/// The change of each slot, if these contacts' forces change by so much.
const std::vector<double>& ContactResponse::respond(std::span<const std::uint32_t> contacts, const Vector& forces) {
  Vector causes(model_.contacts.size());
  for (std::size_t k = 0; k < contacts.size(); ++k) causes[contacts[k]] = forces[k];
  std::ignore = tangent_->respond(causes);
  return tangent_->changes();
}

/// Whether the slot's change in the last response is only the rounding of the terms that it is made of.
bool ContactResponse::cancels(Slot slot) const {
  const std::vector<double>& changes = tangent_->changes();
  while (model_.is_target(slot)) {
    int terms = 0;
    double magnitude = 0;
    Slot source = no_slot;
    for_each_partial(model_.program, model_.row_of(slot), data_.partials.data(), [&](Slot input, double partial) {
      if (changes[input] == 0) return;
      ++terms;
      magnitude += std::abs(partial * changes[input]);
      source = input;
    });
    if (terms != 1) return std::abs(changes[slot]) <= cancellation * magnitude;
    slot = source;
  }
  return false;
}

/// By the force of one candidate. Adds those that it reaches to the group.
void ContactResponse::differentiate(std::size_t place, std::vector<std::size_t>& group) {
  Candidate& self = candidates_[place];
  const Contact& contact = model_.contacts[self.index];
  const std::vector<double>& changes = respond({&self.index, 1}, {1});
  const double effect = cancels(contact.acceleration) ? 0 : std::abs(changes[contact.acceleration]);
  self.accelerations.assign(candidates_.size(), 0);
  self.limits.assign(candidates_.size(), 0);
  for (std::size_t row = 0; row < candidates_.size(); ++row) {
    Candidate& other = candidates_[row];
    const Contact& item = model_.contacts[other.index];
    const bool moves = effect > 0 && std::abs(changes[item.acceleration]) > rounding * effect;
    const bool presses = std::abs(changes[item.limit]) > rounding;
    if (moves) self.accelerations[row] = changes[item.acceleration];
    if (presses) self.limits[row] = changes[item.limit];
    const bool belongs = moves || presses || other.index == self.index + contact.other_axis;
    if (belongs && !std::exchange(other.is_member, true)) group.push_back(row);
  }
}

/// Adds all that the group's forces reach, and leaves the derivatives with each member.
void ContactResponse::find_group(std::vector<std::size_t>& group) {
  double background = 1;
  for (const Candidate& candidate : candidates_) {
    background = std::max(background, std::abs(values_[model_.contacts[candidate.index].acceleration]));
  }
  for (std::size_t pressed = 0;;) {
    linearize();
    for (std::size_t next = 0; next < group.size(); ++next) differentiate(group[next], group);
    bool presses = false;
    for (; has_friction_ && pressed < group.size(); ++pressed) {
      const Candidate& member = candidates_[group[pressed]];
      const Contact& item = model_.contacts[member.index];
      const double effect = member.accelerations[group[pressed]];
      if (item.is_friction || effect == 0) continue;
      values_[item.applied] = dominance * background / std::abs(effect);
      presses = true;
    }
    if (!presses) return;
    solve();
  }
}

void ContactResponse::open(std::span<const std::uint32_t> candidates, std::span<const std::uint32_t> seeds) {
  candidates_.clear();
  std::vector<std::size_t> group;
  for (const std::uint32_t index : candidates) {
    const Contact& item = model_.contacts[index];
    const auto take = [&](Slot slot) { return std::exchange(values_[slot], 0); };
    candidates_.push_back({index, take(item.closed), take(item.direction), take(item.smoothing)});
    values_[item.applied] = values_[item.load == Contact::Load::inertia ? item.force : item.rate];
    if (!std::ranges::binary_search(seeds, index)) continue;
    candidates_.back().is_member = true;
    group.push_back(candidates_.size() - 1);
  }
  solve_anew();
  find_group(group);

  std::ranges::sort(group);
  members_.clear();
  delassus_ = limit_slopes_ = {group.size()};
  for (std::size_t column = 0; column < group.size(); ++column) {
    const Candidate& member = candidates_[group[column]];
    members_.push_back(member.index);
    for (std::size_t row = 0; row < group.size(); ++row) {
      delassus_(row, column) = member.accelerations[group[row]];
      limit_slopes_(row, column) = member.limits[group[row]];
    }
  }
  solve_with(Vector(members_.size()), 0);
  free_accelerations_ = read(&Contact::acceleration);
}

void ContactResponse::restore() {
  for (const Candidate& candidate : candidates_) {
    const Contact& item = model_.contacts[candidate.index];
    values_[item.closed] = candidate.closed;
    values_[item.direction] = candidate.direction;
    values_[item.smoothing] = candidate.smoothing;
    values_[item.applied] = 0;
  }
}

Vector ContactResponse::limits(const Vector& forces) {
  solve_with(forces, 1);
  return read(&Contact::limit);
}

/// The multiple of the impulses that, as forces, outweighs all else.
double ContactResponse::pressing_scale(const Vector& impulses) const {
  const double effect = largest(times(delassus_, impulses));
  return effect > 1e-100 ? dominance * std::max(1.0, largest(free_accelerations_)) / effect : 0;
}

Vector ContactResponse::impulse_limits(const Vector& impulses) {
  Vector result(members_.size());
  const double scale = pressing_scale(impulses);
  if (scale == 0) return result;
  solve_with(impulses, scale);
  linearize();
  const std::vector<double>& changes = respond(members_, impulses);
  for (std::size_t k = 0; k < result.size(); ++k) result[k] = changes[model_.contacts[members_[k]].limit];
  return result;
}

Vector ContactResponse::apply_impulses(const Vector& impulses) {
  const double scale = pressing_scale(impulses);
  if (scale == 0) return Vector(members_.size());
  solve_with(impulses, 0);
  const Vector expected = plus(read(&Contact::rate), 1, times(delassus_, impulses));
  const std::uint32_t count = model_.unknown_count;
  const auto slope = [&](const Vector& point) {
    std::ranges::copy(point, values_.begin());
    solve_with(impulses, scale);
    linearize();
    const std::vector<double>& changes = respond(members_, impulses);
    Vector result(count);
    std::ranges::transform(rates_, result.begin(), [&](Slot rate) { return changes[rate]; });
    return result;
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
