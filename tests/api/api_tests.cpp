// The public headers and the shared library, as a program that embeds Couplet sees them.
#include <couplet/co_simulation.h>
#include <couplet/control.h>
#include <couplet/fit.h>
#include <couplet/model.h>
#include <couplet/sensitivity.h>
#include <couplet/sweep.h>

#include <cmath>
#include <thread>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

const Settings tight{.rtol = 1e-9, .atol = 1e-10, .points = 3};

TEST_CASE("load, set, simulate and read") {
  const Project project;
  Model model(project.path("decay.dyad"));
  CHECK(model.variables() == Words{"x", "y[1]", "y[2]"});
  CHECK(model.parameters()["k"] == 2);
  for (const double k : {1.0, 3.0, 0.0, -1.0}) {
    model.set("k", k);
    const Result result = model.simulate(tight);
    CHECK(result.times == std::vector{0.0, 0.5, 1.0});
    CHECK(result["y[2]"].back() == near(2 * std::exp(-k)));
  }
  model.set("n", "1 + 2");
  model.unset("k");
  CHECK(model.simulate(tight)["y[3]"].back() == near(3 * std::exp(-2)));
  CHECK(model.initialize()["y[3]"] == 3);
  CHECK(model.steady()["x"] == near(0));
  CHECK(poles(model.linearize()).at(0).real() == near(-2));
}

TEST_CASE("sensitivities and a fit leave the model as it is, and can be cancelled") {
  const Project project;
  Model model(project.path("decay.dyad"));
  CHECK(sensitivities(model, {"k", "x.initial"}, tight).of("y[2]", "k").back() == near(-2 * std::exp(-2)));
  const std::string file = project.write("log.csv", "time,x\n1,1.5\n2,0.75\n");
  const FitSettings asked{.parameters = {{"k", 0, 5}, {"x.initial"}},
                          .experiments = {read_experiment(model, {.data = file}),
                                          {.times = {3, 0}, .measurements = {{"y[2]", {0.75, NAN}}}}},
                          .starts = 4};
  const FitResult result = fit(model, asked);
  CHECK(result["k"].value == near(std::log(2)));
  CHECK(result["x.initial"].value == near(3));
  CHECK(model.simulate(tight)["x"].back() == near(std::exp(-2)));
  model.on_progress([](double time) { return time < 0.5; });
  CHECK_THROWS_WITH_AS(std::ignore = fit(model, asked), doctest::Contains("cancelled"), Error);
}

TEST_CASE("a failure is an exception, after which the model still works") {
  const Project project;
  CHECK_THROWS_WITH_AS(Model(project.path("absent.dyad")), doctest::Contains("[cannot-read]"), Error);
  Model model(project.path("decay.dyad"));
  model.set("kk", 1);
  CHECK_THROWS_WITH_AS(std::ignore = model.simulate(), doctest::Contains("has no member `kk` [unknown-member]"), Error);
  model.unset("kk");
  CHECK_THROWS_WITH_AS(std::ignore = model.simulate({.rtol = -1}), doctest::Contains("rtol must be"), Error);
  CHECK_THROWS_WITH_AS(std::ignore = model.simulate(tight)["z"], doctest::Contains("`z`"), Error);
  CHECK(model.simulate(tight)["x"].back() == near(std::exp(-2)));
}

TEST_CASE("analyses compile once for all values of a parameter") {
  Model model = Model::from_text(R"(
component Lag
  parameter k::Real = 1
  parameter level::Real = 6 / k
  variable x::Real
relations
  initial x = 0
  der(x) = k * (level - x)
end)");
  std::size_t compilations = 0;
  for (const double k : {2.0, 3.0, 0.5}) {
    model.set("k", k);
    CHECK(model.parameters()["level"] == 6 / k);
    CHECK(model.steady()["x"] == near(6 / k));
    CHECK(model.linearize().a.at(0).at(0) == near(-k));
    CHECK(model.simulate(tight)["x"].back() == near(6 / k * (1 - std::exp(-k))));
    if (compilations == 0) compilations = model.compilations();
  }
  CHECK(model.compilations() == compilations);
  CHECK(compilations <= 3);
}

TEST_CASE("values that make terms cancel get a compilation of their own") {
  Model model = Model::from_text(R"(
component Cancelling
  parameter a::Real = 2
  variable x::Real
relations
  (a - 1) * der(x) = 4 - 2 * x
end)");
  model.set("a", 3);
  CHECK(model.linearize().a == Matrix{{-1}});
  model.set("a", 1);
  CHECK(model.linearize().states.empty());
  CHECK(model.simulate(tight)["x"].front() == near(2));
}

