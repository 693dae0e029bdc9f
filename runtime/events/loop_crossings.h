#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// The switches within an algebraic loop, such as those of ideal diodes: each reads what the constraints give, and the
/// constraints read it.
///
/// On their thresholds the equations of one instant may not tell which of them hold. With little leakage, the last
/// digit of a coil's current would drive any diode open. Implicit steps in which the switches are free do tell.
class LoopCrossings {
 public:
  LoopCrossings(const Model& model, RunData& data, Dynamics& dynamics)
      : model_(model), data_(data), dynamics_(dynamics) {}

  [[nodiscard]] bool has(std::size_t crossing);
  /// Of their inputs, in the run so far. The errors of the largest reach all the others.
  [[nodiscard]] double largest_range() const;
  /// Notes an event of one, after so many steps of the run. Returns whether it has come soon after its last one.
  bool returns_quickly(std::size_t crossing, std::uint64_t steps);
  /// Whether the run's time follows closely on the last `step_across`.
  [[nodiscard]] bool follows_steps() const;
  [[nodiscard]] bool has_ever_stepped() const { return length_ > 0; }
  /// Moves the run on by two such steps, or not at all. They are of the `least` length, or ever longer while the
  /// switches keep coming back.
  bool step_across(double least, double most);
  /// Evaluates a schedule with live crossings. Once steps have been needed, noise no longer changes a loop's switch.
  void update(const Schedule& live);
  /// The results of those whose input is no more than noise at the run's point.
  [[nodiscard]] std::vector<Slot> resting();

 private:
  void find();
  [[nodiscard]] bool is_noise(std::size_t crossing, double share) const;
  bool step(double length, bool is_controlled);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  std::map<Slot, std::size_t> by_result_;  ///< The indices of their crossings.
  std::optional<Schedule> inputs_, live_;
  std::map<std::size_t, std::uint64_t> last_events_;  ///< By crossing, in steps.
  bool heeds_noise_ = false;
  double length_ = 0;  ///< Of the last steps.
  Time end_;           ///< Of those.
};

}  // namespace couplet::runtime
