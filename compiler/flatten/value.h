#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "compiler/flatten/limits.h"
#include "compiler/library/workspace.h"
#include "compiler/symbolic/expr_graph.h"

namespace couplet::flattening {

struct Array;
struct Callee;
struct Instance;
struct Record;

/// Memory for values that need no destructor, given back in the reverse order.
class Pool {
 public:
  /// Gives back, at the end of the block, all that was allocated since its start.
  class Frame {
   public:
    explicit Frame(Pool& pool) : pool_(pool), block_(pool.block_), used_(pool.used_) {}
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame() {
      if (is_kept_) return;
      pool_.block_ = block_;
      pool_.used_ = used_;
    }
    /// Leaves the memory to the frame around this one.
    void keep() { is_kept_ = true; }

   private:
    Pool& pool_;
    std::size_t block_;
    std::size_t used_;
    bool is_kept_ = false;
  };

  Pool();

  template <class T>
  std::span<T> allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
    const std::size_t size = ((count * sizeof(T)) + alignment - 1) / alignment * alignment;
    if (used_ + size > blocks_[block_].size) next_block(size);
    T* first = reinterpret_cast<T*>(blocks_[block_].memory.get() + used_);
    used_ += size;
    std::uninitialized_default_construct_n(first, count);
    return {first, count};
  }

  template <class T>
  T* make(const T& value) {
    return &(allocate<T>(1)[0] = value);
  }

  [[nodiscard]] std::size_t bytes() const { return blocks_[block_].bytes_before + used_; }

 private:
  static constexpr std::size_t alignment = 8;
  struct Block {
    std::unique_ptr<std::byte[]> memory;
    std::size_t size;
    std::size_t bytes_before;
  };

  void next_block(std::size_t least_size);

  std::vector<Block> blocks_;
  std::size_t block_ = 0;
  std::size_t used_ = 0;
};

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
  bool operator==(const Shape&) const = default;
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
  path,  ///< A `path` member itself, before the value of its set is looked up.
};

/// What an expression comes to while flattening. A constant stays out of the graph until an equation needs it.
struct Value {
  Kind kind = Kind::absent;
  ExprId expr = no_id<ExprId>;  ///< Of a number or Boolean that is not constant.
  union {
    double number = 0;
    const syntax::String* string;
    const Array* array;
    const Record* record;
    const Callee* function;
    Instance* instance;
    std::uint32_t clock;
    std::uint32_t path;
  };

  static Value of(double number) { return {.kind = Kind::number, .number = number}; }
  static Value truth(bool holds) { return {.kind = Kind::boolean, .number = holds ? 1.0 : 0.0}; }
  static Value of(const Array* array) { return {.kind = Kind::array, .array = array}; }
  static Value of(const Record* record) { return {.kind = Kind::record, .record = record}; }
  static Value of(Instance* instance) { return {.kind = Kind::instance, .instance = instance}; }

  [[nodiscard]] bool is_scalar() const { return kind == Kind::number || kind == Kind::boolean; }
  [[nodiscard]] bool is_constant() const { return is_scalar() && expr == no_id<ExprId>; }
  [[nodiscard]] Shape shape() const;
  /// An array's elements, row by row; anything else is its own only element.
  [[nodiscard]] std::span<const Value> elements() const;
};

struct Array {
  Shape shape;
  bool is_kept = false;  ///< Lives as long as the model is being flattened, and not just for one relation.
  bool is_row = false;   ///< A transposed vector: one row, whose product with a vector is a scalar.
  std::span<Value> elements;
};

/// A struct, or one variant of an enum.
struct Record {
  struct Field {
    Value value;
    bool is_default = false;
  };
  const Definition* definition = nullptr;
  const syntax::Variant* variant = nullptr;  ///< If it is an enum.
  std::span<Field> fields;
  std::uint32_t depth = 0;  ///< Of the records inside it.
  std::size_t inner = 0;    ///< How many those are, at all depths.
  bool is_kept = false;

  [[nodiscard]] syntax::List<syntax::Declaration> declarations() const {
    return variant != nullptr ? variant->fields : definition->node->declarations;
  }
  /// `Oil`, `Start.Warm`
  [[nodiscard]] std::string name() const;
};

inline Shape Value::shape() const { return kind == Kind::array ? array->shape : Shape{}; }
inline std::span<const Value> Value::elements() const {
  return kind == Kind::array ? std::span<const Value>(array->elements) : std::span<const Value>(this, 1);
}

/// "a number", "a vector of 3", "a `Pin` connector"
[[nodiscard]] std::string describe(const Value& value);

}  // namespace couplet::flattening
