#include "compiler/dyad/flatten.h"

#include <deque>
#include <vector>

#include "compiler/dyad/overrides.h"

namespace couplet {

std::optional<FlatModel> flatten(Workspace& workspace, const Definition& component, std::span<const Override> overrides,
                                 Diagnostics& diags, Drawing* drawing) {
  dyad::Expansion expansion(workspace, diags, build::Purpose::simulate);
  const bool is_flat = expansion.builder.report.succeeds([&] {
    expansion.require_kind(component, syntax::DefinitionKind::component);
    std::deque<dyad::Modifier> given = read_overrides(expansion, overrides, *component.scope);
    std::vector<dyad::Layer> layers;
    layers.reserve(given.size());
    for (const dyad::Modifier& modifier : given) layers.push_back({&modifier, &expansion.instances.root()});
    expansion.instances.create_root(component, layers);
    expansion.expand();
    if (drawing != nullptr) *drawing = expansion.drawing();
    expansion.finish();
  });
  if (!is_flat) return std::nullopt;
  return std::move(expansion.builder.model);
}

const Definition* first_oversized(Workspace& workspace, std::span<const Definition* const> definitions) {
  Diagnostics ignored;  // the check of each definition reports its faults
  dyad::Expansion expansion(workspace, ignored, build::Purpose::check);
  for (const Definition* definition : definitions) {
    if (definition->node->kind != syntax::DefinitionKind::component) continue;
    std::size_t size = 0;
    expansion.builder.report.succeeds([&] {
      size = expansion.classes.least_size(expansion.classes.class_of(*definition, definition->node->name.span));
    });
    if (size > limits::members) return definition;
  }
  return nullptr;
}

}  // namespace couplet
