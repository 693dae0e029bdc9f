// Operators, arrays, built-ins, functions, structs and enums.

#include <cmath>
#include <numbers>

#include "tests/flatten/fixture.h"

namespace couplet::testing {
namespace {

using Numbers = std::vector<double>;

/// The elements of a constant expression, row by row.
Numbers elements(const std::string& expression, const std::string& dimensions = "", const std::string& before = "") {
  const Outcome flat = flatten_text(before + component("parameter p::Real" + dimensions + " = " + expression));
  REQUIRE_MESSAGE(flat.model.has_value(), flat.messages);
  return {flat.model->parameter_values.begin(), flat.model->parameter_values.end()};
}

TEST_CASE("arithmetic and built-ins agree with the C library, folded or not") {
  using Reference = double (*)(double);
  const std::vector<std::pair<std::string, Reference>> cases{
      {"-x^2", [](double x) { return -(x * x); }},
      {"x / 4", [](double x) { return x / 4; }},
      {"x % 2", [](double x) { return std::fmod(x, 2); }},
      {"rem(x, -2)", [](double x) { return std::fmod(x, -2); }},
      {"mod(x, 2)", [](double x) { return std::fmod(x + 8, 2); }},
      {"mod(x, -2)", [](double x) { return std::fmod(x - 8, 2); }},
      {"div(x, 2)", [](double x) { return std::trunc(x / 2); }},
      {"fld(x, 2)", [](double x) { return std::floor(x / 2); }},
      {"ceil(x)", [](double x) { return std::ceil(x); }},
      {"trunc(x)", [](double x) { return std::trunc(x); }},
      {"round(x)", [](double x) { return std::nearbyint(x); }},
      {"floor(Int, x)", [](double x) { return std::floor(x); }},
      {"sign(x)", [](double x) { return x == 0 ? 0 : x / std::abs(x); }},
      {"copysign(2, x)", [](double x) { return std::copysign(2, x); }},
      {"clamp(x, -1, 2)", [](double x) { return std::fmin(std::fmax(x, -1), 2); }},
      {"max(x, 1, -x)", [](double x) { return std::fmax(std::abs(x), 1); }},
      {"cld(x, 2)", [](double x) { return std::ceil(x / 2); }},
      {"mod2pi(x)", [](double x) { return x < 0 ? x + (2 * std::numbers::pi) : x; }},
      {"sinc(x)", [](double x) { return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x); }},
      {"cospi(x / 8) + atand(x)",
       [](double x) { return std::cos(std::numbers::pi * x / 8) + (std::atan(x) * 180 / std::numbers::pi); }},
      {"isodd(2 * x) + 2 * iseven(2 * x) + 4 * iszero(x)",
       [](double x) { return x == 0                             ? 6.0
                             : std::abs(std::fmod(x, 1)) == 0.5 ? 1.0
                                                                : 0.0; }},
      {"hypot(x, 2)", [](double x) { return std::hypot(x, 2); }},
      {"atan(x, -1)", [](double x) { return std::atan2(x, -1); }},
      {"log10(x + 4) + log2(x + 4)", [](double x) { return std::log10(x + 4) + std::log2(x + 4); }},
      {"log(3, x + 4)", [](double x) { return std::log(x + 4) / std::log(3); }},
      {"sech(x) + abs2(x)", [](double x) { return (1 / std::cosh(x)) + (x * x); }},
      {"sind(x) + rad2deg(x)",
       [](double x) { return std::sin(x * std::numbers::pi / 180) + (x * 180 / std::numbers::pi); }},
      {"(x > 0.5) + (x >= 0.5) + 4 * (x != 0)", [](double x) { return (x > 0.5) + (x >= 0.5) + (4.0 * (x != 0)); }},
      {"-1 < x <= 1.5 ? 1 : x < 0 or x == 2.5 ? 2 : 3",
       [](double x) { return -1 < x && x <= 1.5  ? 1.0
                             : x < 0 || x == 2.5 ? 2.0
                                                 : 3.0; }},
  };
  for (const auto& [expression, reference] : cases) {
    const Outcome varying = flatten_text(component("variable x::Real; variable y::Real", "y = " + expression));
    const Numbers points{-3.25, -2.5, -0.5, 0, 0.5, 1.5, 2.5, 3.75};
    const Numbers folded = elements("[" + expression + " for x in [-3.25, -2.5, -0.5, 0, 0.5, 1.5, 2.5, 3.75]]", "[:]");
    for (std::size_t at = 0; at < points.size(); ++at) {
      CAPTURE(expression);
      CAPTURE(points[at]);
      CHECK(varying.right_sides({{"x", points[at]}})[0] == doctest::Approx(reference(points[at])).epsilon(1e-14));
      CHECK(folded[at] == doctest::Approx(reference(points[at])).epsilon(1e-14));
    }
  }
  CHECK(elements("eps(Float64)") == Numbers{0x1p-52});
}

TEST_CASE("matrices are written by rows and reshaped by columns") {
  const std::string m = "[[1, 2, 3], [4, 5, 6]]";
  CHECK(elements(m + " * [1, 0, -1]", "[2]") == Numbers{-2, -2});
  CHECK(elements(m + " * transpose(" + m + ")", "[2, 2]") == Numbers{14, 32, 32, 77});
  CHECK(elements("transpose([1, 2]) * [3, 4]") == Numbers{11});
  CHECK(elements("transpose([1, 1]) * " + m + " * [1, 1, 1]") == Numbers{21});
  CHECK(elements("[1, 2] * transpose([3, 4])", "[2, 2]") == Numbers{3, 4, 6, 8});
  CHECK(elements("reshape(1:6, 2, 3)", "[2, 3]") == Numbers{1, 3, 5, 2, 4, 6});
  CHECK(elements("vec(" + m + ")", "[6]") == Numbers{1, 4, 2, 5, 3, 6});
  CHECK(elements("hcat([7, 8], " + m + ")", "[2, 4]") == Numbers{7, 1, 2, 3, 8, 4, 5, 6});
  CHECK(elements("vcat(" + m + ", transpose([7, 8, 9]))", "[3, 3]") == Numbers{1, 2, 3, 4, 5, 6, 7, 8, 9});
  CHECK(elements("vcat(1, [2, 3])", "[3]") == Numbers{1, 2, 3});
  CHECK(elements(m + "[:, 2:3]", "[2, 2]") == Numbers{2, 3, 5, 6});
  CHECK(elements(m + "[2, 3:-2:1]", "[2]") == Numbers{6, 4});
  CHECK(elements("[10 * i + j for i in 1:2, j in 1:3]", "[2, 3]") == Numbers{11, 12, 13, 21, 22, 23});
  CHECK(elements("[j for i in 1:2 for j in 1:i]", "[3]") == Numbers{1, 1, 2});
  CHECK(elements("([1, 2] .* [3, 4] .+ 1) / 2 - ones(2)", "[2]") == Numbers{1, 3.5});
  CHECK(elements("length(0:0.1:0.3) + length(1:0) + size(" + m + ", 2)") == Numbers{7});
}

TEST_CASE("reductions and linear algebra") {
  CHECK(elements("LinearAlgebra.cross([1, 2, 3], [4, 5, 6])", "[3]") == Numbers{-3, 6, -3});
  CHECK(elements("[dot([1, 2], [3, 4]), norm([3, 4]), prod(1:4), sum(i^2 for i in 1:3), only([7])]", "[5]") ==
        Numbers{11, 5, 24, 14, 7});
  CHECK(elements("[minimum([3, 1, 2]), maximum([3, 1, 2]), tr(diagm([1, 2])), any([false, true]), all([false, true])]",
                 "[5]") == Numbers{1, 3, 3, 1, 0});
  CHECK(elements("det([[2, 0, 1], [1, 3, 2], [1, 1, 4]])") == Numbers{18});
  CHECK(elements("cumsum(reverse([1, 2, 3]))", "[3]") == Numbers{3, 5, 6});
}

TEST_CASE("`der` applies to any expression and to arrays") {
  const Outcome flat =
      flatten_text(component("parameter k::Real = 3; variable r::Real[2]; variable v::Real[2]; variable e::Real",
                             "v = der(r); e = D(k * r[1] * r[2] + time)"));
  CHECK(flat.right_sides({{"r[1]", 2}, {"r[2]", 5}, {"der(r[1])", 7}, {"der(r[2])", 11}}) == Numbers{7, 11, 172});
}

TEST_CASE("loops and branches are unrolled, and what is not taken is not read") {
  const Outcome flat =
      flatten_text(component("variable x::Real[3]; variable m::Real[2, 2]",
                             "for i in 1:3; if i == 3; x[i] = m[2][1]; elseif i > 9; x[i] = unknown; else;"
                             "x[i] = i == 1 ? 0 : x[i - 1]; end; end"));
  CHECK(flat.equations() == Lines{"x[1] = 0", "x[2] = x[1]", "x[3] = m[2,1]"});
}

TEST_CASE("functions are inlined, with defaults, named arguments and arrays") {
  const std::string functions = R"(
function turn(phi::Real)::Real[2, 2]
  c = cos(phi)
  s = sin(phi)
  return [[c, -s], [s, c]]
end
function scaled(v::Real[:], by::Real = 2, plus::Real = by)::Real[:]
  v = by * v
  return v .+ plus
end
function cube(x::Real)::Real
  return x^3
end
)";
  CHECK(elements("scaled([1, 2])", "[2]", functions) == Numbers{4, 6});
  CHECK(elements("scaled(turn(0) * [1, 2], plus = 0, by = 5)", "[2]", functions) == Numbers{5, 10});
  const std::string text =
      functions + component("parameter f::func(::Real)::Real = cube; variable y::Real", "y = der(f(time))");
  CHECK(flatten_text(text).right_sides({{"time", 2}}) == Numbers{12});
  CHECK(flatten_text(text, {{"f", "sin"}}).equations() == Lines{"y = cos(time)"});
  CHECK(elements("norm(1)", "", "function norm(x::Real)::Real\n return 42\nend\n") == Numbers{42});
}

