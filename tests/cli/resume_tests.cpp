// Saving the state of a run, and going on from it.

#include <algorithm>
#include <cmath>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

std::string in_source(const std::string& path) { return COUPLET_SOURCE_DIR "/" + path; }

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Breaks the run at each of the `pauses`, and holds the last part against an unbroken run: each value must be within
/// `share` of its variable's range, and some must have moved.
void check_resumed(const Words& model, const Words& pauses, const std::string& times, double share) {
  const Project project;
  Words from;
  for (const std::string& pause : pauses) {
    project.run(joined(joined(model, from), {"--stop", pause, "--save-state=s.json"}));
    from = {"--resume=s.json"};
  }
  const Words rows{"--times", times, "--stop", times.substr(times.rfind(':') + 1), "-o", "-"};
  const Table whole(project.run(joined(model, rows)).out);
  const Table resumed(project.run(joined(joined(model, from), rows)).out);
  REQUIRE(resumed.names == whole.names);
  for (std::size_t k = 0; k < whole.names.size(); ++k) {
    const auto [low, high] = std::ranges::minmax(whole.columns[k]);
    double worst = 0;
    for (std::size_t row = 0; row < whole.columns[k].size(); ++row)
      worst = std::max(worst, std::abs(resumed.columns[k][row] - whole.columns[k][row]));
    CAPTURE(whole.names[k]);
    CHECK(high > low);
    CHECK(worst <= share * (high - low));
  }
}

TEST_CASE("the jack goes on as if it had not been stopped") {
  check_resumed({"simulate", in_source("examples/jack_in_cup.dyad"), "--var=x2", "--var=y2", "--var=w2", "--var=theta1",
                 "--var=impacts"},
                {"1"}, "1:0.01:2", 1e-3);
}

TEST_CASE("a drive goes on as if it had not been stopped, on a tick of its clocks and between two") {
  check_resumed({"simulate", in_source("tools/benchmarks/models/Drive"), "HBridgeDrive", "--var=coil.i", "--var=load.w",
                 "--var=rotor.w", "--var=h_d.y", "--var=copper.T"},
                {"0.01", "0.02037"}, "0.02037:0.00021:0.04137", 1e-3);
}

// Closed forms: by the method of steps x = 1 - t + (t - 1)^2 / 2 - (t - 2)^3 / 6 from t = 2 to 3; the echo steps
// at 2.25; and the slider stays at 0 from t = 1, while its own force is too weak to move it.
constexpr const char* memory_model = R"(component Memory
  parameter lag::Real = 1
  parameter period::Real = 0.1
  parameter gain::Real = 0
  variable x::Real = initial 1
  variable echo::Real = delay(time < 0.75 ? 0 : 1, 1.5)
  variable slider::Real = initial 1
  variable pushed::Real = initial 0
  discrete variable ticks::Integer = initial 0
  discrete variable walk::Real = initial 0
  discrete variable alarms::Integer = initial 0
relations
  der(x) = -delay(x, lag)
  der(slider) = (slider > 0 ? -1 : 1) + (time > 1 ? sin(time) / 2 : 0)
  der(pushed) = gain
  when sample(0, period)
    ticks = pre(ticks) + 1
    walk = pre(walk) + uniform_noise(7, ticks)
  end
  when gain + time > 0.5 or gain > 1
    alarms = pre(alarms) + 1
  end
end
)";

TEST_CASE("delays, clocks, noise and a sliding motion survive a pause") {
  const Project project;
  project.write("m.dyad", memory_model);
  const Words rows{"simulate", "m.dyad", "--times=2.2,2.3,3", "-o", "-"};
  const Table whole(project.run(rows).out);
  for (const std::string pause : {"0", "0.3", "0.75", "1.55", "2.2"}) {
    CAPTURE(pause);
    project.run({"simulate", "m.dyad", "--stop", pause, "--save-state=s.json"});
    const Table table(project.run(joined(rows, {"--resume=s.json"})).out);
    CHECK(table.column("x")[2] == doctest::Approx(-1.0 / 6).epsilon(1e-4));
    CHECK(table.column("echo") == std::vector<double>{0, 1, 1});
    CHECK(std::abs(table.column("slider")[2]) < 1e-3);
    CHECK(table.column("ticks")[2] == 31);
    CHECK(table.column("alarms")[2] == 1);
    CHECK(table.column("walk") == whole.column("walk"));
  }
}

