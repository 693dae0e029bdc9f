// The part of `Relations` for the algorithm sections of models. One is executed on expressions, which gives an equation
// for each variable that it assigns.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/executor.h"
#include "compiler/modelica/relations/relations.h"

namespace couplet::modelica {

class Relations::Algorithm {
 public:
  Algorithm(Relations& owner, const syntax::Section& section, Frame& frame)
      : owner_(owner),
        evaluator_(owner.evaluator_),
        build_(owner.build_),
        graph_(evaluator_.graph),
        section_(section),
        frame_(frame) {}

  void add() {
    find_targets(section_.clauses, false, false);
    const std::vector<Local> results = execute();
    std::vector<Local> first_results;
    if (acts_at_start_) owner_.at_start([&] { first_results = execute(); });
    for (std::size_t at = 0; at < targets_.size(); ++at) {
      Element& element = *targets_[at].element;
      if (element.type->base == Base::string) {
        owner_.components_.define_string(element, results[at].value, section_.span);
        continue;
      }
      for (std::size_t k = 0; k < element.value.elements().size(); ++k) {
        const ExprId first =
            acts_at_start_ ? evaluator_.algebra.expr(first_results[at].value.elements()[k]) : no_id<ExprId>;
        outputs_.push_back({element.value.elements()[k].expr, evaluator_.algebra.expr(results[at].value.elements()[k]),
                            first, &targets_[at]});
      }
    }
    for (const Output& output : outputs_) {
      if (output.target->is_only_in_when() && graph_[output.value].op == Op::select)
        held_[output.value] = output.variable;
    }
    for (const Output& output : outputs_)
      output.target->is_only_in_when() ? add_discrete(output) : add_equation(output);
  }

 private:
  struct Target {
    Element* element;
    SourceSpan span;
    bool is_in_when = false;
    bool is_outside = false;

    [[nodiscard]] bool is_only_in_when() const { return is_in_when && !is_outside; }
  };
  struct Output {
    ExprId variable;
    ExprId value;
    ExprId first_value;  ///< During initialization, if a `when` acts then.
    const Target* target;
  };

  void find_targets(syntax::List<syntax::Clause> statements, bool is_in_when, bool is_in_loop) {
    for (const syntax::Clause& statement : statements) {
      for (const syntax::Clause::Branch& branch : statement.branches)
        find_targets(branch.body, is_in_when || statement.kind == syntax::Clause::Kind::when,
                     is_in_loop || !statement.iterators.empty());
      if (statement.kind != syntax::Clause::Kind::assignment) continue;
      for (const syntax::Expr* target : statement.left->kind == syntax::Expr::Kind::tuple
                                            ? statement.left->operands
                                            : std::span(&statement.left, 1)) {
        if (target == nullptr || target->kind != syntax::Expr::Kind::reference) continue;
        const syntax::Reference& name = *target->reference;
        Element* element = evaluator_.classes.lookup(name.parts[0].name, &frame_, name.is_global).element;
        if (element != nullptr)
          add_targets(*element, name.parts, {nullptr, statement.span, is_in_when, !is_in_when}, is_in_loop);
      }
    }
  }

  /// An array of numbers counts whole. So does one of components, if a loop's index may choose among them.
  void add_targets(Element& named, syntax::List<syntax::Reference::Part> path, Target use, bool is_in_loop) {
    if (named.is_class() || !owner_.components_.exists(named)) return;
    Element& element = evaluator_.classes.visible(named);
    if (element.type->base != Base::structured) {
      if (element.type->base != Base::string) owner_.components_.value(element, use.span);
      if (element.prefixes.variability <= Variability::parameter && !(element.is_found_at_start && section_.is_initial))
        return;
      const auto [entry, is_new] = activation_.places.try_emplace(&element, targets_.size());
      if (is_new) targets_.push_back({&element, use.span});
      targets_[entry->second].is_in_when |= use.is_in_when;
      targets_[entry->second].is_outside |= use.is_outside;
      return;
    }
    Typed instances = owner_.components_.value(element, use.span);
    if (!path.empty() && !is_in_loop)
      instances = evaluator_.subscripted(instances, path[0].subscripts, {&frame_}, path[0].name.span);
    for (const Value& each : instances.value.elements()) {
      if (path.size() > 1) {
        add_targets(evaluator_.classes.member(instance_of(each), path[1].name), path.subspan(1), use, is_in_loop);
        continue;
      }
      for (Element* field : instance_of(each).components) add_targets(*field, {}, use, is_in_loop);
    }
  }

  /// Before the first statement, a discrete variable has its previous value, and any other its start value.
  Value first_value(const Target& target) {
    Element& element = *target.element;
    const bool is_discrete =
        target.is_in_when || element.type->base != Base::real || element.prefixes.variability == Variability::discrete;
    if (!is_discrete || element.type->base == Base::string || element.is_found_at_start) {
      owner_.components_.shape(element);
      return owner_.components_.start_value(element);
    }
    return evaluator_.algebra.map({&element.value, 1}, target.span, [&](std::span<const Value> scalar) {
      return Value{scalar[0].kind, evaluator_.previous(scalar[0].expr, target.span)};
    });
  }

