#pragma once

#include <vector>

#include "runtime/core/range_arithmetic.h"
#include "runtime/integrate/integrator.h"

namespace couplet::runtime {

/// A box that some of a run's unknowns must not leave. It causes no event and changes no step.
class StateBox {
 public:
  explicit StateBox(const Model& model) : state_count_(model.state_count) {}

  /// The unknowns must be added in ascending order.
  void add(Slot unknown, double low, double high);
  [[nodiscard]] bool is_empty() const { return unknowns_.empty(); }

  /// The offset up to which all unknowns stay inside, between `from` and `to` in the integrator's last step. If it is
  /// less than `to`, one leaves soon after it. The run's time and unknowns are left undefined.
  [[nodiscard]] double inside_until(Integrator& integrator, const RunData& data, double from, double to);

 private:
  bool stays_inside(Integrator& integrator, const RunData& data, double from, double to);

  std::uint32_t state_count_;
  std::vector<Slot> unknowns_;
  std::vector<double> lows_, highs_;
  std::vector<SampledRange::Samples> samples_;
};

}  // namespace couplet::runtime
