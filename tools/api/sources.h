#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/dyad/flatten.h"
#include "compiler/dyad/library/workspace.h"
#include "compiler/experiment/input_signals.h"

namespace couplet {

/// The source files and libraries of a request, with the values of `--set` and the diagnostics so far.
class Sources {
 public:
  /// The folders of `COUPLET_PATH` come after those of `places`. A `text` stands in for the file at the path.
  explicit Sources(WorkspaceOptions places, std::optional<std::string> text = {});
  Sources(const Sources&) = delete;
  Sources& operator=(const Sources&) = delete;

  /// Whether the path and the libraries could be opened. If not, the reason is in `diags`.
  [[nodiscard]] bool is_open() const { return workspace_.has_value(); }
  Workspace& workspace() { return *workspace_; }

  /// Flattens a component, or the model of an analysis, with the overrides. A component gets the default settings.
  std::optional<TransientAnalysis> flatten_model(const Definition& definition, Drawing* drawing = nullptr);
  /// The two steps of that: all but the signals, and the signals.
  std::optional<TransientAnalysis> flatten_undriven(const Definition& definition, Drawing* drawing = nullptr);
  [[nodiscard]] bool drive(TransientAnalysis& analysis);

  /// Keeps the signal, and returns the override that drives its input with it. Equal signals give equal overrides.
  [[nodiscard]] Override add_signal(InputSignal signal);
  /// Drops those that are in none of the `overrides`.
  void forget_unused_signals();

  /// The parser reads whole files, and so also warns of definitions that the model has no use for.
  [[nodiscard]] bool is_irrelevant(const Diagnostic& diagnostic) const {
    return diagnostic.code == "metric-prefix" && workspace_ && workspace_->is_unused(diagnostic.span);
  }

  SourceFiles files;
  Diagnostics diags;
  std::vector<Override> overrides;

 private:
  std::optional<TransientAnalysis> expand(const Definition& definition, std::span<const Override> modifications,
                                          Drawing* drawing);

  std::optional<Workspace> workspace_;
  std::map<std::string, InputSignal> signals_;  ///< By the expression that stands for each.
};

}  // namespace couplet
