#include "compiler/structure/sort/solve_linear.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

namespace couplet {

namespace {

/// Up to this many nodes, plain recursion is quicker than keeping track of those that are shared.
constexpr int short_expression = 48;

}  // namespace

/// Rebuilds the sums and invariant multiples at the top of an expression, with `leaf(id, node)` for what they combine.
/// An unknown with a coefficient stands nowhere else. The result is void if the budget runs out.
template <class Leaf>
ExprId SymbolicLinearSolver::along_linear_part(ExprId id, int& budget, const Leaf& leaf) {
  if (--budget < 0) return id;
  const Node node = graph_[id];
  const auto [a, b, c] = node.fields;
  if (!node.has_variable) return leaf(id, node);
  const bool is_sum = node.op == Op::add || node.op == Op::subtract;
  const bool is_scaled = node.op == Op::multiply || node.op == Op::divide;
  const bool takes_first = is_sum || node.op == Op::negate || (is_scaled && graph_[b].is_parameter_expression());
  const bool takes_second = is_sum || (node.op == Op::multiply && graph_[a].is_parameter_expression());
  if (!takes_first && !takes_second) return leaf(id, node);
  const ExprId first = takes_first ? along_linear_part(a, budget, leaf) : a;
  const ExprId second = takes_second ? along_linear_part(b, budget, leaf) : b;
  return budget < 0 || (first == a && second == b) ? id : graph_.apply(node.op, first, second);
}

ExprId SymbolicLinearSolver::slope(ExprId expression, std::uint32_t unknown) {
  const ExprId wanted = leaf(unknown);
  int budget = short_expression;
  const ExprId result = along_linear_part(
      expression, budget, [&](ExprId id, const Node&) { return id == wanted ? ExprGraph::one : ExprGraph::zero; });
  return budget >= 0 ? result : partial_(expression, wanted);
}

ExprId SymbolicLinearSolver::without(ExprId expression, std::span<const std::uint32_t> unknowns) {
  const auto leaf = [&](ExprId id, const Node& node) {
    const bool is_unknown =
        node.op == Op::variable && std::ranges::count(unknowns, unknowns_.number(node.derivative())) > 0;
    return is_unknown ? ExprGraph::zero : id;
  };
  int budget = short_expression;
  if (const ExprId result = along_linear_part(expression, budget, leaf); budget >= 0) return result;
  rewriter_.forget();
  return rewriter_.rewrite(expression, [&](ExprId id, const Node& node) {
    return node.has_variable && node.op != Op::variable ? no_id<ExprId> : leaf(id, node);
  });
}

Assignment SymbolicLinearSolver::solve(std::uint32_t equation, std::uint32_t unknown) {
  const auto [expression, source] = equations_[equation];
  const ExprId rest = graph_.negate(without(expression, {&unknown, 1}));
  return {unknown, graph_.divide(rest, slope(expression, unknown)), source};
}

void SymbolicLinearSolver::load(std::span<const std::uint32_t> block, std::span<const std::uint32_t> unknowns) {
  size_ = block.size();
  matrix_.assign(size_ * (size_ + 1), {});
  for (std::size_t row = 0; row < size_; ++row) {
    const ExprId expression = equations_[block[row]].expression;
    for (const Occurrence& occurrence : equations_.occurrences(block[row])) {
      const auto found = std::ranges::find(unknowns, unknowns_.number(occurrence.derivative));
      if (found == unknowns.end()) continue;
      at(row, found - unknowns.begin()) = {slope(expression, *found), occurrence.coefficient};
    }
    at(row, size_).expression = without(expression, unknowns);
  }
  open_rows_.resize(size_);
  std::iota(open_rows_.begin(), open_rows_.end(), 0);
  pivots_.clear();
}

// Of the entries that are large in their row, the one that causes the least fill (Markowitz's rule).
bool SymbolicLinearSolver::eliminate_one() {
  std::array<std::size_t, largest_block> column_counts{};
  for (const std::size_t row : open_rows_) {
    for (std::size_t column = 0; column < size_; ++column) column_counts[column] += at(row, column).value != 0;
  }
  std::optional<Pivot> best;
  std::size_t least_fill = SIZE_MAX;
  for (const std::size_t row : open_rows_) {
    double largest = 0;
    std::size_t count = 0;
    for (std::size_t column = 0; column < size_; ++column) {
      largest = std::max(largest, std::abs(at(row, column).value));
      count += at(row, column).value != 0;
    }
    if (!std::isnormal(largest)) return false;
    for (std::size_t column = 0; column < size_; ++column) {
      const std::size_t fill = (count - 1) * (column_counts[column] - 1);
      if (std::abs(at(row, column).value) < 0.1 * largest || fill >= least_fill) continue;
      best = {row, column};
      least_fill = fill;
    }
  }
  const auto [pivot_row, pivot_column] = pivots_.emplace_back(*best);
  std::erase(open_rows_, pivot_row);
  const Entry pivot = at(pivot_row, pivot_column);
  for (const std::size_t row : open_rows_) {
    const Entry entry = std::exchange(at(row, pivot_column), {});
    if (entry.expression == ExprGraph::zero) continue;
    const Entry factor{graph_.divide(entry.expression, pivot.expression), entry.value / pivot.value};
    for (std::size_t column = 0; column <= size_; ++column) {
      const Entry source = at(pivot_row, column);
      if (column == pivot_column || source.expression == ExprGraph::zero) continue;
      Entry& target = at(row, column);
      const double value = target.value - factor.value * source.value;
      target.expression = graph_.subtract(target.expression, graph_.multiply(factor.expression, source.expression));
      target.value = std::abs(value) > 1e-15 * std::abs(target.value) ? value : 0;
    }
  }
  return true;
}

bool SymbolicLinearSolver::solve(std::span<const std::uint32_t> block, std::span<const std::uint32_t> unknowns,
                                 std::vector<Assignment>& assignments) {
  load(block, unknowns);
  while (!open_rows_.empty()) {
    if (!eliminate_one()) return false;
  }
  for (std::size_t k = size_; k-- > 0;) {
    const auto [row, column] = pivots_[k];
    ExprId rest = at(row, size_).expression;
    for (std::size_t other = 0; other < size_; ++other) {
      if (other != column) rest = graph_.add(rest, graph_.multiply(at(row, other).expression, leaf(unknowns[other])));
    }
    const ExprId value = graph_.divide(graph_.negate(rest), at(row, column).expression);
    assignments.push_back({unknowns[column], value, equations_[block[row]].source});
  }
  return true;
}

}  // namespace couplet
