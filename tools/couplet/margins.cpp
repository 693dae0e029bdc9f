#include <fmt/core.h>

#include <algorithm>

#include "compiler/structure/explain/model_wording.h"
#include "tools/api/linear_signals.h"
#include "tools/couplet/linear_command.h"
#include "tools/linear_results/pages.h"

namespace couplet::cli {
namespace {

void declare_margins(Flags& flags, LinearOptions& options) {
  add_model(flags, options);
  flags.value("--point", "POINT",
              "An analysis point at which to break the loop; repeats (default all that are not open)",
              [&](Text text) { options.signals.loops.push_back(text); });
  add_operating_point(flags, options);
  add_linear_outputs(flags, options);
}

ExitStatus run_margins(const LinearOptions& options) {
  return with_model(options, [&](Session& session, ModelHandle& handle) { report_margins(session, handle, options); });
}

const Command margins_command("margins", "Find the margins and the sensitivities of a feedback loop", declare_margins,
                              run_margins);

void choose_all_points(ModelHandle& handle, LinearSettings& settings) {
  const TransientAnalysis& analysis = handle.flat();
  const std::vector<std::string>& open = settings.openings.empty() ? analysis.request.loop_openings : settings.openings;
  for (const AnalysisPoint& point : analysis.model.analysis_points) {
    std::string name = analysis.model.names.text(point.name);
    const auto names_it = [&](const std::string& pattern) { return is_signal_named(name, pattern); };
    if (std::ranges::none_of(open, names_it)) settings.loops.push_back(std::move(name));
  }
  if (!settings.loops.empty()) return;
  handle.refuse("unknown-signal",
                fmt::format("`{}` has no analysis point at which to break its loop", analysis.model.name),
                "mark a signal with `name: analysis_point(output, input)`, beside its `connect`");
}

}  // namespace

void report_margins(Session& session, ModelHandle& handle, const LinearOptions& options) {
  LinearOptions asked = options;
  if (asked.signals.loops.empty() && handle.flat().request.kind != AnalysisRequest::Kind::closed_loop)
    choose_all_points(handle, asked.signals);
  LinearCommand request(session, handle, std::move(asked));
  const LoopAnalysis loops = analyze_loop(request.linearize());
  if (std::ranges::none_of(loops.loops, linear_results::has_loop)) {
    handle.diags()
        .warning("no-loop", handle.flat().model.definition,
                 fmt::format("no loop passes through {} at this point", quoted(loops.sensitivity.inputs)))
        .help("if the controller is at a limit here, give `couplet margins` another point with --steady or --at");
  }
  const std::vector<linear_results::NamedSystem> closed{{"S", &loops.sensitivity}, {"T", &loops.complementary}};
  std::vector<linear_results::NamedSystem> all = closed;
  for (const LinearModel& loop : loops.loops) all.push_back({"L", &loop});
  request.finish({[&](auto place) { return linear_results::loop_summary(loops, place); },
                  [&](auto step) { return linear_results::loop_json(loops, step); },
                  [&](auto& model, auto duration) { return linear_results::loop_html(model, loops, duration); }, all,
                  closed});
}

}  // namespace couplet::cli
