#include "compiler/flatten/relations.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "compiler/flatten/context.h"
#include "compiler/flatten/figures.h"
#include "compiler/flatten/hints.h"
#include "compiler/support/suggest.h"

namespace couplet::flattening {
namespace {

using Relations = syntax::List<syntax::Relation>;

bool is_connection(const syntax::Relation& relation) {
  return relation.as<syntax::Connection>() != nullptr || SpanningTrees::is_declaration(relation);
}

/// At any depth of loops and structural choices.
bool holds_any(Relations relations, bool (*is_wanted)(const syntax::Relation&)) {
  return std::ranges::any_of(relations, [&](const syntax::Relation& relation) {
    const auto in_body = [&](const auto& part) { return holds_any(part.body, is_wanted); };
    if (const auto* loop = relation.as<syntax::For>()) return in_body(*loop);
    if (const auto* choice = relation.as<syntax::If>()) return std::ranges::any_of(choice->branches, in_body);
    if (const auto* choice = relation.as<syntax::Switch>()) return std::ranges::any_of(choice->cases, in_body);
    return is_wanted(relation);
  });
}

class RelationExpander {
 public:
  RelationExpander(Context& context, Selection selection)
      : context_(context),
        report_(context.report),
        evaluator_(context.evaluator),
        events_(context.events),
        selection_(selection) {}

  void expand(Relations relations, const Scope& scope) {
    for (const syntax::Relation& relation : relations) {
      if (selection_ == Selection::connections && !holds_any({&relation, 1}, is_connection)) continue;
      if (selection_ == Selection::figures && !holds_any({&relation, 1}, is_draw)) continue;
      // In a loop, a faulty relation is given up for the passes that remain.
      if (std::ranges::find(abandoned_, &relation) != abandoned_.end()) continue;
      const Pool::Frame frame(context_.scratch);
      if (!report_.attempt([&] { std::visit([&](const auto& node) { add(node, relation, scope); }, relation.node); })) {
        abandoned_.push_back(&relation);
      }
    }
  }

  void expand(Instance& instance) {
    for (const Definition* part : instance.type->lineage) expand(part->node->relations, {part->scope, &instance});
  }

  std::vector<Figure> figures;

 private:
  void add(const syntax::Equation& equation, const syntax::Relation& relation, const Scope& scope) {
    using enum syntax::Equation::Kind;
    if (equation.kind != plain) refuse_in_when(relation, equation.kind == guess ? "a guess" : "an initial equation");
    const Value left = evaluator_.evaluate(*equation.lhs, scope);
    const Value right = evaluator_.evaluate(*equation.rhs, scope);
    const bool is_spread = equation.kind != plain && right.kind != Kind::array;
    if ((left.kind == Kind::array || right.kind == Kind::array) && !is_spread)
      require_one_shape(left, right, relation.span);
    report_.spend(left.elements().size(), relation.span);
    const Origin origin{relation.span, scope.instance->name};
    for (std::size_t at = 0; at < left.elements().size(); ++at) {
      const ExprId lhs = side(left.elements()[at], *equation.lhs);
      const ExprId rhs = side(right.elements()[is_spread ? 0 : at], *equation.rhs);
      if (events_.in_when()) {
        events_.assign(lhs, rhs, equation.lhs->span, origin);
      } else if (equation.kind == plain) {
        if (context_.model.graph[lhs].op == Op::parameter && context_.model.graph[rhs].invariant() &&
            equation.lhs->as<syntax::Reference>() != nullptr) {
          report_.fail(
              "not-a-variable", relation.span,
              fmt::format("{} is a parameter, so no equation can set it", report_.quote(equation.lhs->span)),
              "give it the value where it is declared or where its component is created, or make it a `variable`");
        }
        context_.add_equation({lhs, rhs, origin});
      } else if (equation.kind == guess) {
        add_guess(lhs, rhs, *equation.lhs, scope);
      } else {
        const bool replaces =
            scope.names->library->dialect != Dialect::c && equation.lhs->as<syntax::Reference>() != nullptr;
        context_.start.add_value({lhs, rhs, origin}, replaces ? InitialRule::replacing : InitialRule::accumulating,
                                 scope.instance->depth);
      }
    }
  }

