#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "compiler/modelica/classes/class_tree.h"

namespace couplet::modelica {

struct Type {
  Base base = Base::real;
  Class* of = nullptr;  ///< Null for a number, a Boolean or a string.

  [[nodiscard]] bool is_number() const { return base <= Base::integer; }
  /// Whether the run can hold it.
  [[nodiscard]] bool is_scalar_data() const { return base <= Base::boolean || base == Base::enumeration; }
  [[nodiscard]] std::string text() const { return type_text(base, of); }
  static Type named(Class& type) { return {type.base, type.base >= Base::enumeration ? &type : nullptr}; }
};

/// The result of an expression. An enumeration is its ordinal; the type of an array is that of its elements.
struct Typed {
  Value value;
  Type type;
  Variability variability = Variability::constant;

  [[nodiscard]] Shape shape() const { return value.shape(); }
  [[nodiscard]] Typed with(const Value& other) const { return {other, type, variability}; }
  static Typed integer(double number) { return {Value::of(number), {Base::integer}}; }
};

/// The index of a loop, linked to those of the loops around it.
struct Index {
  Symbol symbol{};
  Typed value;
  const Index* previous = nullptr;
};

/// Where an expression is read.
struct Scope {
  Frame* frame = nullptr;
  const Index* indices = nullptr;
  const Typed* end = nullptr;  ///< What `end` means, in a subscript.
};

/// A variable whose value statements change.
struct Local {
  Value value;
  Type type;
  bool is_own = false;  ///< Nothing else refers to its array, so that can be changed in place.
  Progress progress = Progress::waiting;
};

/// The locals of one call of a function or a record's constructor, or of one algorithm section.
struct Activation {
  Instance* instance = nullptr;  ///< Whose components they are. Null for an algorithm section, which has `places`.
  Activation* around = nullptr;  ///< Of a record that is being made: where its modifiers are read.
  std::vector<Local> locals;
  std::unordered_map<const Element*, std::size_t> places;
};

/// A function as a value, with the inputs that it has been given so far.
struct Closure : build::Function {
  Class* function = nullptr;
  std::vector<std::pair<syntax::Identifier, Typed>> bound;
};

struct Arguments {
  std::vector<Typed> positional;
  std::vector<std::pair<syntax::Identifier, Typed>> named;
};

}  // namespace couplet::modelica
