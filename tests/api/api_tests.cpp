// The public headers and the shared library, as a program that embeds Couplet sees them.
#include <couplet/model.h>

#include <cmath>
#include <thread>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

const Settings tight{.rtol = 1e-9, .atol = 1e-10, .points = 3};

TEST_CASE("load, set, simulate and read") {
  const Project project;
  Model model(project.path("decay.dyad"));
  CHECK(model.variables() == Words{"x", "y[1]", "y[2]"});
  CHECK(model.parameters()["k"] == 2);
  for (const double k : {1.0, 3.0, 0.0, -1.0}) {
    model.set("k", k);
    const Result result = model.simulate(tight);
    CHECK(result.times == std::vector{0.0, 0.5, 1.0});
    CHECK(result["y[2]"].back() == near(2 * std::exp(-k)));
  }
  model.set("n", "1 + 2");
  model.unset("k");
  CHECK(model.simulate(tight)["y[3]"].back() == near(3 * std::exp(-2)));
  CHECK(model.initialize()["y[3]"] == 3);
  CHECK(model.steady()["x"] == near(0));
  CHECK(poles(model.linearize()).at(0).real() == near(-2));
}

TEST_CASE("a failure is an exception, after which the model still works") {
  const Project project;
  CHECK_THROWS_WITH_AS(Model(project.path("absent.dyad")), doctest::Contains("[cannot-read]"), Error);
  Model model(project.path("decay.dyad"));
  model.set("kk", 1);
  CHECK_THROWS_WITH_AS(std::ignore = model.simulate(), doctest::Contains("has no member `kk` [unknown-member]"), Error);
  model.unset("kk");
  CHECK_THROWS_WITH_AS(std::ignore = model.simulate({.rtol = -1}), doctest::Contains("rtol must be"), Error);
  CHECK_THROWS_WITH_AS(std::ignore = model.simulate(tight)["z"], doctest::Contains("`z`"), Error);
  CHECK(model.simulate(tight)["x"].back() == near(std::exp(-2)));
}

TEST_CASE("different models work on different threads") {
  const Project project;
  std::vector<double> results(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::size_t k = 0; k < results.size(); ++k) {
      threads.emplace_back([&, k] {
        Model model(project.path("decay.dyad"));
        model.set("k", static_cast<double>(k));
        results[k] = model.simulate(tight)["x"].back();
      });
    }
  }
  for (std::size_t k = 0; k < results.size(); ++k) CHECK(results[k] == near(std::exp(-static_cast<double>(k))));
}

}  // namespace
}  // namespace couplet::harness
