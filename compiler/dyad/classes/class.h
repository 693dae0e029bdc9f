#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/build/values/value.h"
#include "compiler/dyad/classes/modifier.h"
#include "compiler/flat/flat_model.h"

namespace couplet::dyad {

enum class TypeKind : std::uint8_t { real, integer, boolean, string, native, function, record, connector, component };

/// A named type, followed through its chain of `type` definitions.
struct Type {
  struct Dimension {
    const syntax::Expr* extent;
    const Namespace* scope;
  };

  TypeKind kind = TypeKind::real;
  VariableRole role = VariableRole::plain;  ///< Input or output for a scalar connector.
  const Definition* definition = nullptr;   ///< Of a struct, enum, connector or component.
  std::vector<const Modifier*> modifiers;   ///< Outermost first.
  std::vector<Dimension> dimensions;

  [[nodiscard]] bool is_numeric() const { return kind <= TypeKind::boolean; }
  /// "a number", "a `Start`"
  [[nodiscard]] std::string text() const;
};

inline constexpr std::uint32_t no_member = UINT32_MAX;

struct Member {
  const syntax::Declaration* declaration = nullptr;
  const Namespace* scope = nullptr;
  /// Those of the `extends` clauses that lead to it, outermost first, then `own`.
  std::vector<const Modifier*> modifiers;
  const Modifier* own = nullptr;          ///< If the declaration has a binding, attributes or arguments.
  std::uint32_t alternative = no_member;  ///< The next member of this name; their conditions must exclude each other.

  // Filled in on first use: the type of a member that never exists is never looked up.
  mutable const Type* type = nullptr;
  mutable LabelId label = no_id<LabelId>;
  mutable build::Shape label_shape;
  mutable std::string_view label_unit;

  [[nodiscard]] const syntax::Identifier& name() const { return declaration->name; }
};

/// A struct, an enum, or one variant of an enum.
struct RecordClass : build::RecordType {
  const Definition* definition = nullptr;
  syntax::List<syntax::Declaration> declarations;
};

/// A component, connector or analysis with its bases merged in. All its instances share it.
struct Class {
  const Definition* definition = nullptr;
  std::vector<Member> members;
  std::vector<const Definition*> lineage;  ///< Each base once, before what extends it; the definition is last.
  /// Each base that is extended as `Base@[c]`, with the clocks that it is given.
  std::vector<std::pair<syntax::List<syntax::Clock>, const Class*>> clocked_bases;
  syntax::List<syntax::Clock> clocks;  ///< Its own or, if it declares none, those of the last base that does.
  std::string description;             ///< "a `Pin` connector"
  std::vector<std::uint32_t> table;    ///< The members by symbol, with open addressing.
  mutable bool is_in_use = false;      ///< The model has an instance of it.

  /// The index of the first member of that name, or `no_member`.
  [[nodiscard]] std::uint32_t find(Symbol symbol) const { return table[place_of(symbol)]; }
  [[nodiscard]] std::size_t place_of(Symbol symbol) const {
    const std::size_t mask = table.size() - 1;
    std::size_t place = (index_of(symbol) * std::size_t{40503}) & mask;
    while (table[place] != no_member && members[table[place]].name().symbol != symbol) place = (place + 1) & mask;
    return place;
  }
  /// Fills the `table` anew.
  void index_members();
  [[nodiscard]] bool is_connector() const { return definition->node->kind == syntax::DefinitionKind::connector; }
  [[nodiscard]] bool extends(const Definition& base) const;
  [[nodiscard]] std::string_view name() const { return definition->node->name.text; }
  /// Advice for a name that is no member.
  [[nodiscard]] std::string suggest(std::string_view misspelt) const;
};

/// The strings before an item, as one text.
[[nodiscard]] std::string description_of(const syntax::Doc& doc);

}  // namespace couplet::dyad
