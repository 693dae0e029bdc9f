#pragma once

#include <algorithm>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// Warns, once, of an event at which a signal jumps whose derivative the model uses: the impulse in that is lost.
class JumpDetector {
 public:
  JumpDetector(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance, const Listener& listener)
      : model_(model), data_(data), dynamics_(dynamics), tolerance_(tolerance), listener_(listener) {}

  /// A routine does not hold its comparisons. So the point for `before_event` must then lie before the crossing.
  [[nodiscard]] bool reads_calls() const { return reads_calls_; }
  void before_event();
  void after_event();

 private:
  [[nodiscard]] std::vector<double> continuous_bounds();

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  Tolerance tolerance_;
  const Listener& listener_;
  Schedule schedule_ = model_.schedule(model_.differentiated);
  bool reads_calls_ =
      std::ranges::any_of(schedule_.runs(), [](const Schedule::Run& run) { return run.kernel->is_call(); });
  std::vector<double> before_;
  std::vector<double> sizes_ = std::vector<double>(model_.differentiated.size());  ///< The largest at any event.
  bool has_warned_ = false;
};

}  // namespace couplet::runtime
