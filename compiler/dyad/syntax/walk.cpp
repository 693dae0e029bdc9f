#include "compiler/dyad/syntax/walk.h"

namespace couplet::syntax {

void Walker::walk(const Definition& definition) {
  walk(definition.clocks);
  walk(definition.parameters);
  walk(definition.type);
  for (const Variant& variant : definition.variants) walk(variant.fields);
  walk(definition.declarations);
  walk(definition.relations);
  walk(definition.body);
}

void Walker::walk(const Statement& statement) {
  visit_statement(statement);
  if (const auto* assignment = statement.as<Assignment>()) {
    walk(assignment->target);
    walk(assignment->type);
    walk(assignment->value);
  } else if (const auto* result = statement.as<Return>()) {
    walk(result->value);
  } else if (const auto* call = statement.as<CallStatement>()) {
    walk(call->call);
  } else if (const auto* choice = statement.as<IfStatement>()) {
    walk(choice->branches);
  } else if (const auto* repetition = statement.as<WhileStatement>()) {
    walk(repetition->loop);
  } else if (const auto* loop = statement.as<ForStatement>()) {
    walk(loop->generators);
    walk(loop->body);
  }
}

void Walker::walk(const Block& block) {
  walk(block.condition);
  walk(block.body);
}

void Walker::walk(const Declaration& declaration) {
  visit_declaration(declaration);
  walk(declaration.type);
  walk(declaration.clocks);
  walk(declaration.creation);
  walk(declaration.binding);
  walk(declaration.condition);
}

void Walker::walk(const Relation& relation) {
  visit_relation(relation);
  if (const auto* equation = relation.as<Equation>()) {
    walk(equation->lhs);
    walk(equation->rhs);
  } else if (const auto* connection = relation.as<Connection>()) {
    walk(connection->operands);
  } else if (const auto* statement = relation.as<CallStatement>()) {
    walk(statement->call);
  } else if (const auto* loop = relation.as<For>()) {
    walk(loop->generators);
    walk(loop->body);
  } else if (const auto* choice = relation.as<If>()) {
    walk(choice->branches);
  } else if (const auto* when = relation.as<When>()) {
    walk(when->branches);
  } else if (const auto* selection = relation.as<Switch>()) {
    walk(selection->subject);
    for (const Switch::Case& arm : selection->cases) walk(arm.body);
  }
}

void Walker::walk(const Modification& modification) {
  visit_modification(modification);
  walk(modification.subscripts);
  walk(modification.nested);
  walk(modification.binding);
}

void Walker::walk(const Expr* expr) {
  if (expr == nullptr) return;
  visit_expr(*expr);
  if (const auto* reference = expr->as<Reference>()) {
    walk(*reference);
  } else if (const auto* call = expr->as<Call>()) {
    walk(*call);
  } else if (const auto* subscript = expr->as<Subscript>()) {
    walk(subscript->array);
    walk(subscript->subscripts);
  } else if (const auto* unary = expr->as<Unary>()) {
    walk(unary->operand);
  } else if (const auto* chain = expr->as<Chain>()) {
    walk(chain->first);
    for (const Chain::Link& link : chain->rest) walk(link.operand);
  } else if (const auto* range = expr->as<Range>()) {
    for (const Expr* part : {range->first, range->step, range->last}) walk(part);
  } else if (const auto* conditional = expr->as<Conditional>()) {
    for (const Conditional::Arm& arm : conditional->arms) {
      walk(arm.condition);
      walk(arm.value);
    }
    walk(conditional->otherwise);
  } else if (const auto* array = expr->as<Array>()) {
    walk(array->elements);
  } else if (const auto* comprehension = expr->as<Comprehension>()) {
    walk(comprehension->element);
    walk(comprehension->generators);
  } else if (const auto* clocked = expr->as<Clocked>()) {
    walk(clocked->value);
    walk(clocked->clock);
  }
}

void Walker::walk(const Type* type) {
  if (type == nullptr) return;
  if (type->function != nullptr) {
    walk(type->function->parameters);
    walk(type->function->results);
    return;
  }
  visit_name(type->name);
  walk(type->attributes);
  walk(type->dimensions);
}

void Walker::walk(const Creation* creation) {
  if (creation == nullptr) return;
  visit_name(creation->name);
  walk(creation->clocks);
  walk(creation->modifications);
  walk(creation->generators);
}

void Walker::walk(const Binding& binding) {
  for (const Expr* part : {binding.value, binding.initial, binding.guess}) walk(part);
}

void Walker::walk(const Branch& branch) {
  walk(branch.condition);
  walk(branch.body);
}

void Walker::walk(const Call& call) {
  walk(call.callee);
  for (const Argument& argument : call.arguments) walk(argument.value);
}

void Walker::walk(const Generator& generator) {
  visit_generator(generator);
  walk(generator.range);
}

void Walker::walk(const Reference& reference) {
  visit_reference(reference);
  for (const Reference::Part& part : reference.parts) walk(part.subscripts);
}

}  // namespace couplet::syntax
