#pragma once

#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// Warns, once, of an event at which a signal jumps whose derivative the model uses: the impulse in that is lost.
class JumpDetector {
 public:
  JumpDetector(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance, const Listener& listener)
      : model_(model), data_(data), dynamics_(dynamics), tolerance_(tolerance), listener_(listener) {}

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
  std::vector<double> before_;
  std::vector<double> sizes_ = std::vector<double>(model_.differentiated.size());  ///< The largest at any event.
  bool has_warned_ = false;
};

}  // namespace couplet::runtime
