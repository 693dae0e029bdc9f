#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/support/model_limits.h"
#include "compiler/support/source_span.h"
#include "compiler/symbolic/expr_graph.h"

namespace couplet::build {

struct Array;
struct Record;
struct RecordType;

/// The base of a front end's component and connector instances.
struct Object {
  const std::string* description = nullptr;  ///< For messages: "a `Pin` connector".
};

/// The base of a front end's functions, which can be passed around as values.
struct Function {};

/// Several may turn out to be the same clock, once all equations are known.
using ClockId = std::uint32_t;

/// The extents of an array; a scalar has none.
struct Shape {
  std::uint32_t rank = 0;
  std::array<std::uint32_t, limits::array_rank> extents{};

  static Shape vector(std::size_t size) { return {1, {static_cast<std::uint32_t>(size)}}; }
  static Shape matrix(std::uint32_t rows, std::uint32_t columns) { return {2, {rows, columns}}; }

  [[nodiscard]] std::span<const std::uint32_t> dimensions() const { return {extents.data(), rank}; }
  /// The number of elements; it stops growing once it is past every limit.
  [[nodiscard]] std::size_t size() const;
  /// "a scalar", "a vector of 3", "a 2×3 matrix"
  [[nodiscard]] std::string text() const;
  bool operator==(const Shape& other) const { return rank == other.rank && (rank == 0 || extents == other.extents); }
};

enum class Kind : std::uint8_t {
  absent,   ///< A conditional member that does not exist, or an element that nothing sets.
  missing,  ///< The word `missing`.
  number,
  boolean,
  string,
  array,
  record,
  function,
  instance,
  clock,
  enumeration,  ///< A variant of an enum that is known only during the run; `expr` is its ordinal.
  tuple,        ///< The several results of a function, as the elements of `array`. They may differ in kind and shape.
  path,         ///< A value that connected parts share, as its index in the front end; not yet looked up.
};

/// The result of evaluating an expression while a model is built. A constant stays out of the graph until an equation
/// needs it.
struct Value {
  Kind kind = Kind::absent;
  ExprId expr = no_id<ExprId>;  ///< Of a number or Boolean that is not constant.
  union {
    double number = 0;
    const StringLiteral* string;
    const Array* array;
    const Record* record;
    const RecordType* enumeration;
    const Function* function;
    Object* instance;
    ClockId clock;
    std::uint32_t path;
  };

  static Value of(double number) { return {.kind = Kind::number, .number = number}; }
  static Value truth(bool holds) { return {.kind = Kind::boolean, .number = holds ? 1.0 : 0.0}; }
  static Value of(const Array* array) { return {.kind = Kind::array, .array = array}; }
  static Value of(const Record* record) { return {.kind = Kind::record, .record = record}; }
  static Value of(Object* instance) { return {.kind = Kind::instance, .instance = instance}; }

  [[nodiscard]] bool is_scalar() const { return kind == Kind::number || kind == Kind::boolean; }
  [[nodiscard]] bool is_constant() const { return is_scalar() && expr == no_id<ExprId>; }
  [[nodiscard]] Shape shape() const;
  /// An array's elements, row by row; anything else is its own only element.
  [[nodiscard]] std::span<const Value> elements() const;
};

/// One of the conditions under which something is being evaluated, such as that of an `ifelse` around it.
struct Guard {
  ExprId condition;
  bool holds = true;     ///< Otherwise the condition is false here.
  bool is_when = false;  ///< The condition is that a branch of a `when` acts. Such a guard is the outermost.
  const Guard* outer = nullptr;
};

struct Array {
  /// The type that the elements would have in Julia, where that is known. Here they are doubles all the same.
  enum class Numbers : std::uint8_t { unknown, floats, integers };

  Shape shape;
  bool is_kept = false;  ///< It is in the pool that lasts until the model is built, and not in scratch memory.
  bool is_row = false;   ///< A transposed vector: one row, whose product with a vector is a scalar.
  /// A function may not assign to its elements: in Julia it could share them with another array, and here it cannot.
  mutable bool is_frozen = false;
  mutable Numbers numbers = Numbers::unknown;
  const Guard* guard = nullptr;  ///< Under which it was made.
  /// Of a slice: the kept array whose elements it shares, until one of them is assigned.
  mutable const Array* whole = nullptr;
  mutable std::span<Value> elements;
};

/// A struct, or one variant of an enum. Front ends make one object for each, so pointers can be compared.
struct RecordType {
  std::string name;                         ///< `Oil`, `Start.Warm`
  std::string_view variant;                 ///< `Warm`; empty for a struct.
  const RecordType* enumeration = nullptr;  ///< Of a variant: an object that all variants of its enum share.
  std::vector<std::string_view> fields;
  std::uint32_t ordinal = 0;  ///< Of a variant, from 1.
  bool is_plain = false;      ///< Of an enum: no variant has fields, so a variable can hold it.
};

struct Record {
  struct Field {
    Value value;
    bool is_default = false;
  };
  const RecordType* type = nullptr;
  std::span<Field> fields;
  std::uint32_t depth = 0;  ///< How deep records are nested in it.
  std::size_t inner = 0;    ///< How many records it holds, at all depths.
  bool is_kept = false;
};

inline Shape Value::shape() const { return kind == Kind::array ? array->shape : Shape{}; }
inline std::span<const Value> Value::elements() const {
  return kind == Kind::array ? std::span<const Value>(array->elements) : std::span<const Value>(this, 1);
}

/// A value that is passed to a relation, with the text that it comes from. It is absent if it was not given.
struct Operand {
  Value value;
  SourceSpan span;
};

/// The enum of a value, if a variable could hold it; otherwise null.
[[nodiscard]] inline const RecordType* enum_of(const Value& value) {
  if (value.kind == Kind::enumeration) return value.enumeration;
  const RecordType* whole = value.kind == Kind::record ? value.record->type->enumeration : nullptr;
  return whole != nullptr && whole->is_plain ? whole : nullptr;
}

/// "a number", "a vector of 3", "a `Pin` connector"
[[nodiscard]] std::string describe(const Value& value);

}  // namespace couplet::build
