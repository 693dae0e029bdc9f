#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/dyad/instantiate/evaluator.h"

namespace couplet::dyad {

/// Executes the body of one call. Where a condition is known only during the run, both branches are executed, each
/// under a guard, and the values of the locals are then merged by `ifelse`. A loop is unrolled, or else becomes a
/// routine.
class Evaluator::Executor {
 public:
  Executor(Evaluator& evaluator, const Definition& function, const Local* arguments);

  Value run();

 private:
  /// One way through the statements: the condition under which the call takes it, and the locals at its end.
  struct Way {
    ExprId reach = ExprGraph::zero;
    std::vector<Local> locals;
  };
  struct Result {
    ExprId reach;
    Value value;
    SourceSpan span;
  };
  struct OpenLoop {
    Way broken;
    Way continued;
  };
  /// A loop as a routine would run it.
  struct Repetition {
    SourceSpan span;
    std::function<ExprId(const Value& passes)> head;  ///< Sets any index, and returns the condition for this pass.
    std::function<void()> body;
    Local* index = nullptr;
    bool is_inner_generator = false;
  };
  /// When a loop should become a routine. Only with `always` is a fault reported.
  enum class Wanted : std::uint8_t { if_it_has_a_tolerance, if_it_converges, if_possible, always };
  class Variables;

  // statements.cpp
  [[nodiscard]] bool is_reached() const { return reach_ != ExprGraph::zero; }
  [[nodiscard]] Value truth(ExprId condition) const { return algebra_.value_of(condition, Kind::boolean); }
  [[nodiscard]] Origin origin(SourceSpan span) const { return {span, report_.place.instance}; }
  Local& local(Symbol symbol);
  void set_reach(ExprId reach);
  /// Ends the present way, and returns it.
  Way leave();
  /// Merges another way into the present one. `is_other` tells the two apart.
  void join(const Way& other, ExprId is_other, SourceSpan span);
  /// Ends the present way by adding it to those that have jumped to the same place.
  void jump_to(Way& target, SourceSpan span);
  void execute(syntax::List<syntax::Statement> statements);
  Value typed(const syntax::Expr& expr, const syntax::Type* type, SourceSpan name);
  void execute(const syntax::Assignment& assignment, SourceSpan span);
  void assign(const syntax::Expr& target, const Value& value, SourceSpan span);
  void execute(const syntax::Return& statement, SourceSpan span);
  void execute(syntax::Jump jump, SourceSpan span);
  void execute(const syntax::CallStatement& statement, SourceSpan span);
  ExprId condition_of(const syntax::Expr& condition);
  void execute(const syntax::IfStatement& choice, SourceSpan span);

  // loops.cpp
  void execute(const syntax::WhileStatement& statement, SourceSpan span);
  void execute(const syntax::ForStatement& loop, SourceSpan span);
  void run_loop(SourceSpan span, const std::function<void()>& passes);
  void pass_through(syntax::List<syntax::Statement> body, SourceSpan span);
  void iterate(const syntax::ForStatement& loop, std::size_t level, SourceSpan span);
  Repetition counting(const syntax::ForStatement& loop, std::size_t level, const Bounds& bounds, SourceSpan span);
  [[nodiscard]] bool sees_only_constants() const;
  bool repeat_if_it_converges(const Repetition& loop, syntax::List<syntax::Statement> body, bool is_short = false);

  // loop_routines.cpp
  /// Makes the remaining passes a routine, and returns whether it has.
  bool repeat(const Repetition& loop, Wanted wanted);

  Evaluator& evaluator_;
  Algebra& algebra_;
  Reporter& report_;
  ExprGraph& graph_;
  const syntax::Definition& function_;
  const Local* arguments_;
  Scope scope_;
  const build::Guard* outside_;
  std::span<Local> locals_;        // in the order of `Definition::locals`
  ExprId reach_ = ExprGraph::one;  // that the call comes to the present statement
  OpenLoop* loop_ = nullptr;
  std::vector<Result> results_;
};

}  // namespace couplet::dyad
