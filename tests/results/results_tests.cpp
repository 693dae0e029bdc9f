#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <random>

#include "runtime/results/json_writer.h"
#include "runtime/results/result_writer.h"
#include "tests/harness/scratch_folder.h"

namespace couplet::runtime {
namespace {

using harness::ScratchFolder;
using Names = std::vector<std::string>;

ResultLayout two_columns() { return {.model = "Tank", .rows = 2, .columns = {"h", "T[2,3]"}}; }

void write_two_rows(ResultWriter& writer) {
  writer.write_row(0, std::array{0.1, -0.0});
  writer.write_row(2.5, std::array{1e-300, -HUGE_VAL});
}

void write_result(const Names& targets) {
  ResultWriter writer(targets, two_columns());
  write_two_rows(writer);
  writer.finish();
}

constexpr const char* two_rows_csv = "time,h,\"T[2,3]\"\n0,0.1,0\n2.5,1e-300,-inf\n";

/// Makes writes past a size fail, as they would on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &earlier_);
    const rlimit limit{bytes, earlier_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &earlier_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit earlier_{};
};

TEST_CASE("one run goes to CSV and JSON, chosen by the ending in either case") {
  const ScratchFolder folder;
  write_result({folder.path("a.CSV"), folder.path("a.json")});
  CHECK(folder.read("a.CSV") == two_rows_csv);
  CHECK(folder.read("a.json") == R"({"version":1,"model":"Tank",
"columns":["time","h","T[2,3]"],
"rows":[
[0,0.1,0],
[2.5,1e-300,"-inf"]
]}
)");
  CHECK(folder.names() == "a.CSV a.json");
}

TEST_CASE("every finite number reads back as itself") {
  std::mt19937_64 random(1);
  RowFormatter formatter;
  int misread = 0;
  for (int i = 0; i < 20000; ++i) {
    const auto value = std::bit_cast<double>(random());
    const std::string text(formatter.format(value, {}, ResultFormat::csv));
    if (std::isfinite(value) && std::strtod(text.c_str(), nullptr) != value) ++misread;
  }
  CHECK(misread == 0);
  CHECK(formatter.format(0.1 + 0.2, std::array{0.3, 1e22, 100.0}, ResultFormat::csv) ==
        "0.30000000000000004,0.3,1e+22,100");
}

TEST_CASE("numbers that recur in a row keep their own signs") {
  const std::array values{-1.5, 1.5, 0.0, -0.0, -2.2250738585072014e-308, -1.5, 2.2250738585072014e-308, -HUGE_VAL};
  CHECK(RowFormatter().format(1.5, values, ResultFormat::csv) ==
        "1.5,-1.5,1.5,0,0,-2.2250738585072014e-308,-1.5,2.2250738585072014e-308,-inf");
}

TEST_CASE("names stay text in each format") {
  CHECK(csv_field("ω_0") == "ω_0");
  CHECK(csv_field("a\"b\n") == "\"a\"\"b\n\"");
  CHECK(json_string("a\"\\\n\xff") == "\"a\\\"\\\\\\n\uFFFD\"");
  CHECK(xml_text("<a b=\"ω\">&'\n") == "&#60;a b=&#34;ω&#34;&#62;&#38;&#39;&#10;");
  CHECK(xml_text("\x1b\xff\uFFFE") == "\uFFFD\uFFFD\uFFFD");
}

TEST_CASE("an earlier result stays whole until the new one is finished") {
  const ScratchFolder folder;
  const Names targets{folder.write("out.csv", "earlier")};
  chmod(targets[0].c_str(), 0640);
  {
    ResultWriter abandoned(targets, two_columns());
    for (int i = 0; i < 10000; ++i) write_two_rows(abandoned);
    CHECK(folder.read("out.csv") == "earlier");
  }
  CHECK(folder.read("out.csv") == "earlier");
  CHECK(folder.names() == "out.csv");

  write_result(targets);
  CHECK(folder.read("out.csv") == two_rows_csv);
  struct stat status{};
  REQUIRE(stat(targets[0].c_str(), &status) == 0);
  CHECK((status.st_mode & 0777U) == 0640);
}

TEST_CASE("the JSON writer nests, escapes, and can be read piece by piece") {
  JsonWriter json;
  json.begin_object().member("a\"", std::vector<double>{-0.0, 0.1, 1e22, std::nan("")}).key("empty").tuple();
  CHECK(json.take() == R"({"a\"":[0,0.1,1e+22,null],"empty":[])");
  json.new_line().key("b").tuple("x\n", 3, true, Names{"y"}).new_line().end();
  CHECK(json.take() == ",\n\"b\":[\"x\\n\",3,true,[\"y\"]]\n}");
}

TEST_CASE("the rows of a failed run are kept as CSV, whatever the format") {
  for (const char* name : {"out.csv", "out.json"}) {
    CAPTURE(name);
    const ScratchFolder folder;
    ResultWriter writer(Names{folder.write(name, "earlier")}, two_columns());
    CHECK_FALSE(writer.keep_partial().has_value());
    std::string expected = two_rows_csv;
    write_two_rows(writer);
    for (int i = 0; i < 10000; ++i) {  // many buffers' worth
      writer.write_row(3, std::array{1.0, 2.0});
      expected += "3,1,2\n";
    }
    CHECK(writer.keep_partial().value_or("") == folder.path("out.partial.csv"));
    CHECK((folder.read("out.partial.csv") == expected));
    CHECK(folder.read(name) == "earlier");
  }
}

TEST_CASE("the event log is kept as safely as the rows") {
  const ScratchFolder folder;
  const std::string log = folder.write("run.csv", "earlier");
  const std::string expected = "time,kind,file,line,instance,impulse\n0.5,impact,\"a,b.dyad\",7,\"ball[1,2]\",\n";
  ResultWriter writer(Names{folder.path("run.json")}, two_columns(), log);
  write_two_rows(writer);
  writer.write_event({0.5, "impact", "a,b.dyad", 7, "ball[1,2]"});
  SUBCASE("after a failure") {
    writer.keep_partial();
    writer.keep_partial_events();
    CHECK(folder.read("run.csv") == "earlier");
    CHECK(folder.read("run.partial.csv") == two_rows_csv);
    CHECK(folder.read("run.events.partial.csv") == expected);
  }
  SUBCASE("after a whole run") {
    writer.finish();
    CHECK(folder.read("run.csv") == expected);
  }
  CHECK_THROWS_AS(ResultWriter(Names{folder.path("./run.csv")}, two_columns(), log), OutputError);
}

TEST_CASE("a bad target is refused before the first row") {
  const ScratchFolder folder;
  const auto refusal = [](const std::string& target, std::size_t rows = 2) -> std::string {
    try {
      const ResultWriter writer(Names{target}, {.rows = rows, .columns = {"x"}});
    } catch (const OutputError& error) {
      return error.what();
    }
    return "accepted";
  };
  mkdir(folder.path("folder.csv").c_str(), 0700);
  REQUIRE(symlink("loop.csv", folder.path("loop.csv").c_str()) == 0);
  CHECK(refusal(folder.path("absent/out.csv")).ends_with("absent/out.csv`: No such file or directory"));
  CHECK(refusal(folder.path("folder.csv")).ends_with("Is a directory"));
  CHECK(refusal(folder.path("loop.csv")).ends_with("Too many levels of symbolic links"));
  CHECK(refusal(folder.path(std::string(300, 'a') + ".csv")).ends_with("File name too long"));
  CHECK(refusal(folder.path("out.txt")).starts_with("cannot tell the format"));
  CHECK(refusal(folder.path("out.csv"), max_result_values).find("pass the limit") != std::string::npos);
  CHECK(folder.names() == "folder.csv loop.csv");
}

TEST_CASE("when one file runs out of room, no file is replaced") {
  const ScratchFolder folder;
  const Names targets{folder.write("out.csv", "earlier"), folder.write("out.json", "earlier")};
  bool failed = false;
  try {
    const FileSizeLimit limit(90);  // room for all of the CSV, but only for the header of the JSON
    write_result(targets);
  } catch (const OutputError&) {
    failed = true;
  }
  CHECK(failed);
  CHECK(folder.read("out.csv") == "earlier");
  CHECK(folder.read("out.json") == "earlier");
  CHECK(folder.names() == "out.csv out.json");
}

TEST_CASE("a symbolic link stays one, even if it dangles") {
  const ScratchFolder folder;
  REQUIRE(symlink("real.csv", folder.path("link.csv").c_str()) == 0);
  write_result({folder.path("link.csv")});
  CHECK(folder.read("real.csv") == two_rows_csv);
  struct stat status{};
  REQUIRE(lstat(folder.path("link.csv").c_str(), &status) == 0);
  CHECK(S_ISLNK(status.st_mode));
}

TEST_CASE("a named pipe is written in place") {
  const ScratchFolder folder;
  const std::string pipe = folder.path("pipe");
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  write_result({pipe});
  std::array<char, 200> text{};
  CHECK(read(reader, text.data(), text.size() - 1) > 0);
  close(reader);
  CHECK(std::string(text.data()) == two_rows_csv);
}

TEST_CASE("an open descriptor is continued, not replaced") {
  const ScratchFolder folder;
  const int log = open(folder.write("log", "before\n").c_str(), O_WRONLY | O_APPEND);
  write_result({"/dev/fd/" + std::to_string(log)});
  close(log);
  CHECK(folder.read("log") == std::string("before\n") + two_rows_csv);
}

}  // namespace
}  // namespace couplet::runtime
