#pragma once

#include <optional>

#include "runtime/modes/emit_mode.h"
#include "runtime/modes/mode_plan.h"

namespace couplet::runtime {

/// Makes a model's modes, by partial evaluation of its kernels' tapes.
class Specializer {
 public:
  Specializer(const Model& model, const ModePlan& plan) : model_(model), plan_(plan) {}

  /// For the key and the parameters in `values`. There is none if a loop is nonlinear or singular there, if the motion
  /// slides, if a floor causes no event, or if multiplying out would make the model many times as large.
  [[nodiscard]] std::optional<Mode> specialize(const double* values);

 private:
  using Value = ModeGraph::Value;

  bool seed(const double* values);
  [[nodiscard]] Value read(Slot slot, const double* values);
  bool interpret(std::span<const Row> rows, const double* values);
  bool solve(const ModePlan::Block& block, const double* values);

  const Model& model_;
  const ModePlan& plan_;
  std::size_t most_terms_ = 0;
  ModeGraph graph_;
  ModeOutputs outputs_;
  std::vector<std::optional<Value>> slots_;
  std::vector<Value> results_;  ///< Of one row's instructions.
};

}  // namespace couplet::runtime
