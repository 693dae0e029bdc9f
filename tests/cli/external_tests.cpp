// Functions in C, through each command. All numbers are closed forms.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

/// With a cache of its own.
struct ProjectWithC : Project {
  ProjectWithC(const std::string& source, const std::string& model) {
    setenv("XDG_CACHE_HOME", path("cache").c_str(), 1);
    write("f.c", "void couplet_error(const char* format, ...);\n" + source);
    write("m.dyad", model);
  }

  [[nodiscard]] double at_end(const std::string& variable) const {
    return table({"simulate", "m.dyad"}).column(variable).back();
  }
  [[nodiscard]] std::string refusal(const Ending& ending) const {
    return run({"simulate", "m.dyad", "-o", "out.csv"}, ending).err;
  }
};

std::string external(const std::string& heading, const std::string& settings = "source = \"f.c\"") {
  return "external function " + heading + "\n  " + settings + "\nend\n\n";
}

/// y = f(1 + t)
constexpr const char* plain_use = "component M\n  variable y::Real = f(1 + time)\nend\n";
const Ending faulty_code(1, "external-code");

TEST_CASE("the example in the page on functions runs") {
  const std::string page = read_file(COUPLET_SOURCE_DIR "/docs/functions.md");
  const auto block_after = [&](const std::string& name) {
    const std::size_t begin = page.find('\n', page.find("```", page.find('`' + name + "`:"))) + 1;
    return page.substr(begin, page.find("```", begin) - begin);
  };
  const ProjectWithC project("", "");
  project.write("water.c", block_after("water.c"));
  project.write("kettle.dyad", block_after("kettle.dyad"));
  project.run({"fmt", "--check", "kettle.dyad"});
  const Table result(project.run({"simulate", "kettle.dyad", "--stop", "160", "--times", "160", "-o", "-"}).out);
  // Water boils at one atmosphere, and its vapour pressure then rises by 3.62 kPa for each kelvin.
  CHECK(result.column("p").back() == doctest::Approx(101325).epsilon(1e-3));
  CHECK(result.column("rise").back() == doctest::Approx(0.5 * 3620).epsilon(1e-2));
  CHECK(project.run({"simulate", "kettle.dyad", "--stop", "170", "-o", "-"}, {3, "assertion"}).err ==
        Holds{"no data at 374"});
}

TEST_CASE("numbers, arrays and texts go to C with the types of its own declaration") {
  const ProjectWithC project(
      R"(#include <stdbool.h>
#include <string.h>
void scaled(double m[], size_t n, const int* by, double* out) { for (size_t k = 0; k < n; ++k) out[k] = m[k] * by[k]; }
long count(const char* text, bool twice, int mode) { return (twice ? 2 : 1) * (long)strlen(text) + 100 * mode; }
bool step(double x) { return x > 0.25; }
)",
      "enum Mode = Off | On\n" +
          external("scaled(m::Real[2, 2], n::Integer = length(m), by::Integer[4] = [1, 2, 3, 4])::Real[n]") +
          external("count(text::String, twice::Boolean, mode::Mode)::Integer") +
          external("is_high(x::Real)::Boolean", "source = \"f.c\"\n symbol = \"step\"") + R"(component M
  parameter n::Integer = count("\"); %s", true, Mode.On())
  variable v::Real[4] = scaled([[1, time], [5, 7]])
  variable y::Real = n
  variable z::Real = initial 0
relations
  der(z) = is_high(time) ? 1 : 0
end
)");
  const Table result = project.table({"simulate", "m.dyad", "--stop=2"});
  CHECK(result.column("v[2]").back() == 4);
  CHECK(result.column("v[3]").back() == 15);
  CHECK(result.column("y").back() == 212);
  CHECK(result.column("z").back() == near(1.75));
}

TEST_CASE("a whole result of C keeps all its digits, and an Integer goes to no narrower type") {
  const std::string model = external("f(n::Integer)::Integer") + "component M\n variable y::Real = f(3)\nend\n";
  CHECK(ProjectWithC("long f(long n) { return n << 32; }", model).at_end("y") == 12884901888);
  CHECK(ProjectWithC("unsigned f(int n) { return n << 30; }", model).at_end("y") == 3221225472);
  CHECK(ProjectWithC("long f(long n) { return n << 60; }", model).refusal({3, "assertion? not-finite?"}) ==
        Holds{"2^53"});
  CHECK(ProjectWithC("int f(short n) { return n; }", model).refusal(faulty_code) == Holds{"does not fit"});
  CHECK(ProjectWithC("double f(int n) { return n; }", model).refusal(faulty_code) == Holds{"does not fit"});
}

