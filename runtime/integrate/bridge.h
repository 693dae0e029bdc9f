#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/dae/loop_determinants.h"
#include "runtime/integrate/branch_point_predictor.h"
#include "runtime/integrate/collocation.h"

namespace couplet::runtime {

/// One step across a branch point, along the branch on which the speeds are continuous.
///
/// At a distance d from the point, rounding errors grow as 1/d^3 in the accelerations, and forces may grow as 1/d. The
/// motion itself is smooth, so the states come from a collocation whose nodes keep clear of the point. Then the
/// equations are solved in pairs of times ever nearer to it, until rounding begins to show. That proves that two
/// branches cross there, and do not just come close or end. It also bounds the *core*, in which the implicit part is
/// interpolated and its Newton suspended.
///
/// It holds for one choice of states. Its functions leave the run's point undefined.
class Bridge final : public Method {
 public:
  Bridge(const Integrand& integrand, LoopDeterminants& determinants);

  /// Computes the step from the run's point to as far past the branch point, whose time need only be roughly right. The
  /// step may err by `leeway` times what rounding explains.
  [[nodiscard]] bool span(const BranchPoint& point, double leeway);
  /// The same after an event within the core.
  [[nodiscard]] bool span_from_core();

  void restart(double first_step) override;
  bool step(double limit) override;
  void interpolate(double time, const std::vector<Slot>* wanted) override;
  /// What is left of the step.
  [[nodiscard]] double next_step() const override { return nodes_.back().time - time_; }

  [[nodiscard]] Time centre() const { return centre_; }
  [[nodiscard]] double core_radius() const { return core_radius_; }
  /// Moves the run's point to the edge of the core.
  void move_to_edge();

 private:
  /// The determinants at two times, one on each side of the point.
  struct Pair {
    double early, late;
    std::vector<double> before, after;
  };

  struct Pole {
    Slot slot;
    double residue;
  };

  void guess(std::span<const Snapshot> known, double time);
  [[nodiscard]] bool predict(double length, std::span<const double> shares, std::vector<Snapshot> known);
  [[nodiscard]] Pair pair_of(const Snapshot& early, const Snapshot& late);
  [[nodiscard]] std::optional<Pair> add_pair(double centre, double distance);
  [[nodiscard]] bool close_in(const BranchPoint& point, double centre);
  [[nodiscard]] bool set_core(double centre, int pairs);
  void separate_poles(std::span<const Snapshot> nearest);
  [[nodiscard]] bool crosses_elsewhere(const Pair& innermost);

  Integrand on_;
  LoopDeterminants& determinants_;
  Collocation collocation_{on_};
  std::vector<Slot> slots_;      ///< The slots that a snapshot holds.
  std::vector<Snapshot> nodes_;  ///< The start, and the nodes of the collocation.
  /// The solutions between which the implicit part is interpolated, less the `poles_`.
  std::vector<Snapshot> solved_;
  std::vector<Pole> poles_;
  Time origin_;  ///< Of the snapshots' times.
  Time centre_;
  double leeway_ = 1;
  double core_radius_ = 0;
  double core_begin_ = 0;
  double core_end_ = 0;
};

}  // namespace couplet::runtime
