#include "tools/fit/varied_parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/driver/explain_run.h"
#include "compiler/experiment/initial_values.h"
#include "compiler/support/suggest.h"
#include "compiler/support/temporarily.h"
#include "runtime/tangents/sensitivity_run.h"
#include "tools/api/columns.h"
#include "tools/api/model_messages.h"
#include "tools/api/usage_error.h"

namespace couplet::fitting {
namespace {

std::string name_in_model(const TransientAnalysis& analysis, std::string name) {
  std::erase(name, ' ');
  constexpr std::string_view prefix = "model.";
  if (!analysis.request.parameters.empty() && name.starts_with(prefix)) name.erase(0, prefix.size());
  return name;
}

bool is_of_analysis(const TransientAnalysis& analysis, const std::string& name) {
  return !name.starts_with("model.") &&
         std::ranges::count(analysis.request.parameters, name.substr(0, name.find_first_of(".["))) > 0;
}

}  // namespace

void check_names(std::span<const std::string> names) {
  if (names.empty()) throw UsageError("no parameter is named");
  if (names.size() > most_parameters) {
    throw UsageError(fmt::format("{} parameters are named, and the limit is {}", names.size(), most_parameters));
  }
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (std::ranges::none_of(names.first(k), [&](const std::string& other) { return names_overlap(other, names[k]); }))
      continue;
    throw UsageError(fmt::format("`{}` is named twice", names[k]));
  }
}

std::optional<TransientAnalysis> flatten_with(ModelHandle& handle, std::span<const Override> overrides) {
  std::vector<Override>& all = handle.sources().overrides;
  const Temporarily kept(all, all);
  all.insert(all.end(), overrides.begin(), overrides.end());
  return handle.sources().flatten_model(handle.definition());
}

std::optional<ParamId> find_parameter(const TransientAnalysis& analysis, const std::string& name) {
  if (is_of_analysis(analysis, name)) return std::nullopt;
  const FlatModel& model = analysis.model;
  const std::string wanted = name_in_model(analysis, name);
  for (const ParamId id : model.parameters.ids()) {
    const Parameter& parameter = model.parameters[id];
    if (parameter.type == ValueType::real && model.names.text(parameter.name) == wanted) return id;
  }
  return std::nullopt;
}

ParamId require_parameter(ModelHandle& handle, const TransientAnalysis& analysis, const std::string& name) {
  if (const std::optional<ParamId> id = find_parameter(analysis, name)) return *id;
  const FlatModel& model = analysis.model;
  const std::string wanted = name_in_model(analysis, name);
  const auto refuse = [&](SourceSpan span, std::string_view reason, std::string advice) {
    handle.diags().error("cannot-vary", span, fmt::format("`{}` {}", name, reason)).help(std::move(advice));
    handle.fail();
  };
  if (is_of_analysis(analysis, name)) {
    refuse({}, "is a parameter of the analysis", fmt::format("name that of the model, as in `model.{}`", name));
  }
  Suggestion suggestion(wanted);
  for (const Parameter& parameter : model.parameters) {
    const std::string text = model.names.text(parameter.name);
    if (text == wanted) refuse(parameter.declaration, "is not a Real", "try its values with `couplet sweep`");
    if (text.starts_with(wanted + "[")) {
      refuse(parameter.declaration, "is an array", fmt::format("name its elements, as in `{}`", text));
    }
    suggestion.consider(text);
  }
  for (const Variable& variable : model.variables) {
    if (model.names.text(variable.name) != wanted) continue;
    refuse(variable.declaration, "is a variable", fmt::format("its initial value is `{}.initial`", name));
  }
  refuse({}, "is no parameter of the model, or is a structural one",
         suggestion.best().empty() ? "`couplet flatten` lists those that can vary" : suggestion.advice());
  return {};
}

bool is_unset_initial(const TransientAnalysis& analysis, const std::string& name) {
  return !variable_of_initial(name).empty() && !find_parameter(analysis, name);
}

// The event at the start time must not have come yet, since it may assign the variable or make it jump.
double initial_value(ModelHandle& handle, const TransientAnalysis& analysis, const std::string& name, double start) {
  const std::string variable = name_in_model(analysis, std::string(variable_of_initial(name)));
  const VarId id = require_variable(handle, analysis.model, variable);
  Diagnostics diags;  // the run that follows repeats any warning
  const std::optional<CompiledModel> compiled = CompiledModel::compile(analysis.model, diags);
  if (compiled) {
    const LoweredModel& lowered = compiled->provenance().lowered;
    try {
      return runtime::value_at_initialization(lowered.model, lowered.outputs[id], start);
    } catch (const runtime::RunFailure& failure) {
      compiled->explain(failure.diagnostic, diags);
    }
  }
  append(diags, handle.diags());
  handle.fail();
}

VarId require_variable(ModelHandle& handle, const FlatModel& model, const std::string& name) {
  const std::optional<std::vector<VarId>> found = select_columns(model, {&name, 1}, handle.diags());
  if (!found) handle.fail();
  if (found->size() == 1) return found->front();
  throw UsageError(fmt::format("`{}` stands for {} variables, and must name one", name, found->size()));
}

}  // namespace couplet::fitting
