#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/flat/flat_model.h"

namespace couplet {

/// The times for which all inputs from tables are known.
struct InputSpan {
  double from = -HUGE_VAL;
  double until = HUGE_VAL;
  std::optional<std::int64_t> origin;  ///< If they have dates: the instant of time 0, in nanoseconds since 1970.

  /// By how much a run may pass either end, since times in files are rounded.
  [[nodiscard]] double slack() const { return 1e-9 * (until - from); }
};

struct TransientSettings {
  double start = 0;
  double stop = 0;
  double abstol = 1e-6;
  double reltol = 1e-6;
  double saveat = 0;  ///< The interval between rows; 0 if the analysis asks for none.
  double dtmax = 0;   ///< 0 for no limit.
  std::vector<double> tstops;
  bool states_tolerance = false;  ///< `abstol` or `reltol` is set, and not left at its default.
  bool states_span = false;       ///< `start` and `stop` are more than defaults.
  InputSpan inputs;
};

/// What an analysis asks for besides times and tolerances.
struct AnalysisRequest {
  enum class Kind : std::uint8_t { transient, steady_state, initialization, linear };
  Kind kind = Kind::transient;
  std::vector<std::string> parameters;  ///< The names of the analysis's own parameters.
  bool follows_model = false;           ///< A setting depends on a parameter of the model.

  // Of a linear analysis. A frequency that is not above 0 is chosen from the poles.
  std::vector<std::string> inputs, outputs, loop_openings;
  double lowest_frequency = 0, highest_frequency = 0, frequency_count = 0;
};

struct TransientAnalysis {
  FlatModel model;
  TransientSettings settings;
  AnalysisRequest request;
};

}  // namespace couplet
