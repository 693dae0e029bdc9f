#include "compiler/structure/redundant_constraints.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "compiler/structure/explain/ill_posed.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/structure/rank/dependent_loops.h"
#include "compiler/structure/rank/exact_elimination.h"
#include "compiler/structure/rank/numeric_rank.h"
#include "compiler/structure/rank/randomized_evaluator.h"
#include "compiler/support/counted.h"

namespace couplet {
namespace {

using graph::Index;

/// The work grows with the cube of the number of constraints in a loop. The first limit is for a model that seems
/// sound, and the others for one that would otherwise be refused.
constexpr std::size_t most_constraints_to_suspect = 48;
constexpr std::size_t most_constraints = 400;
constexpr std::size_t most_torn_forces = 1000;
/// The force that is set to 0 is a flow of a connector, unless another unknown is this much larger in the self-stress.
constexpr double flow_preference = 1e3;
/// During the run a dropped constraint may be off by this fraction of its terms. That is above what a loose tolerance
/// leaves in the others, and far below any effect on the motion that a result could show.
constexpr double most_disagreement = 1e-5;

std::vector<Index> columns_in(const NumericEquations& numbers, std::span<const Index> rows) {
  std::vector<Index> columns;
  for (const Index row : rows)
    columns.insert(columns.end(), numbers.columns_of(row).begin(), numbers.columns_of(row).end());
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  return columns;
}

/// Tears these rows for all of their columns that are `open`.
template <class IsOpen>
graph::TornBlock tear(NumericEquations& numbers, std::span<const Index> rows, IsOpen is_open) {
  graph::Tearing tearing = numbers.tearing();
  std::vector<Index> columns = columns_in(numbers, rows);
  numbers.sort_as_tears(rows, columns);
  for (const Index column : columns) {
    if (!is_open(column)) tearing.mark_known(column);
  }
  return tearing.tear(rows, columns, columns.size());
}

/// Sets the unknowns to their initial values and guesses, and to what these rows make of those.
void start_from_guesses(const ConstraintSystem& on, NumericEquations& numbers, std::span<const Index> rows) {
  const ExprGraph& graph = on.model.graph;
  for (const Equation& condition : on.system.initial_equations) {
    const bool is_negated = graph[condition.lhs].op == Op::negate;
    const Node leaf = graph[is_negated ? graph[condition.lhs].fields[0] : condition.lhs];
    if (leaf.op != Op::variable || !graph[condition.rhs].is_parameter_expression()) continue;
    numbers.value(on.unknowns.number(leaf.derivative())) = (is_negated ? -1 : 1) * on.evaluate(condition.rhs);
  }
  numbers.assign(tear(numbers, rows, [](Index) { return true; }));
  for (Index column = 0; column < numbers.time_column(); ++column) {
    if (!std::isfinite(numbers.value(column))) numbers.value(column) = 0;
  }
}

std::vector<Index> all_rows(const EquationTable& equations) {
  std::vector<Index> rows(equations.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// If nothing in the model can move, the positions that it would prefer as states, but for those that are constant
/// outright.
std::vector<VarId> locked_joints(const FlatModel& model, const ReducedSystem& reduced) {
  const auto is_driven = [&](const Equation& equation) {
    return model.graph[equation.lhs].has_time || model.graph[equation.rhs].has_time;
  };
  if (reduced.state_count() > 0 || std::ranges::any_of(model.equations, is_driven)) return {};
  std::vector<VarId> joints;
  for (std::uint32_t number = 0; number < reduced.unknowns.size(); ++number) {
    const Unknowns::Traits& traits = reduced.unknowns[number];
    if (traits.priority > 0 && traits.derivative.order == 0) joints.push_back(traits.name);
  }
  return joints;
}

class RedundancyFinder {
 public:
  explicit RedundancyFinder(const ConstraintSystem& on)
      : on_(on),
        model_(on.model),
        graph_(on.model.graph),
        rows_(all_rows(on.equations)),
        numbers_(on.model, on.evaluate, on.equations, on.unknowns, rows_),
        flows_(on.unknowns.size(), no_id<VarId>),
        is_potential_(on.unknowns.size()),
        is_in_loop_(on.unknowns.size() + 1) {
    for (const VarId id : model_.variables.ids()) {
      const Node value = graph_[on.system.values[id].expression];
      if (value.op != Op::variable) continue;
      const Index column = on.unknowns.number(value.derivative());
      if (model_.variables[id].role == VariableRole::flow && flows_[column] == no_id<VarId>) flows_[column] = id;
      if (model_.variables[id].role == VariableRole::potential) is_potential_[column] = true;
    }
  }

  bool run(bool is_confirmed, Redundancy& dropped) {
    const std::vector<Index> candidates = rows_without_forces();
    start_from_guesses(on_, numbers_, candidates);
    loops_ = find_dependent_loops(numbers_, on_.unknowns, rows_in_loops(on_.equations, on_.unknowns, candidates),
                                  most_constraints);
    std::vector<Index> surplus;
    for (const DependentLoop& loop : loops_) surplus.insert(surplus.end(), loop.surplus.begin(), loop.surplus.end());
    if (surplus.empty()) return false;
    const std::vector<Index> forces = choose_forces(static_cast<Eigen::Index>(surplus.size()));
    if (forces.empty()) return false;
    const bool has_flows = std::ranges::any_of(forces, [&](Index force) { return flows_[force] != no_id<VarId>; });
    if (has_flows ? has_repetition(surplus) : !is_confirmed && !are_on_coordinates(surplus)) return false;

    auto force = forces.begin();
    for (const DependentLoop& loop : loops_) {
      const std::map<Index, double> sizes = term_sizes(loop);
      for (const Index row : loop.surplus) replace(on_.equations[row].source, sizes.at(row), *force++, dropped);
      keep_as_guesses(loop);
    }
    return true;
  }

 private:
  [[nodiscard]] std::vector<Index> rows_without_forces() const {
    std::set<EqId> of_contacts;
    for (const Contact& contact : model_.contacts) of_contacts.insert(contact.equation);
    std::vector<Index> rows = rows_;
    std::erase_if(rows, [&](Index row) {
      const auto is_flow = [&](Index column) { return flows_[column] != no_id<VarId>; };
      return std::ranges::any_of(numbers_.columns_of(row), is_flow) || of_contacts.contains(on_.equations[row].source);
    });
    return rows;
  }

  /// Whether the unknown is a force, which a self-stress may change.
  [[nodiscard]] bool is_load(Index column) const {
    const Unknowns::Traits& traits = on_.unknowns[column];
    return traits.derivative.order == 0 && !traits.differentiated && !is_potential_[column] && !is_in_loop_[column];
  }

  /// The forces to set to 0; none unless there are exactly `count` independent self-stresses.
  std::vector<Index> choose_forces(Eigen::Index count) {
    std::size_t pose_count = 0;
    for (const DependentLoop& loop : loops_) {
      pose_count = std::max(pose_count, loop.poses.size());
      for (const Index column : loop.block.tears) is_in_loop_[column] = true;
      for (const auto [row, column] : loop.block.assignments) is_in_loop_[column] = true;
    }
    const graph::TornBlock rest = tear(numbers_, rows_without_forces(), [&](Index at) { return !is_in_loop_[at]; });
    std::vector<Index> loaded_rows = rows_;
    std::erase_if(loaded_rows, [&](Index row) {
      return std::ranges::none_of(numbers_.columns_of(row), [&](Index column) { return is_load(column); });
    });
    const graph::TornBlock balances = tear(numbers_, loaded_rows, [&](Index column) { return is_load(column); });
    if (balances.tears.size() > most_torn_forces) return {};
    std::vector<Index> loads = balances.tears;
    for (const auto [row, column] : balances.assignments) loads.push_back(column);
    // At rest and without load, a friction that depends on a force would not show.
    for (Index column = 0; column < on_.unknowns.size(); ++column) {
      const bool is_rate = on_.unknowns[column].derivative.order > 0;
      if (is_rate || flows_[column] != no_id<VarId>) numbers_.value(column) = arbitrary_number(column);
    }

    std::vector<Eigen::MatrixXd> stresses;
    for (std::size_t k = 0; k < pose_count; ++k) {
      for (const DependentLoop& loop : loops_) take_pose(numbers_, loop.block, loop.poses[k % loop.poses.size()]);
      numbers_.assign(rest);
      Eigen::MatrixXd stress = self_stresses(balances);
      if (stress.cols() < count) return {};
      if (stress.cols() > count) continue;  // a singular pose has more
      for (Index row = 0; row < loads.size(); ++row) {
        if (flows_[loads[row]] == no_id<VarId>) stress.row(row) /= flow_preference;
      }
      stresses.push_back(std::move(stress));
    }
    if (stresses.empty()) return {};
    std::vector<Index> forces;
    for (const Eigen::Index row : independent_rows(std::move(stresses), count)) forces.push_back(loads[row]);
    return forces;
  }

  /// A column for each self-stress, with the changes of the tearing variables and then of the assigned forces.
  Eigen::MatrixXd self_stresses(const graph::TornBlock& balances) {
    const NumericEquations::Linearization at = numbers_.linearize(balances);
    if (!at.slopes.allFinite() || !at.assigned_slopes.allFinite()) return {};
    const Eigen::MatrixXd of_tears = null_space(scaled_rows(at.slopes, at.slope_sizes));
    Eigen::MatrixXd all(of_tears.rows() + at.assigned_slopes.rows(), of_tears.cols());
    all.topRows(of_tears.rows()) = of_tears;
    all.bottomRows(at.assigned_slopes.rows()) = at.assigned_slopes.lazyProduct(of_tears);
    return all;
  }

  /// Whether a component that has one of these rows has dependent equations of its own. True redundancy runs round a
  /// loop of components; within one, it is likely a line that was copied and not edited.
  bool has_repetition(std::span<const Index> surplus) {
    std::map<NameId, std::vector<EqId>> relations;
    for (const Index row : surplus) relations[model_.equations[on_.equations[row].source].origin.instance];
    for (const EqId id : model_.equations.ids()) {
      const Origin& origin = model_.equations[id].origin;
      const auto found = relations.find(origin.instance);
      if (origin.kind == OriginKind::relation && found != relations.end()) found->second.push_back(id);
    }
    RandomizedEvaluator randomized(graph_, on_.evaluate);
    ExactElimination elimination;
    for (const auto& [instance, own] : relations) {
      std::map<Derivative, Index> columns;
      std::vector<std::vector<RandomizedEvaluator::Slope>> gradients;
      for (const EqId id : own) {
        const auto slopes = randomized.gradient(graph_.subtract(model_.equations[id].lhs, model_.equations[id].rhs));
        for (const RandomizedEvaluator::Slope& slope : slopes) columns.emplace(slope.derivative, columns.size());
        gradients.emplace_back(slopes.begin(), slopes.end());
      }
      elimination.reset(static_cast<Index>(own.size()), static_cast<Index>(columns.size()));
      for (Index row = 0; row < own.size(); ++row) {
        for (const auto& [derivative, slope] : gradients[row]) {
          if (!slope.is_zero()) elimination.set(row, columns[derivative], {slope});
        }
      }
      elimination.run();
      if (elimination.pivot_columns().size() < own.size()) return true;
    }
    return false;
  }

  /// Without connectors, only this tells a constraint from any other equation: all that it reads has a derivative.
  bool are_on_coordinates(std::span<const Index> surplus) {
    std::vector<bool> moves(model_.variables.size());
    for (const Equation& equation : model_.equations) {
      for (const ExprId side : {equation.lhs, equation.rhs}) {
        scratch_.collect(graph_, side);
        for (const ExprId id : scratch_.nodes()) {
          const Node node = graph_[id];
          if (node.op == Op::variable && node.derivative().order > 0)
            moves[index_of(node.derivative().variable)] = true;
        }
      }
    }
    return std::ranges::all_of(surplus, [&](Index row) {
      const std::vector<VarId> read = variables_in(model_, model_.equations[on_.equations[row].source], scratch_);
      return !read.empty() && std::ranges::all_of(read, [&](VarId id) { return bool{moves[index_of(id)]}; });
    });
  }

  /// For each residual row, the largest that its terms are in any pose.
  std::map<Index, double> term_sizes(const DependentLoop& loop) {
    std::map<Index, double> sizes;
    for (const Eigen::VectorXd& pose : loop.poses) {
      take_pose(numbers_, loop.block, pose);
      const Eigen::VectorXd here = numbers_.linearize(loop.block).term_sizes;
      for (Index k = 0; k < here.size(); ++k) {
        double& size = sizes[loop.block.residuals[k]];
        size = std::max(size, here[k]);
      }
    }
    return sizes;
  }

  void replace(EqId id, double size, Index force, Redundancy& dropped) {
    const Equation constraint = model_.equations[id];
    const auto magnitude = [&](ExprId expression) { return graph_.apply(Op::abs, expression); };
    // `size` allows for the rounding of terms that cancel within a side.
    const ExprId terms = graph_.add(graph_.constant(size), magnitude(constraint.lhs));
    const ExprId holds = graph_.apply(Op::less_equal, magnitude(graph_.subtract(constraint.lhs, constraint.rhs)),
                                      graph_.multiply(graph_.constant(most_disagreement), terms));
    model_.assertions.push_back(
        {holds, "a redundant constraint disagrees with the others", constraint.origin, Assertion::Kind::redundant});
    const VarId name = flows_[force] != no_id<VarId> ? flows_[force] : on_.unknowns[force].name;
    model_.equations[id] = {graph_.variable(name), ExprGraph::zero, constraint.origin};
    dropped.constraints.push_back(constraint.origin);
    dropped.forces.push_back(name);
  }

  /// The remaining constraints may have more assemblies than all of them had, so the run must start from this one.
  void keep_as_guesses(const DependentLoop& loop) {
    for (Index k = 0; k < loop.block.tears.size(); ++k) {
      const Index column = loop.block.tears[k];
      if (column == numbers_.time_column()) continue;
      const Unknowns::Traits& traits = on_.unknowns[column];
      const bool is_guessed = traits.guess != no_id<ExprId> && on_.evaluate(traits.guess) != 0;
      if (is_guessed || traits.has_initial_value || traits.name == no_id<VarId>) continue;
      const double sign = on_.system.values[traits.name].negated ? -1 : 1;
      model_.variables[traits.name].guess = graph_.constant(sign * loop.poses[0][k]);
    }
  }

  const ConstraintSystem& on_;
  FlatModel& model_;
  ExprGraph& graph_;
  std::vector<Index> rows_;
  NumericEquations numbers_;
  std::vector<VarId> flows_;  ///< For each unknown, a flow that equals it or its negative, if any.
  std::vector<bool> is_potential_;
  std::vector<bool> is_in_loop_;
  std::vector<DependentLoop> loops_;
  NodeOrder scratch_;
};

}  // namespace

std::vector<Origin> find_dependent_constraints(const ConstraintSystem& on, std::span<const Index> rows) {
  if (rows.empty()) return {};
  const std::vector<Index> in_loops = rows_in_loops(on.equations, on.unknowns, rows);
  if (in_loops.empty()) return {};
  NumericEquations numbers(on.model, on.evaluate, on.equations, on.unknowns, rows);
  start_from_guesses(on, numbers, rows);
  std::vector<Origin> found;
  for (const DependentLoop& loop : find_dependent_loops(numbers, on.unknowns, in_loops, most_constraints_to_suspect)) {
    for (const Index row : loop.surplus) found.push_back(on.model.equations[on.equations[row].source].origin);
  }
  return found;
}

bool drop_redundant_constraints(const ConstraintSystem& on, bool is_confirmed, Redundancy& dropped) {
  return RedundancyFinder(on).run(is_confirmed, dropped);
}

void explain_dependent_constraints(const FlatModel& model, std::span<const Origin> constraints, Diagnostics& diags) {
  Diagnostic& error = diags.error("singular", place_of(model, constraints[0]),
                                  fmt::format("{} follows from other constraints, and no force can be chosen in its "
                                              "place without an effect on the motion",
                                              equation_phrase(model, constraints[0])));
  note_imported(error, model, constraints[0]);
  note_origins(error, model, constraints.subspan(1), "does too");
  error.help("remove one of the redundant parts, or make it elastic");
}

bool report_redundancy(const FlatModel& model, const ReducedSystem& reduced, const Redundancy& dropped,
                       Diagnostics& diags) {
  if (dropped.constraints.empty()) return true;
  if (const std::vector<VarId> locked = locked_joints(model, reduced); !locked.empty()) {
    Diagnostic& error = diags.error(
        "singular", place_of(model, locked[0]),
        fmt::format("the constraints disagree on every motion, and so lock {}", quoted(variable_names(model, locked))));
    note_origins(error, model, dropped.constraints, "is one of them");
    error.help("joints that guide the same part must have the same axis, and the lengths of a loop must fit");
    return false;
  }
  const std::size_t count = dropped.constraints.size();
  Diagnostic& note =
      diags.note("redundant-constraints", place_of(model, dropped.constraints[0]),
                 fmt::format("{} {} from the others, so the forces are one choice of many: taking 0 for {}",
                             counted(count, "constraint"), count == 1 ? "follows" : "follow",
                             quoted(variable_names(model, dropped.forces))));
  note_origins(note, model, dropped.constraints, "is left out, and checked during the run");
  note.help(
      "the motion does not depend on the choice; to learn how the parts share the load, make one of them elastic");
  return true;
}

}  // namespace couplet
