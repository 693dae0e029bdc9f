// Inputs from files, the times of rows, and initial values from outside the model.

#include <cmath>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

/// x is the integral of u.
struct InputProject : Project {
  InputProject() {
    write("tank.dyad", R"(component Tank
  u = RealInput()
  variable x::Real
relations
  initial x = 0
  der(x) = u
end
)");
  }

  [[nodiscard]] Table driven(std::string_view csv, Words flags = {}) const {
    write("u.csv", csv);
    flags.insert(flags.begin(), {"simulate", "tank.dyad", "--input=u.csv", "--times=u.csv"});
    return table(flags);
  }
  [[nodiscard]] std::string refusal(std::string_view csv) const {
    write("u.csv", csv);
    return run({"simulate", "tank.dyad", "--input=u.csv"}, {1, "bad-data"}).err;
  }
};

TEST_CASE("an input goes straight between its rows, or holds, or jumps") {
  const InputProject project;
  const std::string ramp = "time,u\n0,0\n1,2\n3,4\n";
  CHECK(project.driven(ramp).column("x")[2] == near(7));
  CHECK(project.driven(ramp, {"--interpolation=hold"}).column("x")[2] == near(4));
  CHECK(project.driven("time,u\n0,0\n1,1\n2,2\n4,4\n", {"--interpolation=smooth"}).column("x")[3] == near(8));
  CHECK(project.driven("time,u\n0,1\n1,1\n1,5\n2,5\n").column("x")[2] == near(6));
  CHECK(project.driven("time,u\n0,0\n500,0\n500.001,1000\n500.002,0\n1000,0\n").column("x")[4] == near(1));
  CHECK(project.driven(ramp, {"--set=u=1"}).column("x")[2] == near(3));
  CHECK(project.run({"simulate", "tank.dyad", "--input=u.csv", "--stop=4"}, wrong_usage).err == Holds{"add --stop 3"});
}

TEST_CASE("a table gives the same run however its times are written") {
  const InputProject project;
  for (const auto& [csv, flag] : std::vector<std::pair<std::string, std::string>>{
           {"\xEF\xBB\xBFRig 4,\r\nRate,100\r\n\r\nU,remark,Time\r\n0,a,0\r\n2,,60\r\n,,\r\n4,b,180\r\n", ""},
           {"t;u\nmin;V\n0;0,0\n1;2,0\n3;4,0\n", ""},
           {"# time_ms\tu [V]\n0\t0\n60000\t2\n180000\t4\n", ""},
           {"Zeit,Kanal 1,u\n0,7,0\n1,7,2\n3,7,4\n", "--time-format=min"},
           {"time,u,raw\n0,9,0\n60,9,2\n180,9,4\n", "--column=u=raw"},
           {",u\n2024-02-28 23:59:00,0\n2024-02-29,2\n2024-02-29T00:02,4\n", ""},
           {"time,u\n2024-03-31T01:59:00.5+01:00,0\n2024-03-31T03:00:00.5+02:00,2\n2024-03-31T01:02:00.5Z,4\n", ""},
           {"Date;Time;u\n31.12.2023;23:59;0\n01.01.2024;00:00;2\n01.01.2024;00:02;4\n", ""},
           {"when,u\n1/31/2024 11:59:00 AM,0\n1/31/2024 12:00:00 PM,2\n1/31/2024 12:02:00 PM,4\n", ""},
           {"time,u\n01/02/2024 23:59,0\n02/02/2024 00:00,2\n02/02/2024 00:02,4\n", "--time-format=dmy"},
           {"time,u\n\"Feb 1, 2024 00:02\",4\n\"Feb 1, 2024 00:00\",2\n\"Jan 31, 2024 23:59\",0\n", ""},
           {"time,u\n23:59:00,0\n00:00:00,2\n00:02:00,4\n", ""},
           {"time [mm:ss],u\n00:00,0\n01:00,2\n03:00,4\n", ""},
           {"timestamp,u\n1706745540000,0\n1706745600000,2\n1706745720000,4\n", ""},
           {"date,u\n45322.9993055556,0\n45323,2\n45323.0013888889,4\n", ""},
       }) {
    CAPTURE(csv);
    const Table table = project.driven(csv, flag.empty() ? Words() : Words{flag});
    CHECK(table.column("time") == std::vector<double>{0, 60, 180});
    CHECK(table.column("x").back() == near(420));
  }
}

TEST_CASE("a table that is faulty, or could be read in two ways, is refused with the cause") {
  const InputProject project;
  for (const auto& [csv, message] : std::vector<std::pair<std::string, std::string>>{
           {"time,u\n", "no row of names with rows of values"},
           {"0,1\n1,2\n", "no row of names with rows of values"},
           {"u,y\n0,1\n1,2\n", "no column for the time"},
           {"time,v\n0,1\n1,2\n", "--column u=HEADING"},
           {"time,u,u\n0,1,2\n1,2,3\n", "several columns are called `u`"},
           {"time,u\n0,1\n1,about 2\n", "u.csv:3:1: error: `about 2`"},
           {"time,u\n0,1\n1,2\nTotal,3\n", "u.csv:4:1: error: `Total` is not a time"},
           {"time,u\n0,1\n2,2\n1,3\n", "must ascend, but `1` follows `2`"},
           {"time,u\n0,1\n1,\n", "needs values at two times"},
           {"time [weeks],u\n0,1\n1,2\n", "`weeks` is no unit of time"},
           {"time,u\n01/02/2024,1\n02/02/2024,2\n", "`--time-format dmy` or `--time-format mdy`"},
           {"time,u\n12:30,1\n12:45,2\n", "hours and minutes, or minutes and seconds"},
           {"time,u\n45322.5,1\n45323,2\n", "a date that is written as a number"},
           {"time,u\n2023-02-28,1\n2023-02-29,2\n", "u.csv:3:1: error: `2023-02-29` is no date"},
           {"time,u\n2024-01-01 10:00Z,1\n2024-01-01 11:00,2\n", "each with a zone or each without"},
           {"time,u\n2024-01-01 10:00,1\n2024-01-01 10:00,2\n2024-01-01 10:01,2\n", "show the seconds"},
           {"time;u\n0;1,500\n1;2,250\n", "--decimal ,"},
       }) {
    CAPTURE(csv);
    CHECK(project.refusal(csv) == Holds{message});
  }
}

