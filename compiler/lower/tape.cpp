#include "compiler/lower/tape.h"

#include <algorithm>

namespace couplet {
namespace {

struct Recorder {
  // A shape is small, so recursion and a linear search are safe.
  std::uint16_t record(ExprId id) {
    if (const auto known = std::ranges::find(ids, id); known != ids.end()) return known - ids.begin();
    const Node node = graph[id];
    runtime::Instruction instruction{node.op, {}, node.op == Op::constant ? node.number() : 0};
    if (node.op == Op::variable) instruction.operands[0] = 1 + index_of(node.derivative().variable);
    if (node.op == Op::parameter) instruction.operands[0] = 1 + varying + index_of(node.parameter());
    for (std::size_t k = 0; k < arity(node.op); ++k) instruction.operands[k] = record(node.fields[k]);
    ids.push_back(id);
    tape.push_back(instruction);
    return tape.size() - 1;
  }

  const ExprGraph& graph;
  std::uint32_t varying;
  std::vector<ExprId> ids;
  std::vector<runtime::Instruction> tape;
};

}  // namespace

std::vector<runtime::Instruction> tape_of(const ExprGraph& graph, const EquationShape& shape) {
  Recorder recorder{graph, shape.varying};
  recorder.record(shape.value);
  return std::move(recorder.tape);
}

}  // namespace couplet
