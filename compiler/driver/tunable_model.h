#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/driver/compiled_model.h"
#include "compiler/driver/trace_parameters.h"

namespace couplet {

/// One compilation that serves many values of some *free* parameters: all for which its premises hold.
/// It is immutable, like `CompiledModel`.
class TunableModel {
 public:
  /// Which parameter expressions must stay 0, or stay nonzero.
  enum class Premises : std::uint8_t {
    all_expressions,  ///< The safest, for a caller that can compile again.
    decisions,        ///< Only those that the structural passes have asked about.
  };

  /// The structural passes would exploit a coincidence, such as two equal gains that cancel. So this compiles for
  /// values that are perturbed from `centers`, which has one for each free parameter. A center of 0 stays 0.
  /// Fails if that does not compile, or does not serve the values that the parameters have in `flat`.
  static std::optional<TunableModel> compile_near(FlatModel flat, std::span<const ParamId> free,
                                                  std::span<const double> centers, Premises premises,
                                                  Diagnostics& diags);
  /// Compiles near the values in `flat`, or else for exactly those.
  static std::optional<TunableModel> compile(FlatModel flat, std::span<const ParamId> free, Diagnostics& diags);
  /// With no free parameter.
  explicit TunableModel(CompiledModel compiled) : TunableModel(std::move(compiled), {}, nullptr) {}

  [[nodiscard]] const CompiledModel& compiled() const { return compiled_; }
  [[nodiscard]] std::span<const ParamId> free() const { return free_; }
  /// Its cells hold the values of the flat model that was given, and not the perturbed ones.
  [[nodiscard]] const TracedParameters& parameters() const { return parameters_; }

  /// `values` has one for each free parameter.
  [[nodiscard]] bool serves(std::span<const double> values) const;
  /// For `CompiledModel::simulate`; it must serve the values. With none, it has those of `parameters`.
  [[nodiscard]] runtime::Model tuned(std::span<const double> values) const;
  /// The whole model with these values, its flat form included. It must serve them.
  [[nodiscard]] CompiledModel compiled_for(std::span<const double> values) const;

  /// Whether the run may have failed only because these very values are special, as where two make terms cancel.
  /// The caller should then compile for exactly these values.
  [[nodiscard]] static bool deserves_own_compilation(const RunResult& result, const runtime::RunSettings& settings) {
    return result.outcome != RunOutcome::finished && result.outcome != RunOutcome::interrupted &&
           result.time == settings.start;
  }

 private:
  TunableModel(CompiledModel compiled, std::span<const ParamId> free, const std::vector<ExprId>* decisions);
  /// Empty if a premise does not hold.
  [[nodiscard]] std::optional<std::vector<double>> cells_for(std::span<const double> values) const;

  CompiledModel compiled_;
  std::vector<ParamId> free_;
  TracedParameters parameters_;
};

}  // namespace couplet
