#pragma once

#include <vector>

#include "runtime/core/run.h"
#include "runtime/dae/dynamics.h"
#include "runtime/error_control/error_weights.h"

namespace couplet::runtime {

/// What a method of integration works on.
struct Integrand {
  const Model& model;
  RunData& data;
  Dynamics& dynamics;
  ErrorWeights& weights;
  double max_step;    ///< 0 for no limit.
  bool is_reference;  ///< As in `RunSettings`.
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
  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] double last_step() const { return last_step_; }

 protected:
  double time_ = 0;
  double last_step_ = 0;
};

}  // namespace couplet::runtime
