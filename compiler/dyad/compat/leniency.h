#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_set>

#include "compiler/build/model_builder.h"
#include "compiler/dyad/classes/class_table.h"

namespace couplet::dyad {

/// The one policy for faults that Dyad's own compiler lets pass, and that published libraries therefore have.
///
/// Text in a library is lenient, unless its `Project.toml` says `strict = true` under `[couplet]`, as `couplet new`
/// writes it. Text outside any library is strict. What is tolerated can never change a value that the model uses, and
/// that is decided on the instances and equations. docs/compatibility.md lists the cases.
class Leniency {
 public:
  /// A component inside another one, as far as `repair` needs to know it.
  struct Block {
    NameId name;
    SourceSpan declaration;
    std::uint32_t depth;       ///< The model has 1.
    const Library* placed_by;  ///< That of the component around it.
  };

  Leniency(build::ModelBuilder& builder, ClassTable& classes)
      : build_(builder), report_(builder.report), classes_(classes) {}

  [[nodiscard]] static bool applies_to(const Library& library) { return !library.name.empty() && !library.is_strict; }
  /// In dialects A and B an initial value from further out replaces the `initial` relations of a part.
  [[nodiscard]] static bool initial_values_replace(const Namespace& scope) {
    return scope.library->dialect != Dialect::c;
  }
  /// In dialects A and B a modification of a conditional member that does not exist has no effect.
  [[nodiscard]] static bool ignores_when_absent(const Modifier& modifier);

  /// Gives up at a name that is not declared. In lenient text it may be a constant of the library's Julia code, and so
  /// is an error only if a relation needs it.
  [[noreturn]] void fail_at_unknown_name(const Namespace& scope, Unresolved problem);

  /// Diagram editors leave signal sources behind that lack a parameter. If the member could be one, this is the
  /// parameter; otherwise null. The caller leaves it out if it has no modifications and nothing ever reads it.
  const Member* unset_parameter_of_source(const Member& member);
  void report_unused_source(const std::string& name, const Member& member, const Member& unset);

  /// Whether a size that names something unknown may be taken from the value, as `:` would. It warns if so.
  bool takes_size_from_value(const Member& member, const Unresolved& problem);
  /// Dyad does not check how many strings an analysis gets, so its libraries declare any list of them as `String[1]`.
  [[nodiscard]] static bool is_list_of_names(const Member& member, const Class& owner) {
    return member.type->kind == TypeKind::string && owner.definition->node->kind == syntax::DefinitionKind::analysis &&
           applies_to(*member.scope->library);
  }
  /// Whether the member may be an instance of a partial component, which its owner must then complete. It warns if so.
  bool allows_partial(const Member& member, const Class& type, SourceSpan use);
  /// Whether a component that lacks equations is checked through the components that use it. It warns if so.
  bool is_completed_by_users(Workspace& workspace, const Definition& component);

  /// To be called for each declaration of variables. `placed_by` is the library of the component around their owner.
  void note_variable(const Member& member, const Type& type, NameId owner, const Library* placed_by);
  /// For a whole model that has more variables than equations. Gives 0 to the inputs of each lenient block that nothing
  /// outside it mentions, and leaves out the lenient variables that no relation mentions, each with a warning.
  /// It may renumber the variables, so nothing can be evaluated afterwards.
  void repair(std::span<const Block> blocks);

 private:
  void close_unused_blocks(std::span<const Block> blocks);
  void drop_unused_variables();

  build::ModelBuilder& build_;
  Reporter& report_;
  ClassTable& classes_;
  std::unordered_set<NameId> lenient_blocks_;    // the owners of inputs that may be left out
  std::unordered_set<std::uint32_t> droppable_;  // where the declarations of those variables begin
};

}  // namespace couplet::dyad
