// Faulty models, limits, units and the checks of single definitions.

#include "compiler/data/units.h"
#include "tests/flatten/fixture.h"

namespace couplet::testing {
namespace {

const std::string parts = R"(
component Part
  p = Pin()
  u = RealInput()
  y = RealOutput()
  parameter gain::Real = 1
  final parameter fixed::Real = 2
  structural parameter on::Boolean = false
  parameter extra::Real = 0 if on
relations
  y = gain * u
  p.i = 0
end
partial component Base
end
external component Foreign
end
function twice(x::Real)::Real
  return 2 * x
end
)";

void refuses(const std::string& declarations, const std::string& relations, std::string_view code,
             std::initializer_list<std::string_view> words) {
  CAPTURE(declarations);
  CAPTURE(relations);
  expect_only(flatten_text(parts + component(declarations, relations)), code, words);
}

TEST_CASE("a misspelt name gets a suggestion") {
  refuses("variable speed::Real", "sped = 1", "unknown-name", {"`sped`", "did you mean `speed`"});
  refuses("variable x::Real", "x = sin(t)", "unknown-name", {"did you mean `time`"});
  refuses("variable x::Real", "x = sqtr(2)", "unknown-function", {"did you mean `sqrt`"});
  refuses("variable x::Real", "x = twise(2)", "unknown-function", {"did you mean `twice`"});
  refuses("variable x::Voltag", "", "unknown-name", {"did you mean `Voltage`"});
  refuses("variable x::Rael", "", "unknown-name", {"did you mean `Real`"});
  refuses("variable x::Real(gues = 1)", "", "unknown-attribute", {"did you mean `guess`"});
  refuses("a = Part(gian = 2)", "", "unknown-member", {"did you mean `gain`"});
  refuses("extends Part(gian = 2)", "", "unknown-member", {"did you mean `gain`"});
  refuses("a = Part()", "a.p.q = 0", "unknown-member", {"`a.p`", "`v`, `i`"});
  refuses("a = Part()", "conect(a.y, a.u)", "unknown-relation", {"did you mean `connect`"});
}

TEST_CASE("faulty declarations") {
  refuses("a = Part(fixed = 3)", "", "final-modified", {"`a.fixed`"});
  refuses("a = Part(gain = 3, gain = 4)", "", "duplicate-modification", {"`gain`"});
  refuses("a = Part(extra = 3)", "", "absent-member", {"`a.extra`"});
  refuses("a = Part(on = 3)", "", "type-mismatch", {"`a.on`", "Boolean"});
  refuses("a = Part(gain = \"high\")", "", "type-mismatch", {"`a.gain`", "string"});
  refuses("a = Part(gain = [1, 2])", "", "shape-mismatch", {"`a.gain`", "vector of 2"});
  refuses("a = Part(gain = time)", "", "not-invariant", {"`a.gain`", "`time`"});
  refuses("a = Part(p = 0)", "", "wrong-kind", {"`p`"});
  refuses("a = Base()", "", "partial-component", {"`Base`"});
  refuses("a = Foreign()", "", "external-component", {"`Foreign`"});
  refuses("variable a::Part", "", "wrong-kind", {"`a = Part()`"});
  refuses("variable x::Real; parameter x::Real = 1", "", "duplicate-member", {"`x`"});
  refuses("variable x::Real if true; variable x::Real if true", "", "duplicate-member", {"`x`"});
  refuses("parameter n::Integer = 2; variable x::Real[n]", "", "not-structural", {"`n`", "structural parameter"});
  refuses("variable x::Real[-1]", "", "negative-size", {"-1"});
  refuses("variable x::Real(nominal = 0)", "", "bad-nominal", {"`x`"});
  refuses("parameter a::Real = 0; parameter b::Real = 1 / a; parameter c::Real = b", "", "not-finite",
          {"`b`", "`a` is 0"});
  refuses("structural parameter a::Real = sqrt(-1)", "", "not-finite", {"`a`"});
  refuses("parameter a::Real = 3; parameter n::Integer = a / 2", "", "not-an-integer", {"`n`", "1.5"});
  refuses("variable s::String", "", "unsupported", {"string"});
}

TEST_CASE("faulty relations") {
  const std::string some = "a = Part(); b = Part(); f = Flange(); variable x::Real; variable v::Real[3]";
  refuses(some, "v = x", "shape-mismatch", {"vector of 3"});
  refuses(some, "x = v * v", "shape-mismatch", {"`dot(a, b)`"});
  refuses(some, "v = v + 1", "shape-mismatch", {"`.+`"});
  refuses(some, "v = v + [1, 2]", "shape-mismatch", {"vector of 2"});
  refuses(some, "x = v[1, 1]", "shape-mismatch", {"2 subscripts"});
  refuses(some, "for i in 1:3; v[i] = v[i - 1]; end", "index-out-of-range", {"`v`", "count from 1"});
  refuses(some, "x = v[3 / 2]", "not-an-integer", {"1.5"});
  refuses(some, "x = v(1)", "type-mismatch", {"square brackets"});
  refuses(some, "x = ifelse(x, 1, 2)", "type-mismatch", {"Boolean"});
  refuses(some, "a.p = b.p", "type-mismatch", {"`connect`"});
  refuses(some, "x = a.extra", "absent-member", {"`a.extra`"});
  refuses(some, "a.gain = 2", "not-a-variable", {"`a.gain`"});
  refuses(some, "x = 1 / 0", "not-finite", {});
  refuses(some, "x = sin(1, 2)", "wrong-arguments", {"`sin`"});
  refuses(some, "x = twice()", "wrong-arguments", {"`x`"});
  refuses(some, "x = twice(1, 2)", "wrong-arguments", {"1 argument"});
  refuses(some, "v = twice(v)", "shape-mismatch", {"`x`", "vector of 3"});
  refuses(some, "if x > 0; x = 1; end", "not-structural", {"`x`", "ifelse"});
  refuses(some, "assert(a.on, \"switch it on\")", "assertion-failed", {"switch it on"});
  refuses(some, "connect(a.p, f)", "incompatible-connectors", {"`Pin`", "`Flange`"});
  refuses(some, "connect(a.p, b.u)", "incompatible-connectors", {"`a.p`", "signal"});
  refuses(some, "connect(a, b.p)", "not-a-connector", {"`p`, `u`, `y`"});
  refuses(some, "connect(a.p.v, b.p.v)", "not-a-connector", {"`a.p.v`"});
  refuses(some, "connect(a.y, a.u); connect(a.u, b.y)", "several-sources", {"`a.y`", "`b.y`"});
}

TEST_CASE("each fault is told once, and all faults are told") {
  const std::string heater =
      "component Heater\n parameter watts::Real\n parameter volts::Real\nrelations\n 0 = typo\nend\n";
  const Outcome outcome = flatten_text(heater + component("rooms = [Heater() for i in 1:5000]"));
  CHECK(outcome.codes == "missing-value missing-value unknown-name");
  CHECK(outcome.messages.find("`rooms[1].volts`") != std::string::npos);
}

TEST_CASE("cycles name their members") {
  refuses("parameter a::Real = b; parameter b::Real = c; parameter c::Real = 1 + a", "", "cyclic-parameters",
          {"`a` → `b` → `c` → `a`"});
  refuses("variable x::Real[n]; structural parameter n::Integer = length(x)", "", "cyclic-parameters",
          {"`x` → `n` → `x`"});
  expect_only(flatten_text("component A\n extends M\nend\n" + component("extends A")), "cyclic-definition",
              {"`M` → `A` → `M`"});
  expect_only(flatten_text("type A = B\ntype B = A\n" + component("variable x::A")), "cyclic-definition",
              {"`A` → `B` → `A`"});
  expect_only(flatten_text("component A\n m = M()\nend\n" + component("a = A(); b = A()")), "cyclic-definition",
              {"contains itself"});
  expect_only(
      flatten_text("function f(x::Real)::Real\n return g(x)\nend\nfunction g(x::Real)::Real\n return f(x)\nend\n" +
                   component("parameter a::Real = f(1)")),
      "cyclic-definition", {"`f` → `g` → `f`"});
  refuses("path a::Real = b; path b::Real = a; variable x::Real", "x = a", "cyclic-parameters", {"`a` → `b` → `a`"});
}

TEST_CASE("a component may contain itself under a condition") {
  const Outcome flat =
      flatten_text(component("structural parameter n::Integer = 2; variable x::Real; m = M(n = n - 1) if n > 0"));
  CHECK(flat.variables() == Lines{"x", "m.x", "m.m.x"});
}

TEST_CASE("a model past a limit is refused") {
  refuses("variable x::Real[1e12]", "", "limit", {"elements"});
  refuses("variable x::Real[100000, 100000]", "", "limit", {"elements"});
  refuses("variable x::Real[1, 1, 1, 1, 1, 1, 1]", "", "limit", {"dimensions"});
  refuses("parameter x::Real = sum(fill(ones(4000), 4000))", "", "limit", {"elements"});
  refuses("variable x::Real", "for i in 1:1e15; x = i; end", "limit", {"range"});
  refuses("variable x::Real", "x = sum(ones(600, 600) * ones(600, 600))", "limit", {"steps"});
  refuses("variable x::Real[1000]", "for i in 1:1e6; x = x; end", "limit", {"equations"});
  refuses("a = [Part() for i in 1:4000000]", "", "limit", {"components"});
  std::string doubling = "component C0\n variable x::Real\nend\n";
  std::string calls = "function f0(x::Real)::Real\n return x\nend\n";
  for (int level = 1; level <= 60; ++level) {
    const std::string own = std::to_string(level);
    const std::string below = std::to_string(level - 1);
    doubling.append("component C")
        .append(own)
        .append("\n a = C")
        .append(below)
        .append("()\n b = C")
        .append(below)
        .append("()\nend\n");
    calls.append("function f")
        .append(own)
        .append("(x::Real)::Real\n return f")
        .append(below)
        .append("(x) + f")
        .append(below)
        .append("(x)\nend\n");
  }
  expect_only(flatten_text(doubling), "limit", {"components"});
  // A function is inlined once for the same arguments, so this takes 60 steps and not 2^60.
  CHECK(flatten_text(calls + component("parameter p::Real = f60(1)")).parameter("p") == 0x1p60);
}

/// Definitions 1 to 30, with `#` for the number of each and `@` for the one before.
std::string tower(const std::string& pattern) {
  std::string text;
  for (int level = 1; level <= 30; ++level) {
    for (const char letter : pattern) {
      text += letter == '#'   ? std::to_string(level)
              : letter == '@' ? std::to_string(level - 1)
                              : std::string(1, letter);
    }
  }
  return text;
}

TEST_CASE("definitions that double at each level are refused before the steps or the memory run out") {
  const std::string base = "struct S0\n v::Real = 1\nend\n";
  const std::string user = component("parameter p::S30 = S30()");
  expect_only(flatten_text(base + tower("struct S#\n a::S@ = S@()\n b::S@ = S@()\nend\n") + user), "limit",
              {"structs"});
  expect_only(flatten_text(base + tower("struct S#\n a::S@ = S@()\n b::S@ = a\nend\n") + user), "limit", {"holds"});
  expect_only(flatten_text("function f0(x::Real)::Real\n return x + 1\nend\n" +
                           tower("function f#(x::Real)::Real\n return f@(f@(x))\nend\n") +
                           component("parameter p::Real = f30(1)")),
              "limit", {"calls"});
  expect_only(flatten_text("component C0\nend\n" + tower("component C#\n a = [C@() for k in 1:2]\nend\n")), "limit",
              {"components"});
}

TEST_CASE("units are read in Modelica's notation") {
  using data::parse_unit;
  const auto same = [](std::string_view a, std::string_view b) {
    return parse_unit(a).value().matches(parse_unit(b).value());
  };
  CHECK(same("W/(m2.K)", "kg.s-3.K-1"));
  CHECK(same("Ω.A", "V"));
  CHECK(same("kN.mm", "J"));
  CHECK(same("rad/s", "1/s"));
  CHECK(same("m/s/s", "m/s^2"));
  CHECK_FALSE(same("mm", "m"));
  CHECK_FALSE(same("min", "s"));
  for (const char* unread : {"", "furlong", "m/", "(m", "m)", "J/kg.K"}) CHECK_FALSE(parse_unit(unread).has_value());
  CHECK(parse_unit("J/C")->text() == "V");
  CHECK(parse_unit("N/kg")->text() == "m/s2");
}

TEST_CASE("a unit mismatch is a warning") {
  const std::string blocks = R"(
component Gauge
  flange = Flange()
  y = RealOutput()
relations
  y = flange.s
end
component Supply
  u = RealInput(units = "V")
  parameter limit::Voltage = 1
end
)";
  const std::string quantities =
      "variable s::Length; variable v::Velocity; variable f::Force; variable plain::Real; parameter m::Mass = 1;"
      "parameter k::Real = 2; parameter t0::Time = 1; gauge = Gauge(); supply = Supply();";
  const auto with = [&](const std::string& relations, const std::string& declarations = "") {
    Outcome flat = flatten_text(blocks + component(quantities + declarations, relations));
    CHECK_MESSAGE(flat.model.has_value(), flat.messages);
    return flat;
  };
  expect_only(with("m * v = f"), "unit-mismatch", {"`m * v` is in kg.m/s", "`f` is in N"});
  expect_only(with("plain = s + v"), "unit-mismatch", {"`s`", "`v`"});
  expect_only(with("plain = ifelse(s > v, 1, 0)"), "unit-mismatch", {"`s`", "`v`"});
  expect_only(with("v = plain; plain = s"), "unit-mismatch", {"`plain` gets its unit"});
  expect_only(with("connect(gauge.y, supply.u)"), "unit-mismatch", {"`gauge.y` is in m", "`supply.u` is in V"});
  expect_only(with("", "many = [Supply(limit = m) for i in 1:9]"), "unit-mismatch", {"`limit` of `many`", "`m`"});
  expect_only(with("m * der(der(s)) = f; f = 9.81 * m; s = k; v = k; s = time; v = sqrt(f * s / m) * sin(time);"
                   "s = v * (time - t0); f = m * v^2 / s * (1 + time); plain = der(s); v = abs(plain) - 3"),
              "");
}

