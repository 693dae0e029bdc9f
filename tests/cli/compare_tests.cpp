// `couplet compare`.

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

struct CompareProject : Project {
  /// The table's row for the first variable.
  [[nodiscard]] std::string verdict(std::string_view result, std::string_view reference, const Ending& ending,
                                    Words flags = {}) const {
    write("a.csv", result);
    write("b.csv", reference);
    flags.insert(flags.begin(), {"compare", "a.csv", "b.csv", "-o", "-"});
    return lines_of(run(flags, ending).out).at(1);
  }
};

constexpr const char* ramp = "time,x\n0,0\n1,100\n2,200\n3,500\n";

TEST_CASE("compare tells how much, where and how often two tables differ") {
  const CompareProject project;
  CHECK(project.verdict("time,x\n0,0\n1,97\n2,204\n3,500\n", ramp, findings) == "x,differs,4,2,1,2.5,1,2,4,");
  CHECK(project.verdict("time,x\n0,0\n1,101\n2,200\n3,500\n", ramp, success) == "x,ok,1,1,1,0.5,,0,4,");
  project.run({"compare", "a.csv", "b.csv", "--rtol=0.001"}, findings);
  project.run({"compare", "a.csv", "b.csv", "--rtol=0", "--atol=1"});
  project.run({"compare", "a.csv", "b.csv", "--rtol=0", "--start=1.5"});
  project.run({"compare", "a.csv", "b.csv", "--start=7"}, findings);
}

TEST_CASE("compare interpolates the table with more rows, and passes over gaps") {
  const CompareProject project;
  CHECK(project.verdict(ramp, "time,x\n0.5,50\n1,\n2.5,350\n", success) == Holds{",0,2,"});
  CHECK(project.verdict("time,x\n0,0\n2.5,350\n3,500\n", ramp, success) == Holds{",0,3,"});
  CHECK(project.verdict("time,x\n0,0\n1,100\n2,nan\n3,nan\n", ramp, findings) == Holds{"has a row at 2"});
}

TEST_CASE("a tolerance in time lets a jump come late") {
  const CompareProject project;
  const std::string early = "time,x\n0,0\n1,0\n1.1,1\n1.2,1\n2,1\n";
  const std::string late = "time,x\n0,0\n1,0\n1.1,0\n1.2,1\n2,1\n";
  CHECK(project.verdict(late, early, findings, {"--time-tolerance=0.05"}) == Holds{"differs"});
  CHECK(project.verdict(late, early, success, {"--time-tolerance=0.1"}) == Holds{"x,ok,0,"});
}

TEST_CASE("compare aligns dates, converts units and follows --column") {
  const CompareProject project;
  CHECK(project.verdict("time,p [Pa]\n2024-01-31 12:00:00,0\n2024-01-31 12:00:04,400000\n",
                        "Zeit;Druck (bar)\n31.01.2024 12:00:01;1\n31.01.2024 12:00:03;3\n", success,
                        {"--column=p=Druck"}) == Holds{"p,ok,"});
  CHECK(project.verdict("time,x\n2024-01-02 12:00,0\n2024-01-02 12:04,4\n",
                        "time,x\n1/2/2024 12:01,1\n1/2/2024 12:03,3\n", success) == Holds{"x,ok,"});
}

TEST_CASE("a run agrees with its closed form, as CSV or JSON, and another does not") {
  const Project project;
  project.write("exact.csv", "t,X,pressure\n0,1,5\n0.5,0.36787944,5\n1,0.13533528,5\n");
  project.run({"simulate", "decay.dyad", "-o", "a.csv", "-o", "a.json"});
  project.run({"simulate", "decay.dyad", "--set=k=2.1", "-o", "b.csv"});
  CHECK(project.run({"compare", "a.json", "exact.csv"}).err == Holds{"has no column `pressure`"});
  project.run({"compare", "a.json", "exact.csv", "--strict"}, {1, "unused-column"});
  project.run({"compare", "a.json", "exact.csv", "--strict", "--var=x"});
  CHECK(project.run({"compare", "a.csv", "a.json", "--rtol=0"}).out == Holds{"agree in 3 variables"});
  CHECK(project.run({"compare", "b.csv", "a.csv", "--var=y", "-o", "d.html"}, findings).out ==
        Holds{"differ in 2 of 2"});
  CHECK(project.read("d.html") == Holds{"b.csv against a.csv"});

  project.run({"compare", "a.csv", "b.csv", "--var=z"}, {1, "unknown-variable"});
  project.run({"compare", "a.csv", "b.csv", "-o", "b.csv"}, {1, "output-is-input"});
  project.run({"compare", "a.csv", "absent.csv"}, {1, "cannot-read"});
  project.write("other.csv", "time,z\n0,1\n");
  project.run({"compare", "a.csv", "other.csv"}, {1, "bad-data"});
  project.write("cut.json", project.read("a.json").substr(0, 100));
  project.run({"compare", "cut.json", "a.csv"}, {1, "bad-data"});
}

}  // namespace
}  // namespace couplet::harness
