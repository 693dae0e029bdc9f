#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/lower/shapes.h"
#include "compiler/structure/system/reduced_system.h"
#include "runtime/model/model.h"

namespace couplet {

/// Either a cell or a parameter expression.
struct Operand {
  std::uint32_t index = 0;
  bool is_parameter = false;
};

/// Rows in an order in which they could run.
struct Rows {
  struct Row {
    std::uint32_t shape;
    std::uint32_t start;  ///< In `operands`: the target cell, the varying cells, the parameter expressions.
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

/// Cuts expressions into rows of bounded size. All instances of a component and all passes of a loop share their
/// shapes. A costly term that several rows need gets a row of its own, and so does each comparison and floor, which
/// becomes a zero crossing.
class RowBuilder {
 public:
  /// To the given number of discrete values it adds a band for each comparison that may slide, and the time's
  /// remainder.
  RowBuilder(ExprGraph& graph, const ReducedSystem& system, std::uint32_t discrete_count);

  /// Call it in the order of the system's assignments.
  void assign(const Assignment& assignment, const Origin& origin);
  /// Where the expression's value will be; it adds rows as needed.
  Operand place(ExprId expression, const Origin& origin);

  /// From now on, this cell stands for the expression, which must have been placed.
  void stand_in(ExprId expression, Cell cell);
  [[nodiscard]] Cell discrete_cell(std::uint32_t index) const { return rows_.time + 1 + index; }

  [[nodiscard]] std::uint32_t discrete_count() const { return time_remainder_ - rows_.time; }
  /// What is placed after this is not integrated, so its comparisons cannot slide and are only true or false.
  void end_dynamics() { next_band_ = time_remainder_; }

  [[nodiscard]] Rows finish();

 private:
  /// What a value depends on between events. What a loop finds may be as rough as its tolerance, so a residual of it
  /// has corners without end.
  enum class Variability : std::uint8_t { constant, affine_in_time, time_alone, iterated_in_time, general };
  struct Facts {
    Cell cell = runtime::no_slot;  ///< If a row computes the node.
    std::uint8_t size = 0;         ///< The operations that it adds to a row that uses it.
    std::uint8_t cost = 0;
    Variability variability = Variability::constant;
    bool is_share = false;  ///< A condition that lies between 0 and 1 in a sliding mode.
    bool reads_share = false;
  };

  using Step = ShapeTable::Step;
  using OperandFacts = std::array<Facts, 3>;

  void prepare(ExprId root);
  [[nodiscard]] Facts facts_of(ExprId id) const;
  [[nodiscard]] OperandFacts operand_facts(const Node& node) const;
  Facts examine(ExprId id, bool is_root);
  Facts add_corner(const Node& node);
  [[nodiscard]] static Variability variability_of(Op op, const OperandFacts& operands);
  Facts add_crossing(const Node& node);
  Cell add_call(const Node& node);
  Cell add_share(runtime::ZeroCrossing& crossing);
  [[nodiscard]] bool gives_share(const Node& node) const;
  [[nodiscard]] bool mirrors(ExprId first, ExprId second) const;
  [[nodiscard]] std::uint8_t uses_of(ExprId id) const { return index_of(id) < uses_.size() ? uses_[index_of(id)] : 0; }
  Cell cell_for(ExprId id);
  void add_row(ExprId expression, Cell target);
  Step record(ExprId id);
  Step record_with_shares(const Node& node, const std::array<Step, 3>& operands);
  Step with_time_remainder(const Node& node, Step step);
  void commit_row(Step result, Cell target, bool is_crossing, bool is_share = false);

  ExprGraph& graph_;
  const Unknowns& unknowns_;
  Rows rows_;
  Cell next_band_ = 0;
  Cell time_remainder_ = 0;
  Origin origin_;
  std::vector<std::uint8_t> uses_;
  std::vector<Variability> unknown_variabilities_;
  std::vector<bool> unknown_shares_;
  std::vector<bool> unknowns_reading_shares_;
  NodeMap<Facts> facts_;
  ShapeTable shapes_;
  std::vector<std::pair<ExprId, Step>> recorded_;  ///< The nodes of the present row that may recur in it.
  std::vector<ExprId> stack_;
};

}  // namespace couplet
