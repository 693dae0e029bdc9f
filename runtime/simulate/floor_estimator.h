#pragma once

#include <span>
#include <vector>

#include "runtime/methods/method.h"
#include "runtime/simulate/simulation.h"

namespace couplet::runtime {

/// Finds the `ColumnFloors` of a run, by carrying sizes from its states to its columns along the partial derivatives.
class FloorEstimator {
 public:
  /// The `columns` must outlive it.
  FloorEstimator(const Integrand& integrand, const std::vector<Slot>& columns, Tolerance tolerance)
      : on_(integrand), columns_(columns), tolerance_(tolerance) {}

  /// At the run's point, on which it has no effect. `noisiest_point` is as `Passage` gives it.
  [[nodiscard]] ColumnFloors estimate(const std::vector<double>& noisiest_point) const;

 private:
  [[nodiscard]] ColumnFloors floors_in(RunData& data, Dynamics& dynamics) const;
  [[nodiscard]] ColumnFloors floors_at(const std::vector<double>& point) const;

  const Integrand& on_;
  const std::vector<Slot>& columns_;
  Tolerance tolerance_;
  Schedule schedule_ = Perturbation::schedule_for(on_.model, columns_);
};

}  // namespace couplet::runtime
