#include "compiler/dyad/expansion.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/build/drawing_builder.h"
#include "compiler/dyad/mixing/bridge.h"
#include "compiler/dyad/relations/check_units.h"
#include "compiler/dyad/relations/relations.h"

namespace couplet::dyad {

Expansion::Expansion(Workspace& source, Diagnostics& diags, Purpose purpose)
    : workspace(source), builder(source.files(), diags, purpose) {
  builder.report.is_bundled = [&source](SourceSpan span) { return source.is_bundled(span); };
  instances.make_foreign = [this] { return std::make_unique<Bridge>(workspace, instances); };
  classes.modelica_type = [this](const Definition& definition, SourceSpan use) {
    return instances.foreign().type_of(definition, use);
  };
}

void Expansion::require_kind(const Definition& definition, syntax::DefinitionKind kind) {
  if (definition.node->kind == kind) return;
  builder.report.fail("wrong-kind", definition.node->name.span,
                      fmt::format("the {} `{}` is no {}", syntax::keyword(definition.node->kind),
                                  definition.node->name.text, syntax::keyword(kind)));
}

void Expansion::expand() {
  FlatModel& model = builder.model;
  const syntax::Identifier& name = instances.root().type->definition->node->name;
  model.name = name.text;
  model.definition = name.span;
  instances.expand(join_paths);
  model.equations.reserve(model.variables.size());
  expand_relations(instances);
  instances.settle_unset_sources();
  builder.finish(is_partial());
  if (!builder.report.has_errors()) check_units(instances, workspace.symbols());
}

Drawing Expansion::drawing() {
  Drawing drawing;
  if (builder.report.has_errors()) return drawing;
  build::DrawingBuilder figures(builder.model, builder.parameters, drawing);
  for (Figure& figure : expand_figures(instances)) figures.add(std::move(figure));
  for (Figure& figure : instances.is_mixed() ? instances.foreign().figures() : std::vector<Figure>())
    figures.add(std::move(figure));
  return drawing;
}

void Expansion::finish() {
  if (builder.report.has_errors()) return;
  builder.parameters.remove_unvalued();
  if (!may_get_root_from_outside()) builder.trees.check_roots();
  const bool lacks_equations = builder.model.equations.size() < builder.model.variables.size();
  if (lacks_equations && builder.report.complete() && !is_partial()) leniency.repair(blocks());
}

bool Expansion::may_get_root_from_outside() {
  const auto is_own_connector = [](const Instance* instance) {
    return instance->type->is_connector() && instance->component().name == NameTree::root;
  };
  return builder.purpose == Purpose::check && (is_partial() || std::ranges::any_of(instances.all(), is_own_connector));
}

std::vector<Leniency::Block> Expansion::blocks() const {
  std::vector<Leniency::Block> blocks;
  for (const Instance* instance : instances.all()) {
    if (instance->parent == nullptr) continue;
    blocks.push_back(
        {instance->name, instance->declaration, instance->depth, &instance->parent->type->definition->library()});
  }
  return blocks;
}

}  // namespace couplet::dyad
