// Exported FMUs of both versions, loaded and stepped. All numbers are closed forms.
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <thread>

#include "tests/fmu/loaded_fmu.h"

namespace couplet::harness {
namespace {

constexpr const char* lag = R"("A lag with <markup> & a \"quote\""
component Lag
  "Time constant"
  parameter T::Time = 2
  parameter x0::Length = 0
  parameter leak::Real = 0
  final parameter rate::Real = 1 / T
  u = RealInput(units = "m")
  y = RealOutput()
  variable x::Length = initial x0
relations
  T * der(x) = u - x - leak * x
  y = x + 10 * u
  assert(x < 50, "100% too high")
end
)";

constexpr const char* ball = R"(component Ball
  variable h::Real = initial 1
  variable v::Real = initial 0
  variable f::Real
relations
  der(h) = v
  der(v) = f - 2
  contact(h, f, restitution = 0.5)
  when time > 3.25
    terminate("enough")
  end
end
)";

/// The slowest mode of a ring, with so many unknowns that the solver is sparse.
constexpr const char* ring = R"(component Ring
  variable x::Real[300]
relations
  for i in 1:300
    initial x[i] = cos(2 * pi * i / 300)
    der(x[i]) = 1000 * (x[mod(i, 300) + 1] - 2 * x[i] + x[mod(i - 2, 300) + 1])
  end
end
)";

int each_version() {
  int version = 0;
  SUBCASE("FMI 2") { version = 2; }
  SUBCASE("FMI 3") { version = 3; }
  return version;
}

TEST_CASE("the description has the causalities, units and texts, and the library needs only the C library") {
  const LoadedFmu fmu(lag, each_version(), {"--var=x"});
  CHECK(fmu.text("/*/@description") == "A lag with <markup> & a \"quote\"");
  CHECK(fmu.attribute("T", "description") == "Time constant");
  CHECK(fmu.attribute("T", "start") == "2");
  CHECK(fmu.attribute("x", "unit") == "m");
  CHECK(fmu.text("//Unit[@name='m']/BaseUnit/@m") == "1");
  for (const auto& [name, causality] : {std::pair{"T", "parameter"},
                                        {"rate", "calculatedParameter"},
                                        {"u", "input"},
                                        {"y", "output"},
                                        {"x", "output"}}) {
    CHECK(fmu.attribute(name, "causality") == causality);
  }
  const std::string needed =
      fmu.project().shell("objdump -p binaries/*/Lag.so | awk '/NEEDED/ && !/ld-/ {print $2}'").out;
  CHECK(needed == "libm.so.6\nlibc.so.6\n");
}

TEST_CASE("parameters and inputs act, also those that were 0") {
  const LoadedFmu fmu(lag, each_version());
  FmuRun run(fmu);
  for (const auto& [name, value] : {std::pair{"T", 4.0}, {"x0", 3.0}, {"leak", 1.0}})
    REQUIRE(run.set(name, value) == ok);
  REQUIRE(run.start() == ok);
  CHECK(run.get("rate") == 0.25);
  for (int k = 0; k < 20; ++k) REQUIRE(run.step(0.1) == ok);
  CHECK(run.get("x") == near(3 * std::exp(-1)));
  REQUIRE(run.set("u", 2) == ok);
  CHECK(run.get("y") == near(3 * std::exp(-1) + 20));
  REQUIRE(run.step(2) == ok);
  CHECK(run.get("x") == near(1 + (3 * std::exp(-1) - 1) * std::exp(-1)));
}

TEST_CASE("a failure is logged by name, and a reset mends it") {
  const LoadedFmu fmu(lag, each_version());
  FmuRun run(fmu);
  run.set("T", 0);
  CHECK(run.start() == error);
  CHECK(run.log == Holds{"`T` = 0"});

  REQUIRE(run.reset() == ok);
  run.set("u", 100);
  REQUIRE(run.start() == ok);
  CHECK(run.step(5) == error);
  CHECK(run.log == Holds{"at time 1.38629"});
  CHECK(run.log == Holds{"100% too high"});
  CHECK(run.step(1) == error);

  REQUIRE(run.reset() == ok);
  REQUIRE(run.start() == ok);
  CHECK(run.set("T", 3) == error);
  CHECK(run.set("x", 3) == error);
}

