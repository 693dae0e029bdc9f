// linearize: poles that lie far apart, corners, and sampled parts. All numbers are closed forms, unless stated.
#include <algorithm>
#include <numbers>

#include "tests/cli/analysed_model.h"

namespace couplet::harness {
namespace {

using Model = AnalysedModel;
using Matrix = std::vector<std::vector<double>>;
using nlohmann::json;

void check_poles(const std::string& variables, const std::string& relations,
                 const std::vector<std::complex<double>>& expected) {
  const json poles = Model(variables, relations).linearize()["poles"];
  INFO(relations, "\n", poles.dump());
  REQUIRE(poles.size() == expected.size());
  for (std::size_t k = 0; k < expected.size(); ++k) {
    CHECK(agrees(poles[k]["real"].get<double>(), expected[k].real(), 1e-7));
    CHECK(agrees(poles[k]["imaginary"].get<double>(), expected[k].imag(), 1e-7));
  }
}

bool is_matrix(const json& found, const Matrix& expected) {
  const auto same_row = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::ranges::equal(a, b, [](double x, double y) { return agrees(x, y); });
  };
  return std::ranges::equal(found.get<Matrix>(), expected, same_row);
}

/// A must be one of the sides, with a warning if there are several.
void check_sides(const std::string& variables, const std::string& relations, const std::vector<Matrix>& sides) {
  Model model(variables, relations);
  const json a = model.linearize()["A"];
  INFO(relations, "\n", a.dump(), "\n", model.messages);
  CHECK(std::ranges::any_of(sides, [&](const Matrix& side) { return is_matrix(a, side); }));
  CHECK(contains(model.messages, "[one-sided]") == (sides.size() > 1));
}

TEST_CASE("a long chain of masses has the poles of its standing waves, and an output may read all of it") {
  Model model("", R"(for i in 1:100
      der(x[i]) = v[i]
      der(v[i]) = min(i - 1, 1) * x[max(i - 1, 1)] - 2 * x[i] + min(100 - i, 1) * x[min(i + 1, 100)] - 0.02 * v[i]
    end)",
              "variable x::Real[100] = initial 0\nvariable v::Real[100] = initial 0\n"
              "variable moment::Real = sum([i * x[i] for i in 1:100])");
  const json found = model.linearize({"--output", "moment"});
  REQUIRE(found["poles"].size() == 200);
  for (int k = 0; k < 200; ++k) {
    const int wave = k / 2 + 1;
    const double undamped = 2 * std::sin(wave * std::numbers::pi / 202);
    CHECK(agrees(found["poles"][k]["real"].get<double>(), -0.01));
    CHECK(agrees(std::abs(found["poles"][k]["imaginary"].get<double>()), std::sqrt(undamped * undamped - 1e-4)));
    const auto state = found["states"][k].get<std::string>();
    CHECK(found["C"][0][k] == (state[0] == 'x' ? std::stoi(state.substr(2)) : 0));
  }
}

TEST_CASE("slow poles keep their digits beside fast ones") {
  check_poles("a=0 b=5", "der(a) = b - 1e12 * a\nder(b) = 1e-3 * b", {1e-3, -1e12});
  check_poles("a=0 b=0", "der(a) = 1e12 * (b - a)\nder(b) = 1e-7 * (2 * a - b)", {1e-7, -1e12});
  // Each faster state follows the slower ones at once.
  check_poles("a=0 b=0 c=0",
              "der(a) = 1e-15 * (b + c - 3 * a)\nder(b) = 1e15 * (a + c - 2 * b)\nder(c) = a + b - 2 * c",
              {-1e-15, -1.5, -2e15});
  check_poles("x=0 v=0 f=0", "der(x) = v\nder(v) = -1e-8 * f - 2e-6 * v\nder(f) = 1e13 * (x - f)",
              {{-1e-6, std::sqrt(1e-8 - 1e-12)}, {-1e-6, -std::sqrt(1e-8 - 1e-12)}, -1e13});
  check_poles("x=0 v=0 y=0 w=0", "der(x) = v\nder(v) = y - 2 * x\nder(y) = w\n1e-24 * der(w) = x - y",
              {{0, 1}, {0, -1}, {0, 1e12}, {0, -1e12}});
}

