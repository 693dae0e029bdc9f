// What published libraries rely on gets a warning in a library, and stays an error in a file of one's own.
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
  project.run({"simulate", "own.dyad", "Whole"}, 1);
}

}  // namespace
}  // namespace couplet::harness
