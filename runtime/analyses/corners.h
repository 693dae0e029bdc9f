#pragma once

#include <span>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// Finds points right beside a *corner*: a point at which the equations have a kink or a step.
///
/// On a corner, each `abs`, `min`, `sign` or condition breaks its tie by itself, and together they may take branches
/// that hold at no point. Beside it there are no ties. No fixed distance serves for that: the displacement must survive
/// rounding on its way to each corner, and yet pass no other one, which may lie 1e-12 away. So it is the shortest one
/// that leaves the fewest rows on a corner.
class CornerSides {
 public:
  struct Cause {
    Slot slot;
    double size;  ///< The magnitude of the quantity that it is, or is added to.
  };

  /// The data must hold the point, with all rows evaluated. `wanted` are the slots whose slopes are sought.
  CornerSides(const Model& model, RunData& data, Dynamics& dynamics, std::vector<Cause> causes,
              std::vector<Slot> wanted);

  /// Whether a row has a corner or a step within the rounding errors of the point.
  [[nodiscard]] bool is_on_corner();
  /// A change of each cause, with the sign of `side`. Empty if the model has no solution on that side.
  [[nodiscard]] std::vector<double> displacement(double side);
  /// Goes to the point plus a multiple of the displacement, and lets the crossings follow. False if there is no
  /// solution.
  [[nodiscard]] bool move(std::span<const double> displacement, double multiple);

 private:
  [[nodiscard]] std::size_t count_corners(bool counts_flat_ties);
  [[nodiscard]] bool update_crossings(bool only_first);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  std::vector<Cause> causes_;
  std::vector<double> point_ = data_.values;
  std::vector<Row> rows_;  ///< The rows that are wanted and that the causes move, with their zero crossings.
  std::vector<bool> is_moved_;
};

}  // namespace couplet::runtime
