#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/symbolic/expr_graph.h"

namespace couplet {

/// How the slot of an input moves from one row to the next.
enum class Stride : std::uint8_t { none, one, irregular };

/// What many rows compute, as an expression in a graph of its own. Its variable leaves stand for a row's varying
/// inputs, and its parameter leaves for the parameter expressions, each by position.
struct EquationShape {
  ExprId value{};
  std::uint32_t varying = 0;
  std::uint32_t parameters = 0;
  bool is_crossing = false;  ///< As in `runtime::Kernel`.
  bool is_share = false;
  std::uint32_t row_count = 0;

  /// For a shape whose rows come in strips (see `find_strips`): the plain shape that computes the same, and a stride
  /// for each input.
  struct Strip {
    std::uint32_t plain;
    std::vector<Stride> strides;
  };
  std::optional<Strip> strip;
};

/// A value that has no slot yet. The unknowns come first, by their numbers; then the time, the discrete values and the
/// intermediates.
using Cell = std::uint32_t;

/// Finds the shape of each row. A row is written down as a short list of steps, in which its inputs go by position.
/// Only a list that is new is built as an expression, so that work is done once for each shape and not for each row.
class ShapeTable {
 public:
  /// A position in the present row's list.
  using Step = std::uint16_t;

  void begin_row();
  Step input(Cell cell) {
    const auto position = static_cast<Step>(std::ranges::find(cells_, cell) - cells_.begin());
    if (position == cells_.size()) cells_.push_back(cell);
    return apply(Op::variable, position);
  }
  Step parameter(ExprId expression) {
    parameters_.push_back(index_of(expression));
    return apply(Op::parameter, static_cast<Step>(parameters_.size() - 1));
  }
  /// A number that is part of the shape, and so of the code.
  Step constant(float value) {
    return add(word_of(Op::constant, 0, 0, 0) | Word{std::bit_cast<std::uint32_t>(value)} << 16U);
  }
  [[gnu::always_inline]] Step apply(Op op, Step a, Step b = 0, Step c = 0) { return add(word_of(op, a, b, c)); }
  /// If the step is a `blend`, the `select` with the same operands; else the step itself.
  Step without_blend(Step step);
  /// Returns the number of the shape whose value is `result`, and counts the row.
  std::uint32_t end_row(Step result, bool is_crossing, bool is_share);

  /// The inputs of the present row.
  [[nodiscard]] std::span<const Cell> cells() const { return cells_; }
  [[nodiscard]] std::span<const std::uint32_t> parameters() const { return parameters_; }

  ExprGraph graph;
  std::vector<EquationShape> shapes;

 private:
  /// A step's operation and its three operands, in 16 bits each.
  using Word = std::uint64_t;
  struct Hash {
    std::size_t operator()(const std::vector<Word>& steps) const;
  };

  static Word word_of(Op op, Word a, Word b, Word c) { return static_cast<Word>(op) | a << 16U | b << 32U | c << 48U; }
  [[gnu::always_inline]] Step add(Word word) {
    steps_.push_back(word);
    return static_cast<Step>(steps_.size() - 1);
  }
  ExprId build(Step result);

  std::vector<Word> steps_;
  std::vector<Cell> cells_;
  std::vector<std::uint32_t> parameters_;
  std::unordered_map<std::vector<Word>, std::uint32_t, Hash> by_steps_;
  /// Different lists can fold to one expression. The key also has the numbers of inputs, since folding can drop one.
  std::unordered_map<std::uint64_t, std::uint32_t> by_expression_;
};

}  // namespace couplet
