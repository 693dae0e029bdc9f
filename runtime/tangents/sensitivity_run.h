#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/core/run.h"
#include "runtime/tangents/refusal.h"

namespace couplet::runtime {

/// The derivative of a slot's start value by a parameter.
struct Seed {
  Slot slot;
  std::size_t parameter;
  double change;
};

struct SensitivityRequest {
  /// Its kernels give the partial derivatives by their parameters too.
  const Model& model;
  /// Like those kernels, but at a corner they take the derivative of its other side. If they are given, a run that
  /// stays on a corner is refused.
  std::span<const Kernel> other_sides;
  std::span<const Seed> seeds;
  std::span<const double> sizes;  ///< For each parameter, a typical size that is above 0.
  std::span<const Output> columns;
  const RunSettings& settings;
};

struct SensitivityObserver {
  /// `derivatives` goes by column, and then by parameter.
  std::function<void(double time, std::span<const double> values, std::span<const double> derivatives)> row;
  std::function<bool(double time)> progress;
  std::function<void(const RunDiagnostic&)> warning;
};

struct SensitivityReport {
  double time = 0;  ///< How far the run came.
  bool interrupted = false;
  std::optional<RunDiagnostic> failure;
  std::optional<Refusal> refusal;
  std::optional<std::uint32_t> terminating_branch;
};

/// One run of the whole model with its forward sensitivities, at the settings' tolerances and with no check. With no
/// parameters it is a plain run. If the model ends the run, the last row has the derivatives of the final values, whose
/// time moves.
///
/// Cost: for each step and each row about five Jacobians, each with a substitution and a sweep for every parameter.
SensitivityReport simulate_sensitivities(const SensitivityRequest& request, const SensitivityObserver& observer);

/// The value that initialization gives a variable, before the event at the start time. Throws a `RunFailure`.
[[nodiscard]] double value_at_initialization(const Model& model, Output variable, double start);

}  // namespace couplet::runtime
