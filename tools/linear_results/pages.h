#pragma once

#include <optional>
#include <string>

#include "compiler/flat/flat_model.h"
#include "tools/linear_results/summaries.h"

/// What the reports of `linearize`, `margins` and `tune` show. `duration` is that of their step responses.
namespace couplet::linear_results {

[[nodiscard]] std::string linear_html(const FlatModel& model, const LinearModel& system, const Roots& poles,
                                      std::optional<double> duration);
[[nodiscard]] std::string loop_html(const FlatModel& model, const LoopAnalysis& loops, std::optional<double> duration);
[[nodiscard]] std::string tuning_html(const FlatModel& model, const PidTuning& tuning, const PidSettings& settings,
                                      std::optional<double> duration);

}  // namespace couplet::linear_results
