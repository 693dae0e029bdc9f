#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstdlib>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

using Numbers = std::vector<double>;

constexpr const char* pole_at_2 = R"(component Pole
  variable x::Real
relations
  initial x = 0.5
  der(x) = x^2
end
)";

constexpr const char* no_initial_value = "component Loose\n  variable x::Real\nrelations\n  der(x) = 1\nend\n";

constexpr const char* oscillator = R"(component Oscillator
  variable x::Real
  variable v::Real
relations
  initial x = 1
  initial v = 0
  der(x) = v
  der(v) = cos(2 * time) - x
end
)";

constexpr const char* decay_analysis = R"(analysis Settle
  extends TransientAnalysis(start = 1, stop = 3, saveat = 0.75)
  parameter lag::Real = 4
  model = Decay(k = 1 / lag)
end
)";

TEST_CASE("by default every variable is written at 501 times from 0 to 1") {
  const Project project;
  CHECK(project.run({"simulate", "decay.dyad", "-o", "out.csv", "-o", "out.json"}).err.empty());
  const Table table(project.read("out.csv"));
  CHECK(table.names == Words{"time", "x", "y[1]", "y[2]"});
  REQUIRE(table.column("time").size() == 501);
  CHECK(table.column("time").front() == 0);
  CHECK(table.column("time").back() == 1);
  CHECK(table.column("y[2]").back() == doctest::Approx(2 * std::exp(-2)).epsilon(1e-4));
  CHECK(project.read("out.json") == Holds{"\"columns\":[\"time\",\"x\",\"y[1]\",\"y[2]\"],\n\"rows\":[\n[0,1,1,2],"});
}

TEST_CASE("with no -o there is a summary and no file") {
  const Project project;
  CHECK(project.run({"simulate", "decay.dyad", "--rtol=1e-9", "--atol=1e-9"}).out == Holds{"0.135335\n"});
  CHECK(project.names() == "decay.dyad");
}

TEST_CASE("the flags choose the span, the rows and the parameters") {
  const Project project;
  const Table even = project.table({"simulate", "decay.dyad", "--start", "-1", "--stop=+1", "--points", "3"});
  CHECK(even.column("time") == Numbers{-1, 0, 1});
  CHECK(even.column("x")[1] == near(std::exp(-2)));

  const Table listed = project.table(
      {"simulate", "--set", "k=9", "--set", "k = 1/2", "--set=n=3", "decay.dyad", "Decay", "--times", "0.25, 0.5"});
  CHECK(listed.column("time") == Numbers{0.25, 0.5});
  CHECK(listed.column("y[3]")[1] == near(3 * std::exp(-0.25)));
}

TEST_CASE("--var picks columns in its own order, each once") {
  const Project project;
  const auto names = [&](const std::string& first, const std::string& second) {
    return project.table({"simulate", "decay.dyad", "--var", first, "--var", second}).names;
  };
  CHECK(names("y[2]", "x") == Words{"time", "y[2]", "x"});
  CHECK(names("y[2]", "*") == Words{"time", "y[2]", "x", "y[1]"});
  CHECK(names("y", "time") == Words{"time", "y[1]", "y[2]"});
  CHECK(names("*[*2]", "y[ 1 ]") == Words{"time", "y[2]", "y[1]"});

  CHECK(project.run({"simulate", "decay.dyad", "--var", "X"}, {1, "unknown-variable"}).err ==
        Holds{"did you mean `x`?"});
  CHECK(project.run({"simulate", "decay.dyad", "--var=k", "--var=der(x)", "--times=0,1", "-o", "-"}).out ==
        Holds{"time,k,der(x)\n0,2,-2\n"});
  CHECK(project.run({"steady", "decay.dyad", "--var", "k"}, {1, "unknown-variable"}).err == Holds{"is a parameter"});
  CHECK(project.run({"simulate", "decay.dyad", "--var", "z*"}, {1, "unknown-variable"}).err ==
        Holds{"`z*` matches no variable"});
}

