#include "tools/api/free_parameters.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/driver/trace_parameters.h"
#include "compiler/symbolic/evaluate.h"
#include "tools/common/text.h"

namespace couplet {
namespace {

/// Whether each checked order holds for both sets of values, or is between the same numbers.
bool orders_agree(const FlatModel& model, ParameterEvaluator& now, ParameterEvaluator& before) {
  return std::ranges::all_of(model.checked_orders, [&](CheckedOrder order) {
    const auto [lower, upper] = order;
    return (now(lower) < now(upper) && before(lower) <= before(upper)) ||
           (now(lower) == before(lower) && now(upper) == before(upper));
  });
}

/// Whether flattening would find no fault in the values of `changed` that it has not found in those of `flattened`.
bool passes_the_same_checks(const FlatModel& changed, const FlatModel& flattened) {
  ParameterEvaluator now(changed.graph, changed.parameter_values);
  ParameterEvaluator before(flattened.graph, flattened.parameter_values);
  if (!orders_agree(changed, now, before)) return false;
  return std::ranges::all_of(changed.variables, [&](const Variable& variable) {
    const auto is_finite = [&](ExprId id) { return id == no_id<ExprId> || std::isfinite(now(id)); };
    return is_finite(variable.guess) && is_finite(variable.nominal) &&
           (variable.nominal == no_id<ExprId> || now(variable.nominal) != 0);
  });
}

}  // namespace

bool has_the_same_checks(const TunableModel& model, std::span<const double> values) {
  const FlatModel& flat = model.compiled().flat();
  if (values.empty() || flat.checked_orders.empty()) return true;
  const TracedParameters& traced = model.parameters();
  const auto all_values = [&](std::span<const double> free) {
    std::vector<double> cells = traced.program.cells;
    std::ranges::copy(free, cells.begin());
    traced.program.run(cells);
    Store<ParamId, double> result = flat.parameter_values;
    for (const ParamId id : result.ids()) {
      if (traced.cells[id] != UINT32_MAX) result[id] = cells[traced.cells[id]];
    }
    return result;
  };
  const Store<ParamId, double> changed = all_values(values);
  const Store<ParamId, double> flattened = all_values({});
  ParameterEvaluator now(flat.graph, changed);
  ParameterEvaluator before(flat.graph, flattened);
  return orders_agree(flat, now, before);
}

bool names_overlap(std::string_view first, std::string_view second) {
  for (std::string_view* name : {&first, &second}) {
    if (name->starts_with("model.")) name->remove_prefix(6);
  }
  if (first.size() > second.size()) std::swap(first, second);
  return second.starts_with(first) &&
         (first.size() == second.size() || second[first.size()] == '.' || second[first.size()] == '[');
}

std::optional<ParamId> settable_parameter(const TransientAnalysis& analysis, std::string name) {
  const AnalysisRequest& request = analysis.request;
  std::erase(name, ' ');
  if (request.follows_model) return std::nullopt;
  if (!request.parameters.empty() && name.starts_with("model.")) {
    name.erase(0, 6);
  } else if (std::ranges::count(request.parameters, name.substr(0, name.find_first_of(".["))) > 0) {
    return std::nullopt;
  }
  const FlatModel& model = analysis.model;
  for (const ParamId id : model.parameters.ids()) {
    const Parameter& parameter = model.parameters[id];
    if (parameter.type != ValueType::real || parameter.is_final || !model.graph.is_constant(parameter.binding))
      continue;
    if (model.names.text(parameter.name) == name) return id;
  }
  return std::nullopt;
}

Flattening::Flattening(TransientAnalysis analysis, std::vector<Override> overrides)
    : analysis_(std::move(analysis)), overrides_(std::move(overrides)) {
  for (const Override& override : overrides_) {
    const auto overlaps = [&](const Override& other) { return names_overlap(override.name, other.name); };
    const bool is_plain = finite_number(override.expression) && std::ranges::count_if(overrides_, overlaps) == 1;
    const std::optional<ParamId> id = is_plain ? settable_parameter(analysis_, override.name) : std::nullopt;
    is_free_.push_back(id.has_value());
    if (!id) continue;
    free_.push_back(*id);
    free_names_.push_back(analysis_.model.parameters[*id].name);
  }
}

std::optional<TransientAnalysis> Flattening::with(std::span<const Override> overrides) const {
  if (!std::ranges::equal(overrides_, overrides, {}, &Override::name, &Override::name)) return std::nullopt;
  std::vector<double> values;
  for (std::size_t k = 0; k < overrides.size(); ++k) {
    const std::optional<double> number = finite_number(overrides[k].expression);
    if (is_free_[k] ? !number : overrides[k].expression != overrides_[k].expression) return std::nullopt;
    if (is_free_[k]) values.push_back(*number);
  }
  TransientAnalysis analysis = analysis_;
  if (!assign_parameters(analysis.model, free_, values)) return std::nullopt;
  if (!passes_the_same_checks(analysis.model, analysis_.model)) return std::nullopt;
  return analysis;
}

}  // namespace couplet
