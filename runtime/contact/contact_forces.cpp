// The part of `Contacts` that finds the impulses and the forces of contacts that act together.

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/contact/contacts.h"

namespace couplet::runtime {
namespace {

/// Friction that has reached its limit is given this much less, so that rounding cannot let it hold on.
constexpr double giving_way = 1 - 1e-8;
/// The rounding that sharing out a load may leave, as a fraction of the largest force or acceleration.
constexpr double load_rounding = 1e-7;
/// The binary digits to which a rebound is cut back: as many as the tightest tolerance asks for.
constexpr int rebound_digits = 44;

bool agree(const std::vector<double>& a, const std::vector<double>& b, double allowed) {
  return std::ranges::equal(a, b, [&](double x, double y) { return std::abs(x - y) <= allowed; });
}

double largest(const std::vector<double>& numbers) {
  return std::abs(*std::ranges::max_element(numbers, {}, [](double number) { return std::abs(number); }));
}

}  // namespace

void Contacts::open(Indices candidates, const Indices& seeds) {
  std::ranges::stable_partition(candidates, [&](std::uint32_t index) { return is_closed(index); });
  opened_ = modes();
  response_.open(candidates, seeds);
  margins_.share_speed(response_.members(), response_.delassus());
  for (std::size_t k = 0; k < response_.members().size(); ++k) {
    const std::uint32_t index = response_.members()[k];
    const double free = response_.free_accelerations()[k];
    records_[index].pressing = std::max(records_[index].pressing, contact(index).is_friction ? std::abs(free) : -free);
    if (response_.delassus()(k, k) < 0) throw failure(RunDiagnostic::Kind::contact_pulls, index);
  }
}

RunFailure Contacts::explain_jam() const {
  for (std::size_t k = 0; k < response_.members().size(); ++k) {
    const std::uint32_t index = response_.members()[k];
    if (response_.delassus()(k, k) == 0 && !contact(index).is_friction) {
      return failure(RunDiagnostic::Kind::contact_powerless, index);
    }
  }
  return failure(RunDiagnostic::Kind::contacts_jam, response_.members()[0]);
}

// Friction that reverses a slip can make Newton's law add energy. The rebounds then shrink until it does not.
Contacts::Vector Contacts::without_gain(const Vector& rates, const Vector& offsets) {
  const Indices& members = response_.members();
  const auto is_friction = [&](std::uint32_t index) { return contact(index).is_friction; };
  if (offsets == rates || std::ranges::none_of(members, is_friction)) return offsets;
  GroupSolver group(model_, response_, GroupSolver::Unknowns::impulses, margins_[members[0]].speed);
  const auto blend = [&](double share) {
    Vector result(rates.size());
    for (std::size_t k = 0; k < result.size(); ++k) result[k] = std::lerp(rates[k], offsets[k], share);
    return result;
  };
  const auto gains = [&](double share) {
    const Vector aims = blend(share);
    if (!group.solve(aims, Vector(aims.size(), 1))) return false;
    double work = 0;
    double work_of_friction = 0;
    for (std::size_t k = 0; k < aims.size(); ++k) {
      const double after = group.row_value(k) - aims[k] + rates[k];
      const double term = group.x()[k] * (rates[k] + after) / 2;
      work += term;
      if (is_friction(members[k])) work_of_friction += term;
    }
    return work > 0 && work_of_friction > 0;
  };
  if (!gains(1)) return offsets;
  double share = 0;
  for (int digit = 1; digit <= rebound_digits; ++digit) {
    if (const double more = share + std::ldexp(1, -digit); !gains(more)) share = more;
  }
  return blend(share);
}

/// `offsets` are the rates, less what each must at least become.
bool Contacts::try_impulses(const Vector& offsets) {
  const Vector start(values_.begin(), values_.begin() + model_.unknown_count);
  const double margin = margins_[response_.members()[0]].speed;
  const double allowed = 10 * tolerance_.relative * largest(offsets) + 100 * margin;
  GroupSolver group(model_, response_, GroupSolver::Unknowns::impulses, margin);
  // The response may itself change with the speeds on the way. What it misses by is made up for in the next try.
  Vector aims = offsets;
  for (int attempt = 0; attempt < 30; ++attempt) {
    if (!group.solve(aims, Vector(offsets.size(), 1))) break;
    Vector corrected = response_.apply_impulses(group.x());
    std::ranges::transform(corrected, offsets, corrected.begin(), std::plus{});
    if (agree(std::exchange(aims, corrected), corrected, allowed)) {
      for (std::size_t k = 0; k < offsets.size(); ++k) records_[response_.members()[k]].impulse += group.x()[k];
      return true;
    }
    std::ranges::copy(start, values_.begin());
  }
  return false;
}

// Newton's law of restitution, for all contacts that touch and are not parting: none pulls, and none is left closing.
// If the impacts `collapse`, the parting ones count too, and only the fully elastic ones rebound.
bool Contacts::strike(bool collapses) {
  const Indices closing = those([&](std::uint32_t index) { return is_closing(index); });
  if (closing.empty()) return false;
  open(those([&](std::uint32_t index) { return touches(index) && (collapses || !is_parting(index)); }), closing);
  const Vector rates = response_.read(&Contact::rate);
  Vector offsets = rates;
  for (std::size_t k = 0; k < rates.size(); ++k) {
    const std::uint32_t index = response_.members()[k];
    records_[index].is_decided = false;
    records_[index].force_slack = records_[index].acceleration_slack = 0;
    records_[index].struck = true;
    if (!std::ranges::binary_search(closing, index)) continue;
    const double restitution = value(index, &Contact::restitution);
    if (!(restitution >= 0 && restitution <= 1)) throw failure(RunDiagnostic::Kind::bad_restitution, index);
    const bool rebounds = -restitution * rates[k] > resting_speed(index) && (!collapses || restitution == 1);
    if (rebounds) offsets[k] += restitution * rates[k];
    if (-rates[k] <= resting_speed(index)) continue;
    values_[contact(index).impact] = 1;
    records_[index].has_impact = true;
  }
  // A body without play has no room to rebound, and stops.
  if (!try_impulses(without_gain(rates, offsets)) && !try_impulses(rates)) throw explain_jam();
  response_.restore();
  response_.solve_anew();
  return true;
}

/// Whether a member's rate is left to the equation of a closed gap. To stop it would only start the recovery anew, and
/// a body on redundant contacts would rock on it for ever. Friction has no such equation.
bool Contacts::recovers(std::uint32_t index) const {
  if (contact(index).is_friction) return false;
  return opened_[index].closed != 0 || std::abs(records_[index].rate) <= recovery_speed(index);
}

/// What the equations of closed contacts add to the accelerations, to take back a drift.
Contacts::Vector Contacts::drift_corrections() {
  Vector corrections;
  for (const std::uint32_t index : response_.members()) {
    const Record& record = records_[index];
    double& baumgarte = values_[contact(index).baumgarte];
    const bool was_closed = opened_[index].closed != 0;
    // At about the pace of the motion itself, which leaves the force as accurate as the gap.
    if (!was_closed && !contact(index).is_friction) {
      baumgarte = std::max(3 * std::sqrt(record.pressing / margins_[index].length), margins_[index].pace);
    }
    corrections.push_back(baumgarte * (baumgarte * record.gap + (recovers(index) ? 2 * record.rate : 0)));
  }
  return corrections;
}

void Contacts::find_loads(GroupSolver& group, Vector offsets, const std::vector<bool>& gives_way) {
  const Indices& members = response_.members();
  std::ranges::transform(offsets, response_.free_accelerations(), offsets.begin(), std::plus{});
  const auto advance = [&](std::uint32_t index) { return opened_[index].direction * records_[index].rate; };
  Vector factors;
  for (std::size_t k = 0; k < members.size(); ++k) {
    const std::uint32_t index = members[k];
    const bool slides_on = opened_[index].stuck == 0 && advance(index) + advance(other_axis(index)) > 0;
    factors.push_back((slides_on ? 1 : value(index, &Contact::peak)) * (gives_way[k] ? giving_way : 1));
  }
  for (bool weakened = true; weakened;) {
    // Contacts that face each other may have drifted so that not all of them can be taken back.
    if (!group.solve(offsets, factors) && !group.solve(response_.free_accelerations(), factors)) throw explain_jam();
    // Friction that cannot hold even with its peak slides, and then has none.
    weakened = false;
    for (std::size_t k = 0; k < members.size(); ++k) {
      if (factors[k] <= 1 || (group.row_value(k) == 0 && group.row_value(group.other_axis(k)) == 0)) continue;
      factors[k] = 1;
      weakened = true;
    }
  }
  group.choose_active(gives_way);
}

/// Takes from these the speed that is too small to count. All friction is opened for that, so that the impulses are a
/// projection, which can only dissipate. Returns whether there was any.
bool Contacts::stop(const Indices& active) {
  Indices moving;
  std::ranges::copy_if(active, std::back_inserter(moving),
                       [&](std::uint32_t index) { return !recovers(index) && value(index, &Contact::rate) != 0; });
  if (moving.empty()) return false;
  std::ranges::sort(moving);
  const auto is_active = [&](std::uint32_t index) { return std::ranges::count(active, index) > 0; };
  response_.open(
      those([&](std::uint32_t index) { return touches(index) && (contact(index).is_friction || is_at_rest(index)); }),
      moving);
  const Indices& members = response_.members();
  Complementarity projection(response_.delassus(), 0);
  projection.clear();
  Vector rates = response_.read(&Contact::rate);
  for (std::size_t k = 0; k < members.size(); ++k) {
    if (is_active(members[k])) projection.activate(k);
    if (!std::ranges::binary_search(moving, members[k])) rates[k] = 0;
  }
  response_.apply_impulses(projection.cancel(rates));
  response_.restore();
  return true;
}

/// Returns whether it had to stop a small motion.
bool Contacts::share_load() {
  const Indices seeds = those([&](std::uint32_t index) { return needs_load(index); });
  if (seeds.empty()) return false;
  open(those([&](std::uint32_t index) { return is_at_rest(index); }), seeds);
  const Indices members = response_.members();
  const auto has_failed = [&](std::uint32_t index) {
    return opened_[index].closed != 0 && std::ranges::binary_search(seeds, index);
  };
  std::vector<bool> gives_way;
  for (const std::uint32_t index : members) gives_way.push_back(has_failed(index) || has_failed(other_axis(index)));
  GroupSolver group(model_, response_, GroupSolver::Unknowns::forces, margins_[members[0]].acceleration);
  const Vector corrections = drift_corrections();
  find_loads(group, corrections, gives_way);
  const Vector limits = response_.limits(group.x());

  response_.restore();
  const double largest_force = largest(group.x());
  // Taking back a drift moves the members that are not active, and is no reason to look at them again.
  const double recovery = static_cast<double>(members.size()) * largest(corrections);
  double largest_acceleration = largest(response_.free_accelerations());
  Indices active;
  for (std::size_t k = 0; k < members.size(); ++k) {
    largest_acceleration = std::max(largest_acceleration, std::abs(response_.delassus()(k, k) * group.x()[k]));
    if (!group.is_active(k)) continue;
    active.push_back(members[k]);
    const double baumgarte = value(members[k], &Contact::baumgarte);
    records_[members[k]].recovery_force = baumgarte * recovery_speed(members[k]) / response_.delassus()(k, k);
  }
  const bool stops = !starting_ && stop(active);
  for (std::size_t k = 0; k < members.size(); ++k) {
    const std::uint32_t index = members[k];
    Record& record = records_[index];
    record.rate = value(index, &Contact::rate);
    record.is_decided = true;
    record.force_slack = margins_[index].force + load_rounding * largest_force;
    record.acceleration_slack = margins_[index].acceleration + load_rounding * largest_acceleration + recovery;
    const Mode pushing{.closed = group.is_active(k) ? 1.0 : 0.0};
    set_mode(index, contact(index).is_friction ? friction_mode(group, members, k, limits[k]) : pushing);
  }
  try {
    response_.solve_anew();
  } catch (const RunFailure&) {
    if (!stops) throw;
    // Stopping some has set others sliding, for which these loads were not found. The next round finds them anew.
    for (const std::uint32_t index : active) set_mode(index, {});
    for (const std::uint32_t index : members) records_[index].is_decided = false;
    response_.solve_anew();
  }
  return stops;
}

}  // namespace couplet::runtime
