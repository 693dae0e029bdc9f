#include <doctest/doctest.h>

#include <vector>

#include "compiler/support/limits.h"
#include "tests/syntax/parsed.h"

namespace couplet::syntax {
namespace {

struct Slip {
  std::string text;
  std::string says;
  std::string code = "syntax";
};

/// One slip makes one message, on its own line, with nothing in its wake.
void check_one_message(const std::string& source, int line, std::string_view says, std::string_view code = "syntax") {
  const Parsed parsed(source);
  const std::string messages = parsed.messages();
  INFO(source, messages);
  REQUIRE(parsed.diags.all().size() == 1);
  CHECK(std::string(parsed.diags.all().front().code) == std::string(code));
  CHECK(messages.starts_with("m:" + std::to_string(line) + ":"));
  CHECK(messages.find(says) != std::string::npos);
}

TEST_CASE("a slip in a declaration says what to write") {
  const std::vector<Slip> slips{
      {"Real x;", "write `variable x::Real`"},
      {"parameter Real k = 1", "write `parameter k::Real`"},
      {"parameter k: Length = 1", "write `parameter k::Length`"},
      {"variable x, y::Real", "a line of its own"},
      {"Lib.Resistor r(R = 1)", "write `r = Lib.Resistor()`"},
      {"constant g::Real = 9.81", "write `final parameter"},
      {"paramter k::Real = 1", "did you mean `parameter`?"},
      {"k::Real = 1", "write `parameter` or `variable`"},
      {"parameter k::Real = 10 kg", "a number takes no unit"},
      {"parameter k::Real = 1e999", "out of the range"},
      {"parameter v::Real[2] = {1, 2}", "square brackets"},
      {"parameter v::Real[2, 2] = [1 2; 3 4]", "by rows"},
      {"parameter v::Vector{Float64}", "`Real[3]`"},
      {"parameter type::Real", "reserved word `type`"},
      {"input u::Real", "`u = RealInput()`"},
      {"r = Resistor(100)", "arguments have names"},
      {"r = Resistor(R = 1", "the `(` is here"},
      {"variable x::Real(units = “m”)", "straight double quotes"},
      {"variable x::Real(units = \"m)", "not closed on its line"},
      {"variable\u00A0x::Real", "U+00A0"},
      {"// one\n  // two", "write `#`"},
      {"/* one\n  two */", "write `#`"},
      {"der(x) = 1", "below `relations`"},
      {"y = sin(x)", "below `relations`"},
      {R"(variable x::Real {"a": 1,})", "not valid JSON", "metadata"},
  };
  for (const Slip& slip : slips) {
    check_one_message(with_declaration(slip.text), 2, slip.says, slip.code);
  }
}

TEST_CASE("a slip in a relation says what to write") {
  const std::vector<Slip> slips{
      {"x = 1;\n  y = 2;", "remove every `;`"},
      {"x = a && b", "write `and`"},
      {"x = a || b", "write `or`"},
      {"x = y ** 2", "write `^`"},
      {"x = y²", "`x^2`"},
      {"x = −1", "U+2212"},
      {"x == 1", "write `=`"},
      {"x := 1", "write `=`"},
      {"x' = 1", "`der(x)`"},
      {"x = 2y", "`2 * y`"},
      {"x = 2(y)", "`2 * (...)`"},
      {"x = 2 sin(y)", "a product with `*`"},
      {"x = a +", "a value after `+`"},
      {"x = a)", "closes nothing"},
      {"x = v[end]", "the last element"},
      {"x = a if c else b", "`condition ? a : b`"},
      {"x = ifelse(a = 1, 2, 3)", "write `==`"},
      {"if x = 1\n    y = 2\n  end", "write `==`"},
      {"if x > 1 then\n    y = 2\n  end", "takes no `then`"},
      {"if x > 1:\n    y = 2\n  end", "takes no `:`"},
      {"if x > 1\n    y = 2", "this `if` has no `end`"},
      {"for i = 1:3\n    y = 2\n  end", "`for i in 1:n`"},
      {"for i in 1:3 loop\n    y = 2\n  end", "takes no `loop`"},
      {"while x < 1\n    x = 2\n  end", "`for i in 1:n`"},
      {"variable q::Real", "above `relations`"},
      {"initial equation", "`initial x = 1`"},
  };
  for (const Slip& slip : slips) {
    check_one_message(with_relation(slip.text), 3, slip.says, slip.code);
  }
}

TEST_CASE("a slip in the layout is shown where it was made") {
  check_one_message("model A\nend", 1, "write `component`");
  check_one_message("component A\nequation\n  x = 1\nend", 2, "write `relations`");
  check_one_message("component A\n  variable x::Real\n  der(x) = 1\n  x = 2\nend", 3, "write `relations`");
  check_one_message("component A\nrelations\n  x = 1\n\ncomponent B\nend", 1, "this `component` has no `end`");
  check_one_message("component A\nend A", 2, "write `end` alone");
  check_one_message("component A\nmetadata {\"a\": {}\nend\ncomponent B\nend", 2, "never closed", "metadata");
  check_one_message("connector P\n  v::Real\nend", 2, "`potential v::Real`");
  check_one_message("connector P\n  potential v::Real\nrelations\n  v = 0\nend", 4, "can only `draw`");
  check_one_message("function f(x::Real)\n  y = x\nend", 1, "write `return`");
  check_one_message(with_relation("if a\n  elif b\n  end"), 4, "write `elseif`");
  check_one_message(with_relation("if a\n  else if b\n  end"), 4, "`elseif` as one word");
  check_one_message(with_relation("if a\n  end if"), 4, "write `end` alone");
  check_one_message(with_relation("x = if c then a else b end"), 4, "takes none");
}

TEST_CASE("a metric prefix that is also a member's name gets a warning") {
  const std::string source = "component A\n  parameter k::Real = 5m\nrelations\n  f = 2k * x\nend";
  check_one_message(source, 4, "`2 * k`", "metric-prefix");
  CHECK_FALSE(Parsed(source).diags.has_errors());
}

TEST_CASE("parsing goes on after an error, and keeps what is sound") {
  const Parsed parsed(
      "component A\n  variable x\n  variable y::Real\nrelations\n  x = f(1,\n    2 3)\n  y = 1\nend\n"
      "type T Real\ncomponent B\nend\n");
  CHECK(parsed.diags.error_count() == 3);
  REQUIRE(parsed.file.definitions.size() == 2);
  CHECK(parsed.first().declarations.size() == 1);
  CHECK(parsed.first().relations.size() == 1);

  const Parsed hopeless(with_relation(repeated("x = *\n  ", 1000)));
  CHECK(hopeless.diags.error_count() == limits::syntax_errors + 1);
}

TEST_CASE("another encoding is named as the cause") {
  using namespace std::string_literals;
  check_one_message("\xFF\xFE#\0 \0"s, 1, "UTF-16", "encoding");
  check_one_message("t\0y\0p\0e\0"s, 1, "UTF-16", "encoding");
  check_one_message("# fine\n# 20 \xB0 C\n", 2, "Latin-1", "encoding");
}

TEST_CASE("every way to nest meets the limit") {
  constexpr std::size_t deep = 100'000;
  for (const std::string_view step : {"(", "[", "-", "2^", "f(", "a[", "a ? ", "if ", "a@"}) {
    check_one_message(with_relation("x = " + repeated(step, deep)), 3, "the inner parts", "limit");
  }
  check_one_message(with_relation("x = f(a)" + repeated("[1]", deep)), 3, "the inner parts", "limit");
  check_one_message(with_relation(repeated("for i in a ", deep)), 3, "the inner parts", "limit");
  check_one_message(with_declaration("r = " + repeated("a(", deep)), 2, "the inner parts", "limit");
  check_one_message(with_declaration("parameter f::" + repeated("func()::", deep)), 2, "the inner parts", "limit");
  check_one_message(with_declaration(R"(p = Pin() {"a": )" + repeated("[", deep) + "}"), 2, "the inner parts", "limit");
  CHECK(Parsed(with_relation("x = " + repeated("(", 190) + "1" + repeated(")", 190))).messages() == "");
}

TEST_CASE("an expression by itself must be whole") {
  Parsed context("");
  const auto parse = [&](std::string text) {
    return parse_expression(context.files.add("--set", std::move(text)), context.symbols, context.arena, context.diags);
  };
  CHECK(context.text(parse(" 2 * k ")) == "2 * k");
  for (const char* text : {"", "2 *", "1 2", "1 // c", "2x"}) {
    CHECK(parse(text) == nullptr);
  }
  CHECK(context.diags.error_count() == 5);
}

}  // namespace
}  // namespace couplet::syntax
