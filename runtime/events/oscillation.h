#pragma once

#include <optional>
#include <vector>

#include "runtime/dae/dynamics.h"
#include "runtime/events/surface_finder.h"

namespace couplet::runtime {

/// A motion about a switch that acts on the acceleration of its input, as a relay on a mass does: sliding of second
/// order. It crosses ever faster as it dies out, and a band alone would leave it ringing.
class Oscillation {
 public:
  /// At the run's point, which is on the surface. It changes `data`, which `dynamics` works on and which is a copy.
  Oscillation(const Model& model, RunData& data, Dynamics& dynamics, const Schedule& inputs,
              const SwitchingSurface& surface);

  /// How far the input swings out, if this is such a motion.
  [[nodiscard]] std::optional<double> amplitude();
  /// After that: about how far the switch moves it in this time.
  [[nodiscard]] double reach(double time) const { return (rising_ - falling_) * time * time; }
  /// The unknowns in the middle of the swing, with the input at rest where its share in this band keeps it. They are
  /// moved only as the branches themselves would move them, like an inelastic impact.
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
  double moment_;  ///< For difference quotients.
  bool is_solved_ = true;
  Motion if_false_, if_true_;
  double falling_ = 0, rising_ = 0;  ///< The input's acceleration on those sides.
};

}  // namespace couplet::runtime
