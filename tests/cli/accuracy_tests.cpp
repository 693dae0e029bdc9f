// What a user sees of the check of a result.
#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <functional>
#include <regex>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

constexpr const char* lorenz = R"(component Lorenz
  variable x::Real = initial 1
  variable y::Real = initial 1
  variable z::Real = initial 1
relations
  der(x) = 10 * (y - x)
  der(y) = x * (28 - z) - y
  der(z) = x * y - 8 / 3 * z
end
analysis Plain
  extends TransientAnalysis(stop = 60)
  model = Lorenz()
end
analysis Stated
  extends TransientAnalysis(stop = 60, reltol = 1e-6)
  model = Lorenz()
end
)";

/// Two unit masses on unit rods, with the angles from straight down.
constexpr const char* double_pendulum = R"(component Pendulums
  variable a::Real = initial 2
  variable b::Real = initial 2.5
  variable u::Real = initial 0
  variable w::Real = initial 0
relations
  der(a) = u
  der(b) = w
  2 * der(u) + cos(a - b) * der(w) = -w^2 * sin(a - b) - 2 * 9.8125 * sin(a)
  cos(a - b) * der(u) + der(w) = u^2 * sin(a - b) - 9.8125 * sin(b)
end
)";

using State = std::array<long double, 4>;

/// The classical Runge-Kutta method in long doubles, with steps so short that it errs by about 1e-16.
State advanced(State x, double duration, const std::function<State(const State&)>& rates) {
  const int steps = static_cast<int>(std::ceil(duration / 2e-5));
  const long double h = static_cast<long double>(duration) / steps;
  const auto moved = [](State from, long double by, const State& rate) {
    for (std::size_t k = 0; k < from.size(); ++k) from[k] += by * rate[k];
    return from;
  };
  for (int step = 0; step < steps; ++step) {
    const State k1 = rates(x);
    const State k2 = rates(moved(x, h / 2, k1));
    const State k3 = rates(moved(x, h / 2, k2));
    const State k4 = rates(moved(x, h, k3));
    x = moved(moved(moved(moved(x, h / 6, k1), h / 3, k2), h / 3, k3), h / 6, k4);
  }
  return x;
}

void check_horizon(const char* model, const std::string& name, const Words& columns, State exact, double least_horizon,
                   const std::function<State(const State&)>& rates) {
  const Project project;
  project.write("m.dyad", model);
  const Outcome outcome = project.run({"simulate", "m.dyad", name, "--stop=100", "-o", "-"});
  std::smatch found;
  REQUIRE(std::regex_search(outcome.err, found, std::regex(R"(up to time ([0-9.]+):.*\[accuracy-limited\])")));
  CHECK(outcome.err.find("warning") == outcome.err.rfind("warning"));
  const double horizon = std::stod(found[1]);
  CHECK(horizon > least_horizon);
  const Table table(outcome.out);
  const std::vector<double>& times = table.column("time");
  REQUIRE(times.size() == 501);
  for (std::size_t row = 1; times[row] <= horizon; ++row) {
    exact = advanced(exact, times[row] - times[row - 1], rates);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const std::vector<double>& column = table.column(columns[k]);
      const auto [lowest, highest] =
          std::minmax_element(column.begin(), column.begin() + static_cast<long>(horizon * 5));
      CHECK(std::abs(column[row] - exact[k]) < 1e-3 * (*highest - *lowest));
    }
  }
}

TEST_CASE("the Lorenz system gets one warning, and is right up to its time") {
  check_horizon(lorenz, "Lorenz", {"x", "y", "z"}, {1, 1, 1}, 20, [](const State& s) {
    const auto [x, y, z, unused] = s;
    return State{10 * (y - x), x * (28 - z) - y, x * y - 8.0 / 3 * z};
  });
}

TEST_CASE("a double pendulum gets one warning, and is right up to its time") {
  check_horizon(double_pendulum, "Pendulums", {"a", "b", "u", "w"}, {2, 2.5, 0, 0}, 8, [](const State& s) {
    const auto [a, b, u, w] = s;
    const long double c = std::cos(a - b);
    const long double first = -w * w * std::sin(a - b) - 2 * 9.8125 * std::sin(a);
    const long double second = u * u * std::sin(a - b) - 9.8125 * std::sin(b);
    return State{u, w, (first - c * second) / (2 - c * c), (2 * second - c * first) / (2 - c * c)};
  });
}

TEST_CASE("a stated tolerance is not checked, whether a flag or an analysis states it") {
  const Project project;
  project.write("m.dyad", lorenz);
  CHECK(project.run({"run", "m.dyad", "Plain"}).err == Holds{"accuracy-limited"});
  project.run({"run", "m.dyad", "Plain", "--strict", "-o", "out.csv"}, {1, "accuracy-limited"});
  CHECK(project.run({"linearize", "m.dyad", "Lorenz", "--at=60"}).err == Holds{"accuracy-limited"});
  for (const Words& words : {Words{"run", "m.dyad", "Stated"}, Words{"run", "m.dyad", "Plain", "--atol=1e-6"},
                             Words{"run", "m.dyad", "Plain", "--set=abstol=1e-6"}}) {
    const Outcome outcome = project.run(words);
    CHECK(outcome.err == "");
    CHECK(!contains(outcome.out, "estimated error"));
  }
}

TEST_CASE("the summary and --stats state an estimate that bounds the error") {
  const Project project;
  const Outcome outcome = project.run({"simulate", "decay.dyad", "--stats"});
  std::smatch found;
  REQUIRE(std::regex_search(outcome.out, found, std::regex("estimated error is at most (\\S+) of")));
  CHECK(std::regex_search(outcome.err, std::regex("estimated error +" + found[1].str())));
  const Table table(project.run({"simulate", "decay.dyad", "-o", "-"}).out);
  const std::vector<double>& times = table.column("time");
  const std::vector<double>& x = table.column("x");
  double error = 0;
  for (std::size_t row = 0; row < x.size(); ++row)
    error = std::max(error, std::abs(x[row] - std::exp(-2 * times[row])));
  CHECK(error / (1 - std::exp(-2)) <= std::stod(found[1]));
  CHECK(std::stod(found[1]) < 1e-4);
}

TEST_CASE("the numbers are the same on one core as on many, in a file as in a pipe, and kept or made again") {
  const Project project;
  project.write("m.dyad", lorenz);
  // The second is too large to be kept in memory.
  for (const std::string points : {"501", "600001"}) {
    const std::string command = R"("$0" simulate m.dyad Lorenz --stop=60 --points=)" + points;
    project.shell(command + " -o many.csv");
    project.shell("taskset -c 0 " + command + " -o - | cmp - many.csv");
    const std::string all = project.read("many.csv");
    CHECK(std::ranges::count(all, '\n') == std::stoi(points) + 1);
  }
}

TEST_CASE("Ctrl-C during a check keeps only rows that have passed it") {
  const Project project;
  project.write("m.dyad", lorenz);
  Process process({couplet_program(), "simulate", "m.dyad", "Lorenz", "--stop=1e6", "--points=1e7", "-o", "out.csv"},
                  project.path());
  usleep(1'000'000);  // for some thousands of rows, of which chaos leaves a hundred
  kill(process.id(), SIGINT);
  CHECK(process.wait().status == 128 + SIGINT);
  const std::string partial = contains(project.names(), "out.partial.csv") ? project.read("out.partial.csv") : "";
  CHECK(std::ranges::count(partial, '\n') < 300);
}

}  // namespace
}  // namespace couplet::harness
