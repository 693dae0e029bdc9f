// What conditions and `pre` mean once all equations are known, since a variable may stand for either.

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "compiler/flatten/context.h"

namespace couplet::flattening {
namespace {

/// How many variables are followed to their definitions, one inside the other. It bounds the recursion.
constexpr int deepest_definition = 500;

bool is_logical(Op op) {
  return op == Op::logical_not || op == Op::logical_and || op == Op::logical_or || op == Op::select;
}

}  // namespace

/// Looks through variables at the expressions that define them.
class Events::Conditions {
 public:
  struct Watched {
    ExprId condition{};          ///< The same, but with an event wherever it changes.
    bool had_unwatched = false;  ///< Some part of the original could change without an event.
    bool had_events = false;     ///< Some part of it changed at events.
  };

  Conditions(Events& events, FlatModel& model) : events_(events), model_(model), graph_(model.graph) {}

  [[nodiscard]] VarId plain_variable(ExprId id) const {
    const Node node = graph_[id];
    return node.op == Op::variable && node.derivative().order == 0 ? node.derivative().variable : no_id<VarId>;
  }

  /// One of the variables that equations such as `a = b` make the same.
  VarId root(VarId variable) {
    if (parents_.empty()) read_equations();
    while (parents_[variable] != variable) variable = parents_[variable] = parents_[parents_[variable]];
    return variable;
  }

  /// What equations set the variable equal to, besides other variables.
  const std::vector<ExprId>& definitions(VarId variable) { return definitions_[root(variable)]; }

  /// Whether only events change the value.
  bool is_discrete(ExprId expression) {
    const auto done = [&](ExprId id) {
      if (discrete_.contains(id)) return true;
      const Node node = graph_[id];
      if (node.invariant() || node.op == Op::discrete || is_correction(node.op) || is_watched(node)) {
        discrete_.set(id, 1);
      } else if (arity(node.op) == 0) {
        discrete_.set(id, 0);  // also ends a cycle of definitions
        if (plain_variable(id) != no_id<VarId> && is_discrete_variable(plain_variable(id))) discrete_.set(id, 1);
      }
      return discrete_.contains(id);
    };
    visit_operands_first(graph_, expression, stack_, done, [&](ExprId id) {
      const Node node = graph_[id];
      const bool all = std::ranges::all_of(node.operands(), [&](ExprId operand) { return discrete_[operand] != 0; });
      discrete_.set(id, all ? 1 : 0);
    });
    return discrete_[expression] != 0;
  }

  /// Whether the definition of a discrete variable leads to this leaf.
  bool depends_on(ExprId variable, ExprId leaf) {
    std::unordered_set<ExprId> seen;
    for (std::vector<ExprId> pending{variable}; !pending.empty();) {
      const ExprId id = pending.back();
      pending.pop_back();
      if (id == leaf) return true;
      const Node node = graph_[id];
      if (node.invariant() || !seen.insert(id).second) continue;
      for (const ExprId operand : node.operands()) pending.push_back(operand);
      if (plain_variable(id) == no_id<VarId> || !is_discrete(id)) continue;
      for (const ExprId definition : definitions(plain_variable(id))) pending.push_back(definition);
    }
    return false;
  }

  Watched watch(ExprId condition, SourceSpan span) {
    const auto done = [&](ExprId id) {
      if (watched_.contains(id)) return true;
      const Node node = graph_[id];
      if (!node.invariant() && is_logical(node.op)) return false;
      watched_.set(id, {id, false, !node.invariant()});  // also ends a cycle of definitions
      if (!node.invariant())
        watched_.set(id, is_comparison(node.op) ? watch_comparison(id, span) : watch_leaf(id, span));
      return true;
    };
    visit_operands_first(graph_, condition, stack_, done, [&](ExprId id) {
      const Node node = graph_[id];
      Watched whole;
      std::array<ExprId, 3> operands{};
      for (std::size_t k = 0; k < arity(node.op); ++k) {
        const Watched& part = watched_[node.fields[k]];
        operands[k] = part.condition;
        whole.had_unwatched |= part.had_unwatched;
        whole.had_events |= part.had_events;
      }
      whole.condition = graph_.apply(node.op, operands[0], operands[1], operands[2]);
      watched_.set(id, whole);
    });
    return watched_[condition];
  }

