#include <doctest/doctest.h>

#include <utility>
#include <vector>

#include "tests/syntax/parsed.h"

namespace couplet::syntax {
namespace {

/// An expression with every operation in parentheses.
std::string grouped(const Parsed& parsed, const Expr* value) {
  const auto inner = [&](const Expr* part) { return grouped(parsed, part); };
  std::string text;
  if (const auto* chain = value->as<Chain>()) {
    text = inner(chain->first);
    for (const Chain::Link& link : chain->rest) {
      text.append(" ").append(spelling(link.op)).append(" ").append(inner(link.operand));
    }
  } else if (const auto* unary = value->as<Unary>()) {
    text.append(spelling(unary->op)).append(inner(unary->operand));
  } else if (const auto* range = value->as<Range>()) {
    text = inner(range->first) + " to " + inner(range->last) + (range->step ? " by " + inner(range->step) : "");
  } else if (const auto* choice = value->as<Conditional>()) {
    for (const Conditional::Arm& arm : choice->arms) {
      text += inner(arm.condition) + " ? " + inner(arm.value) + " : ";
    }
    text += inner(choice->otherwise);
  } else {
    return parsed.text(value);
  }
  return "(" + text + ")";
}

const Expr* right_side(const Parsed& parsed) {
  REQUIRE(parsed.messages() == "");
  return parsed.first().relations[0].as<Equation>()->rhs;
}

TEST_CASE("operators group as in Julia") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a - b + c * d % e", "(a - b + (c * d % e))"},
      {"-x^2", "(-(x ^ 2))"},
      {"2^-k * c", "((2 ^ (-k)) * c)"},
      {"a^b^c", "(a ^ (b ^ c))"},
      {"!a == b", "((!a) == b)"},
      {"a or not b and c < d <= e", "(a or ((!b) and (c < d <= e)))"},
      {"1:2:n + 1", "(1 to (n + 1) by 2)"},
      {"a ? b : c ? d : 1:2", "(a ? b : c ? d : (1 to 2))"},
      {"a ? b ? c : d : v[1:2]", "(a ? (b ? c : d) : v[1:2])"},
      {"if a then b elseif c then d else e + 1", "(a ? b : c ? d : (e + 1))"},
      {"2.*v .+ w", "((2 .* v) .+ w)"},
      {"(a + b) * y@(c - 1)", "((a + b) * y@(c - 1))"},
  };
  for (const auto& [text, expected] : cases) {
    const Parsed parsed(with_relation("x = " + text));
    CHECK(grouped(parsed, right_side(parsed)) == expected);
  }
}

TEST_CASE("numbers") {
  struct Case {
    std::string text;
    double value;
    bool is_integer;
  };
  for (const Case& number : std::vector<Case>{{"12", 12, true},
                                              {"2.", 2, false},
                                              {".5", 0.5, false},
                                              {"1.5E+4", 15000, false},
                                              {"47k", 47000, false},
                                              {"9m", 0.009, false},
                                              {"30μ", 3e-5, false},
                                              {"30u", 3e-5, false},
                                              {"9007199254740993", 9007199254740992.0, false}}) {
    const Parsed parsed(with_relation("x = " + number.text));
    CHECK(right_side(parsed)->as<Number>()->value == number.value);
    CHECK(right_side(parsed)->as<Number>()->is_integer == number.is_integer);
  }
}

TEST_CASE("a line break ends a statement only where the next line could be one") {
  const std::vector<std::pair<std::string, std::size_t>> cases{
      {"x = a\n  - b", 1},          {"x = a\n  - b = c", 2},       {"x = a\n  + f(k = 1)", 1},
      {"x = a\n  - f(k = 1)", 1},   {"x = a\n  (b + c) = d", 2},   {"x = a\n  [b, c] = d", 2},
      {"x = (a\n  [1])", 1},        {"x = c ? a :\n  b", 1},       {"x = a\n  initial b = 0", 2},
      {"if c\n  -x = 1\n  end", 1}, {"if c then a else b = x", 1},
  };
  for (const auto& entry : cases) {
    const Parsed parsed(with_relation(entry.first));
    REQUIRE(parsed.messages() == "");
    CHECK_MESSAGE(parsed.first().relations.size() == entry.second + 1, entry.first);
  }
}

