#pragma once

#include <string_view>

/// What to write instead of the words and signs of Modelica, Julia, Python and typeset text.
/// Each function returns an empty text for what it does not know.
namespace couplet::syntax::foreign_hints {

[[nodiscard]] std::string_view for_sign(std::string_view sign);
/// For a word that begins a line outside any definition.
[[nodiscard]] std::string_view for_definition(std::string_view word);
/// For a word that begins a declaration.
[[nodiscard]] std::string_view for_declaration(std::string_view word);
/// For a word that begins a relation.
[[nodiscard]] std::string_view for_relation(std::string_view word);
[[nodiscard]] std::string_view for_value(std::string_view name);
[[nodiscard]] std::string_view for_function(std::string_view name);

}  // namespace couplet::syntax::foreign_hints
