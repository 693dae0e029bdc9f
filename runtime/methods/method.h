#pragma once

#include <vector>

#include "runtime/core/run.h"
#include "runtime/dae/dynamics.h"
#include "runtime/error_control/error_weights.h"

namespace couplet::runtime {

class PolynomialStep;

/// What a method of integration works on.
struct Integrand {
  const Model& model;
  RunData& data;
  Dynamics& dynamics;
  ErrorWeights& weights;
  double max_step;    ///< 0 for no limit.
  bool is_reference;  ///< See `RunSettings`.
  RunStatistics& statistics;
};

/// A method of integration, one step at a time. Its times are offsets from the run's origin.
class Method {
 public:
  virtual ~Method() = default;

  /// Starts afresh from the run's time, unknowns and rates, which must be consistent.
  virtual void restart(double first_step) = 0;
  /// One step that does not pass `limit`. After a failure it stays where it was, and must be restarted.
  [[nodiscard]] virtual bool step(double limit) = 0;
  /// Moves the run's point to a time in the last step or a little past it, with the unknowns and the implicit rates
  /// there; or only the unknowns that are `wanted`, if that is not null.
  virtual void interpolate(double time, const std::vector<Slot>* wanted) = 0;

  /// What the error control would try next.
  [[nodiscard]] virtual double next_step() const = 0;

  // The defaults below suit a method that works on the model's residuals. One that works on a `Mode` has eliminated the
  // implicit part, and keeps only the states up to date.

  /// Like `interpolate`, for a caller that reads only the states.
  virtual void interpolate_states(double time) { interpolate(time, nullptr); }
  /// Brings the implicit part up to date with the states after an event, if the method has left it behind.
  virtual void complete_point() {}
  /// Whether it has eliminated the implicit part, which proves that to be regular.
  [[nodiscard]] virtual bool has_eliminated_loops() const { return false; }
  /// Whether it can go on after an event that has changed nothing which the residuals read.
  [[nodiscard]] virtual bool survives_event() { return true; }
  /// Whether a failed step says only that another method should take over, and nothing against the model.
  [[nodiscard]] virtual bool may_decline() const { return false; }
  /// Whether its steps keep far within the error weights, and cost far less than it does to renew those.
  [[nodiscard]] virtual bool needs_only_rough_weights() const { return false; }
  /// Null unless it knows its last step in that form.
  [[nodiscard]] virtual PolynomialStep* polynomials() { return nullptr; }
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] double last_step() const { return last_step_; }

 protected:
  double time_ = 0;
  double last_step_ = 0;
};

}  // namespace couplet::runtime
