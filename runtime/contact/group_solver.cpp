#include "runtime/contact/group_solver.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace couplet::runtime {
namespace {

using Vector = GroupSolver::Vector;

/// Limits and forces are found in turn, until the limits change by less than this fraction of either.
constexpr double limit_tolerance = 1e-11;
/// Where no contact presses, the limits are rounding: below this fraction of the forces that would hold the rows.
constexpr double limit_rounding = 1e-13;
constexpr int most_pivoting_turns = 200;
/// The solver for cones knows the slopes of the limits, so only one that is not linear takes more than one turn.
constexpr int most_cone_turns = 30;
constexpr double least_relaxation = 0.05;
constexpr double most_relaxation = 20;
/// Sticking friction is left a spare share of its limit, which is a power of 1/2. This exponent gives the least one, a
/// little above what the solver for cones can tell from 0.
constexpr int last_spare_digit = 24;
/// A spare share of this size is not improved on.
constexpr double ample_spare = 0.1;

}  // namespace

GroupSolver::GroupSolver(const Model& model, ContactResponse& response, const ContactGroup& group, Unknowns unknowns,
                         double negligible)
    : response_(response),
      group_(group),
      unknowns_(unknowns),
      negligible_(negligible),
      pivoting_(group.delassus, negligible) {
  for (const std::uint32_t index : group.members) {
    const Contact& contact = model.contacts[index];
    const auto other = std::ranges::find(group.members, index + contact.other_axis);
    rows_.push_back({contact.is_friction, static_cast<std::size_t>(other - group.members.begin())});
    has_friction_ |= contact.is_friction;
    is_planar_ |= contact.other_axis != 0;
  }
}

std::vector<ContactResponse::Load> GroupSolver::loads_of(std::span<const GroupSolver> solvers) {
  std::vector<ContactResponse::Load> loads;
  for (const GroupSolver& solver : solvers) loads.push_back({&solver.group_, solver.x()});
  return loads;
}

void GroupSolver::solve_each(std::span<GroupSolver> solvers, const std::function<void(std::size_t)>& work) {
  for (std::size_t k = 0; k < solvers.size(); ++k) {
    solvers[k].trusts_slopes_ = solvers.size() > 1 && solvers[k].has_friction_ && !solvers[k].is_refuted_;
    work(k);
  }
  if (std::ranges::none_of(solvers, &GroupSolver::trusts_slopes_)) return;
  std::vector<Vector> limits = solvers[0].true_limits(loads_of(solvers));
  for (std::size_t k = 0; k < solvers.size(); ++k) {
    GroupSolver& solver = solvers[k];
    for (double& limit : limits[k]) limit = std::max(0.0, limit);
    if (!std::exchange(solver.trusts_slopes_, false) || solver.agree(solver.limits_, limits[k], solver.x())) continue;
    solver.is_refuted_ = true;
    work(k);
  }
}

std::vector<Vector> GroupSolver::true_limits(std::span<const ContactResponse::Load> loads) {
  return unknowns_ == Unknowns::impulses ? response_.impulse_limits(loads) : response_.limits(loads);
}

Vector GroupSolver::limits_by_slopes(const Vector& x) const {
  Vector limits = group_.limit_slopes.times(x);
  for (std::size_t k = 0; k < limits.size(); ++k) {
    limits[k] = std::max(0.0, limits[k] + (unknowns_ == Unknowns::forces ? group_.free_limits[k] : 0));
  }
  return limits;
}

Vector GroupSolver::limits_under(const Vector& x) {
  if (!has_friction_) return Vector(x.size());
  if (trusts_slopes_) return limits_by_slopes(x);
  const ContactResponse::Load load{&group_, x};
  return true_limits({&load, 1})[0];
}

