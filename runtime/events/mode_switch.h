#pragma once

#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// Carries out an event at which only zero crossings change, by going from one `Mode` to the next. It evaluates no row.
class ModeSwitch {
 public:
  ModeSwitch(const Model& model, RunData& data, Dynamics& dynamics, const Listener& listener);

  /// Whether no `when`, `pre`, assertion or contact reads this zero crossing's result, and no jump can come of it.
  [[nodiscard]] bool is_plain(std::size_t crossing) const { return crossings_[crossing].is_plain; }
  /// From the run's time and states, in the given mode. False, with nothing changed, if the event iteration is needed.
  bool run(const Mode& mode);
  /// The results that `run` has changed.
  [[nodiscard]] std::span<const Slot> changed() const { return changed_; }

 private:
  struct Crossing {
    /// Among the zero crossings that are due, those of the lowest rank change first. Each ranks after those that it
    /// reads, and those in loops rank after all others. The event iteration has the same order.
    std::uint32_t rank = 0;
    bool is_plain = true;
    bool is_reported = false;
  };
  struct Change {
    std::size_t crossing;
    double result;
  };

  void rank_crossings(Dynamics& dynamics);
  void find_plain_crossings(Dynamics& dynamics);
  bool settle(const Mode& first);

  const Model& model_;
  RunData& data_;
  Modes& modes_;
  const Listener& listener_;
  std::vector<Crossing> crossings_;
  std::vector<Change> due_;
  std::vector<Change> before_;
  std::vector<Slot> changed_;
};

}  // namespace couplet::runtime