TEST_CASE("contextual keywords remain names") {
  for (const std::string word : {"when", "elsewhen", "guess", "outer", "discrete", "function", "test", "path", "input",
                                 "connect", "structural", "model", "equation", "Δv₂"}) {
    std::string text =
        "component A\n  W = B(W = W)\n  parameter W::Real = W - 1\nrelations\n  W = 1\n  W - x = W\n  W[1] = 2\nend";
    for (std::size_t at = text.find('W'); at != std::string::npos; at = text.find('W')) {
      text.replace(at, 1, word);
    }
    const Parsed parsed(text);
    REQUIRE(parsed.messages() == "");
    CHECK(parsed.first().declarations.size() == 2);
    CHECK(parsed.first().relations.size() == 3);
  }
}

TEST_CASE("declarations and modifications") {
  const Parsed parsed(R"(partial test component A@[input c extends Discrete]
  extends Lib.Base(final k = 3, x(statePriority = 5) = missing initial 0, initial y = 1, m.n(initial = 2))
  final structural parameter n::Integer = 4
  discrete variable v::Length(min = 0)[n, :] if flag = e initial 1 guess -2
  rs::Base = [Part@[c](k = i) for i in 1:n, j in 1:2] if on
  outer world::World
  parameter f::func(x::Real, ::Real)::Real
end)");
  REQUIRE(parsed.messages() == "");
  const Definition& a = parsed.first();
  CHECK((a.is_partial && a.is_test && !a.is_example));
  CHECK(a.clocks[0].base.text() == "Discrete");
  REQUIRE(a.declarations.size() == 6);

  const List<Modification> mods = a.declarations[0].creation->modifications;
  CHECK(mods[0].is_final);
  CHECK(mods[1].nested[0].target.text() == "statePriority");
  CHECK(parsed.text(mods[1].binding.value) == "missing");
  CHECK(parsed.text(mods[1].binding.initial) == "0");
  CHECK(parsed.text(mods[2].binding.value) == "none");
  CHECK(parsed.text(mods[2].binding.initial) == "1");
  CHECK(mods[3].target.text() == "m.n");
  CHECK(mods[3].nested[0].target.text() == "initial");

  CHECK((a.declarations[1].is_final && a.declarations[1].is_structural));
  const Declaration& v = a.declarations[2];
  CHECK(v.is_discrete);
  CHECK(v.type->dimensions[1]->as<Colon>() != nullptr);
  CHECK(parsed.text(v.condition) == "flag");
  CHECK(parsed.text(v.binding.guess) == "-2");
  CHECK(a.declarations[3].creation->generators[1].follows_comma);
  CHECK(parsed.text(a.declarations[3].condition) == "on");
  CHECK(a.declarations[4].kind == DeclarationKind::outer);
  CHECK(a.declarations[5].type->function->parameters.size() == 2);
}