bool GroupSolver::agree(const Vector& assumed, const Vector& found, const Vector& x) const {
  double allowed = limit_tolerance * std::max(largest_magnitude(found), largest_magnitude(x));
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    const double response = group_.delassus(k, k);
    if (response > 0) allowed = std::max(allowed, limit_rounding * std::abs(offsets_[k]) / response);
  }
  return std::ranges::equal(assumed, found, [&](double a, double b) { return std::abs(a - b) <= allowed; });
}

// The limits are updated with Aitken's relaxation (Irons and Tuck 1969).
bool GroupSolver::solve_by_pivoting() {
  const std::size_t count = rows_.size();
  std::vector<Complementarity::Bounds> bounds(count, {0, HUGE_VAL});
  Vector limits = limits_under(Vector(count));
  Vector miss(count);
  double relaxation = 1;
  for (int turn = 0; turn < most_pivoting_turns; ++turn) {
    for (std::size_t k = 0; k < count; ++k) {
      const double most = rows_[k].factor * std::max(0.0, limits[k]);
      if (rows_[k].is_friction) bounds[k] = {-most, most};
    }
    if (!pivoting_.solve(offsets_, bounds)) return false;
    limits_ = limits_under(pivoting_.x());
    if (agree(limits, limits_, pivoting_.x())) {
      solution_ = {pivoting_.x(), Vector(count)};
      for (std::size_t k = 0; k < count; ++k) solution_.rows[k] = pivoting_.row_value(k);
      return true;
    }
    double along = 0;
    double squared = 0;
    for (std::size_t k = 0; k < count; ++k) {
      const double change = limits_[k] - limits[k] - miss[k];
      along += miss[k] * change;
      squared += change * change;
      miss[k] += change;
    }
    relaxation = along < 0 ? std::clamp(-relaxation * along / squared, least_relaxation, most_relaxation) : 1;
    for (std::size_t k = 0; k < count; ++k) limits[k] += relaxation * miss[k];
  }
  return false;
}

/// On failure the last solution stays.
bool GroupSolver::solve_cones() {
  const std::size_t count = rows_.size();
  const SquareMatrix& slopes = group_.limit_slopes;
  const auto grown = [&](std::size_t row, const Vector& x) {
    double sum = 0;
    for (std::size_t k = 0; k < count; ++k) sum += rows_[k].is_friction ? 0 : slopes(row, k) * x[k];
    return sum;
  };
  Vector x(count);
  Vector limits = limits_under(x);
  for (int turn = 0; turn < most_cone_turns; ++turn) {
    for (std::size_t k = 0; k < count; ++k) rows_[k].limit = limits[k] - grown(k, x);
    auto found = ConeComplementarity(group_.delassus, slopes, offsets_, rows_).solve(negligible_);
    if (!found) return false;
    x = found->x;
    Vector assumed(count);
    for (std::size_t k = 0; k < count; ++k) assumed[k] = std::max(0.0, rows_[k].limit + grown(k, x));
    limits = limits_under(x);
    if (!agree(assumed, limits, x)) continue;
    solution_ = std::move(*found);
    limits_ = std::move(limits);
    return true;
  }
  return false;
}

bool GroupSolver::solve(const Vector& offsets, const Vector& factors) {
  offsets_ = offsets;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    rows_[k].factor = factors[k];
    rows_[k].is_excluded = false;
  }
  const auto finds_solution = [&] {
    has_pivoted_ = !is_planar_ && solve_by_pivoting();
    return has_pivoted_ || (response_.has_friction() && solve_cones());
  };
  return finds_solution() || (std::exchange(trusts_slopes_, false) && finds_solution());
}

/// Activates the contacts that carry a force. False if they are redundant.
bool GroupSolver::activate_loaded_contacts() {
  pivoting_.clear();
  bool independent = true;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (rows_[k].is_friction || solution_.x[k] == 0) continue;
    pivoting_.activate(k);
    independent &= pivoting_.is_active(k);
  }
  return independent;
}

/// Whether a contact that is to carry nothing would close.
bool GroupSolver::sinks() const {
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (rows_[k].is_excluded && solution_.rows[k] < -negligible_) return true;
  }
  return false;
}

