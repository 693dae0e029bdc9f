#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/tangents/tangents.h"

namespace couplet::runtime {

/// Finds how far each parameter moves an event in time, from the zero crossings that trigger it.
class EventShift {
 public:
  /// The last direction of the tangents is that of the motion, and the others have parameters of these `sizes`.
  EventShift(Tangents& tangents, std::span<const double> sizes);

  /// Just before an event, with the tangents complete.
  void find_triggers(std::size_t located);
  /// A contact that strikes is a trigger, even if its gap has not quite closed.
  void add_impact(std::uint32_t contact);
  void forget() { triggers_.clear(); }
  [[nodiscard]] bool has_triggers() const { return !triggers_.empty(); }

  /// Just after the event: the shift for each parameter. If the triggers give none or disagree, that is empty, or a
  /// `Refusal` if the shift `is_needed`.
  [[nodiscard]] std::optional<std::vector<double>> shifts(bool is_needed);

  /// Whether another result of this zero crossing would change the rates at the run's point, or could fire a branch.
  [[nodiscard]] bool matters(const ZeroCrossing& crossing, double other_result);

 private:
  struct Trigger {
    EquationRef equation;
    const ZeroCrossing* crossing;  ///< Null for a contact.
    std::vector<double> shifts;    ///< Empty if its input does not move.
    double speed = infinity;       ///< With which a contact was closing.
  };

  [[nodiscard]] std::vector<double> shifts_by(std::span<const double> changes) const;
  [[nodiscard]] std::optional<std::size_t> disagreement(const Trigger& first, const Trigger& second) const;
  [[nodiscard]] bool agree() const;
  [[nodiscard]] bool is_idle(const Trigger& trigger);

  Tangents& tangents_;
  const Model& model_ = tangents_.model;
  std::vector<double>& values_ = tangents_.data.values;
  std::span<const double> sizes_;
  Schedule conditions_;
  std::vector<bool> is_contact_threshold_;
  std::vector<Trigger> triggers_;
  std::vector<std::vector<double>> gap_shifts_;  ///< For each contact that was closing.
  std::vector<double> before_;
  double fastest_impact_ = 0;
};

}  // namespace couplet::runtime
