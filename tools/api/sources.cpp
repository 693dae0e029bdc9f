#include "tools/api/sources.h"

#include <cstdlib>

#include "tools/common/text.h"

namespace couplet {
namespace {

void add_environment_paths(std::vector<std::string>& paths) {
  const char* variable = std::getenv("COUPLET_PATH");
  for (const std::string_view entry : split(variable == nullptr ? "" : variable, ':')) {
    if (!entry.empty()) paths.emplace_back(entry);
  }
}

}  // namespace

Sources::Sources(WorkspaceOptions places, std::optional<std::string> text) {
  if (text) files.add(places.path, std::move(*text));
  add_environment_paths(places.library_paths);
  if (places.bundled_libraries.empty()) {
    diags.warning("no-bundled-libraries", {}, "the bundled libraries are not beside this program")
        .help("install it with `cmake --install`, or link to it instead of copying it");
  }
  workspace_ = Workspace::open(places, files, diags);
}

std::optional<TransientAnalysis> Sources::flatten_model(const Definition& definition, Drawing* drawing) {
  if (definition.node->kind == syntax::DefinitionKind::analysis) {
    return flatten_transient(*workspace_, definition, overrides, diags, drawing);
  }
  std::optional<FlatModel> model = flatten(*workspace_, definition, overrides, diags, drawing);
  if (!model) return std::nullopt;
  return TransientAnalysis{std::move(*model), {.stop = 1}};
}

}  // namespace couplet
