#pragma once

#include <optional>
#include <vector>

#include "runtime/dae/follower.h"
#include "runtime/tangents/event_shift.h"
#include "runtime/tangents/sensitivity_run.h"
#include "runtime/tangents/tangent_stepper.h"

namespace couplet::runtime {

/// Carries the derivatives by some parameters through a simulation. Its functions may throw a `Refusal`.
///
/// An event is differentiated as if its time were fixed, with one more direction: that of the motion just before it.
/// What the event makes of that direction, less the motion just after, is the effect of coming later. Each parameter
/// gets that effect times its own shift of the event (the saltation matrix).
class SensitivityFollower final : public Follower {
 public:
  explicit SensitivityFollower(const SensitivityRequest& request);

  /// These get what the run tells its `Listener`.
  void note(const RunDiagnostic& warning);
  void note(const Event& event);
  /// At the run's point, which must be that of an output point: the derivatives of the columns.
  void read_row(std::vector<double>& derivatives);

  void attach(RunData& data, Dynamics& dynamics, std::function<void(double)> interpolate) override;
  void initialized() override;
  void advance(double offset, bool is_bridge) override;
  void begin_event(std::size_t crossing, double before) override;
  void remember() override;
  void assigned() override;
  void states_set(std::span<const Equality> conditions) override;
  void states_moved(std::span<const Equality> conditions, std::span<const Slot> kept) override;
  void struck(const ImpactRecord& impact) override;
  void oscillation_ended(std::size_t crossing) override;
  void end_event(bool ends_run) override;

 private:
  void plant_seeds();
  void complete();
  bool take(std::span<const Update> updates);
  void settle(std::span<const Update> updates);
  void stop_new_contacts();
  void follow_redundant_friction();
  void shift_event(bool ends_run);
  [[nodiscard]] std::optional<std::size_t> moving_parameter(Slot slot) const;
  [[nodiscard]] std::optional<double> result_beside(const ZeroCrossing& crossing) const;
  void require_clear_start();
  [[nodiscard]] std::optional<Refusal> find_corner();

  const SensitivityRequest& request_;
  const Model& model_ = request_.model;
  std::size_t count_ = request_.sizes.size();  ///< Of the parameters; also the place of the motion's direction.
  Schedule used_;                              ///< What bears on the columns, now or later.
  Schedule schedule_;
  bool has_calls_;
  std::function<void(double)> interpolate_;
  std::optional<Tangents> tangents_;
  std::optional<TangentStepper> stepper_;
  std::optional<EventShift> shift_;

  std::vector<Slot> defaulted_;
  bool is_start_open_ = false;
  bool was_on_corner_ = false;  ///< In the last row.
  // Of the present event.
  std::vector<double> rates_before_;
  std::vector<bool> was_closed_;
  bool has_reinit_ = false;
  std::vector<double> impulses_;  ///< The changes of those that are not yet reported, by contact and direction.
};

}  // namespace couplet::runtime
