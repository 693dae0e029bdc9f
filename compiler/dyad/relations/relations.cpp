#include "compiler/dyad/relations/relations.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "compiler/build/if_equations.h"
#include "compiler/dyad/instantiate/bindings.h"
#include "compiler/dyad/relations/connect.h"
#include "compiler/dyad/relations/relation_builtins.h"
#include "compiler/dyad/relations/replay.h"
#include "compiler/dyad/relations/sides.h"
#include "compiler/support/suggest.h"

namespace couplet::dyad {
namespace {

using build::IfBranch;
using build::InitialRule;
using build::ScalarRelation;
using Relations = syntax::List<syntax::Relation>;

/// What storing one signal of an analysis point takes, as a multiple of one plain expression.
constexpr std::size_t steps_of_a_signal = 32;

template <Pass pass>
bool is_builtin_of(const syntax::Relation& relation) {
  const auto* statement = relation.as<syntax::CallStatement>();
  const RelationBuiltin* builtin = statement != nullptr ? find_relation_builtin(statement->call) : nullptr;
  return builtin != nullptr && builtin->pass == pass;
}

bool is_connection(const syntax::Relation& relation) {
  return relation.as<syntax::Connection>() != nullptr || is_builtin_of<Pass::connections>(relation);
}

bool may_join_paths(const syntax::Relation& relation) {
  const auto* connection = relation.as<syntax::Connection>();
  return connection != nullptr && connection->kind != syntax::Connection::Kind::analysis_point;
}

/// Whether a wanted relation is among these, at any depth of loops and structural choices.
bool holds_any(Relations relations, bool (*is_wanted)(const syntax::Relation&)) {
  return std::ranges::any_of(relations, [&](const syntax::Relation& relation) {
    const auto in_body = [&](const auto& part) { return holds_any(part.body, is_wanted); };
    if (const auto* loop = relation.as<syntax::For>()) return in_body(*loop);
    if (const auto* choice = relation.as<syntax::If>()) return std::ranges::any_of(choice->branches, in_body);
    if (const auto* choice = relation.as<syntax::Switch>()) return std::ranges::any_of(choice->cases, in_body);
    return is_wanted(relation);
  });
}

bool has_spanning_trees(const InstanceTree& instances) {
  return std::ranges::any_of(instances.classes_in_use(), [](const Class* type) {
    return std::ranges::any_of(type->lineage, [](const Definition* part) {
      return holds_any(part->node->relations, is_builtin_of<Pass::connections>);
    });
  });
}

/// Which relations to expand; see `Pass`.
enum class Selection : std::uint8_t { all, paths, connections, equations, figures };

class RelationExpander {
 public:
  RelationExpander(InstanceTree& instances, Selection selection)
      : instances_(instances),
        build_(instances.builder()),
        report_(build_.report),
        evaluator_(instances.evaluator()),
        events_(build_.events),
        selection_(selection),
        replay_(instances) {}

  void expand(Relations relations, const Scope& scope) {
    for (const syntax::Relation& relation : relations) {
      if (selection_ == Selection::paths && !holds_any({&relation, 1}, may_join_paths)) continue;
      if (selection_ == Selection::connections && !holds_any({&relation, 1}, is_connection)) continue;
      if (selection_ == Selection::figures && !holds_any({&relation, 1}, is_builtin_of<Pass::figures>)) continue;
      // In a loop, a faulty relation is given up for the passes that remain.
      if (std::ranges::find(abandoned_, &relation) != abandoned_.end()) continue;
      const Pool::Frame frame(build_.scratch);
      const auto add_it = [&] { std::visit([&](const auto& node) { add(node, relation, scope); }, relation.node); };
      const bool is_added = report_.attempt([&] {
        if (selection_ == Selection::paths) {
          report_.try_resolving(add_it);  // a later pass meets the same problem, if it lasts
        } else {
          add_it();
        }
      });
      if (!is_added) abandoned_.push_back(&relation);
    }
  }

  void expand(Instance& instance) {
    const auto has_relations = [](const Definition* part) { return !part->node->relations.empty(); };
    if (std::ranges::none_of(instance.type->lineage, has_relations)) return;
    abandoned_.clear();
    if (selection_ == Selection::all || selection_ == Selection::equations) replay_.enter(instance);
    for (const Definition* part : instance.type->lineage) expand(part->node->relations, {part->scope, &instance});
  }

