// margins, tune, discrete-time models, and their analyses. All numbers are closed forms.
#include <numbers>

#include "tests/cli/analysed_model.h"

namespace couplet::harness {
namespace {

using nlohmann::json;
using std::numbers::pi;

/// The plant 1 / (s + 1)^3 under a gain.
constexpr const char* lags = R"(component Lags
  parameter k::Real = 2
  gain = BlockComponents.Math.Gain(k = -k)
  plant = [BlockComponents.Continuous.FirstOrder(k = 1, T = 1) for i in 1:3]
relations
  for i in 1:3
    initial plant[i].y = 0
  end
  connect(gain.y, plant[1].u)
  connect(plant[1].y, plant[2].u)
  connect(plant[2].y, plant[3].u)
  connect(plant[3].y, gain.u)
  u: analysis_point(gain.y, plant[1].u)
  y: analysis_point(plant[3].y, gain.u)
end
analysis Closed
  extends DyadControlSystems.ClosedLoopAnalysis(measurement = ["y"], control_input = ["u"], wl = 1, wu = 10)
  model = Lags()
end
analysis Sensitive
  extends DyadControlSystems.ClosedLoopSensitivityAnalysis(analysis_points = ["y"])
  model = Lags()
end
analysis Tuned
  extends DyadControlSystems.PIDAutotuningAnalysis(
    measurement = "y", control_input = "u", Ts = 0.1, duration = 50, Ms = 5 / 3, ki_ub = 0, kd_ub = 0, filter_order = 1)
  model = Lags()
end
)";

json result_of(const Project& project, Words arguments) {
  arguments.insert(arguments.end(), {"-o", "result.json"});
  project.run(arguments);
  return json::parse(project.read("result.json"));
}

std::complex<double> root_in(const json& root) { return {root["real"].get<double>(), root["imaginary"].get<double>()}; }
double value_in(const json& margin) { return margin["value"].get<double>(); }

json first_margins(const Project& project, const Words& arguments) {
  return result_of(project, arguments)["margins"][0];
}

TEST_CASE("the margins and the four sensitivities of a loop") {
  const Project project;
  project.write("m.dyad", lags);
  const json found = result_of(project, {"margins", "m.dyad", "Lags"});
  for (const json& margins : found["margins"]) {
    CHECK(agrees(value_in(margins["gain_increase"]), 4));
    CHECK(agrees(value_in(margins["phase"]), 180 - 3 * std::atan(std::sqrt(std::cbrt(4) - 1)) * 180 / pi));
  }
  CHECK(agrees(value_in(found["peaks"][0][1]), 10.0 / 3));
  CHECK(agrees(value_in(found["peaks"][1][0]), 0.5));
  CHECK(agrees(root_in(found["poles"][2]), -1 - std::cbrt(2)));
  CHECK(project.run({"margins", "m.dyad", "Lags", "--set=k=9"}).out == Holds{"is not stable"});
  CHECK(project.run({"margins", "m.dyad", "Lags", "--open=y"}).err == Holds{"[no-loop]"});
  const Table step(project.run({"margins", "m.dyad", "Lags", "--step", "--duration=100", "-o", "-"}).out);
  CHECK(agrees(step.column("step(T(y))").back(), 2.0 / 3));
  CHECK(agrees(step.column("step(S(y/u))").back(), 1.0 / 3));
  project.run({"margins", "m.dyad", "Lags", "--point=v"}, {1, "unknown-signal"});
  project.run({"margins", "decay.dyad"}, {1, "unknown-signal"});
}

TEST_CASE("the analyses of DyadControlSystems") {
  const Project project;
  project.write("m.dyad", lags);
  const Table response(project.run({"run", "m.dyad", "Closed", "-o", "-"}).out);
  CHECK(response.column("frequency").size() == 300);
  CHECK(agrees(response.column("magnitude(L(u))").front(), std::sqrt(0.5)));
  CHECK(agrees(value_in(first_margins(project, {"run", "m.dyad", "Sensitive"})["sensitivity_peak"]), 5.0 / 3));
  const json reversed = first_margins(project, {"run", "m.dyad", "Closed", "--set=k=-2", "--set=pos_feedback=false"});
  CHECK(agrees(value_in(reversed["gain_increase"]), 4));
  // With no controller, the gain is 1.
  CHECK(agrees(value_in(first_margins(project, {"run", "m.dyad", "Closed", "--set=k=0"})["gain_increase"]), 8));
  CHECK(agrees(result_of(project, {"run", "m.dyad", "Tuned"})["parameters"]["kp"].get<double>(), 2, 1e-5));
  project.run({"run", "m.dyad", "Tuned", "--set=Ms=1"}, {1, "no-tuning"});
  project.run({"run", "m.dyad", "Tuned", "--set=kp_lb=5"}, {3, "no-tuning"});
}

TEST_CASE("a library may declare a list of names with any size") {
  const Project project;
  project.write("lib/Project.toml", "name = \"Lib\"\n");
  project.write("lib/dyad/a.dyad",
                "analysis A\n  extends TransientAnalysis(stop = 1)\n  model = M()\n"
                "  parameter names::String[1] = []\nend\ncomponent M\n  variable x::Real\nrelations\n  x = 1\nend\n");
  project.run({"check", "lib"});
}

TEST_CASE("tune opens the loop, and its flags bound the gains") {
  const Project project;
  project.write("m.dyad", lags);
  const Words tune{"tune", "m.dyad", "Lags", "--input=u", "--output=y", "--range=ki=0", "--range=kd=0"};
  Words words = tune;
  words.insert(words.end(), {"--duration=50", "--ms=9", "--mt=1.01", "--mks=3.33333333333"});
  CHECK(agrees(result_of(project, words)["parameters"]["kp"].get<double>(), 2, 1e-5));
  project.run(tune, {3, "no-tuning"});
  project.run({"tune", "m.dyad", "Lags"}, {2, "usage"});
  project.run({"tune", "m.dyad", "Lags", "--range=k=1"}, {2, "usage"});
}

TEST_CASE("linearize gives zeros, steps and a plant in discrete time") {
  AnalysedModel lead("x=0 y", "der(x) = u - 2 * x\ny = u + x", "u = RealInput()");
  const json found = lead.linearize({"--output=y", "--step", "--duration=1"});
  CHECK(found["version"] == 1);
  CHECK(agrees(root_in(found["zeros"][0]["zeros"][0]), -3));
  CHECK(agrees(found["step"]["channels"][0]["values"].back().get<double>(), 1.5 - std::exp(-2) / 2));
  const json sampled = lead.linearize({"--sample-time=0.5"});
  CHECK(sampled["version"] == 2);
  CHECK(agrees(sampled["B"][0][0].get<double>(), (1 - std::exp(-1)) / 2));
  CHECK(agrees(sampled["poles"][0]["frequency"].get<double>(), 2));
  lead.run({"linearize", "--discrete"}, {1, "no-period"});
  lead.run({"linearize", "--sample-time=0"}, {2, "usage"});
}

/// `law` gives the clocked `command` from `s.y`. The plant is a lag of 1 s, or with `leak` 0 an integrator.
std::string sampled_loop(const std::string& parts, const std::string& law) {
  return R"(component Loop
  parameter leak::Real = 0
  parameter through::Real = 0
  structural parameter offset::Real = 0
  s = DiscreteComponents.Sampler()
  clock = DiscreteComponents.PeriodicClock(dt = 0.1, offset = offset)
  h = DiscreteComponents.ZeroOrderHold()
  variable x::Real = initial 0
  variable u::Real
  variable y::Real
  variable e::Real
  variable command::Real
)" + parts +
         R"(
relations
  connect(s.y, clock.y)
  der(x) = u - leak * x
  y = x + through * u
  s.u = y
  e = s.y
  h.u = command
  u = h.y
  drive: analysis_point(h.y, u)
  measured: analysis_point(y, s.u)
  clocked: analysis_point(s.y, e)
)" + law +
         "\nend\n";
}

