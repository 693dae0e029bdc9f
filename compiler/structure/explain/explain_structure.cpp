#include "compiler/structure/explain/explain_structure.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "compiler/structure/explain/explain_hints.h"
#include "compiler/structure/explain/ill_posed.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/support/counted.h"

namespace couplet {

using graph::Index;

void explain_singularity(FlatModel& model, ParameterEvaluator& evaluate, const AliasFreeSystem& system,
                         const EquationTable& equations, const Combinations& combinations, Diagnostics& diags) {
  const IllPosedParts parts = dulmage_mendelsohn(smooth_incidence(equations), system.kept, model.variables.size());
  std::vector<Origin> origins;
  std::vector<EqId> sources;
  NodeOrder scratch;
  std::set<VarId> involved;
  for (const Index equation : parts.equations) {
    const auto combined = combinations.find(equation);
    for (const EqId source :
         combined != combinations.end() ? combined->second : std::vector{equations[equation].source}) {
      sources.push_back(source);
      origins.push_back(model.equations[source].origin);
      for (const VarId variable : variables_in(model, model.equations[source], scratch)) involved.insert(variable);
    }
  }
  const std::set<Index> loose(parts.variables.begin(), parts.variables.end());
  std::vector<VarId> undetermined;
  for (const VarId variable : model.variables.ids()) {
    const Node value = model.graph[system.values[variable].expression];
    if (value.op == Op::variable && loose.contains(index_of(value.derivative().variable)))
      undetermined.push_back(variable);
  }
  if (explain_by_hints(model, undetermined, origins, diags) || explain_imbalance(model, evaluate, diags)) return;
  const auto has_role = [&](VariableRole role) {
    return [&, role](VarId variable) { return model.variables[variable].role == role; };
  };

  const ExprId first = equations[parts.equations[0]].expression;
  const bool repeats =
      parts.equations.size() == parts.surplus && model.graph[first].is_parameter_expression() && evaluate(first) == 0;
  if (repeats && std::ranges::any_of(involved, has_role(VariableRole::flow)) &&
      std::ranges::none_of(involved, has_role(VariableRole::potential)) &&
      std::ranges::any_of(undetermined, has_role(VariableRole::potential))) {
    std::erase_if(undetermined, std::not_fn(has_role(VariableRole::potential)));
    const auto connection = std::ranges::find(origins, OriginKind::connection, &Origin::kind);
    report_floating(model, undetermined, place_of(model, connection != origins.end() ? *connection : origins[0]),
                    diags);
    return;
  }
  std::ranges::stable_partition(undetermined, has_role(VariableRole::plain));
  const std::vector<VarId> named(involved.begin(), involved.end());
  Diagnostic& error =
      diags.error("singular", place_of(model, origins[0]),
                  fmt::format("{}{} {}, and nothing is left to determine {}", equation_phrase(model, origins[0]),
                              named.empty() ? "" : " (on " + quoted(variable_names(model, named), few_names) + ")",
                              repeats ? "says nothing new" : "repeats or contradicts others",
                              quoted(variable_names(model, undetermined))));
  note_imported(error, model, origins[0]);
  note_origins(error, model, std::span(origins).subspan(1), "is one of them");
  error.help(advice_on_singularity(model, sources));
}

void explain_dependence(const FlatModel& model, const EquationTable& equations, const RankRepair& repair,
                        Diagnostics& diags) {
  std::vector<Origin> origins;
  origins.reserve(repair.stuck_equations.size());
  for (const std::uint32_t equation : repair.stuck_equations) {
    origins.push_back(model.equations[equations[equation].source].origin);
  }
  if (explain_by_hints(model, repair.stuck_variables, origins, diags)) return;
  Diagnostic& error = diags.error("singular", place_of(model, origins[0]),
                                  fmt::format("{} and {} cannot be solved for {}: they all depend on too few "
                                              "combinations of these",
                                              equation_phrase(model, origins[0]), counted(origins.size() - 1, "other"),
                                              quoted(variable_names(model, repair.stuck_variables))));
  note_imported(error, model, origins[0]);
  note_origins(error, model, std::span(origins).subspan(1), "is one of them");
  error.help("if the equations share a term, such as `a + b`, give it a variable of its own");
}

}  // namespace couplet
