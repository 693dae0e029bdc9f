#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

struct WithLag : Project {
  WithLag() {
    write("Lag.mo",
          "\xEF\xBB\xBFmodel Lag\r\n\tparameter Real gains[2] = {1, 1};\r\n\tinput Real u;\r\n"
          "\tReal x(start = 0, fixed = true);\r\nequation\r\n\tder(x) = sum(gains) * u - x;\r\nend Lag;\r\n");
  }
};

TEST_CASE_FIXTURE(WithLag, "--set gives a Modelica model its input, and an array in either spelling") {
  for (const char* gains : {"--set=gains={1, 2}", "--set=gains=[1, 2]"}) {
    CHECK(run({"simulate", "Lag.mo", gains, "--set=u=2", "--var=der(x)", "--times=0,1", "-o", "-"}).out ==
          Holds{"\n0,6\n"});
  }
  run({"simulate", "Lag.mo", "--set=x=2"}, {1, "bad-override"});
}

TEST_CASE_FIXTURE(WithLag, "the commands that are for Dyad alone say so") {
  for (const Words& words : {Words{"fmt", "Lag.mo"}, Words{"doc", "Lag.mo"}, Words{"test", "Lag.mo"},
                             Words{"flatten", "Lag.mo", "--stage=source"}}) {
    CHECK(run(words, {2, "usage"}).err == Holds{"is for Dyad alone"});
  }
}

TEST_CASE_FIXTURE(WithLag, "Dyad cannot extend a Modelica class") {
  write("derived.dyad", "component Derived\n  extends Lag\n  variable y::Real = time\nend\n");
  run({"simulate", "derived.dyad"}, {1, "unsupported"});
}

}  // namespace
}  // namespace couplet::harness
