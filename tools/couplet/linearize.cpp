#include "tools/couplet/linear_command.h"
#include "tools/linear_results/pages.h"

namespace couplet::cli {
namespace {

void declare_linearize(Flags& flags, LinearOptions& options) {
  LinearSettings& signals = options.signals;
  add_model(flags, options);
  flags.value("--input", "NAME", "A top-level input or an analysis point; repeats (default the top-level inputs)",
              [&](Text text) { signals.inputs.push_back(text); });
  flags.value("--output", "NAME",
              "A variable or an analysis point; repeats (default the top-level outputs, or the states)",
              [&](Text text) { signals.outputs.push_back(text); });
  flags.value("--state", "NAME", "A variable, or der(NAME), to be the next state; repeats",
              [&](Text text) { signals.states.push_back(text); });
  add_operating_point(flags, options);
  flags.toggle("--discrete", signals.discrete, "Give a sampled model from one tick of its clocks to the next");
  flags.value("--sample-time", "T", "Give a continuous plant in discrete time, with its inputs held for this long",
              [&](Text text) { signals.sample_time = number("--sample-time", text); });
  add_linear_outputs(flags, options);
}

ExitStatus run_linearize(const LinearOptions& options) {
  return with_model(options,
                    [&](Session& session, ModelHandle& handle) { report_linear_model(session, handle, options); });
}

const Command linearize_command("linearize", "Find A, B, C, D, the poles and zeros, and the responses",
                                declare_linearize, run_linearize);

}  // namespace

void report_linear_model(Session& session, ModelHandle& handle, const LinearOptions& options) {
  LinearCommand request(session, handle, options);
  const LinearModel system = request.linearize();
  const linear_results::Roots all_poles = poles(system);
  request.finish(
      {[&](auto place) { return linear_results::linear_summary(system, all_poles, place); },
       [&](auto step) { return linear_results::linear_json(system, all_poles, step); },
       [&](auto& model, auto duration) { return linear_results::linear_html(model, system, all_poles, duration); },
       {{"", &system}},
       {{"", &system}}});
}

}  // namespace couplet::cli
