#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/dyad/relations/relation_call.h"

namespace couplet::dyad {

/// The passes over the relations. Connections come before any equation if the model has paths, streams or spanning
/// trees, and otherwise in the same pass. Figures are read only for a drawing or a check.
enum class Pass : std::uint8_t { connections, equations, figures };

/// A relation that is written as a call.
struct RelationBuiltin {
  enum class Place : std::uint8_t { anywhere, outside_when, inside_when };

  std::string_view name;
  void (*add)(const RelationCall& call);
  Place place = Place::anywhere;
  /// For a message when it is misplaced: what it is ("a contact") or, if it needs a `when`, what to write instead.
  std::string_view wording;
  Pass pass = Pass::equations;
};

[[nodiscard]] std::span<const RelationBuiltin> relation_builtins();
/// Null if the callee is none of them.
[[nodiscard]] const RelationBuiltin* find_relation_builtin(const syntax::Call& call);

}  // namespace couplet::dyad