TEST_CASE("relations") {
  const Parsed parsed(with_relation(R"(loop: analysis_point(a.y, b[1].u)
  guess x = 1
  for i in 1:n, j in 1:2
    if i == 1
      connect(a, b, c)
    elseif i == 2
    else
      assert(x > 0, "negative")
    end
  end
  when h < 0
    reinit(v, -pre(v))
  elsewhen sample(0, 1)
    n = sum(x[i] for i in 1:3)
  end)"));
  REQUIRE(parsed.messages() == "");
  const List<Relation> all = parsed.first().relations;
  REQUIRE(all.size() == 5);
  CHECK(all[0].label.text == "loop");
  CHECK(all[0].as<Connection>()->kind == Connection::Kind::analysis_point);
  CHECK(all[1].as<Equation>()->kind == Equation::Kind::guess);
  const List<Branch> branches = all[2].as<For>()->body[0].as<If>()->branches;
  REQUIRE(branches.size() == 3);
  CHECK(branches[0].body[0].as<Connection>()->operands.size() == 3);
  CHECK(branches[2].condition == nullptr);
  CHECK(branches[2].body[0].as<CallStatement>() != nullptr);
  const Expr* sum = all[3].as<When>()->branches[1].body[0].as<Equation>()->rhs;
  CHECK(sum->as<Call>()->arguments[0].value->as<Comprehension>() != nullptr);
}

TEST_CASE("a switch may close each case or none") {
  const std::vector<std::pair<std::string, std::size_t>> cases{
      {"switch m\n    case A\n      x = 1\n    case B\n      x = 2\n  end", 2},
      {"switch m\n    case A\n      x = 1\n    end\n    case B\n    end\n  end", 2},
      {"switch m\n    case A\n      x = 1\n    end\n  end", 1},
      {"switch m\n    case A\n      switch n\n        case C\n      end\n    case B\n  end", 2},
  };
  for (const auto& [text, count] : cases) {
    const Parsed parsed(with_relation(text));
    REQUIRE(parsed.messages() == "");
    CHECK(parsed.first().relations.size() == 2);
    CHECK(parsed.first().relations[0].as<Switch>()->cases.size() == count);
  }
}

TEST_CASE("every kind of definition is read, and is in the outline") {
  const std::string text = R"(using Lib.Sub: A, B
type Gap = Length(min = 0)
enum Start = "cold" | Cold | "warm" Warm(T0::Real = 330)
"Not a variant's: component Hidden"
struct Oil rho::Real = 870 end
connector Port potential p::Real flow m::Real path medium::Native end
connector Level = input Real
analysis Run extends TransientAnalysis(stop = 5) model = Rod() end
function limit(x::Real, top::Real = 1)::Real
  outer world::World
  ratio = x / top
  return top * tanh(ratio)
end)";
  const Parsed parsed(text);
  REQUIRE(parsed.messages() == "");
  CHECK(parsed.file.imports[0].names.size() == 2);
  const List<Definition> all = parsed.file.definitions;
  REQUIRE(all.size() == 7);
  CHECK(all[1].variants[1].doc[0].value == "warm");
  CHECK(all[1].variants[1].fields[0].name.text == "T0");
  CHECK(all[2].doc.size() == 1);
  CHECK(all[3].declarations[1].kind == DeclarationKind::flow);
  CHECK((all[4].kind == DefinitionKind::scalar_connector && all[4].is_input));
  CHECK(all[5].kind == DefinitionKind::analysis);
  CHECK(parsed.text(all[6].body[0].as<Assignment>()->value) == "x / top");
  CHECK(parsed.text(all[6].body[1].as<Return>()->value) == "top * tanh(ratio)");
  CHECK(outline(text).has_imports);
  CHECK(outline_of_margin(text).names == outline(text).names);
  CHECK(outline(text).names == std::vector<std::string_view>{"Gap", "Start", "Oil", "Port", "Level", "Run", "limit"});
}

TEST_CASE("comments, doc strings and metadata are kept, however the file was saved") {
  const std::vector<std::string> lines{"# top",
                                       R"(""" \alpha)",
                                       R"(two""")",
                                       "component A",
                                       R"(  "a \"b\"")",
                                       R"(  variable x::Real[2] [{"k": "}"}]  # side)",
                                       "  p = Pin() {^p}",
                                       "relations",
                                       R"(  x = y {"n": 1})",
                                       R"(  "dead")",
                                       R"(metadata {"a": {}})",
                                       "end"};
  for (const auto& [start, ending] : {std::pair{"", "\n"}, {"\uFEFF", "\r\n"}, {"\t", "\r"}}) {
    std::string text = start;
    for (const std::string& line : lines) {
      text += line + ending;
    }
    const Parsed parsed(text);
    REQUIRE(parsed.messages() == "");
    const Definition& a = parsed.first();
    REQUIRE(parsed.file.comments.size() == 2);
    CHECK(parsed.files.text(parsed.file.comments[1]) == "# side");
    CHECK(a.doc[0].value == " \\alpha\ntwo");
    CHECK(a.declarations[0].doc[0].value == R"(a "b")");
    CHECK(a.declarations[0].metadata->text == R"({"k": "}"})");
    CHECK(a.declarations[1].metadata->form == Metadata::Form::link);
    CHECK(a.declarations[1].metadata->text == "p");
    CHECK(a.relations[0].metadata->text == R"({"n": 1})");
    CHECK(parsed.file.loose_strings[0].value == "dead");
    CHECK(a.metadata->text == R"({"a": {}})");
  }
}

TEST_CASE("long chains are lists, and do not count as nesting") {
  const Parsed sum(with_relation("x = a" + repeated(" + a", 100'000)));
  CHECK(right_side(sum)->as<Chain>()->rest.size() == 100'000);
  const Parsed ternary(with_relation("x = " + repeated("c ? 1 : ", 1000) + "0"));
  CHECK(right_side(ternary)->as<Conditional>()->arms.size() == 1000);
  const Parsed words(with_relation("x = " + repeated("if c then 1 else ", 1000) + "0"));
  CHECK(right_side(words)->as<Conditional>()->arms.size() == 1000);
}

}  // namespace
}  // namespace couplet::syntax