  void expand_all() {
    for (Instance* instance : instances_.all()) {
      const Temporarily place(report_.place, instance->place());
      expand(*instance);
    }
  }

  std::vector<Figure> figures;

 private:
  void add(const syntax::Equation& equation, const syntax::Relation& relation, const Scope& scope) {
    using enum syntax::Equation::Kind;
    if (equation.kind == guess) require_unconditional(relation, "a guess");
    if (equation.kind == initial) refuse_in_when(relation, "an initial equation");
    sides_.clear();
    const std::size_t first_check = build_.model.assertions.size();
    const auto evaluate = [&] { evaluate_sides(equation, relation.span, scope); };
    scope.locals == nullptr&& build_.algebra.guard == nullptr ? replay_.expand(equation, sides_, evaluate) : evaluate();
    if (equation.kind == guess) build::drop_checks(build_.model, first_check);
    if (equation.kind == initial) build_.start.take_checks(first_check);
    if (equation.kind == plain && !sides_.empty()) build_.clocks.take_checks(first_check, sides_[0].left);
    const Origin origin{relation.span, scope.instance->name};
    const bool sets_name = equation.lhs->as<syntax::Reference>() != nullptr;
    for (const auto& [lhs, rhs] : sides_) {
      if (equation.kind == guess) {
        add_guess(lhs, rhs, *equation.lhs, scope);
        continue;
      }
      if (equation.kind == plain && sets_name && !events_.in_when() && build_.model.graph[lhs].op == Op::parameter &&
          build_.model.graph[rhs].is_parameter_expression()) {
        report_.fail(
            "not-a-variable", relation.span,
            fmt::format("{} is a parameter, so no equation can set it", report_.quote(equation.lhs->span)),
            "give it the value where it is declared or where its component is created, or make it a `variable`");
      }
      const auto kind = equation.kind == plain ? ScalarRelation::Kind::equation : ScalarRelation::Kind::initial;
      const ScalarRelation scalar{kind, lhs, rhs, equation.lhs->span, origin};
      sets_name&& events_.in_when() ? assign_chosen(scalar, ExprGraph::one, scope) : emit(scalar, scope, sets_name);
    }
  }

  /// With a subscript that the run decides, the left side is a choice among elements. The others keep their values.
  void assign_chosen(ScalarRelation relation, ExprId is_chosen, const Scope& scope) {
    ExprGraph& graph = build_.model.graph;
    const Node node = graph[relation.left];
    if (node.op != Op::select) {
      if (is_chosen != ExprGraph::one)
        relation.right = graph.select(is_chosen, relation.right, events_.previous(relation.left, relation.left_span));
      emit(relation, scope);
      return;
    }
    const auto [condition, if_true, if_false] = node.fields;
    for (const auto& [holds, part] :
         {std::pair{condition, if_true}, {graph.apply(Op::logical_not, condition), if_false}}) {
      relation.left = part;
      assign_chosen(relation, graph.apply(Op::logical_and, is_chosen, holds), scope);
    }
  }

  /// Adds it to the model or, inside a branch that the run chooses, to that branch.
  void emit(const ScalarRelation& relation, const Scope& scope, bool sets_name = false) {
    const auto& [kind, left, right, left_span, origin] = relation;
    if (branch_ != nullptr) {
      branch_->relations.push_back(relation);
    } else if (kind == ScalarRelation::Kind::initial) {
      const bool replaces = sets_name && Leniency::initial_values_replace(*scope.names);
      build_.start.add_value({left, right, origin}, replaces ? InitialRule::replacing : InitialRule::accumulating,
                             scope.instance->depth);
    } else if (events_.in_when()) {
      events_.assign(left, right, left_span, origin);
    } else {
      build_.add_equation({left, right, origin});
    }
  }

  void evaluate_sides(const syntax::Equation& equation, SourceSpan span, const Scope& scope) {
    const Value left = evaluator_.evaluate(*equation.lhs, scope);
    add_sides(left, evaluator_.evaluate_beside(left, *equation.rhs, scope), equation, span);
  }

