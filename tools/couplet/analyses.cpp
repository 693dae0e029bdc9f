#include "tools/couplet/analyses.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/counted.h"
#include "runtime/results/output_file.h"
#include "tools/api/choose_model.h"
#include "tools/common/text.h"
#include "tools/couplet/linear_command.h"
#include "tools/fit/calibration.h"

namespace couplet::cli {

ExitStatus with_model(const Options& options, const std::function<void(Session&, ModelHandle&)>& request) {
  Session session(options);
  const Definition* definition = choose_model(session, options.name, Wanted::component_or_analysis);
  if (definition == nullptr) return session.finish(ExitStatus::wrong_input);
  ModelHandle handle(session, *definition);
  return carry_out(session, handle, request);
}

ExitStatus carry_out(Session& session, ModelHandle& handle,
                     const std::function<void(Session&, ModelHandle&)>& request) {
  try {
    request(session, handle);
  } catch (const ReportedError& error) {
    return session.finish(static_cast<ExitStatus>(error.kind()));
  }
  for (const auto& [name, size] : handle.compilation.sizes) session.statistics.add_count(name, size);
  return session.finish();
}

void require_clean(Session& session, ModelHandle& handle, const std::vector<std::string>& targets) {
  for (const std::string& target : targets) session.refuse_overwriting_input(target);
  if (!session.report()) handle.fail();
}

bool writes_to_output(const std::vector<std::string>& targets) {
  return std::ranges::any_of(targets, [](const std::string& target) { return runtime::same_target(target, "-"); });
}

std::string values_text(const FlatModel& model, std::span<const std::string> names, std::span<const double> values) {
  std::size_t width = 0;
  for (const std::string& name : names) width = std::max(width, name.size());
  std::string text;
  for (std::size_t k = 0; k < names.size(); ++k)
    text += fmt::format("  {:<{}}  {: .6g}\n", names[k], width, values[k] + 0.0);
  const std::size_t count =
      model.variables.size() - std::ranges::count(model.variables, VariableRole::internal, &Variable::role);
  if (names.size() < count) {
    text += fmt::format("Shown: {} of {}. Choose others with --var, or write them all with -o FILE.csv.\n",
                        names.size(), counted(count, "variable"));
  }
  return text;
}

void report_analysis(Session& session, ModelHandle& handle, const RunOptions& options) {
  using Kind = AnalysisRequest::Kind;
  const Kind kind = handle.flat().request.kind;
  const auto refuse = [&](bool is_given, std::string_view flags) {
    if (is_given) throw UsageError(fmt::format("`{}` takes no {}", handle.definition().full_name(), flags));
  };
  if (kind == Kind::calibration) {
    refuse(options.points || !options.times.empty() || !options.variables.empty(),
           "--points, --times or --var: its data decide");
    FitSettings settings = fitting::calibration_settings(handle, options.start, options.stop);
    if (options.rtol) settings.rtol = options.rtol;
    if (options.atol) settings.atol = options.atol;
    report_fit(session, handle, settings, options.outputs);
    return;
  }
  refuse(options.stop || options.points || !options.times.empty(), "--stop, --points or --times: it is not transient");
  if (kind == Kind::steady_state) {
    report_steady_state(session, handle, options, {});
  } else if (kind == Kind::initialization) {
    report_initial_point(session, handle, options);
  } else {
    refuse(!options.variables.empty(), "--var: it names its outputs itself");
    const auto report = kind == Kind::closed_loop  ? report_margins
                        : kind == Kind::pid_tuning ? report_tuning_analysis
                                                   : report_linear_model;
    report(session, handle, {options});
  }
}

}  // namespace couplet::cli
