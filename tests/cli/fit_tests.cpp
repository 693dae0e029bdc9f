#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/cli/project.h"

using namespace couplet::harness;

namespace {

const std::string examples = COUPLET_SOURCE_DIR "/examples/";

struct Fitted : Project {
  nlohmann::json fit(Words words, const Ending& ending = success) {
    words.insert(words.begin(), {"fit", "-o", "fit.json"});
    messages = run(words, ending).err;
    return result = nlohmann::json::parse(read("fit.json"));
  }
  [[nodiscard]] double value(const std::string& name) const { return result.at("parameters").at(name).at("value"); }
  [[nodiscard]] double error(const std::string& name) const {
    return result.at("parameters").at(name).at("standard_error");
  }

  /// Writes `x` at the times from 0.1 to 2.
  void measure(const std::string& file, const std::function<double(double)>& x) const {
    std::ostringstream text;
    text.precision(17);
    text << "time,x\n";
    for (int k = 1; k <= 20; ++k) text << k / 10.0 << ',' << x(k / 10.0) << '\n';
    write(file, text.str());
  }
  void model(const std::string& declarations, const std::string& relations) const {
    write("m.dyad", "component M\n" + declarations + "\nrelations\n" + relations + "\nend\n");
  }

  nlohmann::json result;
  std::string messages;
};

doctest::Approx within(double value, double share) { return doctest::Approx(value).epsilon(share).scale(0); }

TEST_CASE("fit leaves a start of the wrong order of magnitude") {
  Fitted project;
  project.write("fast.dyad",
                "component Fast\nparameter k::Real = 1\nparameter a::Real = 1\n"
                "variable x::Real = initial a\nrelations\nder(x) = -k * x\nend\n");
  std::string fast = "time,x\n";
  std::string large = fast;
  for (int row = 0; row < 20; ++row) {
    fast += std::to_string(5 * row) + "e-8," + std::to_string(3 * std::exp(-0.35 * row)) + '\n';
    large += std::to_string(0.1 * row) + ',' + std::to_string(2e9 * std::exp(-0.1 * row)) + '\n';
  }
  project.write("fast.csv", fast);
  project.write("large.csv", large);
  project.fit({"fast.dyad", "--data=fast.csv", "--fit=k", "--fit=a", "--strict"});
  CHECK(project.value("k") == within(7e6, 1e-4));
  project.fit({"fast.dyad", "--data=large.csv", "--fit=a", "--strict"});
  CHECK(project.value("a") == within(2e9, 1e-4));
}

}  // namespace

// The optimum is that of Box, Hunter, MacGregor and Erjavec (1973), to the digits of the COPS collection.
TEST_CASE("fit finds the published optimum of the alpha-pinene data") {
  Fitted project;
  const Words plain{examples + "pinene.dyad", "--data",       examples + "pinene.csv", "--fit=k1=0:1", "--fit=k2=0:1",
                    "--fit=k3=0:1",           "--fit=k4=0:1", "--fit=k5=0:1",          "--strict"};
  // From the middle of those ranges, all reactions are over before the first measurement.
  for (const std::string start : {"1e-4", "0", "0.5"}) {
    Words words = plain;
    for (const char* name : {"k1", "k2", "k3", "k4", "k5"}) words.push_back("--set=" + (name + ("=" + start)));
    INFO(start);
    CHECK(project.fit(words)["sum_of_squares"] == within(19.872, 2e-5));
    CHECK(project.value("k1") == within(5.926e-5, 2e-4));
    CHECK(project.value("k2") == within(2.963e-5, 2e-4));
    CHECK(project.value("k3") == within(2.047e-5, 2e-4));
    CHECK(project.value("k4") == within(27.45e-5, 2e-4));
    CHECK(project.value("k5") == within(4.00e-5, 1e-3));
  }
}

TEST_CASE("fit finds NIST's certified values and standard errors from both of its starts") {
  Fitted project;
  // y = b1 (1 - exp(-b2 time)). The parameters have no values of their own.
  project.model("parameter b1::Real\nparameter b2::Real\nvariable y::Real = initial 0", "der(y) = b2 * (b1 - y)");
  project.write("misra1a.csv",
                "time,y\n77.6,10.07\n114.9,14.73\n141.1,17.94\n190.8,23.93\n239.9,29.61\n289.0,35.18\n332.8,40.02\n"
                "378.4,44.82\n434.8,50.76\n477.3,55.05\n536.8,61.01\n593.1,66.40\n689.1,75.47\n760.0,81.78\n");
  project.write("boxbod.csv", "time,y\n1,109\n2,149\n3,149\n5,191\n7,213\n10,224\n");
  const auto check = [&](const std::string& file, const Words& more, const std::vector<double>& certified) {
    Words words{"m.dyad", "--data", file, "--strict", "--starts=1"};
    words.insert(words.end(), more.begin(), more.end());
    INFO(file, " ", more.back());
    CHECK(project.fit(words)["sum_of_squares"] == within(certified[4], 1e-5));
    CHECK(project.value("b1") == within(certified[0], 1e-6));
    CHECK(project.error("b1") == within(certified[1], 1e-5));
    CHECK(project.value("b2") == within(certified[2], 1e-6));
    CHECK(project.error("b2") == within(certified[3], 1e-5));
  };
  const std::vector misra{2.3894212918E+02, 2.7070075241E+00, 5.5015643181E-04, 7.2668688436E-06, 1.2455138894E-01};
  const std::vector box{2.1380940889E+02, 1.2354515176E+01, 5.4723748542E-01, 1.0455993237E-01, 1.1680088766E+03};
  check("misra1a.csv", {"--fit=b1", "--fit=b2", "--set=b1=500", "--set=b2=0.0001"}, misra);
  check("misra1a.csv", {"--fit=b1", "--fit=b2", "--set=b1=250", "--set=b2=0.0005"}, misra);
  check("boxbod.csv", {"--fit=b1", "--fit=b2", "--set=b1=1", "--set=b2=1"}, box);
  check("boxbod.csv", {"--fit=b1", "--fit=b2", "--set=b1=100", "--set=b2=0.75"}, box);
  check("boxbod.csv", {"--fit=b1=1:1000", "--fit=b2=0.01:10"}, box);
}