/// By how much a friction's force may still grow.
double GroupSolver::spare(std::size_t k) const {
  const std::size_t other = other_axis(k);
  return rows_[k].factor * limits_[k] - std::hypot(x()[k], other == k ? 0 : x()[other]);
}

/// Finds a solution that does without one more contact, the least loaded that it can.
bool GroupSolver::unload_a_contact() {
  const ContactSolution before = solution_;
  const Vector limits = limits_;
  std::vector<std::size_t> loaded;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (!rows_[k].is_friction && before.x[k] > 0) loaded.push_back(k);
  }
  std::ranges::sort(loaded, {}, [&](std::size_t k) { return before.x[k]; });
  for (const std::size_t k : loaded) {
    rows_[k].is_excluded = true;
    if (solve_cones() && !sinks()) return true;
    rows_[k].is_excluded = false;
  }
  solution_ = before;
  limits_ = limits;
  return false;
}

/// A friction force on the rim of its disc would start to slide at the least change of the load. So this shrinks the
/// discs of all sticking friction, about as far as it still sticks. If they cannot shrink at all and one
/// `has_given_way`, the group breaks loose. Returns whether they have shrunk.
bool GroupSolver::keep_off_the_rims(bool has_given_way) {
  std::vector<std::size_t> held;
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (rows_[k].is_friction && is_held(k)) held.push_back(k);
  }
  const auto is_tight = [&](std::size_t k) { return spare(k) < ample_spare * limits_[k]; };
  if (std::ranges::none_of(held, is_tight)) return false;
  for (std::size_t k = 0; k < rows_.size(); ++k) rows_[k].is_excluded = !rows_[k].is_friction && x()[k] == 0;
  const std::vector<ConeComplementarity::RowLaw> full = rows_;
  std::pair best{solution_, limits_};
  const auto solves = [&](int digit) {
    for (const std::size_t k : held) rows_[k].factor = full[k].factor * (1 - std::ldexp(1, -digit));
    return solve_cones() && !sinks();
  };
  const auto holds = [&] { return std::ranges::all_of(held, [&](std::size_t k) { return is_held(k); }); };
  const bool is_solved = solves(last_spare_digit);
  const bool shrinks = is_solved && holds();
  if (shrinks || (is_solved && has_given_way)) best = {solution_, limits_};
  for (int fails = 0, works = last_spare_digit; shrinks && works - fails > 1;) {
    const int digit = (fails + works) / 2;
    const bool serves = solves(digit) && holds();
    (serves ? works : fails) = digit;
    if (serves) best = {solution_, limits_};
  }
  std::tie(solution_, limits_) = best;
  rows_ = full;
  return shrinks;
}

// The active ones take up all change of the load, so those are chosen that have the most to spare.
void GroupSolver::activate_friction(const std::vector<bool>& gives_way) {
  while (true) {
    std::size_t best = 0;
    double most = 0;
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      if (!rows_[k].is_friction || gives_way[k] || !is_held(k)) continue;
      const double merit = std::max(spare(k), limit_tolerance * limits_[k]) * pivoting_.independence(k);
      if (merit <= most) continue;
      best = k;
      most = merit;
    }
    if (most == 0) return;
    pivoting_.activate(best);
  }
}

void GroupSolver::choose_active(const std::vector<bool>& gives_way) {
  while (!has_pivoted_ && !activate_loaded_contacts() && unload_a_contact()) {
  }
  const bool has_room = !has_pivoted_ && keep_off_the_rims(std::ranges::count(gives_way, true) > 0);
  // A member that is at rest without a load becomes active too, so that it takes any load from the first instant.
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (row_value(k) == 0 && !gives_way[k] && (has_pivoted_ || !rows_[k].is_friction)) pivoting_.activate(k);
  }
  if (!has_pivoted_) activate_friction(has_room ? std::vector<bool>(rows_.size()) : gives_way);
}

}  // namespace couplet::runtime
