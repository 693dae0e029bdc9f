#include "runtime/core/diagnostic.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// The input that makes the row's target not finite. An input of an inactive branch has no effect, and is passed over.
Slot faulty_input(const Model& model, std::vector<double>& values, Row row) {
  Slot faulty = no_slot;
  const Slot target = model.program.target(row);
  const double result = values[target];
  for (const Slot input : model.program.inputs(row)) {
    if (std::isfinite(values[input])) continue;
    // The inputs are given finite values one by one, and the one that makes the row finite is to blame.
    values[input] = 1;
    faulty = input;
    model.program.evaluate(row, values.data());
    if (std::isfinite(values[target])) break;
  }
  values[target] = result;
  return faulty;
}

}  // namespace

RunDiagnostic diagnostic_about(RunDiagnostic::Kind kind, const Model& model, const std::vector<double>& values,
                               const std::vector<Slot>& slots) {
  RunDiagnostic diagnostic{kind, values[model.time_slot()]};
  for (const Slot slot : slots) diagnostic.variables.push_back({slot, values[slot]});
  return diagnostic;
}

RunDiagnostic contact_fault(RunDiagnostic::Kind kind, const Model& model, const std::vector<double>& values,
                            std::uint32_t contact) {
  RunDiagnostic diagnostic =
      diagnostic_about(kind, model, values, {model.contacts[contact].gap, model.contacts[contact].force});
  diagnostic.equations.push_back({{EquationRef::Kind::contact, contact}});
  return diagnostic;
}

RunDiagnostic trace_not_finite(const Model& model, const std::vector<double>& values, Slot slot) {
  std::vector<double> trial = values;
  while (model.is_target(slot)) {
    const Row row = model.row_of(slot);
    const Slot input = faulty_input(model, trial, row);
    if (input == no_slot) break;
    for (const Slot other : model.program.inputs(row)) trial[other] = values[other];
    slot = input;
  }
  RunDiagnostic diagnostic{RunDiagnostic::Kind::not_finite, values[model.time_slot()], {{slot, values[slot]}}};
  if (model.is_target(slot)) {
    diagnostic.equations.push_back({{EquationRef::Kind::row, model.row_of(slot)}});
    for (const Slot input : model.program.inputs(model.row_of(slot))) {
      diagnostic.variables.push_back({input, values[input]});
    }
  }
  return diagnostic;
}

}  // namespace couplet::runtime
