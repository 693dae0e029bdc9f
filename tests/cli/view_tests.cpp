// What a report looks like in a browser is tested in tests/browser.

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

TEST_CASE("--plot draws a curve, and keeps a peak that is narrower than a character") {
  const Project project;
  project.write("peak.dyad", "component Peak\n  variable h::Length = 3 * exp(-((time - 0.5) / 1e-4)^2) - 1\nend\n");
  const std::string out = project.run({"simulate", "peak.dyad", "--plot", "h", "--points", "20001"}).out;
  CHECK(out == Holds{"h (m)\n           2 ┤" + std::string(32, ' ') + "⢸⡇\n"});
  CHECK(out == Holds{"          -1 ┤⣀⣀⣀"});

  const Outcome beside_csv = project.run({"simulate", "decay.dyad", "--plot", "x", "--var", "y", "-o", "-"});
  CHECK(Table(beside_csv.out).names == Words{"time", "y[1]", "y[2]"});
  CHECK(beside_csv.err == Holds{"0.1353 ┤"});  // exp(-2)
  CHECK(project.run({"simulate", "decay.dyad", "--plot", "z"}, {1, "unknown-variable"}).err ==
        Holds{"--plot `z` matches no variable"});
  project.run({"simulate", "decay.dyad", "--plot", "y", "--set", "n=21"}, wrong_usage);
}

TEST_CASE("a report changes no other result, and a bad path is refused before the run") {
  const Project project;
  const std::string model = COUPLET_SOURCE_DIR "/examples/bouncing_ball.dyad";
  CHECK(project.run({"simulate", model, "--var", "force", "-o", "-", "-o", "run.HTML"}).out ==
        project.run({"simulate", model, "--var", "force", "-o", "-"}).out);
  CHECK(project.read("run.HTML") == Holds{R"("impact","floor")"});
  CHECK(project.run({"simulate", model, "-o", "-", "-o", "absent/run.html"}, {1, "cannot-write"}).out.empty());
}

TEST_CASE("a file's name is no formula in the event log") {
  const Project project;
  project.write("=1+1.dyad", "component Step\n  variable x::Real = time > 0.5 ? 1 : 0\nend\n");
  CHECK(project.run({"simulate", "=1+1.dyad", "--events", "-"}).out == Holds{",./=1+1.dyad,2,"});
}

}  // namespace
}  // namespace couplet::harness