  void require_one_shape(const Value& left, const Value& right, SourceSpan span) {
    if (left.shape() == right.shape() || (left.elements().empty() && right.elements().empty())) return;
    report_.fail(
        "shape-mismatch", span,
        fmt::format("the left side is {}, but the right side is {}", describe(left), describe(right)),
        left.is_scalar() || right.is_scalar() ? "pick one element, or make an array with `fill(value, size)`" : "");
  }

  ExprId side(const Value& value, const syntax::Expr& expr) {
    if (value.is_scalar()) return context_.algebra.signed_expr(value);
    const bool is_connector = value.kind == Kind::instance && value.instance->type->is_connector();
    report_.fail("type-mismatch", expr.span,
                 fmt::format("an equation relates numbers, but {} is {}", report_.quote(expr.span), describe(value)),
                 is_connector ? "name one of its variables, or use `connect`" : "");
  }

  void add_guess(ExprId target, ExprId guess, const syntax::Expr& written, const Scope& scope) {
    const Node node = context_.model.graph[target];
    if (node.op == Op::parameter) {
      context_.parameters.set_guess(node.parameter(), guess);
    } else if (node.op != Op::variable) {
      report_.fail("not-a-variable", written.span,
                   fmt::format("only a variable can have a guess, and {} is none", report_.quote(written.span)));
    } else if (node.derivative().order > 0) {
      report_.warning("unused-guess", written.span, "a guess for a derivative has no effect");
    } else {
      context_.start.add_guess(node.derivative().variable, guess, scope.instance->depth);
    }
  }

  void add(const syntax::Connection& connection, const syntax::Relation& relation, const Scope& scope) {
    refuse_in_when(relation, "a connection");
    if (selection_ == Selection::equations) return;
    switch (connection.kind) {
      case syntax::Connection::Kind::connect:
        context_.connections.connect(connection.operands, relation.span, scope);
        break;
      case syntax::Connection::Kind::continuity: context_.connections.continuity(connection.operands, scope); break;
      case syntax::Connection::Kind::analysis_point: add_analysis_point(connection, relation, scope); break;
    }
  }

