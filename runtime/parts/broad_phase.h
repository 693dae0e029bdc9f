#pragma once

#include <span>
#include <vector>

#include "runtime/core/jacobian.h"
#include "runtime/parts/intervals.h"
#include "runtime/parts/removable_contacts.h"

namespace couplet::runtime {

/// Finds a box around the states within which most gaps cannot close, like the skin of a neighbour list (Verlet 1967).
/// It knows no geometry: the slopes of the gaps suggest the box, and interval arithmetic proves it.
class BroadPhase {
 public:
  struct Side {
    Slot unknown;
    Interval range;
  };

  /// Both must outlive it.
  BroadPhase(const Model& model, std::span<const RemovableContact> contacts);

  /// How many gaps read one of the box's states, on average.
  [[nodiscard]] double gaps_per_state() const;

  /// Finds the box around the unknowns in `values`. Each may move until about `neighbours` of the gaps that read it
  /// could close.
  /// Cost: linear in the rows of all gaps.
  void find_box(std::span<const double> values, std::size_t neighbours);

  [[nodiscard]] std::span<const Side> box() const { return box_; }
  /// For each contact: its gap at the centre, and whether it is sure to stay open within the box.
  [[nodiscard]] double gap(std::size_t k) const { return values_[contacts_[k].gap]; }
  [[nodiscard]] bool stays_open(std::size_t k) const;
  /// Whether a gap reads the slot.
  [[nodiscard]] bool reads(Slot slot) const { return schedule_.needs(slot); }

 private:
  const Model& model_;
  std::span<const RemovableContact> contacts_;
  Schedule schedule_;
  std::vector<Side> box_;
  Jacobian slopes_;
  std::vector<double> values_, partials_;
  std::vector<Interval> bounds_;
};

}  // namespace couplet::runtime
