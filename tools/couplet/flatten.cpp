#include <fmt/core.h>

#include "compiler/driver/compiled_model.h"
#include "compiler/dyad/format/flat_source.h"
#include "compiler/flat/equations_text.h"
#include "tools/api/choose_model.h"
#include "tools/couplet/session.h"

namespace couplet::cli {
namespace {

enum class Stage : std::uint8_t { source, equations, reduced, llvm };

struct FlattenOptions : Options {
  Stage stage = Stage::equations;
};

Stage stage_named(const std::string& text) {
  if (text == "source") return Stage::source;
  if (text == "equations") return Stage::equations;
  if (text == "reduced") return Stage::reduced;
  if (text == "llvm") return Stage::llvm;
  throw UsageError(fmt::format("there is no stage `{}`", text), "the stages are source, equations, reduced and llvm");
}

std::optional<std::string> stage_text(Stage stage, FlatModel model, Diagnostics& diags) {
  if (stage == Stage::reduced) return reduced_text(std::move(model), diags);
  if (stage == Stage::llvm) return llvm_text(std::move(model), diags);
  return equations_text(model);
}

/// Unlike the other stages, this works for any definition, even a partial or unconnected one.
ExitStatus print_source(const FlattenOptions& options) {
  if (!options.overrides.empty()) throw UsageError("--set does not apply to the stage `source`");
  Session session(options);
  if (!session.is_open()) return session.finish(ExitStatus::wrong_input);
  session.require_dyad("--stage source");
  const std::vector<const Definition*> asked_for = session.definitions_asked_for();
  if (!session.report()) return session.finish(ExitStatus::wrong_input);
  const Definition* definition =
      asked_for.size() == 1 ? asked_for.front() : choose_model(session, options.name, Wanted::component_or_analysis);
  const std::optional<std::string> text =
      definition ? format::flat_source(session.workspace(), *definition, session.diags) : std::nullopt;
  if (!session.report() || !text) return session.finish(ExitStatus::wrong_input);
  print(*text);
  return session.finish();
}

ExitStatus print_stage(const FlattenOptions& options) {
  if (options.stage == Stage::source) return print_source(options);
  Session session(options);
  const Definition* definition = choose_model(session, options.name, Wanted::component_or_analysis);
  std::optional<TransientAnalysis> analysis = definition ? session.flatten_model(*definition) : std::nullopt;
  session.statistics.lap("read and flatten");
  if (!session.report() || !analysis) return session.finish(ExitStatus::wrong_input);
  session.statistics.add_count("variables", analysis->model.variables.size());
  session.statistics.add_count("equations", analysis->model.equations.size());

  const std::optional<std::string> text = stage_text(options.stage, std::move(analysis->model), session.diags);
  session.statistics.lap("make the stage");
  if (!session.report() || !text) return session.finish(ExitStatus::wrong_input);
  print(*text);
  return session.finish();
}

void declare(Flags& flags, FlattenOptions& options) {
  add_model(flags, options);
  flags.value("--stage", "S", "source, equations (default), reduced or llvm",
              [&](Text text) { options.stage = stage_named(text); });
}

const Command flatten_command("flatten", "Print a stage of the compilation", declare, print_stage);

}  // namespace
}  // namespace couplet::cli
