#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "compiler/structure/system/reduced_system.h"
#include "compiler/symbolic/differentiate.h"

namespace couplet {

/// Solves equations symbolically into assignments. They must be linear in the unknowns, with parameter expressions as
/// coefficients.
class SymbolicLinearSolver {
 public:
  /// Above this many unknowns, a loop is left to the integrator's sparse solver.
  static constexpr std::size_t largest_block = 16;

  SymbolicLinearSolver(ExprGraph& graph, const EquationTable& equations, const Unknowns& unknowns)
      : graph_(graph), equations_(equations), unknowns_(unknowns) {}

  [[nodiscard]] Assignment solve(std::uint32_t equation, std::uint32_t unknown);

  /// Gaussian elimination on expressions. The pivots follow the coefficients' present values, so that it is as stable
  /// as on numbers. Returns false, and adds nothing, if the block is singular to working precision.
  bool solve(std::span<const std::uint32_t> block, std::span<const std::uint32_t> unknowns,
             std::vector<Assignment>& assignments);

 private:
  struct Entry {
    ExprId expression = ExprGraph::zero;
    double value = 0;
  };
  struct Pivot {
    std::size_t row;
    std::size_t column;
  };

  template <class Leaf>
  ExprId along_linear_part(ExprId id, int& budget, const Leaf& leaf);
  ExprId slope(ExprId expression, const Occurrence& occurrence);
  ExprId without(ExprId expression, std::span<const std::uint32_t> unknowns);
  void load(std::span<const std::uint32_t> block, std::span<const std::uint32_t> unknowns);
  std::optional<Pivot> choose_pivot();
  void eliminate(Pivot pivot);
  Entry& at(std::size_t row, std::size_t column) { return matrix_[row * (size_ + 1) + column]; }

  ExprGraph& graph_;
  const EquationTable& equations_;
  const Unknowns& unknowns_;
  Rewriter rewriter_{graph_};
  PartialDifferentiator partial_{graph_};
  std::size_t size_ = 0;
  std::vector<Entry> matrix_;  ///< Each row ends with what does not depend on the unknowns.
  /// For each row, a bit for each column that may have an entry, apart from its pivot.
  std::array<std::uint32_t, largest_block> patterns_{};
  std::uint32_t open_rows_ = 0;  ///< A bit for each row that has no pivot yet.
  std::vector<Pivot> pivots_;
};

}  // namespace couplet
