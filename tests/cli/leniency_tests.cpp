// What published libraries rely on gets a warning in a library, and stays an error in strict text.
#include <array>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

void write_both(const Project& project, const std::string& text) {
  project.write("own.dyad", text);
  project.write("Lib/Project.toml", "name = \"Lib\"\n");
  project.write("Lib/dyad/model.dyad", text);
}

TEST_CASE("blocks that were left on a library's diagram do not stop a run") {
  const Project project;
  write_both(project, R"(component Part
  y = RealOutput()
  sum = BlockComponents.Add()
  wave = BlockComponents.Sine()
relations
  y = 2 * time
end
component Whole
  part = Part()
end
)");
  const Outcome outcome = project.run({"simulate", "Lib", "Whole", "--points=2", "-o", "-"});
  CHECK(outcome.err == Holds{"[unused-block]"});
  CHECK(outcome.err == Holds{"[unused-source]"});
  CHECK(Table(outcome.out).column("part.y")[1] == 2);
  project.run({"simulate", "own.dyad", "Whole"}, {1, "missing-value"});
}

TEST_CASE("whether a source is read is decided on the model, whatever comments and other names say") {
  const Project project;
  const auto part = [](const std::string& relation) {
    return "component Part\n  y = RealOutput()\n  wave = BlockComponents.Sine()\n  variable "
           "shock_wave::Real\nrelations\n"
           "  shock_wave = (2 *  # once came from wave\n time)\n  if false\n    y = wave.y\n  else\n    " +
           relation + "\n  end\nend\ncomponent Whole\n  part = Part()\nend\n";
  };
  write_both(project, part("y = shock_wave"));
  const Outcome unread = project.run({"simulate", "Lib", "Whole", "--points=2", "-o", "-"});
  CHECK(unread.err == Holds{"[unused-source]"});
  CHECK(Table(unread.out).column("part.y")[1] == 2);

  write_both(project, part("y = wave.y"));
  const Outcome read = project.run({"simulate", "Lib", "Whole"}, {1, "missing-value"});
  CHECK(read.err == Holds{"`part.wave.amplitude` has no value [missing-value]"});
}

TEST_CASE("a library may have a loose size, a partial part and a spare input") {
  const Project project;
  const std::vector<std::array<std::string, 3>> faults{
      {"parameter stops::Real[count] = [1, 3]\n variable y::Real = sum(stops)\nend\n", "[unknown-name]",
       "unknown-name"},
      {"store = Open()\n variable y::Real = store.x\nrelations\n store.x = 4\nend\npartial component Open\n variable "
       "x::Real\nend\n",
       "[partial-component]", "partial-component"},
      {"heater = Heater()\n variable y::Real = heater.u\nrelations\n heater.u = 4\nend\ncomponent Heater\n u = "
       "RealInput()\n spare = RealInput()\nend\n",
       "[unused-variable]", "too-few-equations"},
  };
  for (const auto& [text, warning, error] : faults) {
    write_both(project, "component M\n " + text);
    const Outcome outcome = project.run({"simulate", "Lib", "M", "--points=2", "-o", "-"});
    CHECK(outcome.err == Holds{warning});
    CHECK(Table(outcome.out).column("y")[1] == 4);
    project.run({"simulate", "own.dyad", "M"}, {1, error});
  }
}

TEST_CASE("`check` passes a library's component that lacks equations only if a user of it adds them") {
  const Project project;
  const std::string follower =
      "component Follower\n variable target::Real\n variable x::Real = initial 0\nrelations\n der(x) = target - "
      "x\nend\n";
  write_both(project, follower + "component User\n follower = Follower()\nrelations\n follower.target = 1\nend\n");
  CHECK(project.run({"check", "Lib"}).err == Holds{"[unbalanced-component]"});
  project.run({"check", "own.dyad"}, {1, "unbalanced-component"});
  write_both(project, follower + "component User\n follower = Follower()\nend\n");
  project.run({"check", "Lib"}, {1, "unbalanced-component"});
  write_both(project, follower);
  project.run({"check", "Lib"}, {1, "unbalanced-component"});
}

TEST_CASE("a folder beside a `Project.toml` without a name holds loose files") {
  const Project project;
  project.write("tests/Project.toml", "[deps]\n");
  project.write("tests/dyad/ramp.dyad", "component Ramp\n variable x::Real = 3 * time\nend\n");
  for (const char* path : {"tests", "tests/dyad", "tests/dyad/ramp.dyad"}) {
    CHECK(project.table({"simulate", path, "Ramp", "--points=2"}).column("x")[1] == 3);
  }
  project.run({"simulate", "decay.dyad", "-L", "tests"}, {1, "project"});
}

TEST_CASE("a library made by `new` is as strict as a loose file") {
  const Project project;
  project.run({"new", "Own"});
  const auto model = [](const std::string& declaration) {
    return "component Part\n  " + declaration + "\nend\ncomponent M\n  part = Part()\n  variable x::Real = time\nend\n";
  };
  const std::vector<std::array<std::string, 3>> faults{
      {"parameter k::Real = 2 * gian", "[unknown-name]", "unknown-name"},
      {"variable spare::Real", "[unused-variable]", "too-few-equations"},
      {"wave = BlockComponents.Sine()", "[unused-source]", "missing-value"},
      {"sum = BlockComponents.Add()", "[unused-block]", "too-few-equations"},
  };
  for (const auto& [declaration, warning, error] : faults) {
    write_both(project, model(declaration));
    project.write("Own/dyad/model.dyad", model(declaration));
    CHECK(project.run({"simulate", "Lib", "M", "-o", "-"}).err == Holds{warning});
    for (const char* strict : {"own.dyad", "Own"}) project.run({"simulate", strict, "M"}, {1, error});
  }
  project.write("Own/Project.toml", "name = \"Own\"\n[couplet]\nstrict = \"yes\"\n");
  project.run({"simulate", "Own", "M"}, {1, "project"});
}

}  // namespace
}  // namespace couplet::harness
