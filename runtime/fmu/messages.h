#pragma once

#include <string>

#include "runtime/core/diagnostic.h"
#include "runtime/serialize/serialized_model.h"

/// What an FMU logs. It has the model's names, but not its source.
namespace couplet::fmu {

[[nodiscard]] std::string number_text(double value);
[[nodiscard]] std::string diagnostic_text(const runtime::SerializedModel& serialized,
                                          const runtime::RunDiagnostic& diagnostic);
/// Why the parameters in `cells` cannot be used.
[[nodiscard]] std::string premise_text(const runtime::SerializedModel& serialized, const std::vector<double>& cells,
                                       runtime::ParameterProgram::Premise premise);

}  // namespace couplet::fmu
