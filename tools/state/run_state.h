#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/driver/compiled_model.h"
#include "compiler/flat/analysis.h"
#include "compiler/support/source_files.h"
#include "runtime/runs/continuation.h"

/// The end of one run as the start of another; see docs/data.md.
namespace couplet::state {

/// A checkpoint in the model's own names, so that it also serves a compilation for other parameters and inputs.
struct RunState {
  struct Delay {
    double longest = 0;  ///< How far back its history is sure to reach.
    std::vector<double> record;
  };
  /// As `Sliding::Saved`.
  struct Slide {
    std::uint32_t crossing;
    double lead;
    bool jumps, is_algebraic;
  };

  std::string model;
  double time = 0;
  double time_offset = 0;              ///< From that to the exact point, which an event at the very end may have moved.
  double start = 0;                    ///< Of the first run.
  std::optional<std::int64_t> origin;  ///< Of the dates of its inputs.

  std::map<std::string, double> parameters;
  std::map<std::string, double> variables;
  std::map<std::string, double> derivatives;                ///< Under names such as `der(x)`.
  std::map<std::string, std::pair<double, double>> ranges;  ///< Of the integrator's unknowns, which scale their errors.

  /// Most discrete values have no name, and so go by their order. The digest is of the relations that they come from.
  std::string events_digest;
  std::vector<double> discretes;
  std::vector<Delay> delays;

  /// These serve only a compilation of the same structure. Any other finds them anew.
  std::string structure_digest;
  std::vector<double> unknowns;
  std::vector<double> bands;
  std::vector<Slide> slides;
};

/// `result` must be of a finished run that was asked to save. `inputs` is the span of its inputs.
[[nodiscard]] RunState capture(const CompiledModel& model, const RunResult& result, const InputSpan& inputs,
                               const SourceFiles& files);

/// What `CompiledModel::simulate` needs to go on `from` a state, which may be null, and to save one. `tuned` is as
/// there. It notes the parameters that have changed.
///
/// Fails: if the model has other variables, events or delays than the state, or calls an impure function.
[[nodiscard]] std::optional<runtime::Continuation> prepare(const RunState* from, bool saves, const CompiledModel& model,
                                                           const runtime::Model* tuned, const InputSpan& inputs,
                                                           const SourceFiles& files, Diagnostics& diags);

}  // namespace couplet::state
