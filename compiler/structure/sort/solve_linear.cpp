#include "compiler/structure/sort/solve_linear.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

namespace couplet {

namespace {

/// Threshold pivoting: a pivot must be at least this fraction of the largest entry in its row.
constexpr double pivot_threshold = 0.1;
/// A difference below this fraction of its first term is rounding.
constexpr double cancelled = 1e-15;

/// Calls `visit` with the position of each bit that is set, in ascending order.
template <class Visit>
void for_each_bit(std::uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(std::countr_zero(bits)));
}

}  // namespace

/// Rebuilds the linear part at the top of an expression, with `leaf(id, node)` in place of each term. An unknown that
/// has a coefficient occurs only there. The result is invalid if the budget runs out.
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

ExprId SymbolicLinearSolver::slope(ExprId expression, const Occurrence& occurrence) {
  if (occurrence.is_summand) return graph_.constant(occurrence.coefficient);
  const ExprId wanted = graph_.variable(occurrence.derivative);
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
  const Occurrence& occurrence =
      *std::ranges::find(equations_.occurrences(equation), unknowns_[unknown].derivative, &Occurrence::derivative);
  if (const Node root = graph_[expression]; occurrence.is_summand && root.op == Op::subtract) {
    // It was written as an assignment.
    const ExprId leaf = graph_.variable(occurrence.derivative);
    if (root.fields[0] == leaf || root.fields[1] == leaf)
      return {unknown, root.fields[root.fields[0] == leaf ? 1 : 0], source};
  }
  const ExprId rest = without(expression, {&unknown, 1});
  if (occurrence.is_summand && occurrence.coefficient == -1) return {unknown, rest, source};
  const ExprId negated = graph_.negate(rest);
  return {unknown, graph_.divide(negated, slope(expression, occurrence)), source};
}

void SymbolicLinearSolver::load(std::span<const std::uint32_t> block, std::span<const std::uint32_t> unknowns) {
  size_ = block.size();
  matrix_.assign(size_ * (size_ + 1), {});
  for (std::size_t row = 0; row < size_; ++row) {
    const ExprId expression = equations_[block[row]].expression;
    patterns_[row] = 0;
    for (const Occurrence& occurrence : equations_.occurrences(block[row])) {
      const std::size_t column =
          std::ranges::find(unknowns, unknowns_.number(occurrence.derivative)) - unknowns.begin();
      if (column == size_) continue;
      at(row, column) = {slope(expression, occurrence), occurrence.coefficient};
      patterns_[row] |= 1U << column;
    }
    at(row, size_).expression = without(expression, unknowns);
  }
  open_rows_ = (1U << size_) - 1;
  pivots_.clear();
}

// Of the entries that are large in their row, the one that causes the least fill (Markowitz's rule).
std::optional<SymbolicLinearSolver::Pivot> SymbolicLinearSolver::choose_pivot() {
  std::array<std::uint8_t, largest_block> column_counts{};
  for_each_bit(open_rows_, [&](std::size_t row) {
    for_each_bit(patterns_[row], [&](std::size_t column) { column_counts[column] += at(row, column).value != 0; });
  });
  std::optional<Pivot> best;
  std::size_t least_fill = SIZE_MAX;
  bool is_singular = false;
  for_each_bit(open_rows_, [&](std::size_t row) {
    double largest = 0;
    std::size_t count = 0;
    for_each_bit(patterns_[row], [&](std::size_t column) {
      largest = std::max(largest, std::abs(at(row, column).value));
      count += at(row, column).value != 0;
    });
    is_singular |= !std::isnormal(largest);
    for_each_bit(patterns_[row], [&](std::size_t column) {
      const std::size_t fill = (count - 1) * (column_counts[column] - std::size_t{1});
      if (std::abs(at(row, column).value) < pivot_threshold * largest || fill >= least_fill) return;
      best = {row, column};
      least_fill = fill;
    });
  });
  return is_singular ? std::nullopt : best;
}

void SymbolicLinearSolver::eliminate(Pivot pivot) {
  pivots_.push_back(pivot);
  open_rows_ &= ~(1U << pivot.row);
  const std::uint32_t pivot_bit = 1U << pivot.column;
  const std::uint32_t others = patterns_[pivot.row] &= ~pivot_bit;
  const Entry divisor = at(pivot.row, pivot.column);
  for_each_bit(open_rows_, [&](std::size_t row) {
    const Entry entry = std::exchange(at(row, pivot.column), {});
    patterns_[row] &= ~pivot_bit;
    if (entry.expression == ExprGraph::zero) return;
    patterns_[row] |= others;
    const Entry factor{graph_.divide(entry.expression, divisor.expression), entry.value / divisor.value};
    for_each_bit(others | 1U << size_, [&](std::size_t column) {
      const Entry source = at(pivot.row, column);
      if (source.expression == ExprGraph::zero) return;
      Entry& target = at(row, column);
      const double value = target.value - factor.value * source.value;
      target.expression = graph_.subtract(target.expression, graph_.multiply(factor.expression, source.expression));
      target.value = std::abs(value) > cancelled * std::abs(target.value) ? value : 0;
    });
  });
}

bool SymbolicLinearSolver::solve(std::span<const std::uint32_t> block, std::span<const std::uint32_t> unknowns,
                                 std::vector<Assignment>& assignments) {
  load(block, unknowns);
  while (open_rows_ != 0) {
    const std::optional<Pivot> pivot = choose_pivot();
    if (!pivot) return false;
    eliminate(*pivot);
  }
  for (std::size_t k = size_; k-- > 0;) {
    const Pivot pivot = pivots_[k];
    ExprId rest = at(pivot.row, size_).expression;
    for_each_bit(patterns_[pivot.row], [&](std::size_t column) {
      const ExprId leaf = graph_.variable(unknowns_[unknowns[column]].derivative);
      rest = graph_.add(rest, graph_.multiply(at(pivot.row, column).expression, leaf));
    });
    const ExprId value = graph_.divide(graph_.negate(rest), at(pivot.row, pivot.column).expression);
    assignments.push_back({unknowns[pivot.column], value, equations_[block[pivot.row]].source});
  }
  return true;
}

}  // namespace couplet