TEST_CASE("poles at 0 are 0") {
  check_poles("a=0 b=0 c=0", "1e-12 * der(a) = b - a\nder(b) = a - b + 1e-3 * (c - b)\n3 * der(c) = 1e-3 * (b - c)",
              {0, -4e-3 / 3, -1e12});
  // Two free masses: the reduced mass is 0.21.
  check_poles("x=0 v=0 y=0 w=0 f",
              "f = 0.42 * (y - x + w - v)\nder(x) = v\n0.3 * der(v) = f\nder(y) = w\n0.7 * der(w) = -f",
              {0, 0, {-1, 1}, {-1, -1}});
  check_poles("x=0.7 y=0 z", "z = 0.1 * x + 0.2 * x\nder(x) = z - 0.3 * x\nder(y) = x - y", {0, -1});
}

TEST_CASE("a damper with a limited force is linear at rest") {
  Model damped("x=0 v=0", "der(x) = v\nder(v) = u - 4 * x - sign(v) * min(2 * abs(v), 5)", "u = RealInput()");
  const json found = damped.linearize({"--state=x", "--state=v", "--output=x"});
  CHECK(is_matrix(found["A"], {{0, 1}, {-4, -2}}));
  CHECK(is_matrix(found["B"], {{0}, {1}}));
  CHECK(damped.messages.empty());
}

TEST_CASE("corners that cancel leave the true slope, at any scale") {
  check_sides("x=0", "der(x) = max(x, 0) + min(x, 0)", {{{1}}});
  check_sides("x=0", "der(x) = ifelse(x > 0, 3 * x, 0) + ifelse(x < 0, 3 * x, 0)", {{{3}}});
  check_sides("x=0", "der(x) = noevent(sign(x)) * abs(x)", {{{1}}});
  check_sides("x=0", "der(x) = -x * abs(x)", {{{0}}});
  check_sides("x=0", "der(x) = -sign(x) * min(2 * abs(x), 1e-13)", {{{-2}}});
  check_sides("x=1e12", "der(x) = -sign(x - 1e12) * min(2 * abs(x - 1e12), 5)", {{{-2}}});
  check_sides("x=0 T", "T = 300 + x\nder(x) = max(T, 300) + min(T, 300)", {{{1}}});
  check_sides("x=1 y=1", "der(x) = sign(y - x) * abs(y - x)\nder(y) = -y^2", {{{-1, 1}, {0, -2}}});
  check_sides("x=0 y=0", "der(x) = sign(x) * abs(x) * 1e-9 + 1e9 * y\nder(y) = sign(y) * abs(y)",
              {{{1e-9, 1e9}, {0, 1}}});
  check_sides("x=0 z", "z + sign(z) * abs(z) + z^3 = x\nder(x) = -z", {{{-0.5}}});
  // Corners that are near, and yet not here.
  check_sides("x=0", "der(x) = -clamp(3 * x, -1e-12, 1e-12)", {{{-3}}});
  check_sides("x=1e-12", "der(x) = -abs(x)", {{{-1}}});
}

TEST_CASE("on a true corner, all slopes belong to one side") {
  check_sides("x=0", "der(x) = abs(x) + 4 * max(x, 0)", {{{5}}, {{-1}}});
  check_sides("x=0", "der(x) = abs(x) + abs(-2 * x) + min(x, 3 * x)", {{{4}}, {{0}}});
  check_sides("x=0 y=0", "der(x) = max(x - y, 0)\nder(y) = max(y - x, 0)", {{{1, -1}, {0, 0}}, {{0, 0}, {-1, 1}}});
  check_sides("x=0 y=3", "der(x) = min(x + (y - 3), 2 * x + (y - 3)) + min(x, 2 * x)\nder(y) = 0",
              {{{2, 1}, {0, 0}}, {{4, 1}, {0, 0}}});
  check_sides("x=0", "der(x) = sign(x) * (1 + 2 * x)", {{{2}}, {{-2}}});
  check_sides("x=1", "der(x) = interpolate(x, [0, 1, 2], [0, 2, 7]) + max(x, 1)", {{{2}}, {{6}}});
  Model("x=0", "der(x) = -sqrt(x)").run({"linearize"}, {1, "not-differentiable"});
  Model("x=0", "der(x) = -sign(x) * sqrt(abs(x))").run({"linearize"}, {1, "not-differentiable"});
}

