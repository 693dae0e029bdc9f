// steady at any speed and scale, on continua, and with sampled parts. All numbers are closed forms.
#include "tests/cli/analysed_model.h"

namespace couplet::harness {
namespace {

using Model = AnalysedModel;

const std::string depends = "depends on the initial values";

TEST_CASE("steady settles a slow mode beside a fast one") {
  for (const std::string speeds :
       {"fast::Real = 1e-9\nparameter slow::Real = 1e7", "fast::Real = 1e-15\nparameter slow::Real = 1e18"}) {
    Model heater("v=0 T=300", "fast * der(v) = 5 - v\nslow * der(T) = 293 + v^2 - T", "parameter " + speeds);
    heater.rests_at({{"v", 5}, {"T", 318}});
    CHECK(heater.messages.empty());
    CHECK_FALSE(contains(heater.run({"steady"}).out, depends));
    Model("a=0 b=1", "fast * der(a) = b - a\nslow * der(b) = 20 - a - b^2", "parameter " + speeds)
        .rests_at({{"a", 4}, {"b", 4}});
  }
}

TEST_CASE("steady finds a leak that is rounded out of the Jacobian") {
  for (const std::string leak : {"1e-3", "1e-7", "1e-15"}) {
    Model pair("x=1 y=0", "der(x) = 1e9 * (y - x)\nder(y) = 1e9 * (x - y) + " + leak + " * (5.3 - y)");
    pair.rests_at({{"x", 5.3}, {"y", 5.3}});
    CHECK(pair.messages.empty());
    CHECK_FALSE(contains(pair.run({"steady"}).out, depends));
  }
  Model("x=900 y=100 q", "q = 1e10 * (x - y)\nder(x) = -q\n3 * der(y) = q + 1e-19 * (300^4 - y^4)")
      .rests_at({{"x", 300}});
}

TEST_CASE("steady needs no nominal values") {
  for (const double scale : {1e-12, 1e-6, 1.0, 1e12}) {
    std::ostringstream size;
    size << "parameter s::Real = " << scale;
    Model("x=s y=0", "der(x) = 2 * s - x^2 / s\nder(y) = 1 - y", size.str()).rests_at({{"x", std::sqrt(2) * scale}});
    Model("x=9*s y=0", "der(x) = -s * atan(x / s - 3)\nder(y) = x / s - y", size.str())
        .rests_at({{"x", 3 * scale}, {"y", 3}});
    Model("x=0", "der(x) = s * (1e6 - exp(40 * x / s))", size.str()).rests_at({{"x", std::log(1e6) / 40 * scale}});
    Model("x=3*s y=0", "der(x) = y - x\n2 * der(y) = x - y", size.str()).rests_at({{"x", scale}, {"y", scale}});
    Model("x=s", "der(x) = s + x^2 / s", size.str()).run({"steady"}, no_steady_state);
    Model("x=1", "der(x) = s", size.str()).run({"steady"}, no_steady_state);
  }
}

TEST_CASE("steady resolves a small way on a large offset") {
  Model("p=1e9 d", "d = p - 1e9\nder(p) = 2 - d - d^3").rests_at({{"d", 1}}, 1e-6);
  Model("p=1e12 d", "d = p - 1e12\nder(p) = 10 - d - d^3").rests_at({{"d", 2}}, 1e-3);
  Model("p=1e9+3 q=1e9 d", "d = p - 1e9\nder(p) = q - p\n2 * der(q) = p - q").rests_at({{"d", 1}}, 1e-5);
  Model("p=1e12", "der(p) = 1 + (p - 1e12)^2").run({"steady"}, no_steady_state);
}

TEST_CASE("steady converges to multiple roots") {
  Model("x=1", "der(x) = -x^3").rests_at({{"x", 0}});
  Model("x=3", "der(x) = -(x - 1)^3").rests_at({{"x", 1}});
  Model("x=3 y=0", "der(x) = -(x - y)^3\nder(y) = 0.7 - y").rests_at({{"x", 0.7}});
  Model("v=2", "der(v) = -v * abs(v)").rests_at({{"v", 0}});
}

TEST_CASE("a continuum is told by rank, at any speed") {
  Model chain("a=1 b=0 c=5", "1e-9 * der(a) = b - a\nder(b) = a - b + 1e-7 * (c - b)\n3 * der(c) = 1e-7 * (b - c)");
  chain.rests_at({{"a", (1e-9 + 15) / (1e-9 + 4)}, {"c", (1e-9 + 15) / (1e-9 + 4)}});
  CHECK(chain.messages.empty());
  CHECK(chain.run({"steady"}).out == Holds{depends});

  // A cycle that carries a flow at rest, with a + b + c = 1.
  Model("a=1 b=0 c=0", "der(a) = 0.7 * c - 0.1 * a\nder(b) = 0.1 * a - 0.3 * b\nder(c) = 0.3 * b - 0.7 * c")
      .rests_at({{"a", 21.0 / 31}, {"b", 7.0 / 31}});
  // What is conserved is log(x) - y.
  Model("x=1 y=1", "der(x) = -x * y\nder(y) = -y").rests_at({{"x", std::exp(-1)}, {"y", 0}}, 1e-6);
  Model("x=1 y=0", "der(x) = x * (0.1 - 0.3 * y)\nder(y) = 0.1 - 0.3 * y").rests_at({{"x", std::exp(1.0 / 3)}}, 1e-6);
  // A ray towards the unit circle.
  Model("x=3 y=4", "der(x) = x * (1 - x^2 - y^2)\nder(y) = y * (1 - x^2 - y^2)")
      .rests_at({{"x", 0.6}, {"y", 0.8}}, 1e-6);
  CHECK(Model("x=0 v=1", "der(x) = v\nder(v) = 0").run({"steady"}, no_steady_state).err == Holds{"`x`"});
}

TEST_CASE("a large model is told from a continuum too") {
  const auto rod = [](const std::string& leak) {
    return Model("",
                 "for i in 1:600\ninitial T[i] = i\nend\nfor i in 2:599\nder(T[i]) = 0.3 * (T[i - 1] - 2 * T[i] + T[i "
                 "+ 1])\nend\n"
                 "der(T[1]) = 0.3 * (T[2] - T[1])\nder(T[600]) = 0.3 * (T[599] - T[600]) + " +
                     leak + " * (7 - T[600])",
                 "variable T::Real[600]");
  };
  rod("0").rests_at({{"T[1]", 300.5}});
  rod("1").rests_at({{"T[1]", 7}});
  rod("1e-13").rests_at({{"T[1]", 7}});
}

TEST_CASE("a reaction network rests where its reactants are used up") {
  const Outcome outcome = Project().run({"steady", COUPLET_SOURCE_DIR "/tests/models/dae/pollution.dyad", "-o", "-"});
  CHECK(outcome.err.empty());
  // From SciPy's LSODA, at 1e10 s.
  CHECK(Table(outcome.out).column("y[2]").at(0) == near(0.1252965));
}

/// A PI controller with the set-point 2, on `T der(x) = 3 u - x`.
Model sampled_loop(const std::string& time_constant, const std::string& controller) {
  return {
      "x=0",
      "pid.u_s = 2\ns.u = x\nconnect(s.y, pid.u_m)\nconnect(pid.y, h.u)\n" + time_constant + " * der(x) = 3 * h.y - x",
      "s = DiscreteComponents.PeriodicSampler(dt = 0.1)\nh = DiscreteComponents.ZeroOrderHold()\n"
      "pid = DiscreteComponents.DiscretePIDStandard(" +
          controller + ")"};
}

TEST_CASE("a sampled loop rests with its discrete values") {
  for (const auto& [plant, controller] : {std::pair{"1", "K = 1, with_D = false"},
                                          {"1", "K = 1, Td = 0.01"},
                                          {"1e7", "K = 1, Ti = 1e7"},
                                          {"1e-9", "K = 0.1, Ti = 1e9, with_D = false"},
                                          {"1e7", "K = 50, Ti = 1e7, y_max = 0.7"}}) {
    Model loop = sampled_loop(plant, controller);
    loop.rests_at({{"x", 2}, {"h.y", 2.0 / 3}});
    CHECK(loop.messages.empty());
  }
  sampled_loop("1", "K = 1, y_max = 0.5").rests_at({{"x", 1.5}, {"h.y", 0.5}});

  Model("x=0 i=0 u=0", "1e6 * der(x) = u - x\nwhen sample(5, 0.01)\ni = pre(i) + 1e-9 * (3e-12 - x)\nu = i - x\nend")
      .rests_at({{"x", 3e-12}, {"i", 6e-12}, {"u", 3e-12}});
  Model("x=0 r=0 u=0",
        "der(x) = u - x\nwhen sample(0, 1e3)\nr = 0.5 * pre(r) + 2\nend\nwhen sample(0, 0.1)\nu = r - x\nend")
      .rests_at({{"r", 4}, {"x", 2}});
  Model("x=0 u=0", "der(x) = u - x\nder(u) = 0\nwhen sample(0, 0.1)\nreinit(u, 4 - x)\nend")
      .rests_at({{"x", 2}, {"u", 2}});
  // Two free masses keep their centre while a controller moves them apart.
  Model masses("x=0 v=0 y=0 w=0 f=0",
               "der(x) = v\n0.3 * der(v) = f\nder(y) = w\n0.7 * der(w) = -f\nwhen sample(0, 0.01)\nf = 3 * (y - x - 1) "
               "+ w - v\nend");
  masses.rests_at({{"x", -0.7}, {"y", 0.3}}, 1e-6);
  CHECK(masses.messages.empty());
  // The sum of the samples of exp(-t).
  Model("x=1 sum=0", "der(x) = -x\nwhen sample(0, 0.5)\nsum = pre(sum) + x\nend")
      .rests_at({{"sum", 1 / (1 - std::exp(-0.5))}}, 1e-6);
}

TEST_CASE("a sampled part that never rests is refused") {
  for (const std::string tick :
       {"n = pre(n) + 1", "n = pre(n) + 1e-12", "n = 1 - floor(pre(n))", "n = 0\nreinit(x, 0)"}) {
    const Model restless("x=0 n=0", "der(x) = 1 - x\nwhen sample(0, 0.1)\n" + tick + "\nend");
    restless.run({"steady", "--duration=50"}, no_steady_state);
  }
}

TEST_CASE("a part that samples by a condition on the time is refused, but not a single switch") {
  for (const std::string condition : {"time >= pre(due)", "sin(50 * time) > 0"}) {
    const Model loop("x=0 u=0 due=0.1", "der(x) = u - x\nwhen " + condition + "\ndue = pre(due) + 0.1\nu = 4 - x\nend");
    loop.run({"steady", "--at=0"}, {1, "sampled-part"});
  }
  Model("x=0 u=0", "der(x) = u - x\nwhen sample(0, 0.1)\nu = ifelse(time < 5, 4, 8) - x\nend").rests_at({{"x", 2}});
  Model("x=0 u=1", "der(x) = u - x\nwhen time > 5\nu = 4 - x\nend").rests_at({{"x", 1}});
}

TEST_CASE("the warning of an unstable point holds at any speed, and for a sampled loop") {
  const auto messages = [](const std::string& variables, const std::string& relations) {
    return Model(variables, relations).run({"steady"}).err;
  };
  CHECK(messages("a=0 b=1", "der(a) = 1e12 * (b - a)\nder(b) = 1e-7 * (2 * a - b)") == Holds{"every 6.93e+06 s"});
  CHECK(messages("a=0 b=1", "der(a) = 1e12 * (b - a)\nder(b) = 1e-7 * (a - 2 * b)").empty());
  CHECK(messages("a=0 b=1", "der(a) = 1e9 * (b - a)\nder(b) = 1e9 * (a - b) + 2e-9 * (b - 3)") ==
        Holds{"every 6.93e+08 s"});
  CHECK(messages("x=1 v=0", "der(x) = v\nder(v) = 2e-6 * v - x") == Holds{"every 6.93e+05 s"});
  CHECK(messages("a=3 b=0 c=0", "der(a) = 1e6 * (b - a)\nder(b) = 1e6 * (a - b)\nder(c) = 1e-3 * c") ==
        Holds{"every 693 s"});

  // Each tick multiplies x by 1 - K / 10.
  const auto integrator_under = [&](const std::string& gain) {
    return messages("x=0 u=0", "der(x) = u\nwhen sample(0, 0.1)\nu = " + gain + " * (1 - x)\nend");
  };
  CHECK(integrator_under("19").empty());
  CHECK(integrator_under("30") == Holds{"every 0.1 s"});
  CHECK(integrator_under("-1e-6") == Holds{"every 6.93e+05 s"});
  // The loop steadies a plant that is unstable by itself.
  CHECK(messages("x=1 u=0", "der(x) = x + u\nwhen sample(0, 0.1)\nu = -3 * x\nend").empty());
  // With a second clock at half the rate, u holds for 0.2 s.
  CHECK(messages("x=0 m=0 u=0",
                 "der(x) = u\nwhen sample(0, 0.1)\nm = x\nend\nwhen sample(0, 0.2)\nu = 15 * (1 - m)\nend") ==
        Holds{"every 0.2 s"});
}

}  // namespace
}  // namespace couplet::harness
