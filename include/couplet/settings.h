#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data.h"

namespace couplet {

/// How to solve a model, and what to report. What is left empty comes from the analysis, or has its default.
struct Settings {
  std::optional<double> start;
  std::optional<double> stop;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::optional<std::size_t> points;   ///< Evenly spaced rows, with both ends.
  std::vector<double> times;           ///< Exactly these rows, ascending, in place of `points`.
  std::vector<std::string> variables;  ///< Names, in which `*` stands for any text. All variables if it is empty.
  bool records_events = false;         ///< Whether `simulate` lists the events in its result.
  /// If set, the run goes on from there in place of initializing, and that time is its start.
  std::optional<SavedState> resume;
  bool saves_state = false;  ///< Whether `simulate` gives the state at the end in its result.
};

/// Conditions on a steady state. There must be as many freed values as held ones.
struct Trim {
  std::map<std::string, double> held;  ///< Variables, or `der` of them, and the values that they are to have.
  std::vector<std::string> freed;      ///< Top-level inputs or Real parameters. The search starts from their values.
  std::vector<std::string> moving;     ///< States that may change at a constant rate, as angles always may.
};

/// Where to seek a steady state.
struct SteadySettings {
  std::optional<double> time;      ///< At which signals are read; the start time by default.
  std::optional<double> duration;  ///< Of the longest run towards the steady state.
  std::optional<double> rtol;
  std::optional<double> atol;
  std::vector<std::string> variables;  ///< As in `Settings`. The freed values follow them in the result.
  Trim trim;
};

/// Where to linearize, and between which signals.
struct LinearSettings {
  std::vector<std::string> inputs;    ///< Top-level inputs or analysis points; by default the former.
  std::vector<std::string> outputs;   ///< Variables or analysis points; by default top-level outputs, or the states.
  std::vector<std::string> states;    ///< Variables, or `der` of them; by default the integrator's.
  std::vector<std::string> openings;  ///< Analysis points at which the loop is open.
  std::optional<double> start;
  std::optional<double> time;  ///< Of a run from the start; by default the start.
  bool steady = false;         ///< At the steady state for the signals of that time, and not on a run.
  std::optional<double> rtol;
  std::optional<double> atol;
  Trim trim;  ///< Any condition implies `steady`.
  /// Analysis points, in place of `inputs` and `outputs`. The result is the loop transfer function L with the loop
  /// broken at all of them, and with the sign of negative feedback. For a sampled loop it is in discrete time.
  std::vector<std::string> loops;
  bool discrete = false;              ///< The model from one tick of its periodic clocks to the next.
  std::optional<double> sample_time;  ///< The model of a continuous plant whose inputs are held for this long.
};

}  // namespace couplet