TEST_CASE("a loop through clocked components is refused, unless it is opened around them") {
  Model loop("",
             "pid.u_s = 1\nconnect(plant.y, s.u)\nconnect(s.y, pid.u_m)\nconnect(pid.y, h.u)\nconnect(h.y, plant.u)\n"
             "drive: analysis_point(h.y, plant.u)\nmeasured: analysis_point(plant.y, s.u)",
             "plant = BlockComponents.Continuous.Integrator()\ns = DiscreteComponents.PeriodicSampler(dt = 0.1)\n"
             "pid = DiscreteComponents.DiscretePIDStandard(K = 5, with_I = false, with_D = false)\n"
             "h = DiscreteComponents.ZeroOrderHold()");
  for (const Words& arguments : {Words{"linearize"},
                                 {"linearize", "--steady"},
                                 {"linearize", "--at=0.25"},
                                 {"linearize", "--open=drive", "--output=drive"}}) {
    const std::string messages = loop.run(arguments, {1, "sampled-part"}).err;
    CHECK(messages == Holds{"m.dyad:3:1: error"});
    CHECK(messages == Holds{"`s`"});
    CHECK(messages == Holds{"[sampled-part]"});
  }
  for (const std::string opening : {"--open=drive", "--open=measured"}) {
    const json plant = loop.linearize({opening, "--input=drive", "--output=measured"});
    CHECK(is_matrix(plant["A"], {{0}}));
    CHECK(is_matrix(plant["B"], {{1}}));
  }
}

TEST_CASE("every way of sampling a signal is refused") {
  for (const auto& [variables, sampler] :
       {std::pair{"", "when sample(0, 0.1)\nu = -x\nend"},
        {"m=0", "when sample(7, 0.1)\nm = x\nu = pre(m)\nend"},
        {"", "der(u) = 0\nwhen sample(0, 0.1)\nreinit(u, -x)\nend"},
        {"", "when sin(50 * time) > 0\nu = -x\nend"},
        {"due=0.1", "when time >= pre(due)\ndue = pre(due) + 0.1\nu = -x\nend"},
        {"timer=0", "der(timer) = 1\nwhen timer > 0.1\nreinit(timer, 0)\nu = -x\nend"},
        {"z", "z + z^3 = x\nwhen sample(0, 0.1)\nu = -z\nend"}}) {
    const Model model(std::string("x=1 u=0 ") + variables, std::string("der(x) = u\n") + sampler);
    model.run({"linearize"}, {1, "sampled-part"});
  }
}

TEST_CASE("a discrete part that does not bear on the matrices is no obstacle") {
  Model logged("x=1 last=0", "der(x) = -2 * x\nwhen sample(0, 0.1)\nlast = x\nend");
  CHECK(is_matrix(logged.linearize()["A"], {{-2}}));
  CHECK(logged.messages.empty());
  logged.run({"linearize", "--output=last"}, {1, "sampled-part"});

  for (const std::string event :
       {"when sample(0, 0.1)\nu = sin(time)\nend", "when x < 0.5\nu = x\nend", "when time > 5\nu = x\nend"}) {
    Model held("x=1 u=0", "der(x) = u - 2 * x\n" + event);
    CHECK(is_matrix(held.linearize()["A"], {{-2}}));
    CHECK(held.messages == Holds{"[discrete-held]"});
  }
}

}  // namespace
}  // namespace couplet::harness
