#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/simulate/growth_rates.h"

namespace couplet::runtime {

/// Notices states that keep to a balance, at rest or moving slowly, though the equations have turned unstable there.
///
/// What would grow may be below the tolerance or the last digit, and backward differences damp an unstable eigenvalue
/// that their steps do not resolve. Two runs then agree, and both are wrong. So some dozens of times in a run, it
/// computes the eigenvalues of each feedback loop that is in balance. It *watches* one that is unstable, and adds up by
/// how much a disturbance would have grown.
///
/// It changes nothing that the run depends on, apart from the values at the point, which the caller restores.
class InstabilityMonitor {
 public:
  /// If the model `is_linear`, with constant coefficients, the first look settles which loops can be unstable.
  InstabilityMonitor(const Model& model, RunData& data, Dynamics& dynamics, double relative_tolerance, bool is_linear)
      : model_(model),
        data_(data),
        dynamics_(dynamics),
        relative_tolerance_(relative_tolerance),
        is_linear_(is_linear) {}

  /// Whether further looks could find nothing new.
  [[nodiscard]] bool is_over() const { return missing_since_ || (looks_ > 0 && loops_.empty()); }
  /// At a point of the run, with the number of events so far.
  void look(std::uint64_t events, bool is_last);
  /// Once for each stretch between two steps or events: whether it wants a `glance` there.
  [[nodiscard]] bool wants_glance();
  /// Between two looks. A loop that is stable at times, as under a pulsed gain, may be stable on the whole.
  void glance();
  /// The time from which the run has missed a growth that would show in the result, if it has.
  [[nodiscard]] std::optional<double> missing_since() const { return missing_since_; }

 private:
  enum class Motion : std::uint8_t {
    none,     ///< It has never moved, and nothing pushes it; or it is no state.
    dormant,  ///< It has hardly moved since the last look.
    steady,   ///< Its rates at two looks explain its change between them.
    lively,
  };
  struct Track {
    double value = 0;
    double rate = 0;
    double change = 0;  ///< Since the look before.
    double speed = 0;   ///< The larger of its last two rates, in ranges.
    Motion motion = Motion::none;
  };
  struct Watch {
    std::vector<Slot> states;  ///< Empty unless the loop is watched.
    std::vector<double> first_changes;
    double rate = 0;  ///< The least since the last look.
    double since = 0;
    double growth = 0;  ///< The logarithm of the factor by which a disturbance should have grown.
    double hidden = 0;  ///< How large it may have been at first, in ranges.
  };
  struct Balance {
    std::vector<Slot> states;
    double rate = 0;
    bool is_at_rest = true;
  };

  [[nodiscard]] double floor_of(Slot state) const;
  [[nodiscard]] double unit_of(Slot state) const;
  void renew_effort();
  [[nodiscard]] double growth_rate(const FeedbackLoop& loop, std::span<const Slot> states);
  void start();
  void track(double interval);
  [[nodiscard]] Balance balance_of(const FeedbackLoop& loop, const Watch& watch);
  [[nodiscard]] bool is_held(const FeedbackLoop& loop, const Balance& balance);
  void begin(Watch& watch, const Balance& balance, double since) const;
  [[nodiscard]] bool is_harmful(const Watch& watch) const;

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  double relative_tolerance_;
  bool is_linear_;
  std::optional<GrowthRates> rates_;
  std::vector<FeedbackLoop> loops_;
  std::vector<Watch> watches_;        // for each loop
  std::vector<std::size_t> watched_;  // the loops
  std::vector<Track> tracks_;         // for each unknown
  double last_time_ = 0;
  std::uint64_t last_events_ = 0;
  std::size_t looks_ = 0;
  std::size_t stretches_ = 0;  // since the last look
  std::size_t next_loop_ = 0;  // the first that the last look has had no time for
  double effort_left_ = 0;
  std::optional<double> missing_since_;
};

}  // namespace couplet::runtime
