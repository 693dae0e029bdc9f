#pragma once

#include "compiler/dyad/syntax/tree.h"

namespace couplet::syntax {

/// Visits every node below the one that it is given, each before its parts. Override the hooks that matter.
class Walker {
 public:
  virtual ~Walker() = default;

  void walk(const Definition& definition);
  void walk(const Declaration& declaration);
  void walk(const Relation& relation);
  void walk(const Statement& statement);
  void walk(const Modification& modification);
  /// These three do nothing for a null pointer.
  void walk(const Expr* expr);
  void walk(const Type* type);
  void walk(const Creation* creation);

  template <class T>
  void walk(List<T> nodes) {
    for (const T& node : nodes) walk(node);
  }

 protected:
  virtual void visit_declaration(const Declaration&) {}
  virtual void visit_relation(const Relation&) {}
  virtual void visit_statement(const Statement&) {}
  virtual void visit_modification(const Modification&) {}
  virtual void visit_expr(const Expr&) {}
  /// Called for the name of a value, or of a function in a call.
  virtual void visit_reference(const Reference&) {}
  /// Called for the name of a type, a component or a base.
  virtual void visit_name(const Name&) {}
  virtual void visit_clock(const Clock&) {}
  virtual void visit_generator(const Generator&) {}

 private:
  void walk(const Binding& binding);
  void walk(const Block& block);
  void walk(const Branch& branch);
  void walk(const Call& call);
  void walk(const Clock& clock) { visit_clock(clock); }
  void walk(const FunctionType::Slot& slot) { walk(slot.type); }
  void walk(const Generator& generator);
  void walk(const Reference& reference);
};

}  // namespace couplet::syntax
