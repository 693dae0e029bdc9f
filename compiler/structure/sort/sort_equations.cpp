#include "compiler/structure/sort/sort_equations.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <tuple>

#include "compiler/structure/sort/solve_branches.h"
#include "compiler/structure/sort/solve_linear.h"
#include "runtime/graph/blocks.h"

namespace couplet {
namespace {

using graph::Index;
using Laws = graph::Tearing::Laws;

constexpr Laws law(Op op) { return Laws{1} << static_cast<unsigned>(op); }
static_assert(law(Op::blend) != 0, "each operation needs a bit");

/// The nonlinear operations of rigid-body kinematics: rotations, lever arms and the directions of rods.
constexpr Laws laws_of_geometry = law(Op::multiply) | law(Op::divide) | law(Op::sin) | law(Op::cos) | law(Op::sqrt);

class Sorter {
 public:
  Sorter(FlatModel& model, ParameterEvaluator& evaluate, const EquationTable& equations,
         std::span<const std::uint32_t> rows, std::span<const Role> roles, ReducedSystem& system)
      : model_(model),
        evaluate_(evaluate),
        equations_(equations),
        rows_(rows),
        roles_(roles),
        system_(system),
        solver_(model.graph, equations, system.unknowns),
        torn_(roles.size()) {}

  void run() {
    const graph::Matching matching = match();
    const graph::Adjacency blocks = graph::sort_into_blocks(incidence_, matching);
    std::vector<Index> columns;
    system_.assignments.reserve(rows_.size());
    for (Index block = 0; block < blocks.size(); ++block) {
      columns.clear();
      for (const Index row : blocks[block]) columns.push_back(matching.column_of(row));
      solve(blocks[block], columns, is_linear(blocks[block], matching));
    }
    for (Index unknown = 0; unknown < roles_.size(); ++unknown) {
      if (roles_[unknown] == Role::state) {
        (torn_[unknown + 1] ? system_.implicit_states : system_.explicit_states).push_back(unknown);
      } else if (torn_[unknown] && !is_rate_of(unknown, Role::state)) {
        system_.algebraics.push_back(unknown);
      }
    }
  }

 private:
  /// How a block uses one of its unknowns.
  struct Use {
    std::uint32_t linear = 0;
    std::uint32_t nonlinear = 0;
  };

  graph::Matching match() {
    std::vector<std::uint8_t> smooth;
    smooth.reserve(equations_.occurrence_count());
    coefficients_.reserve(equations_.occurrence_count());
    for (const std::uint32_t equation : rows_) {
      for (const Occurrence& occurrence : equations_.occurrences(equation)) {
        const Index unknown = system_.unknowns.number(occurrence.derivative);
        if (roles_[unknown] != Role::solved) continue;
        incidence_.add(unknown);
        coefficients_.push_back(occurrence.coefficient);
        smooth.push_back(occurrence.smooth ? 1 : 0);
      }
      incidence_.end_row();
    }
    graph::Matching matching(incidence_.size(), static_cast<Index>(roles_.size()));
    if (!matching.complete(incidence_, [&](Index, Index edge) { return smooth[edge] != 0; })) {
      throw std::logic_error("the reduced equations do not match their unknowns");
    }
    return matching;
  }

  [[nodiscard]] bool is_rate_of(Index unknown, Role role) const {
    return system_.unknowns[unknown].derivative.order > 0 && roles_[unknown - 1] == role;
  }

  /// With constant coefficients. The rows of a block ascend.
  [[nodiscard]] bool is_linear(std::span<const Index> block, const graph::Matching& matching) const {
    for (const Index row : block) {
      for (Index edge = incidence_.starts[row]; edge < incidence_.starts[row + 1]; ++edge) {
        if (coefficients_[edge] == 0 && std::ranges::binary_search(block, matching.row_of(incidence_.columns[edge]))) {
          return false;
        }
      }
    }
    return true;
  }

  void count_uses(std::span<const Index> block, std::span<const Index> columns) {
    uses_.resize(roles_.size());
    for (const Index column : columns) uses_[column] = {};
    for (const Index row : block) {
      for (Index edge = incidence_.starts[row]; edge < incidence_.starts[row + 1]; ++edge) {
        Use& use = uses_[incidence_.columns[edge]];
        ++(coefficients_[edge] != 0 ? use.linear : use.nonlinear);
      }
    }
  }

  /// Whether the equation reads a position that a constraint gives, which index reduction has differentiated twice.
  [[nodiscard]] bool reads_geometry(Index row) const {
    return std::ranges::any_of(equations_.occurrences(rows_[row]), [&](const Occurrence& occurrence) {
      const Index position = system_.unknowns.number({occurrence.derivative.variable, 0});
      return roles_[position] != Role::state && position + 2 < roles_.size() &&
             system_.unknowns[position + 2].derivative == Derivative{occurrence.derivative.variable, 2};
    });
  }

  /// The equation's nonlinear operations.
  Laws laws_of(Index row) {
    Laws laws = 0;
    order_.collect(graph_, equations_[rows_[row]].expression);
    for (const ExprId id : order_.nodes()) {
      const Node& node = graph_[id];
      const auto is_fixed = [&](std::size_t operand) { return graph_[node.fields[operand]].is_parameter_expression(); };
      const bool is_plain = node.op == Op::variable || node.op == Op::add || node.op == Op::subtract ||
                            node.op == Op::negate || (node.op == Op::divide && is_fixed(1)) ||
                            (node.op == Op::multiply && (is_fixed(0) || is_fixed(1)));
      if (!is_plain && !is_piecewise_constant(node.op)) laws |= law(node.op);
    }
    return laws;
  }