TEST_CASE("structs have defaults, derived types, and fields that can be set") {
  const std::string text =
      R"(
struct Oil
  rho::Real = 870
  weight::Real = 10 * rho
end
type Heavy = Oil(rho = 940)
)" + component(
          "parameter a::Oil = Oil(); parameter b::Heavy; parameter c::Oil = Heavy(weight = 1); variable x::Real[3]",
          "x = [a.weight, b.weight, c.rho + c.weight]");
  CHECK(flatten_text(text).right_sides({}) == Numbers{8700, 9400, 941});
  CHECK(flatten_text(text, {{"a.rho", "1"}, {"c.rho", "2"}}).right_sides({}) == Numbers{10, 9400, 3});
  expect_only(flatten_text("struct S\n a::Real\nend\n" + component("final parameter s::S = S(1)"), {{"s.a", "2"}}),
              "final-modified");
  expect_only(flatten_text("struct S\n a::Real\nend\n" + component("parameter s::S")), "missing-value", {"`s`"});
}

TEST_CASE("enums switch, compare and carry payloads") {
  const std::string text =
      "enum Start = | Cold | Warm(T0::Real = 330)\n" +
      component("structural parameter mode::Start = Start.Warm(); variable x::Real; variable y::Real",
                "switch mode; case Cold; x = 0; case Warm; x = mode.T0 + getproperty(mode, Symbol(\"T0\")); end;"
                "y = mode == Start.Cold ? 1 : 2");
  CHECK(flatten_text(text).equations() == Lines{"x = 660", "y = 2"});
  CHECK(flatten_text(text, {{"mode", "Start.Warm(T0 = 1)"}}).equations() == Lines{"x = 2", "y = 2"});
  CHECK(flatten_text(text, {{"mode", "Cold"}}).equations() == Lines{"x = 0", "y = 1"});
  expect_only(flatten_text(text, {{"mode", "Start.Wram()"}}), "unknown-member", {"did you mean `Warm`"});
}

