#include "compiler/build/connections.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/build/equations.h"

namespace couplet::build {

End Connections::end_of(VarId variable, const Origin& origin, std::vector<Joined>* list) {
  const End end = inside_end(variable) + (model_.variables[variable].owner == origin.instance ? 1 : 0);
  if (end >= is_joined_.size()) {
    is_joined_.resize(std::size_t{model_.variables.size()} * 2);
    ends_.grow(is_joined_.size());
  }
  if (is_joined_[end]) return end;
  is_joined_[end] = true;
  if (list != nullptr) list->push_back({end, origin});
  const VariableRole role = model_.variables[variable].role;
  if (role == (is_outside(end) ? VariableRole::input : VariableRole::output)) sources_.emplace(end, variable);
  return end;
}

void Connections::join(VarId a, VarId b, const Origin& origin) {
  const VariableRole role = model_.variables[a].role;
  std::vector<Joined>* list = role == VariableRole::flow    ? &flows_
                              : role == VariableRole::plain ? &stream_ends_
                                                            : nullptr;
  const End first = ends_.find(end_of(a, origin, list));
  const End second = ends_.find(end_of(b, origin, list));
  if (!ends_.join(first, second) || list != nullptr) return;
  if (is_signal(role)) check_sources(first, second, origin.span);
  ExprGraph& graph = model_.graph;
  add_equation(model_, report_, {graph.variable(a), graph.variable(b), origin});
}

void Connections::check_sources(End a, End b, SourceSpan span) {
  const auto merged = sources_.find(std::max(a, b));
  if (merged == sources_.end()) return;
  const VarId source = merged->second;
  const auto [kept, is_only] = sources_.emplace(std::min(a, b), source);
  if (is_only) return;
  const auto name = [&](VarId id) { return model_.names.text(model_.variables[id].name); };
  report_
      .warning("several-sources", span,
               fmt::format("this signal has two sources, `{}` and `{}`", name(kept->second), name(source)))
      .help("connect one output to any number of inputs; to add signals, use a block that sums them");
}

void Connections::close() {
  is_closed_ = true;
  // The inside flows add up on the left of a set's equation, and the outside ones on the right.
  std::vector<EqId> sums(is_joined_.size(), no_id<EqId>);
  for (const auto& [end, origin] : flows_) {
    EqId& sum = sums[ends_.find(end)];
    if (sum == no_id<EqId>) {
      sum = static_cast<EqId>(model_.equations.size());
      add_equation(model_, report_, {ExprGraph::zero, ExprGraph::zero, origin});
    }
    ExprId& side = is_outside(end) ? model_.equations[sum].rhs : model_.equations[sum].lhs;
    side = model_.graph.add(side, model_.graph.variable(variable_of(end)));
  }
  for (const auto& [variable, connector] : declared_flows_) {
    if (is_joined(inside_end(variable))) continue;
    const Origin origin{connector, model_.variables[variable].owner, OriginKind::unconnected_flow};
    add_equation(model_, report_, {model_.graph.variable(variable), ExprGraph::zero, origin});
  }
}

}  // namespace couplet::build
