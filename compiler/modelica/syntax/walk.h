#pragma once

#include "compiler/modelica/syntax/tree.h"

namespace couplet::modelica::syntax {

/// Visits an expression and then, if `visit` returns true, its operands, arguments, subscripts and ranges.
template <class Visit>
void walk(const Expr* expr, const Visit& visit) {
  if (expr == nullptr || !visit(*expr)) return;
  for (const Expr* operand : expr->operands) walk(operand, visit);
  for (const NamedArgument& argument : expr->named) walk(argument.value, visit);
  for (const Iterator& iterator : expr->iterators) walk(iterator.range, visit);
  if (expr->reference == nullptr) return;
  for (const Reference::Part& part : expr->reference->parts) {
    for (const Expr* subscript : part.subscripts) walk(subscript, visit);
  }
}

/// Visits each clause, the nested ones too, and walks its expressions.
template <class VisitClause, class Visit>
void walk(List<Clause> clauses, const VisitClause& visit_clause, const Visit& visit) {
  for (const Clause& clause : clauses) {
    visit_clause(clause);
    walk(clause.left, visit);
    walk(clause.right, visit);
    for (const Iterator& iterator : clause.iterators) walk(iterator.range, visit);
    for (const Clause::Branch& branch : clause.branches) {
      walk(branch.condition, visit);
      walk(branch.body, visit_clause, visit);
    }
  }
}

}  // namespace couplet::modelica::syntax
