// Runs with events whose checks go beyond values at given times.

#include <algorithm>
#include <cmath>
#include <sstream>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

const std::string jack = COUPLET_SOURCE_DIR "/examples/jack_in_cup.dyad";

struct LoggedEvent {
  std::string time;
  std::string kind;
  std::string line;
  std::string impulse;
};

std::vector<LoggedEvent> events_in(const std::string& log) {
  std::istringstream stream(log.substr(log.find('\n') + 1));
  std::vector<LoggedEvent> events;
  for (std::string text; std::getline(stream, text);) {
    const std::size_t kind = text.find(',') + 1;
    const std::size_t instance = text.rfind(".dyad,") + 6;
    events.push_back({text.substr(0, kind - 1), text.substr(kind, text.find(',', kind) - kind),
                      text.substr(instance, text.find(',', instance) - instance), text.substr(text.rfind(',') + 1)});
  }
  return events;
}

TEST_CASE("the unforced elastic jack keeps its energy and momentum, and stays in its cup, through 1000 impacts") {
  const Project project;
  const auto run = [&](const Words& more) {
    Words words{"simulate", jack, "--set=g=0", "--set=F=0", "--stop=300", "--rtol=1e-10", "--atol=1e-10", "-o", "-"};
    words.insert(words.end(), more.begin(), more.end());
    words.insert(words.end(), {"--var=impacts", "--var=kinetic", "--var=px", "--var=py", "--var=angular_momentum",
                               "--var=contacts*.gap"});
    return Table(project.run(words).out);
  };
  const Table dense = run({"--points=6001", "--events=log.csv"});
  CHECK(dense.column("impacts").back() >= 1000);
  for (const char* name : {"kinetic", "px", "py", "angular_momentum"}) {
    const auto [least, most] = std::ranges::minmax(dense.column(name));
    CHECK_MESSAGE(most - least < 1e-6 * std::abs(most), name);
  }

  // A gap is least where it is struck.
  std::string times;
  for (const LoggedEvent& event : events_in(project.read("log.csv"))) {
    if (event.kind == "when") times += (times.empty() ? "--times=" : ",") + event.time;
  }
  for (const Table& table : {dense, run({times})}) {
    REQUIRE(table.names.size() == 6 + 16);
    for (std::size_t gap = 6; gap < table.names.size(); ++gap) CHECK(std::ranges::min(table.columns[gap]) > -1e-8);
  }
}

TEST_CASE("in a cup too heavy to move, the jack comes to stand on two points") {
  const Table table =
      Project().table({"simulate", jack, "--set=m_wall=5e12", "--set=w1_0=0", "--set=F=0", "--set=e=0.5", "--stop=10",
                       "--points=2", "--var=y2", "--var=vy2", "--var=w2", "--var=contacts*.f"});
  CHECK(table.column("y2").back() == near(-0.5 + 0.3 * std::sqrt(0.5)));
  CHECK(std::abs(table.column("vy2").back()) < 1e-8);
  CHECK(std::abs(table.column("w2").back()) < 1e-8);
  std::vector<double> loads;
  for (std::size_t force = 4; force < table.names.size(); ++force) {
    if (std::abs(table.columns[force].back()) > 1e-6) loads.push_back(table.columns[force].back());
  }
  REQUIRE(loads.size() == 2);
  CHECK(loads[0] + loads[1] == near(4 * 0.2 * 9.81));
}

TEST_CASE("--events has the impulse of each contact and friction that an impact reaches") {
  // A mass of 1 lands at 10 m/s with restitution 0.5, and friction takes 0.2 times that impulse.
  const std::string puck = COUPLET_SOURCE_DIR "/tests/models/friction/limit_from_a_contact.dyad";
  const std::string log = Project().run({"simulate", puck, "--stop=1.5", "--events=-"}).out;
  const std::vector<LoggedEvent> events = events_in(log);
  REQUIRE_MESSAGE(events.size() == 2, log);
  CHECK(events[0].kind == "impact");
  CHECK(std::stod(events[0].impulse) == near(15));
  CHECK(events[1].kind == "impulse");
  CHECK(std::stod(events[1].impulse) == near(3));
}

TEST_CASE("--events tells each kind of event, with its time and line") {
  const Project project;
  project.write("all.dyad", R"(component All@[c]
  variable h::Real = initial 5
  variable v::Real = initial 0
  variable u::Real = initial 3
  variable push::Real
  variable grip::Real
relations
  der(h) = v
  der(v) = push + (time < 2 ? -10 : 1)
  contact(h, push)
  der(u) = time^2 / 16 * floor(time / 3.5) - grip
  friction(u, grip, 1)
  clock(c, interval = 10, offset = 5)
  when time > 6
    terminate()
  end
end
)");
  project.run({"simulate", "all.dyad", "--stop=6.5", "--rtol=1e-9", "--atol=1e-9", "--events=log.csv"});
  struct Expected {
    double time;
    const char* kind;
    const char* line;
  };
  const std::vector<Expected> expected{{1, "impact", "10"}, {1, "rest", "10"},  {2, "lift-off", "10"},
                                       {2, "switch", "9"},  {3, "stick", "12"}, {3.5, "switch", "11"},
                                       {4, "slip", "12"},   {5, "tick", "13"},  {6, "when", "14"}};
  const std::vector<LoggedEvent> events = events_in(project.read("log.csv"));
  REQUIRE_MESSAGE(events.size() == expected.size(), project.read("log.csv"));
  for (std::size_t k = 0; k < events.size(); ++k) {
    CHECK(std::stod(events[k].time) == near(expected[k].time));
    CHECK(events[k].kind == expected[k].kind);
    CHECK(events[k].line == expected[k].line);
  }
}

TEST_CASE("a motion along a switch is logged where it begins and ends, with few events between") {
  const Project project;
  // v = 1 - 3 t + t^2 / 2 until it stops at 3 - sqrt(7), and it is held until the push passes 3.
  project.write(
      "m.dyad",
      "component Block\n  variable v::Real = initial 1\nrelations\n  der(v) = time - (v > 0 ? 3 : -3)\nend\n");
  const Outcome outcome = project.run({"simulate", "m.dyad", "--stop=5", "--events", "-"});
  CHECK(outcome.err == "");
  const auto time_of = [&](const std::string& kind) {
    const std::size_t place = outcome.out.find(',' + kind + ',');
    REQUIRE(place != std::string::npos);
    return std::stod(outcome.out.substr(outcome.out.rfind('\n', place) + 1));
  };
  CHECK(time_of("slide") == doctest::Approx(0.3542486889).epsilon(1e-4));
  CHECK(time_of("slide-end") == doctest::Approx(3).epsilon(1e-4));
  CHECK(std::ranges::count(outcome.out, '\n') < 20);
}

TEST_CASE("a `terminate` inside an `if` block acts only when its condition holds") {
  const Project project;
  project.write("ticks.dyad",
                "component Ticks\n variable x::Real = time\nrelations\n when sample(1, 1)\n  if x > 2.5\n"
                "   terminate(\"third tick\")\n  end\n end\nend\n");
  CHECK(project.table({"simulate", "ticks.dyad", "--stop=9"}).column("time").back() == near(3));
}

}  // namespace
}  // namespace couplet::harness
