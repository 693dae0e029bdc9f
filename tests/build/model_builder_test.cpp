// A model made as a front end would make it, with no text and no parser.
#include "compiler/build/model_builder.h"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "compiler/build/builtins/builtin.h"
#include "compiler/driver/compiled_model.h"

namespace couplet::build {
namespace {

struct Flange {
  VarId position;
  VarId force;
};

/// The few steps that any front end takes.
class FrontEnd {
 public:
  NameId name(NameId parent, std::string_view label) { return model.names.add(parent, model.names.add_label(label)); }

  VarId variable(NameId part, std::string_view label, ValueType type = ValueType::real) {
    return model.variables.add({.name = name(part, label), .owner = part, .type = type});
  }

  Value parameter(NameId part, std::string_view label, double number) {
    const ExprId leaf = builder.parameters.add({.name = name(part, label)}, part);
    builder.parameters.bind(model.graph[leaf].parameter(), model.graph.constant(number), {});
    return builder.algebra.value_of(leaf);
  }

  Flange flange(NameId part) {
    const NameId connector = name(part, "flange");
    const Flange ends{
        model.variables.add({.name = name(connector, "s"), .owner = part, .role = VariableRole::potential}),
        model.variables.add({.name = name(connector, "f"), .owner = part, .role = VariableRole::flow})};
    builder.connections.add_flow(ends.force, {});
    return ends;
  }

  void connect(const Flange& a, const Flange& b) {
    const Origin origin{.kind = OriginKind::connection};
    builder.connections.join(a.position, b.position, origin);
    builder.connections.join(a.force, b.force, origin);
  }

  Value value(VarId id, Kind kind = Kind::number) { return builder.algebra.value_of(model.graph.variable(id), kind); }
  Value apply(Operator op, const Value& a, const Value& b) { return builder.algebra.binary(op, a, b, {}); }
  Value call(std::string_view function, const Value& argument) {
    return apply_builtin(builder, *find_builtin(function), {&argument, 1}, {});
  }
  Equation equation(NameId part, const Value& left, const Value& right) {
    return {builder.algebra.expr(left), builder.algebra.expr(right), {.instance = part}};
  }

  SourceFiles files;
  Diagnostics diags;
  ModelBuilder builder{files, diags, Purpose::simulate};
  FlatModel& model = builder.model;
};

// Closed form, for a drop from 5 m with g = 10 and a restitution of 0.5: the impacts come at 1, 2, 2.5, ... s, and the
// ball rests from 3 s on, when the floor carries its 20 N.
TEST_CASE("connections, a `when` and a contact are built without syntax, and simulate") {
  FrontEnd front;
  ModelBuilder& builder = front.builder;
  std::array<VarId, 3> columns{};
  REQUIRE(builder.report.succeeds([&] {
    const NameId ball = front.name(NameTree::root, "ball");
    const Flange carried = front.flange(ball);
    const Value height = front.value(carried.position);
    const Value speed = front.value(front.variable(ball, "v"));
    const Value mass = front.parameter(ball, "m", 2);
    const Value push = front.apply(Operator::divide, front.value(carried.force), mass);
    builder.add_equation(front.equation(ball, front.call("der", height), speed));
    builder.add_equation(
        front.equation(ball, front.call("der", speed), front.apply(Operator::subtract, push, Value::of(10.0))));
    builder.start.add_equation(front.equation(ball, height, Value::of(5.0)));
    builder.start.add_equation(front.equation(ball, speed, Value::of(0.0)));

    const NameId floor = front.name(NameTree::root, "floor");
    const Flange surface = front.flange(floor);
    const Value normal = builder.algebra.unary(Operator::negate, front.value(surface.force), {});
    const Value impact = front.value(front.variable(floor, "impact", ValueType::boolean), Kind::boolean);
    const Origin origin{.instance = floor};
    builder.contacts.add_contact({{{front.value(surface.position)}, {normal}, {Value::of(0.5)}, {impact}}}, origin);

    const VarId bounces = front.variable(floor, "bounces", ValueType::integer);
    const Value count = front.value(bounces);
    builder.start.add_equation(front.equation(floor, count, Value::of(0.0)));
    const ExprId edge = builder.events.edge(impact, {});
    builder.events.open_when();
    builder.events.open_branch(edge, origin);
    builder.events.assign(count.expr, front.apply(Operator::add, front.call("pre", count), Value::of(1.0)).expr, {},
                          origin);
    builder.events.close_when();

    front.connect(carried, surface);
    builder.finish();
    columns = {carried.position, bounces, carried.force};
  }));

  const std::optional<CompiledModel> compiled = CompiledModel::compile(std::move(front.model), front.diags);
  REQUIRE(compiled);
  runtime::RunSettings settings{.stop = 4, .rtol = 1e-9, .atol = 1e-9};
  settings.output_grid.listed = {0.5, 1.5, 2.25, 4};
  std::vector<std::vector<double>> rows;
  const runtime::RunObserver observer{
      [&](double, std::span<const double> row) { rows.emplace_back(row.begin(), row.end()); }};
  REQUIRE(compiled->simulate(settings, columns, observer, front.diags).outcome == RunOutcome::finished);
  REQUIRE(rows.size() == 4);
  const std::array heights{3.75, 1.25, 0.3125};
  for (std::size_t row = 0; row < heights.size(); ++row) {
    CHECK(rows[row][0] == doctest::Approx(heights[row]).epsilon(1e-6));
    CHECK(rows[row][1] == row);
  }
  CHECK(std::abs(rows[3][0]) < 1e-6);
  CHECK(rows[3][2] == doctest::Approx(20).epsilon(1e-6));
}

TEST_CASE("a flow that nothing connects is 0, and a second connection of the same pair adds nothing") {
  FrontEnd front;
  Flange loose{};
  REQUIRE(front.builder.report.succeeds([&] {
    const Flange a = front.flange(front.name(NameTree::root, "a"));
    const Flange b = front.flange(front.name(NameTree::root, "b"));
    loose = front.flange(front.name(NameTree::root, "c"));
    front.connect(a, b);
    front.connect(b, a);
    front.builder.finish();
  }));
  REQUIRE(front.model.equations.size() == 3);
  const Equation& last = front.model.equations[EqId{2}];
  CHECK(plain_variable(front.model.graph, last.lhs) == loose.force);
  CHECK(last.rhs == ExprGraph::zero);
}

TEST_CASE("a fault gives up one step and a limit all of them, and an unresolved name can be held back") {
  FrontEnd front;
  Reporter& report = front.builder.report;
  const auto unresolved = [&] { report.fail_unresolved({.message = "no `f`"}); };
  bool went_on = false;
  CHECK(!report.succeeds([&] {
    CHECK(report.try_resolving(unresolved)->message == "no `f`");
    CHECK(report.complete());
    CHECK(!report.attempt(unresolved));
    report.attempt([&] { report.spend(limits::flattening_steps + 1, {}); });
    went_on = true;
  }));
  CHECK(!went_on);
  REQUIRE(front.diags.all().size() == 2);
  CHECK(front.diags.all()[0].code == "unknown-function");
  CHECK(front.diags.all()[1].code == "limit");
}

}  // namespace
}  // namespace couplet::build
