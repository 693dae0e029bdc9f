#include "compiler/dyad/relations/connect.h"

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>

namespace couplet::dyad {
namespace {

using build::is_signal;
using build::Operand;
using syntax::DeclarationKind;

constexpr std::size_t longest_advice = 200;  // characters

bool is_joinable(DeclarationKind kind) {
  return kind != DeclarationKind::parameter && kind != DeclarationKind::variable && kind != DeclarationKind::outer;
}

bool same_sort(DeclarationKind a, DeclarationKind b) {
  const auto is_port = [](DeclarationKind k) { return k == DeclarationKind::input || k == DeclarationKind::output; };
  return a == b || (is_port(a) && is_port(b));
}

/// Joins each operand of one `connect` with the first.
class Joiner {
 public:
  Joiner(InstanceTree& instances, const Origin& origin, Fields fields)
      : instances_(instances), build_(instances.builder()), report_(build_.report), origin_(origin), fields_(fields) {}

  void add(const Operand& operand) {
    if (operand.value.kind == Kind::absent) return;
    require_connector(operand);
    if (instances_.is_mixed() && fields_ == Fields::all) {
      for (const Value& connector : operand.value.elements()) instances_.foreign().note_connection(connector);
    }
    if (first_.value.kind == Kind::absent) {
      first_ = operand;
      return;
    }
    second_ = operand;
    join(first_.value, second_.value, false);
  }

 private:
  void require_connector(const Operand& operand);
  [[noreturn]] void incompatible(const std::string& reason);
  void join(const Value& a, const Value& b, bool is_field);
  void join_connectors(Instance& a, Instance& b);

  InstanceTree& instances_;
  ModelBuilder& build_;
  Reporter& report_;
  Origin origin_;
  Fields fields_;
  Operand first_;
  Operand second_;
};

void Joiner::require_connector(const Operand& operand) {
  for (const Value& element : operand.value.elements()) {
    const VarId id = build_.algebra.variable_in(element);
    const bool is_variable = id != no_id<VarId>;
    if (is_variable && is_signal(build_.model.variables[id].role)) continue;
    if (element.kind == Kind::absent || (element.kind == Kind::instance && instance_of(element).type->is_connector()))
      continue;
    std::string advice = is_variable ? "connect whole connectors, and write an equation to relate variables" : "";
    if (element.kind == Kind::instance) {
      for (const Member& member : instance_of(element).type->members) {
        const bool is_connector =
            member.type != nullptr && (member.type->kind == TypeKind::connector || is_signal(member.type->role));
        if (!is_connector || advice.size() > longest_advice) continue;
        advice += fmt::format("{}`{}`", advice.empty() ? "name one of its connectors: " : ", ", member.name().text);
      }
    }
    report_.fail("not-a-connector", operand.span,
                 fmt::format("{} is {}, not a connector", report_.quote(operand.span),
                             is_variable ? "a variable" : describe(element)),
                 advice);
  }
}

void Joiner::incompatible(const std::string& reason) {
  report_.fail(
      "incompatible-connectors", origin_.span,
      fmt::format("{} and {} cannot be connected: {}", report_.quote(first_.span), report_.quote(second_.span), reason),
      "connect like with like; a source, a sensor or a gear has connectors of two kinds");
}

void Joiner::join(const Value& a, const Value& b, bool is_field) {
  if (a.kind == Kind::absent || b.kind == Kind::absent) return;
  if (a.kind == Kind::array || b.kind == Kind::array) {
    if (a.shape() != b.shape()) {
      incompatible(fmt::format("{} is {} in one and {} in the other", is_field ? "a field" : "the shape",
                               a.shape().text(), b.shape().text()));
    }
    report_.spend(a.elements().size(), origin_.span);
    for (std::size_t at = 0; at < a.elements().size(); ++at) join(a.elements()[at], b.elements()[at], is_field);
  } else if (a.kind != b.kind || enum_of(a) != enum_of(b)) {
    const auto text = [](const Value& value) {
      return value.is_scalar() ? fmt::format("a {} signal", value.kind == Kind::boolean ? "Boolean" : "numeric")
                               : describe(value);
    };
    incompatible(fmt::format("one is {} and the other {}", text(a), text(b)));
  } else if (a.kind == Kind::instance) {
    join_connectors(instance_of(a), instance_of(b));
  } else if (a.kind == Kind::path) {
    instances_.paths().join(a.path, b.path, origin_.span);
  } else if (fields_ == Fields::all) {
    build_.connections.join(build_.algebra.variable_in(a), build_.algebra.variable_in(b), origin_);
  }
}

void Joiner::join_connectors(Instance& a, Instance& b) {
  if (a.foreign != nullptr || b.foreign != nullptr) {
    if (fields_ == Fields::paths || instances_.foreign().takes_connection(a, b, origin_)) return;
  }
  // Connectors of different definitions fit if they have the same fields.
  const auto require_fields = [&](const Class& these, const Class& those) {
    for (const Member& field : these.members) {
      if (!is_joinable(field.declaration->kind)) continue;
      const std::uint32_t match = those.find(field.name().symbol);
      if (match != no_member && same_sort(field.declaration->kind, those.members[match].declaration->kind)) continue;
      incompatible(fmt::format("one is a `{}` and the other a `{}`, which differ in `{}`", a.type->name(),
                               b.type->name(), field.name().text));
    }
  };
  if (a.type != b.type) {
    require_fields(*a.type, *b.type);
    require_fields(*b.type, *a.type);
  }
  instances_.clocks().join(a, b);
  report_.spend(a.type->members.size(), origin_.span);
  for (std::uint32_t index = 0; index < a.type->members.size(); ++index) {
    const Member& field = a.type->members[index];
    if (!is_joinable(field.declaration->kind)) continue;
    const bool may_hold_path =
        field.declaration->kind == DeclarationKind::path || field.declaration->kind == DeclarationKind::instance;
    if (fields_ == Fields::paths && !may_hold_path) continue;
    const Value first = instances_.member(a, index);
    join(first, instances_.member(b, b.type->find(field.name().symbol)), true);
  }
}

}  // namespace

void connect(InstanceTree& instances, syntax::List<const syntax::Expr*> operands, SourceSpan span, const Scope& scope,
             Fields fields) {
  if (operands.size() < 2)
    instances.builder().report.fail("wrong-arguments", span, "`connect` needs at least two connectors");
  Joiner joiner(instances, {span, scope.instance->name, OriginKind::connection}, fields);
  for (const syntax::Expr* operand : operands)
    joiner.add({instances.evaluator().designate(*operand, scope), operand->span});
}

void continuity(InstanceTree& instances, syntax::List<const syntax::Expr*> operands, const Scope& scope) {
  Reporter& report = instances.builder().report;
  std::optional<std::uint32_t> first;
  for (const syntax::Expr* expr : operands) {
    const Value operand = instances.evaluator().designate(*expr, scope);
    for (const Value& element : operand.elements()) {
      if (element.kind == Kind::absent) continue;
      if (element.kind != Kind::path) {
        report.fail(
            "type-mismatch", expr->span,
            fmt::format("`continuity` joins paths, but {} is not declared with `path`", report.quote(expr->span)));
      }
      if (!first) first = element.path;
      instances.paths().join(*first, element.path, expr->span);
    }
  }
}

}  // namespace couplet::dyad
