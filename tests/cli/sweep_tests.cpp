#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <numbers>
#include <numeric>
#include <thread>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

using nlohmann::json;

/// The table, by column.
json sweep(const Project& project, Words arguments, const std::string& file = "decay.dyad") {
  arguments.insert(arguments.begin(), {"sweep", file, "--rtol=1e-9", "--atol=1e-10", "-o", "table.json"});
  project.run(arguments);
  const json table = json::parse(project.read("table.json"));
  json columns;
  for (const json& row : table["rows"]) {
    for (std::size_t k = 0; k < row.size(); ++k) columns[table["columns"][k].get<std::string>()].push_back(row[k]);
  }
  return columns;
}

/// With a structural parameter, a zero, a failure, and cases that take a while.
const Words long_sweep{
    "sweep",     "wave.dyad", "--vary=w=0,50,100", "--vary=n=1,2", "--vary=c=uniform(-0.3,1)", "--samples=12",
    "--stop=10", "--var=y"};
constexpr const char* wave_model = R"(component Wave
  structural parameter n::Integer = 1
  parameter w::Real = 1
  parameter c::Real = 0
  variable x::Real = initial 1
  variable v::Real = initial 0
  variable y::Real
relations
  der(x) = v
  der(v) = -w^2 * x - sqrt(c) * v
  y = n * x
end
)";

