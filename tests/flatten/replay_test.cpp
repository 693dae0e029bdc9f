// Later instances of a class replay the equations of an earlier one. They must get what a model with only that
// instance gets, in which nothing is replayed.
#include <fmt/core.h>

#include <algorithm>

#include "tests/flatten/fixture.h"

namespace couplet::testing {
namespace {

/// Flattens a `Part` with each of the arguments three times over, and compares each instance with a lone one.
void check_replay(const std::string& definitions, const Lines& arguments, const std::string& shared = {}) {
  std::string all = shared;
  Lines expected;
  for (std::size_t k = 0; k < 3 * arguments.size() + 3; ++k) {
    const std::string part = fmt::format(";p{} = Part({})", k, arguments[k % arguments.size()]);
    all += part;
    const Outcome lone = flatten_text(std::string(definitions).append(component(shared + part)));
    for (const Lines& lines : {lone.equations(), lone.initial_equations()})
      expected.insert(expected.end(), lines.begin(), lines.end());
  }
  const Outcome together = flatten_text(definitions + component(all));
  Lines found = together.equations();
  for (const std::string& line : together.initial_equations()) found.push_back(line);
  std::ranges::sort(expected);
  std::ranges::sort(found);
  CHECK(found == expected);
}

std::string part(const std::string& declarations, const std::string& relations) {
  return "component Part" + component(declarations, relations).substr(std::string_view("component M").size()) + "\n";
}

TEST_CASE("replay follows structural values, sizes and branches") {
  const std::string text = part(
      "structural parameter n::Integer = 2; structural parameter s::Real[2] = [1, 0]; parameter k::Real[2, 2] = [[1, "
      "2], [3, 4]];"
      "variable x::Real[n]; variable y::Real[2]; variable z::Real",
      "der(x) = -n * x; initial x = s[1]; y = k * s + [sum(x), der(x[1]^2)]; if n > 2; z = x[3]; else; z = atan(s[2], "
      "-1) * time; end");
  check_replay(text, {"", "n = 3", "s = [0, 1]", "s = [1, -0.0]", "n = 1", "k = [[0, 0], [0, 0]]"});
}

TEST_CASE("replay follows conditional members, replaced parts, structs and functions") {
  const std::string text =
      "struct Law\n a::Real = 1\nend\n"
      "function twice(x::Real)::Real\n return 2 * x\nend\n"
      "function square(x::Real)::Real\n return x * x\nend\n"
      "component One\n parameter g::Real = 1\nend\n"
      "component Other\n parameter h::Real = 5\n parameter g::Real = 2\nend\n" +
      part(
          "structural parameter on::Boolean = true; structural parameter law::Law = Law();"
          "structural parameter f::func(::Real)::Real = twice; inner = One();"
          "parameter c::Real = 1 if on; variable c::Real = time if not on; variable x::Real",
          "x = law.a * f(c) + inner.g");
  check_replay(text, {"", "on = false", "law = Law(a = 0)", "f = square", "inner = Other()"});
}

TEST_CASE("replay keeps what instances share apart from what each owns") {
  const std::string text =
      "component Field\n parameter g::Real = 9\nend\n"
      "function pull()::Real\n outer field::Field\n return field.g\nend\n" +
      part(
          "outer field::Field; parameter a::Real = 1; parameter b::Real = 2; structural parameter s::Real = a; "
          "variable x::Real; variable y::Real",
          "x = field.g * a + pull(); y = s - a");
  check_replay(text, {"", "s = top", "s = 0"}, "field = Field(); parameter top::Real = 3");
}

TEST_CASE("an `outer` may lead back into the instance that is recorded") {
  const auto fourth = [](const std::string& text) { return flatten_text(text).equations().at(3); };
  const std::string parts = "p = [Part() for k in 1:6]";
  const std::string lead = "function lead()::Real\n outer whole::M\n return whole.p[3].x\nend\n";
  CHECK(fourth(part("outer whole::M; variable x::Real", "der(x) = whole.p[3].x - x") + component(parts)) ==
        "der(p[4].x) = p[3].x - p[4].x");
  CHECK(fourth(lead + part("variable x::Real", "der(x) = lead() - x") + component(parts)) ==
        "der(p[4].x) = p[3].x - p[4].x");

  const std::string site = "component Site\n structural parameter s::Real\nend\n";
  CHECK(fourth(site + part("outer site::Site; parameter k::Real = 1; variable x::Real", "x = k - site.s") +
               component(parts + "; site = Site(s = p[3].k)")) == "p[4].x = p[4].k - p[3].k");

  const std::string field = "component Field\n parameter g::Real\nend\n";
  const std::string holder =
      part("structural parameter n::Integer; own = Field(g = 1) if n == 3; outer field::Field; variable x::Real",
           "x = field.g");
  CHECK(fourth(field + holder + component("p = [Part(n = k) for k in 1:6]")) == "p[4].x = p[3].own.g");
}

TEST_CASE("what adds to the model, or reads its connections, is evaluated for each instance") {
  const std::string table = part("variable x::Real", "x = interpolate(time, [0, 1], [0, 2])");
  CHECK(flatten_text(table + component("p = [Part() for k in 1:6]")).model->assertions.size() == 6);

  const std::string pipe = "connector Port\n potential p::Real\n flow m::Real\n stream h::Real\nend\n" +
                           part("a = Port(); variable seen::Real", "seen = instream(a.h)");
  const Lines equations =
      flatten_text(pipe + component("p = [Part() for k in 1:6]", "connect(p[5].a, p[6].a)")).equations();
  CHECK(std::ranges::count(equations, "p[4].seen = p[4].a.h") == 1);
  CHECK(std::ranges::count(equations, "p[5].seen = p[6].a.h") == 1);
}

}  // namespace
}  // namespace couplet::testing