  void add_analysis_point(const syntax::Connection& connection, const syntax::Relation& relation, const Scope& scope) {
    if (!relation.label.present() || connection.operands.empty()) {
      report_.fail("wrong-arguments", relation.span, "an analysis point needs a label and a signal",
                   "write `name: analysis_point(output, input)`");
    }
    FlatModel& model = context_.model;
    std::vector<Value> signals;
    for (const syntax::Expr* operand : connection.operands) {
      const Value signal = evaluator_.designate(*operand, scope);
      if (signal.kind == Kind::absent) return;
      for (const Value& element : signal.elements()) {
        if (element.is_scalar() && !element.is_constant() && model.graph[element.expr].op == Op::variable) continue;
        report_.fail("not-a-connector", operand->span, fmt::format("{} is not a signal", report_.quote(operand->span)));
      }
      signals.push_back(signal);
      require_one_shape(signals[0], signal, relation.span);
    }
    const Shape shape = signals[0].shape();
    const LabelId label = model.names.add_label(relation.label.text, shape.dimensions());
    report_.spend(shape.size() * signals.size() * 32, relation.span);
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
    const syntax::Call& call = statement.call;
    const std::string_view name = call.callee.parts.size() == 1 ? call.callee.parts[0].name.text : "";
    if (name == "assert") {
      add_assertion(call, relation, scope);
    } else if (SpanningTrees::is_declaration(relation)) {
      refuse_in_when(relation, "a part of a spanning tree");
      if (selection_ == Selection::connections) context_.trees.declare(call, relation.span, scope);
    } else if (name == "hint") {
      refuse_in_when(relation, "a hint");
      add_hint(context_, call, relation.span, scope);
    } else if (name == "contact") {
      refuse_in_when(relation, "a contact");
      events_.add_contact(call, relation.span, scope);
    } else if (name == "friction") {
      refuse_in_when(relation, "friction");
      events_.add_friction(call, relation.span, scope);
    } else if (name == "planar_friction") {
      refuse_in_when(relation, "friction");
      events_.add_planar_friction(call, relation.span, scope);
    } else if (is_draw(relation)) {
      refuse_in_when(relation, "a `draw`");
      if (selection_ == Selection::figures || context_.purpose == Purpose::check)
        figures.push_back(read_figure(context_, call, relation.span, scope));
    } else if (name == "clock") {
      refuse_in_when(relation, "a clock");
      context_.clocks.define(call, relation.span, scope);
    } else if (name == "reinit" || name == "terminate") {
      if (!events_.in_when()) {
        report_.fail("misplaced-relation", relation.span, fmt::format("`{}` can only be inside a `when`", name),
                     name == "reinit" ? "for the value at the start, write `initial x = ...`" : "");
      }
      name == "reinit" ? add_reinit(call, relation, scope) : add_terminate(call, relation, scope);
    } else {
      const std::string advice =
          did_you_mean(name, std::array{"connect", "assert", "contact", "friction", "reinit", "terminate", "continuity",
                                        "analysis_point", "clock", "draw", "planar_friction"});
      report_.fail("unknown-relation", call.callee_span,
                   fmt::format("a call of {} is not a relation", report_.quote(call.callee_span)),
                   advice.empty() ? "an equation needs `=` and two sides" : advice);
    }
  }

  void refuse_in_when(const syntax::Relation& relation, std::string_view what) {
    if (!events_.in_when()) return;
    report_.fail("misplaced-relation", relation.span, fmt::format("{} cannot be inside a `when`", what),
                 "a `when` holds assignments, `reinit`, `assert` and `terminate`");
  }

  void add_reinit(const syntax::Call& call, const syntax::Relation& relation, const Scope& scope) {
    if (call.arguments.size() != 2 || call.arguments[0].name.present() || call.arguments[1].name.present())
      report_.fail("wrong-arguments", relation.span, "`reinit` takes a variable and its new value");
    const syntax::Expr& target = *call.arguments[0].value;
    const syntax::Expr& source = *call.arguments[1].value;
    const Value variables = evaluator_.evaluate(target, scope);
    const Value values = evaluator_.evaluate(source, scope);
    require_one_shape(variables, values, relation.span);
    report_.spend(values.elements().size() * 16, relation.span);
    for (std::size_t at = 0; at < values.elements().size(); ++at) {
      const ExprId variable = side(variables.elements()[at], target);
      events_.reinit(variable, side(values.elements()[at], source), target.span, {relation.span, scope.instance->name});
    }
  }

  void add_terminate(const syntax::Call& call, const syntax::Relation& relation, const Scope& scope) {
    if (call.arguments.size() > 1)
      report_.fail("wrong-arguments", relation.span, "`terminate` takes at most a message");
    events_.terminate(call.arguments.empty() ? "" : text_of(*call.arguments[0].value, scope));
  }

  std::string text_of(const syntax::Expr& expr, const Scope& scope) {
    const Value text = evaluator_.evaluate(expr, scope);
    if (text.kind != Kind::string) context_.algebra.mismatch(text, "a string", expr.span);
    report_.spend(text.string->value.size() / 4, expr.span);
    return std::string(text.string->value);
  }

