// Models whose parts do not bear on each other, and are large enough to be solved apart.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

constexpr int count = 120;

/// Ball i falls from `height(i)`, and is elastic.
std::string balls(const std::string& declarations, const std::string& relations) {
  return R"(component Balls
  parameter g::Real = 2
  parameter top::Real[120] = [1 + mod(7 * i, 40) / 40 for i in 1:120]
  variable h::Real[120]
  variable v::Real[120] = initial 0
  variable f::Real[120]
  variable energy::Real = sum(g * h + v .^ 2 / 2)
  variable total::Real = sum(h)
)" + declarations +
         R"(
relations
  initial h = top
  der(h) = v
  der(v) = f .- g
  contact(h, f, restitution = 1)
)" + relations +
         "\nend\n";
}

double top(int ball) { return 1 + (7 * ball % 40) / 40.0; }

double height(int ball, double time) {
  const double from_top = std::remainder(time, 2 * std::sqrt(top(ball)));
  return top(ball) - from_top * from_top;
}

double total(double time) {
  double sum = 0;
  for (int ball = 1; ball <= count; ++ball) sum += height(ball, time);
  return sum;
}

std::ptrdiff_t lines_with(const std::string& text, const std::string& part) {
  return std::ranges::count_if(lines_of(text), [&](const std::string& line) { return contains(line, part); });
}

TEST_CASE("parts give the right rows, also in columns that read them all") {
  const Project project;
  project.write("balls.dyad", balls("", ""));
  for (const Words& more : {Words{}, Words{"--rtol=1e-8"}, Words{"--points=3"}}) {
    Words words{"simulate", "balls.dyad", "--stop=5", "--var=h*", "--var=energy", "--var=total", "-o", "-"};
    words.insert(words.end(), more.begin(), more.end());
    const Outcome outcome = project.run(words);
    CHECK_FALSE(contains(outcome.err, "warning"));
    const Table table(outcome.out);
    double error = 0;
    for (std::size_t row = 0; row < table.column("time").size(); ++row) {
      const double time = table.column("time")[row];
      error = std::max({error, std::abs(table.column("h[1]")[row] - height(1, time)),
                        std::abs(table.column("h[119]")[row] - height(119, time)),
                        std::abs(table.column("total")[row] - total(time)) / count,
                        std::abs(table.column("energy")[row] - 2 * total(0)) / count});
    }
    CHECK(table.column("time").back() == 5);
    CHECK(error < 1e-5);
  }
}

TEST_CASE("the events of parts come in order, and those of a clock that they share once") {
  const Project project;
  project.write("balls.dyad",
                balls("discrete variable seen::Real[120] = initial 0", "when sample(0.5, 1)\n seen = h\n end"));
  const Outcome outcome =
      project.run({"simulate", "balls.dyad", "--stop=2", "--events=log.csv", "--var=seen*", "--stats", "-o", "-"});
  CHECK(Table(outcome.out).column("seen[120]").back() == near(height(120, 1.5)));
  const std::string log = project.read("log.csv");
  CHECK(lines_with(log, ",impact,") == count);
  CHECK(lines_with(log, ",when,") == 2);
  const Words lines = lines_of(log);
  CHECK(std::is_sorted(lines.begin() + 1, lines.end(),
                       [](const std::string& a, const std::string& b) { return std::stod(a) < std::stod(b); }));
  // Three balls land at each of 40 times.
  for (const std::string& line : lines_of(outcome.err)) {
    if (line.starts_with("events")) CHECK(line.ends_with(" 42"));
  }
}

TEST_CASE("a part that ends the run ends all at that time") {
  const Project project;
  project.write("balls.dyad", balls("", "when v[117] > 1\n terminate(\"up\")\n end"));
  const Outcome outcome =
      project.run({"simulate", "balls.dyad", "--stop=5", "--var=total", "--events=log.csv", "-o", "-"});
  const Table table(outcome.out);
  const double end = std::sqrt(top(117));
  CHECK(table.column("time").back() == near(end));
  CHECK(table.column("total").back() == near(total(end)));
  CHECK(table.column("time").size() == static_cast<std::size_t>(100 * end) + 2);
  CHECK(std::stod(lines_of(project.read("log.csv")).back()) == near(end));
}

TEST_CASE("of the failures of parts the earliest counts, and nothing later is reported") {
  const Project project;
  project.write("balls.dyad", balls("", "assert(v[2] > -2.2, \"later\")\nassert(v[119] > -2.19, \"earlier\")"));
  const Outcome outcome =
      project.shell("$0 simulate balls.dyad --stop=5 --rtol=1e-8 --var=total --events=log.csv -o -", {3, "assertion"});
  CHECK(outcome.err == Holds{"earlier"});
  CHECK_FALSE(contains(outcome.err, "later"));
  CHECK(Table(outcome.out).column("time").back() == near(1.09));
}

TEST_CASE("parts give one warning for all that lack an initial value, and trace a NaN in their sum") {
  const Project project;
  project.write("balls.dyad", balls("variable q::Real[120]\nvariable root::Real = sqrt(total - 100)", "der(q) = h"));
  const Outcome outcome = project.shell("$0 simulate balls.dyad --stop=2 --var=root", {3, "not-finite"});
  CHECK(lines_with(outcome.err, "[initial-missing]") == 1);
  CHECK(outcome.err == Holds{"`root`"});
}

TEST_CASE("a sweep finds the extremes of parts between the rows") {
  const Project project;
  project.write("balls.dyad", balls("", ""));
  project.run({"sweep", "balls.dyad", "--vary=g=2,8", "--stop=2", "--points=2", "--var=v[119]", "-o", "t.json"});
  // A row ends with the least value, the greatest, and a message.
  const nlohmann::json rows = nlohmann::json::parse(project.read("t.json"))["rows"];
  CHECK(rows[0][6].get<double>() == near(2 * std::sqrt(top(119))));
  CHECK(rows[1][5].get<double>() == near(-4 * std::sqrt(top(119))));
}

}  // namespace
}  // namespace couplet::harness
