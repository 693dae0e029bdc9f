#pragma once

#include <functional>

#include "compiler/dyad/expansion.h"
#include "compiler/flat/analysis.h"

namespace couplet::dyad {

/// Reads what a `CalibrationAnalysis` asks for, besides times and tolerances. `setting` gives the value of a member.
[[nodiscard]] Calibration read_calibration(Expansion& expansion, SourceSpan analysis,
                                           const std::function<Value(std::string_view)>& setting);

}  // namespace couplet::dyad
