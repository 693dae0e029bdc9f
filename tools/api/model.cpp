#include "include/couplet/model.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/driver/tunable_model.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/support/suggest.h"
#include "runtime/results/result_writer.h"
#include "tools/api/choose_model.h"
#include "tools/api/columns.h"
#include "tools/api/free_parameters.h"
#include "tools/api/installation.h"
#include "tools/api/linear_analysis.h"
#include "tools/api/operating_point.h"
#include "tools/api/run_settings.h"
#include "tools/common/text.h"

namespace couplet {
namespace {

std::size_t position_of(std::string_view name, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  const std::string advice = did_you_mean(name, names);
  throw UsageError(fmt::format("the result has no `{}`{}{}", name, advice.empty() ? "" : "; ", advice));
}

/// The last compilation for `simulate`, and the overrides that it was made with.
struct Compilation {
  std::vector<Override> overrides;
  std::vector<bool> is_free;
  TransientSettings settings;
  TunableModel model;

  /// The values that these overrides give the free parameters; empty if they need a new compilation.
  [[nodiscard]] std::optional<std::vector<double>> values_in(const std::vector<Override>& wanted) const {
    if (!std::ranges::equal(overrides, wanted, {}, &Override::name, &Override::name)) return std::nullopt;
    std::vector<double> values;
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      const std::optional<double> number = finite_number(wanted[k].expression);
      if (is_free[k] ? !number : wanted[k].expression != overrides[k].expression) return std::nullopt;
      if (is_free[k]) values.push_back(*number);
    }
    return model.serves(values) ? std::optional(std::move(values)) : std::nullopt;
  }
};

Compilation compile_tunable(ModelHandle& handle) {
  const TransientAnalysis& analysis = handle.flat();
  require_transient(analysis, handle.definition());
  const std::vector<Override>& overrides = handle.sources().overrides;
  std::vector<bool> is_free;
  std::vector<ParamId> free;
  for (const Override& override : overrides) {
    const auto overlaps = [&](const Override& other) { return names_overlap(override.name, other.name); };
    const bool is_plain = finite_number(override.expression) && std::ranges::count_if(overrides, overlaps) == 1;
    const std::optional<ParamId> id = is_plain ? settable_parameter(analysis, override.name) : std::nullopt;
    is_free.push_back(id.has_value());
    if (id) free.push_back(*id);
  }
  std::optional<TunableModel> model = TunableModel::compile(analysis.model, free, handle.diags());
  if (!model) handle.fail();
  return {overrides, std::move(is_free), analysis.settings, std::move(*model)};
}

}  // namespace

const std::vector<double>& Result::operator[](std::string_view name) const {
  return name == "time" ? times : columns[position_of(name, names)];
}

double Point::operator[](std::string_view name) const { return values[position_of(name, names)]; }

struct Model::State {
  std::optional<Sources> own_sources;
  std::optional<ModelHandle> own_handle;
  ModelHandle* handle = nullptr;
  std::optional<Compilation> compilation;

  ModelHandle& begin_request() {
    if (own_sources) own_sources->diags.clear();
    return *handle;
  }
};

Model::Model(const std::string& path, const std::string& name, const std::vector<std::string>& libraries)
    : state_(std::make_unique<State>()) {
  Sources& sources = state_->own_sources.emplace(WorkspaceOptions{path, libraries, find_bundled_libraries()});
  const Definition* definition = nullptr;
  try {
    definition = choose_model(sources, name, Wanted::component_or_analysis);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}; {}", error.what(), error.advice));
  }
  if (definition == nullptr) throw Error(Error::Kind::wrong_input, diagnostics_text(sources, Severity::error));
  state_->handle = &state_->own_handle.emplace(sources, *definition);
}

Model::Model(ModelHandle& handle) : state_(std::make_unique<State>()) { state_->handle = &handle; }
Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

void Model::set(const std::string& name, double value) { set(name, fmt::format("{}", value)); }

void Model::set(const std::string& name, const std::string& expression) {
  std::vector<Override>& overrides = state_->handle->sources().overrides;
  state_->handle->forget();
  // Of two overrides that overlap, such as `r` and `r[1]`, the later wins. Where that allows, change this one in
  // place: a compilation is reused only for the same names in the same order.
  for (std::size_t k = overrides.size(); k-- > 0;) {
    if (!names_overlap(overrides[k].name, name)) continue;
    if (overrides[k].name != name) break;
    overrides[k].expression = expression;
    return;
  }
  unset(name);
  overrides.push_back({name, expression});
}

void Model::unset(const std::string& name) {
  std::erase_if(state_->handle->sources().overrides, [&](const Override& at) { return at.name == name; });
  state_->handle->forget();
}

std::vector<std::string> Model::variables() {
  ModelHandle& handle = state_->begin_request();
  return variable_names(handle.flat().model, handle.columns({}));
}

Point Model::parameters() {
  const FlatModel& model = state_->begin_request().flat().model;
  Point point{.values = {model.parameter_values.begin(), model.parameter_values.end()}};
  for (const Parameter& parameter : model.parameters) point.names.push_back(model.names.text(parameter.name));
  return point;
}

Result Model::simulate(const Settings& settings) {
  ModelHandle& handle = state_->begin_request();
  std::optional<Compilation>& known = state_->compilation;
  if (!known || !known->values_in(handle.sources().overrides)) known = compile_tunable(handle);
  const CompiledModel& compiled = known->model.compiled();
  const runtime::RunSettings run = run_settings(settings, known->settings);
  const std::optional<std::vector<VarId>> columns = select_columns(compiled.flat(), settings.variables, handle.diags());
  if (!columns) handle.fail();
  if (row_count(run.output_grid) > runtime::max_result_values / (columns->size() + 1)) {
    throw UsageError(fmt::format("a result may hold {} numbers", runtime::max_result_values));
  }

  Result result;
  const auto simulate_with = [&](const CompiledModel& model, const runtime::Model* tuned) {
    result = {.names = variable_names(model.flat(), *columns), .columns = Matrix(columns->size())};
    const auto take_row = [&](double time, std::span<const double> values) {
      result.times.push_back(time);
      for (std::size_t k = 0; k < values.size(); ++k) result.columns[k].push_back(values[k]);
    };
    return model.simulate(run, *columns, {take_row, {}}, handle.diags(), {}, tuned);
  };
  const std::vector<double> values = known->values_in(handle.sources().overrides).value();
  const runtime::Model tuned = known->model.tuned(values);
  RunResult outcome = simulate_with(compiled, &tuned);
  if (!values.empty() && TunableModel::deserves_own_compilation(outcome, run)) {
    handle.diags().clear();
    outcome = simulate_with(handle.compile(handle.flat().model), nullptr);
  }
  if (outcome.outcome != RunOutcome::finished) handle.fail(outcome.outcome);
  result.termination = std::move(outcome.termination);
  return result;
}

Point Model::initialize(const Settings& settings) { return find_initial_point(state_->begin_request(), settings); }

SteadyState Model::steady(const SteadySettings& settings) {
  return find_steady_point(state_->begin_request(), settings);
}

LinearModel Model::linearize(const LinearSettings& settings) {
  return find_linear_model(state_->begin_request(), settings);
}

std::string Model::warnings() const {
  const Sources& sources = state_->handle->sources();
  return diagnostics_text(sources, Severity::warning) + diagnostics_text(sources, Severity::note);
}

}  // namespace couplet
