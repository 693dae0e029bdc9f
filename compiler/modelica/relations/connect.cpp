#include "compiler/modelica/relations/connect.h"

#include <fmt/core.h>

#include <algorithm>

namespace couplet::modelica {
namespace {

/// Whether conditions have removed all that it names.
bool is_absent(const Evaluator::Designated& side) {
  const std::span<const Value> parts = side.value.value.elements();
  return !parts.empty() && std::ranges::count(parts, Kind::absent, &Value::kind) == std::ssize(parts);
}

}  // namespace

void Connector::connect_in(const Instance& instance) {
  const Temporarily place(report_.place, Components::place_of(instance));
  for (Frame* frame : instance.frames) {
    for (const syntax::Section& section : frame->definition->sections) {
      if (!frame->is_repeated && !section.is_algorithm && !section.is_initial) walk(section.clauses, {frame});
    }
  }
}

bool Connector::is_more_than_fields(const Instance& connector, SourceSpan span) {
  const auto is_overdetermined = [&](Element* field) {
    return graph_.equality_constraint(*evaluator_.classes.resolve(*field).type, span) != nullptr;
  };
  return connector.type->is_expandable || std::ranges::any_of(connector.components, is_overdetermined);
}

void Connector::finish() {
  for (const BusPair& pair : foreign_) {
    const Temporarily place(report_.place, {pair.origin.instance});
    report_.attempt([&] { join_instances(*pair.first, *pair.second, pair.origin); });
  }
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (std::size_t pair = 0; pair < buses_.size(); ++pair) report_.attempt([&] { has_grown |= join_buses(pair); });
  }
  graph_.cut_loops();
  evaluator_.cardinalities = std::move(cardinalities_);
}

void Connector::walk(syntax::List<syntax::Clause> clauses, const Scope& scope) {
  for (const syntax::Clause& clause : clauses) {
    if (!clause.has_connect) continue;
    report_.attempt([&] {
      const build::Pool::Frame frame(evaluator_.build.scratch);
      switch (clause.kind) {
        case syntax::Clause::Kind::connect: connect(clause, scope); break;
        case syntax::Clause::Kind::call: graph_.declare(*clause.right, scope); break;
        case syntax::Clause::Kind::for_:
          evaluator_.iterate(clause.iterators, scope, clause.branches[0].body, nullptr,
                             [&](const Scope& inner) { walk(clause.branches[0].body, inner); });
          break;
        case syntax::Clause::Kind::if_:
          for (const auto& [condition, body] : clause.branches) {
            if (condition != nullptr && !evaluator_.decide(*condition, scope, "the condition of a connection"))
              continue;
            walk(body, scope);
            break;
          }
          break;
        default: report_.fail("misplaced-relation", clause.span, "a `when` cannot hold a connection");
      }
    });
  }
}

void Connector::connect(const syntax::Clause& clause, const Scope& scope) {
  const std::array names{clause.left->reference, clause.right->reference};
  const std::array missing{missing_member(*names[0], scope), missing_member(*names[1], scope)};
  if (missing[0].bus != nullptr && missing[1].bus != nullptr)
    report_.fail("unknown-member", clause.span, "neither of these is declared, so their type is not known",
                 "connect one of them to a declared connector first");
  std::array<Side, 2> sides;
  for (std::size_t at = 0; at < 2; ++at) {
    if (missing[at].bus != nullptr) continue;
    sides[at] = evaluator_.designate(*names[at], scope);
    if (is_absent(sides[at])) return;
    require_connector(sides[at], names[at]->span);
  }
  for (std::size_t at = 0; at < 2; ++at) {
    if (missing[at].bus != nullptr) sides[at] = add_member(missing[at], sides[1 - at]);
    for (const Value& connector : sides[at].value.value.elements()) ++cardinalities_[connector_key(connector)];
  }
  join(sides[0], sides[1], {clause.span, scope.frame->instance->name, OriginKind::connection});
}

void Connector::require_connector(const Side& side, SourceSpan span) {
  for (const Element* at = side.element; at != nullptr; at = at->owner().element) {
    if (at->type->is_connector() || at->owner().type->is_connector()) return;
    if (at->owner().type->restriction != Restriction::record) break;
  }
  std::string advice;
  if (side.value.value.kind == Kind::instance) {
    for (const Element* member : instance_of(side.value.value).components) {
      if (member->type != nullptr && member->type->is_connector() && !member->is_protected())
        advice += fmt::format("{}`{}`", advice.empty() ? "name one of its connectors: " : ", ", member->name().text);
    }
  }
  report_.fail("not-a-connector", span, fmt::format("{} is not a connector", report_.quote(span)), advice);
}

void Connector::incompatible(const Origin& origin, const std::string& reason) {
  report_.fail("incompatible-connectors", origin.span, fmt::format("these cannot be connected: {}", reason));
}

