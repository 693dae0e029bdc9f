// Commands act on what the user has named, and on nothing else.

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

TEST_CASE("two cases cannot write one snapshot, even if a filter hides one") {
  const Project project;
  project.write("clash.dyad", R"(component D
  variable x::Real = time
metadata {"Dyad": {"tests": {"a_b": {"stop": 1, "expect": {"signals": ["x"]}}}}}
end
component D_a
  variable x::Real = -time
metadata {"Dyad": {"tests": {"b": {"stop": 1, "expect": {"signals": ["x"]}}}}}
end
)");
  CHECK(project.run({"test", "clash.dyad", "--update"}, {1, "bad-test"}).out == Holds{"0 passed, 2 failed"});
  CHECK(project.run({"test", "clash.dyad", "D", "--update"}, {1, "bad-test"}).out == Holds{"`D_a:b`"});
  CHECK(project.names() == "clash.dyad decay.dyad");
}

TEST_CASE("--strict concerns only the definitions that the model uses") {
  const Project project;
  project.write("two.dyad", R"(component Doubtful
  parameter m::Real = 1m
end
component Clean
  variable x::Real = time
end
component User
  part = Doubtful()
  variable x::Real = time
end
)");
  project.run({"simulate", "two.dyad", "Clean", "--strict"});
  project.run({"steady", "two.dyad", "Doubtful", "--strict"}, {1, "metric-prefix"});
  project.run({"simulate", "two.dyad", "User", "--strict"}, {1, "metric-prefix"});
  project.run({"check", "two.dyad", "--strict"}, {1, "metric-prefix"});
}

TEST_CASE("a file of cases may have units, notes and headings in any letter case") {
  const Project project;
  const auto sweep = [&](const char* cases, const Ending& ending = success) {
    project.write("cases.csv", cases);
    return project.run({"sweep", "decay.dyad", "--cases=cases.csv", "--var=x", "-o", "-"}, ending);
  };
  const std::string clean = sweep("label,k,n\nfast,3,2\nslow,0.25,3\n").out;
  CHECK(sweep("Label,K,N\nfast,3,2\nslow,0.25,3\n").out == clean);
  CHECK(sweep("label,k,n\n,1/s,-\nfast,3,2\nslow,0.25,3\n").out == clean);
  CHECK(sweep("label,k,Notes,n\n,[1/s],,\nfast,3,\"first, try\",2\nslow,0.25,7,3\n").out == clean);
  const Outcome unknown = sweep("label,k,n,why\nfast,3,2,to compare\nslow,0.25,3,\n");
  CHECK(unknown.out == clean);
  CHECK(unknown.err == Holds{"unused-column"});
  CHECK(sweep("k\npi\n2\n").out == Holds{"\n2,2,ok"});
  CHECK(sweep("k,kk\n1,2\n", {1, "unknown-member"}).err == Holds{"kk"});
}

}  // namespace
}  // namespace couplet::harness
