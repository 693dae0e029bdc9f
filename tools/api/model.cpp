#include "include/couplet/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compiler/flat/outside_signals.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/support/limits.h"
#include "compiler/support/suggest.h"
#include "tools/api/choose_model.h"
#include "tools/api/installation.h"
#include "tools/api/linear_analysis.h"
#include "tools/api/model_messages.h"
#include "tools/api/model_simulation.h"
#include "tools/api/operating_point.h"

namespace couplet {
namespace {

std::size_t position_of(std::string_view name, const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  const std::string advice = did_you_mean(name, names);
  throw UsageError(fmt::format("the result has no `{}`{}{}", name, advice.empty() ? "" : "; ", advice));
}

template <class Analysis, class Asked>
auto carried_out(Analysis analysis, ModelHandle& handle, const Asked& asked) {
  decltype(analysis(handle, asked)) answer;
  handle.carry_out([&] { answer = analysis(handle, asked); });
  return answer;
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
  Result partial;

  static std::unique_ptr<State> load(const std::string& path, std::optional<std::string> text, const std::string& name,
                                     const std::vector<std::string>& libraries) {
    auto state = std::make_unique<State>();
    Sources& sources =
        state->own_sources.emplace(WorkspaceOptions{path, libraries, find_bundled_libraries()}, std::move(text));
    const Definition* definition = nullptr;
    try {
      definition = choose_model(sources, name, Wanted::component_or_analysis);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}; {}", error.what(), error.advice));
    }
    if (definition == nullptr) {
      const std::vector<Message> errors = messages_of(sources, Severity::error);
      throw Error(Error::Kind::wrong_input, text_of(errors), errors);
    }
    state->handle = &state->own_handle.emplace(sources, *definition, ModelHandle::Use::many_requests);
    return state;
  }
};

Model::Model(const std::string& path, const std::string& name, const std::vector<std::string>& libraries)
    : state_(State::load(path, std::nullopt, name, libraries)) {}

Model Model::from_text(const std::string& text, const std::string& name, const std::vector<std::string>& libraries) {
  if (text.size() > limits::file_bytes) {
    throw UsageError(fmt::format("the text is larger than the limit of {} MiB", limits::file_bytes >> 20U));
  }
  return Model(State::load("<text>", text, name, libraries));
}

Model::Model(ModelHandle& handle) : state_(std::make_unique<State>()) { state_->handle = &handle; }
Model::Model(std::unique_ptr<State> state) : state_(std::move(state)) {}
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

std::vector<std::pair<std::string, std::string>> Model::overrides() const {
  std::vector<std::pair<std::string, std::string>> all;
  for (const Override& one : state_->handle->sources().overrides) all.emplace_back(one.name, one.expression);
  return all;
}

std::string Model::name() const { return state_->handle->definition().full_name(); }

std::vector<std::string> Model::variables() {
  ModelHandle& handle = begin_request();
  return variable_names(handle.flat().model, handle.columns({}));
}

Point Model::parameters() {
  const FlatModel& model = begin_request().flat().model;
  Point point{.values = {model.parameter_values.begin(), model.parameter_values.end()}};
  for (const Parameter& parameter : model.parameters) point.names.push_back(model.names.text(parameter.name));
  return point;
}

std::vector<NameInfo> Model::describe() {
  using Kind = NameInfo::Kind;
  ModelHandle& handle = begin_request();
  const FlatModel& model = handle.flat().model;
  std::vector<NameInfo> all;
  const auto add = [&](NameId id, Kind kind) {
    all.push_back({model.names.text(id), kind, model.names.unit(id), model.names.description(id)});
  };
  for (const VarId id : handle.columns({})) {
    const Variable& variable = model.variables[id];
    add(variable.name, is_top_level(variable, VariableRole::input)    ? Kind::input
                       : is_top_level(variable, VariableRole::output) ? Kind::output
                                                                      : Kind::variable);
  }
  for (const Parameter& parameter : model.parameters) add(parameter.name, Kind::parameter);
  return all;
}

void Model::on_progress(std::function<bool(double)> progress) { state_->handle->progress = std::move(progress); }

Result Model::simulate(const Settings& settings) {
  state_->partial = {};
  simulate_into(state_->partial, begin_request(), settings);
  return partial_result();
}

Result Model::partial_result() { return std::exchange(state_->partial, {}); }

Point Model::initialize(const Settings& settings) { return carried_out(find_initial_point, begin_request(), settings); }

SteadyState Model::steady(const SteadySettings& settings) {
  return carried_out(find_steady_point, begin_request(), settings);
}

LinearModel Model::linearize(const LinearSettings& settings) {
  return carried_out(find_linear_model, begin_request(), settings);
}

std::string Model::warnings() const { return text_of(messages()); }

std::vector<Message> Model::messages() const {
  Sources& sources = state_->handle->sources();
  std::vector<Message> all = messages_of(sources, Severity::warning);
  for (Message& note : messages_of(sources, Severity::note)) all.push_back(std::move(note));
  return all;
}

std::size_t Model::compilations() const { return state_->handle->compilations(); }

ModelHandle& Model::begin_request() {
  state_->handle->begin_request();
  return *state_->handle;
}

}  // namespace couplet
