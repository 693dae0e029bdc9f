#include "compiler/structure/rank/field_element.h"
#include "tests/stages/stages.h"

namespace couplet::testing {
namespace {

std::string with_variables(std::string_view names, const std::string& relations, std::string declarations = {}) {
  for (const char name : names) declarations += std::string("variable ") + name + "::Real;";
  return component(declarations, relations);
}

TEST_CASE("field elements compute with doubles exactly") {
  CHECK(FieldElement::of(0.75) * FieldElement::of(-4) == -FieldElement(3));
  CHECK(FieldElement::of(1e300) + FieldElement::of(1e-300) - FieldElement::of(1e300) == FieldElement::of(1e-300));
  CHECK(FieldElement(3).inverse() * FieldElement(3) == FieldElement(1));
  CHECK(FieldElement::of(1.0 / 3) != FieldElement(3).inverse());
}

TEST_CASE("aliases, their signs and derivatives leave one variable") {
  Stages stages(with_variables("abcdv", "a + b = 0; c = -b; d = 2; v = der(c); der(v) = d - a"));
  const ReducedSystem& system = stages.reduced();
  CHECK(system.unknowns.size() == 3);
  CHECK(system.assignments.size() == 1);
  CHECK(system.values[VarId{1}].expression == system.values[VarId{0}].expression);
  CHECK(system.values[VarId{1}].negated);
  CHECK_FALSE(system.values[VarId{2}].negated);
  CHECK(stages.names(system.explicit_states) == Lines{"a", "v"});
}

TEST_CASE("a small linear loop becomes assignments, and a nonlinear one is torn") {
  Stages linear(with_variables("abx", "2 * a + b = x; a - 3 * b = time; der(x) = -a"));
  CHECK(linear.reduced().constraints.empty());
  Stages nonlinear(with_variables("abx", "b = exp(a) + x; 2 * a + 3 * b = time; der(x) = -a * b"));
  CHECK(nonlinear.names(nonlinear.reduced().algebraics) == Lines{"a"});
  CHECK(nonlinear.reduced().constraints.size() == 1);
}

TEST_CASE("a long sum that many equations read gets variables of its own, but not in a message") {
  const std::string declarations = "variable x::Real[500]; variable s::Real[500]; variable a::Real; variable b::Real";
  Stages sound(component(declarations, "s = cumsum(x); der(x) = -s; a = 1; b = 2"));
  CHECK(sound.reduced().unknowns.size() > 1000);
  CHECK(sound.reduced().unknowns.size() < 1100);
  CHECK(sound.reduced().constraints.empty());
  CHECK(Stages(component(declarations, "s = cumsum(x); der(x) = -s; a + b = time; 2 * a + 2 * b = 1")).refusal() ==
        "singular");
}

TEST_CASE("a nonlinear loop is not torn at a shared sum, which has no guess") {
  Stages stages(component("variable x::Real[200]; variable y::Real[200]",
                          "for i in 1:200; x[i] = y[i]^3 + i; y[i] = exp(x[i]) / sum(x .^ 2); end"));
  for (const std::uint32_t unknown : stages.reduced().algebraics) {
    CHECK_FALSE(stages.reduced().unknowns[unknown].is_auxiliary);
  }
}

TEST_CASE("a large linear loop that is singular but for rounding is found out") {
  const auto ring = [](const std::string& leak) {
    return component(
        "variable v::Real[200]",
        "for i in 1:200; (0.3 + " + leak + ") * v[i] = 0.1 * v[mod(i, 200) + 1] + 0.2 * v[mod(i - 2, 200) + 1]; end");
  };
  CHECK(Stages(ring("0.1")).refusal() == "");
  CHECK(Stages(ring("0")).refusal() == "singular");
}

TEST_CASE("a grid is not torn where that would fill its matrix") {
  Stages stages(component("variable v::Real[30, 30]",
                          "for i in 1:30; for j in 1:30; 5 * v[i, j] = time + v[mod(i, 30) + 1, j] + "
                          "v[mod(i - 2, 30) + 1, j] + v[i, mod(j, 30) + 1] + v[i, mod(j - 2, 30) + 1]; end; end"));
  CHECK(stages.reduced().algebraics.size() == 900);
}

TEST_CASE("a long table of parameters has one zero crossing") {
  Stages stages(component("parameter p::Real[100] = [k for k in 0:99]; variable x::Real",
                          R"(der(x) = interpolate(time, p, p .* p, "LinearInterpolation", "Constant"))"));
  CHECK(stages.lowered().model.crossings.size() == 1);
  CHECK(stages.lowered().model.program.size() < 10);
}

TEST_CASE("nothing is divided by a factor that may vanish") {
  Stages stages(with_variables("ax", "x * a = sin(time); der(x) = a"));
  CHECK(stages.reduced().constraints.size() == 1);
}

TEST_CASE("a parameter that is 0 changes the structure") {
  const std::string text = with_variables("x", "m * der(x) = time - x", "parameter m::Real = 2;");
  CHECK(Stages(text).reduced().state_count() == 1);
  CHECK(Stages(text, {{"m", "0"}}).reduced().state_count() == 0);
}

TEST_CASE("a pendulum in Cartesian coordinates chooses its two states during the run") {
  Stages stages(cartesian_pendulum);
  const ReducedSystem& system = stages.reduced();
  CHECK(system.state_count() == 2);
  REQUIRE(system.groups.size() == 2);
  CHECK(stages.names(system.groups[0].candidates) == Lines{"der(x)", "der(y)"});
  CHECK(stages.names(system.groups[1].candidates) == Lines{"x", "y"});
}

TEST_CASE("a linear constraint needs no choice during the run") {
  Stages stages(with_variables("abf", "der(der(a)) = 1 - f; der(der(b)) = 3 * f; a = 3 * b"));
  CHECK(stages.reduced().state_count() == 2);
  CHECK(stages.reduced().groups.empty());
}

TEST_CASE("a prescribed output is differentiated until no state is left") {
  Stages stages(with_variables("abcu", "der(a) = b - a; der(b) = c - b; der(c) = u - c; a = sin(time)"));
  CHECK(stages.reduced().state_count() == 0);
}

TEST_CASE("a constraint that only a sum of equations shows is found") {
  const auto states = [](const std::string& factor) {
    const std::string second = "0.3 * der(a) + " + factor + " * der(b) = time - b";
    return Stages(with_variables("ab", "0.1 * der(a) + 0.7 * der(b) = -a;" + second)).reduced().state_count();
  };
  CHECK(states("2.1") == 1);
  CHECK(states("2.1000001") == 2);
}

TEST_CASE("equations that do not determine the variables are refused") {
  CHECK(Stages(with_variables("ab", "der(a) = b")).refusal() == "too-few-equations");
  CHECK(Stages(with_variables("a", "der(a) = 1; a = time^2")).refusal() == "too-many-equations");
  CHECK(Stages(with_variables("ab", "a + 2 * b = time; 2 * a + 4 * b = 2 * time")).refusal() == "singular");
}

}  // namespace
}  // namespace couplet::testing
