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
  for (const Words& words :
       {Words{"fmt", "Lag.mo"}, Words{"test", "Lag.mo"}, Words{"flatten", "Lag.mo", "--stage=source"}}) {
    CHECK(run(words, {2, "usage"}).err == Holds{"is for Dyad alone"});
  }
}

TEST_CASE_FIXTURE(WithLag, "Dyad cannot extend a Modelica class") {
  write("derived.dyad", "component Derived\n  extends Lag\n  variable y::Real = time\nend\n");
  run({"simulate", "derived.dyad"}, {1, "unsupported"});
}

TEST_CASE("a report animates Modelica's shapes") {
  const Project project;
  project.write("Swing.mo", R"(model Swing
  inner Bench.Spatial.Field field;
  Bench.Spatial.Hinge hinge;
  Bench.Spatial.Bob bob;
equation
  connect(hinge.frame, bob.frame);
end Swing;
)");
  const std::string parts = COUPLET_SOURCE_DIR "/tests/models/parts";
  project.run({"simulate", "Swing.mo", "-L", parts, "-o", "run.html"});
  CHECK(project.read("run.html") == Holds{R"("kind":"sphere")"});
}

struct WithPlant : Project {
  WithPlant() {
    write("Plant.mo", R"mo(package Plant
  model Valve "Shuts <fully>"
    parameter Real opening(unit = "1") = 0.5 "Share of the stroke";
    annotation(Icon(graphics = {Rectangle(extent = {{-50, -20}, {50, 20}}), Text(extent = {{-50, 30}, {50, 60}}, textString = "%name <i>")}));
  end Valve;
  model Line
    Valve inlet annotation(Placement(transformation(extent = {{-10, -10}, {10, 10}})));
    annotation(Documentation(info = "<html><p onclick=\"steal()\" style=\"position:fixed\">One <b>valve</b>.</p>
      <script>steal()</script><iframe src=\"https://example.org/frame\"></iframe><img src=\"https://example.org/a.png\" alt=\"far\">
      <a href=\" JavaScript:steal()\">bad</a> <a href=\"modelica://Plant.Valve\">good</a></html>"));
  end Line;
end Plant;
)mo");
    run({"doc", "Plant.mo", "-o", "site"});
  }
};

TEST_CASE_FIXTURE(WithPlant, "a Modelica class's page has its parameters and its diagram") {
  CHECK(read("site/Plant.Valve.html") == Holds{"Share of the stroke"});
  CHECK(read("site/Plant.Valve.html") == Holds{"Shuts &lt;fully&gt;"});
  CHECK(read("site/Plant.Line.html") == Holds{"<svg"});
  CHECK(read("site/Plant.Line.html") == Holds{"inlet &lt;i&gt;"});
}

TEST_CASE_FIXTURE(WithPlant, "Modelica's documentation keeps its text and links, and can neither run nor fetch") {
  const std::string page = read("site/Plant.Line.html");
  CHECK(page == Holds{"<p>One <b>valve</b>.</p>"});
  CHECK(page == Holds{R"(bad <a href="Plant.Valve.html">good</a>)"});
  CHECK(page == Holds{"<em>[far]</em>"});
  for (const char* harmful : {"steal", "example.org", "position:fixed"}) CHECK_FALSE(contains(page, harmful));
}

}  // namespace
}  // namespace couplet::harness
