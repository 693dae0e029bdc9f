#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// The zero crossings within an algebraic loop, such as those of ideal diodes: each reads the implicit part, and the
/// constraints read its result.
///
/// On their thresholds, the equations of one instant may not decide their results. With little leakage, the last digit
/// of a coil's current would drive any diode open. Short implicit steps, in which the results are free to change, do
/// decide them.
class LoopCrossings {
 public:
  LoopCrossings(const Model& model, RunData& data, Dynamics& dynamics)
      : model_(model), data_(data), dynamics_(dynamics) {}

  [[nodiscard]] bool has(std::size_t crossing);
  /// The largest range that any of their inputs has had. The errors of that input reach all the others.
  [[nodiscard]] double largest_range() const;
  /// Records an event of this zero crossing at this count of steps. Returns whether it has come soon after its last
  /// one.
  bool returns_quickly(std::size_t crossing, std::uint64_t steps);
  /// Whether the run's time follows closely on the last `step_across`.
  [[nodiscard]] bool follows_steps() const;
  [[nodiscard]] bool has_ever_stepped() const { return length_ > 0; }
  /// Moves the run on by two such steps, or not at all. They have the `least` length, and grow towards `most` while the
  /// events keep coming back. They are shorter if they would pass a threshold that the states alone decide.
  bool step_across(double least, double most);
  /// Evaluates a schedule with live crossings. Once steps have been needed, noise no longer changes a loop's zero
  /// crossing.
  void update(const Schedule& live);
  /// The slots of the results whose input is no more than noise at the run's point.
  [[nodiscard]] std::vector<Slot> resting();

 private:
  void find();
  [[nodiscard]] bool is_noise(std::size_t crossing, double share) const;
  [[nodiscard]] std::vector<double> plain_inputs();
  [[nodiscard]] bool has_passed_threshold(std::span<const double> inputs_before);
  bool step(double length, bool is_controlled);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  std::map<Slot, std::size_t> by_result_;  ///< The indices of their crossings.
  std::optional<Schedule> inputs_, live_;
  std::vector<ZeroCrossing> plain_;  ///< The others that read no implicit unknown, apart from time events.
  std::optional<Schedule> plain_inputs_;
  bool was_too_long_ = false;  ///< The last steps were undone for passing one of them.
  /// For each zero crossing, the count of steps at its last event.
  std::map<std::size_t, std::uint64_t> last_events_;
  bool heeds_noise_ = false;
  double length_ = 0;  ///< The length of the last steps.
  Time end_;           ///< Where they ended.
};

}  // namespace couplet::runtime