// Closed form: the heater is on for a quarter of the time at 18 W, and for half of it at 36 W. Its mean current is that
// share of 6 A, though the power is not linear in the voltage.
TEST_CASE("a sliding motion keeps its blend of the branches") {
  const Project project;
  project.write("m.dyad", R"(component Heater
  parameter loss::Real = 18
  parameter wanted::Real = 20
  variable T::Real = initial 20
  variable V::Real = T < wanted ? 12 : 0
  variable charge::Real = initial 0
relations
  10 * der(T) = V^2 / 2 - loss
  der(charge) = V / 2
end
)");
  project.run({"simulate", "m.dyad", "--stop=50", "--save-state=s.json"});
  const auto charge = [&](const std::string& change) {
    const Words command{"simulate", "m.dyad", "--resume=s.json", "--times=100", "--set", change, "-o", "-"};
    return doctest::Approx(Table(project.run(command).out).column("charge")[0]).epsilon(1e-3);
  };
  CHECK(charge("loss=18") == 150);
  CHECK(charge("loss=36") == 225);
  CHECK(charge("wanted=2") == 135);  // it cools for 10 s
}

TEST_CASE("a run goes on with other parameters, and so does each case of a sweep") {
  const Project project;
  project.write("m.dyad", memory_model);
  project.run({"simulate", "m.dyad", "--stop=0.25", "--save-state=s.json"});
  const Outcome outcome = project.run({"simulate", "m.dyad", "--resume=s.json", "--set=gain=2", "--set=period=0.02",
                                       "--times=0.25,0.35", "--stop=0.35", "-o", "-"});
  CHECK(outcome.err == Holds{"`gain` from 0 to 2"});
  const Table table(outcome.out);
  CHECK(table.column("pushed")[1] == near(0.2));
  CHECK(table.column("alarms")[0] == 1);
  CHECK(table.column("ticks") == std::vector<double>{3, 8});

  const Table swept(
      project.run({"sweep", "m.dyad", "--resume=s.json", "--vary=gain=4,8", "--times=1", "--trajectories=-"}).out);
  CHECK(swept.column("pushed")[0] == near(3));
  CHECK(swept.column("pushed")[1] == near(6));
}

TEST_CASE("a run goes on after a `terminate`, and with the next day's log") {
  const Project project;
  project.write("m.dyad", R"(component Fill
  u = RealInput()
  variable x::Real = initial 0
relations
  der(x) = u
  when x > 3
    terminate("full")
  end
end
)");
  project.write("first.csv", "time,u\n2024-01-31 23:59:50,1\n2024-02-01 00:00:00,1\n");
  project.write("second.csv", "time,u\n2024-02-01 00:00:00,2\n2024-02-01 00:00:05,2\n");
  project.run({"simulate", "m.dyad", "--input=first.csv", "--save-state=s.json"});
  const Table rest =
      project.table({"simulate", "m.dyad", "--input=first.csv", "--resume=s.json", "--save-state=s.json"});
  CHECK(rest.column("time")[0] == near(3));
  const Table next = project.table({"simulate", "m.dyad", "--input=second.csv", "--resume=s.json"});
  CHECK(next.column("time").back() == 15);
  CHECK(next.column("x").back() == near(20));
}

TEST_CASE("a state that does not fit is refused") {
  const Project project;
  project.write("m.dyad", memory_model);
  project.run({"simulate", "m.dyad", "--stop=2", "--save-state=s.json"});
  const std::string saved = project.read("s.json");
  const Words resume{"simulate", "m.dyad", "--resume=s.json", "--stop=3"};
  CHECK(project.run(joined(resume, {"--set=lag=1.5"}), {1, "state-mismatch"}).err == Holds{"longer history"});
  CHECK(project.run(joined(resume, {"--set=x.initial=2"})).err == Holds{"`x.initial` has no effect"});
  project.run(joined(resume, {"--start=0"}), wrong_usage);
  project.run(joined(resume, {"-o", "s.json"}), wrong_usage);
  project.run({"simulate", "decay.dyad", "--resume=s.json", "--stop=3"}, {1, "state-mismatch"});
  std::string edited = memory_model;
  project.write("m.dyad", edited.replace(edited.find("> 0.5"), 5, "< 0.5"));
  project.run(joined(resume, {"--save-state=s.json"}), {1, "state-mismatch"});
  CHECK(project.read("s.json") == saved);

  project.write("s.json", saved.substr(0, saved.size() / 2));
  CHECK(project.run(resume, {1, "bad-state"}).err == Holds{"cut off"});
  project.write("s.json", R"({"format": "couplet state", "version": 2})");
  CHECK(project.run(resume, {1, "bad-state"}).err == Holds{"version 2"});
  project.run({"simulate", "m.dyad", "--resume=m.dyad"}, {1, "bad-state"});
  project.run({"simulate", "m.dyad", "--resume=absent.json"}, {1, "cannot-read"});
}

}  // namespace
}  // namespace couplet::harness
