#pragma once

#include <memory>
#include <optional>
#include <span>

#include "compiler/driver/compiled_model.h"
#include "compiler/sensitivity/derivatives.h"
#include "runtime/tangents/sensitivity_run.h"

namespace couplet {

/// A compilation that gives the derivatives by some Real parameters, and serves many values of them. It is immutable,
/// like `CompiledModel`, and copies share it.
class DifferentiableModel {
 public:
  /// It serves at least the values that the parameters have in `flat`.
  static std::optional<DifferentiableModel> compile(const FlatModel& flat, std::span<const ParamId> parameters,
                                                    Corners corners, Diagnostics& diags);

  /// `values` has one for each parameter.
  [[nodiscard]] bool serves(std::span<const double> values) const;
  /// `sizes` has a typical size for each parameter; without them the run has no derivatives.
  [[nodiscard]] runtime::SensitivityReport simulate(std::span<const double> values, std::span<const double> sizes,
                                                    const runtime::RunSettings& settings,
                                                    std::span<const VarId> columns,
                                                    const runtime::SensitivityObserver& observer) const;

  /// Reports the failure or the refusal of a run, if it had one.
  RunOutcome explain(const runtime::SensitivityReport& report, Diagnostics& diags) const;
  void explain(const runtime::RunDiagnostic& warning, Diagnostics& diags) const;
  [[nodiscard]] const CompiledModel& compiled() const;

 private:
  struct Parts;
  explicit DifferentiableModel(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}
  std::shared_ptr<const Parts> parts_;
};

}  // namespace couplet
