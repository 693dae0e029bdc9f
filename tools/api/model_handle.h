#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/driver/compiled_model.h"
#include "include/couplet/error.h"
#include "tools/api/sources.h"

namespace couplet {

/// Thrown once the reason is among the diagnostics; its text holds their errors.
struct ReportedError : Error {
  using Error::Error;
};

/// The component or analysis that a command or a `Model` works on, with the steps that all of them need: flattening,
/// compiling and choosing columns. These throw `ReportedError`.
class ModelHandle {
 public:
  ModelHandle(Sources& sources, const Definition& definition) : sources_(sources), definition_(definition) {}

  [[nodiscard]] Sources& sources() const { return sources_; }
  [[nodiscard]] Diagnostics& diags() const { return sources_.diags; }
  [[nodiscard]] const Definition& definition() const { return definition_; }

  /// The flat model, with the sources' overrides. It is cached until `forget`.
  const TransientAnalysis& flat();
  /// Call it when the overrides have changed. `known` is the new flat model, if the caller has it already.
  void forget(std::optional<TransientAnalysis> known = {}) { flat_ = std::move(known); }

  [[nodiscard]] CompiledModel compile(FlatModel model);
  /// As `select_columns`.
  [[nodiscard]] std::vector<VarId> columns(std::span<const std::string> patterns);

  [[noreturn]] void fail(Error::Kind kind = Error::Kind::wrong_input) const;
  [[noreturn]] void fail(RunOutcome outcome) const;
  /// Adds an error at the model's name, and fails.
  [[noreturn]] void refuse(std::string_view code, std::string message, std::string advice = {});

  CompileStatistics compilation;  ///< Of the last request, for `--stats`.

 private:
  Sources& sources_;
  const Definition& definition_;
  std::optional<TransientAnalysis> flat_;
};

/// The diagnostics of one severity, as they would be printed.
[[nodiscard]] std::string diagnostics_text(const Sources& sources, Severity severity);

}  // namespace couplet
