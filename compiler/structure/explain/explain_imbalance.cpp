#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "compiler/structure/explain/explain_structure.h"
#include "compiler/structure/explain/floating_part.h"
#include "compiler/structure/explain/ill_posed.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/support/counted.h"

namespace couplet {
namespace {

using graph::Index;

/// The component whose relations should give a variable its equation. Flows and inputs get theirs from outside.
NameId responsible_component(const FlatModel& model, VarId id) {
  const Variable& variable = model.variables[id];
  const bool from_outside = variable.role == VariableRole::flow || variable.role == VariableRole::input;
  return from_outside ? model.names.parent(variable.owner) : variable.owner;
}

class ImbalanceReport {
 public:
  ImbalanceReport(FlatModel& model, ParameterEvaluator& evaluate, Diagnostics& diags)
      : model_(model), evaluate_(evaluate), diags_(diags), balances_(model.names.size()) {
    OccurrenceFinder find(model.graph, evaluate);
    for (const Equation& equation : model.equations) {
      for (const ExprId side : {equation.lhs, equation.rhs}) {
        for (const Occurrence& occurrence : find(side)) {
          if (occurrence.smooth) incidence_.add(index_of(occurrence.derivative.variable));
        }
      }
      incidence_.end_row();
    }
    uses_ = incidence_.transposed(model.variables.size());
    for (const VarId id : model.variables.ids()) --balances_[responsible_component(model, id)];
    for (Index at = 0; at < incidence_.size(); ++at) ++balances_[author(at)];
    std::vector<VarId> all;
    for (const VarId id : model.variables.ids()) all.push_back(id);
    parts_ = dulmage_mendelsohn(incidence_, all, model.variables.size());
  }

  bool report() {
    if (parts_.shortage + parts_.surplus == 0) return false;
    // Where every component has as many equations as it should, the fault is in how they are put together.
    if (std::ranges::all_of(balances_, [](int balance) { return balance == 0; })) {
      if (!report_unconnected()) report_conflict();
      return true;
    }
    if (parts_.shortage > 0) report_shortage();
    if (parts_.surplus > 0) report_surplus();
    if (const FloatingPart part = find_floating_part(model_, evaluate_); !part.potentials.empty()) {
      report_floating(model_, part.potentials, place_of(model_, part.connection), diags_);
    }
    return true;
  }

 private:
  [[nodiscard]] const Equation& equation(Index at) const { return model_.equations[static_cast<EqId>(at)]; }
  [[nodiscard]] const Origin& origin(Index at) const { return equation(at).origin; }
  [[nodiscard]] const Variable& variable(Index at) const { return model_.variables[static_cast<VarId>(at)]; }

  [[nodiscard]] std::vector<std::string> names_of(std::span<const Index> variables) const {
    std::vector<std::string> names;
    for (const Index at : variables) names.push_back(model_.names.text(variable(at).name));
    return names;
  }

  [[nodiscard]] NameId author(Index at) const {
    if (origin(at).kind != OriginKind::unconnected_flow || incidence_[at].empty()) return origin(at).instance;
    return responsible_component(model_, static_cast<VarId>(incidence_[at][0]));
  }

  /// Keeps those that belong to the first component whose own count is off in the right direction, if there is one.
  template <class Owner>
  std::optional<NameId> narrow(std::vector<Index>& items, int direction, Owner owner) const {
    const auto first = std::ranges::find_if(items, [&](Index item) { return balances_[owner(item)] * direction > 0; });
    if (first == items.end()) return std::nullopt;
    const NameId suspect = owner(*first);
    std::erase_if(items, [&](Index item) { return owner(item) != suspect; });
    return suspect;
  }

  /// An input to which nothing is connected from outside, though its own component may pass it on.
  [[nodiscard]] bool is_open_input(Index at) const {
    const NameId owner = variable(at).owner;
    return variable(at).role == VariableRole::input && std::ranges::none_of(uses_[at], [&](Index use) {
             return origin(use).kind == OriginKind::connection &&
                    (owner == NameTree::root || origin(use).instance != owner);
           });
  }

  /// An output that its component neither mentions in an equation nor connects to another output.
  [[nodiscard]] bool is_undriven_output(Index at) const {
    const auto is_source = [&](Index other) { return other != at && variable(other).role != VariableRole::input; };
    return variable(at).role == VariableRole::output && std::ranges::none_of(uses_[at], [&](Index use) {
             return is_within(origin(use).instance, variable(at).owner) &&
                    (origin(use).kind != OriginKind::connection || std::ranges::any_of(incidence_[use], is_source));
           });
  }

  [[nodiscard]] bool is_within(NameId instance, NameId outer) const {
    while (instance != outer && instance != NameTree::root) instance = model_.names.parent(instance);
    return instance == outer;
  }

  /// A flow that its own component, which lacks an equation, never mentions.
  [[nodiscard]] bool is_forgotten_flow(Index at) const {
    const NameId owner = variable(at).owner;
    return variable(at).role == VariableRole::flow && balances_[owner] < 0 &&
           std::ranges::none_of(
               uses_[at],
               [&](Index use) {
                 return origin(use).kind != OriginKind::unconnected_flow && origin(use).instance == owner;
               });
  }

