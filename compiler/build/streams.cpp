#include "compiler/build/streams.h"

#include <fmt/core.h>

#include "compiler/build/equations.h"

namespace couplet::build {
namespace {

/// The weight of a connector through which nothing comes in, so that a mix is defined when all flows are zero.
constexpr double least_mixing_flow = 1e-15;

}  // namespace

void Streams::close() {
  for (const Connections::Joined& joined : connections_.stream_ends())
    sets_[connections_.set_of(joined.end)].push_back(joined.end);
  for (const Connections::Joined& joined : connections_.stream_ends()) {
    if (!is_outside(joined.end)) continue;
    report_.attempt([&] {
      add_equation(model_, report_,
                   {model_.graph.variable(variable_of(joined.end)), mix_of_others(joined.end), joined.origin});
    });
  }
}

ExprId Streams::flow_of(VarId stream) {
  const auto& [connector_type, flow, is_limited] = streams_.at(stream);
  if (flow != no_id<ExprId>) return flow;
  report_.fail("stream-without-flow", model_.variables[stream].declaration,
               fmt::format("`{}` has a stream, so it needs exactly one scalar flow", connector_type));
}

// What the other ends of the set send, weighted by how much flows in through each.
ExprId Streams::mix_of_others(End end) {
  if (!connections_.is_joined(end)) return model_.graph.variable(variable_of(end));
  if (!mixes_.contains(end)) mix_set(sets_.at(connections_.set_of(end)));
  return mixes_.at(end);
}

// Each mix adds a sum over the ends before it to one over those after it. All mixes share these sums, and none
// subtracts its own part from a total, which would cancel where that part is most of the flow.
void Streams::mix_set(const std::vector<End>& set) {
  ExprGraph& graph = model_.graph;
  const SourceSpan span = model_.variables[variable_of(set[0])].declaration;
  report_.spend(set.size(), span);
  algebra_.check_graph(span);
  // What an outside end sends is what arrives at its inside end, one level up, so the recursion is bounded by the depth
  // of the instances.
  const auto sent_by = [&](End end) {
    return is_outside(end) ? mix_of_others(inside_end(variable_of(end))) : graph.variable(variable_of(end));
  };
  if (set.size() <= 2) {
    const ExprId first = set.size() == 1 ? graph.variable(variable_of(set[0])) : sent_by(set[1]);
    const ExprId second = set.size() == 1 ? first : sent_by(set[0]);
    mixes_[set.front()] = first;
    mixes_[set.back()] = second;
    return;
  }
  struct Sum {
    ExprId carried = ExprGraph::zero;
    ExprId weight = ExprGraph::zero;
    ExprId only = no_id<ExprId>;  // what is sent, if just one end sends
  };
  const auto plus = [&](Sum a, Sum b) {
    if (a.weight == ExprGraph::zero || b.weight == ExprGraph::zero) return a.weight == ExprGraph::zero ? b : a;
    return Sum{graph.add(a.carried, b.carried), graph.add(a.weight, b.weight)};
  };
  std::vector<Sum> parts;
  parts.reserve(set.size());
  for (const End end : set) {
    const ExprId sent = sent_by(end);
    const ExprId inflow = is_outside(end) ? flow_of(variable_of(end)) : graph.negate(flow_of(variable_of(end)));
    const ExprId weight = graph.apply(Op::max, inflow, graph.constant(least_mixing_flow));
    const bool sends = !streams_.at(variable_of(end)).is_limited[is_outside(end) ? 1 : 0];
    parts.push_back(sends ? Sum{graph.multiply(weight, sent), weight, sent} : Sum{});
  }
  std::vector<Sum> after(set.size());
  for (std::size_t k = set.size() - 1; k-- > 0;) after[k] = plus(after[k + 1], parts[k + 1]);
  Sum before;
  for (std::size_t k = 0; k < set.size(); ++k) {
    const Sum others = plus(before, after[k]);
    // Where no other end sends, the value is never used, and any will do that is defined.
    mixes_[set[k]] = others.weight == ExprGraph::zero ? sent_by(set[k == 0 ? 1 : 0])
                     : others.only != no_id<ExprId>   ? others.only
                                                      : graph.divide(others.carried, others.weight);
    before = plus(before, parts[k]);
  }
}

ExprId Streams::instream(const Value& stream, SourceSpan span) {
  const VarId variable = algebra_.variable_in(stream);
  if (!streams_.contains(variable)) {
    report_.fail("type-mismatch", span, "`instream` needs a `stream` field of a connector");
  }
  if (!connections_.is_closed()) report_.fail("not-structural", span, "`instream` is not known before the run");
  return mix_of_others(inside_end(variable));
}

}  // namespace couplet::build