  void add_sides(const Value& left, const Value& right, const syntax::Equation& equation, SourceSpan span) {
    if (left.kind == Kind::tuple) {
      if (right.kind != Kind::tuple || right.array->shape != left.array->shape)
        build_.algebra.mismatch(right, describe(left), equation.rhs->span);
      for (std::size_t at = 0; at < left.array->elements.size(); ++at)
        add_sides(left.array->elements[at], right.array->elements[at], equation, span);
      return;
    }
    const bool is_spread = equation.kind != syntax::Equation::Kind::plain && right.kind != Kind::array;
    if ((left.kind == Kind::array || right.kind == Kind::array) && !is_spread)
      require_one_shape(report_, left, right, span);
    report_.spend(left.elements().size(), span);
    for (std::size_t at = 0; at < left.elements().size(); ++at) {
      const Value& first = left.elements()[at];
      const Value& second = right.elements()[is_spread ? 0 : at];
      const ExprId lhs = scalar_side(build_, first, second, equation.lhs->span);
      sides_.push_back({lhs, scalar_side(build_, second, first, equation.rhs->span)});
    }
  }

  void add_guess(ExprId target, ExprId guess, const syntax::Expr& written, const Scope& scope) {
    const Node node = build_.model.graph[target];
    if (node.op == Op::parameter) {
      build_.parameters.set_guess(node.parameter(), guess);
    } else if (node.op != Op::variable) {
      report_.fail("not-a-variable", written.span,
                   fmt::format("only a variable can have a guess, and {} is none", report_.quote(written.span)));
    } else if (node.derivative().order > 0) {
      report_.warning("unused-guess", written.span, "a guess for a derivative has no effect");
    } else {
      build_.start.add_guess(node.derivative().variable, guess, scope.instance->depth);
    }
  }

  void add(const syntax::Connection& connection, const syntax::Relation& relation, const Scope& scope) {
    require_unconditional(relation, "a connection");
    if (selection_ == Selection::equations) return;
    switch (connection.kind) {
      case syntax::Connection::Kind::connect:
        connect(instances_, connection.operands, relation.span, scope,
                selection_ == Selection::paths ? Fields::paths : Fields::all);
        break;
      case syntax::Connection::Kind::continuity: continuity(instances_, connection.operands, scope); break;
      case syntax::Connection::Kind::analysis_point: add_analysis_point(connection, relation, scope); break;
    }
  }

  void add_analysis_point(const syntax::Connection& connection, const syntax::Relation& relation, const Scope& scope) {
    if (!relation.label.present() || connection.operands.empty()) {
      report_.fail("wrong-arguments", relation.span, "an analysis point needs a label and a signal",
                   "write `name: analysis_point(output, input)`");
    }
    FlatModel& model = build_.model;
    std::vector<Value> signals;
    for (const syntax::Expr* operand : connection.operands) {
      const Value signal = evaluator_.designate(*operand, scope);
      if (signal.kind == Kind::absent) return;
      for (const Value& element : signal.elements()) {
        if (element.is_scalar() && !element.is_constant() && model.graph[element.expr].op == Op::variable) continue;
        report_.fail("not-a-connector", operand->span, fmt::format("{} is not a signal", report_.quote(operand->span)));
      }
      signals.push_back(signal);
      require_one_shape(report_, signals[0], signal, relation.span);
    }
    const Shape shape = signals[0].shape();
    const LabelId label = model.names.add_label(relation.label.text, shape.dimensions());
    report_.spend(shape.size() * signals.size() * steps_of_a_signal, relation.span);
    for (std::uint32_t at = 0; at < shape.size(); ++at) {
      const auto variable = [&](const Value& signal) {
        return model.graph[signal.elements()[at].expr].derivative().variable;
      };
      AnalysisPoint point{model.names.add(scope.instance->name, label, at),
                          variable(signals[0]),
                          {},
                          {relation.span, scope.instance->name}};
      for (const Value& signal : std::span(signals).subspan(1)) point.inputs.push_back(variable(signal));
      model.analysis_points.push_back(std::move(point));
    }
  }

  void add(const syntax::CallStatement& statement, const syntax::Relation& relation, const Scope& scope) {
    const RelationBuiltin* builtin = find_relation_builtin(statement.call);
    if (builtin == nullptr) refuse_unknown(statement.call);
    if (builtin->place == RelationBuiltin::Place::outside_when) require_unconditional(relation, builtin->wording);
    if (builtin->place == RelationBuiltin::Place::inside_when && !events_.in_when()) {
      report_.fail("misplaced-relation", relation.span, fmt::format("`{}` can only be inside a `when`", builtin->name),
                   std::string(builtin->wording));
    }
    if (builtin->pass == Pass::connections && selection_ == Selection::equations) return;
    if (builtin->pass == Pass::figures && selection_ != Selection::figures && build_.purpose != Purpose::check) return;

    builtin->add({build_, evaluator_, builtin->name, statement.call.arguments, relation.span, scope, figures});
  }