TEST_CASE("inputs come from several files, with gaps, units, Booleans and defaults") {
  const Project project;
  project.write("room.dyad", R"(connector TemperatureInput = input Temperature
component Room
  outside = TemperatureInput()
  open = BooleanInput()
  gain = RealInput()
  variable x::Real = initial 0
relations
  der(x) = open ? gain * outside : 0
end
)");
  project.write("a.csv",
                "time,outside [degC]\n2024-01-31 12:00:00,0\n2024-01-31 12:00:01,n/a\n2024-01-31 12:00:04,4\n");
  project.write("b.csv", "time,open\n2024-01-31 11:59:00,FALSE\n2024-01-31 12:00:02,TRUE\n2024-01-31 13:00:00,TRUE\n");
  const Words both{"simulate", "room.dyad", "Room", "--input=a.csv", "--input=b.csv", "--set=gain=2"};
  CHECK(project.table(both).column("x").back() == near(2 * 2 * 276.15));
  CHECK(project.run({"simulate", "room.dyad", "Room", "--input=a.csv", "--set=gain=2"}, {1, "bad-data"}).err ==
        Holds{"the input `open` has no column"});
  project.write("a.csv", "time,outside\n2024-01-31 12:00:00,\n2024-01-31 12:00:01,1\n2024-01-31 12:00:04,4\n");
  CHECK(project.run(both).err == Holds{"`outside` has no value in this row, so a run cannot begin here"});
  project.write("a.csv", "time,outside [bar]\n0,0\n1,1\n");
  CHECK(project.run(both, {1, "bad-data"}).err == Holds{"cannot convert to the `K` of `outside`"});
}

TEST_CASE("--times takes a range or a list in a file") {
  const Project project;
  CHECK(project.table({"simulate", "decay.dyad", "--times=0:0.1:0.3"}).column("time") ==
        std::vector{0.0, 0.1, 0.2, 0.3});
  project.write("times.txt", "0.5\n2\n");
  CHECK(project.table({"simulate", "decay.dyad", "--times=times.txt"}).column("x")[1] == near(std::exp(-4)));
  project.run({"simulate", "decay.dyad", "--times=absent.csv"}, wrong_usage);
  project.run({"simulate", "decay.dyad", "--times=1:-1:2"}, wrong_usage);
}

TEST_CASE("an initial value from outside takes the place of the model's") {
  const Project project;
  project.write("parts.dyad", R"(component Parts
  parameter k::Real = 2
  variable x::Real
  variable v::Real
  variable w::Real[2] = initial 1
  variable mirror::Real = -x
  variable on::Boolean = initial false
  discrete variable n::Integer = initial 0
relations
  initial x = 1
  initial der(x) = 0
  v = der(x)
  der(v) = 0
  der(w) = [0, 0]
  on = time > 5 or pre(on)
  when time > 5
    n = pre(n) + 1
  end
end
)");
  const auto start = [&](Words flags, const char* name) {
    flags.insert(flags.begin(), {"simulate", "parts.dyad", "--points=2"});
    return project.table(flags).column(name)[0];
  };
  CHECK(start({"--set=x.initial=3"}, "x") == 3);
  CHECK(start({"--set=x.initial=2*k"}, "x") == 4);
  CHECK(start({"--set=mirror.initial=3"}, "x") == -3);
  CHECK(start({"--set=v.initial=3"}, "v") == 3);
  CHECK(start({"--set=w.initial=3", "--set=w[2].initial=4"}, "w[1]") == 3);
  CHECK(start({"--set=w.initial=3", "--set=w[2].initial=4"}, "w[2]") == 4);
  CHECK(start({"--set=on.initial=1"}, "on") == 1);
  CHECK(start({"--set=on.initial=true"}, "on") == 1);
  CHECK(start({"--set=n.initial=7"}, "n") == 7);
  project.run({"simulate", "parts.dyad", "--set=n.initial=0.5"}, {1, "wrong-type"});
  project.run({"simulate", "parts.dyad", "--set=k.initial=1"}, {1, "not-a-variable"});
  CHECK(project.run({"simulate", "parts.dyad", "--set=miror.initial=1"}, {1, "unknown-variable"}).err ==
        Holds{"`mirror`"});
}

TEST_CASE("a sweep of an initial value, with an input, is compiled once") {
  const InputProject project;
  project.write("u.csv", "time,u\n0,0\n2,2\n");
  const Outcome outcome = project.run(
      {"sweep", "tank.dyad", "--input=u.csv", "--vary=x.initial=1,2,5", "--trajectories=-", "--times=2", "--stats"});
  const Table table(outcome.out);
  for (std::size_t row = 0; row < 3; ++row) CHECK(table.column("x")[row] == near(table.column("x.initial")[row] + 2));
  CHECK(words_of(lines_of(outcome.err).back()) == Words{"compilations", "1"});
}

}  // namespace
}  // namespace couplet::harness
