// The part of `Evaluator` that finds what a name means.

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/compat/intrinsics.h"
#include "compiler/dyad/instantiate/instance_tree.h"
#include "compiler/dyad/syntax/foreign_hints.h"
#include "compiler/support/suggest.h"

namespace couplet::dyad {
namespace {

using syntax::DefinitionKind;

/// Passing this many local names takes as long as one plain expression.
constexpr std::size_t locals_in_a_step = 8;

std::optional<Value> built_in_constant(std::string_view name) {
  if (name == "pi" || name == "π") return Value::of(std::numbers::pi);
  if (name == "ℯ") return Value::of(std::numbers::e);
  if (name == "Inf") return Value::of(std::numeric_limits<double>::infinity());
  if (name == "missing") return Value{Kind::missing};
  return std::nullopt;
}

}  // namespace

const Local* Evaluator::find_local(const syntax::Identifier& name, const Scope& scope) {
  const Local* local = scope.locals;
  std::size_t passed = 0;
  for (; local != nullptr && (local->symbol != name.symbol || local->value.kind == Kind::absent);
       local = local->previous)
    ++passed;
  report_.spend(passed / locals_in_a_step, name.span);
  if (local != nullptr) ++local->reads;
  return local;
}

Value Evaluator::reference(const syntax::Reference& reference, SourceSpan span, const Scope& scope, bool designates) {
  const syntax::Identifier& first = reference.parts[0].name;
  const Local* local = find_local(first, scope);
  const std::uint32_t index =
      local == nullptr && scope.instance != nullptr ? scope.instance->type->find(first.symbol) : no_member;
  std::size_t next = 1;
  const Value value = local != nullptr     ? local->value
                      : index != no_member ? member_of(*scope.instance, index, first.span, designates)
                                           : global(reference, span, scope, next);
  if (local != nullptr && local->is_set != ExprGraph::one) {
    algebra_.require(local->is_set, fmt::format("`{}` has no value here, since no branch has assigned it", first.text),
                     {first.span, report_.place.instance});
  }
  return follow(value, reference, next, scope, designates);
}

/// Applies the subscripts of the part before `next`, and then the parts from there on.
Value Evaluator::follow(Value value, const syntax::Reference& reference, std::size_t next, const Scope& scope,
                        bool designates) {
  while (value.kind != Kind::absent) {
    const syntax::Reference::Part& part = reference.parts[next - 1];
    const SourceSpan so_far{reference.parts[0].name.span.begin, part.name.span.end};
    const bool has_more = next < reference.parts.size();
    if (has_more && part.subscripts.size() == 1 && part.subscripts[0].size() == 1 && value.kind == Kind::array) {
      const syntax::Expr& written = *part.subscripts[0][0];
      const SourceSpan span{so_far.begin, written.span.end + 1};
      const Value index = written.as<syntax::Colon>() != nullptr ? Value{} : evaluate(written, scope);
      if (index.kind == Kind::number && !index.is_constant() && !designates && value.array->shape.rank == 1) {
        // The run can only choose among numbers, so `parts[i].x` is the choice among each part's `x`.
        const Array& ends = algebra_.new_array(value.array->shape, span);
        for (std::size_t at = 0; at < ends.elements.size(); ++at) {
          ends.elements[at] = follow(member(value.array->elements[at], reference.parts[next].name, so_far, false),
                                     reference, next + 1, scope, false);
        }
        const Value all = algebra_.stack(ends.elements, ends.shape, span);
        const std::span<Value> subscripts = build_.scratch.allocate<Value>(all.array->shape.rank);
        subscripts[0] = index;
        return algebra_.subscript(all, subscripts, so_far, span);
      }
      value = algebra_.subscript(value, {&index, 1}, so_far, span);
    } else if (!part.subscripts.empty()) {
      value = subscripted(value, part.subscripts, so_far, scope);
    }
    if (!has_more) break;
    value = member(value, reference.parts[next++].name, so_far, designates);
  }
  return value;
}

Value Evaluator::member_of(Instance& instance, std::uint32_t index, SourceSpan span, bool designates) {
  const Value& value = instances_.member(instance, index);
  const Member& member = instance.type->members[index];
  if (nesting.trace != nullptr) nesting.trace->members.emplace_back(&instance, index);
  if (nesting.trace != nullptr && instance.foreign != nullptr) nesting.trace->is_pure = false;
  if (value.kind == Kind::absent && member.declaration->condition == nullptr) {
    report_.fail("missing-value", span,
                 fmt::format("`{}` lacks the value of a parameter", instances_.name_of(instance, member)));
  }
  if (designates) return value;
  if (value.kind == Kind::path) return instances_.paths().value_of(value, span);
  if (value.kind == Kind::absent) {
    report_.error("absent-member", span, fmt::format("`{}` does not exist", instances_.name_of(instance, member)))
        .note(member.declaration->condition->span, "this condition is false")
        .help("put the relation inside an `if` with the same condition");
    report_.abandon();
  }
  return value;
}

Value Evaluator::member(const Value& owner, const syntax::Identifier& name, SourceSpan owner_span, bool designates) {
  if (owner.kind == Kind::instance) {
    const Class& type = *instance_of(owner).type;
    const std::uint32_t index = type.find(name.symbol);
    if (index != no_member) return member_of(instance_of(owner), index, name.span, designates);
    report_.fail(
        "unknown-member", name.span,
        fmt::format("{}, which is {}, has no member `{}`", report_.quote(owner_span), describe(owner), name.text),
        type.suggest(name.text));
  }
  if (owner.kind == Kind::record) return algebra_.field(*owner.record, name.text, name.span);
  if (owner.kind != Kind::array) {
    report_.fail(
        "unknown-member", name.span,
        fmt::format("{} is {}, so it has no member `{}`", report_.quote(owner_span), describe(owner), name.text));
  }
  const Array& parts = algebra_.new_array(owner.array->shape, name.span);
  for (std::size_t at = 0; at < parts.elements.size(); ++at) {
    parts.elements[at] = member(owner.array->elements[at], name, owner_span, designates);
  }
  return algebra_.stack(parts.elements, parts.shape, name.span);
}

Value Evaluator::subscripted(Value value, syntax::List<syntax::List<const syntax::Expr*>> brackets, SourceSpan name,
                             const Scope& scope) {
  if (value.shape().rank == 1 && brackets.size() == 1 && brackets[0].size() == 1 &&
      brackets[0][0]->as<syntax::Range>() != nullptr) {
    const syntax::Expr& written = *brackets[0][0];
    const Sequence range = sequence(written, scope);
    if (const auto slice =
            algebra_.shared_slice(value, range.first / range.denominator, range.step / range.denominator, range.size))
      return *slice;
    const Value indices = stored(range, written.span);
    return algebra_.subscript(value, {&indices, 1}, name, {name.begin, written.span.end + 1});
  }
  std::size_t total = 0;
  for (const auto& list : brackets) total += list.size();
  const std::span<Value> subscripts = build_.scratch.allocate<Value>(total);
  std::size_t begin = 0;
  std::size_t end = 0;
  for (const auto& list : brackets) {
    SourceSpan span = name;
    for (const syntax::Expr* subscript : list) {
      subscripts[end++] = subscript->as<syntax::Colon>() != nullptr ? Value{} : evaluate(*subscript, scope);
      span.end = subscript->span.end + 1;
    }
    // A matrix is written as a list of rows, so `a[i][j]` is `a[i, j]`.
    const std::span<const Value> open = subscripts.subspan(begin, end - begin);
    if (end < total && open.size() < value.shape().rank && std::ranges::all_of(open, &Value::is_scalar)) continue;
    const bool names_column =
        value.kind == Kind::record && open.size() == 1 && is_dataset(*class_of(*value.record).definition);
    value = names_column ? datasets_.column(*value.record, open[0], span) : algebra_.subscript(value, open, name, span);
    begin = end;
  }
  return value;
}

const Callee& Evaluator::callee_of(const syntax::Reference& reference, const Namespace& names) {
  const auto [entry, is_new] = callees_.try_emplace(&reference);
  Callee& callee = entry->second;
  if (!is_new) return callee;
  std::vector<syntax::Identifier> parts;
  parts.reserve(reference.parts.size());
  for (const syntax::Reference::Part& part : reference.parts) parts.push_back(part.name);
  const std::string_view module = parts.size() == 2 ? parts[0].text : "";
  const bool may_be_built_in =
      parts.size() == 1 || module == "Base" || module == "LinearAlgebra" || module == "NaNMath";
  const Builtin* builtin = may_be_built_in ? build::find_builtin(parts.back().text) : nullptr;
  const Lookup found = workspace_.lookup(parts, names);
  // A library's function hides a built-in one, but its component of the same name does not.
  const bool is_hidden = found.definition != nullptr && found.definition->node->kind == DefinitionKind::function;
  callee = builtin != nullptr && !is_hidden && !found.failed
               ? Callee{{}, nullptr, builtin, parts.size()}
               : Callee{{}, found.definition, nullptr, found.parts_used, found.failed};
  if (callee.definition == nullptr && !callee.failed) seek_helper(callee, parts, names);
  // Only a dotted name is sought in Modelica, so that a built-in costs no look at a folder.
  if (callee.definition == nullptr && callee.builtin == nullptr && callee.helper == nullptr && !callee.failed &&
      parts.size() > 1)
    callee = {{}, workspace_.modelica_definition(parts), nullptr, parts.size()};
  return callee;
}

Value Evaluator::global(const syntax::Reference& reference, SourceSpan span, const Scope& scope,
                        std::size_t& parts_used) {
  const syntax::Identifier& first = reference.parts[0].name;
  if (is_in_helper(scope)) {
    report_.fail("unknown-name", first.span, fmt::format("`{}` is read before it is assigned", first.text));
  }
  if (first.symbol == time_) return {Kind::number, ExprGraph::time};
  if (scope.instance != nullptr) {
    if (const std::optional<Value> clock = instances_.clocks().find(*scope.instance, first.symbol)) return *clock;
  }
  if (const std::optional<Value> constant = built_in_constant(first.text)) return *constant;
  const Callee& callee = callee_of(reference, *scope.names);
  if (callee.failed) report_.fail_as_reported();
  if (callee.helper != nullptr) {
    parts_used = callee.parts_used;
    return helper_value(callee, first.span);
  }
  if (callee.definition != nullptr && callee.definition->is_modelica) {
    parts_used = callee.parts_used;
    return instances_.foreign().value_of(*callee.definition, span);
  }
  const bool is_function = callee.definition != nullptr && callee.definition->node->kind == DefinitionKind::function;
  // `D` is a common name for a parameter, so on its own it is more likely one that is undeclared than the operator.
  if (is_function || (callee.builtin != nullptr && first.text != "D")) {
    parts_used = callee.parts_used;
    return {.kind = Kind::function, .function = &callee};
  }
  if (callee.definition == nullptr) {
    leniency_.fail_at_unknown_name(*scope.names, {first.span, fmt::format("`{}` is not declared", first.text),
                                                  suggest(first.text, scope, false), "unknown-name"});
  }
  const syntax::Definition& node = *callee.definition->node;
  const bool may_be_enum = node.kind == DefinitionKind::enumeration || node.kind == DefinitionKind::type;
  if (may_be_enum && callee.parts_used < reference.parts.size()) {
    parts_used = callee.parts_used + 1;
    return construct(callee, reference, {}, span, scope);
  }
  report_.fail("wrong-kind", span,
               fmt::format("`{}` is the name of a {}, not a value", node.name.text, syntax::keyword(node.kind)),
               suggest(first.text, scope, false));
}

std::string Evaluator::suggest(std::string_view misspelt, const Scope& scope, bool is_called) {
  Suggestion suggestion(misspelt);
  const auto consider = [&](std::string_view name) {
    if (name != misspelt) suggestion.consider(name);
  };
  if (is_called) {
    for (const std::string_view name : build::builtin_names()) consider(name);
  } else {
    for (const Local* local = scope.locals; local != nullptr; local = local->previous) {
      consider(workspace_.symbols().text(local->symbol));
    }
    if (scope.instance != nullptr) {
      for (const Member& member : scope.instance->type->members) consider(member.name().text);
    }
    for (const std::string_view name : {"time", "pi", "true", "false", "missing"}) consider(name);
    const std::string_view hint = syntax::foreign_hints::for_value(misspelt);
    if (!hint.empty() && (misspelt == "t" || suggestion.best().empty())) return std::string(hint);
  }
  if (suggestion.best().empty()) {
    for (const std::string_view name : workspace_.visible_names(*scope.names)) consider(name);
  }
  return suggestion.advice();
}

}  // namespace couplet::dyad
