#pragma once

#include <vector>

#include "runtime/integrate/dense_output.h"

namespace couplet::runtime {

/// Warns, once for each, of variables that pass their `min` or `max` by more than the error of the run.
/// It only samples the solution, so it causes no event and changes no step.
class BoundMonitor {
 public:
  /// More warnings would only bury the first, which is the likely cause.
  static constexpr int most_warnings = 10;

  BoundMonitor(const Model& model, RunData& data, Dynamics& dynamics, Integrator& integrator,
               const RunSettings& settings, const Listener& listener);

  /// The data must hold a consistent point.
  void check_present();
  /// Between two offsets within the integrator's last step.
  void check_interval(double from, double to);

 private:
  struct Tracked {
    Bound bound;
    double lowest = infinity;  ///< Of the variable so far.
    double highest = -infinity;
  };

  [[nodiscard]] bool is_outside(const Tracked& tracked) const;
  [[nodiscard]] bool finds_any_outside();
  void warn();

  const Model& model_;
  RunData& data_;
  const Listener& listener_;
  Tolerance margin_;
  std::vector<Tracked> tracked_;
  DenseOutput variables_;
  double spacing_;
  int warnings_ = 0;
};

}  // namespace couplet::runtime
