// The part of `Contacts` that finds the impulses of contacts that act together.

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/contact/contacts.h"
#include "runtime/dae/follower.h"

namespace couplet::runtime {
namespace {

/// The bisection that cuts back a rebound finds this many binary digits, as many as the tightest tolerance asks for.
constexpr int rebound_digits = 44;
/// Attempts to reach the rebound speeds, if the Delassus matrix changes with the speeds during the impact.
constexpr int most_attempts = 30;
/// The rates after an impact may miss their aims by this many relative tolerances and margins. Less would be within the
/// error of `apply_impulses`.
constexpr double tolerances_of_a_miss = 10;
constexpr double margins_of_a_miss = 100;

bool agree(const std::vector<double>& a, const std::vector<double>& b, double allowed) {
  return std::ranges::equal(a, b, [&](double x, double y) { return std::abs(x - y) <= allowed; });
}

}  // namespace

// Friction that reverses a slip can make Newton's law add energy. The rebounds then shrink until it does not.
Contacts::Vector Contacts::without_gain(GroupSolver& solver, const Vector& rates, const Vector& offsets) const {
  const Indices& members = solver.group().members;
  const auto is_friction = [&](std::uint32_t index) { return contact(index).is_friction; };
  if (offsets == rates || std::ranges::none_of(members, is_friction)) return offsets;
  const auto blend = [&](double share) {
    Vector result(rates.size());
    for (std::size_t k = 0; k < result.size(); ++k) result[k] = std::lerp(rates[k], offsets[k], share);
    return result;
  };
  const auto gains = [&](double share) {
    const Vector aims = blend(share);
    if (!solver.solve(aims, Vector(aims.size(), 1))) return false;
    double work = 0;
    double work_of_friction = 0;
    for (std::size_t k = 0; k < aims.size(); ++k) {
      const double after = solver.row_value(k) - aims[k] + rates[k];
      const double term = solver.x()[k] * (rates[k] + after) / 2;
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

Contacts::Impact Contacts::begin_impact(const ContactGroup& group, const Indices& closing, bool collapses) {
  const Vector rates = response_.read(group, &Contact::rate);
  Impact impact{.rates = rates, .rebounds = rates};
  for (std::size_t k = 0; k < rates.size(); ++k) {
    const std::uint32_t index = group.members[k];
    records_[index].is_decided = false;
    records_[index].force_slack = records_[index].acceleration_slack = 0;
    records_[index].struck = true;
    if (!std::ranges::binary_search(closing, index)) continue;
    const double restitution = value(index, &Contact::restitution);
    if (!(restitution >= 0 && restitution <= 1)) throw failure(RunDiagnostic::Kind::bad_restitution, index);
    const bool rebounds = -restitution * rates[k] > resting_speed(index) && (!collapses || restitution == 1);
    if (rebounds) impact.rebounds[k] += restitution * rates[k];
    if (-rates[k] <= resting_speed(index)) continue;
    values_[contact(index).impact] = 1;
    records_[index].has_impact = true;
  }
  return impact;
}

void Contacts::find_impulses(GroupSolver& solver, Impact& impact) const {
  if (impact.attempts == 0 && !impact.stops) {
    impact.aims = impact.offsets = without_gain(solver, impact.rates, impact.rebounds);
  }
  while (impact.attempts == most_attempts || !solver.solve(impact.aims, Vector(impact.aims.size(), 1))) {
    // A body without play has no room to rebound, and stops.
    if (std::exchange(impact.stops, true)) throw explain_jam(solver.group());
    impact.aims = impact.offsets = impact.rates;
    impact.attempts = 0;
  }
}

// The Delassus matrix may change with the speeds during the impact. Each attempt corrects its aims by what the last one
// has missed.
void Contacts::apply_impacts(std::span<GroupSolver> solvers, std::span<Impact> impacts) {
  const Vector start(values_.begin(), values_.begin() + model_.unknown_count);
  while (true) {
    GroupSolver::solve_each(solvers, [&](std::size_t k) {
      if (!impacts[k].is_settled) find_impulses(solvers[k], impacts[k]);
    });
    std::vector<Vector> misses = response_.apply_impulses(GroupSolver::loads_of(solvers));
    for (std::size_t k = 0; k < impacts.size(); ++k) {
      Impact& impact = impacts[k];
      if (impact.is_settled) continue;
      const double allowed = tolerances_of_a_miss * tolerance_.relative * largest_magnitude(impact.offsets) +
                             margins_of_a_miss * margins_[solvers[k].group().members[0]].speed;
      std::ranges::transform(misses[k], impact.offsets, misses[k].begin(), std::plus{});
      impact.is_settled = agree(std::exchange(impact.aims, misses[k]), misses[k], allowed);
      ++impact.attempts;
    }
    if (std::ranges::all_of(impacts, &Impact::is_settled)) break;
    std::ranges::copy(start, values_.begin());
  }
  if (follower_ != nullptr) tell_follower(solvers, impacts, start);
}

void Contacts::tell_follower(std::span<const GroupSolver> solvers, std::span<const Impact> impacts,
                             const Vector& before) {
  ImpactRecord record{.before = before};
  for (std::size_t number = 0; number < solvers.size(); ++number) {
    const GroupSolver& solver = solvers[number];
    const Impact& impact = impacts[number];
    record.pressing = std::max(record.pressing, ContactResponse::pressing_factor({&solver.group(), solver.x()}));
    record.is_cut_back |= !impact.stops && impact.offsets != impact.rebounds;
    for (std::size_t k = 0; k < solver.x().size(); ++k) {
      record.members.push_back({solver.group().members[k], solver.x()[k],
                                solver.row_value(k) == 0 && solver.row_value(solver.other_axis(k)) == 0,
                                impact.offsets[k] != impact.rates[k]});
    }
  }
  follower_->struck(record);
}

// Newton's law of restitution, for all contacts that touch and are not parting: none pulls, and none is left closing.
// `collapses` ends an endless sequence of impacts (inelastic collapse): the parting contacts then take part too, and
// only the fully elastic ones rebound. Returns whether any contact was closing.
bool Contacts::resolve_impact(bool collapses) {
  const Indices closing = contacts_where([&](std::uint32_t index) { return is_closing(index); });
  if (closing.empty()) return false;
  const std::vector<ContactGroup> groups =
      open(contacts_where([&](std::uint32_t index) { return touches(index) && (collapses || !is_parting(index)); }),
           closing);
  std::vector<GroupSolver> solvers;
  std::vector<Impact> impacts;
  for (const ContactGroup& group : groups) {
    solvers.emplace_back(model_, response_, group, GroupSolver::Unknowns::impulses, margins_[group.members[0]].speed);
    impacts.push_back(begin_impact(group, closing, collapses));
  }
  apply_impacts(solvers, impacts);
  for (const GroupSolver& solver : solvers) {
    for (std::size_t k = 0; k < solver.x().size(); ++k) records_[solver.group().members[k]].impulse += solver.x()[k];
  }
  response_.restore();
  response_.solve_anew();
  return true;
}

}  // namespace couplet::runtime
