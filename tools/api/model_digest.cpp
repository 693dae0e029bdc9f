#include "tools/api/model_digest.h"

#include <algorithm>
#include <bit>

#include "compiler/flat/renumber.h"

namespace couplet {
namespace {

class Digest {
 public:
  template <class... Words>
  void add(Words... words) {
    (mix(static_cast<std::uint64_t>(words)), ...);
  }
  [[nodiscard]] std::uint64_t value() const { return state_; }

 private:
  /// The finalizer of SplitMix64 (Steele, Lea and Flood 2014), in which each bit affects all others.
  void mix(std::uint64_t word) {
    state_ = (state_ ^ word) + 0x9e3779b97f4a7c15;
    state_ = (state_ ^ (state_ >> 30U)) * 0xbf58476d1ce4e5b9;
    state_ = (state_ ^ (state_ >> 27U)) * 0x94d049bb133111eb;
    state_ ^= state_ >> 31U;
  }

  std::uint64_t state_ = 0;
};

Store<ExprId, std::uint64_t> node_digests(const ExprGraph& graph) {
  Store<ExprId, std::uint64_t> digests(graph.size());
  for (const ExprId id : digests.ids()) {
    const Node node = graph[id];
    Digest digest;
    digest.add(node.op);
    if (node.op == Op::table) {
      for (const double entry : graph.entries(id)) digest.add(std::bit_cast<std::uint64_t>(entry));
    } else if (node.operands().empty()) {
      digest.add(node.fields[0], node.fields[1]);
    }
    for (const ExprId operand : node.operands()) digest.add(digests[operand]);
    digests[id] = digest.value();
  }
  return digests;
}

}  // namespace

std::uint64_t model_digest(FlatModel& model, std::span<const ParamId> free) {
  const Store<ExprId, std::uint64_t> nodes = node_digests(model.graph);
  const auto form = [&](ExprId id) { return id == no_id<ExprId> ? 0 : nodes[id]; };
  Digest digest;
  digest.add(model.variables.size(), model.parameters.size(), model.equations.size(), model.initial_equations.size(),
             model.assertions.size(), model.bounds.size(), model.discretes.size(), model.when_branches.size(),
             model.contacts.size(), model.delays.size(), model.names.size());
  for_each_relation_side(model, [&](const ExprId& side) { digest.add(form(side)); });
  for (const Variable& variable : model.variables) {
    digest.add(variable.name, form(variable.guess), form(variable.nominal), variable.state_priority, variable.type,
               variable.role);
  }
  for (const ParamId id : model.parameters.ids()) {
    digest.add(model.parameters[id].name,
               std::ranges::binary_search(free, id) ? 0 : form(model.parameters[id].binding));
  }
  for (const Bound& bound : model.bounds) digest.add(bound.variable, form(bound.limit), bound.is_upper);
  for (const Discrete& discrete : model.discretes) {
    digest.add(discrete.kind, form(discrete.next), form(discrete.start), discrete.variable, discrete.is_initialized);
  }
  for (const WhenBranch& branch : model.when_branches) {
    digest.add(branch.reinits.size(), branch.terminates, branch.is_clock, branch.is_conditional);
  }
  return digest.value();
}

}  // namespace couplet
