// The part of `Clocks` that rewrites the equations on each of `sub_clocks`: it discretizes the differential ones, and
// hides what the others give before the first tick.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "compiler/build/clocks.h"
#include "compiler/build/equations.h"

namespace couplet::build {

class Clocks::Partition {
 public:
  Partition(Clocks& owner, Source& source)
      : owner_(owner), model_(owner.model_), graph_(model_.graph), source_(source), origin_(source.origin) {}

  void finish() {
    find_states();
    const ClockSolver solver = source_.timing->solver;
    if (!rates_.empty() && solver == ClockSolver::external) {
      leave_to_the_integrator();
      return;
    }
    if (!rates_.empty() && solver == ClockSolver::none) return;  // which is then refused
    for (auto& [state, rate] : rates_) rate = copy_of(plain_variable(graph_, state));
    replace_leaves([&](ExprId id, const Node& node) { return on_the_clock(id, node); });
    discretize(solver);
    if (source_.timing->starts_late) hide_until_first_tick();
  }

  std::vector<VarId> variables;
  std::vector<EqId> equations;
  std::vector<Equation> conditions;  ///< The initial equations of its variables.
  std::set<ExprId> inputs;

 private:
  using Values = std::map<ExprId, ExprId>;

  template <class Replace>
  Equation rewritten(Rewriter& rewriter, Equation equation, Replace replace) {
    for (ExprId* side : {&equation.lhs, &equation.rhs}) {
      *side = rewriter.rewrite(*side, [&](ExprId id, const Node& node) {
        return node.is_parameter_expression() ? id : arity(node.op) == 0 ? replace(id, node) : no_id<ExprId>;
      });
    }
    return equation;
  }

  template <class Replace>
  void replace_leaves(Replace replace) {
    Rewriter rewriter(graph_);
    for (const EqId id : equations) model_.equations[id] = rewritten(rewriter, model_.equations[id], replace);
    for (Equation& condition : conditions) condition = rewritten(rewriter, condition, replace);
  }

  void add(const Equation& equation) {
    add_equation(model_, owner_.report_, equation);
    owner_.equation_sources_.resize(model_.equations.size(), &source_);
    equations.push_back(static_cast<EqId>(model_.equations.size() - 1));
  }

  ExprId copy_of(VarId id) {
    Variable copy = model_.variables[id];
    copy.role = VariableRole::internal;
    return graph_.variable(model_.variables.add(copy));
  }

  [[nodiscard]] ExprId start_of(ExprId variable) const {
    const ExprId guess = model_.variables[plain_variable(graph_, variable)].guess;
    return guess != no_id<ExprId> ? guess : ExprGraph::zero;
  }

  ExprId before(ExprId value, ExprId initial) {
    const auto [entry, is_new] = delays_.try_emplace(value);
    if (!is_new) return entry->second;
    entry->second = owner_.add_register(Register::Kind::delay, source_.clock, value, origin_.span);
    model_.initial_equations.push_back({entry->second, initial, origin_});
    return entry->second;
  }

  void find_states() {
    replace_leaves([&](ExprId id, const Node& node) {
      if (node.op != Op::variable || node.derivative().order == 0) return id;
      if (node.derivative().order > 1 && source_.timing->solver != ClockSolver::external)
        owner_.report_.unsupported(origin_.span, "a second derivative on a clock");
      rates_[graph_.variable(node.derivative().variable)];
      return id;
    });
  }

  /// A derivative is a variable of its own, and `pre`, as an algorithm begins with it, is the value at the tick before.
  ExprId on_the_clock(ExprId id, const Node& node) {
    if (node.op == Op::variable && node.derivative().order > 0)
      return rates_.at(graph_.variable(node.derivative().variable));
    if (node.op != Op::discrete) return id;
    const Discrete discrete = model_.discretes[node.discrete()];
    const bool is_own =
        discrete.kind == Discrete::Kind::previous && std::ranges::binary_search(variables, discrete.variable);
    return is_own ? before(discrete.next, start_of(discrete.next)) : id;
  }

  // Solver methods

  /// The rates that a copy of the equations gives for these states, halfway through the step or at its end.
  Values stage(const Values& states, bool is_halfway) {
    Values copies = states;
    const auto midway = [&](ExprId now) {
      return graph_.multiply(graph_.constant(0.5), graph_.add(now, before(now, now)));
    };
    const auto replace = [&](ExprId id, const Node& node) {
      if (node.op == Op::variable) {
        const auto [entry, is_new] = copies.try_emplace(id);
        return is_new ? entry->second = copy_of(node.derivative().variable) : entry->second;
      }
      if (!is_halfway) return id;
      if (node.op == Op::time) return graph_.subtract(id, graph_.multiply(graph_.constant(0.5), step_));
      if (!inputs.contains(id)) return id;
      return owner_.stepwise_.contains(id) ? before(id, id) : midway(id);
    };
    Rewriter rewriter(graph_);
    for (std::size_t at = 0; at < written_; ++at) add(rewritten(rewriter, model_.equations[equations[at]], replace));
    Values rates;
    for (const auto& [state, rate] : rates_) rates[state] = copies.at(rate);
    return rates;
  }

  /// The states of the tick before, moved over one step by a weighted sum of rates.
  Values advanced(std::initializer_list<std::pair<double, const Values*>> terms) {
    Values states;
    for (const auto& [state, rate] : rates_) {
      ExprId slope = ExprGraph::zero;
      for (const auto& [weight, rates] : terms)
        slope = graph_.add(slope, graph_.multiply(graph_.constant(weight), rates->at(state)));
      states[state] = graph_.add(before(state, start_of(state)), graph_.multiply(step_, slope));
    }
    return states;
  }

