#include <algorithm>
#include <cmath>
#include <functional>
#include <sstream>

#include "tests/cli/project.h"

using namespace couplet::harness;

namespace {

std::string example(const std::string& name) { return COUPLET_SOURCE_DIR "/examples/" + name + ".dyad"; }

Words joined(Words first, const Words& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

struct Varied {
  std::string name;
  double value;
};

/// Holds the sensitivities of all columns against central differences of `simulate`, to a share of each one's size.
void check_against_differences(const Project& project, const Words& model, const std::vector<Varied>& parameters,
                               double share = 2e-5) {
  const Words tight{"--rtol=1e-11", "--atol=1e-12", "-o", "-"};
  Words asked = joined(joined({"sensitivity"}, model), {"--rtol=1e-9", "--atol=1e-10", "-o", "-"});
  for (const Varied& parameter : parameters) asked.push_back("--to=" + parameter.name);
  const Table found(project.run(asked).out);
  for (const auto& [name, value] : parameters) {
    const double size = value != 0 ? std::abs(value) : 1;
    const double step = 2e-5 * size;
    const auto at = [&, &name = name](double moved) {
      std::ostringstream setting;
      setting.precision(17);
      setting << "--set=" << name << '=' << moved;
      return Table(project.run(joined(joined(joined({"simulate"}, model), {setting.str()}), tight)).out);
    };
    const Table above = at(value + step);
    const Table below = at(value - step);
    double largest = 0;
    for (std::size_t k = 1; k < above.names.size(); ++k) {
      const std::vector<double>& exact = found.column("d(" + above.names[k] + ")/d(" + name + ")");
      double scale = 0;
      double worst = 0;
      for (std::size_t row = 0; row < exact.size(); ++row) {
        const double difference = (above.columns[k][row] - below.columns[k][row]) / (2 * step);
        scale = std::max({scale, std::abs(difference), std::abs(above.columns[k][row]) / size});
        worst = std::max(worst, std::abs(exact[row] - difference));
        largest = std::max(largest, std::abs(difference));
      }
      INFO(above.names[k], " by ", name);
      CHECK(worst <= share * scale);
    }
    CHECK_MESSAGE(largest > 1e-4, name, " should have an effect");
  }
}

/// At the default accuracy.
void check_column(const Table& table, const std::string& column, const std::function<double(double)>& exact) {
  for (std::size_t row = 0; row < table.columns[0].size(); ++row) {
    INFO(column, " at ", table.columns[0][row]);
    CHECK(table.column(column)[row] == doctest::Approx(exact(table.columns[0][row])).epsilon(1e-5));
  }
}

struct Written : Project {
  /// Writes a component from its declarations and relations.
  [[nodiscard]] std::string model(const std::string& declarations, const std::string& relations) const {
    return write("m.dyad", "component M\n" + declarations + "\nrelations\n" + relations + "\nend\n");
  }
  [[nodiscard]] Table derivatives(const Words& words) const {
    return Table(run(joined({"sensitivity", "-o", "-", "--strict"}, words)).out);
  }
};

const std::string moving_mass = "variable x::Real = initial 1\nvariable v::Real = initial 0\nvariable f::Real\n";

TEST_CASE("a jump that has no event is found by differences, and refused") {
  const Project project;
  project.write("wrap.dyad",
                "component Wrap\nparameter k::Real = 1\nvariable x::Real = initial 0\nrelations\n"
                "der(x) = atan(sin(k * time), cos(k * time))\nend\n");
  project.run({"sensitivity", "wrap.dyad", "--to=k", "--stop=3"});
  project.run({"sensitivity", "wrap.dyad", "--to=k", "--stop=4"}, {1, "sensitivity-unsupported"});
}

}  // namespace

TEST_CASE("sensitivities of a decay, to a parameter and an initial value") {
  const Written project;
  const Table table = project.derivatives({"decay.dyad", "--to=x.initial", "--to=k", "--points=5"});
  check_column(table, "d(x)/d(k)", [](double t) { return -t * std::exp(-2 * t); });
  check_column(table, "d(y[2])/d(x.initial)", [](double t) { return 2 * std::exp(-2 * t); });
  CHECK(project.run({"sensitivity", "decay.dyad", "--to=k"}).out == Holds{"-0.135335"});
}

TEST_CASE("sensitivities of the ball on its platform") {
  for (const char* name : {"BallOnPlatformLoop", "RollingBallOnPlatformLoop"}) {
    check_against_differences(Project(),
                              {example("ball_on_platform"), name, "--var=x", "--var=theta", "--var=T_x", "--points=9"},
                              {{"m_b", 0.03}, {"r_c", 0.05}, {"k_x", 0.3}, {"x0", 0.05}, {"theta0", 0}});
  }
}

TEST_CASE("sensitivities of the four-bar, whose loop the start must close") {
  check_against_differences(Project(),
                            {example("four_bar"), "--stop=2", "--var=phi*", "--var=fx", "--var=energy", "--points=9"},
                            {{"l1", 0.35}, {"l2", 1.1}, {"m3", 1}, {"phi1_0", 1}, {"w1.initial", 4}});
}

TEST_CASE("sensitivities of the bouncing ball, until after it has come to rest") {
  check_against_differences(
      Project(),
      {example("bouncing_ball"), "--stop=3", "--times=0.3,0.8,1.3,2,3", "--var=height", "--var=ball.v", "--var=force"},
      {{"h0", 1}, {"e", 0.7}, {"g", 9.81}, {"ball.m", 0.1}});
  check_against_differences(Project(), {example("bouncing_ball"), "--stop=2", "--times=0.8,2", "--var=floor.impulse"},
                            {{"e", 0.7}, {"ball.m", 0.1}});
  // In the second flight v = e w - g (t - w / g), with w = sqrt(2 g h0).
  const Table table = Written().derivatives({example("bouncing_ball"), "--times=0.6,0.9", "--to=e", "--to=h0"});
  check_column(table, "d(ball.v)/d(e)", [](double) { return std::sqrt(2 * 9.81); });
  check_column(table, "d(ball.v)/d(h0)", [](double) { return 1.7 * std::sqrt(9.81 / 2); });
}

TEST_CASE("sensitivities of an impact that passes through joints") {
  check_against_differences(Project(),
                            {example("striking_pendulum"), "--stop=1.5", "--points=7", "--var=phi*", "--var=w*"},
                            {{"l2", 0.6}, {"m1", 1.2}, {"e", 0.8}, {"h", 0.9}});
}

TEST_CASE("sensitivities of a sampled loop, also to its period") {
  const Project project;
  const Words motor{example("sampled_motor"), "SampledMotor", "--var=speed", "--var=voltage",
                    "--times=0.033,0.104,0.255,0.555"};
  check_against_differences(project, motor, {{"controller.k", 0.3}, {"rotor.J", 0.001}, {"w_ref", 150}});
  check_against_differences(project, joined(motor, {"--set=load.startTime=0.503"}),
                            {{"dt", 0.01}, {"load.startTime", 0.503}});
  // The load comes right at a tick, so the speed that is sampled there has a corner.
  CHECK(project.run(joined({"sensitivity", "--to=dt"}, motor), {1, "no-sensitivity"}).err == Holds{"at time 0.5"});
}

TEST_CASE("sensitivities to a parameter that is 0") {
  const Written project;
  // All stays at rest, so the run's own steps are long.
  Table table = project.derivatives(
      {project.model("parameter a::Real = 0\nvariable x::Real = initial 0\nvariable v::Real = initial 0",
                     "der(x) = v\nder(v) = 400 * (a - x)"),
       "--to=a", "--points=4", "--stop=3"});
  check_column(table, "d(x)/d(a)", [](double t) { return 1 - std::cos(20 * t); });
  // For any other value, the compiler would solve for `i` by dividing by `R`. x = exp(-t / (1 + R)).
  table = project.derivatives(
      {project.model("parameter R::Real = 0\nvariable x::Real = initial 1\nvariable i::Real\nvariable u::Real",
                     "der(x) = -i\nR * i = x - u\nu = i"),
       "--to=R", "--points=4"});
  check_column(table, "d(x)/d(R)", [](double t) { return t * std::exp(-t); });
  // The assignments read each other, and their values settle at once.
  table = project.derivatives(
      {project.model(
           "parameter a::Real = 0\ndiscrete variable p::Real = initial 0\ndiscrete variable q::Real = initial 0",
           "when sample(0, 1)\n q = pre(q) + 2 * p\n p = a\nend"),
       "--to=a", "--times=0.5,2.5", "--stop=3"});
  check_column(table, "d(q)/d(a)", [](double t) { return 2 * std::ceil(t); });
}

TEST_CASE("sensitivities through switches, reinits and sliding") {
  const Written project;
  const std::string level = "parameter a::Real = 0.5\nvariable x::Real = initial 0";
  for (const char* law : {"x < a ? 1 : 3", "noevent(x < a ? 1 : 3)", "time < a ? 1 : 3"}) {
    check_column(
        project.derivatives({project.model(level, std::string("der(x) = ") + law), "--to=a", "--times=0.3,0.9"}),
        "d(x)/d(a)", [](double t) { return t < 0.5 ? 0 : -2; });
  }
  check_column(project.derivatives({project.model(level, "der(x) = x < a ? 1 : -2"), "--to=a", "--times=0.3,0.9"}),
               "d(x)/d(a)", [](double t) { return t < 0.5 ? 0 : 1; });
  // The reinit names no state.
  check_column(project.derivatives({project.model(level + "\nvariable y::Real",
                                                  "der(x) = 1\ny = x + x^3\nwhen x > a\n reinit(y, 0)\nend"),
                                    "--to=a", "--times=0.3,0.9,1.2", "--stop=2"}),
               "d(x)/d(a)", [](double t) { return -std::floor(2 * t); });
  // The last row moves with the end.
  const Table ended = project.derivatives(
      {project.model(level + "\nvariable y::Real = time^2", "der(x) = 2\nwhen x > a\n terminate(\"full\")\nend"),
       "--to=a"});
  CHECK(ended.column("d(y)/d(a)").back() == near(0.25));
}

TEST_CASE("sensitivities of friction that sticks and breaks loose, and of an impact with friction") {
  const Written project;
  check_against_differences(
      project,
      {project.model(
           "parameter mu::Real = 0.15\nparameter k::Real = 1\n" + moving_mass,
           "der(x) = v\nder(v) = -k * x + (time > 10 ? 0.1 * (time - 10) : 0) - f\nfriction(v, f, mu, peak = 1.2)"),
       "--stop=15", "--times=2,5,8,9.9,15"},
      {{"mu", 0.15}, {"k", 1}});
  // Both hold the rotor, and let go together.
  check_against_differences(project,
                            {COUPLET_SOURCE_DIR "/tests/models/friction/brake_and_bearing.dyad", "--stop=9.5",
                             "--times=0.5,3,9.5", "--var=rotor.w"},
                            {{"bearing.peak", 2}, {"brake.peak", 1.5}, {"brake.tau_max", 3}});
  const std::string ball =
      moving_mass +
      "parameter mu::Real = 0.1\nparameter e::Real = 0.5\nvariable u::Real[2] = initial [3, 1]\nvariable r::Real[2]";
  check_against_differences(project,
                            {project.model(ball,
                                           "der(x) = v\nder(v) = f - 10\ncontact(x, f, restitution = e)\n"
                                           "der(u) = [0, 1] - r\nplanar_friction(u, r, mu * f)"),
                             "--times=0.6,1", "--var=u", "--var=x"},
                            {{"mu", 0.1}, {"e", 0.5}, {"x.initial", 1}});
}

TEST_CASE("sensitivities through a steady start, a function with a loop and a long table") {
  const Written project;
  check_column(project.derivatives({project.model("parameter a::Real = 8\nvariable x::Real = guess 1",
                                                  "initial der(x) = 0\nder(x) = a - x^3"),
                                    "--to=a", "--points=3"}),
               "d(x)/d(a)", [](double) { return 1.0 / 12; });
  project.write("loop.dyad", R"(function root(a::Real)::Real
  x = 1.0
  while abs(x * x - a) > 1e-12
    x = (x + a / x) / 2
  end
  return x
end
function scaled_root(k::Real, a::Real)::Real
  x = 1.0
  while abs(x * x - k * a) > 1e-12
    x = (x + k * a / x) / 2
  end
  return x
end
component Loop
  parameter k::Real = 4
  variable y::Real = scaled_root(k, 1 + time) + root(k)
end
)");
  check_column(project.derivatives({"loop.dyad", "--to=k", "--points=3"}), "d(y)/d(k)",
               [](double t) { return (std::sqrt(1 + t) + 1) / 4; });
  check_column(
      project.derivatives(
          {project.model("parameter c::Real = 2\nparameter ys::Real[40] = [c * i for i in 0:39]\nvariable y::Real",
                         "y = interpolate(time, [i / 39 for i in 0:39], ys)"),
           "--to=c", "--points=5"}),
      "d(y)/d(c)", [](double t) { return 39 * t; });
}

TEST_CASE("a sensitivity that does not exist is refused") {
  const Written project;
  const auto refusal = [&](const std::string& declarations, const std::string& relations,
                           const char* code = "no-sensitivity") {
    return project
        .run({"sensitivity", project.model("parameter a::Real = 0\n" + declarations, relations), "--to=a"}, {1, code})
        .err;
  };
  const std::string state = "variable x::Real = initial 0";
  CHECK(refusal(state, "der(x) = abs(a)") == Holds{"corner"});
  CHECK(refusal(state, "der(x) = max(a * time, 0)") == Holds{"corner"});
  CHECK(refusal(state, "der(x) = time >= a ? 1 : 0") == Holds{"corner"});
  CHECK(refusal(state, "der(x) = (time - 2)^(a + 2)") == Holds{"to `a`"});
  CHECK(refusal(state + "\nvariable y::Real = initial 0", "der(x) = 1\ny = x + a") == Holds{"contradict"});
  CHECK(refusal(moving_mass, "der(x) = v\nder(v) = f - 1\ncontact(x - 1 + a, f)") == Holds{"gap"});
  CHECK(refusal(state, "a * der(x) = time - x") == Holds{"degrees of freedom"});
  CHECK(refusal(state, "der(x) = 1 + a - delay(x, 0.1)", "sensitivity-unsupported") == Holds{"`delay`"});
  project.write("count.dyad", R"(function halvings(a::Real)::Real
  x = a
  n = 0.0
  while x > 1
    x = x / 2
    n = n + 1
  end
  return n
end
component Count
  parameter k::Real = 5
  variable y::Real = initial 0
relations
  der(y) = halvings(k * time)
end
)");
  CHECK(project.run({"sensitivity", "count.dyad", "--to=k"}, {1, "sensitivity-unsupported"}).err == Holds{"time 0.2"});
  CHECK(project.run({"sensitivity", "decay.dyad", "--to=n"}, {1, "cannot-vary"}).err == Holds{"structural"});
  CHECK(project.run({"sensitivity", "decay.dyad", "--to=x"}, {1, "cannot-vary"}).err == Holds{"x.initial"});
  project.run({"sensitivity", "decay.dyad", "--to=k", "--to=k"}, wrong_usage);
}
