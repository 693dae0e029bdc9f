#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/symbolic/evaluate.h"
#include "compiler/symbolic/traverse.h"
#include "runtime/graph/adjacency.h"

namespace couplet {

/// Up to this many nodes, plain recursion is quicker than keeping track of those that are shared.
inline constexpr int short_expression = 48;

/// The equation `expression = 0`.
struct Residual {
  ExprId expression{};
  EqId source{};
};

/// How an expression depends on one variable leaf.
struct Occurrence {
  Derivative derivative;
  /// If the expression is linear in the leaf and the factor is a parameter expression, its value; else 0. An equation
  /// is solved explicitly only where this is not 0, so nothing is divided by a value that may vanish during the run.
  double coefficient = 0;
  /// False if it stands only in conditions: the equation then needs its value, but cannot determine it.
  bool smooth = false;
  /// Whether it occurs just once, added or subtracted. Its coefficient is then 1 or -1 for all values of the
  /// parameters.
  bool is_summand = false;
};

/// The nodes under `root` that have variables, operands first, and each one's position in that order.
class NodeOrder {
 public:
  void collect(const ExprGraph& graph, ExprId root);
  [[nodiscard]] std::span<const ExprId> nodes() const { return nodes_; }
  [[nodiscard]] bool contains(ExprId id) const {
    return positions_[id] < nodes_.size() && nodes_[positions_[id]] == id;
  }
  [[nodiscard]] std::uint32_t position(ExprId id) const { return positions_[id]; }

 private:
  std::vector<ExprId> nodes_;
  NodeMap<std::uint32_t> positions_;  ///< It is never cleared, so an entry counts only if `nodes_` agrees.
  std::vector<ExprId> stack_;
};

/// Finds the variables in an expression and their coefficients, in linear time.
class OccurrenceFinder {
 public:
  OccurrenceFinder(const ExprGraph& graph, ParameterEvaluator& evaluate) : graph_(graph), evaluate_(evaluate) {}

  /// Valid until the next call.
  std::span<const Occurrence> operator()(ExprId expression);

 private:
  /// How the expression depends on one of its nodes.
  struct Influence {
    double factor = 0;
    bool nonlinear = false;
    bool smooth = false;
    /// The paths to the node, counting no further than 2. One through anything but a sum counts as 2.
    std::uint8_t paths = 0;

    void add(const Influence& other);
  };
  struct Leaf {
    ExprId id;
    Influence influence;
  };
  Influence on_operand(const Influence& own, const Node& node, std::size_t operand);
  bool walk_tree(ExprId id, Influence own, int& budget);
  void sweep_graph(ExprId root);
  void add_occurrence(Derivative derivative, const Influence& influence);

  const ExprGraph& graph_;
  ParameterEvaluator& evaluate_;
  NodeOrder order_;
  std::vector<Influence> influences_;
  std::vector<Leaf> leaves_;
  std::vector<Occurrence> found_;
};

/// Equations with their occurrences: the incidence matrix of the system.
class EquationTable {
 public:
  EquationTable(const ExprGraph& graph, ParameterEvaluator& evaluate) : find_(graph, evaluate) {}

  std::uint32_t add(Residual residual);
  /// Room for this many equations of a usual size.
  void reserve(std::size_t count);
  void clear() {
    entries_.clear();
    occurrences_.clear();
  }
  [[nodiscard]] std::size_t occurrence_count() const { return occurrences_.size(); }
  /// An empty list with the capacity for all equations and occurrences.
  [[nodiscard]] graph::Adjacency room_for_incidence() const;
  void replace(std::uint32_t equation, ExprId expression);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(entries_.size()); }
  [[nodiscard]] Residual operator[](std::uint32_t equation) const { return entries_[equation].residual; }
  /// Valid until the table changes.
  [[nodiscard]] std::span<const Occurrence> occurrences(std::uint32_t equation) const {
    return std::span(occurrences_).subspan(entries_[equation].first, entries_[equation].count);
  }

 private:
  struct Entry {
    Residual residual;
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };
  OccurrenceFinder find_;
  std::vector<Entry> entries_;
  std::vector<Occurrence> occurrences_;
};

}  // namespace couplet
