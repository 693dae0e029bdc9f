#include "compiler/structure/explain/ill_posed.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "compiler/structure/explain/model_wording.h"
#include "runtime/graph/matching.h"

namespace couplet {
namespace {

using graph::Index;
using graph::none;

/// Adds to `found` all that alternating paths lead to.
template <class Partner>
void follow_paths(const graph::Adjacency& neighbours, Partner partner, std::vector<Index>& found) {
  std::vector<bool> seen(neighbours.size());
  for (const Index start : found) seen[start] = true;
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Index neighbour : neighbours[found[next]]) {
      const Index reached = partner(neighbour);
      if (reached == none || seen[reached]) continue;
      seen[reached] = true;
      found.push_back(reached);
    }
  }
}

NameId common_instance(const FlatModel& model, std::span<const VarId> variables) {
  NameId common = model.variables[variables[0]].owner;
  for (const VarId variable : variables) {
    for (NameId other = model.variables[variable].owner; other != common;) {
      NameId& deeper = other > common ? other : common;
      deeper = model.names.parent(deeper);
    }
  }
  return common;
}

}  // namespace

IllPosedParts dulmage_mendelsohn(const graph::Adjacency& incidence, std::span<const VarId> variables,
                                 Index variable_count) {
  graph::Matching matching(incidence.size(), variable_count);
  matching.complete(incidence, [](Index, Index) { return true; });
  IllPosedParts parts;
  for (Index equation = 0; equation < incidence.size(); ++equation) {
    if (matching.column_of(equation) == none) parts.equations.push_back(equation);
  }
  for (const VarId variable : variables) {
    if (matching.row_of(index_of(variable)) == none) parts.variables.push_back(index_of(variable));
  }
  parts.surplus = parts.equations.size();
  parts.shortage = parts.variables.size();
  follow_paths(incidence, [&](Index variable) { return matching.row_of(variable); }, parts.equations);
  follow_paths(
      incidence.transposed(variable_count), [&](Index row) { return matching.column_of(row); }, parts.variables);
  return parts;
}

void report_floating(const FlatModel& model, std::span<const VarId> potentials, SourceSpan place, Diagnostics& diags) {
  diags
      .error("floating-potential", place,
             fmt::format("{} has a part with no ground: only the differences of {} are determined",
                         instance_phrase(model, common_instance(model, potentials)),
                         quoted(variable_names(model, potentials), few_names)))
      .help("connect a ground (or a fixed frame) to one of these connectors");
}

std::vector<std::string> parameters_in(const FlatModel& model, const Equation& equation, bool only_zero_factors) {
  std::set<ParamId> found;
  std::vector<ExprId> stack;
  NodeMap<std::uint8_t> seen;
  const auto visit = [&](ExprId id) {
    seen.set(id, 1);
    const Node node = model.graph[id];
    if (!only_zero_factors && node.op == Op::parameter) found.insert(node.parameter());
    if (node.op != Op::multiply || !node.has_variable) return;
    for (const ExprId operand : node.operands()) {
      const Node factor = model.graph[operand];
      if (factor.op == Op::parameter && model.parameter_values[factor.parameter()] == 0)
        found.insert(factor.parameter());
    }
  };
  for (const ExprId side : {equation.lhs, equation.rhs}) {
    visit_operands_first(model.graph, side, stack, [&](ExprId id) { return seen.contains(id); }, visit);
  }
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const ParamId parameter : found) names.push_back(model.names.text(model.parameters[parameter].name));
  return names;
}

std::string advice_on_singularity(const FlatModel& model, std::span<const EqId> equations) {
  constexpr std::size_t most_searched = 20;  // the advice is a guess, and not worth a search of a large block
  for (const EqId id : equations.first(std::min<std::size_t>(equations.size(), most_searched))) {
    const std::vector<std::string> zeros = parameters_in(model, model.equations[id], true);
    if (!zeros.empty())
      return fmt::format("a factor of 0 takes a variable out of its equation: look at {}", quoted(zeros));
  }
  return "look for two sources that impose the same quantity, a loop of ideal parts, or an equation that restates "
         "another";
}

}  // namespace couplet