 private:
  void read_equations() {
    for (const VarId id : model_.variables.ids()) parents_.add(id);
    for (const Equation& equation : model_.equations) {
      const VarId left = plain_variable(equation.lhs);
      const VarId right = plain_variable(equation.rhs);
      if (left == no_id<VarId> || right == no_id<VarId>) continue;
      const VarId joined = root(left);
      parents_[joined] = root(right);
    }
    for (const VarId declared : events_.declared_discrete_) resting_.insert(root(declared));
    for (const Equation& equation : model_.equations) {
      for (const auto& [side, other] : {std::pair{equation.lhs, equation.rhs}, {equation.rhs, equation.lhs}}) {
        const Node node = graph_[side];
        if (node.op != Op::variable || plain_variable(other) != no_id<VarId>) continue;
        const auto [variable, order] = node.derivative();
        if (order == 0) definitions_[root(variable)].push_back(other);
        if (order == 1 && other == ExprGraph::zero) resting_.insert(root(variable));
      }
    }
  }

  [[nodiscard]] bool is_watched(const Node& node) const {
    return is_crossing(node.op) &&
           std::ranges::none_of(node.operands(), [&](ExprId operand) { return graph_[operand].op == Op::no_event; });
  }

  bool is_discrete_variable(VarId variable) {
    if (model_.variables[variable].type != ValueType::real || resting_.contains(root(variable))) return true;
    // An input of the model gets its definition from outside.
    if (model_.variables[variable].role == VariableRole::input && definitions(variable).empty() &&
        events_.context_.purpose == Purpose::check) {
      return true;
    }
    const Temporarily deeper(depth_, depth_ + 1);
    return depth_ < deepest_definition &&
           std::ranges::any_of(definitions(variable), [&](ExprId definition) { return is_discrete(definition); });
  }

  Watched watch_leaf(ExprId id, SourceSpan span) {
    const VarId variable = plain_variable(id);
    const Temporarily deeper(depth_, depth_ + 1);
    if (variable == no_id<VarId> || depth_ >= deepest_definition || definitions(variable).empty()) {
      return {id, false, true};
    }
    const ExprId definition = definitions(variable).front();
    const Watched inner = watch(definition, span);
    return inner.condition == definition ? Watched{id, false, true} : inner;
  }

  Watched watch_comparison(ExprId id, SourceSpan span) {
    const Node node = graph_[id];
    const bool was_watched = is_watched(node);
    if (was_watched && node.op != Op::equal) return {id, false, true};
    const auto bare = [&](ExprId side) { return graph_[side].op == Op::no_event ? graph_[side].fields[0] : side; };
    const ExprId left = bare(node.fields[0]);
    const ExprId right = bare(node.fields[1]);
    if (is_discrete(left) && is_discrete(right)) return {id, false, true};
    return {node.op == Op::equal ? meeting(left, right, span) : graph_.apply(node.op, left, right), !was_watched,
            was_watched};
  }

  // Two values that move are hardly ever equal as doubles, so it also counts for one round that they have passed each
  // other. They have if their order has changed and their difference had its new sign just before the event. After a
  // jump it had not.
  ExprId meeting(ExprId left, ExprId right, SourceSpan span) {
    const ExprId gap_before = graph_.apply(Op::no_event, events_.previous(graph_.subtract(left, right), span));
    const auto has_passed = [&](ExprId order, ExprId order_before) {
      const ExprId is_new = graph_.apply(Op::logical_not, events_.previous(order, span));
      return graph_.apply(Op::logical_and, graph_.apply(Op::logical_and, order, is_new), order_before);
    };
    const ExprId at_most = graph_.apply(Op::less_equal, left, right);
    const ExprId at_least = graph_.apply(Op::less_equal, right, left);
    const ExprId downwards = has_passed(at_most, graph_.apply(Op::less_equal, gap_before, ExprGraph::zero));
    const ExprId upwards = has_passed(at_least, graph_.apply(Op::less_equal, ExprGraph::zero, gap_before));
    const ExprId are_equal = graph_.apply(Op::logical_and, at_most, at_least);
    return graph_.apply(Op::logical_or, are_equal, graph_.apply(Op::logical_or, downwards, upwards));
  }

