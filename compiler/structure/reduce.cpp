#include "compiler/structure/reduce.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <tuple>

#include "compiler/structure/check_calls.h"
#include "compiler/structure/check_contacts.h"
#include "compiler/structure/check_types.h"
#include "compiler/structure/delay_derivatives.h"
#include "compiler/structure/explain/explain_structure.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/structure/index/select_states.h"
#include "compiler/structure/massless_friction.h"
#include "compiler/structure/redundant_constraints.h"
#include "compiler/structure/rewrite/continuous_crossings.h"
#include "compiler/structure/rewrite/gather_tables.h"
#include "compiler/structure/rewrite/lift_roots.h"
#include "compiler/structure/rewrite/pairwise_sums.h"
#include "compiler/structure/sort/sort_equations.h"
#include "compiler/structure/system/shared_subexpressions.h"
#include "compiler/structure/thaw.h"

namespace couplet {
namespace {

/// Limits of index reduction: how often one equation is differentiated, and the nodes that all derivatives may add.
constexpr std::uint32_t most_differentiations = 100;
constexpr std::uint32_t most_added_nodes = 20'000'000;

/// Fewer occurrences than this cost too little to be worth any auxiliary variable.
constexpr std::size_t cheap_occurrences = 5000;

/// Sorts with the highest key first, and computes each key once.
template <class Key>
void sort_by_key(std::vector<std::uint32_t>& items, Key key) {
  std::vector<std::pair<decltype(key(0)), std::uint32_t>> keyed;
  keyed.reserve(items.size());
  for (const std::uint32_t item : items) keyed.emplace_back(key(item), item);
  std::ranges::stable_sort(keyed, std::greater{});
  for (std::size_t k = 0; k < items.size(); ++k) items[k] = keyed[k].second;
}

class Reducer {
 public:
  Reducer(FlatModel& model, ParameterEvaluator& evaluate, Redundancy& dropped, Diagnostics& diags,
          bool may_add_auxiliaries)
      : model_(model),
        graph_(model.graph),
        evaluate_(evaluate),
        dropped_(dropped),
        diags_(diags),
        may_add_auxiliaries_(may_add_auxiliaries) {}

  /// Whether `run` has given no result because it has changed the model.
  [[nodiscard]] bool has_changed_model() const { return has_changed_model_; }
  /// Whether it has given none because it met a fault after adding auxiliary variables. A message or a repair needs the
  /// equations as they were written.
  [[nodiscard]] bool needs_plain_equations() const { return needs_plain_equations_; }

  std::optional<ReducedSystem> run() {
    fill_table();
    alias_orders_ = alias_orders();
    const Store<VarId, std::uint32_t> written = written_orders();
    const std::optional<Differentiation> differentiation = reduce_index();
    if (!differentiation) return std::nullopt;
    ReducedSystem reduced{Unknowns(model_, system_, evaluate_, written, differentiation->highest_orders)};
    if (const std::vector<Origin> hidden = hidden_redundancy(*differentiation, reduced.unknowns); !hidden.empty()) {
      // To go on with too few states could give a mechanism that stands still.
      if (!tries_again(true)) explain_dependent_constraints(model_, hidden, diags_);
      return std::nullopt;
    }
    has_changed_model_ = reform_massless_friction(model_, system_.events, equations_, *differentiation, find_) ||
                         add_delay_derivatives(model_, equations_, *differentiation);
    if (has_changed_model_) return std::nullopt;
    if (!check_contacts(model_, system_.events, equations_, *differentiation, find_, diags_)) return std::nullopt;
    if (!differentiate(*differentiation)) return std::nullopt;
    const StateSelection selection = select_states(equations_, *differentiation, reduced.unknowns, randomized_);
    has_changed_model_ = !thaw(graph_, system_.events, equations_) && thaw(model_);
    if (has_changed_model_) return std::nullopt;
    sort(selection, reduced);
    prepare_start(*differentiation, selection, reduced);
    reduced.values = std::move(system_.values);
    reduced.events = std::move(system_.events);
    if (!check_calls(model_, reduced, diags_) || !check_types(model_, reduced, evaluate_, diags_)) return std::nullopt;
    lift_roots(graph_, reduced, evaluate_);
    remove_continuous_crossings(graph_, reduced, evaluate_);
    gather_tables(graph_, reduced, evaluate_);
    sum_pairwise(graph_, equations_, reduced);
    return reduced;
  }