TEST_CASE("messages come in their parts") {
  Model model = Model::from_text("component M\n  variable x::Real\nrelations\n  der(x) = 1\nend\n");
  std::ignore = model.simulate();
  const Message warning = model.messages().at(0);
  CHECK(warning.severity == Message::Severity::warning);
  CHECK(warning.file == "<text>");
  CHECK(warning.line == 2);
  CHECK(warning.text == model.warnings());
  model.set("y", 1);
  try {
    std::ignore = model.simulate();
    FAIL("there is no `y`");
  } catch (const Error& error) {
    CHECK(error.messages().at(0).code == "unknown-member");
  }
}

TEST_CASE("a run can be cancelled, and leaves its rows") {
  const Project project;
  Model model(project.path("decay.dyad"));
  model.on_progress([](double time) { return time < 0.6; });
  CHECK_THROWS_WITH_AS(std::ignore = model.simulate(tight), "the run was cancelled", Error);
  CHECK(model.partial_result().times == std::vector{0.0, 0.5});
  CHECK_THROWS_WITH_AS(std::ignore = model.linearize({.time = 1}), "the run was cancelled", Error);
}

TEST_CASE("a sweep, and a run in steps") {
  Model model = Model::from_text(R"(
component Tank
  inflow = RealInput()
  parameter area::Real = 2
  variable level::Real
relations
  initial level = 0
  area * der(level) = inflow
end)");
  CoSimulation run(model, {.inputs = {{"inflow", 4}}});
  run.advance_to(1);
  run.set("inflow", -1);
  run.advance_to(3);
  CHECK(run.get("level") == near(1));

  model.set("inflow", 3);
  const SweepResult table = simulate_cases(model, {{{"area"}, {{"1", "3"}}}}, {{.variables = {"level"}}});
  CHECK(table.finals.at(0).at(0) == near(3));
  CHECK(table.finals.at(0).at(1) == near(1));
  CHECK(model.simulate()["level"].back() == near(1.5));
}

TEST_CASE("inputs, initial values and saved states") {
  const Project project;
  Model model = Model::from_text(
      "component Sum\n  u = RealInput()\n  variable x::Real = initial 0\nrelations\n  der(x) = u\nend\n");
  model.drive({"u", {0, 2}, {0, 2}});
  for (const double start : {1.0, 2.0, 5.0}) {
    model.set("x.initial", start);
    CHECK(model.simulate(tight)["x"].back() == near(start + 2));
  }
  CHECK(model.compilations() == 1);
  model.simulate({.stop = 1, .saves_state = true}).state->write(project.path("s.json"));

  const std::string log = project.write("u.csv", "t [ms];u\n0;3\n4000;3\n");
  CHECK(read_time_series(log).times == std::vector<double>{0, 4});
  CHECK(model.drive_from_file(log) == Words{"u"});
  const Result rest = model.simulate({.resume = SavedState::read(project.path("s.json"))});
  CHECK(rest.times.front() == 1);
  CHECK(rest["x"].back() == near(5.5 + 9));

  CHECK(model.initialize({.start = 4})["u"] == 3);
  CHECK_THROWS_AS((void)model.initialize({.start = 5}), Error);
  CHECK_THROWS_AS((void)SavedState::from_text("{}"), Error);
  model.drive({"u", {1, 0}, {0, 0}});
  CHECK_THROWS_AS((void)model.simulate(), Error);
  model.set("u", 1);
  CHECK(model.simulate(tight)["x"].back() == near(6));
}

TEST_CASE("different models work on different threads") {
  const Project project;
  std::vector<double> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::size_t k = 0; k < results.size(); ++k) {
      threads.emplace_back([&, k] {
        Model model(project.path("decay.dyad"));
        model.set("k", static_cast<double>(k));
        results[k] = model.simulate(tight)["x"].back();
      });
    }
  }
  for (std::size_t k = 0; k < results.size(); ++k) CHECK(results[k] == near(std::exp(-static_cast<double>(k))));
}

TEST_CASE("a trimmed loop, its margins and a controller for it") {
  const Project project;
  project.write("m.dyad", R"(component M
  parameter r::Real = 1
  variable x::Real = initial 1
  variable command::Real
  variable u::Real
relations
  command = 2 * (r - x)
  u = command
  drive: analysis_point(command, u)
  der(x) = u + x^2 / 2
end
)");
  Model model(project.path("m.dyad"));
  for (const double x : {1.0, 0.5}) {
    // The plant is 1 / (s - x).
    const Trim trim{{{"x", x}}, {"r"}};
    CHECK(model.steady({.trim = trim})["r"] == near(x - x * x / 4));
    const LinearModel loop = model.linearize({.trim = trim, .loops = {"drive"}});
    CHECK(margins(loop).gain_decrease.value == near(x / 2));
    CHECK(step_response(analyze_loop(loop).complementary, {50}).channels[0].values.back() == near(2 / (2 - x)));
    CHECK(zeros(discretized(loop, 0.1)).empty());
    CHECK(tune_pid(loop, {.mks = 50, .kd = {0, 0}}).noise_peak.value <= 50);
  }
}

}  // namespace
}  // namespace couplet::harness