TEST_CASE("without a derivative, C serves Newton's method and the analyses, but not index reduction") {
  const std::string cube = external("f(x::Real)::Real");
  const ProjectWithC project("double f(double x) { return x * x * x; }",
                             cube +
                                 "component M\n variable x::Real = initial 1\n variable r::Real(guess = 1)\nrelations\n"
                                 " der(x) = 8 - f(x)\n f(r) = 1 + 26 * time\nend\n");
  CHECK(project.at_end("r") == near(3));
  project.write("m.dyad", cube + "component M\n variable x::Real = initial 1\nrelations\n der(x) = 8 - f(x)\nend\n");
  CHECK(Table(project.run({"steady", "m.dyad", "-o", "-"}).out).column("x").at(0) == near(2));
  project.run({"linearize", "m.dyad", "-o", "linear.json"});
  CHECK(project.read("linear.json") == Holds{"-3"});
  project.write("m.dyad", cube + "component M\n variable x::Real = f(time)\n variable v::Real = der(x)\nend\n");
  CHECK(project.refusal({1, "no-derivative"}) == Holds{"`f`"});
}

TEST_CASE("declared derivatives may call each other, for higher orders") {
  const ProjectWithC project(
      "", external("s(x::Real)::Real", "library = \"m\"\n symbol = \"sin\"\n derivative = ds") +
              external("c(x::Real)::Real", "library = \"m\"\n symbol = \"cos\"\n derivative = dc") +
              "function ds(x::Real, dx::Real)\n return c(x) * dx\nend\n"
              "function dc(x::Real, dx::Real)\n return -s(x) * dx\nend\n"
              "component M\n variable x::Real = s(2 * time)\n variable j::Real = der(der(der(x)))\nend\n");
  CHECK(project.at_end("j") == near(-8 * std::cos(2)));
}

TEST_CASE("only simulating compiles, and again only after a source or a header has changed") {
  const ProjectWithC project(
      "#include \"a b/factor.h\"\ndouble f(double x) { return FACTOR * x; }",
      external("f(x::Real)::Real") +
          "component M\n  parameter p::Real = 1 / (f(1) - 1)\n  variable y::Real = f(1 + time)\nend\n");
  project.write("a b/factor.h", "#define FACTOR 2");
  project.run({"check", "m.dyad", "--strict"});
  project.run({"fmt", "--check", "m.dyad"});
  project.run({"doc", "m.dyad", "-o", "site"});
  CHECK_FALSE(std::filesystem::exists(project.path("cache")));
  CHECK(project.at_end("y") == 4);
  const std::string without_cc = "PATH=/nowhere \"$0\" simulate m.dyad -o out.csv";
  project.shell(without_cc);
  project.write("a b/factor.h", "#define FACTOR 3");
  CHECK(project.shell(without_cc, faulty_code).err == Holds{"no `cc`"});
  CHECK(project.at_end("y") == 6);
  project.shell("chmod a+w cache/couplet");
  CHECK(project.refusal(faulty_code) == Holds{"others can write"});
}

TEST_CASE("a shared library is called, from any folder") {
  const ProjectWithC project("double f(double x) { if (x > 5) couplet_error(\"too big\"); return 7 * x; }",
                             external("f(x::Real)::Real", "library = \"a, b/libseven.so\"") + plain_use);
  project.shell("mkdir 'a, b' && cc -shared -fPIC f.c -o 'a, b/libseven.so'");
  CHECK(project.at_end("y") == 14);
  CHECK(project.shell("cd / && \"$0\" simulate \"$OLDPWD/m.dyad\" --stop 9 -o -", {3, "assertion"}).err ==
        Holds{"too big"});
}

TEST_CASE("faults of the C and of its declaration are named") {
  const auto refusal = [](const std::string& source, const std::string& settings = "source = \"f.c\"") {
    return ProjectWithC(source, external("f(x::Real)::Real", settings) + plain_use).refusal(faulty_code);
  };
  CHECK(refusal("double f(double x) { return x +; }") == Holds{"f.c:2:"});
  CHECK(refusal("double g(double x) { return x; }") == Holds{"no function `f`"});
  CHECK(refusal("double lost(double);\ndouble f(double x) { return lost(x); }") == Holds{"lost"});
  CHECK(refusal("double f(double x, double y) { return x + y; }") == Holds{"`double f(double)`"});
  CHECK(refusal("double f(int x) { return x; }") == Holds{"does not fit"});
  CHECK(refusal("", "sourse = \"f.c\"") == Holds{"`source`"});
  CHECK(refusal("", "source = \"f.c\"\n symbol = \"f(); g\"") == Holds{"not a name of C"});
  CHECK(refusal("", "impure = true") == Holds{"nothing says where"});
}

