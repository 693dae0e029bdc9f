#include "tools/api/sources.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "compiler/modelica/flatten.h"
#include "tools/api/free_parameters.h"
#include "tools/api/outside_values.h"
#include "tools/common/text.h"

namespace couplet {
namespace {

void add_environment_paths(const char* name, std::vector<std::string>& paths) {
  const char* variable = std::getenv(name);
  for (const std::string_view entry : split(variable == nullptr ? "" : variable, ':')) {
    if (!entry.empty()) paths.emplace_back(entry);
  }
}

std::uint64_t digest_of_numbers(const std::vector<double>& numbers) {
  return digest({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(double)});
}

}  // namespace

Sources::Sources(WorkspaceOptions places, std::optional<std::string> text) {
  if (text) files.add(places.path, std::move(*text));
  add_environment_paths("COUPLET_PATH", places.library_paths);
  add_environment_paths("MODELICAPATH", places.modelica_paths);
  if (places.bundled_libraries.empty()) {
    diags.warning("no-bundled-libraries", {}, "the bundled libraries are not beside this program")
        .help("install it with `cmake --install`, or link to it instead of copying it");
  }
  workspace_ = Workspace::open(places, files, diags);
}

std::optional<TransientAnalysis> Sources::expand(const Definition& definition, std::span<const Override> modifications,
                                                 Drawing* drawing) {
  if (definition.is_modelica)
    return modelica::flatten(workspace_->modelica(), definition.full_name(), modifications, diags, drawing);
  if (definition.node->kind == syntax::DefinitionKind::analysis) {
    std::optional<TransientAnalysis> analysis =
        flatten_transient(*workspace_, definition, modifications, diags, drawing);
    if (analysis) analysis->settings.states_span = true;
    return analysis;
  }
  std::optional<FlatModel> model = flatten(*workspace_, definition, modifications, diags, drawing);
  if (!model) return std::nullopt;
  return TransientAnalysis{std::move(*model), {.stop = 1}};
}

std::optional<TransientAnalysis> Sources::flatten_model(const Definition& definition, Drawing* drawing) {
  std::optional<TransientAnalysis> analysis = flatten_undriven(definition, drawing);
  if (analysis && !drive(*analysis)) return std::nullopt;
  return analysis;
}

std::optional<TransientAnalysis> Sources::flatten_undriven(const Definition& definition, Drawing* drawing) {
  std::vector<Override> modifications = overrides;
  std::erase_if(modifications, [&](const Override& override) {
    return signals_.contains(override.expression) || is_plain_initial_value(override);
  });
  std::optional<TransientAnalysis> analysis = expand(definition, modifications, drawing);
  if (analysis && !apply_initial_values(*analysis, overrides, files, diags)) return std::nullopt;
  return analysis;
}

bool Sources::drive(TransientAnalysis& analysis) {
  std::vector<InputSignal> signals;
  for (auto override = overrides.begin(); override != overrides.end(); ++override) {
    const auto signal = signals_.find(override->expression);
    const auto hides_it = [&](const Override& later) { return names_overlap(override->name, later.name); };
    if (signal != signals_.end() && std::none_of(override + 1, overrides.end(), hides_it))
      signals.push_back(signal->second);
  }
  return drive_inputs(analysis, signals, diags);
}

Override Sources::add_signal(InputSignal signal) {
  Override override{signal.name,
                    fmt::format("<table for {}: {} {} {} {}>", signal.name, digest_of_numbers(signal.times),
                                digest_of_numbers(signal.values), static_cast<int>(signal.between),
                                signal.origin ? fmt::format("{}", *signal.origin) : "")};
  signals_.insert_or_assign(override.expression, std::move(signal));
  return override;
}

void Sources::forget_unused_signals() {
  std::erase_if(signals_, [&](const auto& entry) {
    return std::ranges::count(overrides, entry.first, &Override::expression) == 0;
  });
}

}  // namespace couplet
