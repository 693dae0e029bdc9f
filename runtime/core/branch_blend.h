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
  std::vector<Row> rows;  ///< All that read their shares, directly or not, in order.
  /// The targets among them that are not affine in the share. The kernels alone blend all others rightly.
  std::vector<Slot> nonlinear;
  /// The share follows the input as it will be so much later, which damps a motion that would ring within the band.
  double lead = 0;

  [[nodiscard]] const ZeroCrossing& first() const { return *members.front().crossing; }
  [[nodiscard]] bool is_sliding(const double* values) const {
    return values[first().result] == ZeroCrossing::within_band;
  }
  /// Gives the members the results of one side, that of the first being `branch`, and evaluates the rows. Comparisons
  /// among those get that side's results too.
  void take_branch(const Program& program, bool branch, double* values) const;
};

/// Gives Filippov's values where rows are not affine in a share: it evaluates them on both sides of the surface, and
/// blends the results. The mean of `V * V` is not the square of the mean of `V`.
///
/// What each surface adds to the kernels' own blend is summed, which is exact unless surfaces interact.
class BranchBlend {
 public:
  BranchBlend(const Model& model, std::vector<SwitchingSurface> surfaces);

  /// After the schedule has been evaluated. If its crossings are `live`, those that read a share follow the blend.
  void evaluate(const Schedule& schedule, Crossings mode, double* values);
  /// After the schedule has been differentiated. The slope by a share, which is the stiff one, is exact. Other slopes
  /// neglect that a row's partials and its inputs' slopes differ between the sides in step.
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
  std::vector<double> speeds_;   ///< By slot, for those.
  Schedule support_;             ///< The rows of all surfaces, and all that they read.

  /// What one side gives, by slot and by place in the program's table.
  struct Side {
    std::vector<double> values, partials;
  };
  std::array<Side, 2> sides_;
  Side plain_;                  ///< From the kernels alone.
  std::vector<double> result_;  ///< By slot.
  std::vector<double> jumps_;   ///< By slot: between the sides of the surface at hand. Else 0.
};

}  // namespace couplet::runtime
