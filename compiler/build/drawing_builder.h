#pragma once

#include <vector>

#include "compiler/build/parameters.h"
#include "compiler/flat/drawing.h"
#include "compiler/symbolic/traverse.h"

namespace couplet::build {

/// Moves figures from the graph of a model, whose parameters have their values, to that of a drawing.
class DrawingBuilder {
 public:
  DrawingBuilder(const FlatModel& model, Parameters& parameters, Drawing& drawing)
      : model_(model), parameters_(parameters), drawing_(drawing) {}

  /// Leaves out one that is never visible.
  void add(Figure figure);

 private:
  ExprId copy(ExprId value);
  ExprId image_of(ExprId id);
  ExprId input(NameId name);

  const FlatModel& model_;
  Parameters& parameters_;
  Drawing& drawing_;
  NodeMap<ExprId> images_;
  std::vector<ExprId> stack_;
};

}  // namespace couplet::build