 private:
  // Equations that share nothing have at most two occurrences for each node. More than that calls for auxiliaries.
  void fill_table() {
    const std::size_t most =
        may_add_auxiliaries_ ? std::max(2 * std::size_t{graph_.size()}, cheap_occurrences) : SIZE_MAX;
    equations_.reserve(system_.equations.size());
    for (const Residual& residual : system_.equations) {
      equations_.add(residual);
      if (equations_.occurrence_count() > most) break;
    }
    if (equations_.occurrence_count() <= most) return;
    name_shared_subexpressions(graph_, system_);
    equations_.clear();
    for (const Residual& residual : system_.equations) equations_.add(residual);
  }

  static void raise(Store<VarId, std::uint32_t>& orders, Derivative derivative) {
    orders[derivative.variable] = std::max(orders[derivative.variable], derivative.order);
  }

  [[nodiscard]] Store<VarId, std::uint32_t> alias_orders() const {
    Store<VarId, std::uint32_t> orders(system_.variable_count());
    for (const SignedExpr& value : system_.values) {
      if (graph_[value.expression].op == Op::variable) raise(orders, graph_[value.expression].derivative());
    }
    return orders;
  }

  [[nodiscard]] Store<VarId, std::uint32_t> written_orders() const {
    Store<VarId, std::uint32_t> orders = alias_orders_;
    // The derivatives in a contact's equation are the compiler's own.
    std::vector<bool> of_contact(model_.equations.size());
    for (const Contact& contact : model_.contacts) of_contact[index_of(contact.equation)] = true;
    for (std::uint32_t equation = 0; equation < equations_.size(); ++equation) {
      if (of_contact[index_of(equations_[equation].source)]) continue;
      for (const Occurrence& occurrence : equations_.occurrences(equation)) raise(orders, occurrence.derivative);
    }
    return orders;
  }

  /// A derivative that only an alias, an initial condition or an event asks for must be computed too.
  Store<VarId, std::uint32_t> wanted_orders() {
    Store<VarId, std::uint32_t> wanted = alias_orders_;
    const auto want = [&](ExprId expression) {
      for (const Occurrence& occurrence : find_(expression)) raise(wanted, occurrence.derivative);
    };
    for (const Equation& equation : system_.initial_equations) {
      want(equation.lhs);
      want(equation.rhs);
    }
    system_.events.for_each_expression(want);
    return wanted;
  }

  /// The equations before any was replaced by a combination.
  [[nodiscard]] EquationTable written_equations() const {
    EquationTable table(graph_, evaluate_);
    for (const Residual& residual : system_.equations) table.add(residual);
    return table;
  }

  std::vector<Origin> hidden_redundancy(const Differentiation& differentiation, const Unknowns& unknowns) {
    std::vector<std::uint32_t> constraints;
    for (std::uint32_t equation = 0; equation < equations_.size(); ++equation) {
      if (differentiation.times[equation] > 0) constraints.push_back(equation);
    }
    return find_dependent_constraints({model_, evaluate_, system_, equations_, unknowns}, constraints);
  }

  bool drop_redundancy_in(const EquationTable& equations, bool is_confirmed) {
    Store<VarId, std::uint32_t> orders = wanted_orders();
    for (std::uint32_t equation = 0; equation < equations.size(); ++equation) {
      for (const Occurrence& occurrence : equations.occurrences(equation)) raise(orders, occurrence.derivative);
    }
    const Unknowns unknowns(model_, system_, evaluate_, orders, orders);
    return drop_redundant_constraints({model_, evaluate_, system_, equations, unknowns}, is_confirmed, dropped_);
  }