TEST_CASE("Julia code is an error only where the model needs it") {
  const std::string declarations =
      "parameter table::Native = load(\"a.csv\"); parameter colour::Real = shade(1); parameter dim::Real = colour / 2;"
      "parameter k::Real = 4; variable x::Real(guess = dim)";
  const Outcome flat = flatten_text(component(declarations, "x = k"));
  CHECK(flat.equations() == Lines{"x = k"});
  CHECK(flat.parameter("k") == 4);
  CHECK(flat.model->parameters.size() == 1);
  expect_only(flatten_text(component(declarations, "x = 1 + dim")), "unknown-function", {"`shade`", "m.dyad:3:"});
  expect_only(flatten_text(component(declarations, "x = table.size")), "unknown-function", {"`load`"});
  expect_only(flatten_text(component(declarations, "x = density(k, time)")), "unknown-function",
              {"function density(k::Real, time::Real)::Real"});
}

TEST_CASE("the outline of a missing function has the types of its arguments") {
  expect_only(flatten_text(component("parameter n::Integer = 2; parameter c::Length[2] = [1, 2]; p = Pin()",
                                     "p.v = fit(n, c, c[1], p.i)")),
              "unknown-function", {"function fit(n::Integer, c::Real[:], c3::Real, i::Real)::Real"});
}

