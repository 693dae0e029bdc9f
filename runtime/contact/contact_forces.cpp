// The part of `Contacts` that finds the forces of contacts that act together.

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/contact/contacts.h"

namespace couplet::runtime {
namespace {

/// Friction that has reached its limit is given this fraction of it, so that rounding cannot let it stick again.
constexpr double giving_way = 1 - 1e-8;
/// The rounding that sharing out a load may leave, as a fraction of the largest force or acceleration.
constexpr double load_rounding = 1e-7;
/// Baumgarte's stabilization is this many times as fast as a free fall through the length of the motion.
constexpr double baumgarte_pace = 3;

}  // namespace

std::vector<ContactGroup> Contacts::open(Indices candidates, const Indices& seeds) {
  std::ranges::stable_partition(candidates, [&](std::uint32_t index) { return is_closed(index); });
  opened_ = statuses();
  std::vector<ContactGroup> groups = response_.open(candidates, seeds);
  for (const ContactGroup& group : groups) {
    margins_.share_speed(group.members, group.delassus);
    for (std::size_t k = 0; k < group.members.size(); ++k) {
      const std::uint32_t index = group.members[k];
      const double free = group.free_accelerations[k];
      records_[index].pressing =
          std::max(records_[index].pressing, contact(index).is_friction ? std::abs(free) : -free);
      if (group.delassus(k, k) < 0) throw failure(RunDiagnostic::Kind::contact_pulls, index);
    }
  }
  margins_.update();
  return groups;
}

RunFailure Contacts::explain_jam(const ContactGroup& group) const {
  for (std::size_t k = 0; k < group.members.size(); ++k) {
    const std::uint32_t index = group.members[k];
    if (group.delassus(k, k) == 0 && !contact(index).is_friction) {
      return failure(RunDiagnostic::Kind::contact_powerless, index);
    }
  }
  return failure(RunDiagnostic::Kind::contacts_jam, group.members[0]);
}

/// Whether a member's rate is left to the Baumgarte stabilization of its closed gap. An impulse that stopped it would
/// only restart the stabilization, and a body on redundant contacts would rock for ever. Friction has no stabilization.
bool Contacts::is_stabilized(std::uint32_t index) const {
  if (contact(index).is_friction) return false;
  return opened_[index].closed != 0 || std::abs(records_[index].rate) <= baumgarte_speed(index);
}

/// The terms that Baumgarte stabilization adds to the accelerations of closed contacts, to take back a drift.
Contacts::Vector Contacts::drift_corrections(const ContactGroup& group) {
  Vector corrections;
  for (const std::uint32_t index : group.members) {
    const Record& record = records_[index];
    double& baumgarte = values_[contact(index).baumgarte];
    const bool was_closed = opened_[index].closed != 0;
    // The stabilization is about as fast as the motion itself, which leaves the force as accurate as the gap.
    if (!was_closed && !contact(index).is_friction) {
      baumgarte = std::max(baumgarte_pace * std::sqrt(record.pressing / margins_[index].length), margins_[index].pace);
    }
    corrections.push_back(baumgarte * (baumgarte * record.gap + (is_stabilized(index) ? 2 * record.rate : 0)));
  }
  return corrections;
}

void Contacts::find_loads(GroupSolver& solver, Vector offsets, const Indices& seeds) {
  const ContactGroup& group = solver.group();
  std::ranges::transform(offsets, group.free_accelerations, offsets.begin(), std::plus{});
  const auto advance = [&](std::uint32_t index) { return opened_[index].direction * records_[index].rate; };
  const auto has_failed = [&](std::uint32_t index) {
    return opened_[index].closed != 0 && std::ranges::binary_search(seeds, index);
  };
  std::vector<bool> gives_way;
  Vector factors;
  for (const std::uint32_t index : group.members) {
    gives_way.push_back(has_failed(index) || has_failed(other_axis(index)));
    const bool slides_on = opened_[index].stuck == 0 && advance(index) + advance(other_axis(index)) > 0;
    factors.push_back((slides_on ? 1 : value(index, &Contact::peak)) * (gives_way.back() ? giving_way : 1));
  }
  for (bool weakened = true; weakened;) {
    // Contacts that face each other may have drifted so that not all of them can be taken back.
    if (!solver.solve(offsets, factors) && !solver.solve(group.free_accelerations, factors)) throw explain_jam(group);
    // Friction that cannot hold even with its static peak slides, and then has only its sliding limit.
    weakened = false;
    for (std::size_t k = 0; k < factors.size(); ++k) {
      if (factors[k] <= 1 || (solver.row_value(k) == 0 && solver.row_value(solver.other_axis(k)) == 0)) continue;
      factors[k] = 1;
      weakened = true;
    }
  }
  solver.choose_active(gives_way);
}

void Contacts::note_slacks(const GroupSolver& solver, const Vector& corrections) {
  const ContactGroup& group = solver.group();
  const double largest_force = largest_magnitude(solver.x());
  // The stabilization also accelerates the members that are not active, which is no reason to decide them again.
  const double stabilization = static_cast<double>(group.members.size()) * largest_magnitude(corrections);
  double largest_acceleration = largest_magnitude(group.free_accelerations);
  for (std::size_t k = 0; k < group.members.size(); ++k) {
    largest_acceleration = std::max(largest_acceleration, std::abs(group.delassus(k, k) * solver.x()[k]));
  }
  for (std::size_t k = 0; k < group.members.size(); ++k) {
    const std::uint32_t index = group.members[k];
    Record& record = records_[index];
    record.is_decided = true;
    record.force_slack = margins_[index].force + load_rounding * largest_force;
    record.acceleration_slack = margins_[index].acceleration + load_rounding * largest_acceleration + stabilization;
    if (!solver.is_active(k)) continue;
    record.baumgarte_force = value(index, &Contact::baumgarte) * baumgarte_speed(index) / group.delassus(k, k);
  }
}

/// Removes by impulses the speeds, too small to count, of the `active` contacts (ascending). All friction is opened for
/// that, so that the impulses are a projection and can only dissipate. Returns whether there was any such speed.
bool Contacts::stop(const Indices& active) {
  Indices moving;
  std::ranges::copy_if(active, std::back_inserter(moving),
                       [&](std::uint32_t index) { return !is_stabilized(index) && value(index, &Contact::rate) != 0; });
  if (moving.empty()) return false;
  const std::vector<ContactGroup> groups =
      response_.open(contacts_where([&](std::uint32_t index) {
                       return touches(index) && (contact(index).is_friction || is_at_rest(index));
                     }),
                     moving);
  std::vector<ContactResponse::Load> impulses;
  for (const ContactGroup& group : groups) {
    Complementarity projection(group.delassus, 0);
    projection.clear();
    Vector rates = response_.read(group, &Contact::rate);
    for (std::size_t k = 0; k < rates.size(); ++k) {
      if (std::ranges::binary_search(active, group.members[k])) projection.activate(k);
      if (!std::ranges::binary_search(moving, group.members[k])) rates[k] = 0;
    }
    impulses.push_back({&group, projection.cancel(rates)});
  }
  response_.apply_impulses(impulses);
  response_.restore();
  return true;
}

/// Finds the forces and the statuses of the contacts at rest. Returns whether it had to stop a small motion.
bool Contacts::share_load() {
  const Indices seeds = contacts_where([&](std::uint32_t index) { return needs_load(index); });
  if (seeds.empty()) return false;
  const std::vector<ContactGroup> groups =
      open(contacts_where([&](std::uint32_t index) { return is_at_rest(index); }), seeds);
  std::vector<GroupSolver> solvers;
  std::vector<Vector> corrections;
  for (const ContactGroup& group : groups) {
    solvers.emplace_back(model_, response_, group, GroupSolver::Unknowns::forces,
                         margins_[group.members[0]].acceleration);
    corrections.push_back(drift_corrections(group));
  }
  GroupSolver::solve_each(solvers, [&](std::size_t k) { find_loads(solvers[k], corrections[k], seeds); });
  const std::vector<Vector> limits = response_.limits(GroupSolver::loads_of(solvers));

  response_.restore();
  Indices active;
  for (std::size_t number = 0; number < groups.size(); ++number) {
    note_slacks(solvers[number], corrections[number]);
    for (std::size_t k = 0; k < groups[number].members.size(); ++k) {
      if (solvers[number].is_active(k)) active.push_back(groups[number].members[k]);
    }
  }
  std::ranges::sort(active);
  const bool stops = !starting_ && stop(active);
  for (std::size_t number = 0; number < groups.size(); ++number) {
    for (std::size_t k = 0; k < groups[number].members.size(); ++k) {
      const std::uint32_t index = groups[number].members[k];
      records_[index].rate = value(index, &Contact::rate);
      const Status pushing{.closed = solvers[number].is_active(k) ? 1.0 : 0.0};
      set_status(index, contact(index).is_friction ? friction_status(solvers[number], k, limits[number][k]) : pushing);
    }
  }
  try {
    response_.solve_anew();
  } catch (const RunFailure&) {
    if (!stops) throw;
    // Stopping some has set others sliding, for which these loads were not found. The next round finds them anew.
    for (const std::uint32_t index : active) set_status(index, {});
    for (const ContactGroup& group : groups) {
      for (const std::uint32_t index : group.members) records_[index].is_decided = false;
    }
    response_.solve_anew();
  }
  return stops;
}

}  // namespace couplet::runtime