  std::vector<Local> execute() {
    activation_.locals.clear();
    for (const Target& target : targets_)
      activation_.locals.push_back({first_value(target), Type::named(*target.element->type), false, Progress::ready});
    const Temporarily inside(evaluator_.context.activation, &activation_);
    Executor executor(evaluator_, activation_);
    if (!section_.is_initial)
      executor.execute_when = [&](const syntax::Clause& when, const Scope& scope) { execute_when(when, scope); };
    executor.run(section_.clauses, {&frame_});
    return activation_.locals;
  }

  void execute_when(const syntax::Clause& when, const Scope& scope) {
    std::vector<Trigger> triggers;
    for (const syntax::Clause::Branch& branch : when.branches)
      triggers.push_back(owner_.trigger_of(*branch.condition, scope));
    if (std::ranges::any_of(triggers, [](const Trigger& trigger) { return trigger.clock.has_value(); }))
      evaluator_.report.fail("misplaced-relation", when.span, "a `when` on a clock cannot stand in an algorithm");
    const auto initial = std::ranges::find(triggers, true, &Trigger::is_initial);
    acts_at_start_ |= initial != triggers.end();
    if (evaluator_.context.is_initial) {
      if (initial != triggers.end())
        Executor(evaluator_, activation_).run(when.branches[initial - triggers.begin()].body, scope);
      return;
    }
    const Temporarily no_events(evaluator_.context.is_event_free, true);
    const ExprId is_running = graph_.apply(Op::logical_not, evaluator_.initial(when.span));
    build_.events.open_when();
    const OnExit close([&] { build_.events.close_when(); });
    for (std::size_t at = 0; at < triggers.size(); ++at) {
      build_.events.open_branch(graph_.apply(Op::logical_and, triggers[at].edge, is_running),
                                evaluator_.origin(when.branches[at].condition->span));
      Executor(evaluator_, activation_).run_if(build_.model.when_branches.back().fires, when.branches[at].body, scope);
    }
  }

  void add_discrete(const Output& output) {
    const Origin origin = evaluator_.origin(output.target->span);
    const VarId variable = plain_variable(graph_, output.variable);
    const ExprId leaf = build_.events.add_discrete(Discrete::Kind::assigned, origin);
    Discrete& discrete = build_.model.discretes[graph_[leaf].discrete()];
    discrete.variable = variable;
    discrete.next = output.value;
    build_.add_equation({output.variable, leaf, origin});
    owner_.assigned_in_when_.insert(variable);
    if (!acts_at_start_) return;
    owner_.assigned_at_start_.insert(variable);
    evaluator_.add_initial_equation(output.variable, output.first_value, origin.span);
  }

  /// Where it reads what a `when` has assigned, it reads that variable, and so depends on nothing that the `when` does.
  void add_equation(const Output& output) {
    const SourceSpan span = output.target->span;
    ExprId value = held_.empty() ? output.value : rewriter_.rewrite(output.value, [&](ExprId id, const Node& node) {
      const auto found = held_.find(id);
      return found != held_.end()                                    ? found->second
             : arity(node.op) == 0 || node.is_parameter_expression() ? id
                                                                     : no_id<ExprId>;
    });
    if (output.target->is_in_when) {
      owner_.assigned_in_when_.insert(plain_variable(graph_, output.variable));
      owner_.assigned_at_start_.insert(plain_variable(graph_, output.variable));
      if (acts_at_start_) value = graph_.select(evaluator_.initial(span), output.first_value, value);
    }
    owner_.commit({build::ScalarRelation::Kind::equation, output.variable, value, span, evaluator_.origin(span)});
  }

  Relations& owner_;
  Evaluator& evaluator_;
  build::ModelBuilder& build_;
  ExprGraph& graph_;
  const syntax::Section& section_;
  Frame& frame_;
  Activation activation_;
  std::vector<Target> targets_;  // in the order of the locals
  std::vector<Output> outputs_;
  std::unordered_map<ExprId, ExprId> held_;  // the last value of each variable that only a `when` assigns
  Rewriter rewriter_{graph_};
  bool acts_at_start_ = false;
};

void Relations::add_algorithm(const syntax::Section& section, Frame& frame) {
  const build::Pool::Frame memory(build_.scratch);
  const auto problem = report_.try_resolving(
      [&] { as_one(section.clauses, nullptr, {&frame}, [&] { Algorithm(*this, section, frame).add(); }); });
  if (problem && build_.purpose == build::Purpose::check) report_.abandon();
  if (problem) report_.fail_unresolved(*problem);
}

}  // namespace couplet::modelica
