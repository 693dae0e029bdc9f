#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/driver/compiled_model.h"
#include "include/couplet/error.h"
#include "tools/api/compilation_cache.h"
#include "tools/api/free_parameters.h"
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
  /// A handle for `many_requests` keeps its flattening and its compilations, for other values of the parameters too.
  enum class Use : std::uint8_t { one_request, many_requests };

  ModelHandle(Sources& sources, const Definition& definition, Use use = Use::one_request)
      : sources_(sources), definition_(definition), use_(use) {}

  /// Forgets the diagnostics, if they are those of an earlier request.
  void begin_request();

  [[nodiscard]] Sources& sources() const { return sources_; }
  [[nodiscard]] Diagnostics& diags() const { return sources_.diags; }
  [[nodiscard]] const Definition& definition() const { return definition_; }

  /// The flat model, with the sources' overrides. It is cached until `forget`.
  const TransientAnalysis& flat();
  /// Call it when the overrides have changed. `known` is the new flat model, if the caller has it already.
  void forget(std::optional<TransientAnalysis> known = {});

  [[nodiscard]] CompiledModel compile(FlatModel model);
  /// The compilation of `flat()` as it is. It is cached until `forget`.
  [[nodiscard]] CompiledModel compiled();
  /// Carries out a request. A compilation that serves many values of the parameters fails where these very values are
  /// special, as where two make terms cancel. So if the request fails with one, it is repeated with one of its own,
  /// unless `is_worth_repeating` says no.
  void carry_out(const std::function<void()>& request, const std::function<bool()>& is_worth_repeating = {});
  [[nodiscard]] std::size_t compilations() const { return own_compilations_ + cache_.misses(); }
  /// As `select_columns`.
  [[nodiscard]] std::vector<VarId> columns(std::span<const std::string> patterns);

  /// Tells `progress` the time, and throws an `Error` of the kind `cancelled` if that says to stop.
  void report_progress(double time) const {
    if (progress && !progress(time)) fail(RunOutcome::interrupted);
  }

  [[noreturn]] void fail(Error::Kind kind = Error::Kind::wrong_input) const;
  [[noreturn]] void fail(RunOutcome outcome) const;
  /// Adds an error at the model's name, and fails.
  [[noreturn]] void refuse(std::string_view code, std::string message, std::string advice = {});

  CompileStatistics compilation;              ///< Of the last request, for `--stats`.
  std::function<bool(double time)> progress;  ///< As for `Model::on_progress`; may be empty.

 private:
  void flatten_anew();

  Sources& sources_;
  const Definition& definition_;
  Use use_;
  std::optional<TransientAnalysis> flat_;
  std::optional<CompiledModel> compiled_;
  std::size_t own_compilations_ = 0;

  // For many requests.
  std::optional<Flattening> flattening_;
  Diagnostics flattening_errors_;
  CompilationCache cache_;
  bool bypasses_cache_ = false;
};

}  // namespace couplet