  [[noreturn]] void refuse_unknown(const syntax::Call& call) {
    Suggestion suggestion(call.callee.parts.size() == 1 ? call.callee.parts[0].name.text : "");
    for (const std::string_view name : {"connect", "continuity", "analysis_point"}) suggestion.consider(name);
    for (const RelationBuiltin& builtin : relation_builtins()) suggestion.consider(builtin.name);
    report_.fail("unknown-relation", call.callee_span,
                 fmt::format("a call of {} is not a relation", report_.quote(call.callee_span)),
                 suggestion.best().empty() ? "an equation needs `=` and two sides" : suggestion.advice());
  }

  void refuse_in_when(const syntax::Relation& relation, std::string_view what) {
    if (!events_.in_when()) return;
    report_.fail("misplaced-relation", relation.span, fmt::format("{} cannot be inside a `when`", what),
                 "a `when` holds assignments, `reinit`, `assert` and `terminate`");
  }

  /// For what must be there for the whole run or not at all.
  void require_unconditional(const syntax::Relation& relation, std::string_view what) {
    refuse_in_when(relation, what);
    if (branch_ != nullptr)
      build_.algebra.not_structural(varying_condition_, varying_span_,
                                    fmt::format("the condition of a block that holds {}", what));
  }

  void add(const syntax::For& loop, const syntax::Relation&, const Scope& scope) {
    evaluator_.iterate(loop.generators, scope, [this, &loop](const Scope& inner) { expand(loop.body, inner); });
  }

  /// `condition(k)` gives that of the k-th of `count` branches, and is only asked while no earlier one is sure to hold.
  template <class Condition, class Body>
  void add_choice(std::size_t count, Condition condition, Body body, const Scope& scope) {
    const Temporarily restore(build_.algebra.guard, build_.algebra.guard);
    const Temporarily restore_condition(varying_condition_, varying_condition_);
    const Temporarily restore_span(varying_span_, varying_span_);
    const std::size_t abandoned_before = abandoned_.size();
    std::vector<IfBranch> branches;
    for (std::size_t at = 0; at < count && (branches.empty() || branches.back().condition != ExprGraph::one); ++at) {
      const std::size_t first_check = build_.model.assertions.size();
      const build::Operand holds = condition(at);
      build_.clocks.take_checks(first_check, ExprGraph::zero);
      build_.algebra.require_boolean(holds.value, holds.span);
      const ExprId id = build_.algebra.expr(holds.value);
      if (id == ExprGraph::zero) continue;
      if (id == ExprGraph::one && branches.empty()) return expand(body(at), scope);
      if (id != ExprGraph::one) std::tie(varying_condition_, varying_span_) = std::pair(holds.value, holds.span);
      const build::Guard* const before = build_.algebra.guard;
      build_.algebra.assume(id);
      const Temporarily inside(branch_, &branches.emplace_back(IfBranch{id, holds.span}));
      expand(body(at), scope);
      build_.algebra.guard = before;
      build_.algebra.assume(id, false);
    }
    if (branches.empty()) return;
    // A branch with a faulty relation has lost its count.
    if (abandoned_.size() > abandoned_before || !report_.complete()) report_.abandon();
    if (branches.back().condition != ExprGraph::one) branches.push_back({ExprGraph::one});
    for (const ScalarRelation& relation : merge_branches(build_.model, report_, build_.algebra, events_, branches))
      emit(relation, scope);
  }

  void add(const syntax::If& choice, const syntax::Relation&, const Scope& scope) {
    const auto condition = [&](std::size_t at) {
      const syntax::Expr* written = choice.branches[at].condition;
      return written != nullptr ? build::Operand{evaluator_.evaluate(*written, scope), written->span}
                                : build::Operand{Value::truth(true)};
    };
    add_choice(choice.branches.size(), condition, [&](std::size_t at) { return choice.branches[at].body; }, scope);
  }

