#include "compiler/flatten/oversized.h"

#include "compiler/flatten/expansion.h"

namespace couplet {

const Definition* first_oversized(Workspace& workspace, std::span<const Definition* const> definitions) {
  Diagnostics unheard;  // the check of each definition reports its faults
  flattening::Context context(workspace, unheard, flattening::Purpose::check);
  for (const Definition* definition : definitions) {
    if (definition->node->kind != syntax::DefinitionKind::component) continue;
    std::size_t size = 0;
    flattening::succeeds(context, [&] {
      size = context.classes.least_size(context.classes.class_of(*definition, definition->node->name.span));
    });
    if (size > limits::members) return definition;
  }
  return nullptr;
}

}  // namespace couplet
