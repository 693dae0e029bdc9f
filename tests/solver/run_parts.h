#pragma once

#include "runtime/initial/initialize.h"
#include "runtime/integrate/stepper.h"
#include "tests/stages/stages.h"

namespace couplet::testing {

/// A model at its start, with the parts of a run that come before the events.
struct RunParts {
  explicit RunParts(const std::string& text, runtime::RunSettings given = {})
      : stages(text), settings(std::move(given)) {}

  [[nodiscard]] runtime::RunData started() const {
    runtime::RunData result(model.program, model.start_values);
    REQUIRE(initialize(model, result, tolerance).empty());
    model.schedule(model.crossing_results(), runtime::Crossings::live).evaluate(result.values.data());
    return result;
  }
  double& value(std::string_view name) { return data.values[stages.slot(name)]; }

  Stages stages;
  runtime::RunSettings settings;
  const runtime::Model& model = stages.model();
  runtime::Tolerance tolerance{settings.rtol, settings.atol};
  runtime::RunStatistics statistics;
  runtime::RunData data = started();
  runtime::Dynamics dynamics{model, data, tolerance};
  runtime::StallDetector stalls{model, data};
  runtime::Stepper stepper{model, data, dynamics, stalls, settings, statistics};
};

}  // namespace couplet::testing