Words with(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

TEST_CASE("a sweep has a row for each combination, and compiles once for each structure") {
  const Project project;
  const json table = sweep(project, {"--vary=k=0.5:0.5:2", "--vary=n=2,3", "--var=x", "--var=y[2]"});
  CHECK(table["k"] == json{0.5, 0.5, 1, 1, 1.5, 1.5, 2, 2});
  CHECK(table["n"] == json{2, 3, 2, 3, 2, 3, 2, 3});
  for (std::size_t row = 0; row < 8; ++row) {
    CHECK(table["final(x)"][row].get<double>() == near(std::exp(-table["k"][row].get<double>())));
    CHECK(table["min(x)"][row] == table["final(x)"][row]);
    CHECK(table["max(y[2])"][row] == 2);
  }
  const std::string statistics =
      project.run({"sweep", "decay.dyad", "--vary=k=1:50", "--vary=n=2,3", "--stats", "-j1"}).err;
  CHECK(statistics.ends_with(" 2\n"));
  CHECK(project.names() == "decay.dyad table.json");
}

TEST_CASE("the least and greatest values are the solution's, however few the rows") {
  const Project project;
  project.write("peaks.dyad", R"(component Peaks
  parameter k::Real = 1
  variable v::Real = initial 0
  variable i::Real = initial 0
  variable blip::Real = -k * exp(-((time - 0.61) / 1e-5)^2)
  variable saw::Real = k * mod(time, 0.37)
relations
  1e-6 * der(v) = i
  1e-3 * der(i) = k - v - 10 * i
end
)");
  project.run(
      {"sweep", "peaks.dyad", "--vary=k=1,3", "--points=3", "--var=v", "--var=blip", "--var=saw", "-o", "t.json"});
  const json table = json::parse(project.read("t.json"));
  const auto cell = [&](std::size_t row, const std::string& name) {
    const json& names = table["columns"];
    return table["rows"][row][std::ranges::find(names, json(name)) - names.begin()].get<double>();
  };
  const double overshoot = std::exp(-std::numbers::pi * 5000 / std::sqrt(1e9 - 5000 * 5000));
  for (const std::size_t row : {0, 1}) {
    const double k = cell(row, "k");
    CHECK(cell(row, "max(v)") == doctest::Approx(k * (1 + overshoot)).epsilon(1e-5));
    CHECK(cell(row, "min(blip)") == doctest::Approx(-k).epsilon(1e-5));
    CHECK(cell(row, "max(saw)") == doctest::Approx(0.37 * k).epsilon(1e-5));
  }
}

TEST_CASE("a long table follows its parameters, also where two of its columns coincide") {
  const Project project;
  project.write("ramp.dyad", R"(component Ramp
  parameter width::Real = 1
  parameter times::Real[41] = [width * k for k in 0:40]
  parameter values::Real[41] = [k for k in 0:40]
  variable y::Real = interpolate(time, times, values)
end
)");
  project.run({"sweep", "ramp.dyad", "--vary=width=1,2,0.5", "--stop=10", "--var=y", "-o", "t.json"});
  const json table = json::parse(project.read("t.json"));
  const auto column = std::ranges::find(table["columns"], json("final(y)")) - table["columns"].begin();
  CHECK(table["rows"][0][column].get<double>() == near(10));
  CHECK(table["rows"][1][column].get<double>() == near(5));
  CHECK(table["rows"][2][column].get<double>() == near(20));
}

TEST_CASE("ranges have round values, and a list may hold expressions") {
  const Project project;
  CHECK(sweep(project, {"--vary=k=-0.3:0.1:0.3"})["k"] == json{-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3});
  CHECK(sweep(project, {"--vary=k=linspace(0.1, 0.7, 4)"})["k"] == json{0.1, 0.3, 0.5, 0.7});
  CHECK(sweep(project, {"--vary=k=geomspace(1e-3,10,5)"})["k"] == json{1e-3, 0.01, 0.1, 1, 10});
  const json table = sweep(project, {"--vary=k=max(1, 3), 500m"});
  CHECK(table["final(x)"][0].get<double>() == near(std::exp(-3)));
  CHECK(table["final(x)"][1].get<double>() == near(std::exp(-0.5)));
  for (const char* wrong :
       {"k=1:0:2", "k=2:1", "k=1,,2", "k=linspace(1,2)", "k=geomspace(0,1,3)", "k=normal(1,2)", "k=0:1e-9:1", "k"}) {
    project.run({"sweep", "decay.dyad", "--vary", wrong}, wrong_usage);
  }
  CHECK(project.run({"sweep", "decay.dyad", "--vary=kk=1,2"}, {1, "unknown-member"}).err == Holds{"`k`"});
}

TEST_CASE("samples follow their distribution, and repeat with their seed") {
  const Project project;
  const auto draws = [&](const std::string& samples, const std::string& seed) {
    return sweep(project, {"--vary=k=normal(2,0.5)", "--samples", samples, "--seed", seed, "--points=2"})["k"]
        .get<std::vector<double>>();
  };
  const std::vector<double> many = draws("2000", "7");
  const double mean = std::accumulate(many.begin(), many.end(), 0.0) / 2000;
  const double variance = std::inner_product(many.begin(), many.end(), many.begin(), 0.0) / 2000 - mean * mean;
  // Four standard errors each.
  CHECK(std::abs(mean - 2) < 4 * 0.5 / std::sqrt(2000));
  CHECK(std::abs(variance - 0.25) < 4 * 0.25 * std::sqrt(2.0 / 2000));
  CHECK(draws("3", "7") == std::vector(many.begin(), many.begin() + 3));
  CHECK(draws("3", "8") != std::vector(many.begin(), many.begin() + 3));
}

TEST_CASE("values that change the structure get a compilation of their own") {
  const Project project;
  project.write("lag.dyad", R"(component Lag
  parameter a::Real = 2
  parameter b::Real = 1
  variable x::Real
relations
  (a - b) * der(x) + x = 1
  initial (a - b) * x = 0
end
)");
  const json table = sweep(project, {"--vary=a=3,1,2", "--vary=b=1,0"}, "lag.dyad");
  for (std::size_t row = 0; row < 6; ++row) {
    const double lag = table["a"][row].get<double>() - table["b"][row].get<double>();
    CHECK(table["final(x)"][row].get<double>() == near(lag == 0 ? 1 : 1 - std::exp(-1 / lag)));
  }
}

TEST_CASE("a failed case is a row with its reason") {
  const Project project;
  project.write("root.dyad",
                "component Root\n  parameter k::Real = 1\n  variable x::Real\nrelations\n  x = sqrt(k - time)\nend\n");
  const json table = sweep(project, {"--vary=k=1/0,0.5,5"}, "root.dyad");
  CHECK(table["status"] == json{"failed", "failed", "ok"});
  CHECK(table["message"][1].get<std::string>() == Holds{"root.dyad:5:3"});
  CHECK(table["final(x)"] == json{nullptr, nullptr, 2});
  CHECK(project.run({"sweep", "root.dyad", "--vary=k=0.5,5", "--strict"}, {1, "cases-failed"}).err ==
        Holds{"1 of 2 cases failed"});
  const std::string before = project.read("table.json");
  project.run({"sweep", "root.dyad", "--vary=k=0.5,0.6", "-o", "table.json"}, {3, "cases-failed"});
  CHECK(project.read("table.json") == before);
}

TEST_CASE("a file of cases reads the same however it was saved, and its labels stay text") {
  const Project project;
  const auto table_of = [&](const std::string& text) {
    project.write("cases.csv", text);
    return project.run({"sweep", "decay.dyad", "--cases=cases.csv", "--var=x", "-o", "-"}).out;
  };
  const std::string clean = table_of("label,k,n\n=1+1,0.5,2\nslow,0.25,3\n");
  CHECK(clean == Holds{"\n1,'=1+1,0.5,2,ok,1,0.60"});
  CHECK(table_of("\xEF\xBB\xBFMy cases;;\r\nlabel;k;n\r\n=1+1;0,5;2\r\n;;\r\nslow;0,25;3\r\n") == clean);
  CHECK(table_of("label\tk\tn\n\n=1+1\t0.5\t2\nslow\t 0.25\t3") == clean);
  for (const char* wrong : {"k,n\n1,\n", "k\n0,5\n", "1,2\n", "k,n\n"}) {
    project.write("cases.csv", wrong);
    CHECK(project.run({"sweep", "decay.dyad", "--cases=cases.csv"}, {1, "bad-data"}).err == Holds{"cases.csv:"});
  }
}

TEST_CASE("trajectories come as one long table") {
  const Project project;
  const Table rows(project
                       .run({"sweep", "decay.dyad", "--vary=k=1,3", "--var=x", "--points=3", "--rtol=1e-9",
                             "--atol=1e-10", "--trajectories=-", "-o", "spread.html"})
                       .out);
  CHECK(rows.names == Words{"case", "k", "time", "x"});
  REQUIRE(rows.column("x").size() == 6);
  for (std::size_t k = 0; k < 6; ++k)
    CHECK(rows.column("x")[k] == near(std::exp(-rows.column("k")[k] * rows.column("time")[k])));
  CHECK(project.read("spread.html") == Holds{"\"spread\""});
}

TEST_CASE("the table depends on neither the threads nor an interruption") {
  const Project project;
  project.write("wave.dyad", wave_model);
  project.run(with(long_sweep, {"-j1", "-o", "one.csv"}));
  project.run(with(long_sweep, {"-j5", "-o", "five.csv"}));
  CHECK(project.read("one.csv") == Holds{"failed"});
  CHECK(project.read("five.csv") == project.read("one.csv"));

  // A limit on the size of files stops it at a set point, in the middle of a record.
  std::string command = "ulimit -f 4; exec $0";
  for (const std::string& word : long_sweep) command += " '" + word + "'";
  project.shell(command + " -o resumed.csv", {1, "cannot-write"});
  CHECK(project.run(with(long_sweep, {"-o", "resumed.csv"})).err == Holds{"resuming after"});
  CHECK(project.read("resumed.csv") == project.read("one.csv"));

  project.shell(command + " -o edited.csv", {1, "cannot-write"});
  project.write("wave.dyad", std::string(wave_model) + "# edited\n");
  CHECK(project.run(with(long_sweep, {"-o", "edited.csv"})).err == Holds{"starts afresh"});
  CHECK(project.names() == "decay.dyad edited.csv five.csv one.csv resumed.csv wave.dyad");
}

TEST_CASE("Ctrl-C keeps the finished cases, and a second sweep keeps off them") {
  const Project project;
  project.write("wave.dyad", wave_model);
  const Words endless{"sweep", "wave.dyad", "--vary=w=0,1e6", "--stop=1e3", "-j1", "-o", "t.csv"};
  Process first(with({couplet_program()}, endless), project.path());
  std::error_code absent;
  while (first.is_running() && (std::filesystem::file_size(project.path("t.csv.progress"), absent) < 50 || absent)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  CHECK(project.run(endless, {1, "cannot-write"}).err == Holds{"another sweep"});
  kill(first.id(), SIGTERM);
  CHECK(first.wait().err == Holds{"interrupted after 1 of 2 cases"});
  CHECK(project.names() == "decay.dyad t.csv.progress wave.dyad");
}

#ifdef COUPLET_MPIRUN
TEST_CASE("under mpirun the table is the same") {
  const Project project;
  project.write("wave.dyad", wave_model);
  project.run(with(long_sweep, {"-o", "alone.csv", "--trajectories=alone_rows.csv"}));
  // Shared memory and loopback only.
  const Words mpirun{COUPLET_MPIRUN,
                     "--allow-run-as-root",
                     "--oversubscribe",
                     "--mca",
                     "pml",
                     "ob1",
                     "--mca",
                     "btl",
                     "self,vader",
                     "--mca",
                     "oob_tcp_if_include",
                     "lo",
                     "-x",
                     "LSAN_OPTIONS=detect_leaks=0",  // Open MPI has leaks of its own
                     "-n",
                     "3",
                     couplet_program()};
  const Outcome shared =
      Process(with(with(mpirun, long_sweep), {"-o", "shared.csv", "--trajectories=shared_rows.csv"}), project.path())
          .wait();
  INFO(shared.err);
  REQUIRE(shared.status == 0);
  CHECK(project.read("shared.csv") == project.read("alone.csv"));
  CHECK((project.read("shared_rows.csv") == project.read("alone_rows.csv")));

  const Outcome wrong = Process(with(mpirun, {"sweep", "wave.dyad", "--vary=z=1,2"}), project.path()).wait();
  CHECK(Ending(1, "unknown-member").fits(wrong));
  CHECK(wrong.err.find("error:") == wrong.err.rfind("error:"));
}
#endif

TEST_CASE("each case of a sweep is checked against its parameter's bounds") {
  const Project project;
  project.write("bounded.dyad",
                "component K\nparameter k::Real(min = 0, max = 5) = 1\nvariable x::Real = k * time\nend\n");
  for (const char* values : {"--vary=k=1,6,2", "--vary=k=6,1,2"}) {
    project.run({"sweep", "bounded.dyad", values, "-o", "table.csv"});
    const std::string table = project.read("table.csv");
    REQUIRE(table == Holds{"`k` is 6"});
    CHECK(table.find("out-of-bounds") == table.rfind("out-of-bounds"));
  }
}

}  // namespace
}  // namespace couplet::harness