TEST_CASE("inverses and evenly spaced vectors") {
  CHECK(elements("inv([[1, 2], [3, 4]])", "[2, 2]") == Numbers{-2, 1, 1.5, -0.5});
  CHECK(elements("inv([[0, 2, 0], [0, 0, 4], [1, 0, 0]]) * [2, 4, 3]", "[3]") == Numbers{3, 1, 1});
  CHECK(elements("range(1, 2, length = 3)", "[:]") == Numbers{1, 1.5, 2});
}

TEST_CASE("a table that makes no curve is refused") {
  const auto table = [](const std::string& arguments) {
    return flatten_text(component("variable y::Real", "y = interpolate(time, " + arguments + ")"));
  };
  expect_only(table("[0], [1]"), "bad-table", {"at least 2 positions"});
  expect_only(table("[0, 1], [1, 2, 3]"), "bad-table", {"2 positions", "a vector of 3"});
  expect_only(table("[0, 2, 1], [1, 2, 3]"), "bad-table", {"number 3 is 1, after 2"});
  expect_only(table(R"([0, 1, 1, 2], [1, 2, 3, 4], "CubicSpline")"), "bad-table", {"jump"});
  expect_only(table(R"([0, 1], [1, 2], "CubicSplines")"), "bad-table", {"did you mean `CubicSpline`"});
}

TEST_CASE("a library's source that lacks a value is left out if nothing reads it") {
  const std::string parts = "wave = BlockComponents.Cosine(); variable x::Real";
  const Outcome idle = flatten_library("", component(parts, "x = 1"));
  expect_only(idle, "unused-source", {"`wave`", "`amplitude`"});
  CHECK(idle.variables() == Lines{"x"});
  CHECK_FALSE(flatten_library("", component(parts, "x = wave.y")).model.has_value());
  CHECK_FALSE(flatten_text(component(parts, "x = 1")).model.has_value());
  const std::string outer = "component Outer\n m = M()\n u = RealOutput()\nrelations\n connect(m.wave.y, u)\nend";
  expect_only(flatten_library("", component(parts, "x = 1") + outer), "missing-value missing-value",
              {"`m.wave.amplitude`", "`m.wave.frequency`"});
}

TEST_CASE("a source is not left out if an `outer` means it, or if its unset parameter has no elements") {
  const std::string moon =
      "component Moon\n parameter g::Real = 1.6\n parameter mass::Real\n y = RealOutput()\nrelations\n y = g\nend\n"
      "component Stone\n outer moon::Moon = missing\n variable a::Real = moon.g\nend\n";
  expect_only(flatten_library("", moon + component("moon = Moon(); stone = Stone()")), "missing-value",
              {"`moon.mass`"});
  const std::string waves =
      "component Waves\n structural parameter n::Integer = 0\n parameter size::Real[n]\n y = RealOutput()\nrelations\n "
      "y = 5\nend\n";
  CHECK(flatten_library("", waves + component("waves = Waves(); variable z::Real", "z = waves.y")).equations() ==
        Lines{"z = waves.y", "waves.y = 5"});
}

TEST_CASE("long sums and long chains of parameters need no deep stack") {
  constexpr int length = 100'000;
  std::string sum = "x = time";
  std::string ordinary;
  std::string structural;
  for (int at = 0; at < length; ++at) {
    sum += " + time";
    const std::string link = " p" + std::to_string(at) + "::Integer = p" + std::to_string(at + 1) + " + 1;";
    ordinary += "parameter" + link;
    if (at < length / 5) structural += "structural parameter" + link;
  }
  CHECK(flatten_text(component("variable x::Real", sum)).model->graph.size() >= length);
  CHECK(flatten_text(component(ordinary + "parameter p100000::Integer = 0")).parameter("p0") == length);
  const std::string user = "parameter first::Real = p0; structural parameter p20000::Integer = ";
  CHECK(flatten_text(component(structural + user + "0")).parameter("first") == length / 5);
  expect_only(flatten_text(component(structural + user + "p0")), "cyclic-parameters", {"`p0`", "19991 more"});
  expect_only(flatten_text(component(structural + user + "julia_code(); variable x::Real = p0")), "unknown-function");
}

}  // namespace
}  // namespace couplet::testing
