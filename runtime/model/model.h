#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/model/program.h"
#include "runtime/model/routine.h"
#include "runtime/model/table.h"

namespace couplet::runtime {

/// The equation `values[left] = values[right]`.
struct Equality {
  Slot left;
  Slot right;
};

/// A comparison of `input` with 0, or its floor, or its place in a table. The `result` is held between events, so that
/// the equations are smooth there. The root finder watches the `input`.
struct ZeroCrossing {
  enum class Kind : std::uint8_t { less, less_equal, equal, floor, search };
  Slot result;
  Slot input;
  Kind kind;
  /// The input is, between events. So this is a time event, whose time can be computed in advance.
  bool affine_in_time;
  Slot table = no_slot;
  /// These two serve a comparison that the motion may slide along. `band` is the half-width of a boundary layer around
  /// 0, or 0 for none. The equations read `share` in place of `result`: the two are equal outside the band, and within
  /// it the share passes from 1 to 0. It has a nominal value if the input follows from the states with no algebraic
  /// loop.
  Slot band = no_slot;
  Slot share = no_slot;

  static constexpr double within_band = 0.5;

  [[nodiscard]] double result_for(double value, const double* values) const {
    if (band != no_slot && std::abs(value) < values[band]) return within_band;
    switch (kind) {
      case Kind::less: return value < 0 ? 1 : 0;
      case Kind::less_equal: return value <= 0 ? 1 : 0;
      case Kind::equal: return value == 0 ? 1 : 0;
      case Kind::floor: return std::floor(value);
      case Kind::search: break;
    }
    return search_table(value, table_at(values + table));
  }