TEST_CASE("loops of the run and C go into the FMU, which needs neither the sources nor the cache") {
  const Project code;
  setenv("XDG_CACHE_HOME", code.path("cache").c_str(), 1);
  code.write("half.c", "double half(double x) { return x / 2; }");
  code.shell("cc -shared -fPIC half.c -o libhalf.so");
  code.write("f.c", R"(void couplet_error(const char* format, ...);
double half(double x);
double f(double x) { if (x < 1) couplet_error("nearly empty"); return half(x); })");
  const LoadedFmu fmu("external function f(x::Real)::Real\n source = \"" + code.path("f.c") + "\"\n library = \"" +
                          code.path("libhalf.so") + R"("
end
function heron(a::Real)::Real
  r = a
  while abs(r^2 - a) > 1e-14 * a
    r = (r + a / r) / 2
  end
  return r
end
component Tank
  parameter a::Real = 4
  final parameter x0::Real = heron(a) + f(2)
  variable x::Real = initial x0
  variable y::Real = f(x)
relations
  der(x) = -heron(x)
end
)",
                      each_version());
  code.shell("rm -r cache f.c libhalf.so");
  FmuRun run(fmu);
  REQUIRE(run.set("a", 64) == ok);
  REQUIRE(run.start() == ok);
  REQUIRE(run.step(2) == ok);
  CHECK(run.get("y") == near(2));
  CHECK(run.step(3) == error);
  CHECK(run.log == Holds{"nearly empty"});
}

TEST_CASE("impacts happen inside a step, and the model may end the run") {
  const LoadedFmu fmu(ball, each_version());
  FmuRun run(fmu);
  REQUIRE(run.start() == ok);
  REQUIRE(run.step(1.5) == ok);
  CHECK(run.get("h") == near(0.25));
  CHECK(run.step(5) == discard);
  CHECK(run.time == near(3.25));
  CHECK(run.get("f") == near(2));
}

TEST_CASE("the stop time of the export neither limits the steps nor hides an assertion") {
  // The one pulse has the area sqrt(pi). With steps tied to the export's millisecond, this would take hours.
  const LoadedFmu fmu(R"(component Day
  variable x::Real = initial 0
  variable calm::Real = initial 0
relations
  der(x) = exp(-(time - 50000)^2)
  der(calm) = 1e-4 * cos(1e-4 * time)
end
)",
                      each_version(), {"--stop=1e-3"});
  FmuRun run(fmu);
  REQUIRE(run.start() == ok);
  REQUIRE(run.step(86400) == ok);
  CHECK(run.get("x") == near(std::sqrt(std::numbers::pi)));
  CHECK(run.get("calm") == near(std::sin(8.64)));

  const LoadedFmu timed("component Timed\n  variable x::Real = time\nrelations\n  assert(x < 2, \"too late\")\nend\n",
                        3, {"--stop=2"});
  FmuRun late(timed);
  REQUIRE(late.start() == ok);
  REQUIRE(late.step(1) == ok);
  CHECK(late.step(2) == error);
  CHECK(late.log == Holds{"too late"});
}

TEST_CASE("a step in an input whose derivative is used gives a warning") {
  const LoadedFmu fmu(
      "component M\n  u = RealInput()\n  variable x::Real = initial 0\nrelations\n  der(x) = der(u)\nend\n", 3);
  FmuRun run(fmu);
  REQUIRE(run.start() == ok);
  run.set("u", 1);
  CHECK(run.step(1) == warning);
  CHECK(run.log == Holds{"`u`"});
}

