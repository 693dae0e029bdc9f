#pragma once

#include <optional>
#include <span>
#include <string>

#include "runtime/results/output_file.h"
#include "tools/linear_results/summaries.h"

/// The JSON and CSV of `linearize`, `margins` and `tune`; see docs/analyses.md and docs/control.md.
namespace couplet::linear_results {

/// With a `step` range, each has its step response too.
[[nodiscard]] std::string linear_json(const LinearModel& system, const Roots& poles, std::optional<StepRange> step);
[[nodiscard]] std::string loop_json(const LoopAnalysis& loops, std::optional<StepRange> step);
[[nodiscard]] std::string tuning_json(const PidTuning& tuning, const PidSettings& settings,
                                      std::optional<StepRange> step);

/// The columns of a channel are named `OUTPUT/INPUT`, or with a symbol `SYMBOL(OUTPUT/INPUT)`.
struct NamedSystem {
  std::string_view symbol;
  const LinearModel* system;
};

/// The first system decides what the range leaves open.
void write_frequency_responses(std::span<const NamedSystem> systems, FrequencyRange range, runtime::OutputFile& file);
void write_step_responses(std::span<const NamedSystem> systems, StepRange range, runtime::OutputFile& file);

}  // namespace couplet::linear_results
