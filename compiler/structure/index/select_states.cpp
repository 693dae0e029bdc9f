#include "compiler/structure/index/select_states.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <tuple>

#include "compiler/structure/index/system_jacobian.h"
#include "runtime/graph/blocks.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet {
namespace {

using graph::Index;

/// One level of the method: the constraints `depth` derivatives below their highest, and the unknowns as far below
/// theirs.
struct Level {
  std::uint32_t depth = 0;
  std::vector<Index> equations;
  std::vector<Index> variables;  ///< The one that is wanted most as a state first.
  graph::Adjacency graph;        ///< By positions in those two lists.
  std::vector<double> coefficients;
};

/// A connected part of a level.
struct Part {
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<Index> residuals;
  std::vector<Index> tears;
};

class StateSelector {
 public:
  StateSelector(const EquationTable& equations, const Differentiation& differentiation, const Unknowns& unknowns,
                RandomizedEvaluator& randomized)
      : differentiation_(differentiation), unknowns_(unknowns), jacobian_(equations, differentiation, randomized) {}

  StateSelection run() {
    for (std::uint32_t number = 0; number < unknowns_.size(); ++number) {
      const Derivative derivative = unknowns_[number].derivative;
      selection_.is_state.push_back(derivative.order < differentiation_.highest_orders[derivative.variable]);
    }
    std::vector<Index> equations(differentiation_.times.size());
    std::iota(equations.begin(), equations.end(), 0);
    for (std::uint32_t depth = 1;; ++depth) {
      std::erase_if(equations, [&](Index equation) { return differentiation_.times[equation] < depth; });
      if (equations.empty()) return std::move(selection_);
      const Level level = make_level(depth, equations);
      const std::vector<Index> core = peel(level);
      if (!core.empty()) resolve(level, core);
    }
  }

 private:
  [[nodiscard]] std::uint32_t unknown_at(std::uint32_t depth, Index variable) const {
    const auto id = static_cast<VarId>(variable);
    return unknowns_.number({id, differentiation_.highest_orders[id] - depth});
  }

  void demote(const Level& level, Index column) {
    selection_.is_state[unknown_at(level.depth, level.variables[column])] = false;
  }

  Level make_level(std::uint32_t depth, const std::vector<Index>& equations) {
    const graph::Adjacency& leading = differentiation_.leading;
    Level level{depth, equations};
    for (const Index equation : equations) {
      level.variables.insert(level.variables.end(), leading[equation].begin(), leading[equation].end());
    }
    std::ranges::sort(level.variables);
    level.variables.erase(std::ranges::unique(level.variables).begin(), level.variables.end());
    std::ranges::stable_sort(level.variables, std::greater{}, [&](Index variable) {
      const Unknowns::Traits& traits = unknowns_[unknown_at(depth, variable)];
      return std::tuple{traits.is_real, traits.priority, traits.differentiated, traits.has_initial_value};
    });
    positions_.resize(differentiation_.highest_orders.size());
    for (Index k = 0; k < level.variables.size(); ++k) positions_[level.variables[k]] = k;
    for (const Index equation : equations) {
      for (Index edge = leading.starts[equation]; edge < leading.starts[equation + 1]; ++edge) {
        level.graph.add(positions_[leading.columns[edge]]);
        level.coefficients.push_back(differentiation_.coefficients[edge]);
      }
      level.graph.end_row();
    }
    return level;
  }

  static double coefficient(const Level& level, Index row, Index column) {
    const auto place = std::ranges::find(level.graph[row], column) - level.graph[row].begin();
    return level.coefficients[level.graph.starts[row] + place];
  }

