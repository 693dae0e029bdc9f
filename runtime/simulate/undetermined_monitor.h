#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/events/loop_crossings.h"

namespace couplet::runtime {

/// Finds the unknowns that the equations leave undetermined, such as the pressure between two shut valves. They keep
/// their value. That is harmless only while no state depends on them.
class UndeterminedMonitor {
 public:
  UndeterminedMonitor(const Model& model, RunData& data, Dynamics& dynamics, LoopCrossings& crossings,
                      const Listener& listener)
      : model_(model), data_(data), dynamics_(dynamics), crossings_(crossings), listener_(listener) {}

  /// At a point of the run where the Jacobian may be singular. `step` is the length of the last step, and `long_step`
  /// that of the longest recent one. It warns of each such unknown once, and throws a `RunFailure` if a state depends
  /// on one.
  void look(double step, double long_step);
  /// After an event, or at a regular point: what it has seen no longer holds.
  void forget() {
    loose_.clear();
    changes_.clear();
    flipped_.clear();
  }
  /// Whether the slot's value was open at the last look.
  [[nodiscard]] bool is_open(Slot slot) const {
    return (slot < changes_.size() && changes_[slot] != 0) || std::ranges::binary_search(flipped_, slot);
  }

 private:
  bool examine(double step, double long_step, bool may_refuse);
  void flip(std::span<const Slot> results);
  void find_changes(const std::vector<double>& direction);
  [[nodiscard]] bool moves_a_state(std::span<const double> tangent, double step) const;

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  LoopCrossings& crossings_;
  const Listener& listener_;
  std::optional<Schedule> schedule_;
  std::vector<bool> loose_;
  Time loose_since_;
  double next_look_ = 0;  ///< Counted from `loose_since_`.
  std::vector<double> changes_;
  std::vector<Slot> flipped_;  ///< The Booleans that depend on a zero crossing which rests on its threshold.
  std::vector<bool> is_reported_;
};

}  // namespace couplet::runtime
