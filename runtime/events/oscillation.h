#pragma once

#include <optional>
#include <vector>

#include "runtime/dae/dynamics.h"
#include "runtime/events/surface_finder.h"

namespace couplet::runtime {

/// Sliding of second order: an oscillation about a switching surface whose result acts on the acceleration of its
/// input, as a relay on a mass does. It crosses ever faster as it dies out, and would go on oscillating within a band.
class Oscillation {
 public:
  /// The run's point must be on the surface. `data` and `dynamics` must be copies, since it changes them.
  Oscillation(const Model& model, RunData& data, Dynamics& dynamics, const Schedule& inputs,
              const SwitchingSurface& surface);

  /// How far the input swings out, if this is such a motion.
  [[nodiscard]] std::optional<double> amplitude();
  /// After `amplitude`: about how far the switched acceleration moves the input in this time.
  [[nodiscard]] double reach(double time) const { return (rising_ - falling_) * time * time; }
  /// The unknowns with the oscillation removed: the input is at rest, at the place in this band where its share
  /// balances the two sides. They move only in directions in which the branches would move them, as in an inelastic
  /// impact.
  [[nodiscard]] std::optional<std::vector<double>> rest(double band);

 private:
  struct Motion {
    std::vector<double> rates;  ///< Of the states; 0 for other unknowns.
    double input = 0;
    double speed = 0;  ///< Of the input.
  };
  Motion motion(bool branch, const std::vector<double>& direction = {}, double distance = 0, double delay = 0);
  bool measure();
  void move(const std::vector<double>& direction, double distance);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  const Schedule& inputs_;
  const SwitchingSurface& surface_;
  std::vector<double> point_;
  double offset_;
  double moment_;  ///< The time step of the difference quotients.
  bool is_solved_ = true;
  Motion if_false_, if_true_;
  double falling_ = 0, rising_ = 0;  ///< The input's acceleration on those sides.
};

}  // namespace couplet::runtime
