#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model.h"

namespace couplet {

/// Parameters that change together. Each has a column of expressions, all of one length.
struct SweepAxis {
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> columns;
};

/// With no `variables`, a sweep reports up to 20 of the outermost ones.
struct SweepSettings : Settings {
  std::size_t threads = 0;  ///< 0 for all cores.
  bool keeps_rows = false;
};

struct SweepResult {
  struct Case {
    bool has_failed = false;
    double time = 0;      ///< How far it came.
    std::string message;  ///< Why it failed or ended early, or else its first warning.
  };
  std::vector<Case> cases;
  std::vector<std::string> names;  ///< Of the variables.
  std::vector<std::string> units;
  /// For each variable, a value for each case; NaN if that failed. The extremes count between the rows too.
  Matrix finals, minima, maxima;
  std::vector<Result> runs;  ///< For each case, if the rows are kept.
};

/// Simulates every combination of one row from each axis; the last axis changes fastest. Cases that fail give the
/// model a warning, and only if all do it throws. The model's `progress` gets the number of finished cases.
[[nodiscard]] SweepResult simulate_cases(Model& model, const std::vector<SweepAxis>& axes,
                                         const SweepSettings& settings = {});

}  // namespace couplet
