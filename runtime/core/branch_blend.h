#pragma once

#include <vector>

#include "runtime/model/model.h"

namespace couplet::runtime {

/// The comparisons that share one threshold, such as the two of a `sign`, and so change together.
struct SwitchingSurface {
  struct Member {
    const ZeroCrossing* crossing;
    double slope;  ///< Of its input by that of the first member. If negative, it is true where that is false.
  };
  std::vector<Member> members;
  std::vector<Row> rows;  ///< All rows that read the members' shares, directly or not, in order.
  /// The targets of those rows that are not affine in the share. The kernels blend all others correctly by themselves.
  std::vector<Slot> nonlinear;
  /// The share follows the input as predicted this far ahead. That damps an oscillation within the band.
  double lead = 0;

  [[nodiscard]] const ZeroCrossing& first() const { return *members.front().crossing; }
  [[nodiscard]] bool is_sliding(const double* values) const {
    return values[first().result] == ZeroCrossing::within_band;
  }
  /// Puts the members on one side of the surface, where the first has the result `branch`, and evaluates the rows. Any
  /// comparison among the rows follows that side too.
  void take_branch(const Program& program, bool branch, double* values) const;
};

/// Gives Filippov's values where rows are not affine in a share: it evaluates them on both sides of the surface, and
/// blends the results. The mean of `V * V` is not the square of the mean of `V`.
///
/// The corrections for several surfaces are added up, which is exact unless the surfaces interact.
class BranchBlend {
 public:
  BranchBlend(const Model& model, std::vector<SwitchingSurface> surfaces);

  /// After the schedule has been evaluated. If its crossings are `live`, those that read a share follow the blend.
  void evaluate(const Schedule& schedule, Crossings mode, double* values);
  /// After the schedule has been differentiated. The derivative by a share, which is the stiff one, is exact. Other
  /// derivatives chain the mean partials of each row, which only approximates the mean of the chained ones.
  void differentiate(const Schedule& schedule, double* values, double* partials);

 private:
  [[nodiscard]] bool affects(const Schedule& schedule) const;
  void lead_shares(const double* values);
  void blend(double* values, double* partials);
  void evaluate_branches(const SwitchingSurface& surface, double* values, bool with_partials);
  void blend_partials(Row row, double share, double* partials);

  const Model& model_;
  std::vector<SwitchingSurface> surfaces_;
  Schedule led_inputs_;          ///< Of the surfaces with a `lead`.
  std::vector<Equality> rates_;  ///< Each unknown that those read, and its rate.
  std::vector<double> speeds_;   ///< By slot: the time derivatives on the way to those inputs.
  Schedule support_;             ///< The rows of all surfaces, and all that they read.

  /// What one side gives, by slot and by place in the program's table.
  struct Side {
    std::vector<double> values, partials;
  };
  std::array<Side, 2> sides_;
  Side plain_;                  ///< From the kernels alone.
  std::vector<double> result_;  ///< By slot.
  std::vector<double> jumps_;   ///< By slot: the difference between the sides of the present surface, or 0.
};

}  // namespace couplet::runtime
