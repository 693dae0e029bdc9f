#include "tools/export/contents.h"

#include "compiler/flat/outside_signals.h"
#include "compiler/structure/explain/model_wording.h"
#include "tools/api/operating_point.h"
#include "tools/api/run_settings.h"

namespace couplet::exchange {
namespace {

using runtime::Signal;
using Role = Signal::Role;

Signal::Type type_of(ValueType type) {
  return type == ValueType::real      ? Signal::Type::real
         : type == ValueType::integer ? Signal::Type::integer
                                      : Signal::Type::boolean;
}

void add_signal(Contents& contents, NameId name, Role role, ValueType type, std::uint32_t place, bool negated = false) {
  contents.serialized.signals.push_back(
      {contents.model.compiled().flat().names.text(name), role, type_of(type), place, negated});
  contents.origins.push_back(name);
}

void add_parameters(Contents& contents, const FlatModel& flat) {
  const auto& cells = contents.model.parameters().cells;
  runtime::ParameterProgram& program = contents.serialized.parameters;
  for (const ParamId id : contents.model.free()) {
    add_signal(contents, flat.parameters[id].name, Role::parameter, flat.parameters[id].type, cells[id]);
  }
  for (const ParamId id : flat.parameters.ids()) {
    if (std::ranges::binary_search(contents.model.free(), id)) continue;
    std::uint32_t cell = cells[id];
    if (cell == UINT32_MAX) {
      cell = static_cast<std::uint32_t>(program.cells.size());
      program.cells.push_back(flat.parameter_values[id]);
    }
    add_signal(contents, flat.parameters[id].name, Role::calculated, flat.parameters[id].type, cell);
  }
}

}  // namespace

std::map<VarId, DiscreteId> open_inputs(FlatModel& flat) {
  std::map<VarId, DiscreteId> inputs;
  for (const EqId id : close_inputs(flat)) {
    const VarId variable = flat.graph[flat.equations[id].lhs].derivative().variable;
    inputs[variable] = add_outside_value(flat);
    // A sum keeps the input from being eliminated as an alias, which would hide a use of its derivative.
    flat.equations[id].rhs =
        flat.graph.apply(Op::add, flat.graph.discrete(inputs[variable]), flat.graph.discrete(add_outside_value(flat)));
    flat.discretes[inputs[variable]].variable = variable;
  }
  return inputs;
}

Contents gather_contents(ModelHandle& handle, const Settings& asked) {
  require_transient(handle.flat(), handle.definition());
  const runtime::RunSettings settings = run_settings(asked, handle.flat().settings);
  FlatModel flat = handle.flat().model;
  std::vector<bool> is_chosen(flat.variables.size());
  if (!asked.variables.empty()) {
    for (const VarId id : handle.columns(asked.variables)) is_chosen[index_of(id)] = true;
  }
  const std::map<VarId, DiscreteId> inputs = open_inputs(flat);

  Contents contents{compile_general(handle, flat, settings)};
  const Provenance provenance = contents.model.compiled().provenance();
  runtime::SerializedModel& serialized = contents.serialized;
  serialized.model = provenance.lowered.model;
  serialized.parameters = contents.model.parameters().program;
  serialized.parameters.apply(serialized.parameters.cells, serialized.model);
  serialized.free_count = static_cast<std::uint32_t>(contents.model.free().size());
  serialized.settings = settings;
  serialized.settings.output_grid.listed.clear();
  for (runtime::Slot slot = 0; slot < serialized.model.first_parameter(); ++slot) {
    serialized.slot_names.push_back(name_of_slot(provenance, slot).text);
  }
  for (const Assertion& assertion : provenance.flat.assertions)
    serialized.assertion_messages.push_back(assertion.message);

  serialized.signals.push_back({"time", Role::time});
  contents.origins.push_back(NameTree::root);
  add_parameters(contents, flat);
  for (const VarId id : flat.variables.ids()) {
    const Variable& variable = flat.variables[id];
    if (variable.role == VariableRole::internal) continue;
    if (const auto input = inputs.find(id); input != inputs.end()) {
      add_signal(contents, variable.name, Role::input, variable.type,
                 serialized.model.first_discrete() + index_of(input->second));
      continue;
    }
    const bool is_output = is_chosen[index_of(id)] || is_top_level(variable, VariableRole::output);
    const auto [slot, negated] = provenance.lowered.outputs[id];
    add_signal(contents, variable.name, is_output ? Role::output : Role::local, variable.type, slot, negated);
  }
  return contents;
}

}  // namespace couplet::exchange