  Events& events_;
  FlatModel& model_;
  ExprGraph& graph_;
  Store<VarId, VarId> parents_;
  std::unordered_map<VarId, std::vector<ExprId>> definitions_;  // by root
  std::unordered_set<VarId> resting_;                           // declared discrete, or with `der(x) = 0`
  ScratchMap<std::uint8_t> discrete_;
  ScratchMap<Watched> watched_;
  std::vector<ExprId> stack_;
  int depth_ = 0;
};

void Events::finish_conditions() {
  const Temporarily no_instance(context_.report.place, {});
  Conditions conditions(*this, context_.model);
  check_previous(conditions);
  initialize_previous(conditions);
  watch_conditions(conditions);
}

void Events::check_previous(Conditions& conditions) {
  // What extends a partial component may yet define the operand.
  if (context_.instances.root().type->definition->node->is_partial) return;
  for (const auto& [operand, span] : bare_previous_) {
    if (conditions.is_discrete(operand)) continue;
    context_.report
        .error("continuous-pre", span,
               fmt::format("{} has no meaning outside a `when`: what `pre` is given changes between events",
                           context_.report.quote(span)))
        .help("remove the `pre`, or keep the value in a variable that a `when` assigns");
  }
}

// A latch is a variable whose equation reads its own `pre`. That equation decides it at the start too, so an initial
// value can only be meant for the `pre`. For a variable that a `when` assigns it is the other way round.
void Events::initialize_previous(Conditions& conditions) {
  FlatModel& model = context_.model;
  std::unordered_map<VarId, ExprId> written;  // by root: the variable whose `pre` is read
  for (const auto& [operand, span] : bare_previous_) {
    const VarId variable = conditions.plain_variable(operand);
    if (variable != no_id<VarId>) written.emplace(conditions.root(variable), operand);
  }
  if (written.empty()) return;
  const auto is_assigned = [&](ExprId id) {
    return graph_[id].op == Op::discrete && model.held[graph_[id].held()].kind == Held::Kind::discrete;
  };
  for (Equation& equation : model.initial_equations) {
    if (const VarId variable = conditions.plain_variable(equation.lhs); variable != no_id<VarId>) {
      const auto found = written.find(conditions.root(variable));
      if (found == written.end()) continue;
      const ExprId before = previous_.at(found->second);
      if (conditions.depends_on(found->second, before)) equation.lhs = before;
    }
    for (ExprId* side : {&equation.lhs, &equation.rhs}) {
      if (graph_[*side].op != Op::discrete) continue;
      Held& held = model.held[graph_[*side].held()];
      if (held.kind != Held::Kind::previous || held.variable == no_id<VarId>) continue;
      if (std::ranges::any_of(conditions.definitions(held.variable), is_assigned)) {
        *side = held.next;
      } else {
        held.is_initialized = true;
      }
      break;
    }
  }
}

void Events::watch_conditions(Conditions& conditions) {
  FlatModel& model = context_.model;
  std::unordered_map<ExprId, ExprId> replacements;
  for (const auto& [condition, span] : conditions_) {
    const auto [watched, had_unwatched, had_events] = conditions.watch(condition, span);
    if (had_unwatched && !had_events) {
      context_.report.error("idle-when", span, "this condition can never act: under `noevent` it causes no event")
          .help("remove the `noevent`");
    } else if (graph_[condition].invariant() && condition != ExprGraph::zero) {
      context_.report.error("idle-when", span, "this condition can never act: it does not change during a run")
          .help("for a value at the start, write an `initial` equation; to choose by a parameter, `ifelse` or `if`");
    }
    if (watched != condition) replacements.emplace(condition, watched);
  }
  for (Assertion& assertion : model.assertions) {
    if (assertion.kind != Assertion::Kind::continuous) continue;
    assertion.condition = conditions.watch(assertion.condition, assertion.origin.span).condition;
  }
  if (replacements.empty()) return;
  Rewriter rewriter(graph_);
  const auto replace_in = [&](ExprId& expression) {
    expression = rewriter.rewrite(expression, [&](ExprId id, const Node& node) {
      if (const auto found = replacements.find(id); found != replacements.end()) return found->second;
      return node.invariant() || arity(node.op) == 0 ? id : no_id<ExprId>;
    });
  };
  for (Held& held : model.held) {
    if (held.next != no_id<ExprId>) replace_in(held.next);
  }
  for (WhenBranch& branch : model.when_branches) replace_in(branch.fires);
  for (Assertion& assertion : model.assertions) {
    if (assertion.kind == Assertion::Kind::in_when) replace_in(assertion.condition);
  }
}

}  // namespace couplet::flattening
