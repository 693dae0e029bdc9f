// Tables from CSV files, as spreadsheets and loggers write them.

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

/// Reads `speed` over `t`, which should be 1.5 at 0, 3.5 at 1 and -0.5 at 3.
struct DataProject : Project {
  explicit DataProject(std::string_view csv, const std::string& dataset = R"("cycle.csv")") {
    write("model/cycle.csv", csv);
    write("model/m.dyad", "component M\n  structural parameter cycle::Native = DyadTimeseries(" + dataset +
                              R"(, independent_var = "t", dependent_vars = ["speed"])
  variable y::Real = interpolate(time, cycle["t"], cycle["speed"])
end
)");
  }

  [[nodiscard]] std::vector<double> values() const {
    return table({"simulate", "model/m.dyad", "--stop=3", "--times=0,0.5,2"}).column("y");
  }
  [[nodiscard]] std::string refusal(const std::string& code = "bad-data") const {
    return run({"simulate", "model/m.dyad"}, {1, code}).err;
  }
};

TEST_CASE("a data file gives the same numbers however it was saved") {
  for (const std::string csv : {
           "t,speed\n0,1.5\n1,3.5\n3,-0.5",
           "\xEF\xBB\xBFt,speed\r\n0,1.5\r\n1,3.5\r\n3,-0.5\r\n",
           "t,speed\r0,1.5\r1,3.5\r3,-0.5\r",
           "sep=;\nt;speed\n0;1,5\n1;3,5\n3;-0,5\n",
           "t\tspeed\n0\t1.5\n1\t+3.5\n3\t-5E-1\n",
           "Test drive, 3 May\n,\n\nt,speed,\ns,m/s,\n0,1.5,\n,,\n1,3.5,\n3,-0.5,\n,,\n\n",
           "\"note\",\"speed\",\"t\"\n\"a, \"\"b\"\"\nc\",\"1,5\",0\n,\"3,5\",1\n,\"-0,5\",3\n",
           "# t, speed\n0, 1.5\n# a pause\n1, 3.5\n3, -0.5\n",
           "T,SPEED\n0,1.5\n1,3.5\n3,-0.5\n",
           "t,speed\n2024-02-28T23:59:59Z,1.5\n2024-02-29 01:00:00+01:00,3.5\n2024-02-29T00:00:02Z,-0.5\n",
           "t;speed\n23:59:59;1,5\n00:00:00;3,5\n00:00:02;-0,5\n",
       }) {
    CAPTURE(csv);
    CHECK(DataProject(csv).values() == std::vector{1.5, 2.5, 1.5});
  }
}

TEST_CASE("a faulty data file is refused at its row, with the cause") {
  for (const auto& [csv, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "the file is empty"},
           {"t,sped\n0,1\n1,2\n", "did you mean `sped`?"},
           {"t,speed,speed\n0,1,2\n", "2 columns are called `speed`"},
           {"t,speed\n", "no rows of numbers"},
           {"t,speed\n0,1\n1,\n2,3\n", "cycle.csv:3:1: error: this row has no value for `speed`"},
           {"t,speed\n0,1\n1,#N/A\n", "cycle.csv:3:1: error: `#N/A` in the column `speed`"},
           {"t,speed\n−1,−2\n0,1\n1,2\n", "cycle.csv:2:1: error: `−1`"},
           {"t,speed\n0,1,5\n1,2,5\n", "this row has 3 cells, but the header has 2"},
           {"t,speed\n0,1\n2,2\n1,3\n", "cycle.csv:4:1: error: `t` must ascend, but 1 follows 2"},
           {"t;speed\n0;1,500\n1;2,250\n", "a decimal mark or a separator of thousands"},
           {"t;speed\n0;1,5\n1;2.5\n", "other numbers have a point"},
           {"t,speed\n0,1\n1,\"2\n", "never closed"},
           {std::string("\xFF\xFEt\0,\0s\0", 8), "not UTF-8"},
       }) {
    CAPTURE(csv);
    CHECK(DataProject(csv).refusal() == Holds{message});
  }
}

TEST_CASE("a dataset can state its separator and its decimal mark") {
  const DataProject project("t:speed\n0:1,500\n1:3,500\n3:-0,500\n", R"("cycle.csv", delim = ":", decimal = ",")");
  CHECK(project.values() == std::vector{1.5, 2.5, 1.5});
}

TEST_CASE("a dataset states the order in its dates where that is not clear") {
  const std::string csv = "t,speed\n01/02/2024,0\n02/02/2024,86400\n";
  CHECK(DataProject(csv).refusal() == Holds{"the order of day, month and year in `01/02/2024` is not clear"});
  CHECK(DataProject(csv, R"("cycle.csv", time_format = "dmy")").values()[2] == near(2));
  CHECK(DataProject(csv, R"("cycle.csv", time_format = "mdy")").values()[2] == near(2.0 / 31));
}

TEST_CASE("a data file is sought on this computer only") {
  CHECK(DataProject("", R"("other.csv")").refusal("cannot-read") == Holds{"it was sought as `model/other.csv`"});
  CHECK(DataProject("", R"("dyad://Cars/cycle.csv")").refusal("cannot-read") == Holds{"there is no library `Cars`"});
  CHECK(DataProject("", R"("owner", "cycle")").refusal("cannot-read") == Holds{"Couplet fetches nothing"});
}

TEST_CASE("a result cannot take the place of the data that it is made from") {
  const std::string csv = "t,speed\n0,1\n1,2\n";
  const DataProject project(csv);
  project.run({"simulate", "model/m.dyad", "-o", "model/cycle.csv"}, {1, "output-is-input"});
  CHECK(project.read("model/cycle.csv") == csv);
}

}  // namespace
}  // namespace couplet::harness