TEST_CASE("an error from C is shown wherever it ends the work, and an idle arm calls nothing") {
  const std::string function = external("f(x::Real)::Real");
  const ProjectWithC project("double f(double x) { if (x > 1.5) couplet_error(\"%d%% too much\", 50); return x; }",
                             function + "component M\n variable x::Real = initial 1\nrelations\n der(x) = f(x)\nend\n");
  CHECK(project.refusal({3, "assertion? not-finite? step-too-small?"}) == Holds{"50% too much"});
  project.write("m.dyad", function + "component M\n parameter p::Real = f(2)\n variable y::Real = p\nend\n");
  CHECK(project.refusal({1, "not-finite"}) == Holds{"50% too much"});
  project.write("m.dyad", function + "component M\n variable y::Real = time < 0.25 ? f(1 + time) : 9\nend\n");
  CHECK(project.at_end("y") == 9);
}

constexpr const char* counter_source = R"(#include <stdio.h>
#include <stdlib.h>
typedef struct { double gain, count; } Counter;
static void note(const char* what) { FILE* log = fopen("log", "a"); fputs(what, log); fclose(log); }
Counter* make(double gain) { if (gain < 0) return NULL; Counter* c = calloc(1, sizeof *c); c->gain = gain; note("+"); return c; }
void drop(Counter* c) { free(c); note("-"); }
double gain(const Counter* c, double x) { return c->gain * x; }
double next(Counter* c, double by) { note("n"); return c->count += by; }
)";
const std::string counter_functions = external("make(gain::Real)::Native", "source = \"f.c\"\n destructor = \"drop\"") +
                                      external("gain(c::Native, x::Real)::Real") +
                                      external("next(c::Native, by::Real)::Real", "source = \"f.c\"\n impure = true");

TEST_CASE("a sweep refuses impure calls, since its cases would share their effects") {
  const ProjectWithC project(counter_source, counter_functions + R"(component M
  parameter k::Real = 1
  parameter c::Native = make(k)
  parameter rate::Real = next(c, 1)
  variable x::Real = rate * time
end
)");
  CHECK(project.run({"sweep", "m.dyad", "--vary=k=1,2", "-o", "-"}, {1, "cases-failed"}).err ==
        Holds{"`next` is impure"});
}

TEST_CASE("each case of a sweep has its own objects, and all are destroyed") {
  const ProjectWithC project(counter_source, counter_functions + R"(component M
  parameter k::Real = 1
  parameter c::Native = make(k)
  parameter x0::Real = gain(c, 3)
  variable x::Real = initial x0
relations
  der(x) = -gain(c, x)
end
)");
  const Words rows = lines_of(project
                                  .run({"sweep", "m.dyad", "--vary=k=1,2,3,4,5,6", "--var=x", "--jobs=3", "--rtol=1e-9",
                                        "--atol=1e-10", "-o", "-"})
                                  .out);
  for (int k = 1; k <= 6; ++k) {
    // A row's last number is the greatest value, and the one before it the least.
    const std::string& row = rows.at(k);
    const std::size_t greatest = row.rfind(',', row.size() - 2);
    CHECK(std::stod(row.substr(greatest + 1)) == near(3 * k));
    CHECK(std::stod(row.substr(row.rfind(',', greatest - 1) + 1)) == near(3 * k * std::exp(-k)));
  }
  const std::string log = project.read("log");
  CHECK(std::ranges::count(log, '+') >= 6);
  CHECK(std::ranges::count(log, '+') == std::ranges::count(log, '-'));
  CHECK(project.run({"simulate", "m.dyad", "--set=k=-1"}, {1, "not-finite"}).err == Holds{"null pointer"});
}

TEST_CASE("an impure call is made once each time that its `when` acts, and no equation may have one") {
  const ProjectWithC project(counter_source, counter_functions + R"(component Chained
  parameter c::Native = make(1)
  discrete variable by::Real = initial 0
  discrete variable n::Real = initial 0
relations
  when sample(0.1, 0.25)
    by = pre(by) + 1
    n = next(c, by)
  end
end

component M
  a = Chained()
  b = Chained()
end
)");
  const Table result(project.run({"simulate", "m.dyad", "M", "-o", "-"}).out);
  CHECK(result.column("a.n").back() == 10);
  CHECK(result.column("b.n").back() == 10);
  CHECK(std::ranges::count(project.read("log"), 'n') == 8);
  for (const char* rest : {"1)\nend\n", "time)\nend\n"}) {
    project.write("m.dyad", counter_functions + "component M\n variable y::Real = next(make(1), " + rest);
    CHECK(project.refusal({1, "impure-call"}) == Holds{"`next`"});
  }
}

}  // namespace
}  // namespace couplet::harness
