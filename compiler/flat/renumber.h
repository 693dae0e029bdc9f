#pragma once

#include <functional>
#include <vector>

#include "compiler/flat/flat_model.h"

namespace couplet {

/// Moves a model to a new graph, in which leaves are replaced or left out, so that no node keeps an id that is gone.
class Renumbering {
 public:
  /// `leaf` makes what a variable or a parameter becomes in the new graph, or gives `no_id` to leave it out.
  Renumbering(const ExprGraph& old, const std::function<ExprId(ExprGraph&, const Node&)>& leaf);

  /// `no_id` for an expression that uses a leaf which was left out.
  ExprId operator()(ExprId old) const { return images_[old]; }
  /// Replaces the model's graph and all its expressions. A guess or a nominal that is no longer a parameter
  /// expression is dropped. No other expression may use a leaf that was left out.
  void apply(FlatModel& model) &&;

 private:
  ExprGraph graph_;
  Store<ExprId, ExprId> images_;
};

/// Calls `visit` on each expression of the equations, initial equations, assertions and events.
void for_each_relation_side(FlatModel& model, const std::function<void(ExprId&)>& visit);

/// For each variable, whether a relation or an analysis point mentions it.
std::vector<bool> used_variables(FlatModel& model);

/// Removes the other variables, which must be unused.
void keep_variables(FlatModel& model, const std::vector<bool>& stays);

}  // namespace couplet
