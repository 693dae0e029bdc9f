#pragma once

#include <vector>

#include "compiler/dyad/instantiate/instance_tree.h"
#include "compiler/flat/drawing.h"

namespace couplet::dyad {

/// The flattening of one model. Its steps are: create the root in `instances`, `expand`, perhaps `drawing`, `finish`.
/// They must run inside `builder.report.succeeds`, and go on after errors to report as many as they can.
class Expansion {
 public:
  Expansion(Workspace& source, Diagnostics& diags, Purpose purpose);

  /// Reports a definition that is not of the kind that was asked for.
  void require_kind(const Definition& definition, syntax::DefinitionKind kind);
  /// Declares all members, adds all relations, and computes the parameters.
  void expand();
  Drawing drawing();
  /// Removes what later stages cannot use. It renumbers the model, so nothing can be evaluated afterwards.
  void finish();

  Workspace& workspace;
  ModelBuilder builder;
  ClassTable classes{workspace, builder.report};
  Leniency leniency{builder, classes};
  InstanceTree instances{workspace, builder, classes, leniency};

 private:
  [[nodiscard]] bool is_partial() { return instances.root().type->definition->node->is_partial; }
  [[nodiscard]] bool may_get_root_from_outside();
  [[nodiscard]] std::vector<Leniency::Block> blocks() const;
};

}  // namespace couplet::dyad