  Values next_states(ClockSolver solver) {
    if (solver == ClockSolver::implicit_euler) return advanced({{1, &rates_}});
    Values first;
    for (const auto& [state, rate] : rates_) first[state] = before(rate, ExprGraph::zero);
    if (solver == ClockSolver::explicit_euler) return advanced({{1, &first}});
    if (solver == ClockSolver::implicit_trapezoid) return advanced({{0.5, &first}, {0.5, &rates_}});
    const Values second = stage(advanced({{0.5, &first}}), true);
    if (solver == ClockSolver::explicit_midpoint) return advanced({{1, &second}});
    const Values third = stage(advanced({{0.5, &second}}), true);
    const Values fourth = stage(advanced({{1, &third}}), false);
    return advanced({{1.0 / 6, &first}, {1.0 / 3, &second}, {1.0 / 3, &third}, {1.0 / 6, &fourth}});
  }

  /// At the first tick, each state gives way to an initial equation, or has its guess.
  void discretize(ClockSolver solver) {
    Values starts;
    std::erase_if(conditions, [&](const Equation& condition) {
      if (rates_.contains(condition.lhs)) return starts.emplace(condition.lhs, condition.rhs).second;
      return rates_.empty() && plain_variable(graph_, condition.lhs) != no_id<VarId> &&
             condition.rhs == start_of(condition.lhs);
    });
    if (!rates_.empty()) {
      written_ = equations.size();
      step_ = owner_.elapsed(source_.clock, origin_.span);
      const ExprId is_first = owner_.is_first_tick(source_.clock, origin_.span);
      for (const auto& [state, next] : next_states(solver)) {
        const Variable variable = model_.variables[plain_variable(graph_, state)];
        if (starts.contains(state) || conditions.empty()) {
          const ExprId start = starts.contains(state) ? starts.at(state) : start_of(state);
          add({state, graph_.select(is_first, start, next), {variable.declaration, variable.owner}});
          continue;
        }
        const auto [left, right, origin] = conditions.back();
        conditions.pop_back();
        add({ExprGraph::zero, graph_.select(is_first, graph_.subtract(left, right), graph_.subtract(state, next)),
             origin});
      }
    }
    if (conditions.empty()) return;
    owner_.report_.fail("clock-mixing", conditions[0].origin.span,
                        "this initial equation is about variables on a clock, whose equations give their first values",
                        "give a `start` to those that `previous` reads");
  }

  // Variables that results show, in place of those that the equations have

  Values move_to_copies() {
    Values copies;
    for (const VarId id : variables) {
      if (model_.variables[id].role != VariableRole::internal) copies[graph_.variable(id)] = copy_of(id);
    }
    replace_leaves([&](ExprId id, const Node& node) {
      if (node.op != Op::variable) return id;
      const auto found = copies.find(graph_.variable(node.derivative().variable));
      return found != copies.end() ? graph_.variable(plain_variable(graph_, found->second), node.derivative().order)
                                   : id;
    });
    return copies;
  }

  void hide_until_first_tick() {
    for (const auto& [shown, copy] : move_to_copies())
      add({shown, graph_.select(owner_.has_ticked(source_), copy, start_of(shown)), origin_});
  }

  void leave_to_the_integrator() {
    if (source_.timing->starts_late)
      owner_.report_.unsupported(origin_.span, "the solver method `External` on a clock that starts after the run");
    const Values copies = move_to_copies();
    for (const EqId id : equations) owner_.equation_sources_[id] = nullptr;
    model_.initial_equations.insert(model_.initial_equations.end(), conditions.begin(), conditions.end());
    for (const auto& [shown, copy] : copies) {
      const ExprId leaf = owner_.add_register(Register::Kind::latest, source_.clock, copy, origin_.span);
      model_.initial_equations.push_back({leaf, copy, origin_});
      add({shown, leaf, origin_});
    }
  }

  Clocks& owner_;
  FlatModel& model_;
  ExprGraph& graph_;
  Source& source_;
  Origin origin_;
  Values rates_;  // for each state, the variable that stands for its derivative
  Values delays_;
  std::size_t written_ = 0;  // of the equations, those that no method has added
  ExprId step_ = ExprGraph::zero;
};

void Clocks::finish_partitions() {
  std::map<const Source*, Partition> partitions;
  for (Source& source : sources_) {
    if (source.timing != nullptr) partitions.try_emplace(&source, *this, source);
  }
  if (partitions.empty()) return;
  const auto partition_of = [&](const Source* source) {
    const auto found = partitions.find(source);
    return found != partitions.end() ? &found->second : nullptr;
  };
  for (const VarId id : model_.variables.ids()) {
    if (Partition* own = partition_of(source_of(static_cast<std::uint32_t>(clocks_.size()) + index_of(id))))
      own->variables.push_back(id);
  }
  for (const EqId id : model_.equations.ids()) {
    if (Partition* own = partition_of(equation_sources_[id])) own->equations.push_back(id);
  }
  for (const Register& entry : registers_) {
    Partition* own = partition_of(source_of(entry.clock));
    if (own != nullptr && entry.kind <= Register::Kind::latest) own->inputs.insert(entry.leaf);
  }
  std::erase_if(model_.initial_equations, [&](const Equation& equation) {
    const Node left = model_.graph[equation.lhs];
    Partition* own = left.op == Op::variable ? partition_of(source_of(element_of_leaf(left))) : nullptr;
    if (own != nullptr) own->conditions.push_back(equation);
    return own != nullptr;
  });
  for (auto& [source, partition] : partitions) partition.finish();
}

}  // namespace couplet::build