TEST_CASE("wrong usage has status 2, says what is wrong, and writes nothing") {
  const Project project;
  const std::vector<std::pair<Words, std::string>> mistakes{
      {{"--stop", "nan"}, "--stop needs a finite number"},
      {{"--stop", "1e999"}, "--stop needs a finite number"},
      {{"--stop", "1,5"}, "--stop needs a finite number"},
      {{"--start", "2"}, "must not come before the start"},
      {{"--start=-1e308", "--stop=1e308"}, "too far apart"},
      {{"--rtol", "-1e-6"}, "--rtol must be"},
      {{"--rtol", "1"}, "--rtol must be"},
      {{"--atol", "0"}, "--atol must be"},
      {{"--points", "1"}, "--points needs a whole number"},
      {{"--points", "2.5"}, "--points needs a whole number"},
      {{"--points", "1e30"}, "--points needs a whole number"},
      {{"--times", "0.5,0.25"}, "must ascend"},
      {{"--times", "0.5,"}, "--times needs a finite number"},
      {{"--times", "5", "--stop=1"}, "add --stop 5"},
      {{"--times", "1", "--points", "5"}, "excludes"},
      {{"--set", "k"}, "NAME=EXPR"},
      {{"-o", "out.txt"}, "cannot tell the format"},
      {{"--events", "log.json"}, "--events takes"},
      {{"--stpo=2"}, "did you mean `--stop`?"},
      {{"Decay", "Again"}, "`Again` is one argument too many"},
      {{"--stop"}, "--stop"},
  };
  for (const auto& [flags, message] : mistakes) {
    Words arguments{"simulate", "decay.dyad", "-o", "out.csv"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    CHECK(project.run(arguments, wrong_usage).err == Holds{message});
  }
  CHECK(project.names() == "decay.dyad");
}

TEST_CASE("the name may be left out only where the choice is obvious") {
  const Project project;
  const std::string outer = "component Outer\n  inner = Decay()\nend\n";
  const std::string spare_part = "component Spare\n  p = Pin()\nrelations\n  p.v = 0\nend\n";
  project.write("one.dyad", decay_model + outer + spare_part);
  CHECK(project.table({"simulate", "one.dyad"}).names[1] == "inner.x");
  project.write("two.dyad", decay_model + outer + pole_at_2);
  CHECK(project.run({"simulate", "two.dyad"}, wrong_usage).err == Holds{"Outer, Pole"});
  CHECK(project.run({"simulate", "two.dyad", "Poel"}, {1, "unknown-name"}).err == Holds{"Pole"});
  project.write("none.dyad", "");
  project.run({"simulate", "none.dyad"}, {1, "no-model"});
}

TEST_CASE("an analysis brings its settings, and the command line overrules them") {
  const Project project;
  project.write("settle.dyad", std::string(decay_model) + decay_analysis);
  for (const char* command : {"run", "simulate"}) {
    const Table table = project.table({command, "settle.dyad"});
    CHECK(table.column("time") == Numbers{1, 1.75, 2.5, 3});
    CHECK(table.column("x").back() == near(std::exp(-0.5)));
  }
  const Table changed = project.table({"run", "settle.dyad", "Settle", "--set", "lag=3", "--stop", "2.5"});
  CHECK(changed.column("time") == Numbers{1, 1.75, 2.5});
  CHECK(changed.column("x").back() == near(std::exp(-0.5)));
  CHECK(project.run({"run", "settle.dyad", "Decay"}, {1, "no-model"}).err == Holds{"`couplet simulate`"});
}

TEST_CASE("when the solver gives up, the earlier result stays and the rows so far go beside it") {
  const Project project;
  project.write("pole.dyad", pole_at_2);
  project.write("out.json", "earlier");
  const Outcome outcome =
      project.run({"simulate", "pole.dyad", "--stop=3", "--times=0,1,2.5", "-o", "out.json"}, {3, "blow-up"});
  CHECK(outcome.err == Holds{"out.partial.csv"});
  CHECK(project.read("out.json") == "earlier");
  const Table partial(project.read("out.partial.csv"));
  CHECK(partial.column("time") == Numbers{0, 1});
  CHECK(partial.column("x").back() == doctest::Approx(1).epsilon(1e-3));
}

TEST_CASE("--events logs each event, and terminate ends a run with its last row") {
  const Project project;
  project.write("timer.dyad", R"(component Timer
  variable x::Real = initial 0
relations
  der(x) = 2
  when x > 1
    terminate("full")
  end
end
component Kitchen
  timer = Timer()
metadata {"Dyad": {"tests": {"a": {"stop": 3, "expect": {"final": {"timer.x": 1}}}}}}
end
)");
  const Outcome outcome = project.run({"simulate", "timer.dyad", "--times=0.25,1", "-o", "-", "--events", "log.csv"});
  CHECK(outcome.err == Holds{"full"});
  REQUIRE(Table(outcome.out).column("time").size() == 2);
  CHECK(Table(outcome.out).column("time").back() == near(0.5));

  const std::string log = project.read("log.csv");
  REQUIRE(log.starts_with("time,kind,file,line,instance,impulse\n"));
  CHECK(std::stod(log.substr(log.find('\n'))) == near(0.5));
  CHECK(log.ends_with(",when,timer.dyad,5,timer,\n"));
  CHECK(project.run({"simulate", "timer.dyad", "--events", "-"}).out == log);
  CHECK(project.run({"simulate", "timer.dyad"}).out == Holds{"timer.x   1\n"});
  project.run({"test", "timer.dyad"});
}

TEST_CASE("Ctrl-C keeps the rows so far") {
  const Project project;
  project.write("long.dyad", oscillator);
  project.write("out.csv", "earlier");
  Process process({couplet_program(), "simulate", "long.dyad", "--stop=1e9", "--points=1e8", "--rtol=1e-6", "-o",
                   "out.csv", "-o", "-"},
                  project.path());
  while (process.output_so_far().empty() && process.is_running()) usleep(5000);
  kill(process.id(), SIGINT);
  const Outcome outcome = process.wait();
  CHECK(outcome.status == 128 + SIGINT);
  CHECK(outcome.err == Holds{"interrupted at time"});
  CHECK(project.read("out.csv") == "earlier");
  CHECK(Table(outcome.out).column("time").size() > 1);
  CHECK((project.read("out.partial.csv") == outcome.out));
}

TEST_CASE("output that cannot be written is an error that destroys nothing") {
  const Project project;
  project.write("out.csv", "earlier");
  CHECK(project.run({"simulate", "decay.dyad", "-o", "out.csv", "-o", "absent/out.csv"}, {1, "cannot-write"}).err ==
        Holds{"cannot write `absent/out.csv`"});
  CHECK(project.run({"simulate", "decay.dyad", "--points=1e9", "-o", "out.csv"}, {1, "cannot-write"}).err ==
        Holds{"limit"});

  const Outcome no_room = project.shell(R"(ulimit -f 4; "$0" simulate decay.dyad -o out.csv)", {1, "cannot-write"});
  CHECK(no_room.err == Holds{"cannot write `out.csv`"});
  const Outcome closed = project.shell(R"("$0" simulate decay.dyad >&-)", {1, "cannot-write"});
  CHECK(closed.err == Holds{"cannot write to standard output"});

  REQUIRE(symlink("decay.dyad", project.path("link.csv").c_str()) == 0);
  CHECK(project.run({"simulate", "decay.dyad", "-o", "link.csv"}, {1, "output-is-input"}).err ==
        Holds{"would destroy the input"});
  CHECK(project.read("decay.dyad") == decay_model);
  CHECK(project.read("out.csv") == "earlier");
  CHECK(project.names() == "decay.dyad link.csv out.csv");
}

TEST_CASE("/dev/stdout continues the stream that the shell opened") {
  const Project project;
  CHECK(project.shell(R"(echo before; "$0" simulate decay.dyad --var x --times 0 -o /dev/stdout; echo after)").out ==
        "before\ntime,x\n0,1\nafter\n");
}

TEST_CASE("with standard error closed, no warning ends up in the result") {
  const Project project;
  project.write("loose.dyad", no_initial_value);
  project.shell(R"("$0" simulate loose.dyad --times 0 -o out.csv 2>&-)");
  CHECK(project.read("out.csv") == "time,x\n0,0\n");
}

TEST_CASE("--strict makes a warning an error, also one from initialization") {
  const Project project;
  project.write("loose.dyad", no_initial_value);
  CHECK(project.run({"simulate", "loose.dyad"}).err == Holds{"warning:"});
  const Outcome strict = project.run({"simulate", "loose.dyad", "--strict", "-o", "out.csv"}, {1, "initial-missing"});
  CHECK(strict.err == Holds{"error:"});
  CHECK_FALSE(contains(strict.err, "warning:"));
  CHECK(project.names() == "decay.dyad loose.dyad");
}

TEST_CASE("--stats goes to standard error") {
  const Outcome outcome = Project().run({"simulate", "decay.dyad", "--stats", "--times=0", "--var=x", "-o", "-"});
  CHECK(outcome.out == "time,x\n0,1\n");
  for (const char* line : {"total", "equations", "states", "steps", "events"}) CHECK(outcome.err == Holds{line});
}

TEST_CASE("colour is only for a terminal") {
  const Project project;
  CHECK_FALSE(contains(project.run({"simulate", "absent.dyad"}, {1, "cannot-read"}).err, "\x1b"));

  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  REQUIRE(terminal >= 0);
  REQUIRE(unlockpt(terminal) == 0);
  const auto shown = [&](const std::string& setting) {
    Process({"env", "TERM=xterm", setting, couplet_program(), "simulate", "absent.dyad"}, project.path(),
            ptsname(terminal))
        .wait();
    std::array<char, 4096> text{};
    REQUIRE(read(terminal, text.data(), text.size() - 1) > 0);
    return std::string(text.data());
  };
  CHECK(shown("NO_COLOR=") == Holds{"\x1b["});
  CHECK_FALSE(contains(shown("NO_COLOR=1"), "\x1b"));
  close(terminal);
}

#ifndef __SANITIZE_ADDRESS__  // which cannot start in a limited address space
TEST_CASE("running out of memory is an error and no crash") {
  const Outcome outcome =
      Project().shell(R"(ulimit -v 200000; "$0" flatten decay.dyad --set n=3000000)", {1, "out-of-memory"});
  CHECK(outcome.err == Holds{"not enough memory"});
}
#endif

}  // namespace
}  // namespace couplet::harness