TEST_CASE("a delay carries the steps of an input, and its length is a parameter") {
  const LoadedFmu fmu(R"(component Pipe
  parameter T::Real = 0.5
  u = RealInput()
  variable area::Real = initial 0
  variable x::Real = initial 1
relations
  der(area) = delay(u, T)
  der(x) = -delay(x, T)
end
)",
                      each_version());
  FmuRun run(fmu);
  REQUIRE(run.set("T", 1) == ok);
  REQUIRE(run.start() == ok);
  for (const double input : {0, 4, 0, 0, 8, 0, 0, 0}) {
    REQUIRE(run.set("u", input) == ok);
    REQUIRE(run.step(0.25) == ok);
  }
  CHECK(run.get("area") == near(1));
  CHECK(run.get("x") == doctest::Approx(-0.5).epsilon(1e-4));
}

TEST_CASE("a delay of 0 passes an input on at once, until it is set otherwise") {
  const LoadedFmu fmu(
      "component M\n  parameter T::Real = 0\n  u = RealInput()\n  variable y::Real = delay(u, T)\nend\n", 3);
  FmuRun run(fmu);
  REQUIRE(run.start() == ok);
  REQUIRE(run.set("u", 2) == ok);
  CHECK(run.get("y") == 2);

  FmuRun later(fmu);
  REQUIRE(later.set("T", 0.375) == ok);
  REQUIRE(later.start() == ok);
  REQUIRE(later.set("u", 2) == ok);
  REQUIRE(later.step(0.25) == ok);
  CHECK(later.get("y") == 0);
  REQUIRE(later.step(0.25) == ok);
  CHECK(later.get("y") == near(2));
}

TEST_CASE("subscripts, enums and `if` blocks follow an input, and the noise is that of a run") {
  constexpr const char* gearbox = R"(enum Mode = Coast | Drive
component Gearbox
  parameter ratios::Real[3] = [10, 20, 30]
  parameter seed::Integer = 1
  lever = RealInput()
  variable mode::Mode = lever > 0 ? Mode.Drive() : Mode.Coast()
  variable x::Real = initial 0
  variable noise::Real = normal_noise(seed, time / 0.4)
relations
  if mode == Mode.Drive()
    der(x) = ratios[lever]
  else
    2 * der(x) = -2
  end
end
)";
  const LoadedFmu fmu(gearbox, each_version());
  FmuRun run(fmu);
  REQUIRE(run.set("ratios[2]", 25) == ok);
  REQUIRE(run.start() == ok);
  for (const double lever : {0, 2, 3}) {
    REQUIRE(run.set("lever", lever) == ok);
    REQUIRE(run.step(1) == ok);
  }
  CHECK(run.get("x") == near(54));
  fmu.project().write("gearbox.dyad", gearbox);
  CHECK(run.get("noise") ==
        near(fmu.project().table({"simulate", "gearbox.dyad", "--stop=3", "--set", "lever=0"}).column("noise").back()));
  run.set("lever", 4);
  CHECK(run.step(1) == error);
  CHECK(run.log == Holds{"the subscript of `ratios`"});
}

TEST_CASE("instances of a large model run at once") {
  const LoadedFmu fmu(ring, 3);
  std::vector<double> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::size_t k = 0; k < results.size(); ++k) {
      threads.emplace_back([&, k] {
        FmuRun run(fmu);
        run.start();
        for (std::size_t step = 0; step <= k; ++step) run.step(0.5);
        results[k] = run.get("x[300]");
      });
    }
  }
  const double rate = 2000 * (1 - std::cos(2 * std::numbers::pi / 300));
  for (std::size_t k = 0; k < results.size(); ++k)
    CHECK(results[k] == near(std::exp(-rate * 0.5 * static_cast<double>(k + 1))));
}

TEST_CASE("without a C compiler, export says so and keeps the earlier file") {
  const Project project;
  project.write("Decay.fmu", "earlier");
  const Outcome outcome = project.shell("PATH=/nonexistent exec $0 export decay.dyad", {1, "failed"});
  CHECK(outcome.err == Holds{"there is no `cc`"});
  CHECK(project.read("Decay.fmu") == "earlier");
}

}  // namespace
}  // namespace couplet::harness