TEST_CASE("a sampled loop has the same margins at each point") {
  const Project project;
  project.write("m.dyad", sampled_loop("", "command = -5 * e"));
  // L = 0.5 / (z - 1).
  const double angle = 2 * std::asin(0.25);
  for (const std::string point : {"drive", "measured", "clocked", "*"}) {
    const json found = result_of(project, {"margins", "m.dyad", "--point", point});
    CHECK(agrees(found["sample_time"].get<double>(), 0.1));
    CHECK(agrees(root_in(found["poles"][0]), 0.5));
    for (const json& margins : found["margins"]) {
      CHECK(agrees(value_in(margins["gain_increase"]), 4));
      CHECK(agrees(margins["gain_increase"]["frequency"].get<double>(), 10 * pi));
      CHECK(agrees(value_in(margins["phase"]), 90 - angle * 90 / pi));
      CHECK(agrees(margins["phase"]["frequency"].get<double>(), 10 * angle));
      CHECK(agrees(value_in(margins["sensitivity_peak"]), 4.0 / 3));
    }
    // The sampler reads the command of the tick before: L = 0.5 / (z - 1) + 0.25 / z.
    const json direct = first_margins(project, {"margins", "m.dyad", "--point", point, "--set=through=0.05"});
    CHECK(agrees(value_in(direct["gain_increase"]), 2));
  }
  const json lag = result_of(project, {"linearize", "m.dyad", "--discrete", "--set=leak=1"});
  CHECK(lag["states"] == json{"x"});
  CHECK(agrees(root_in(lag["poles"][0]), std::exp(-0.1) - 5 * (1 - std::exp(-0.1))));
}

