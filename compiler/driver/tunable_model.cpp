#include "compiler/driver/tunable_model.h"

#include <algorithm>
#include <cmath>

#include "compiler/driver/explain_run.h"

namespace couplet {
namespace {

/// Far above rounding, so that nothing cancels by chance, and too small to change which pivot is the best.
constexpr double relative_perturbation = 1e-4;

/// The sine makes the factors unrelated, so that no sum or ratio of several values is a round number.
double perturbed(double value, std::size_t index) {
  return value * (1 + relative_perturbation * (2 + std::sin(static_cast<double>(index + 1))));
}

std::vector<double> values_of(const FlatModel& flat, std::span<const ParamId> ids) {
  std::vector<double> values;
  values.reserve(ids.size());
  for (const ParamId id : ids) values.push_back(flat.parameter_values[id]);
  return values;
}

}  // namespace

TunableModel::TunableModel(CompiledModel compiled, std::span<const ParamId> free, const std::vector<ExprId>* decisions)
    : compiled_(std::move(compiled)),
      free_(free.begin(), free.end()),
      parameters_(trace_parameters(compiled_.flat(), compiled_.provenance().lowered, free, decisions)) {}

std::optional<TunableModel> TunableModel::compile_near(FlatModel flat, std::span<const ParamId> free,
                                                       std::span<const double> centers, Premises premises,
                                                       Diagnostics& diags) {
  const std::vector<double> values = values_of(flat, free);
  std::vector<double> shown(centers.begin(), centers.end());
  for (std::size_t k = 0; k < free.size(); ++k) {
    if (flat.parameters[free[k]].type == ValueType::real) shown[k] = perturbed(shown[k], k);
  }
  if (!assign_parameters(flat, free, shown)) return std::nullopt;
  std::vector<ExprId> recorded;
  std::vector<ExprId>* const decisions = premises == Premises::decisions ? &recorded : nullptr;
  std::optional<CompiledModel> compiled = CompiledModel::compile(std::move(flat), diags, decisions);
  if (!compiled) return std::nullopt;
  TunableModel model(std::move(*compiled), free, decisions);
  std::optional<std::vector<double>> cells = model.cells_for(values);
  if (!cells) return std::nullopt;
  model.parameters_.program.cells = std::move(*cells);
  return model;
}

std::optional<TunableModel> TunableModel::compile(FlatModel flat, std::span<const ParamId> free, Diagnostics& diags) {
  if (!free.empty()) {
    // A message about the perturbed model would show values that the user never gave.
    Diagnostics trial;
    auto model = compile_near(flat, free, values_of(flat, free), Premises::all_expressions, trial);
    if (model && trial.all().empty()) return model;
  }
  std::optional<CompiledModel> compiled = CompiledModel::compile(std::move(flat), diags);
  if (!compiled) return std::nullopt;
  return TunableModel(std::move(*compiled), free, nullptr);
}

std::optional<std::vector<double>> TunableModel::cells_for(std::span<const double> values) const {
  std::vector<double> cells = parameters_.program.cells;
  std::ranges::copy(values, cells.begin());
  if (parameters_.program.run(cells) != nullptr) return std::nullopt;
  return cells;
}

bool TunableModel::serves(std::span<const double> values) const { return cells_for(values).has_value(); }

runtime::Model TunableModel::tuned(std::span<const double> values) const {
  runtime::Model model = compiled_.provenance().lowered.model;
  parameters_.program.apply(cells_for(values).value(), model);
  return model;
}

CompiledModel TunableModel::compiled_for(std::span<const double> values) const {
  if (free_.empty()) return compiled_;
  return compiled_.with_numbers([&](FlatModel& flat, runtime::Model& model) {
    const std::vector<double> cells = cells_for(values).value();
    parameters_.program.apply(cells, model);
    for (std::size_t k = 0; k < free_.size(); ++k) flat.parameters[free_[k]].binding = flat.graph.constant(values[k]);
    for (const ParamId id : flat.parameters.ids()) {
      if (parameters_.cells[id] != UINT32_MAX) flat.parameter_values[id] = cells[parameters_.cells[id]];
    }
  });
}

}  // namespace couplet
