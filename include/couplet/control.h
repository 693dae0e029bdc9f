#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "linear_model.h"

/// Feedback loops of linear models. `LinearSettings::loops` gives the loop of a `Model`. Failures throw `Error`.
namespace couplet {

/// A number, and the frequency in rad/s at which it is found. That is NaN if there is no such frequency.
struct Margin {
  double value = std::numeric_limits<double>::infinity();
  double frequency = std::numeric_limits<double>::quiet_NaN();
};

/// How far a loop L is from instability, with S = 1 / (1 + L) and T = L / (1 + L).
struct Margins {
  std::string point;  ///< Where the loop is broken.
  /// No pole of the closed loop grows, and L keeps clear of -1. If not, the peaks are infinite, and `delay` and `disk`
  /// 0.
  bool is_stable = false;
  Margin gain_increase;       ///< The least factor above 1 that takes L through -1.
  Margin gain_decrease{0};    ///< The greatest one below 1.
  Margin phase;               ///< The least lag that does, in degrees; negative for a lead.
  Margin delay;               ///< The least delay that does, in seconds.
  Margin disk;                ///< 1 / max |S - 1/2|, for gain and phase together (Seiler, Packard and Gahinet 2020).
  Margin sensitivity_peak;    ///< Ms, the largest |S|.
  Margin complementary_peak;  ///< Mt, the largest |T|.
  std::vector<Margin> gain_crossovers;   ///< The phase margin wherever |L| is 1.
  std::vector<Margin> phase_crossovers;  ///< The gain margin wherever L is real and negative.
};

/// For a loop with one input and one output, and up to 500 states between them.
[[nodiscard]] Margins margins(const LinearModel& loop);

/// A loop that is broken at one or more points.
struct LoopAnalysis {
  std::vector<LinearModel> loops;  ///< L at each point, with the others closed.
  std::vector<Margins> margins;    ///< Of each of those.
  /// S: from what is added at each point to what each then passes on. With a point on either side of the controller,
  /// its four channels are S twice, the response to a load, and that of the control signal to noise.
  LinearModel sensitivity;
  LinearModel complementary;               ///< T = I - S. Its diagonal is the response to a set-point.
  std::vector<std::vector<Margin>> peaks;  ///< Of `sensitivity`, with a row for each output.
};

/// `loops` has an input and an output for each point, of which there may be 20.
[[nodiscard]] LoopAnalysis analyze_loop(const LinearModel& loops);

/// The values that a parameter of the controller may take. Equal ends fix it.
struct PidRange {
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  std::optional<double> guess;  ///< Guesses for all that are not fixed add one more start to the search.
};

/// The controller K acts on the set-point less the measurement. Its gains share one sign.
struct PidSettings {
  double ms = 1.5;            ///< The limit on |S|, at all frequencies.
  double mt = 1.5;            ///< On |T|.
  std::optional<double> mks;  ///< On |K S|, the gain from noise to the control signal.
  std::optional<double> nd;   ///< On kd / (kp tf). By default 10, unless `mks` or the range of `tf` limits the noise.
  PidRange kp, ki, kd, tf;
  /// 1 for `K = kp + ki / s + kd s / (tf s + 1)`.
  /// 2 for `K = (kp + ki / s + kd s) / ((tf s / (2 damping))^2 + tf s + 1)`.
  int filter_order = 1;
  bool tunes_damping = false;  ///< From 0.707 to 1; otherwise it is 1.

  // The cost is the integral of the squared error after a step of 1.
  bool steps_setpoint = false;     ///< The step is in the set-point, and not in the disturbance.
  std::optional<double> target;    ///< For the output; by default that of the set-point, 0 or 1.
  std::optional<double> duration;  ///< Of the integral; by default until the error has died away.
  bool is_time_weighted = false;   ///< The squared error is multiplied by the time.
};

struct PidTuning {
  double kp = 0, ki = 0, kd = 0, tf = 0, damping = 1;
  double cost = 0;
  Margins margins;
  Margin noise_peak;  ///< The largest |K S|.
  LinearModel controller;
  LinearModel loop;
  LinearModel closed_loop;  ///< From the set-point and the disturbance to the output and the control signal.
};

/// Seeks the controller of least cost within the limits, from several starts.
///
/// The plant's first input is the control signal, and its first output the measurement. Its last input is the
/// disturbance, and its last output the one whose error counts; those may be the first. It must be continuous, and may
/// have 100 states between these signals.
[[nodiscard]] PidTuning tune_pid(const LinearModel& plant, const PidSettings& settings = {});

}  // namespace couplet