TEST_CASE("a delay of one tick counts, even before the clock has started") {
  const Project project;
  project.write("m.dyad", sampled_loop("d = DiscreteComponents.UnitDelay()", "d.u = -5 * e\ncommand = d.y"));
  // z^2 - z + 0.5 = 0, which reaches the unit circle at twice the gain.
  for (const std::string where : {"--set=offset=0", "--set=offset=1", "--at=0.25", "--steady"}) {
    const json poles = result_of(project, {"linearize", "m.dyad", "--discrete", where})["poles"];
    REQUIRE(poles.size() == 2);
    CHECK(agrees(root_in(poles[0]), {0.5, 0.5}));
    for (const json& margins : json(result_of(project, {"margins", "m.dyad", where})["margins"]))
      CHECK(agrees(value_in(margins["gain_increase"]), 2));
  }
}

TEST_CASE("a clocked block alone") {
  AnalysedModel delay("", "connect(u, d.u, c.y)\nconnect(d.y, y)",
                      "u = RealInput()\ny = RealOutput()\nd = DiscreteComponents.UnitDelay()\n"
                      "c = DiscreteComponents.PeriodicClock(dt = 0.5)");
  const json found = delay.linearize({"--discrete", "--step", "--duration=1"});
  CHECK(found["states"].size() == 1);
  CHECK(found["step"]["channels"][0]["values"] == json{0, 1, 1});
}

TEST_CASE("loops that are sampled in a `when`") {
  // A PI controller on an integrator: (z - 1)^2 + 0.5 (z - 1) + 0.1 z = 0.
  AnalysedModel pi_loop("x=0 sum=0 u=0", "der(x) = u\nwhen sample(0, 0.1)\nsum = pre(sum) - x\nu = sum - 5 * x\nend");
  const json found = pi_loop.linearize({"--discrete"});
  CHECK(found["states"] == json{"x", "sum"});
  CHECK(agrees(root_in(found["poles"][0]), {0.7, 0.1}));
  AnalysedModel reset("x=1", "der(x) = x\nwhen sample(0, 0.5)\nreinit(x, x / 4)\nend");
  CHECK(agrees(root_in(reset.linearize({"--discrete"})["poles"][0]), std::exp(0.5) / 4));
  AnalysedModel gated("x=1 u=0 n=0", "der(x) = u\nwhen sample(0, 0.1)\nn = pre(n) + 1\nu = n > 5 ? -x : -2 * x\nend");
  gated.linearize({"--discrete"});
  CHECK(gated.messages == Holds{"`n` as constant [discrete-held]"});
  AnalysedModel("x=1 u=0 n=0", "der(x) = u\nwhen sin(50 * time) > 0\nu = -x\nend\nwhen sample(0, 1)\nn = x\nend")
      .run({"linearize", "--discrete"}, {1, "sampled-part"});
}

TEST_CASE("of several clocks, those that matter give the period") {
  const Project project;
  const auto write = [&](const std::string& outer_period) {
    project.write("m.dyad", R"(component M
  variable x::Real = initial 0
  variable fast::Real = initial 0
  variable slow::Real = initial 0
  variable log::Real = initial 0
  variable u::Real
  variable r::Real
relations
  der(x) = u
  u = fast
  r = slow
  inner: analysis_point(fast, u)
  outer: analysis_point(slow, r)
  when sample(0, 0.1)
    fast = 5 * (r - x)
  end
  when sample(0, )" + outer_period +
                                R"()
    slow = -0.5 * x
  end
  when sample(0, 0.777777)
    log = x
  end
end
)");
  };
  write("0.2");
  // Over two ticks the inner loop is 0.75 / (z - 0.25).
  const json outer = result_of(project, {"margins", "m.dyad", "--point=outer"});
  CHECK(agrees(outer["sample_time"].get<double>(), 0.2));
  CHECK(agrees(root_in(outer["poles"][0]), 0.25 - 0.375));
  CHECK(agrees(value_in(outer["margins"][0]["gain_increase"]), 1.25 / 0.375));
  project.run({"margins", "m.dyad", "--point=inner"}, {1, "sampled-part"});
  CHECK(agrees(value_in(first_margins(project, {"margins", "m.dyad", "--open=outer"})["gain_increase"]), 4));
  write("0.1 * pi");
  project.run({"linearize", "m.dyad", "--discrete"}, {1, "no-period"});
}

TEST_CASE("the example's loop fails at the gain that its margin names") {
  const Project project;
  const std::string file = COUPLET_SOURCE_DIR "/examples/ball_on_platform.dyad";
  const json margin =
      first_margins(project, {"margins", file, "RollingBallOnPlatformLoop", "--steady"})["gain_decrease"];
  Words words{"linearize", file, "RollingBallOnPlatformLoop", "--set=x0=0"};
  for (const std::string gain : {"k_x=0.3", "k_theta=0.2", "k_x_dot=0.05", "k_theta_dot=0.02"})
    words.push_back("--set=" + gain + " * " + margin["value"].dump());
  const json poles = result_of(project, words)["poles"];
  const auto is_undamped = [&](const json& pole) {
    return agrees(root_in(pole), {0, margin["frequency"].get<double>()});
  };
  CHECK(std::count_if(poles.begin(), poles.end(), is_undamped) == 1);
}

}  // namespace
}  // namespace couplet::harness
