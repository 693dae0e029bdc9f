#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/integrate/snapshots.h"
#include "runtime/methods/method.h"

namespace couplet::runtime {

/// One implicit step that evaluates the model only at nodes of the caller's choice. The states are the polynomial that
/// begins at the start and has the right rates at those nodes. It holds for one choice of states.
///
/// The nodes are corrected one by one, with the diagonal preconditioner MIN-SR-FLEX of spectral deferred correction, so
/// a stiff model converges too and no system is larger than the integrator's.
class Collocation {
 public:
  explicit Collocation(const Integrand& integrand);

  /// Solves the implicit part from the run's point, and returns the result.
  [[nodiscard]] std::optional<Snapshot> solve_here();
  /// Makes a snapshot the run's point.
  void move_to(const Snapshot& point);
  /// Corrects the nodes, which follow the start in `points`. Returns whether they have converged, and the step's error
  /// is within the tolerance, or else within `leeway` times the rounding at the `noisiest` of the points.
  [[nodiscard]] bool converge(std::vector<Snapshot>& points, std::size_t noisiest, double leeway);

  [[nodiscard]] const std::vector<Slot>& states() const { return states_; }

 private:
  [[nodiscard]] bool factor(double step);
  [[nodiscard]] bool set_allowed(const Snapshot& noisiest, double length, double leeway);
  [[nodiscard]] std::vector<std::vector<double>> defects(std::span<const Snapshot> points) const;
  /// Returns the size of the correction.
  [[nodiscard]] std::optional<double> correct(Snapshot& node, std::span<const double> defect, double step);
  [[nodiscard]] double error(std::span<const Snapshot> points) const;
  /// In units of what is allowed.
  [[nodiscard]] double size_of(std::span<const double> errors) const;

  Integrand on_;
  std::vector<Slot> states_;
  Jacobian jacobian_;
  std::vector<double> allowed_;  ///< The error of each unknown.
};

}  // namespace couplet::runtime
