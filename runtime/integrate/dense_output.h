#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/integrate/integrator.h"

namespace couplet::runtime {

/// Gets some slots at any time within the integrator's last step, with no more work than they need.
class DenseOutput {
 public:
  DenseOutput(const Model& model, RunData& data, Dynamics& dynamics, Integrator& integrator,
              std::span<const Slot> slots);

  /// Computes its slots at this offset; other slots may be left at another time. False if the implicit part has not
  /// converged, and is only interpolated.
  bool sample(double time) const;  // NOLINT(modernize-use-nodiscard): that is often good enough
  /// The same for an output point, whose `exact_time` the offset may only approximate. Throws a `RunFailure` unless all
  /// equations hold.
  void solve(double time, std::optional<double> exact_time) const;
  /// At the run's point after an event.
  void evaluate() const;
  /// Like `sample`, with the implicit part only interpolated and no row evaluated.
  void interpolate(double time) const;
  /// For one of its slots alone, which is cheaper if that needs only a small part of the rows.
  void sample(double time, Slot slot);

  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

 private:
  /// All that one slot depends on.
  struct Cone {
    Slot tip = no_slot;
    bool is_narrow = false;
    std::vector<Row> rows;
    std::vector<Slot> unknowns;
  };
  void find_cone(Slot tip);

  const Model& model_;
  RunData& data_;
  std::vector<double>& values_ = data_.values;
  Dynamics& dynamics_;
  Integrator& integrator_;
  Schedule schedule_;
  bool reads_implicit_part_;
  std::optional<std::vector<Slot>> few_unknowns_;
  Cone cone_;
};

}  // namespace couplet::runtime
