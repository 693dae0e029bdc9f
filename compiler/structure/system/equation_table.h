#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/symbolic/evaluate.h"
#include "compiler/symbolic/traverse.h"

namespace couplet {

/// The equation `expression = 0`.
struct Residual {
  ExprId expression{};
  EqId source{};
};

/// How an expression depends on one variable leaf.
struct Occurrence {
  Derivative derivative;
  /// If the expression is linear in it and the factor is invariant, that factor's value; else 0. An equation is solved
  /// explicitly only where this is not 0, so nothing is divided by what may vanish.
  double coefficient = 0;
  /// False if it stands only in conditions: the equation then needs its value, but cannot determine it.
  bool smooth = false;
};

/// The nodes under `root` that have variables, operands first, and each one's position in that order.
class NodeOrder {
 public:
  void collect(const ExprGraph& graph, ExprId root);
  [[nodiscard]] std::span<const ExprId> nodes() const { return nodes_; }
  [[nodiscard]] bool contains(ExprId id) const { return positions_.contains(id); }
  [[nodiscard]] std::uint32_t position(ExprId id) const { return positions_[id]; }

 private:
  std::vector<ExprId> nodes_;
  ScratchMap<std::uint32_t> positions_;
  std::vector<ExprId> stack_;
};

/// Finds an expression's occurrences in one backward sweep.
class OccurrenceFinder {
 public:
  OccurrenceFinder(const ExprGraph& graph, ParameterEvaluator& evaluate) : graph_(graph), evaluate_(evaluate) {}

  /// Valid until the next call.
  std::span<const Occurrence> operator()(ExprId expression);

 private:
  struct Influence {
    double factor = 0;
    bool nonlinear = false;
    bool smooth = false;
  };
  double linear_factor(const Node& node, std::size_t operand);

  const ExprGraph& graph_;
  ParameterEvaluator& evaluate_;
  NodeOrder order_;
  std::vector<Influence> influences_;
  std::vector<Occurrence> found_;
};

/// Equations with their occurrences.
class EquationTable {
 public:
  EquationTable(const ExprGraph& graph, ParameterEvaluator& evaluate) : find_(graph, evaluate) {}

  std::uint32_t add(Residual residual);
  void clear() {
    entries_.clear();
    occurrences_.clear();
  }
  [[nodiscard]] std::size_t occurrence_count() const { return occurrences_.size(); }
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