TEST_CASE("a check tests each component's own balance") {
  const auto two_pins = [](const std::string& relations) {
    return check_text(component("p = Pin(); n = Pin(); u = RealInput(); parameter R::Real; variable loss::Real",
                                "p.i + n.i = 0;" + relations));
  };
  expect_only(two_pins("p.v - n.v = R * p.i + u; loss = R * p.i^2"), "");
  expect_only(two_pins("p.v - n.v = R * p.i + u"), "unbalanced-component", {"1 equation too few", "`loss`"});
  expect_only(two_pins("p.v = 0; n.v = 0; loss = 0"), "unbalanced-component", {"1 equation too many"});
  expect_only(check_text(parts + component("a = Part()", "")), "unbalanced-component", {"input `a.u`"});
  expect_only(check_text("partial component P\n variable x::Real\nend\n"), "");
  expect_only(check_text(component("frame = Frame3D()")), "");
  expect_only(check_text(component("structural parameter n::Integer; variable x::Real[n]", "x = ones(n)")), "");
}

TEST_CASE("a check covers every kind of definition, and tells a shared fault once") {
  expect_only(check_text("type T = Real(unit = \"m\")"), "unknown-attribute", {"`units`"});
  expect_only(check_text("struct S\n a::Nothing\nend"), "unknown-name", {"`Nothing`"});
  expect_only(check_text("function f(x::Real[2])::Real\n return x[3]\nend"), "index-out-of-range");
  expect_only(check_text("connector C\n potential a::Nothing\nend"), "unknown-name");
  expect_only(check_text(parts + "analysis A\n extends TransientAnalysis(stop = 1, stp = 2)\n model = Part()\nend"),
              "unknown-member", {"`stop`"});
  expect_only(check_text("component A\nrelations\n 0 = typo\nend\n" + component("a = A()")), "unknown-name");
}

}  // namespace
}  // namespace couplet::testing
