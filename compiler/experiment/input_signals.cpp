#include "compiler/experiment/input_signals.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/data/piecewise.h"
#include "compiler/flat/outside_signals.h"
#include "compiler/flat/plain_variable.h"
#include "compiler/support/suggest.h"

namespace couplet {
namespace {

using Between = InputSignal::Between;

std::map<std::string, VarId> inputs_by_name(const FlatModel& model) {
  std::map<std::string, VarId> inputs;
  for (const VarId id : model.variables.ids()) {
    const Variable& variable = model.variables[id];
    if (is_top_level(variable, VariableRole::input)) inputs.emplace(model.names.text(variable.name), id);
  }
  return inputs;
}

/// What is wrong with the signal; empty if nothing is.
std::string fault_of(const InputSignal& signal, ValueType type) {
  const std::vector<double>& times = signal.times;
  if (times.size() != signal.values.size())
    return fmt::format("has {} times, but {} values", times.size(), signal.values.size());
  for (std::size_t row = 0; row < times.size(); ++row) {
    const double value = signal.values[row];
    if (!std::isfinite(times[row]) || !std::isfinite(value))
      return fmt::format("has the value {} at time {}, and both must be finite", value, times[row]);
    if (row > 0 && times[row] < times[row - 1])
      return fmt::format("goes back from time {} to {}", times[row - 1], times[row]);
    if (row > 0 && times[row] == times[row - 1] && signal.between == Between::smooth && type == ValueType::real)
      return fmt::format("jumps at time {}, which a smooth curve cannot", times[row]);
    if (type == ValueType::boolean && value != 0 && value != 1)
      return fmt::format("is a Boolean, but has the value {} at time {}", value, times[row]);
    if (type == ValueType::integer && value != std::floor(value))
      return fmt::format("is an Integer, but has the value {} at time {}", value, times[row]);
  }
  return times.empty() || times.front() == times.back() ? "needs values at two times at least" : "";
}

/// Drops the rows inside a stretch of equal values, which would be events for nothing.
void drop_level_rows(data::Terms& times, data::Terms& values, Between between) {
  std::size_t kept = 1;
  for (std::size_t row = 1; row < values.size(); ++row) {
    const bool is_level = row + 1 < values.size() && values[row].number == values[kept - 1].number &&
                          (between == Between::hold || values[row].number == values[row + 1].number);
    if (is_level) continue;
    times[kept] = times[row];
    values[kept++] = values[row];
  }
  times.resize(kept);
  values.resize(kept);
}

ExprId curve_of(ExprGraph& graph, const InputSignal& signal, Between between, double shift) {
  data::Terms times(signal.times.size());
  std::ranges::transform(signal.times, times.begin(), [&](double time) { return time + shift; });
  data::Terms values(signal.values.begin(), signal.values.end());
  if (between != Between::smooth) drop_level_rows(times, values, between);
  const data::Method method = between == Between::smooth ? data::Method{data::Method::Kind::akima}
                                                         : data::Method{.degree = between == Between::hold ? 0U : 1U};
  const data::Pieces pieces = fit(method, times, values);
  const data::Term now(graph, ExprGraph::time);
  const data::Term piece = piece_at(now, pieces.starts);
  data::Terms coefficients;
  for (const data::Terms& of_power : pieces.coefficients) coefficients.push_back(entry_at(piece, of_power));
  return polynomial_at(now - entry_at(piece, pieces.starts), coefficients).in(graph);
}

/// For the callers that go on without end, as in stepping. The others are refused before they start.
void assert_span(FlatModel& model, const InputSpan& span) {
  ExprGraph& graph = model.graph;
  const ExprId has_begun = graph.apply(Op::less_equal, graph.constant(span.from - span.slack()), ExprGraph::time);
  const ExprId lasts = graph.apply(Op::less_equal, ExprGraph::time, graph.constant(span.until + span.slack()));
  model.assertions.push_back({graph.apply(Op::logical_and, has_begun, lasts),
                              fmt::format("the inputs are known only from time {} to {}", span.from, span.until),
                              {model.definition}});
}

}  // namespace

std::vector<data::Quantity> input_quantities(const FlatModel& model) {
  std::vector<data::Quantity> quantities;
  for (const auto& [name, id] : inputs_by_name(model))
    quantities.push_back({name, model.names.unit(model.variables[id].name)});
  return quantities;
}

std::vector<VarId> open_inputs_of(FlatModel& model) {
  const std::size_t count = model.equations.size();
  std::vector<VarId> open;
  for (const EqId id : close_inputs(model)) open.push_back(plain_variable(model.graph, model.equations[id].lhs));
  model.equations.resize(count);
  return open;
}

InputSignal signal_of(const data::TimeTable& table, const data::TimeTable::Column& column, Between between) {
  InputSignal signal{.name = column.name, .between = between, .origin = table.origin, .source = table.header};
  for (std::size_t row = 0; row < table.times.size(); ++row) {
    if (std::isnan(column.values[row])) continue;
    signal.times.push_back(table.times[row]);
    signal.values.push_back(column.values[row]);
  }
  return signal;
}

bool drive_inputs(TransientAnalysis& analysis, std::span<const InputSignal> signals, Diagnostics& diags) {
  if (signals.empty()) return true;
  FlatModel& model = analysis.model;
  const std::map<std::string, VarId> inputs = inputs_by_name(model);
  const std::vector<VarId> open = open_inputs_of(model);
  InputSpan& span = analysis.settings.inputs;
  const std::size_t errors = diags.error_count();
  for (const InputSignal& signal : signals) {
    const auto input = inputs.find(signal.name);
    if (input == inputs.end()) {
      Suggestion suggestion(signal.name);
      for (const auto& [name, id] : inputs) suggestion.consider(name);
      diags.error("unknown-signal", signal.source, fmt::format("`{}` has no input `{}`", model.name, signal.name))
          .help(suggestion.advice());
      continue;
    }
    const Variable& variable = model.variables[input->second];
    if (const std::string fault = fault_of(signal, variable.type); !fault.empty()) {
      diags.error("bad-data", signal.source, fmt::format("the input `{}` {}", signal.name, fault));
      continue;
    }
    if (!span.origin) span.origin = signal.origin;
    const double shift = signal.origin ? data::seconds_between(*span.origin, *signal.origin) : 0;
    span.from = std::max(span.from, signal.times.front() + shift);
    span.until = std::min(span.until, signal.times.back() + shift);
    const Between between = variable.type == ValueType::real ? signal.between : Between::hold;
    const ExprId curve = curve_of(model.graph, signal, between, shift);
    const bool is_open = std::ranges::count(open, input->second) > 0;
    if (const std::optional<EqId> given = is_open ? std::nullopt : defining_equation(model, input->second)) {
      model.equations[*given].rhs = curve;
    } else {
      model.equations.add({model.graph.variable(input->second), curve, {variable.declaration}});
    }
  }
  if (diags.error_count() == errors && span.from > span.until) {
    diags.error("bad-data", signals.back().source,
                fmt::format("the inputs have no time in common: one ends at {}, and another begins at {}", span.until,
                            span.from));
  }
  if (diags.error_count() > errors) return false;
  assert_span(model, span);
  if (analysis.settings.states_span) return true;
  analysis.settings.start = span.from;
  analysis.settings.stop = span.until;
  return true;
}

}  // namespace couplet
