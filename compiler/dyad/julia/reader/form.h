#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/julia/reader/tokens.h"

namespace couplet::julia {

/// What a form is. Each comment gives its parts.
enum class Head : std::uint8_t {
  name,  ///< Also an operator that stands alone, and `end` in a subscript.
  number,
  text,         ///< With escapes resolved.
  character,    ///< Likewise.
  symbol,       ///< `text` lacks the colon.
  string,       ///< Texts and the values between them.
  call,         ///< The function and its arguments; `text` is "." for a broadcast.
  keywords,     ///< The arguments after `;`.
  index,        ///< The array and its subscripts.
  curly,        ///< A type and its parameters.
  field,        ///< The owner; `text` names the field.
  unary,        ///< The operand; `text` is the operator, which for `'` and `...` comes last.
  chain,        ///< Operands, and between them the names of operators that apply from the left.
  comparison,   ///< Likewise.
  range,        ///< Two or three.
  typed,        ///< A value and its type. A lone `::Type` has an empty name.
  where,        ///< A signature and its type variables.
  tuple,        ///< Elements.
  vector,       ///< Elements.
  rows,         ///< Of a matrix, each a `tuple`.
  prefixed,     ///< A type, and the `rows` or `generator` that it is written before.
  generator,    ///< The element, then `iterations` and conditions; `text` is "[" for a comprehension.
  iterations,   ///< Those of one `for`, each an `assignment`.
  assignment,   ///< Target and value; `text` is the operator.
  function,     ///< A `call` or, if it has no name, a `tuple`, perhaps inside `typed` and `where`; and the body.
  block,        ///< Statements.
  if_,          ///< Conditions and branches in turn, and perhaps a last branch. Also `? :`.
  for_,         ///< `iterations` and the body.
  while_,       ///< The condition and the body.
  let,          ///< A `block` of bindings, and the body.
  jump,         ///< `text` is `return`, `break` or `continue`; the value, if any.
  declaration,  ///< `text` is `const`, `local` or `global`; what is declared.
  macro,        ///< `text` has the `@`; the arguments.
  structure,    ///< The heading and a `block`; `text` is the first word.
};

/// A piece of Julia as it is written. Its depth is a small multiple of `limits::nesting`.
struct Form {
  Head head = Head::name;
  SourceSpan span;
  std::string text;
  std::vector<Form> parts;
  bool is_parenthesized = false;

  [[nodiscard]] bool is(Head other, std::string_view spelling) const { return head == other && text == spelling; }
  const Form& operator[](std::size_t at) const { return parts[at]; }
};

/// Julia that Couplet cannot run. It is thrown while a definition is read, and reported only if a model needs that.
struct Refusal {
  SourceSpan span;
  std::string construct;  ///< To follow "Couplet cannot run".
};

/// Parses tokens that are one statement. Throws a `Refusal`.
[[nodiscard]] Form parse(Tokens statement);

[[nodiscard]] inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Whether evaluating it twice could have another effect than once: any function may change its arguments.
[[nodiscard]] inline bool has_call(const Form& form) {
  return form.head == Head::call || form.is(Head::name, "|>") || std::ranges::any_of(form.parts, has_call);
}

/// The macros that leave the meaning of their argument as it is.
[[nodiscard]] inline bool is_hint(std::string_view macro) {
  return is_among(macro, {"@inline", "@noinline", "@inbounds", "@fastmath", "@simd", "@propagate_inbounds", "@SVector",
                          "@SMatrix", "@SArray", "@MVector", "@MMatrix"});
}

}  // namespace couplet::julia
