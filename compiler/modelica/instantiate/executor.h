#pragma once

#include <functional>
#include <vector>

#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// Executes the statements of a function or an algorithm section, on the locals of the present activation. Where only
/// the run knows a condition, both branches are executed and their locals are merged. A loop is unrolled, or becomes a
/// routine if its length depends on the run.
class Executor {
 public:
  Executor(Evaluator& evaluator, Activation& activation)
      : evaluator_(evaluator),
        report_(evaluator.report),
        algebra_(evaluator.algebra),
        graph_(evaluator.graph),
        locals_(activation.locals),
        is_function_(activation.instance != nullptr),
        outside_(algebra_.guard) {}

  void run(syntax::List<syntax::Clause> statements, const Scope& scope);
  /// The same, but the locals change only where the condition holds.
  void run_if(ExprId condition, syntax::List<syntax::Clause> statements, const Scope& scope);
  /// `target := value`
  void assign(const syntax::Expr& target, const Typed& value, const Scope& scope);

  /// Only an algorithm section of a model has this.
  std::function<void(const syntax::Clause&, const Scope&)> execute_when;

 private:
  /// One way through the statements: the condition under which it is taken, and the locals at its end.
  struct Way {
    ExprId reach = ExprGraph::zero;
    std::vector<Local> locals;
  };
  /// Sets any index for a pass, and returns the condition for that pass.
  using Head = std::function<ExprId(const Value& passes)>;

  // executor.cpp
  [[nodiscard]] bool is_reached() const { return reach_ != ExprGraph::zero; }
  [[nodiscard]] Value truth(ExprId condition) const { return algebra_.value_of(condition, Kind::boolean); }
  void set_reach(ExprId reach);
  std::vector<Local> snapshot();
  void merge(const std::vector<Local>& other, ExprId is_other, SourceSpan span);
  void join(const Way& other, SourceSpan span);
  void jump_to(Way& target, SourceSpan span);
  void execute(syntax::List<syntax::Clause> statements, const Scope& scope);
  void execute(const syntax::Clause& statement, const Scope& scope);
  void choose(syntax::List<syntax::Clause::Branch> branches, const Scope& scope, SourceSpan span);
  void run_loop(SourceSpan span, const std::function<void()>& passes);
  void run_while(const syntax::Clause& loop, const Scope& scope);
  void run_for(const syntax::Clause& loop, std::size_t level, const Scope& scope);
  bool may_be_search(syntax::List<syntax::Clause> body, const Typed& steps);
  bool repeat(SourceSpan span, const Head& head, const std::function<void()>& body, bool only_if_it_converges = false);

  // assignments.cpp
  void assign_statement(const syntax::Clause& statement, const Scope& scope);
  void assign_fields(const Value& instances, const Typed& value, SourceSpan span);
  Value updated(const Typed& whole, bool is_own, const Element& element, syntax::List<syntax::Reference::Part> path,
                const Typed& value, const Scope& scope, SourceSpan span);

  Evaluator& evaluator_;
  Reporter& report_;
  build::Algebra& algebra_;
  ExprGraph& graph_;
  std::vector<Local>& locals_;
  bool is_function_;
  const build::Guard* outside_;
  ExprId reach_ = ExprGraph::one;  // that the present statement is executed
  Way returned_;
  Way* broken_ = nullptr;   // of the innermost loop
  std::size_t copies_ = 0;  // of arrays and records, which assignments have made
};

}  // namespace couplet::modelica