void Connector::join(const Side& a, const Side& b, const Origin& origin) {
  if (is_absent(a) || is_absent(b)) return;
  if (a.value.shape() != b.value.shape() && a.value.shape().size() + b.value.shape().size() > 0)
    incompatible(origin, fmt::format("`{}` is {} and `{}` {}", a.element->name().text, a.value.shape().text(),
                                     b.element->name().text, b.value.shape().text()));
  if (a.value.value.elements().empty()) return;
  if (a.value.type.base != b.value.type.base)
    incompatible(origin, fmt::format("`{}` is {} and `{}` {}", a.element->name().text, a.value.type.text(),
                                     b.element->name().text, b.value.type.text()));
  evaluator_.common_type(a.value.type, b.value.type, origin.span);
  const bool is_whole = a.value.shape().rank == a.element->type->dimensions.size();
  if (Class* constraint = is_whole ? graph_.equality_constraint(*a.element->type, origin.span) : nullptr) {
    const Side first{a.value.with(evaluator_.algebra.keep(a.value.value)), a.element};
    const Side second{b.value.with(evaluator_.algebra.keep(b.value.value)), b.element};
    graph_.add_connection(first.value, second.value, *constraint, origin,
                          [=, this] { join_parts(first, second, origin); });
    return;
  }
  join_parts(a, b, origin);
}

void Connector::join_parts(const Side& a, const Side& b, const Origin& origin) {
  const Value& first = a.value.value;
  const Value& second = b.value.value;
  if (first.kind == Kind::instance && second.kind == Kind::instance) {
    join_instances(instance_of(first), instance_of(second), origin);
  } else if (first.kind != Kind::array) {
    join_scalars(a, b, origin);
  }
  if (first.kind != Kind::array) return;
  std::vector<Value> index(first.array->shape.rank);
  for (std::uint32_t at = 1; at <= first.array->shape.extents[0]; ++at) {
    index[0] = Value::of(at);
    const auto part = [&](const Side& side) {
      return Side{side.value.with(evaluator_.algebra.subscript(side.value.value, index, origin.span, origin.span)),
                  side.element};
    };
    join(part(a), part(b), origin);
  }
}

void Connector::join_scalars(const Side& a, const Side& b, const Origin& origin) {
  const syntax::Prefixes& first = a.element->prefixes;
  const syntax::Prefixes& second = b.element->prefixes;
  const auto differ = [&](std::string_view what) {
    incompatible(origin, fmt::format("of `{}` and `{}`, only one is {}", components_.name_of(*a.element),
                                     components_.name_of(*b.element), what));
  };
  if (first.flow != second.flow) differ(first.flow == Flow::flow || second.flow == Flow::flow ? "a flow" : "a stream");
  if (std::min(first.variability, Variability::discrete) != std::min(second.variability, Variability::discrete))
    differ(std::min(first.variability, second.variability) == Variability::constant ? "a constant" : "a parameter");
  if (first.variability <= Variability::parameter) {
    evaluator_.algebra.require(
        evaluator_.algebra.expr(evaluator_.binary(Operator::equal, a.value, b.value, origin.span).value),
        fmt::format("`{}` and `{}` are connected, so they must be equal", components_.name_of(*a.element),
                    components_.name_of(*b.element)),
        origin);
    return;
  }
  const bool is_in_bus = a.element->owner().type->is_expandable || b.element->owner().type->is_expandable;
  if (!is_in_bus && (first.direction == Direction::none) != (second.direction == Direction::none))
    differ("an input or an output");
  if (!a.value.type.is_scalar_data()) report_.unsupported(origin.span, "connecting Strings or objects");
  const VarId left = evaluator_.algebra.variable_in(a.value.value);
  const VarId right = evaluator_.algebra.variable_in(b.value.value);
  if (left == no_id<VarId> || right == no_id<VarId>)
    report_.fail("not-structural", origin.span, "the subscripts in a connection must be known before the run");
  evaluator_.build.connections.join(left, right, origin);
}

void Connector::join_instances(Instance& a, Instance& b, const Origin& origin) {
  if (a.type->is_expandable != b.type->is_expandable) incompatible(origin, "only one of them is expandable");
  if (a.type->is_expandable) {
    buses_.push_back({&a, &b, origin});
    return;
  }
  report_.spend(a.components.size(), origin.span);
  for (const auto& [own, other] : {std::pair{&a, &b}, {&b, &a}}) {
    for (const Element* field : own->components) {
      if (ClassTree::find(other->top(), field->name().symbol) != nullptr) continue;
      incompatible(origin, fmt::format("one is a `{}` and the other a `{}`, which differ in `{}`", a.type->name,
                                       b.type->name, field->name().text));
    }
  }
  for (const Element* field : a.components) {
    const auto side = [&](Instance& owner) {
      return evaluator_.member({Value::of(&owner), Type::named(*owner.type)}, {field->name()}, {});
    };
    const Side first = side(a);
    join(first, side(b), origin);
  }
}

}  // namespace couplet::modelica