TEST_CASE("fit takes inputs, units and gaps from the data, and writes its residuals and a report") {
  Fitted project;
  project.fit({examples + "heater.dyad", "--data", examples + "heater.csv", "--interpolation=hold", "--fit=C=100:5000",
               "--fit=G=0.1:10", "--fit=tau=1:60", "-o", "r.csv", "-o", "r.html", "--strict"});
  for (const auto& [name, truth] : {std::pair{"C", 420.0}, {"G", 1.6}, {"tau", 18.0}}) {
    CHECK(std::abs(project.value(name) - truth) < 3 * project.error(name));
    CHECK(project.error(name) < 0.03 * truth);
  }
  CHECK(project.result["measurements"][0]["rms_residual"] == within(0.1, 0.2));
  CHECK(lines_of(project.read("r.csv")).size() == 1 + 119);
  CHECK(project.read("r.html") == Holds{"\"fit\":"});
}

TEST_CASE("fit takes several experiments, with settings and initial values of their own") {
  Fitted project;
  project.model("parameter k::Real = 1\nparameter u::Real = 0\nvariable x::Real = initial 1", "der(x) = k * (u - x)");
  project.measure("a.csv", [](double t) { return 3 * std::exp(-2.5 * t); });
  project.measure("b.csv", [](double t) { return 4 - 5 * std::exp(-2.5 * t); });
  project.fit({"m.dyad", "--data=a.csv", "--data=b.csv", "--with=b.csv:u=4", "--fit=k=0:10", "--fit-each=x.initial",
               "--strict"});
  CHECK(project.value("k") == near(2.5));
  CHECK(project.value("x.initial@a.csv") == near(3));
  CHECK(project.value("x.initial@b.csv") == near(-1));
}

TEST_CASE("weights give the weighted mean, and a bound is reported") {
  Fitted project;
  project.model("parameter c::Real = 1\nvariable x::Real = c\nvariable y::Real = c", "");
  project.write("d.csv", "time,x,x.weight,y\n1,2,1,\n1,4,3,10\n");
  // (2 + 3 * 4 + 4 * 10) / 8, with the variance (22.5625 + 3 * 7.5625 + 4 * 10.5625) / 2 / 8.
  project.fit({"m.dyad", "--data=d.csv", "--fit=c", "--weight=y=4"});
  CHECK(project.value("c") == near(6.75));
  CHECK(project.error("c") == near(std::sqrt(87.5 / 16)));
  CHECK(project.fit({"m.dyad", "--data=d.csv", "--fit=c=-1:0"})["parameters"]["c"]["bound"] == "high");
  CHECK(project.value("c") == 0);
  CHECK(project.messages == Holds{"[fit-on-bound]"});
}

TEST_CASE("fit names the parameters that the data cannot tell apart") {
  Fitted project;
  project.model(
      "parameter m::Real = 1\nparameter k::Real = 1\nparameter d::Real = 1\nparameter idle::Real = 1\nparameter "
      "a::Real = 1\n"
      "variable s::Real = initial 1\nvariable v::Real = initial -1\nvariable x::Real = a * s",
      "der(s) = v\nm * der(v) = -k * s - d * v");
  project.measure("d.csv", [](double t) { return 3 * std::exp(-t) * std::cos(2 * t); });
  project.fit({"m.dyad", "--data=d.csv", "--fit=m=0.1:10", "--fit=k=0.1:50", "--fit=d=0.1:50", "--fit=idle=0:2",
               "--fit=a=0:10"});
  CHECK(project.result["unidentifiable"].dump() == R"([["m","k","d"],["idle"]])");
  CHECK(project.messages == Holds{"cannot tell apart `m`, `k` and `d`"});
  CHECK(project.result["parameters"]["k"]["standard_error"].is_null());
  CHECK(project.value("k") / project.value("m") == near(5));
  CHECK(project.value("a") == near(3));
  CHECK(project.error("a") < 1e-5);
}

