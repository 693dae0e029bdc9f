#include "tools/linear_results/pages.h"

#include "tools/report/linear_page.h"

namespace couplet::linear_results {
namespace {

using report::LinearView;

/// About one for each pixel.
constexpr std::size_t plotted_times = 801;

LinearView view_of(std::string title, const LinearModel& system, Roots poles, std::optional<double> duration) {
  LinearView view{std::move(title), &system, std::move(poles), all_zeros(system)};
  if (!view.zeros.empty()) view.step = step_response(system, {duration, plotted_times});
  return view;
}

/// The gain is that of the open loop, and the rest that of the closed one, which has the same zeros.
LinearView loop_view(const LinearModel& loop, std::optional<double> duration) {
  const LoopAnalysis alone = analyze_loop(loop);
  LinearView view = view_of("Loop at " + loop.inputs[0], alone.complementary, poles(alone.complementary), duration);
  view.system = &loop;
  view.loop = {poles(loop), alone.margins[0].sensitivity_peak.value};
  return view;
}

}  // namespace

std::string linear_html(const FlatModel& model, const LinearModel& system, const Roots& poles,
                        std::optional<double> duration) {
  return report::linear_page(model, {view_of("Linear model", system, poles, duration)}, {});
}

std::string loop_html(const FlatModel& model, const LoopAnalysis& loops, std::optional<double> duration) {
  std::vector<LinearView> views;
  std::vector<TextTable> tables;
  for (std::size_t point = 0; point < loops.loops.size(); ++point) {
    if (!has_loop(loops.loops[point])) continue;
    views.push_back(loop_view(loops.loops[point], duration));
    tables.push_back(margins_table(loops.margins[point]));
  }
  if (TextTable peaks = peaks_table(loops); !peaks.empty()) tables.push_back(std::move(peaks));
  const Roots closed_poles = poles(loops.sensitivity);
  views.push_back(view_of("Sensitivity S", loops.sensitivity, closed_poles, duration));
  views.push_back(view_of("Complementary sensitivity T", loops.complementary, closed_poles, duration));
  return report::linear_page(model, views, tables);
}

std::string tuning_html(const FlatModel& model, const PidTuning& tuning, const PidSettings& settings,
                        std::optional<double> duration) {
  const LinearModel sensitivity = analyze_loop(tuning.loop).sensitivity;
  return report::linear_page(model,
                             {loop_view(tuning.loop, duration),
                              view_of("Closed loop", tuning.closed_loop, poles(tuning.closed_loop), duration),
                              view_of("Sensitivity S", sensitivity, poles(sensitivity), duration),
                              view_of("Controller K", tuning.controller, poles(tuning.controller), duration)},
                             {tuning_table(tuning, settings), margins_table(tuning.margins)});
}

}  // namespace couplet::linear_results
