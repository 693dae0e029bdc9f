// Steady states with held values, and with shafts that turn. All numbers are closed forms.
#include "tests/cli/analysed_model.h"

namespace couplet::harness {
namespace {

using Model = AnalysedModel;

double trimmed_value(const Model& model, Words flags, const std::string& name) {
  flags.insert(flags.begin(), {"steady", "-o", "-"});
  return Table(model.run(flags).out).column(name).at(0);
}

TEST_CASE("an input or a parameter gives way to a held value") {
  const Model tank(
      "h=1 flow", "flow = c * sqrt(h)\nder(h) = q^2 - flow",
      "q = RealInput()\nparameter a::Real = 0.1\nfinal parameter c::Real = 2 * a\nparameter idle::Real = 1");
  CHECK(agrees(trimmed_value(tank, {"--hold=h=4", "--free=q"}, "q"), std::sqrt(0.4)));
  CHECK(agrees(trimmed_value(tank, {"--hold=h=4", "--free=q", "--set=q=-1", "--var=h"}, "q"), -std::sqrt(0.4)));
  CHECK(agrees(trimmed_value(tank, {"--hold=h=4", "--free=a", "--set=q=1", "--set=a=0"}, "a"), 0.25));
  CHECK(agrees(trimmed_value(tank, {"--hold=h=9", "--hold=flow=6", "--free=a", "--free=q"}, "a"), 1));
  tank.run({"steady", "--hold=h=4"}, {2, "usage"});
  tank.run({"steady", "--hold=h=4", "--hold=h=5", "--free=q"}, {2, "usage"});
  tank.run({"steady", "--hold=g=4", "--free=q"}, {1, "unknown-variable"});
  tank.run({"steady", "--hold=h=4", "--free=c"}, {1, "unknown-signal"});
  tank.run({"steady", "--hold=h=4", "--free=idle"}, {1, "bad-trim"});
}

TEST_CASE("a value out of reach is not replaced by a state of rest") {
  const Model limited("x=0", "der(x) = clamp(u, -1, 1) - x", "u = RealInput()");
  CHECK(agrees(trimmed_value(limited, {"--hold=x=0.5", "--free=u"}, "u"), 0.5));
  CHECK(limited.run({"steady", "--hold=x=2", "--free=u"}, {3, "no-steady-state"}).err ==
        Holds{"`x` = 2 by changing `u`"});
  const Model regulated("x=0 i=0", "der(x) = u + i - x\nder(i) = 1 - x", "u = RealInput()");
  regulated.run({"steady", "--hold=x=2", "--free=u"}, {3, "no-steady-state"});
  CHECK(regulated.run({"steady", "--hold=x=1", "--free=u"}).err == Holds{"[steady-not-unique]"});
}

TEST_CASE("a small parameter keeps its digits, and a sampled loop is trimmed too") {
  const Model leak("v=0", "1e-12 * der(v) = 1e-15 - g * v", "parameter g::Real = 1e-15");
  CHECK(agrees(trimmed_value(leak, {"--hold=v=3", "--free=g"}, "g"), 1e-15 / 3));
  const Model sampled("x=0 u=0", "der(x) = u - x\nwhen sample(0, dt)\nu = k * (1 - x)\nend",
                      "parameter k::Real = 1\nparameter dt::Real = 0.1");
  CHECK(agrees(trimmed_value(sampled, {"--hold=x=0.8", "--free=k"}, "k"), 4));
  sampled.run({"steady", "--hold=x=0.8", "--free=dt"}, {1, "bad-trim"});
}

TEST_CASE("a pendulum is linearized where a torque holds it") {
  Model pendulum("phi=0 w=0", "der(phi) = w\nder(w) = tau - 10 * sin(phi) - w", "tau = RealInput()");
  const nlohmann::json found = pendulum.linearize({"--hold=phi=2", "--free=tau", "--state=phi", "--state=w"});
  CHECK(agrees(found["point"]["inputs"][0].get<double>(), 10 * std::sin(2)));
  CHECK(agrees(found["A"][1][0].get<double>(), -10 * std::cos(2)));
  CHECK(pendulum.run({"steady", "--hold=phi=2", "--free=tau"}).err == Holds{"[steady-unstable]"});
}

TEST_CASE("shafts turn steadily, through a gear and a spring") {
  const Model drive("", R"(initial motor.phi = 0
initial motor.w = 0
initial fan.phi = 0
initial fan.w = 0
source.tau = tau
drag.tau = -2 * fan.w * abs(fan.w)
connect(source.spline, motor.spline_a)
connect(motor.spline_b, gear.spline_a)
connect(gear.spline_b, spring.spline_a)
connect(spring.spline_b, fan.spline_a)
connect(fan.spline_b, drag.spline)
connect(housing.spline, source.support, gear.support, drag.support))",
                    R"(parameter tau::Real = 6
source = RotationalComponents.Sources.TorqueSource()
drag = RotationalComponents.Sources.TorqueSource()
housing = RotationalComponents.Components.Fixed()
motor = RotationalComponents.Components.Inertia(J = 0.1)
gear = RotationalComponents.Components.IdealGear(ratio = 3)
spring = RotationalComponents.Components.Spring(c = 1e4)
fan = RotationalComponents.Components.Inertia(J = 2))");
  CHECK(agrees(trimmed_value(drive, {}, "motor.w"), 9));
  CHECK(agrees(trimmed_value(drive, {}, "spring.phi_rel"), -18e-4));
  CHECK(agrees(trimmed_value(drive, {"--hold=fan.w=6", "--free=tau"}, "tau"), 24));
  CHECK(drive.run({"steady", "--strict"}).err == Holds{"[steady-moving]"});
}

TEST_CASE("a sampled speed loop comes to its set-point while the shaft turns") {
  Model("w=0 sum=0", "der(phi) = w\nder(w) = sum - w\nwhen sample(0, 0.1)\nsum = pre(sum) + 0.1 * (7 - w)\nend",
        "variable phi::Angle = initial 0")
      .rests_at({{"w", 7}, {"sum", 7}});
}

TEST_CASE("other states move only if they are named") {
  const Model car("s=0 v=0", "der(s) = v\nder(v) = f - 0.5 * v", "parameter f::Real = 2");
  CHECK(car.run({"steady"}, no_steady_state).err == Holds{"--moving"});
  CHECK(agrees(trimmed_value(car, {"--moving=s"}, "v"), 4));
  CHECK(agrees(trimmed_value(car, {"--hold=der(s)=10", "--free=f"}, "f"), 5));
}

TEST_CASE("a motion that cannot last is no steady state") {
  const std::string angle = "variable phi::Angle = initial 0";
  // The servo turns steadily while it saturates.
  Model("w=0", "der(phi) = w\nder(w) = clamp(1000 - phi, -1, 1) - w", angle).rests_at({{"phi", 1000}, {"w", 0}});
  for (const std::string torque : {"2 - cos(phi) - w", "1 - w - (abs(mod(phi, 6) - 3) < 1e-3 ? 0.5 : 0)", "1"})
    Model("w=0", "der(phi) = w\nder(w) = " + torque, angle).run({"steady", "--duration=30"}, no_steady_state);
}

TEST_CASE("a parameter whose initial value would stay behind is not freed") {
  const Model latch("x=0", "der(x) = k + b - x\nwhen x > 200\nb = 0\nend",
                    "parameter k::Real = 1\ndiscrete variable b::Real = initial k");
  latch.run({"steady", "--hold=x=6", "--free=k"}, {1, "bad-trim"});
  const Model tanks("a=V b=0 p", "der(a) = b - a\nder(b) = a - b\np = b + V", "parameter V::Real = 1");
  tanks.run({"steady", "--hold=p=6", "--free=V"}, {1, "bad-trim"});
  const Model lag("x=k", "der(x) = 2 * k - x", "parameter k::Real = 1");
  CHECK(agrees(trimmed_value(lag, {"--hold=x=6", "--free=k"}, "k"), 3));
}

}  // namespace
}  // namespace couplet::harness
