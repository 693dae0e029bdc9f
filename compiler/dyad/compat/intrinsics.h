#pragma once

#include <optional>
#include <string>

#include "compiler/dyad/library/workspace.h"
#include "compiler/flat/analysis.h"

namespace couplet::dyad {

// Dyad implements a few definitions in Julia, and gives their meaning by name alone. Couplet must know the same names,
// since a user's copy of those libraries may take the place of the bundled one. This is the only place that has them.

/// The library that every file sees without an import.
[[nodiscard]] inline bool is_base_library(const Library& library) { return library.name == "Dyad"; }

/// Whether a struct names the columns of a file or of a matrix.
[[nodiscard]] inline bool is_dataset(const Definition& definition) { return definition.library().name == "DyadData"; }

/// `SampleTime()`, the interval of the component's clock. Models also write it with the name of its Julia package.
[[nodiscard]] inline bool is_sample_time(const syntax::Call& call) {
  return call.arguments.empty() && call.callee.parts.back().name.text == "SampleTime";
}

/// What an analysis does that extends this one, if it is one of those that Couplet can run.
[[nodiscard]] inline std::optional<AnalysisRequest::Kind> intrinsic_analysis(const Definition& base) {
  using enum AnalysisRequest::Kind;
  const std::string name = base.full_name();
  if (name == "Dyad.TransientAnalysis") return transient;
  if (name == "DyadModelOptimizer.CalibrationAnalysis") return calibration;
  if (name == "Dyad.SteadyStateAnalysis") return steady_state;
  if (name == "Dyad.InitializationAnalysis") return initialization;
  if (name == "DyadControlSystems.LinearAnalysis") return linear;
  if (name == "DyadControlSystems.ClosedLoopAnalysis") return closed_loop;
  if (name == "DyadControlSystems.ClosedLoopSensitivityAnalysis") return closed_loop;
  if (name == "DyadControlSystems.PIDAutotuningAnalysis") return pid_tuning;
  return std::nullopt;
}

}  // namespace couplet::dyad
