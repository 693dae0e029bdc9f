// Components, modifications, connections, initial values and analyses.

#include "compiler/flat/equations_text.h"
#include "tests/flatten/fixture.h"

namespace couplet::testing {
namespace {

const std::string lag = R"(
component Lag
  parameter k::Real = 1
  parameter twice::Real = 2 * k
  variable x::Real(guess = 5) = initial 1
relations
  der(x) = -twice * x
end
)";

const std::string resistor = R"(
component Resistor
  p = Pin()
  n = Pin()
end
)";

TEST_CASE("names carry their units and descriptions, and the outermost unit wins") {
  const Outcome flat = flatten_text(R"(
component Part
  "How far"
  variable x::Real(units = "m")
relations
  x = 1
end
"The whole"
component M
  "The first"
  a = Part()
  b = Part(x(units = "mm"))
  c = Part()
end
)");
  REQUIRE(flat.model);
  const NameTree& names = flat.model->names;
  CHECK(names.unit(flat.variable("a.x").name) == "m");
  CHECK(names.unit(flat.variable("b.x").name) == "mm");
  CHECK(names.unit(flat.variable("c.x").name) == "m");
  CHECK(names.description(flat.variable("b.x").name) == "How far");
  CHECK(names.description(flat.variable("a.x").owner) == "The first");
  CHECK(names.description(NameTree::root) == "The whole");
}

TEST_CASE("parameters stay symbolic and follow each other in any order") {
  const Outcome flat = flatten_text(component(
      "parameter a::Real = b; parameter b::Real = c^2; parameter c::Real = 3; structural parameter n::Integer = 2;"
      "variable x::Real",
      "x = n * a"));
  CHECK(flat.equations() == Lines{"x = 2 * a"});
  CHECK(flat.model->parameters.size() == 3);
  CHECK(flat.parameter("a") == 9);
}

TEST_CASE("a modification is read where it is written, and the outermost wins") {
  const std::string text = lag + R"(
component Pair
  parameter k::Real = 10
  first = Lag(k = k)
  second = Lag(k = 3, x(guess = 6))
end
partial component Middle
  extends Pair(k = 20, second(k = 4))
end
)";
  const Outcome flat = flatten_text(text + component("extends Middle(k = 30, second.x.guess = 7)"));
  CHECK(flat.parameter("first.twice") == 60);
  CHECK(flat.parameter("second.twice") == 8);
  CHECK(flat.text(flat.variable("first.x").guess) == "5");
  CHECK(flat.text(flat.variable("second.x").guess) == "7");
}

TEST_CASE("a variable's equation, initial value and attributes are modified separately") {
  const std::string part = "component Part\n variable x::Real(nominal = 2) = time initial 1\nend\n";
  const auto with = [&](const std::string& modification) {
    return flatten_text(part + component("p = Part(" + modification + ")"));
  };
  CHECK(with("x = 3").equations() == Lines{"p.x = 3"});
  CHECK(with("x = 3").initial_equations() == Lines{"p.x = 1"});
  for (const char* form : {"x(initial = 4)", "x = initial 4", "initial x = 4"}) {
    CHECK(with(form).equations() == Lines{"p.x = time"});
    CHECK(with(form).initial_equations() == Lines{"p.x = 4"});
  }
  CHECK(with("x = initial missing").initial_equations().empty());
  const Outcome freed = with("x(statePriority = 5) = missing initial 0");
  CHECK(freed.equations().empty());
  CHECK(freed.initial_equations() == Lines{"p.x = 0"});
  CHECK(freed.variable("p.x").state_priority == 5);
  CHECK(freed.text(freed.variable("p.x").nominal) == "2");
}

TEST_CASE("derived types hand on attributes and dimensions") {
  const Outcome flat =
      flatten_text("type A = Real(guess = 1, nominal = 3)[2]\ntype B = A(guess = 2)\n" + component("variable x::B"));
  CHECK(flat.variables() == Lines{"x[1]", "x[2]"});
  CHECK(flat.text(flat.variable("x[2]").guess) == "2");
  CHECK(flat.text(flat.variable("x[2]").nominal) == "3");
}

TEST_CASE("a base that is reached twice, or a member that is stated again, counts once") {
  const Outcome flat = flatten_text(lag + R"(
component Left
  extends Lag
end
component Right
  extends Lag(k = 4)
end
)" + component("extends Left; extends Right; variable x::Real"));
  CHECK(flat.equations() == Lines{"der(x) = -twice * x"});
  CHECK(flat.parameter("twice") == 8);
}

