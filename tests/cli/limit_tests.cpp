#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int k = 0; k < count; ++k) all += text;
  return all;
}

/// For the start of a script. ASan reserves more addresses than any limit would allow.
std::string memory_limit([[maybe_unused]] int kilobytes) {
#ifdef __SANITIZE_ADDRESS__
  return "";
#else
  return "ulimit -v " + std::to_string(kilobytes) + "; ";
#endif
}

std::string with_x(const std::string& declarations, const std::string& relations) {
  return "component M\n  variable x::Real\n" + declarations + "\nrelations\n" + relations + "\nend\n";
}

TEST_CASE("`check` refuses a tower of components without first checking its millions of parts") {
  const Project project;
  std::string text = "component C0\n  variable x::Real = 1\nend\n";
  for (int level = 1; level <= 30; ++level) {
    const std::string part = " = C" + std::to_string(level - 1) + "()\n";
    text.append("component C").append(std::to_string(level)).append("\n  a").append(part).append("  b").append(part);
    text += "end\n";
  }
  project.write("tower.dyad", text);
  CHECK(project.run({"check", "tower.dyad"}, {1, "limit"}).out == Holds{"Checked 1 definition:"});
}

TEST_CASE("a sum of 100,000 terms and a chain of 100,000 aliases work") {
  const Project project;
  std::string sum = "initial x = 0\nder(x) = 0";
  for (int k = 1; k <= 100'000; ++k) sum += " + " + std::to_string(k) + " * time";
  project.write("sum.dyad", with_x("", sum));
  CHECK(project.table({"simulate", "sum.dyad", "--points=2"}).column("x")[1] == near(100'000 * 100'001.0 / 4));

  project.write("chain.dyad", with_x("variable a::Real[100000]",
                                     "initial a[1] = 1\nder(a[100000]) = -x\nx = a[50001]\n"
                                     "for i in 2:100000\n a[i] = -a[i - 1]\nend"));
  CHECK(project.table({"simulate", "chain.dyad", "--points=2", "--var=x"}).column("x")[1] == near(2.718281828));
}

TEST_CASE("input past a limit is refused, within little memory") {
  const Project project;
  std::string nested = "component C0\nend\n";
  std::string doubled = "component C0\n  variable x::Real\nrelations\n  x = 1\nend\n";
  for (int k = 1; k <= 150; ++k) {
    const std::string head = "component C" + std::to_string(k) + "\n";
    const std::string part = " = C" + std::to_string(k - 1) + "()\n";
    nested.append(head).append("  a").append(part).append("end\n");
    if (k <= 60) doubled.append(head).append("  a").append(part).append("  b").append(part).append("end\n");
  }
  for (const std::string& text :
       {with_x("", "x = " + repeated("(", 100'000) + "1" + repeated(")", 100'000)),
        with_x("", "x = " + repeated("-", 100'000) + "1"), with_x("variable a::Real[1000000000000]", "x = 1"),
        with_x("", "x = sum(1:1e15)"), with_x("", "for i in 1:4000000\n for j in 1:4000000\n x = i + j\nend\nend"),
        nested, doubled}) {
    project.write("big.dyad", text);
    INFO(text.substr(0, 100));
    project.shell(memory_limit(2'000'000) + "exec $0 simulate big.dyad", {1, "limit"});
  }
  CHECK(project.run({"simulate", "decay.dyad", "--points=1e9", "-o", "rows.csv"}, {1, "cannot-write"}).err ==
        Holds{"1000000000"});
}

}  // namespace
}  // namespace couplet::harness