  /// Marks the unknowns that should be assigned if they can be. An auxiliary variable has no guess to start from. A
  /// magnitude or a limited value, as in `b = abs(x)`, could leave its range as a tear, and with it the domain of a
  /// power that reads it.
  void mark_unfit(std::span<const Index> block, std::span<const Index> columns, bool linear) {
    is_unfit_.resize(roles_.size());
    for (const Index column : columns) is_unfit_[column] = system_.unknowns[column].is_auxiliary ? 1 : 0;
    if (linear) return;
    for (const Index row : block) {
      const Node node = graph_[equations_[rows_[row]].expression];
      if (node.op != Op::subtract && node.op != Op::add) continue;
      for (const std::size_t side : {0, 1}) {
        const Node target = graph_[node.fields[side]];
        const Op source = graph_[node.fields[1 - side]].op;
        if (target.op == Op::variable && (source == Op::abs || source == Op::max || source == Op::min))
          is_unfit_[system_.unknowns.number(target.derivative())] = 1;
      }
    }
  }

  const graph::TornBlock& tear(std::span<const Index> block, std::vector<Index>& columns, bool linear,
                               graph::Tearing& tearing) {
    const auto is_rate = [&](Index unknown) {
      return is_rate_of(unknown, Role::state) || is_rate_of(unknown, Role::candidate);
    };
    count_uses(block, columns);
    mark_unfit(block, columns, linear);
    std::ranges::sort(columns, std::greater{}, [&](Index unknown) {
      const Use& use = uses_[unknown];
      const Unknowns::Traits& traits = system_.unknowns[unknown];
      return std::tuple{is_rate(unknown),
                        traits.is_real && is_unfit_[unknown] == 0,
                        use.linear == 0,
                        use.nonlinear > 0,
                        use.linear + use.nonlinear,
                        ~unknown};
    });
    tearing.keeps_sparse = linear;
    tearing.is_unfit = {};
    if (linear || block.size() == 1) return tearing.tear(block, columns, 0);
    // The recursion along a mechanism does not amplify errors, however long it is. That along a network can.
    const bool is_mechanism = std::ranges::any_of(block, [&](Index row) { return reads_geometry(row); });
    tearing.is_unfit = is_unfit_;
    tearing.keeps_sparse = !is_mechanism;
    laws_.resize(rows_.size());
    for (const Index row : block) laws_[row] = laws_of(row) & ~(is_mechanism ? laws_of_geometry : 0);
    return tearing.tear(block, columns, is_mechanism ? std::ranges::count_if(columns, is_rate) : 0, laws_);
  }

  /// Only for a linear block.
  bool solve_symbolically(std::span<const Index> block, std::span<const Index> columns) {
    if (block.size() > SymbolicLinearSolver::largest_block) return false;
    if (block.size() == 1) {
      system_.assignments.push_back(solver_.solve(rows_[block[0]], columns[0]));
      return true;
    }
    block_equations_.clear();
    for (const Index row : block) block_equations_.push_back(rows_[row]);
    return solver_.solve(block_equations_, columns, system_.assignments);
  }

  bool solve_choices(std::span<const Index> block, std::span<const Index> columns) {
    if (block.size() > SymbolicLinearSolver::largest_block) return false;
    residuals_.clear();
    for (const Index row : block) residuals_.push_back(equations_[rows_[row]]);
    return solve_by_branches(model_, evaluate_, residuals_, columns, system_);
  }

  /// Many models tear no block, so the tearing is made and brought up to date only when a block needs it.
  graph::Tearing& updated_tearing() {
    if (!tearing_) tearing_.emplace(incidence_, coefficients_, static_cast<Index>(roles_.size()));
    for (const Assignment& assignment : std::span(system_.assignments).subspan(known_to_tearing_)) {
      tearing_->mark_known(assignment.unknown);
    }
    return *tearing_;
  }

  void solve(std::span<const Index> block, std::vector<Index>& columns, bool linear) {
    if (linear ? solve_symbolically(block, columns) : solve_choices(block, columns)) return;
    const graph::TornBlock& torn = tear(block, columns, linear, updated_tearing());
    for (const Index unknown : torn.tears) torn_[unknown] = true;
    for (const auto [row, unknown] : torn.assignments)
      system_.assignments.push_back(solver_.solve(rows_[row], unknown));
    for (const Index row : torn.residuals) system_.constraints.push_back(equations_[rows_[row]]);
    known_to_tearing_ = system_.assignments.size();
  }

  FlatModel& model_;
  const ExprGraph& graph_ = model_.graph;
  ParameterEvaluator& evaluate_;
  const EquationTable& equations_;
  std::span<const std::uint32_t> rows_;
  std::span<const Role> roles_;
  ReducedSystem& system_;
  SymbolicLinearSolver solver_;
  graph::Adjacency incidence_ = equations_.room_for_incidence();
  std::vector<double> coefficients_;
  std::vector<Laws> laws_;              ///< For each row, once a block needs any.
  std::vector<std::uint8_t> is_unfit_;  ///< For each unknown, likewise.
  std::optional<graph::Tearing> tearing_;
  std::size_t known_to_tearing_ = 0;  ///< Of the assignments.
  NodeOrder order_;
  std::vector<Use> uses_;
  std::vector<bool> torn_;
  std::vector<std::uint32_t> block_equations_;
  std::vector<Residual> residuals_;
};

}  // namespace

void sort_equations(FlatModel& model, ParameterEvaluator& evaluate, const EquationTable& equations,
                    std::span<const std::uint32_t> rows, std::span<const Role> roles, ReducedSystem& system) {
  Sorter(model, evaluate, equations, rows, roles, system).run();
}

}  // namespace couplet