TEST_CASE("a modification can replace a subcomponent") {
  const Outcome flat = flatten_text(lag + "partial component Base\nend\ncomponent Holder\n part::Base\nend\n" +
                                    component("parameter g::Real = 4; h = Holder(part = Lag(k = g))"));
  CHECK(flat.parameter("h.part.twice") == 8);
}

TEST_CASE("overrides reach any depth, single elements and structural parameters") {
  const std::string text = lag + component(
                                     "structural parameter n::Integer = 1; parameter r::Real[2, 2] = [[1, 2], [3, 4]];"
                                     "lags = [Lag(k = i) for i in 1:n]");
  const Outcome flat =
      flatten_text(text, {{"n", "3"}, {"lags[2].k", "7"}, {"r[2,1]", "5"}, {"lags[2].k", "r[2, 1] + 1"}});
  CHECK(flat.parameter("lags[1].twice") == 2);
  CHECK(flat.parameter("lags[2].twice") == 12);
  CHECK(flat.parameter("lags[3].twice") == 6);
  CHECK(flat.parameter("r[1,2]") == 2);

  expect_only(flatten_text(text, {{"lags[1].twise", "1"}}), "unknown-member", {"did you mean `twice`"});
  expect_only(flatten_text(text, {{"lags[2].k", "1"}}), "index-out-of-range", {"`lags`"});
  expect_only(flatten_text(text, {{"n[1]", "1"}}), "index-out-of-range", {"`n`"});
  expect_only(flatten_text(text, {{"lags[1].x", "1"}}), "not-a-parameter", {"`lags[1].x`"});
  expect_only(flatten_text(text, {{"n", "2.5"}}), "not-an-integer", {"`n`"});
  expect_only(flatten_text(text, {{"1 + 1", "2"}}), "bad-override");
}

TEST_CASE("conditional members") {
  const std::string text =
      resistor + component(
                     "r = Resistor() if on; a = Pin(); b = Pin(); structural parameter on::Boolean = true;"
                     "variable x::Real[2] if on; variable x::Real if !on",
                     "connect(a, r.p, b)");
  CHECK(flatten_text(text).variables().size() == 10);
  const Outcome off = flatten_text(text, {{"on", "false"}});
  CHECK(off.variables() == Lines{"a.v", "a.i", "b.v", "b.i", "x"});
  CHECK(off.equations() == Lines{"a.v = b.v", "0 = a.i + b.i", "a.i = 0", "b.i = 0"});
}

TEST_CASE("flows sum with the sign of their side, and open connectors carry none") {
  const Outcome flat = flatten_text(resistor + component("a = Pin(); r1 = Resistor(); r2 = Resistor()",
                                                         "connect(a, r1.p); connect(r2.p, r1.p); connect(a, r2.p)"));
  CHECK(flat.equations() ==
        Lines{"a.v = r1.p.v", "r2.p.v = r1.p.v", "r1.p.i + r2.p.i = a.i", "a.i = 0", "r1.n.i = 0", "r2.n.i = 0"});
  CHECK(flat.model->equations[EqId{2}].origin.kind == OriginKind::connection);
  CHECK(flat.model->names.text(flat.variable("r1.p.v").owner) == "r1");
}

TEST_CASE("a connection into a subcomponent's parts joins the sets that are there") {
  const Outcome flat = flatten_text(resistor + "component Loop\n r = Resistor()\nrelations\n connect(r.p, r.n)\nend\n" +
                                    component("a = Pin(); loop = Loop()", "connect(a, loop.r.p)"));
  CHECK(flat.equations() ==
        Lines{"a.v = loop.r.p.v", "loop.r.p.v = loop.r.n.v", "loop.r.p.i + loop.r.n.i = a.i", "a.i = 0"});
}

TEST_CASE("arrays of signals connect by element and act as vectors") {
  const Outcome flat = flatten_text(
      component("u = [RealInput(guess = i) for i in 1:2]; y = [RealOutput() for i in 1:2]; s = RealOutput()",
                "connect(u, y); s = sum(u)"));
  CHECK(flat.equations() == Lines{"u[1] = y[1]", "u[2] = y[2]", "s = u[1] + u[2]"});
  CHECK(flat.text(flat.variable("u[2]").guess) == "2");
}