  /// An unknown that occurs in only one constraint, with a constant coefficient, can always be solved from it. This
  /// removes such pairs, starting with the unknown that is least wanted as a state, and returns the rows that are left.
  std::vector<Index> peel(const Level& level) {
    const graph::Adjacency rows_of = level.graph.transposed(static_cast<Index>(level.variables.size()));
    std::vector<Index> counts(level.variables.size());
    std::vector<bool> peeled(level.equations.size());
    std::priority_queue<Index> single;
    for (Index column = 0; column < counts.size(); ++column) {
      counts[column] = static_cast<Index>(rows_of[column].size());
      if (counts[column] == 1) single.push(column);
    }
    while (!single.empty()) {
      const Index column = single.top();
      single.pop();
      if (counts[column] != 1) continue;
      const Index row = *std::ranges::find_if(rows_of[column], [&](Index other) { return !peeled[other]; });
      if (coefficient(level, row, column) == 0) continue;
      peeled[row] = true;
      demote(level, column);
      for (const Index other : level.graph[row]) {
        if (--counts[other] == 1) single.push(other);
      }
    }
    std::vector<Index> core;
    for (Index row = 0; row < peeled.size(); ++row) {
      if (!peeled[row]) core.push_back(row);
    }
    return core;
  }

  /// Tears what peeling has left, and splits it into connected parts.
  static std::map<Index, Part> split(const Level& level, const std::vector<Index>& core) {
    const auto column_count = static_cast<Index>(level.variables.size());
    graph::DisjointSets sets(column_count);
    std::vector<bool> is_read(column_count);
    for (const Index row : core) {
      for (const Index column : level.graph[row]) {
        sets.join(level.graph[row][0], column);
        is_read[column] = true;
      }
    }
    const auto root = [&](Index column) { return sets.find(column); };
    std::vector<Index> columns;
    for (Index column = 0; column < column_count; ++column) {
      if (is_read[column]) columns.push_back(column);
    }
    graph::Tearing tearing(level.graph, level.coefficients, column_count);
    const graph::TornBlock& torn = tearing.tear(core, columns, columns.size());
    std::map<Index, Part> parts;
    for (const Index row : core) parts[root(level.graph[row][0])].rows.push_back(row);
    for (const Index row : torn.residuals) parts[root(level.graph[row][0])].residuals.push_back(row);
    for (const Index column : columns) parts[root(column)].columns.push_back(column);
    for (const Index column : torn.tears) parts[root(column)].tears.push_back(column);
    return parts;
  }

  void resolve(const Level& level, const std::vector<Index>& core) {
    for (const auto& [root, part] : split(level, core)) {
      const bool linear = std::ranges::all_of(part.rows, [&](Index row) {
        const auto first = level.coefficients.begin();
        return std::count(first + level.graph.starts[row], first + level.graph.starts[row + 1], 0.0) == 0;
      });
      if (linear && part.rows.size() < part.columns.size()) {
        choose_by_elimination(level, part);
        continue;
      }
      for (const Index column : part.columns) demote(level, column);
      if (part.rows.size() == part.columns.size()) continue;
      StateSelection::Group& group = selection_.groups.emplace_back();
      for (const Index column : part.tears)
        group.candidates.push_back(unknown_at(level.depth, level.variables[column]));
      for (const Index row : part.residuals) {
        const Index equation = level.equations[row];
        group.constraints.push_back({equation, differentiation_.times[equation] - level.depth});
      }
    }
  }

  /// With constant coefficients, columns that are independent now stay so during the run.
  void choose_by_elimination(const Level& level, const Part& part) {
    std::vector<Index> equations;
    std::vector<Index> variables;
    equations.reserve(part.rows.size());
    for (const Index row : part.rows) equations.push_back(level.equations[row]);
    for (std::size_t k = part.columns.size(); k-- > 0;) variables.push_back(level.variables[part.columns[k]]);
    jacobian_.load(equations, variables, elimination_);
    elimination_.run();
    for (const Index pivot : elimination_.pivot_columns()) {
      selection_.is_state[unknown_at(level.depth, variables[pivot])] = false;
    }
  }

  const Differentiation& differentiation_;
  const Unknowns& unknowns_;
  SystemJacobian jacobian_;
  ExactElimination elimination_;
  std::vector<Index> positions_;
  StateSelection selection_;
};

}  // namespace

StateSelection select_states(const EquationTable& equations, const Differentiation& differentiation,
                             const Unknowns& unknowns, RandomizedEvaluator& randomized) {
  return StateSelector(equations, differentiation, unknowns, randomized).run();
}

}  // namespace couplet
