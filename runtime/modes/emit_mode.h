#pragma once

#include "runtime/modes/mode_graph.h"

namespace couplet::runtime {

struct ModeOutputs {
  std::vector<FormId> rates;
  std::vector<NodeId> inputs;
  std::vector<NodeId> implicit;
  std::vector<Mode::Pivot> pivots;
};

/// Keeps the nodes of the graph that the outputs need, and puts them in order.
[[nodiscard]] Mode emit_mode(const Model& model, const ModeGraph& graph, const ModeOutputs& outputs);

}  // namespace couplet::runtime