  /// Called after a fault. Returns whether another attempt may get past it.
  bool tries_again(bool is_confirmed) {
    needs_plain_equations_ = system_.auxiliary_count > 0;
    if (needs_plain_equations_) return true;
    // Constraints on speeds, as of two wheels on one axle, show their dependence only in a combination.
    has_changed_model_ = thaw(model_) || drop_redundancy_in(written_equations(), is_confirmed) ||
                         (!combinations_.empty() && drop_redundancy_in(equations_, is_confirmed));
    return has_changed_model_;
  }

  std::optional<Differentiation> reduce_index() {
    const Store<VarId, std::uint32_t> wanted = wanted_orders();
    while (true) {
      std::optional<Differentiation> differentiation = find_differentiation(equations_, wanted);
      if (!differentiation) {
        if (!tries_again(false)) explain_singularity(model_, evaluate_, system_, equations_, combinations_, diags_);
        return std::nullopt;
      }
      if (!within_limits(*differentiation)) return std::nullopt;
      const RankRepair repair =
          reveal_hidden_constraints(graph_, equations_, *differentiation, randomized_, combinations_);
      if (!repair.stuck_equations.empty()) {
        if (!tries_again(false)) explain_dependence(model_, equations_, repair, diags_);
        return std::nullopt;
      }
      if (!repair.changed) return differentiation;
    }
  }

  bool within_limits(const Differentiation& differentiation) {
    const auto most = std::ranges::max_element(differentiation.times);
    if (most == differentiation.times.end() || *most <= most_differentiations) return true;
    refuse(static_cast<std::uint32_t>(most - differentiation.times.begin()),
           fmt::format("would have to be differentiated {} times; the limit is {}", *most, most_differentiations));
    return false;
  }

  void refuse(std::uint32_t equation, const std::string& reason) {
    const Origin& origin = model_.equations[equations_[equation].source].origin;
    diags_.error("limit", place_of(model_, origin), fmt::format("{} {}", equation_phrase(model_, origin), reason));
  }

  /// Adds the derivatives of each equation to the table, next to each other.
  bool differentiate(const Differentiation& differentiation) {
    const std::uint32_t nodes = graph_.size();
    for (std::uint32_t equation = 0; equation < differentiation.times.size(); ++equation) {
      first_derivatives_.push_back(equations_.size());
      Residual residual = equations_[equation];
      for (std::uint32_t k = 0; k < differentiation.times[equation]; ++k) {
        residual.expression = graph_.time_derivative(residual.expression);
        equations_.add(residual);
        if (graph_.size() - nodes <= most_added_nodes) continue;
        refuse(equation, fmt::format("has derivatives of more than {} operations", most_added_nodes));
        return false;
      }
    }
    return true;
  }

