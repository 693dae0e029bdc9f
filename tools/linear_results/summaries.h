#pragma once

#include <complex>
#include <string>
#include <string_view>
#include <vector>

#include "include/couplet/control.h"

/// What `linearize`, `margins` and `tune` print.
namespace couplet::linear_results {

using Roots = std::vector<std::complex<double>>;
/// Rows of cells; the first has the heads.
using TextTable = std::vector<std::vector<std::string>>;

/// A result that the user has not asked for by a flag must cost little beside the linear model.
[[nodiscard]] bool is_small(const LinearModel& system);
/// For each channel, in the order of a `FrequencyResponse`. Empty unless the system `is_small`.
[[nodiscard]] std::vector<Roots> all_zeros(const LinearModel& system);
/// Of a value of s.
[[nodiscard]] double damping_of(std::complex<double> root);
/// Whether anything leads from the input to the output.
[[nodiscard]] bool has_loop(const LinearModel& loop);

[[nodiscard]] TextTable margins_table(const Margins& margins);
[[nodiscard]] TextTable peaks_table(const LoopAnalysis& loops);
[[nodiscard]] TextTable tuning_table(const PidTuning& tuning, const PidSettings& settings);

/// `place` says where the model was linearized.
[[nodiscard]] std::string linear_summary(const LinearModel& system, const Roots& poles, std::string_view place);
[[nodiscard]] std::string loop_summary(const LoopAnalysis& loops, std::string_view place);
[[nodiscard]] std::string tuning_summary(const PidTuning& tuning, const PidSettings& settings, std::string_view place);

}  // namespace couplet::linear_results
