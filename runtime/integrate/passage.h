#pragma once

#include <optional>
#include <vector>

#include "runtime/integrate/bridge.h"
#include "runtime/integrate/step_guard.h"

namespace couplet::runtime {

/// Takes a mechanism through the positions in which its loops can branch, such as a parallelogram that lies flat: it
/// keeps ordinary steps short of such a point, and puts a `Bridge` across. A model without loops pays nothing.
class Passage {
 public:
  Passage(const Integrand& integrand, StepGuard& guard);

  /// The method for the next step: the present one, or a bridge from its time. Throws a `RunFailure` if the run has
  /// come to a point that no bridge leads across, as where a mechanism locks.
  [[nodiscard]] Method& method_after(Method& present, double limit);
  /// The offset that an ordinary step must not pass.
  [[nodiscard]] double horizon() const;
  /// At a restart: a bridge from the run's point if no other method can start there, or else null.
  [[nodiscard]] Method* resume();

  [[nodiscard]] bool is_bridge(const Method& method) const { return bridge_ && &method == &*bridge_; }
  /// The values of all slots where the equations were solved nearest to a branch point. Empty before the first.
  [[nodiscard]] const std::vector<double>& noisiest_point() const { return noisiest_point_; }

  /// Whether the model has linkages that may pass a flat position, or a choice of states.
  [[nodiscard]] bool is_needed() const { return is_needed_; }

 private:
  void look(Method& present);
  [[nodiscard]] bool is_time_to_bridge(const Method& present, double limit) const;
  [[nodiscard]] bool is_clear();
  void require_determined(Method& present, std::size_t block);

  Integrand on_;
  StepGuard& guard_;
  bool is_needed_;
  BranchPointPredictor predictor_;
  std::optional<LoopDeterminants> determinants_;
  std::optional<Bridge> bridge_;
  struct Failure {
    Time point{-infinity};
    double ahead = 0;  ///< How far before that point the bridge was to begin.
    int count = 0;
  } failure_;
  std::vector<double> noisiest_point_;
  double least_core_ = infinity;
};

}  // namespace couplet::runtime