  /// The undetermined variables, the least used first, since their equations are the likeliest to have been forgotten.
  [[nodiscard]] std::vector<Index> undetermined() const {
    std::vector<Index> candidates = parts_.variables;
    std::ranges::sort(candidates, {}, [&](Index at) {
      const bool physical = variable(at).role == VariableRole::potential || variable(at).role == VariableRole::flow;
      return std::tuple{!uses_[at].empty(), !is_open_input(at), physical, uses_[at].size(), ~at};
    });
    return candidates;
  }

  /// The overdetermined equations: the model's own before those of libraries, and the latest first.
  [[nodiscard]] std::vector<Index> competing() const {
    std::vector<Index> candidates = parts_.equations;
    std::ranges::sort(candidates, {}, [&](Index at) {
      return std::tuple{model_.names.import_of(origin(at).instance).known(), origin(at).kind, ~at};
    });
    return candidates;
  }

  [[nodiscard]] std::vector<std::string> names_in(std::span<const Index> equations) const {
    std::vector<VarId> variables;
    NodeOrder scratch;
    for (const Index at : equations.first(std::min<std::size_t>(equations.size(), few_names))) {
      for (const VarId id : variables_in(model_, equation(at), scratch)) {
        if (variables.size() < most_listed && std::ranges::count(variables, id) == 0) variables.push_back(id);
      }
    }
    return variable_names(model_, variables);
  }

  void note_others(Diagnostic& error, std::span<const Index> equations, Index shown) const {
    std::vector<Origin> others;
    for (const Index at : equations) {
      if (at != shown) others.push_back(origin(at));
    }
    note_origins(error, model_, others, "competes with it");
  }

  /// Blames the open connectors whose flow cannot be 0, and whose potential nothing gives.
  bool report_unconnected() {
    std::set<NameId> loose;
    for (const Index at : parts_.variables) loose.insert(model_.names.parent(variable(at).name));
    std::vector<Index> flows;
    for (const Index at : parts_.equations) {
      if (origin(at).kind != OriginKind::unconnected_flow || incidence_[at].empty()) continue;
      if (loose.erase(model_.names.parent(variable(incidence_[at][0]).name)) > 0) flows.push_back(incidence_[at][0]);
    }
    if (flows.empty()) return false;
    std::ranges::sort(flows);
    std::vector<std::string> connectors;
    connectors.reserve(flows.size());
    for (const Index at : flows) connectors.push_back(model_.names.text(model_.names.parent(variable(at).name)));
    diags_
        .error("unconnected", place_of(model_, static_cast<VarId>(flows[0])),
               fmt::format("nothing is connected to {}, so nothing can flow there, and nothing determines {}",
                           quoted(connectors), quoted(names_of(undetermined()), few_names)))
        .help("close the circuit, connect a support to a `Fixed`, or remove a part that is not in use");
    return true;
  }

  void report_conflict() {
    const std::vector<Index> equations = competing();
    const Origin& first = origin(equations[0]);
    Diagnostic& error =
        diags_.error("singular", place_of(model_, first),
                     fmt::format("more equations than needed determine {}, and none is left for {}",
                                 quoted(names_in(equations), few_names), quoted(names_of(undetermined()), few_names)));
    note_others(error, equations, equations[0]);
    std::vector<EqId> sources(equations.size());
    std::ranges::transform(equations, sources.begin(), [](Index at) { return static_cast<EqId>(at); });
    error.help(advice_on_singularity(model_, sources));
  }

  void report_forgotten_flow(Index flow) {
    const NameId owner = variable(flow).owner;
    const std::size_t prefix = owner == NameTree::root ? 0 : model_.names.text(owner).size() + 1;
    std::vector<std::string> terms;
    for (const Variable& other : model_.variables) {
      if (other.owner == owner && other.declaration == variable(flow).declaration)
        terms.push_back(model_.names.text(other.name).substr(prefix));
    }
    diags_
        .error("too-few-equations", place_of(model_, static_cast<VarId>(flow)),
               fmt::format("{} lacks {}: none of its own has the flow `{}`", instance_phrase(model_, owner),
                           counted(-balances_[owner], "equation"), model_.names.text(variable(flow).name)))
        .help(terms.size() == 2
                  ? fmt::format("if what enters at one connector leaves at the other, add `{} + {} = 0`", terms[0],
                                terms[1])
                  : "add the balance of its flows; a connector that takes none needs an equation that says so");
  }

  bool report_undriven_outputs(std::vector<Index> outputs) {
    std::erase_if(outputs, [&](Index at) { return !is_undriven_output(at); });
    if (outputs.empty()) return false;
    std::ranges::sort(outputs);
    const NameId owner = variable(outputs[0]).owner;
    std::erase_if(outputs, [&](Index at) { return variable(at).owner != owner; });
    diags_
        .error("too-few-equations", place_of(model_, static_cast<VarId>(outputs[0])),
               fmt::format("{} lacks {}: nothing in it drives the output {}", instance_phrase(model_, owner),
                           counted(std::min<std::size_t>(outputs.size(), parts_.shortage), "equation"),
                           quoted(names_of(outputs))))
        .help("give the output an equation, or connect it to an output of a part inside");
    return true;
  }