  void add_assertion(const syntax::Call& call, const syntax::Relation& relation, const Scope& scope) {
    if (call.arguments.empty() || call.arguments.size() > 2) {
      report_.fail("wrong-arguments", relation.span, "`assert` takes a condition and a message");
    }
    const syntax::Expr& written = *call.arguments[0].value;
    const Value condition = evaluator_.evaluate(written, scope);
    context_.algebra.require_boolean(condition, written.span);
    if (condition.is_constant() && condition.number != 0) return;
    std::string message = call.arguments.size() == 2 ? text_of(*call.arguments[1].value, scope)
                                                     : fmt::format("{} does not hold", report_.quote(written.span));
    ExprId holds = context_.algebra.expr(condition);
    if (events_.in_when()) {
      ExprGraph& graph = context_.model.graph;
      const ExprId is_idle = graph.apply(Op::logical_not, events_.fires());
      holds = graph.apply(Op::logical_or, is_idle, events_.no_event(holds));
    } else if (condition.is_constant()) {
      report_.fail("assertion-failed", relation.span, std::move(message));
    }
    if (context_.model.assertions.size() == limits::equations) {
      report_.exceed(relation.span, "the model has", limits::equations, "assertions");
    }
    const Assertion::Kind kind = events_.in_when() ? Assertion::Kind::in_when : Assertion::Kind::continuous;
    context_.model.assertions.push_back({holds, std::move(message), {relation.span, scope.instance->name}, kind});
  }

  void add(const syntax::For& loop, const syntax::Relation&, const Scope& scope) {
    evaluator_.iterate(loop.generators, scope, [this, &loop](const Scope& inner) { expand(loop.body, inner); });
  }

  void add(const syntax::If& choice, const syntax::Relation&, const Scope& scope) {
    for (const syntax::Branch& branch : choice.branches) {
      if (branch.condition != nullptr && !evaluator_.decide(*branch.condition, scope, "the condition of an `if` block"))
        continue;
      expand(branch.body, scope);
      return;
    }
  }

  void add(const syntax::When& when, const syntax::Relation& relation, const Scope& scope) {
    refuse_in_when(relation, "a `when`");
    // The conditions come first, so that a fault in one leaves no `when` open.
    std::vector<ExprId> edges;
    edges.reserve(when.branches.size());
    for (const syntax::Branch& branch : when.branches) {
      const ExprId edge = events_.edge(evaluator_.evaluate(*branch.condition, scope), branch.condition->span);
      if (!context_.model.graph[edge].invariant() && std::ranges::count(edges, edge) > 0) {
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
    if (subject.kind != Kind::record || subject.record->variant == nullptr) {
      context_.algebra.mismatch(subject, "an enum", choice.subject->span);
    }
    const syntax::Switch::Case* taken = nullptr;
    for (const syntax::Switch::Case& option : choice.cases) {
      if (&evaluator_.variant_of(*subject.record->definition, option.variant) != subject.record->variant) continue;
      if (taken != nullptr) {
        report_.fail("duplicate-case", option.variant.span,
                     fmt::format("there are two cases `{}`", option.variant.text));
      }
      taken = &option;
    }
    if (taken != nullptr) expand(taken->body, scope);
  }

  Context& context_;
  Reporter& report_;
  Evaluator& evaluator_;
  Events& events_;
  Selection selection_;
  std::vector<const syntax::Relation*> abandoned_;
};

}  // namespace

bool has_spanning_trees(const Context& context) {
  std::unordered_set<const Class*> seen;
  return std::ranges::any_of(context.instances.all(), [&](const Instance* instance) {
    return seen.insert(instance->type).second &&
           std::ranges::any_of(instance->type->lineage, [](const Definition* part) {
             return holds_any(part->node->relations, SpanningTrees::is_declaration);
           });
  });
}

void expand_relations(Context& context, Instance& instance, Selection selection) {
  RelationExpander(context, selection).expand(instance);
}

std::vector<Figure> expand_figures(Context& context, Instance& instance) {
  RelationExpander expander(context, Selection::figures);
  expander.expand(instance);
  return std::move(expander.figures);
}

}  // namespace couplet::flattening