  void sort(const StateSelection& selection, ReducedSystem& reduced) {
    std::vector<Role> roles;
    roles.reserve(selection.is_state.size());
    for (const bool is_state : selection.is_state) roles.push_back(is_state ? Role::state : Role::solved);
    std::vector<bool> in_group(equations_.size());
    for (const StateSelection::Group& selected : selection.groups) {
      ReducedSystem::Group& group = reduced.groups.emplace_back(ReducedSystem::Group{selected.candidates});
      for (const std::uint32_t candidate : selected.candidates) roles[candidate] = Role::candidate;
      for (const auto [equation, order] : selected.constraints) {
        const std::uint32_t row = order == 0 ? equation : first_derivatives_[equation] + order - 1;
        in_group[row] = true;
        group.constraints.push_back(static_cast<std::uint32_t>(reduced.constraints.size()));
        reduced.constraints.push_back(equations_[row]);
      }
    }
    std::vector<std::uint32_t> rows(equations_.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::erase_if(rows, [&](std::uint32_t row) { return in_group[row]; });
    sort_equations(model_, evaluate_, equations_, rows, roles, reduced);
  }

  // The initial equations on positions come before those on velocities. Otherwise the matching could let a second
  // velocity determine a position through the constraint between velocities, which is singular when both are 0.
  void prepare_start(const Differentiation& differentiation, const StateSelection& selection, ReducedSystem& reduced) {
    const Unknowns& unknowns = reduced.unknowns;
    const auto depth = [&](Derivative at) { return differentiation.highest_orders[at.variable] - at.order; };
    std::vector<std::uint32_t> depths;
    reduced.initial_conditions.reserve(system_.initial_equations.size());
    for (const Equation& equation : system_.initial_equations) {
      reduced.initial_conditions.push_back({equation.lhs, equation.rhs, static_cast<std::uint32_t>(depths.size())});
      std::uint32_t& least = depths.emplace_back(UINT32_MAX);
      for (const ExprId side : {equation.lhs, equation.rhs}) {
        for (const Occurrence& occurrence : find_(side)) least = std::min(least, depth(occurrence.derivative));
      }
    }
    std::ranges::stable_sort(reduced.initial_conditions, std::greater{},
                             [&](const auto& condition) { return depths[condition.source]; });

    std::vector<bool> integrated = selection.is_state;
    for (const auto& group : selection.groups) {
      for (const std::uint32_t candidate : group.candidates) integrated[candidate] = true;
    }
    // What is wanted as a state and has a guess says best where the model's author means it to start.
    const auto is_stated = [](const Unknowns::Traits& of) { return of.priority > 0 && of.guess != no_id<ExprId>; };
    for (std::uint32_t unknown = 0; unknown < unknowns.size(); ++unknown) {
      if (depth(unknowns[unknown].derivative) == 0 && !is_stated(unknowns[unknown])) continue;
      if (integrated[unknown] || unknowns[unknown].differentiated || is_stated(unknowns[unknown]))
        reduced.fallback_states.push_back(unknown);
      if (!selection.is_state[unknown] && unknowns[unknown].differentiated) reduced.differentiated.push_back(unknown);
    }
    sort_by_key(reduced.fallback_states, [&](std::uint32_t unknown) {
      const Unknowns::Traits& traits = unknowns[unknown];
      const bool guessed = traits.guess != no_id<ExprId> && evaluate_(traits.guess) != 0;
      const VarId declared = traits.name != no_id<VarId> ? traits.name : traits.derivative.variable;
      return std::tuple{std::max(depth(traits.derivative), 1U),
                        is_stated(traits),
                        traits.differentiated,
                        guessed,
                        traits.priority,
                        bool{integrated[unknown]},
                        declared};
    });
  }

  FlatModel& model_;
  ExprGraph& graph_;
  ParameterEvaluator& evaluate_;
  Redundancy& dropped_;
  Diagnostics& diags_;
  bool may_add_auxiliaries_;
  AliasFreeSystem system_ = eliminate_aliases(model_, evaluate_);
  EquationTable equations_{graph_, evaluate_};
  OccurrenceFinder find_{graph_, evaluate_};
  RandomizedEvaluator randomized_{graph_, evaluate_};
  Store<VarId, std::uint32_t> alias_orders_;
  Combinations combinations_;
  std::vector<std::uint32_t> first_derivatives_;
  bool has_changed_model_ = false;
  bool needs_plain_equations_ = false;
};

}  // namespace

std::optional<ReducedSystem> reduce(FlatModel& model, ParameterEvaluator& evaluate, Diagnostics& diags) {
  if (model.equations.size() != model.variables.size()) {
    explain_imbalance(model, evaluate, diags);
    return std::nullopt;
  }
  Redundancy dropped;
  // The checks of contacts follow a force through the equations as they are written.
  bool may_add_auxiliaries = model.contacts.empty();
  while (true) {
    Reducer reducer(model, evaluate, dropped, diags, may_add_auxiliaries);
    std::optional<ReducedSystem> reduced = reducer.run();
    if (reduced && !report_redundancy(model, *reduced, dropped, diags)) return std::nullopt;
    if (!reducer.has_changed_model() && !reducer.needs_plain_equations()) return reduced;
    may_add_auxiliaries = false;
  }
}

}  // namespace couplet
