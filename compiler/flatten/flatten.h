#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/flatten/flat_model.h"
#include "compiler/library/workspace.h"
#include "compiler/support/diagnostics.h"

namespace couplet {

struct Drawing;

/// A modification from outside the model, as `--set NAME=EXPR` makes it. Of two for one name, the later wins.
struct Override {
  enum class Kind : std::uint8_t {
    parameter,      ///< The value of a parameter, structural or not.
    initial_value,  ///< The declared initial value of a variable, as a test case's `initial` gives it.
  };
  std::string name;        ///< At any depth: `k`, `loss[2].R`, `body.r[1]`.
  std::string expression;  ///< Read in the scope of the model (or of the analysis, for its own parameters).
  Kind kind = Kind::parameter;
};

/// Expands a component into scalar variables, parameters and equations, so that no later stage needs the syntax.
/// Its `draw` relations are read only if there is a `drawing` to fill.
///
/// Promises: every parameter has a finite value; guesses and nominals are invariant; the result does not refer to
///           the workspace. Whether the equations determine the variables is not checked.
/// Fails:    with one error for each faulty declaration or relation, however many instances it has.
/// Cost:     linear in the result. Bases are merged and names are resolved once for each definition.
[[nodiscard]] std::optional<FlatModel> flatten(Workspace& workspace, const Definition& component,
                                               std::span<const Override> overrides, Diagnostics& diags,
                                               Drawing* drawing = nullptr);

struct TransientSettings {
  double start = 0;
  double stop = 0;
  double abstol = 1e-6;
  double reltol = 1e-6;
  double saveat = 0;  ///< The interval between rows; 0 if the analysis asks for none.
  double dtmax = 0;   ///< 0 for no limit.
  std::vector<double> tstops;
  bool states_tolerance = false;  ///< Rather than leaving both at their defaults.
};

/// What an analysis asks for besides times and tolerances.
struct AnalysisRequest {
  enum class Kind : std::uint8_t { transient, steady_state, initialization, linear };
  Kind kind = Kind::transient;
  std::vector<std::string> parameters;  ///< The names of the analysis's own.
  bool follows_model = false;           ///< A setting depends on a parameter of the model.

  // Of a linear analysis. A frequency that is not above 0 is chosen from the poles.
  std::vector<std::string> inputs, outputs, loop_openings;
  double lowest_frequency = 0, highest_frequency = 0, frequency_count = 0;
};

struct TransientAnalysis {
  FlatModel model;
  TransientSettings settings;
  AnalysisRequest request;
};

/// Flattens the `model` of an analysis of one of the built-in kinds; any other analysis is an error.
/// An override names a parameter of the analysis or, failing that, of the model; `model.k` always means the model's.
[[nodiscard]] std::optional<TransientAnalysis> flatten_transient(Workspace& workspace, const Definition& analysis,
                                                                 std::span<const Override> overrides,
                                                                 Diagnostics& diags, Drawing* drawing = nullptr);

/// Checks a definition of any kind on its own, as far as it can be without a model around it: a parameter without a
/// value and an absent `outer` are no fault. A component that is not partial must also be balanced.
/// Returns whether it is free of errors. A problem that `diags` already holds is not reported again.
bool check_definition(Workspace& workspace, const Definition& definition, Diagnostics& diags);

/// The flat model in Dyad's syntax, for `flatten --stage equations`.
[[nodiscard]] std::string equations_text(const FlatModel& model);

}  // namespace couplet