TEST_CASE("`outer` finds the model's one instance, for structure too") {
  const std::string parts = R"(
component World
  structural parameter n::Integer = 2
  parameter g::Real = 9
end
function gravity()::Real
  outer world::World
  return world.g
end
component Body
  outer world::World
  variable a::Real[world.n]
relations
  a = fill(gravity(), world.n)
end
component Site
  w = World()
end
)";
  CHECK(flatten_text(parts + component("b = Body(); site = Site()")).equations() ==
        Lines{"b.a[1] = site.w.g", "b.a[2] = site.w.g"});
  expect_only(flatten_text(parts + component("b = Body()")), "missing-outer", {"`World`", "`b`"});
  expect_only(flatten_text(parts + component("b = Body(); one = World(); two = Site()")), "ambiguous-outer",
              {"`one`", "`two.w`"});
  CHECK(check_text(parts).codes.empty());
}

TEST_CASE("a parameter bound to `missing` and those that follow from it are unknowns of initialization") {
  const Outcome flat =
      flatten_text(lag + component("parameter c::Real = 3; l = Lag(k(guess = c) = missing)", "initial der(l.x) = -c"));
  CHECK(flat.variables() == Lines{"l.x", "l.k", "l.twice"});
  CHECK(flat.equations() == Lines{"der(l.x) = -l.twice * l.x", "der(l.k) = 0", "der(l.twice) = 0"});
  CHECK(flat.initial_equations() == Lines{"der(l.x) = -c", "l.x = 1", "l.twice = 2 * l.k"});
  CHECK(flat.text(flat.variable("l.k").guess) == "c");
  CHECK(flat.model->parameters.size() == 1);
}

TEST_CASE("each dialect combines initial values in its own way") {
  const std::string text = "component Part\n variable x::Real\nrelations\n initial x = 1\n der(x) = 0\nend\n" +
                           component("p = Part()", "initial p.x = 2; initial p.x = 3; initial der(p.x) = 0");
  const std::vector<Override> test_case{{"p.x", "4", Override::Kind::initial_value}};
  for (const char* kernel : {"", "2.0.0"}) {
    CHECK(flatten_library(kernel, text).initial_equations() == Lines{"p.x = 3", "der(p.x) = 0"});
    CHECK(flatten_library(kernel, text, test_case).initial_equations() == Lines{"der(p.x) = 0", "p.x = 4"});
  }
  CHECK(flatten_library("3.1.0", text).initial_equations().size() == 4);
  CHECK(flatten_library("3.1.0", text, test_case).initial_equations().size() == 5);
  CHECK(flatten_text(lag, {{"x", "4", Override::Kind::initial_value}}).initial_equations() == Lines{"x = 4"});
}

TEST_CASE("an outer guess wins, and a guess may use the start of another variable") {
  const Outcome flat = flatten_text(lag + component("l = Lag(); variable y::Real", "guess l.x = 8; guess y = 3 * l.x"));
  CHECK(flat.text(flat.variable("l.x").guess) == "8");
  CHECK(flat.text(flat.variable("y").guess) == "3");
}

TEST_CASE("a library's variable that is in no equation is left out") {
  const std::string text = component("variable idle::Real; variable x::Real(guess = 2)", "der(x) = -x");
  const Outcome flat = flatten_library("", text);
  expect_only(flat, "unused-variable", {"`idle`"});
  CHECK(flat.variables() == Lines{"x"});
  CHECK(flat.equations() == Lines{"der(x) = -x"});
  CHECK(flatten_text(text).variables().size() == 2);
}

TEST_CASE("a path takes the one value of its circuit") {
  const std::string parts = R"(
struct Fluid
  rho::Real = 1000
end
connector Port
  potential p::Real
  flow m::Real
  path fluid::Fluid
end
component Pipe
  a = Port()
  b = Port()
  parameter density::Real = a.fluid.rho
relations
  continuity(a.fluid, b.fluid)
end
)";
  const std::string pipes = "first = Pipe(); second = Pipe(); path oil::Fluid = Fluid(rho = 870);";
  const std::string joined = "connect(first.b, second.a);";
  CHECK(flatten_text(parts + component(pipes, joined + "continuity(oil, second.b.fluid)")).parameter("first.density") ==
        870);
  expect_only(flatten_text(parts + component(pipes, joined)), "missing-value", {"`first.a.fluid`"});
  expect_only(
      flatten_text(parts + component(pipes + "path water::Fluid = Fluid()",
                                     joined + "continuity(oil, second.b.fluid); continuity(water, first.a.fluid)")),
      "path-conflict", {"`oil`", "`water`"});
}

