#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "compiler/build/if_equations.h"
#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {

/// Adds all that is no connection to the model: equations, algorithms, bindings and attributes.
class Relations {
 public:
  explicit Relations(Evaluator& evaluator)
      : evaluator_(evaluator),
        build_(evaluator.build),
        report_(evaluator.report),
        algebra_(evaluator.algebra),
        components_(evaluator.components) {}

  /// After the connections are closed.
  void add_all();

 private:
  /// The condition of one branch of a `when`.
  struct Trigger {
    ExprId edge;
    bool is_initial;  ///< It acts during initialization too.
    std::optional<build::ClockId> clock;
  };
  /// An equation, a binding or an algorithm as it is written. It may give many scalar equations.
  struct Written {
    std::size_t first_side;
    std::size_t end_side;
    syntax::List<syntax::Clause> text;  ///< Empty if its names cannot be read again, as in a loop.
    const syntax::Expr* value;          ///< Of a binding, unless it is shared out among several variables.
    Frame* frame;
  };
  class Algorithm;

  // equations.cpp
  void add_sections(bool are_initial);
  void add(syntax::List<syntax::Clause> clauses, const Scope& scope);
  void add(const syntax::Clause& clause, const Scope& scope);
  void add_equality(const syntax::Clause& clause, const Scope& scope);
  bool defines_string(const syntax::Clause& clause, const Scope& scope);
  void equate(const Typed& left, const Typed& right, SourceSpan left_span, SourceSpan span);
  void commit(const build::ScalarRelation& relation);
  void add_if(const syntax::Clause& clause, const Scope& scope);
  void add_when(const syntax::Clause& clause, const Scope& scope);
  Trigger trigger_of(const syntax::Expr& condition, const Scope& scope);
  /// Runs a step whose equations and checks hold only during initialization.
  void at_start(const std::function<void()>& step);

  // algorithms.cpp
  void add_algorithm(const syntax::Section& section, Frame& frame);

  // clock_ties.cpp
  /// Notes that the equations which the step adds belong together.
  void as_one(syntax::List<syntax::Clause> text, const syntax::Expr* value, const Scope& scope,
              const std::function<void()>& step);
  void tie_clocks();

  // variables.cpp
  void add_binding(Element& variable);
  void add_attributes(Element& variable);
  void add_start(Element& variable);
  [[nodiscard]] bool is_discrete(VarId id) const;
  void finish_discretes();

  Evaluator& evaluator_;
  build::ModelBuilder& build_;
  Reporter& report_;
  build::Algebra& algebra_;
  Components& components_;
  std::vector<build::ScalarRelation>* branch_ = nullptr;  // of the `if` whose condition varies, if there is one
  std::optional<build::ClockId> clock_;                   // of the clocked `when` at hand
  std::vector<ExprId> sides_;                             // of all equations
  std::vector<Written> written_;
  std::set<VarId> assigned_in_when_;
  std::set<VarId> assigned_at_start_;  // by a `when`
};

}  // namespace couplet::modelica
