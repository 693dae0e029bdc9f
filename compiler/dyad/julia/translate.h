#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/dyad/julia/method.h"
#include "compiler/support/arena.h"

namespace couplet::julia {

struct BaseFunction;

/// What a global name or a function value stands for. At most one member is set.
struct Meaning {
  const Binding* binding = nullptr;
  const BaseFunction* base = nullptr;
  const Method* closure = nullptr;

  [[nodiscard]] bool is_known() const { return binding != nullptr || base != nullptr || closure != nullptr; }
  auto operator<=>(const Meaning&) const = default;
};

/// A bit for each positional argument, from the first, that is sure to be one of Julia's integers.
using IntegerMask = std::uint64_t;

/// A step that means something else in Julia than in Dyad, or that Dyad lacks. In the syntax tree it is a call whose
/// arguments are its operands.
struct Operation {
  enum class Kind : std::uint8_t {
    value,  ///< That of `meaning`. The operands are what a closure captures.
    call,   ///< Of `meaning` or, without one, of the first operand; likewise the next.
    broadcast,
    named_tuple,
    is_a,
    conversion,  ///< Of an array to the `type`. It may be the same array.
    labelling,   ///< Says that a new array has the elements of the `type`.
    refusal,
  };
  struct Operand {
    std::string keyword;  ///< Empty for a positional one.
    bool is_splat = false;
  };

  Kind kind = Kind::call;
  Meaning meaning;
  std::vector<Operand> operands;  ///< The last ones may be left out if they are plain.
  IntegerMask integers = 0;
  const Form* type = nullptr;
  const Method* method = nullptr;  ///< Around an `is_a`.
  std::string_view reduction;      ///< The function, such as `sum`, that uses up a comprehension among the operands.
  Refusal refusal;
};

/// All that has been translated so far.
struct Translation {
  Workspace& workspace;
  Arena arena;
  std::unordered_map<const syntax::Reference::Part*, Operation> operations;  ///< By the callees of their calls.
  std::deque<Method> closures;
};

/// Turns a method into the tree of a Dyad `function`, whose parameters are its captures, its positional arguments and
/// its keywords.
///
/// Promises: Julia's scopes, since each local gets a symbol of its own. What cannot be translated becomes an operation
///           that refuses, so a branch that is never taken may hold anything that parses.
/// Fails:    with a `Refusal` for a heading or a `global` that it cannot follow.
[[nodiscard]] const syntax::Definition& translate(const Method& method, IntegerMask integers, Translation& into);

}  // namespace couplet::julia