TEST_CASE("`instream` gives what arrives, mixed by the inflows") {
  const std::string parts = R"(
connector Port
  potential p::Real
  flow m::Real
  stream h::Real
end
component Tank
  port = Port()
end
component Housed
  port = Port()
  tank = Tank()
relations
  connect(port, tank.port)
end
)";
  const auto with = [&](const std::string& connection) {
    return flatten_text(parts +
                        component("a = Tank(); b = Tank(); c = Tank(); d = Housed(); variable h::Real", connection));
  };
  const auto has = [](const Outcome& flat, const std::string& line) {
    return equations_text(*flat.model).find("  " + line + "\n") != std::string::npos;
  };
  CHECK(has(with("h = instream(a.port.h)"), "h = a.port.h"));
  const Outcome nested = with("connect(a.port, d.port); h = instream(d.tank.port.h)");
  CHECK(has(nested, "h = a.port.h"));
  CHECK(has(nested, "d.port.h = d.tank.port.h"));

  const Outcome tee = with("h = instream(a.port.h); connect(a.port, b.port, c.port)");
  std::map<std::string, double> state;
  for (const std::string& name : tee.variables()) state[name] = 0;
  state["b.port.h"] = 10;
  state["c.port.h"] = 50;
  CHECK(tee.right_sides(state).back() == doctest::Approx(30));
  state["b.port.m"] = -3;
  state["c.port.m"] = -1;
  CHECK(tee.right_sides(state).back() == doctest::Approx(20));
  state["c.port.m"] = 1;
  CHECK(tee.right_sides(state).back() == doctest::Approx(10));
}

TEST_CASE("assertions and analysis points add no equation") {
  const Outcome flat = flatten_text(component(
      "u = RealInput(); y = RealOutput()", "assert(u > 0, \"too low\"); assert(1 < 2); probe: analysis_point(u, y)"));
  CHECK(flat.equations().empty());
  REQUIRE(flat.model->assertions.size() == 1);
  CHECK(flat.text(flat.model->assertions[0].condition) == "0 < u");
  CHECK(flat.model->assertions[0].message == "too low");
  REQUIRE(flat.model->analysis_points.size() == 1);
  CHECK(flat.model->names.text(flat.model->analysis_points[0].name) == "probe");
  CHECK(flat.model->analysis_points[0].inputs == std::vector{VarId{1}});
}

TEST_CASE("a transient analysis gives its settings and its model") {
  const std::string text = lag + R"(
analysis Short
  extends TransientAnalysis(stop = 5 * span, alg = "Rodas5P", tstops = [1, 2])
  parameter span::Time = 2
  model = Lag(k = span)
end
analysis Fine
  extends Short(reltol = 1e-9)
end
)";
  const Outcome flat = flatten_text(text, {{"span", "3"}});
  CHECK(flat.parameter("twice") == 6);
  CHECK(flat.settings.stop == 15);
  CHECK(flat.settings.reltol == 1e-9);
  CHECK(flat.settings.tstops == std::vector<double>{1, 2});
  CHECK(flatten_text(text, {{"k", "4"}}).parameter("twice") == 8);
  CHECK(flatten_text(text, {{"model.twice", "k + 1"}}).parameter("twice") == 3);
  expect_only(flatten_text(lag + "analysis A\n extends TransientAnalysis\n model = Lag()\nend"), "missing-value",
              {"`stop`"});
  expect_only(flatten_text("analysis A\n extends TransientAnalysis(stop = 1)\nend"), "missing-value", {"`model`"});
}

TEST_CASE("the flat model prints in Dyad's syntax") {
  CHECK(equations_text(*flatten_text(lag).model) == R"(component Lag
  parameter k::Real = 1
  parameter twice::Real = 2 * k  # 2
  variable x::Real(guess = 5)
relations
  initial x = 1
  der(x) = -twice * x
end
)");
}

TEST_CASE("nested calls print in space that is linear in their depth") {
  std::string call = "time";
  for (int depth = 0; depth < 30; ++depth) call.insert(0, "bend(").append(")");
  const Outcome flat = flatten_text("function bend(u::Real)::Real\n  return u + sin(u)\nend\n" +
                                    component("variable x::Real", "x = " + call));
  const std::string text = equations_text(*flat.model);
  CHECK(text.find("  x = part#1 + sin(part#1)\n  # part#1 = part#2 + sin(part#2)\n") != std::string::npos);
  CHECK(text.size() < 2000);
}

}  // namespace
}  // namespace couplet::testing
