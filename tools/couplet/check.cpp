#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>
#include <utility>

#include "compiler/driver/compiled_model.h"
#include "compiler/dyad/flatten.h"
#include "compiler/external/compile_external.h"
#include "compiler/flat/outside_signals.h"
#include "compiler/modelica/flatten.h"
#include "compiler/support/counted.h"
#include "tools/api/choose_model.h"
#include "tools/common/text.h"
#include "tools/couplet/session.h"
#include "tools/testing/test_case.h"

namespace couplet::cli {
namespace {

struct CheckOptions : Options {
  bool syntax_only = false;
};

/// Whether the error only says that the component needs a model around it.
bool asks_for_surroundings(const Diagnostic& diagnostic) {
  return diagnostic.code == "missing-value" || diagnostic.code == "missing-outer" || diagnostic.code == "missing-clock";
}

/// The parameters that C would compute get values that make no usual term vanish.
void make_up_results_of_c(FlatModel& model) {
  for (const ParamId id : model.parameters.ids()) {
    if (std::isnan(model.parameter_values[id]))
      model.parameter_values[id] = model.parameters[id].type == ValueType::real ? std::numbers::phi : 1;
  }
}

void check_as_model(Session& session, const Definition& definition, const Options& options) {
  const syntax::Definition& node = *definition.node;
  const bool is_analysis = node.kind == syntax::DefinitionKind::analysis;
  if (!is_analysis && node.kind != syntax::DefinitionKind::component) return;
  const bool meant_to_run = is_analysis || node.is_test || node.is_example || !options.overrides.empty();
  if (node.is_partial || node.is_external || (!meant_to_run && awaits_connections(session.workspace(), definition))) {
    return;
  }

  Diagnostics earlier = std::exchange(session.diags, {});
  std::optional<TransientAnalysis> analysis = session.flatten_model(definition);
  if (analysis && analysis->request.kind != AnalysisRequest::Kind::transient) close_inputs(analysis->model);
  if (analysis) make_up_results_of_c(analysis->model);
  if (analysis) check_structure(std::move(analysis->model), session.diags);
  const Diagnostics found = std::exchange(session.diags, std::move(earlier));
  for (const Diagnostic& diagnostic : found.all()) {
    if (!meant_to_run && asks_for_surroundings(diagnostic)) continue;
    Diagnostic& copy =
        diagnostic.severity == Severity::error ? session.diags.error({}, {}, {}) : session.diags.warning({}, {}, {});
    copy = diagnostic;
  }
}

void check_tests(Session& session, const Definition& definition) {
  for (const testing::TestCase& test : testing::read_test_cases(definition, session.files, session.diags)) {
    if (!test.fault.empty()) testing::report_fault(test, session.diags);
  }
}

/// A class that cannot run is checked through those that use it.
std::size_t check_modelica(Session& session, const Options& options) {
  const std::vector<const Definition*> definitions = session.definitions_asked_for();
  for (const Definition* definition : definitions) {
    if (definition->node->is_partial) continue;
    session.report();
    session.forget_diagnostics();
    std::optional<FlatModel> model = modelica::check_class(session.workspace().modelica(), definition->full_name(),
                                                           options.overrides, session.diags);
    if (model) make_up_results_of_c(*model);
    if (model) check_structure(std::move(*model), session.diags);
  }
  return definitions.size();
}

/// Returns how many were checked.
std::size_t check_definitions(Session& session, const Options& options) {
  if (session.workspace().is_modelica()) return check_modelica(session, options);
  // Reaching a limit takes seconds, and each definition that uses the large one would reach it again.
  constexpr int most_past_a_limit = 2;
  std::vector<const Definition*> definitions = session.definitions_asked_for();
  if (const Definition* oversized = first_oversized(session.workspace(), definitions)) definitions = {oversized};
  std::size_t checked = 0;
  for (int past_a_limit = 0; checked < definitions.size() && past_a_limit < most_past_a_limit; ++checked) {
    const Definition& definition = *definitions[checked];
    const std::size_t earlier = session.diags.all().size();
    const bool is_sound = check_definition(session.workspace(), definition, session.diags);
    const auto found = session.diags.all() | std::views::drop(earlier);
    // As a warning, this says that the component is checked through those that use it.
    const bool needs_users = std::ranges::count(found, "unbalanced-component", &Diagnostic::code) > 0;
    if (is_sound && !needs_users) check_as_model(session, definition, options);
    if (std::ranges::count(found, "limit", &Diagnostic::code) > 0) ++past_a_limit;
    check_tests(session, definition);
    session.report();
  }
  return checked;
}

ExitStatus check(const CheckOptions& options) {
  if (options.syntax_only && !options.name.empty())
    throw UsageError("--syntax-only parses whole files, and takes no NAME");
  if (!options.overrides.empty() && options.name.empty()) throw UsageError("`check` takes --set only with a NAME");
  external::forbid();
  Session session(options);
  if (!session.is_open()) return session.finish(ExitStatus::wrong_input);
  const std::string work = options.syntax_only
                               ? "Parsed " + counted(session.workspace().check_syntax(), "file")
                               : "Checked " + counted(check_definitions(session, options), "definition");
  session.statistics.lap("check");
  const ExitStatus status = session.finish();
  print(fmt::format("{}: {}, {}\n", work, counted(session.errors_reported(), "error"),
                    counted(session.warnings_reported(), "warning")));
  return status;
}

void declare(Flags& flags, CheckOptions& options) {
  add_model(flags, options, "The definition (default all)");
  flags.toggle("--syntax-only", options.syntax_only, "Only parse the files");
}

const Command check_command("check", "Report errors without running", declare, check);

}  // namespace
}  // namespace couplet::cli
