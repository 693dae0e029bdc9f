#pragma once

#include <span>
#include <vector>

#include "runtime/analyses/clocks.h"
#include "runtime/analyses/linearize.h"
#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

struct Tick {
  double wait;                      ///< Since the one before.
  std::vector<std::size_t> clocks;  ///< By their index.

  [[nodiscard]] std::vector<Clock> among(std::span<const Clock> all) const;
};

/// The ticks of these clocks' common period, from one of the slowest clock on. None if they are more than 2,000.
[[nodiscard]] std::vector<Tick> ticks_in_period(const Model& model, std::span<const Clock> clocks,
                                                std::vector<double> values);

/// The increments of one generator over the waits between ticks, of which most are the same.
class Flows {
 public:
  explicit Flows(const Matrix& generator) : generator_(generator) {}
  [[nodiscard]] const Matrix& over(double wait);

 private:
  const Matrix& generator_;
  double wait_ = -1;
  Matrix increment_;
};

/// What the time between ticks, and each tick, does to small changes of a model with periodic clocks. The *coordinates*
/// are the states, then the sampled discrete values, then the values of `pre`, then the inputs, which stay as they are.
///
/// Fails: by `NoLinearModel` or `RunFailure` if there are no derivatives, or more than `most_sampled` sampled values.
class SampledMaps {
 public:
  /// An event in two stages: the values of `pre` catch up with what has moved since the last one. Then the assignments
  /// hold together, the reinits apply, and `pre` catches up again.
  struct Jump {
    Matrix catch_up;
    Matrix rest;
  };

  SampledMaps(const Model& model, std::vector<double> point, std::size_t most_sampled,
              std::vector<LinearRequest::Input> inputs = {}, const std::vector<Output>& readings = {});

  [[nodiscard]] const std::vector<Slot>& coordinates() const { return coordinates_; }
  [[nodiscard]] std::size_t state_count() const { return state_count_; }
  [[nodiscard]] std::size_t first_previous() const { return first_previous_; }
  [[nodiscard]] std::size_t first_input() const { return coordinates_.size() - inputs_.size(); }
  [[nodiscard]] const std::vector<Clock>& clocks() const { return clocks_; }

  /// The rates between ticks.
  [[nodiscard]] const Matrix& generator() const { return generator_; }
  /// A row for each reading.
  [[nodiscard]] const Matrix& readings() const { return readings_; }
  /// `has_moved` says for each input whether it may have changed since the last tick.
  [[nodiscard]] Jump tick(std::span<const Clock> ticking, const std::vector<bool>& has_moved = {});

  /// What has had a corner in any of these maps.
  [[nodiscard]] const std::vector<Slot>& kinks() const { return kinks_; }
  /// Discrete values that go on changing by themselves, as a counter does, and that the rest reads.
  [[nodiscard]] const std::vector<Slot>& counters() const { return counters_; }

 private:
  [[nodiscard]] std::vector<bool> driven_slots() const;
  void pass_first_ticks();
  [[nodiscard]] Matrix slopes(std::span<const Clock> ticking);
  [[nodiscard]] Matrix assignments(const Matrix& table) const;
  [[nodiscard]] Matrix reinits(const Matrix& table) const;

  const Model& model_;
  RunData data_;
  std::vector<double> point_;
  Dynamics dynamics_;
  std::vector<Clock> clocks_;
  std::vector<LinearRequest::Input> inputs_;
  std::vector<Update> sampled_;
  std::vector<Slot> coordinates_;
  /// The rate or the `next` of each coordinate but the inputs, then the value of each reinit, then the readings.
  std::vector<Slot> effects_;
  std::size_t state_count_ = 0;
  std::size_t first_previous_ = 0;
  Matrix generator_, readings_;
  std::vector<Slot> kinks_, counters_;
};

}  // namespace couplet::runtime
