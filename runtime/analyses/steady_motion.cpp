#include "runtime/analyses/steady_motion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/analyses/clocks.h"
#include "runtime/analyses/linearize.h"
#include "runtime/analyses/slopes.h"
#include "runtime/control/matrices.h"
#include "runtime/spectrum/uncertain.h"

namespace couplet::runtime {
namespace {

/// Slopes that cancel to this part, along a motion, add up to 0.
constexpr double motion_cancellation = 1e-12;
/// A motion is tested at distances between these, each this many times the last: no period fits them all. Farther out,
/// rounding would swallow the twist of a shaft.
constexpr double nearest_test = 1e-3;
constexpr double farthest_test = 1e8;
constexpr double test_spacing = 1.37;
/// There, a value may be off by this part of its terms at the start, and by this many roundings of those that have
/// grown.
constexpr double same_value = 1e-9;
constexpr double distance_roundings = 64;

/// What must stay as it is while the states move, and its slopes by the states.
class MotionProbe {
 public:
  MotionProbe(const Model& model, std::vector<double> point, const SteadyConditions& conditions)
      : model_(model), conditions_(conditions), data_(model.program, std::move(point)) {
    for (const Update& update : sampled_values(model, clocks_, values_)) effects_.push_back(update.next);
    for (const auto& held : conditions.held) effects_.push_back(held.slot);
  }

  std::vector<Motion> motions() {
    if (!take_slopes()) return {};
    std::vector<std::size_t> leaders;
    Matrix basis;
    for (std::size_t k = 0; k < states_.size(); ++k) {
      if (!std::ranges::binary_search(conditions_.movable, states_[k].value)) continue;
      leaders.push_back(k);
      basis.emplace_back(states_.size())[k] = 1;
    }
    for (const std::vector<double>& row : slopes_) keep_level(row, basis, leaders);
    std::vector<Motion> found;
    for (std::size_t k = 0; k < basis.size(); ++k) {
      const State leader = states_[leaders[k]];
      Motion& motion = found.emplace_back(Motion{leader.value, values_[leader.rate], {}});
      for (std::size_t j = 0; j < states_.size(); ++j) {
        if (basis[k][j] != 0) motion.shares[states_[j].value] = basis[k][j];
      }
    }
    return found;
  }

  bool lasts() {
    std::vector<double> direction(states_.size());
    for (std::size_t k = 0; k < states_.size(); ++k) direction[k] = values_[model_.rate_slot(states_[k].value)];
    direction = scaled({direction}, 1 / largest_magnitude(direction))[0];
    if (!take_slopes()) return false;
    const std::vector<double> start = values_;
    const std::vector<Slot> switches = lasting_switches();
    for (double distance = nearest_test; distance < farthest_test; distance *= test_spacing) {
      for (std::size_t k = 0; k < states_.size(); ++k)
        values_[states_[k].value] = start[states_[k].value] + distance * direction[k];
      if (!settle()) return false;
      for (std::size_t row = 0; row < effects_.size(); ++row) {
        double allowed = slope_tolerance.absolute + same_value * std::abs(start[effects_[row]]);
        for (std::size_t k = 0; k < states_.size(); ++k) {
          const Slot state = states_[k].value;
          allowed += std::abs(slopes_[row][k]) *
                     (same_value * std::abs(start[state]) + distance_roundings * epsilon * std::abs(values_[state]));
        }
        if (!(std::abs(values_[effects_[row]] - start[effects_[row]]) <= allowed)) return false;
      }
      const auto has_changed = [&](Slot slot) { return !same_result(values_[slot], start[slot]); };
      const auto has_closed = [&](const Contact& contact) {
        return start[contact.gap] > 0 && values_[contact.gap] < 0;
      };
      if (std::ranges::any_of(switches, has_changed) || std::ranges::any_of(model_.contacts, has_closed)) return false;
    }
    return true;
  }

 private:
  /// Solves for all else, with the crossings following the states and all clocks ticking.
  bool settle() {
    crossings_.evaluate(values_.data());
    const bool is_solved = dynamics_.implicit_part().refine();
    crossings_.evaluate(values_.data());
    fire_branches(model_, clocks_, values_);
    everything_.evaluate(values_.data());
    return is_solved;
  }