TEST_CASE("fit survives runs that fail, and several starts find the best minimum on any number of threads") {
  Fitted project;
  // It blows up at the time 1 / k.
  project.model("parameter k::Real = 0.1\nvariable x::Real = initial 1", "der(x) = k * x^2");
  project.measure("d.csv", [](double t) { return 1 / (1 - 0.45 * t); });
  for (const char* start : {"--set=k=0.3", "--set=k=4"}) {
    CHECK(project.fit({"m.dyad", "--data=d.csv", "--fit=k=0:5", start})["failed_runs"] > 0);
    CHECK(project.value("k") == near(0.45));
  }
  CHECK(project.run({"fit", "m.dyad", "--data=d.csv", "--fit=k=1:5"}, {3, "fit-failed blow-up? step-too-small?"}).err ==
        Holds{"no start"});

  project.model("parameter w::Real = 2\nvariable x::Real = initial 1\nvariable v::Real = initial 0",
                "der(x) = v\nder(v) = -w^2 * x");
  project.measure("d.csv", [](double t) { return std::cos(17 * t); });
  const nlohmann::json alone = project.fit({"m.dyad", "--data=d.csv", "--fit=w=1:25", "-j1"});
  CHECK(project.value("w") == near(17));
  CHECK(alone["starts"][0] > 1);
  CHECK(project.fit({"m.dyad", "--data=d.csv", "--fit=w=1:25", "-j3"}) == alone);
  project.fit({"m.dyad", "--data=d.csv", "--fit=w=1:25", "--set=w=16", "--starts=1", "--iterations=1"}, {3, ""});
  CHECK(project.messages == Holds{"[fit-not-converged]"});
}

TEST_CASE("fit takes differences for a dead time") {
  Fitted project;
  project.model("parameter dead::Real = 0.2\nparameter T::Real = 1\nvariable x::Real = initial 0",
                "T * der(x) = delay(time > 0.1 ? 1 : 0, dead) - x");
  project.measure("d.csv", [](double t) { return t < 0.55 ? 0 : 1 - std::exp((0.55 - t) / 0.3); });
  project.fit({"m.dyad", "--data=d.csv", "--fit=dead=0.01:1", "--fit=T=0.01:5"});
  CHECK(project.messages == Holds{"[fit-by-differences]"});
  CHECK(project.value("dead") == near(0.45));
  CHECK(project.value("T") == near(0.3));
}

TEST_CASE("a wrong request for a fit is refused, and writes nothing") {
  const Fitted project;
  project.measure("d.csv", [](double t) { return std::exp(-t); });
  project.write("other.csv", "time,z\n1,2\n");
  project.write("unix.csv", "time,x\n1700000000,1\n1700000001,0.5\n");
  const auto refusal = [&](Words words, const Ending& ending) {
    words.insert(words.begin(), {"fit", "decay.dyad", "-o", "out.json"});
    return project.run(words, ending).err;
  };
  CHECK(refusal({"--data=d.csv", "--fit=k=2:1"}, wrong_usage) == Holds{"must rise"});
  CHECK(refusal({"--data=d.csv", "--fit=k=2"}, wrong_usage) == Holds{"LOW:HIGH"});
  CHECK(refusal({"--data=d.csv", "--fit=K=1:2"}, {1, "cannot-vary"}) == Holds{"`k`"});
  CHECK(refusal({"--data=other.csv", "--fit=k=1:2"}, {1, "bad-data"}) == Holds{"--column"});
  CHECK(refusal({"--data=unix.csv", "--fit=k=1:2"}, wrong_usage) == Holds{"--start 1700000000"});
  CHECK(refusal({"--data=d.csv", "--fit=k=1:2", "--weight=y=2"}, wrong_usage) == Holds{"`y`"});
  refusal({"--data=d.csv", "--fit=k=1:2", "-o", "d.csv"}, {1, "output-is-input"});
  CHECK(project.names() == "d.csv decay.dyad other.csv unix.csv");
}

TEST_CASE("run carries out a calibration analysis") {
  const Fitted project;
  project.write("log.csv", "level,stamp\n1,10\n0.5,11\n0.25,12\n9,13\n");
  project.write("decay.dyad", decay_model + std::string(R"(
analysis Calibrate
  extends DyadModelOptimizer.CalibrationAnalysis(
    data = DyadData.DyadTimeseries("log.csv", independent_var = "stamp", dependent_vars = ["level"]), start = 10, stop = 12,
    N_cols = 1, depvars_cols = ["level"], depvars_names = ["model.x"], N_tunables = 1, search_space_names = ["k"],
    search_space_lb = [0.1], search_space_ub = [5], calibration_alg = "SingleShooting", optimizer_maxiters = 100)
  model = Decay()
end
)"));
  const auto result = nlohmann::json::parse(project.run({"run", "decay.dyad", "-o", "-", "--strict"}).out);
  CHECK(result["parameters"]["k"]["value"] == near(std::log(2)));
  project.run({"run", "decay.dyad", "--set", "loss_func=\"zscore_meanabsl1loss\""}, {1, "unsupported"});
}
