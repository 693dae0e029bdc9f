#pragma once

#include <array>
#include <vector>

#include "runtime/core/branch_blend.h"
#include "runtime/core/run_data.h"

namespace couplet::runtime {

/// Finds the switching surface of a comparison: which others have the same threshold, and what reads them.
class SurfaceFinder {
 public:
  SurfaceFinder(const Model& model, RunData& data);

  /// Whether the comparison can have a share. A `when` reads its condition as true or false.
  [[nodiscard]] bool may_slide(const ZeroCrossing& item) const {
    return item.band != no_slot && !conditions_.needs(item.share);
  }
  /// Whether a `when` reads the result.
  [[nodiscard]] bool is_condition(const ZeroCrossing& item) const { return conditions_.needs(item.result); }
  /// The rows that the inputs of all crossings need.
  [[nodiscard]] const Schedule& inputs() const { return inputs_; }

  /// Evaluates and differentiates those rows at the run's point, for `surface_of`.
  void linearize();
  /// Thresholds count as one surface if they are parallel, and their distance is far less than the `band`.
  [[nodiscard]] SwitchingSurface surface_of(const ZeroCrossing& item, double band) const;
  /// Whether a nonlinear law or a comparison reads the delay's result, directly or through other delays.
  [[nodiscard]] bool has_nonlinear_reader(const Delay& delay) const;

 private:
  void find_rows(SwitchingSurface& surface) const;

  const Model& model_;
  RunData& data_;
  Schedule conditions_;
  Schedule inputs_;
  std::vector<std::vector<Row>> readers_;  ///< For each row, the rows that read its target.
  /// The derivative of each slot along three arbitrary directions. With only two, unrelated gradients could agree by
  /// chance.
  std::array<std::vector<double>, 3> slopes_;
};

}  // namespace couplet::runtime
