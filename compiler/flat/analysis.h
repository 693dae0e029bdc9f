#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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

/// A fit of parameters to the columns of a file. The names are the model's.
struct Calibration {
  std::string file;
  std::vector<std::pair<std::string, std::string>> headings;  ///< Of the column for each variable, and for `time`.
  char decimal = 0;
  std::string time_format;
  std::vector<std::string> variables;
  std::vector<std::string> parameters;
  std::vector<double> lows, highs;
  double iterations = 0;     ///< The most; 0 for the default.
  bool takes_means = false;  ///< Each variable's squares are divided by their number.
};

/// What an analysis asks for besides times and tolerances.
struct AnalysisRequest {
  enum class Kind : std::uint8_t {
    transient,
    steady_state,
    initialization,
    linear,
    closed_loop,
    pid_tuning,
    calibration
  };
  Kind kind = Kind::transient;
  std::vector<std::string> parameters;  ///< The names of the analysis's own parameters.
  bool follows_model = false;           ///< A setting depends on a parameter of the model.
  Calibration calibration;

  // Of the analyses of linear models. A closed loop is broken at the `inputs` of its plant, and at its `outputs`.
  std::vector<std::string> inputs, outputs, loop_openings;
  std::map<std::string, double, std::less<>> numbers;  ///< By the names of their parameters; true is 1.

  [[nodiscard]] bool is_linear() const {
    return kind == Kind::linear || kind == Kind::closed_loop || kind == Kind::pid_tuning;
  }
  [[nodiscard]] double number(std::string_view name, double fallback) const {
    const auto found = numbers.find(name);
    return found != numbers.end() ? found->second : fallback;
  }
};

struct TransientAnalysis {
  FlatModel model;
  TransientSettings settings;
  AnalysisRequest request;
};

}  // namespace couplet