  /// The value of the input at which the present result would change, as the input moves up or down.
  [[nodiscard]] double threshold(bool upward, const double* values) const {
    if (kind < Kind::floor) return 0;
    const double position = values[result] + (upward ? 1 : 0);
    if (kind == Kind::floor) return position;
    if (position < 1 || position > values[table]) return upward ? HUGE_VAL : -HUGE_VAL;
    return look_up(position - 1, table_at(values + table));
  }
};

/// NaN equals NaN here: a floor in an inactive branch may be NaN, and causes no event while it stays so.
inline bool same_result(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// A set for dynamic state selection: unknowns tied by constraints, such that no one choice of states among them may
/// hold for a whole run.
struct StateGroup {
  std::vector<Slot> candidates;
  std::vector<Slot> rates;  ///< Where the program leaves the derivative of each candidate.
  std::vector<std::uint32_t> constraints;
};

/// At an event, `target` takes the value of `next`.
struct Update {
  Slot target;
  Slot next;
};

struct Reinit {
  Slot variable;
  Slot value;
  Slot kept;  ///< A discrete slot that keeps the value while the variable is moved there.
};

struct WhenBranch {
  Slot edge;   ///< Its condition has just become true.
  Slot fired;  ///< Discrete. It is 1 while the branch is active, and its assignments read it.
  std::vector<Reinit> reinits;
  bool terminates;
  bool warns = false;  ///< It stands for an assertion that is only a warning.
};

/// A gap and the force that keeps it from going negative. While it is open, the force equals `applied`; while it is
/// `closed`, the gap stays 0. Two zero crossings compare its *reserve* with `low` and `high`: that is the quantity
/// whose change of sign would end its status, such as the gap or the force.
///
/// Friction has a gap of 0, its speed for a `rate`, and a force that is positive where it adds to that speed. While it
/// is open, that force is `applied - direction * limit`; while it is `closed`, the speed stays 0. Friction in a plane
/// is two of these, one for each axis. Friction without mass is never `closed`: while it has no `direction`, its speed
/// equals `applied`.
struct Contact {
  /// What the force acts on. Behind a spring, `acceleration` is the rate of the force.
  enum class Load : std::uint8_t { inertia, damper, spring };
  static constexpr std::uint32_t none = UINT32_MAX;

  Slot gap, rate, acceleration, force, restitution, limit, peak;
  Slot closed, applied, baumgarte, direction, smoothing, low, high, impact, impulse, stuck;  ///< Discrete values.
  bool is_friction;
  Load load;
  std::int8_t other_axis;  ///< Of friction in a plane: 1 for the next contact, or -1 for the one before. Else 0.
  /// Of friction: a contact whose force is a factor of the limit, if one is known.
  std::uint32_t pressed_by = none;
};

/// A signal whose history the run keeps. Its times count from the start of the run.
struct Delay {
  static constexpr double no_jump = -1;

  Slot input;
  Slot duration;
  Slot longest;   ///< A bound on the duration for the whole run, which may be infinite.
  Slot lookback;  ///< The present time less the duration.
  /// Discrete values. The run keeps `center` at the lookback, and `value` and `slope` at those of the input there.
  Slot start, center, value, slope;
  /// Discrete values: the times of the input's jumps around the lookback. Zero crossings tell when it passes one.
  Slot from, until;
  bool is_stepwise;  ///< Only events change the input, so any change is a jump.
};

/// Where one of the model's variables is found. An alias may be the negative of its slot.
struct Output {
  Slot slot;
  bool negated;

  /// Adding 0 turns -0 into 0.
  [[nodiscard]] double value_in(const double* values) const { return (negated ? -values[slot] : values[slot]) + 0.0; }
};

/// The `min` or `max` of a variable. Passing it gives a warning.
struct Bound {
  Output variable;
  Slot limit;
  bool is_upper;
};

/// The same slot of each item, as in `slots_of(model.crossings, &ZeroCrossing::input)`.
template <class Items, class Item>
[[nodiscard]] std::vector<Slot> slots_of(const Items& items, Slot Item::* member) {
  std::vector<Slot> slots(items.size());
  std::ranges::transform(items, slots.begin(), member);
  return slots;
}

/// A model of index 1, ready to run. It never changes during a run.
///
/// The slots are, in order: the integrator's unknowns, their rates, the time, the discrete values, the target of each
/// row, and the parameters, which include constants and parameter expressions. The unknowns are: states whose rate a
/// row assigns, states whose rate is implicit in the constraints, algebraic unknowns, and the candidates of the state
/// groups.
struct Model {
  Program program;
  std::vector<double> start_values;  ///< For each slot its guess or 0, or a parameter's value.
  /// For each slot before the parameters; 0 for one that is neither an unknown nor a variable of the model.
  std::vector<double> nominals;
  std::vector<Slot> tables;             ///< The first slot of each table, ascending.
  std::vector<SharedRoutine> routines;  ///< All that its tables, or the expressions of its parameters, may name.

  std::uint32_t unknown_count = 0;
  std::uint32_t state_count = 0;
  std::uint32_t algebraic_count = 0;
  std::vector<Slot> explicit_rates;  ///< For each state whose rate is assigned, the slot that has this rate.
  std::vector<Equality> constraints;
  /// The unknowns of each declaration that has many, such as the cells of a grid. They share a floor for their scales.
  std::vector<std::vector<Slot>> families;
  std::vector<StateGroup> groups;
  std::vector<ZeroCrossing> crossings;
  std::vector<Slot> assertions;      ///< Each must stay nonzero.
  std::vector<Slot> differentiated;  ///< Not states, but the model uses their derivative: they must not jump.
  std::vector<Bound> bounds;
  /// Of a submodel: the results of zero crossings that a variable of the whole model reads.
  std::vector<Slot> read_outside;

  std::uint32_t discrete_count = 0;
  std::vector<Update> discretes;
  std::vector<Update> previous;  ///< The values of `pre`.
  /// Made once, before the event at the start time. There is one for each periodic clock.
  std::vector<Update> starts;
  std::vector<WhenBranch> branches;
  /// A branch fires if its condition becomes true while the values of `pre` catch up after initialization.
  bool fires_at_start = false;
  std::vector<Slot> terminal;  ///< Discrete values that are set to 1 at the stop time.
  std::vector<Slot> homotopy;  ///< Discrete values that initialization leads from 1 to 0.
  std::vector<Contact> contacts;
  std::vector<Delay> delays;

  std::vector<Equality> initial_conditions;
  std::vector<Slot> guessed;
  /// The variables to fix at their start values if the initial conditions are too few, the most preferred first.
  std::vector<Slot> fallback_states;

  [[nodiscard]] Slot rate_slot(Slot unknown) const { return unknown_count + unknown; }
  /// Where the equations leave a state's rate: in the target of a row, or else in its `rate_slot`.
  [[nodiscard]] Slot computed_rate(Slot state) const {
    return state < explicit_rates.size() ? explicit_rates[state] : rate_slot(state);
  }
  [[nodiscard]] bool is_algebraic(Slot slot) const {
    return slot >= state_count && slot < state_count + algebraic_count;
  }
  [[nodiscard]] bool is_candidate(Slot slot) const {
    return slot >= state_count + algebraic_count && slot < unknown_count;
  }
  [[nodiscard]] double nominal_or_one(Slot slot) const {
    return slot < nominals.size() && nominals[slot] > 0 ? nominals[slot] : 1;
  }
  [[nodiscard]] Slot time_slot() const { return 2 * unknown_count; }
  [[nodiscard]] Slot first_discrete() const { return time_slot() + 1; }
  [[nodiscard]] Slot first_target() const { return first_discrete() + discrete_count; }
  /// The last discrete value is the part of the time that rounding has cut off. The model adds it back wherever it
  /// subtracts a constant from the time.
  [[nodiscard]] Slot time_remainder_slot() const { return first_target() - 1; }
  [[nodiscard]] bool is_discrete(Slot slot) const { return slot >= first_discrete() && slot < first_target(); }
  [[nodiscard]] Slot first_parameter() const { return first_target() + program.size(); }
  [[nodiscard]] bool is_target(Slot slot) const { return slot >= first_target() && slot < first_parameter(); }
  [[nodiscard]] Row row_of(Slot target) const { return target - first_target(); }
  /// The targets that are variables of the model.
  [[nodiscard]] std::vector<Slot> assigned_variables() const {
    std::vector<Slot> slots;
    for (Slot slot = first_target(); slot < first_parameter(); ++slot) {
      if (nominals[slot] > 0) slots.push_back(slot);
    }
    return slots;
  }
  [[nodiscard]] std::vector<Slot> crossing_inputs() const { return slots_of(crossings, &ZeroCrossing::input); }
  [[nodiscard]] std::vector<Slot> crossing_results() const { return slots_of(crossings, &ZeroCrossing::result); }
  [[nodiscard]] Schedule schedule(std::span<const Slot> wanted, Crossings mode = Crossings::held) const {
    return {program, start_values.size(), wanted, mode};
  }
};

/// The left and the right side of each equality.
inline std::vector<Slot> slots_of(std::span<const Equality> equalities) {
  std::vector<Slot> slots;
  for (const Equality& equality : equalities) slots.insert(slots.end(), {equality.left, equality.right});
  return slots;
}

}  // namespace couplet::runtime
