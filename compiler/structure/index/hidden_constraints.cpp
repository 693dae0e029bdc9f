#include "compiler/structure/index/hidden_constraints.h"

#include <algorithm>
#include <optional>
#include <set>

#include "compiler/structure/index/system_jacobian.h"
#include "compiler/structure/rank/well_conditioned.h"
#include "compiler/symbolic/differentiate.h"
#include "runtime/graph/blocks.h"

namespace couplet {
namespace {

using graph::Index;

/// From this size on, an exact elimination can take longer than all else that the compiler does with the block.
constexpr std::size_t smallest_costly_block = 64;

class RankRepairer {
 public:
  RankRepairer(ExprGraph& graph, EquationTable& equations, const Differentiation& differentiation,
               RandomizedEvaluator& randomized, Combinations& combinations)
      : graph_(graph),
        equations_(equations),
        differentiation_(differentiation),
        randomized_(randomized),
        combinations_(combinations),
        jacobian_(equations, differentiation, randomized) {}

  RankRepair run() {
    const graph::Adjacency blocks = graph::sort_into_blocks(differentiation_.leading, differentiation_.matching);
    for (Index block = 0; block < blocks.size(); ++block) {
      if (blocks[block].size() > 1 || !has_safe_pivot(blocks[block][0])) repair(blocks[block]);
    }
    if (result_.changed) result_.stuck_equations.clear();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool has_safe_pivot(Index equation) const {
    const auto row = differentiation_.leading[equation];
    const auto place = std::ranges::find(row, differentiation_.matching.column_of(equation)) - row.begin();
    return differentiation_.coefficients[differentiation_.leading.starts[equation] + place] != 0;
  }

  /// Calls `take(row, column, coefficient)` for each entry. Returns false if one varies.
  template <class Take>
  bool for_each_coefficient(std::span<const Index> block, Take take) {
    const graph::Adjacency& leading = differentiation_.leading;
    positions_.resize(differentiation_.highest_orders.size(), graph::none);
    for (Index k = 0; k < block.size(); ++k) positions_[variables_[k]] = k;
    bool is_linear = true;
    for (Index row = 0; row < block.size() && is_linear; ++row) {
      for (Index edge = leading.starts[block[row]]; edge < leading.starts[block[row] + 1]; ++edge) {
        if (positions_[leading.columns[edge]] == graph::none) continue;
        is_linear &= differentiation_.coefficients[edge] != 0;
        take(row, positions_[leading.columns[edge]], differentiation_.coefficients[edge]);
      }
    }
    for (const Index variable : variables_) positions_[variable] = graph::none;
    return is_linear;
  }

  /// A quick proof for most linear blocks. False says nothing.
  bool is_regular_in_floating_point(std::span<const Index> block) {
    const std::size_t size = block.size();
    if (size <= largest_small_matrix) {
      dense_.assign(size * size, 0);
      const auto take = [&](Index row, Index column, double value) { dense_[row * size + column] = value; };
      return for_each_coefficient(block, take) && has_large_determinant(dense_, size);
    }
    if (size < smallest_costly_block) return false;
    runtime::SparseMatrix matrix;
    const auto take = [&](Index row, Index column, double value) {
      while (matrix.pattern.size() < row) matrix.pattern.end_row();
      matrix.pattern.add(column);
      matrix.values.push_back(value);
    };
    if (!for_each_coefficient(block, take)) return false;
    matrix.pattern.end_row();
    return is_well_conditioned(std::move(matrix));
  }

  void repair(std::span<const Index> block) {
    variables_.clear();
    for (const Index equation : block) variables_.push_back(differentiation_.matching.column_of(equation));
    if (is_regular_in_floating_point(block)) return;
    jacobian_.load(block, variables_, numbers_);
    numbers_.run();
    if (numbers_.pivot_columns().size() == block.size()) return;
    std::ranges::sort(variables_);
    std::set<Index> replaced;
    for (Index row = 0; row < block.size(); ++row) {
      if (numbers_.has_pivot(row)) continue;
      std::vector<Index> dependent;
      for (const auto& weight : numbers_.dependence(row)) dependent.push_back(block[weight.row]);
      // A dependence that includes a replaced equation waits for the next round.
      if (std::ranges::any_of(dependent, [&](Index equation) { return replaced.contains(equation); })) continue;
      if (const std::optional<Index> equation = combine(dependent)) replaced.insert(*equation);
    }
  }

  [[nodiscard]] bool in_block(Index variable) const { return std::ranges::binary_search(variables_, variable); }

  /// Replaces one of these dependent equations by their combination, and returns which.
  std::optional<Index> combine(const std::vector<Index>& dependent) {
    std::set<Index> touched;
    for (const Index equation : dependent) {
      for (const Index variable : differentiation_.leading[equation]) {
        if (in_block(variable)) touched.insert(variable);
      }
    }
    const std::vector<Index> variables(touched.begin(), touched.end());
    const auto least = std::ranges::min_element(dependent, {}, [&](Index at) { return differentiation_.times[at]; });
    const auto spared = static_cast<Index>(least - dependent.begin());
    jacobian_.load(dependent, variables, symbols_,
                   [&](Index equation, Derivative derivative) { return slope_of(equation, derivative); });
    symbols_.run(spared);

    ExprId sum = ExprGraph::zero;
    for (const auto& [row, factor] : symbols_.dependence(spared)) {
      ExprId term = equations_[dependent[row]].expression;
      for (auto k = differentiation_.times[*least]; k < differentiation_.times[dependent[row]]; ++k) {
        term = graph_.time_derivative(term);
      }
      sum = graph_.add(sum, graph_.multiply(factor.expression, term));
    }
    const std::optional<ExprId> constraint = without_cancelled(sum, *least);
    if (!constraint) {
      result_.stuck_equations = dependent;
      result_.stuck_variables.clear();
      for (const Index variable : variables) result_.stuck_variables.push_back(static_cast<VarId>(variable));
      return std::nullopt;
    }
    record_sources(*least, dependent);
    equations_.replace(*least, *constraint);
    result_.changed = true;
    return *least;
  }

  /// Most partial derivatives are 1 or -1. To differentiate a long sum for each of them would take quadratic time.
  ExprId slope_of(Index equation, Derivative derivative) {
    if (slopes_of_ != equation) {
      slopes_of_ = equation;
      unit_slopes_.clear();
      for (const Occurrence& occurrence : equations_.occurrences(equation)) {
        if (std::abs(occurrence.coefficient) == 1) unit_slopes_[occurrence.derivative] = occurrence.coefficient;
      }
    }
    if (const auto unit = unit_slopes_.find(derivative); unit != unit_slopes_.end())
      return graph_.constant(unit->second);
    return partial_(equations_[equation].expression, graph_.variable(derivative));
  }

  /// Removes the variables that cancel out of the sum. Fails unless the block's highest derivatives are among them.
  std::optional<ExprId> without_cancelled(ExprId sum, Index equation) {
    std::set<Derivative> cancelled;
    bool rounded = false;
    for (const auto& [derivative, slope] : randomized_.gradient(sum)) {
      const bool leads = in_block(index_of(derivative.variable)) && differentiation_.leads(equation, derivative);
      if (leads || slope.is_zero()) cancelled.insert(derivative);
      rounded |= leads && !slope.is_zero();
    }
    // A factor such as 1/3 is rounded, so a term that cancels may seem to survive. It truly survives if the sum is
    // nonlinear in those variables.
    if (rounded && !is_linear_in(sum, cancelled)) return std::nullopt;
    for (const ExprId filler : {ExprGraph::zero, ExprGraph::one}) {
      rewriter_.forget();
      const ExprId result = rewriter_.rewrite(sum, [&](ExprId id, const Node& node) {
        if (!node.has_variable || is_piecewise_constant(node.op)) return id;
        if (node.op != Op::variable) return no_id<ExprId>;
        return cancelled.contains(node.derivative()) ? filler : id;
      });
      if (rounded || randomized_.value(result) == randomized_.value(sum)) return result;
    }
    return std::nullopt;
  }

  bool is_linear_in(ExprId sum, const std::set<Derivative>& leaves) {
    const auto scaled = [&](double factor) {
      rewriter_.forget();
      return randomized_.value(rewriter_.substitute(sum, [&](Derivative leaf) {
        return graph_.multiply(graph_.constant(leaves.contains(leaf) ? factor : 1), graph_.variable(leaf));
      }));
    };
    const FieldElement middle = scaled(2);
    return scaled(1) + scaled(3) == middle + middle;
  }

  void record_sources(Index replaced, const std::vector<Index>& dependent) {
    std::set<EqId> sources;
    for (const Index equation : dependent) {
      sources.insert(equations_[equation].source);
      if (const auto earlier = combinations_.find(equation); earlier != combinations_.end()) {
        sources.insert(earlier->second.begin(), earlier->second.end());
      }
    }
    combinations_[replaced].assign(sources.begin(), sources.end());
  }

  ExprGraph& graph_;
  EquationTable& equations_;
  const Differentiation& differentiation_;
  RandomizedEvaluator& randomized_;
  Combinations& combinations_;
  SystemJacobian jacobian_;
  ExactElimination numbers_;
  ExactElimination symbols_{&graph_};
  PartialDifferentiator partial_{graph_};
  Rewriter rewriter_{graph_};
  std::vector<Index> variables_;
  std::vector<Index> positions_;  ///< Of the variables in their block, and `none` between uses.
  std::vector<double> dense_;
  Index slopes_of_ = graph::none;
  std::map<Derivative, double> unit_slopes_;
  RankRepair result_;
};

}  // namespace

RankRepair reveal_hidden_constraints(ExprGraph& graph, EquationTable& equations, const Differentiation& differentiation,
                                     RandomizedEvaluator& randomized, Combinations& combinations) {
  return RankRepairer(graph, equations, differentiation, randomized, combinations).run();
}

}  // namespace couplet
