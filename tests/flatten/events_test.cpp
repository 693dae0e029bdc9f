// `when`, `sample`, `contact` and clocks. What they do in a run is tested with the models and the libraries.

#include "tests/flatten/fixture.h"

namespace couplet::testing {
namespace {

/// The held value that stands on the right of the equation at this place.
const Discrete& held_in(const Outcome& flat, std::uint32_t equation) {
  REQUIRE_MESSAGE(flat.model.has_value(), flat.messages);
  const Node node = flat.model->graph[flat.model->equations[EqId{equation}].rhs];
  REQUIRE(node.op == Op::discrete);
  return flat.model->discretes[node.discrete()];
}

const std::string ball =
    "parameter e::Real = 0.5; variable h::Real; variable v::Real; variable f::Real; variable hit::Boolean;";

TEST_CASE("a variable that a `when` assigns gets one equation, whatever the branches") {
  const Outcome flat = flatten_text(
      component("variable up::Boolean; variable down::Boolean; discrete variable a::Real; variable b::Real",
                "when up; a = 1; elsewhen down; a = 2; b = pre(b) + 1; end"));
  CHECK(flat.equations() == Lines{"a = held#4", "b = held#6"});
  REQUIRE(flat.model->when_branches.size() == 2);
  CHECK(flat.text(flat.model->when_branches[0].fires) == "up and not(held#1)");
  CHECK(flat.text(flat.model->when_branches[1].fires) == "down and not(held#2) and not(up and not(held#1))");
  const std::string second = flat.text(flat.model->when_branches[1].fires);
  CHECK(flat.text(held_in(flat, 0).next) == "ifelse(up and not(held#1), 1, ifelse(" + second + ", 2, held#5))");
  CHECK(flat.text(held_in(flat, 1).next) == "ifelse(" + second + ", held#3 + 1, held#3)");
  CHECK(held_in(flat, 1).variable == VarId{3});
  CHECK(flat.model->discretes[DiscreteId{2}].kind == Discrete::Kind::previous);
  CHECK(flat.text(flat.model->discretes[DiscreteId{2}].next) == "b");
}

TEST_CASE("`reinit`, `assert` and `terminate` belong to their branch, and cause no events of their own") {
  const Outcome flat =
      flatten_text(component("variable x::Real(statePriority = 3)[2]; variable go::Boolean",
                             "when go; reinit(x, [x[2] < 0, 1]); assert(x[1] < 0); terminate(\"done\"); end"));
  const WhenBranch& branch = flat.model.value().when_branches.at(0);
  REQUIRE(branch.reinits.size() == 2);
  CHECK(flat.text(branch.reinits[0].value) == "noevent(x[2]) < 0");
  CHECK(branch.terminates);
  CHECK(branch.message == "done");
  CHECK(flat.text(flat.model->assertions.at(0).condition) == "not(go and not(held#1)) or noevent(x[1]) < 0");
  CHECK(flat.variable("x[2]").state_priority == 1003);
}

TEST_CASE("a contact is one equation, and one more for each flag") {
  const Outcome flat = flatten_text(component(ball, "contact(h, f, restitution = e, impact = hit)"));
  REQUIRE(flat.equations().size() == 2);
  const Contact& contact = flat.model->contacts.at(0);
  CHECK(flat.text(contact.restitution) == "e");
  CHECK(&held_in(flat, 1) == &flat.model->discretes[contact.impact]);
  CHECK(flatten_text(component("variable h::Real[3]; variable f::Real[3]", "contact(h, f)")).model->contacts.size() ==
        3);
  expect_only(check_text(component(ball, "der(h) = v; der(v) = f - 1; contact(h, f, closed = hit)")), "");
}

TEST_CASE("events keep their meaning where parameters become variables") {
  const Outcome flat =
      flatten_text(component("parameter k::Real = missing; parameter j::Real = 2; variable x::Real; variable n::Real",
                             "when x > k; n = j; reinit(x, k); end"));
  CHECK(flat.text(held_in(flat, 0).next) == "ifelse(k < x and not(held#1), j, held#3)");
  CHECK(flat.model->graph[flat.model->when_branches.at(0).reinits.at(0).value].op == Op::variable);
}

TEST_CASE("faulty events") {
  const auto refuses = [](const std::string& relations, std::string_view code,
                          std::initializer_list<std::string_view> words) {
    CAPTURE(relations);
    expect_only(flatten_text(component(ball + "a = Pin(); b = Pin()", relations)), code, words);
  };
  refuses("when h < 0; f = 1; end; when h > 1; f = 2; end", "assigned-twice", {"`f`", "two `when`"});
  refuses("when h < 0; f = 1; f = 2; end", "assigned-twice", {"one branch"});
  refuses("when h < 0; f = 1; reinit(f, 2); end", "assigned-twice", {"`reinit`"});
  refuses("when h < 0; reinit(v, 1); reinit(v, 2); end", "assigned-twice", {"`v`"});
  refuses("when h < 0; der(v) = 1; end", "not-a-variable", {"`der(v)`"});
  refuses("when h < 0; reinit(e, 1); end", "not-a-variable", {"`e`"});
  refuses("when h < 0; when v > 0; f = 1; end; end", "misplaced-relation", {"`when`"});
  refuses("when h < 0; connect(a, b); end", "misplaced-relation", {"connection"});
  refuses("when h < 0; initial v = 0; end", "misplaced-relation", {"initial"});
  refuses("reinit(v, 0)", "misplaced-relation", {"`reinit`"});
  refuses("when h; f = 1; end", "type-mismatch", {"Boolean"});
  refuses("when sample(0, e - 1); f = 1; end", "bad-interval", {"-0.5"});
  refuses("when sample(0, h); f = 1; end", "not-invariant", {"`h`"});
  refuses("contact(h, f, restitution = 3 * e)", "bad-restitution", {"1.5"});
  refuses("contact(h, f, restitutoin = e)", "wrong-arguments", {"did you mean `restitution`"});
  refuses("contact(e, f)", "not-a-variable", {"gap"});
  refuses("contact(h)", "wrong-arguments", {"force"});
  refuses("contact(h, f, impact = v)", "type-mismatch", {"Boolean"});
  expect_only(flatten_text(component("discrete variable level::Real", "level = time")), "unassigned-discrete",
              {"`level`"});
}

const std::string tally = R"(
component Tally@[input c extends Discrete]
  u = RealInput@[c]()
  y = RealOutput@[c]()
relations
  y@c = y@(c - 1) + interval(c) * u@c
  initial y@(c - 1) = 4
end
)";

TEST_CASE("a clock spreads through equations and connections, and is handed to subcomponents") {
  const std::string clock = "clock = DiscreteComponents.PeriodicClock(dt = 0.25); tally = Tally();";
  const Outcome flat =
      flatten_text(tally + component(clock + "variable x::Real", "x = sin(time); clock.y = x; tally.u = 2 * x"));
  CHECK(flat.parameter("tally.c.interval") == 0.25);
  const Node sine = flat.model->graph[flat.model->equations[EqId{0}].rhs];
  CHECK(flat.model->graph[sine.fields[0]].op == Op::discrete);
  CHECK(flat.initial_equations().at(0).ends_with(" = 4"));

  const Outcome handed = flatten_text(
      tally + "component M@[k]\n tally = Tally@[k]()\nrelations\n clock(k, interval = 2)\n tally.u = 1\nend");
  CHECK(handed.parameter("tally.c.interval") == 2);
  expect_only(check_text(tally), "");
}

TEST_CASE("faulty clocks") {
  const auto refuses = [](const std::string& relations, std::string_view code,
                          std::initializer_list<std::string_view> words) {
    CAPTURE(relations);
    const std::string parts =
        "fast = DiscreteComponents.PeriodicClock(dt = 1); slow = DiscreteComponents.PeriodicClock(dt = 2);"
        "edge = DiscreteComponents.ZeroCrossingClock(); tally = Tally(); variable x::Real";
    expect_only(flatten_text(tally + component(parts, relations)), code, words);
  };
  refuses("tally.u = 1", "missing-clock", {"`tally`", "PeriodicClock"});
  refuses("connect(tally.y, edge.y); edge.u = sin(time)", "missing-clock", {"periodic"});
  refuses("connect(tally.y, fast.y, slow.y)", "clock-conflict", {"`fast`", "`slow`"});
  refuses("connect(tally.y, fast.y); der(x) = tally.y", "clock-mixing", {"`x`", "ZeroOrderHold"});
  refuses("connect(tally.y, fast.y); initial tally.y = 0", "clock-mixing", {"`tally.y`"});
  refuses("x = x@(c - 1)", "unknown-name", {"no clock `c`"});
  const auto own = [](const std::string& relation) {
    return flatten_text("component M@[c]\n variable x::Real\nrelations\n clock(c, interval = 1)\n" + relation +
                        "\nend");
  };
  expect_only(own("x@(c + 1) = x"), "future-value");
  expect_only(own("x = x@(c - 1) + 1"), "delay-without-start", {"`x@(c - 1)`"});
}

}  // namespace
}  // namespace couplet::testing
