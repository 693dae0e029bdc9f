#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/data/time_table.h"
#include "compiler/flat/analysis.h"

namespace couplet {

/// The course of one top-level input.
struct InputSignal {
  enum class Between : std::uint8_t { linear, hold, smooth };

  std::string name;
  std::vector<double> times;  ///< They never fall. Two equal ones make a jump.
  std::vector<double> values;
  Between between = Between::linear;   ///< An Integer or a Boolean always holds.
  std::optional<std::int64_t> origin;  ///< As in `TimeTable`.
  SourceSpan source;                   ///< For messages.
};

/// The names and units of the top-level inputs, for `read_time_table`.
[[nodiscard]] std::vector<data::Quantity> input_quantities(const FlatModel& model);

/// Those that no equation gives a value. The model stays as it is.
[[nodiscard]] std::vector<VarId> open_inputs_of(FlatModel& model);

/// A column without its gaps.
[[nodiscard]] InputSignal signal_of(const data::TimeTable& table, const data::TimeTable::Column& column,
                                    InputSignal::Between between);

/// Gives each input the equation `input = signal(time)`, in place of its default if it has one. The settings get the
/// span that all signals cover, which is also that of the run unless an analysis states one.
///
/// Promises: signals with dates count from one origin. A run that leaves the span fails an assertion.
/// Fails:    for a name that is no top-level input, and for values that do not suit its type or the interpolation.
/// Cost:     linear in the rows and in the model. In a run, each row is an event.
[[nodiscard]] bool drive_inputs(TransientAnalysis& analysis, std::span<const InputSignal> signals, Diagnostics& diags);

}  // namespace couplet