  bool take_slopes() {
    if (states_.size() > most_linear_states || !settle()) return false;
    const std::vector<double> point = values_;
    const std::vector<Slot> causes = slots_of(states_, &State::value);
    Tangent tangent(model_, data_, dynamics_, causes, effects_);
    if (!tangent.prepare()) return false;
    std::vector<CornerSides::Cause> moving;
    moving.reserve(causes.size());
    for (const Slot slot : causes) moving.push_back({slot, std::abs(point[slot])});
    try {
      slopes_ = find_slopes(model_, data_, dynamics_, tangent, causes, effects_, moving).table;
    } catch (const NoLinearModel&) {
      return false;
    }
    std::ranges::copy(point, values_.begin());
    return true;
  }

  /// Combines the vectors of the basis so that the row is level along each, which costs one of them unless it is
  /// already.
  static void keep_level(const std::vector<double>& row, Matrix& basis, std::vector<std::size_t>& leaders) {
    std::vector<double> slopes(basis.size());
    std::vector<double> terms(basis.size());
    for (std::size_t j = 0; j < row.size(); ++j) {
      for (std::size_t k = 0; row[j] != 0 && k < basis.size(); ++k) {
        slopes[k] += row[j] * basis[k][j];
        terms[k] += std::abs(row[j] * basis[k][j]);
      }
    }
    for (std::size_t k = 0; k < basis.size(); ++k) {
      if (std::abs(slopes[k]) <= motion_cancellation * terms[k]) slopes[k] = 0;
    }
    const auto steepest = std::ranges::max_element(slopes, {}, [](double slope) { return std::abs(slope); });
    if (steepest == slopes.end() || *steepest == 0) return;
    const std::ptrdiff_t pivot = steepest - slopes.begin();
    const std::vector<double> spent = basis[pivot];
    for (std::size_t k = 0; k < basis.size(); ++k) {
      for (std::size_t j = 0; slopes[k] != 0 && j < row.size(); ++j) basis[k][j] -= slopes[k] / *steepest * spent[j];
    }
    basis.erase(basis.begin() + pivot);
    leaders.erase(leaders.begin() + pivot);
  }

  /// The conditions of events and assertions, and any count of turns that the effects read: a cam's bump may be narrow.
  [[nodiscard]] std::vector<Slot> lasting_switches() const {
    std::vector<Slot> slots = slots_of(model_.branches, &WhenBranch::edge);
    slots.insert(slots.end(), model_.assertions.begin(), model_.assertions.end());
    std::vector<Slot> wanted = slots_of(model_.constraints);
    wanted.insert(wanted.end(), effects_.begin(), effects_.end());
    const Schedule reading = model_.schedule(wanted, Crossings::live);
    for (const ZeroCrossing& crossing : model_.crossings) {
      if (crossing.kind == ZeroCrossing::Kind::floor && reading.needs(crossing.result))
        slots.push_back(crossing.result);
    }
    return slots;
  }

  const Model& model_;
  const SteadyConditions& conditions_;
  RunData data_;
  std::vector<double>& values_ = data_.values;
  Dynamics dynamics_{model_, data_, slope_tolerance};
  std::vector<Clock> clocks_ = clocks_of(model_);
  std::vector<State> states_ = states_of(model_, dynamics_);
  std::vector<Slot> effects_ = slots_of(states_, &State::rate);
  Schedule crossings_ = model_.schedule(model_.crossing_results(), Crossings::live);
  Schedule everything_ = whole_schedule(model_);
  Matrix slopes_;
};

}  // namespace

std::vector<Motion> find_motions(const Model& model, std::vector<double> point, const SteadyConditions& conditions) {
  return MotionProbe(model, std::move(point), conditions).motions();
}

bool motion_lasts(const Model& model, std::vector<double> point, const SteadyConditions& conditions) {
  return MotionProbe(model, std::move(point), conditions).lasts();
}

}  // namespace couplet::runtime