  void report_shortage() {
    std::vector<Index> candidates = undetermined();
    if (report_undriven_outputs(candidates)) return;
    const auto flow = std::ranges::find_if(candidates, [&](Index at) { return is_forgotten_flow(at); });
    if (flow != candidates.end() && !uses_[candidates[0]].empty()) {
      report_forgotten_flow(*flow);
      return;
    }
    std::optional<NameId> suspect =
        narrow(candidates, -1, [&](Index at) { return responsible_component(model_, static_cast<VarId>(at)); });
    if (!suspect) suspect = narrow(candidates, -1, [&](Index at) { return variable(at).owner; });
    const std::size_t missing =
        suspect ? std::min<std::size_t>(-balances_[*suspect], parts_.shortage) : parts_.shortage;
    const std::string lack = fmt::format("{} lacks {}", instance_phrase(model_, suspect.value_or(NameTree::root)),
                                         counted(missing, "equation"));

    const bool inputs = is_open_input(candidates[0]);
    const bool unused = uses_[candidates[0]].empty();
    if (inputs) std::erase_if(candidates, [&](Index at) { return !is_open_input(at); });
    if (unused && !inputs) std::erase_if(candidates, [&](Index at) { return !uses_[at].empty(); });
    const std::vector<std::string> names = names_of(candidates);
    const SourceSpan place = place_of(model_, static_cast<VarId>(candidates[0]));
    if (inputs) {
      diags_.error("too-few-equations", place, fmt::format("{}: no signal reaches the input {}", lack, quoted(names)))
          .help(fmt::format("connect an output to `{0}`, or write `{0} = ...`", names[0]));
    } else if (unused || names.size() <= missing) {
      diags_.error("too-few-equations", place, fmt::format("{}: nothing determines {}", lack, quoted(names)))
          .help(fmt::format("add an equation for `{}`, or declare it as a `parameter` if it is constant", names[0]));
    } else {
      diags_.error("too-few-equations", place, fmt::format("{} among {}", lack, quoted(names)))
          .help(fmt::format("add an equation, most likely for `{}`, or declare it as a `parameter` if it is constant",
                            names[0]));
    }
  }

  /// `x = 1` in the model's own text, which is often meant as a start value.
  [[nodiscard]] bool sets_constant(Index at) const {
    const Node left = model_.graph[equation(at).lhs];
    return origin(at).kind == OriginKind::relation && place_of(model_, origin(at)) == origin(at).span &&
           left.op == Op::variable && left.derivative().order == 0 &&
           variable(index_of(left.derivative().variable)).role != VariableRole::input &&
           model_.graph[equation(at).rhs].is_parameter_expression();
  }

  [[nodiscard]] std::string advice_on_surplus(Index at) const {
    if (sets_constant(at)) {
      return fmt::format(
          "this one holds for the whole run; for a start value, write `initial {} = ...` under `relations` instead",
          expr_text(model_.graph, equation(at).lhs, leaf_names(model_)));
    }
    return origin(at).kind == OriginKind::connection
               ? "remove a connection, or an equation that sets what it brings"
               : "remove one of these; if it is meant to hold only at the start, write `initial` before it";
  }

  void report_surplus() {
    std::vector<Index> candidates = competing();
    const std::optional<NameId> suspect = narrow(candidates, 1, [&](Index at) { return author(at); });
    std::ranges::stable_partition(candidates, [&](Index at) { return sets_constant(at); });
    const std::size_t extra = suspect ? std::min<std::size_t>(balances_[*suspect], parts_.surplus) : parts_.surplus;
    const std::string subject = fmt::format(
        "{} has {} too many", instance_phrase(model_, suspect.value_or(NameTree::root)), counted(extra, "equation"));
    const Index first = candidates[0];
    const std::vector<std::string> names = names_in(candidates);
    Diagnostic& error = diags_.error("too-many-equations", place_of(model_, origin(first)), subject);
    note_imported(error, model_, origin(first));
    if (names.empty()) {
      const std::vector<std::string> parameters = parameters_in(model_, equation(first), false);
      error.message += ": this one has no variable" + (parameters.empty() ? "" : ", only " + quoted(parameters));
      error.help(
          "declare what changes with time as a `variable`; a parameter gets its value where it is declared, or by a "
          "modification");
      return;
    }
    error.message += " for " + quoted(names);
    note_others(error, candidates.size() > 1 ? candidates : parts_.equations, first);
    error.help(advice_on_surplus(first));
  }

  FlatModel& model_;
  ParameterEvaluator& evaluate_;
  Diagnostics& diags_;
  graph::Adjacency incidence_;
  graph::Adjacency uses_;
  Store<NameId, int> balances_;
  IllPosedParts parts_;
};

}  // namespace

bool explain_imbalance(FlatModel& model, ParameterEvaluator& evaluate, Diagnostics& diags) {
  return ImbalanceReport(model, evaluate, diags).report();
}

}  // namespace couplet