  void add(const syntax::When& when, const syntax::Relation& relation, const Scope& scope) {
    require_unconditional(relation, "a `when`");
    // The conditions come first, so that a fault in one leaves no `when` open.
    std::vector<ExprId> edges;
    edges.reserve(when.branches.size());
    for (const syntax::Branch& branch : when.branches) {
      const ExprId edge = events_.edge(evaluator_.evaluate(*branch.condition, scope), branch.condition->span);
      if (!build_.model.graph[edge].is_parameter_expression() && std::ranges::count(edges, edge) > 0) {
        report_.fail("idle-when", branch.condition->span,
                     "this branch can never act: an earlier one has the same condition",
                     "join the two, or give this one a `when` of its own");
      }
      edges.push_back(edge);
    }
    events_.open_when();
    for (std::size_t at = 0; at < edges.size(); ++at) {
      events_.open_branch(edges[at], {when.branches[at].condition->span, scope.instance->name});
      expand(when.branches[at].body, scope);
    }
    events_.close_when();
  }

  void add(const syntax::Switch& choice, const syntax::Relation&, const Scope& scope) {
    const Value subject = evaluator_.evaluate(*choice.subject, scope);
    const SourceSpan span = choice.subject->span;
    const bool varies = subject.kind == Kind::enumeration;
    if (!varies && (subject.kind != Kind::record || subject.record->type->variant.empty()))
      build_.algebra.mismatch(subject, "an enum", span);
    const Definition& enumeration =
        *static_cast<const RecordClass*>(varies ? subject.enumeration : subject.record->type)->definition;
    const Value ordinal = varies ? build_.algebra.as_number(subject) : Value::of(subject.record->type->ordinal);
    std::vector<Value> conditions;
    std::vector<bool> has_case(enumeration.node->variants.size());
    for (const syntax::Switch::Case& option : choice.cases) {
      const std::size_t at = &evaluator_.variant_of(enumeration, option.variant) - enumeration.node->variants.data();
      const Value holds = build_.algebra.binary(Operator::equal, ordinal, Value::of(static_cast<double>(at + 1)), span);
      if (has_case[at] && (varies || holds.number != 0)) {
        report_.fail("duplicate-case", option.variant.span,
                     fmt::format("there are two cases `{}`", option.variant.text));
      }
      has_case[at] = true;
      conditions.push_back(holds);
    }
    if (varies && std::ranges::count(has_case, false) == 0) conditions.back() = Value::truth(true);
    add_choice(
        conditions.size(), [&](std::size_t at) { return build::Operand{conditions[at], span}; },
        [&](std::size_t at) { return choice.cases[at].body; }, scope);
  }

  InstanceTree& instances_;
  ModelBuilder& build_;
  Reporter& report_;
  Evaluator& evaluator_;
  build::Events& events_;
  Selection selection_;
  IfBranch* branch_ = nullptr;  // the innermost one that the run chooses
  Value varying_condition_;     // why it does, and where that is written
  SourceSpan varying_span_;
  Replay replay_;
  std::vector<Replay::Sides> sides_;  // of the equation at hand
  std::vector<const syntax::Relation*> abandoned_;
};

}  // namespace

void expand_relations(InstanceTree& instances) {
  ModelBuilder& builder = instances.builder();
  const bool has_modelica = instances.is_mixed() && instances.foreign().has_instances();
  if (has_modelica) {
    for (Instance* instance : instances.all()) {
      const Temporarily place(builder.report.place, instance->place());
      bind_members(instances, *instance, Members::parameters);
    }
    instances.foreign().expand();
  }
  const bool connections_first =
      has_modelica || !instances.paths().empty() || !builder.streams.empty() || has_spanning_trees(instances);
  if (connections_first) {
    RelationExpander(instances, Selection::connections).expand_all();
    if (has_modelica) instances.foreign().connect();
    builder.close_connections();
  }
  RelationExpander rest(instances, connections_first ? Selection::equations : Selection::all);
  for (Instance* instance : instances.all()) {
    const Temporarily place(builder.report.place, instance->place());
    bind_members(instances, *instance, has_modelica ? Members::variables : Members::all);
    instances.clocks().bind_members(*instance);
    rest.expand(*instance);
  }
  if (has_modelica) instances.foreign().relate();
}

void join_paths(InstanceTree& instances) { RelationExpander(instances, Selection::paths).expand_all(); }

std::vector<Figure> expand_figures(InstanceTree& instances) {
  RelationExpander expander(instances, Selection::figures);
  expander.expand_all();
  return std::move(expander.figures);
}

}  // namespace couplet::dyad
