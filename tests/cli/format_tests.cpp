#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

constexpr const char* untidy = R"(  # Above


"Doc"
component   A # beside
      extends B( k=2 )
  variable x :: Real[ 2 ]=initial [1,-2]   [{"Dyad":{"x1":1.50,"s":"a  b"}}]
relations

   for i in 1 : 2  der( x[i] )=-k*x[ i ] ^ 2 end
  if k>0
  # inside
  y=k>1?1e0:2k
  else  y=if k<0 then 1 else 0  end
  connect(a.p ,
          b.p)  {^wire}
metadata {"_links":{"wire":{}}}
end
type T=Real( units="m" ))";

constexpr const char* tidy = R"(# Above

"Doc"
component A  # beside
  extends B(k = 2)
  variable x::Real[2] = initial [1, -2] [{"Dyad": {"x1": 1.50, "s": "a  b"}}]
relations
  for i in 1:2
    der(x[i]) = -k * x[i]^2
  end
  if k > 0
    # inside
    y = k > 1 ? 1e0 : 2k
  else
    y = if k < 0 then 1 else 0
  end
  connect(a.p, b.p) {^wire}
metadata {"_links": {"wire": {}}}
end

type T = Real(units = "m")
)";

TEST_CASE("fmt gives one layout, whatever the line endings, and --check changes nothing") {
  const Project project;
  std::string saved_on_windows = "\xEF\xBB\xBF";
  for (const char c : std::string_view(untidy)) saved_on_windows += c == '\n' ? "\r\n\t" : std::string(1, c);
  project.write("a.dyad", untidy);
  project.write("deep/b.dyad", saved_on_windows);
  CHECK(project.run({"fmt", "--check", "a.dyad", "decay.dyad", "deep"}, findings).out == "a.dyad\ndeep/b.dyad\n");
  CHECK(project.read("a.dyad") == untidy);
  CHECK(project.shell(R"(cat a.dyad | "$0" fmt -)").out == tidy);
  CHECK(project.run({"fmt", "."}).err == "Changed 2 of 3 files\n");
  CHECK(project.read("a.dyad") == tidy);
  CHECK(project.read("deep/b.dyad") == tidy);
  project.run({"fmt", "--check", "."});
}

TEST_CASE("fmt breaks long lines, keeps comments inside them, and keeps the equations") {
  const Project project;
  std::string sum = "time";
  for (int term = 1; term < 40; ++term) sum += " - sin(" + std::to_string(term) + " * time)";
  project.write("long.dyad", "component Long variable x::Real variable y::Real relations x = " + sum +
                                 "\n-y = max(1, # one\n" + sum + ")\nend");
  const std::string equations = project.run({"flatten", "long.dyad"}).out;
  project.run({"fmt", "long.dyad"});
  CHECK(project.shell("awk 'length > 120' long.dyad").out.empty());
  CHECK(project.read("long.dyad") == Holds{"1,  # one\n"});
  CHECK(project.run({"flatten", "long.dyad"}).out == equations);
  project.run({"fmt", "--check", "long.dyad"});
}

TEST_CASE("fmt leaves a file with a syntax error as it is, and goes on to the next") {
  const Project project;
  project.write("a.dyad", "component   A\n  variable x::Real = (1\nend\n");
  project.write("b.dyad", untidy);
  CHECK(project.run({"fmt", "a.dyad", "b.dyad"}, {1, "syntax"}).err == Holds{"a.dyad:"});
  CHECK(project.read("a.dyad") == Holds{"component   A"});
  CHECK(project.read("b.dyad") == tidy);
  CHECK(project.run({"fmt", "absent.dyad"}, {1, "cannot-read"}).err == Holds{"cannot read `absent.dyad`"});
  project.run({"fmt"}, wrong_usage);
}

TEST_CASE("the stage `source` merges bases, with the modifications applied") {
  const Project project;
  project.write("fast.dyad", R"(partial component Base
  "Rate"
  parameter k::Real(min = 0) = 1
  variable x::Real = initial 1
  gain = BlockComponents.Math.Gain(k = 1)
relations
  # The law
  der(x) = -gain.y
end
partial component Middle
  extends Base(k = 2, gain(k = k))
end
"Twice removed"
component Fast
  extends Middle(final k = 3, x(initial = 5))
relations
  gain.u = x
end
)");
  const std::string merged = project.run({"flatten", "fast.dyad", "Fast", "--stage", "source"}).out;
  CHECK(merged == R"("Twice removed"
component Fast
  "Rate"
  final parameter k::Real(min = 0) = 3
  variable x::Real(initial = 5)
  gain = BlockComponents.Math.Gain(k = k)
relations
  # The law
  der(x) = -gain.y

  gain.u = x
end
)");
  project.write("merged.dyad", merged);
  CHECK(project.run({"flatten", "merged.dyad"}).out == project.run({"flatten", "fast.dyad"}).out);
}

}  // namespace
}  // namespace couplet::harness
