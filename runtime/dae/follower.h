#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// What the contact solver has done in one impact.
struct ImpactRecord {
  struct Member {
    std::uint32_t contact;
    double impulse;
    bool is_held;   ///< The impulse has brought its rate to what was aimed at, and is not 0 or a limit of friction.
    bool rebounds;  ///< That aim follows from its restitution, and is not 0.
  };
  std::vector<Member> members;
  std::vector<double> before;  ///< The unknowns.
  /// The impulses times this are forces that outweigh all other loads.
  double pressing = 0;
  bool is_cut_back = false;  ///< The rebounds were lessened, so that friction adds no energy.
};

/// Is told each move of a simulation, and so can carry derivatives along with it. It leaves the run's values as they
/// are, except that `advance` moves them within the last step. It may throw.
class Follower {
 public:
  virtual ~Follower() = default;

  /// Before anything else. `interpolate` moves the run's point to an offset in the last step.
  virtual void attach(RunData& data, Dynamics& dynamics, std::function<void(double)> interpolate) = 0;
  /// The initial conditions hold. The event at the start time follows, with no `begin_event`.
  virtual void initialized() = 0;
  /// Up to this offset there is no event. `is_bridge` is for a step across a branch point.
  virtual void advance(double offset, bool is_bridge) = 0;

  /// The run's point is just past the threshold of this zero crossing, and nothing has changed yet. At the offset
  /// `before` it had not passed.
  virtual void begin_event(std::size_t crossing, double before) = 0;
  /// The values of `pre` are about to be renewed.
  virtual void remember() = 0;
  /// The assignments of the branches that have fired hold. Their reinits follow.
  virtual void assigned() = 0;
  /// States have taken the values of the conditions' right sides.
  virtual void states_set(std::span<const Equality> conditions) = 0;
  /// The conditions have been met by moving any states but the `kept` ones.
  virtual void states_moved(std::span<const Equality> conditions, std::span<const Slot> kept) = 0;
  /// The states have jumped, and the contacts that touch are still open.
  virtual void struck(const ImpactRecord& impact) = 0;
  /// An oscillation about this zero crossing has been put to rest.
  virtual void oscillation_ended(std::size_t crossing) = 0;
  virtual void end_event(bool ends_run) = 0;
};

}  // namespace couplet::runtime
