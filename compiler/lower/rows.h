#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/structure/system/reduced_system.h"
#include "runtime/model/model.h"

namespace couplet {

/// How the slot of an input moves from one row to the next.
enum class Stride : std::uint8_t { none, one, irregular };

/// What many rows compute, as an expression in the shapes' own graph. Its variable leaves are a row's varying inputs,
/// and its parameter leaves the invariant ones, each by position.
struct EquationShape {
  ExprId value{};
  std::uint32_t varying = 0;
  std::uint32_t invariant = 0;
  bool is_crossing = false;
  bool is_share = false;
  std::uint32_t row_count = 0;

  /// For a shape whose rows come in independent strips: the plain shape that computes the same, and a stride for
  /// each input.
  struct Strip {
    std::uint32_t plain;
    std::vector<Stride> strides;
  };
  std::optional<Strip> strip;
};

/// A value before slots are laid out: an unknown by its number, then the time, the held values, and
/// intermediates.
using Cell = std::uint32_t;

/// Either a cell or an invariant expression.
struct Operand {
  std::uint32_t index = 0;
  bool invariant = false;
};

/// Rows in an order in which they could run.
struct Rows {
  struct Row {
    std::uint32_t shape;
    std::uint32_t start;  ///< In `operands`: the target cell, the varying cells, the invariant expressions.
    Origin origin;
  };
  ExprGraph shape_graph;
  std::vector<EquationShape> shapes;
  std::vector<Row> rows;
  std::vector<std::uint32_t> operands;
  Cell time = 0;
  Cell cell_count = 0;
  std::vector<runtime::ZeroCrossing> crossings;  ///< With cells for slots, and an expression for a table.

  [[nodiscard]] Cell target(std::uint32_t row) const { return operands[rows[row].start]; }
  [[nodiscard]] std::span<const Cell> inputs(std::uint32_t row) const {
    return std::span(operands).subspan(rows[row].start + 1, shapes[rows[row].shape].varying);
  }
};

/// Cuts expressions into rows of bounded size. Equal shapes are found by hash-consing, so all instances of a component
/// and all passes of a loop share theirs. A costly term that several rows need gets a row of its own, and so does each
/// comparison and floor, which becomes a switch.
class RowBuilder {
 public:
  /// After the given number of held values come a band for each comparison that may slide, and the time's remainder.
  RowBuilder(ExprGraph& graph, const ReducedSystem& system, std::uint32_t held_count);

  /// In the system's order.
  void assign(const Assignment& assignment, const Origin& origin);
  /// Where the expression's value will be; it adds rows as needed.
  Operand place(ExprId expression, const Origin& origin);

  /// From now on, this cell stands for the expression, which must have been placed.
  void stand_in(ExprId expression, Cell cell);
  [[nodiscard]] Cell held_cell(std::uint32_t index) const { return rows_.time + 1 + index; }

  [[nodiscard]] std::uint32_t held_count() const { return time_remainder_ - rows_.time; }
  /// What is placed from now on is no equation of the motion, so its comparisons are only true or false.
  void end_dynamics() { next_band_ = time_remainder_; }

  [[nodiscard]] Rows finish() { return std::move(rows_); }

 private:
  /// How a value changes between events.
  enum class Motion : std::uint8_t { constant, affine_in_time, time_alone, general };
  struct Facts {
    Cell cell = runtime::no_slot;  ///< If a row computes the node.
    std::uint8_t size = 0;         ///< Of what a row that uses the node must compute.
    std::uint8_t cost = 0;
    Motion motion = Motion::constant;
    bool is_share = false;  ///< A truth value that lies between 0 and 1 while the motion slides.
  };

  void count_uses(ExprId root);
  void prepare(ExprId root);
  [[nodiscard]] Facts facts_of(ExprId id) const;
  Facts examine(ExprId id, bool is_root);
  [[nodiscard]] Motion motion_of(const Node& node) const;
  Facts add_crossing(const Node& node);
  Cell add_share(runtime::ZeroCrossing& crossing);
  [[nodiscard]] bool gives_share(const Node& node) const;
  [[nodiscard]] bool mirrors(ExprId first, ExprId second) const;
  ExprId shape_with_shares(const Node& node, const std::array<ExprId, 3>& operands);
  Cell cell_for(ExprId id);
  void add_row(ExprId expression, Cell target);
  ExprId shape_of(ExprId id);
  ExprId input_shape(Cell cell);
  ExprId with_time_remainder(const Node& node, ExprId shape);
  void commit_row(ExprId shape, Cell target, bool is_crossing, bool is_share = false);

  ExprGraph& graph_;
  const Unknowns& unknowns_;
  Rows rows_;
  Cell next_band_ = 0;
  Cell time_remainder_ = 0;
  Origin origin_;
  std::vector<std::uint8_t> uses_;
  std::vector<Motion> unknown_motions_;
  std::vector<bool> unknown_shares_;
  NodeMap<Facts> facts_;
  ScratchMap<ExprId> shaped_;
  std::unordered_map<std::uint64_t, std::uint32_t> shape_numbers_;
  std::vector<ExprId> stack_;
  std::vector<Cell> varying_;
  std::vector<std::uint32_t> invariants_;
};

}  // namespace couplet
