#pragma once

#include <span>

#include "compiler/flat/flat_model.h"

namespace couplet {

/// Adds a `Delay` like `pattern`, with discrete values of its own. Before the start, its input had the value `before`.
void add_delay_line(FlatModel& model, Delay pattern, ExprId before);

/// The time to which a delay looks back, counted from the start of the run.
ExprId lookback_of(ExprGraph& graph, const Delay& delay);

/// Writes the right side of a delay's equation. `derivatives` are the histories of its input and of that input's first
/// derivatives, in order; the equation may then be differentiated as often as there are derivatives.
void define_delayed_value(FlatModel& model, std::span<const Delay> derivatives);

/// For a model whose parameters will be set after it has been compiled: each delay whose duration is 0 now will serve
/// both for 0 and for any other. Its result then counts as depending on its input at once.
void leave_zero_delays_open(FlatModel& model);

/// Whether this initial equation is the compiler's own, for what an input was before the start.
[[nodiscard]] bool starts_delay_line(const FlatModel& model, const Equation& equation);

/// Makes each delay pass its input on at once, as it does at rest.
void remove_delays(FlatModel& model);

}  // namespace couplet
