#include "compiler/dyad/instantiate/evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/build/routines/ranges.h"
#include "compiler/dyad/instantiate/instance_tree.h"

namespace couplet::dyad {

/// What the start of a loop takes, as a multiple of the time for one plain expression.
constexpr std::size_t steps_of_a_loop = 12;

struct Evaluator::Loop {
  syntax::List<syntax::Generator> generators;
  const std::function<void(const Scope&)>& body;
  /// If given, it takes the place of all passes from a generator whose range the run decides.
  std::function<void(std::size_t level, const Bounds& range, const Scope& scope)> reduce;
  std::array<std::size_t, limits::array_rank> sizes{};
  std::size_t passes = 0;
};

Evaluator::Evaluator(Workspace& workspace, ModelBuilder& builder, ClassTable& classes, Leniency& leniency,
                     InstanceTree& instances)
    : workspace_(workspace),
      build_(builder),
      report_(builder.report),
      algebra_(builder.algebra),
      classes_(classes),
      leniency_(leniency),
      instances_(instances),
      datasets_(workspace, builder),
      time_(workspace.symbols().intern("time")) {}

Temporarily<std::size_t> Evaluator::descend(SourceSpan span) {
  if (nesting.depth >= limits::inlined_nesting) {
    report_.exceed(span, "expressions and calls are nested", limits::inlined_nesting, "deep");
  }
  report_.spend(1, span);
  return {nesting.depth, nesting.depth + 1};
}

Value Evaluator::evaluate(const syntax::Expr& expr, const Scope& scope) {
  const SourceSpan span = expr.span;
  const auto deeper = descend(span);

  if (nesting.expected != nullptr) {
    if (const std::optional<Value> variant = short_variant(expr, scope)) return *variant;
  }
  if (const auto* node = expr.as<syntax::Reference>()) return reference(*node, span, scope, false);
  if (const auto* node = expr.as<syntax::Number>()) return Value::of(node->value);
  if (const auto* node = expr.as<syntax::Chain>()) return chain(*node, span, scope);
  if (expr.as<syntax::Call>() != nullptr) return hoisted(expr, scope, false);
  if (const auto* node = expr.as<syntax::Unary>())
    return algebra_.unary(node->op, evaluate(*node->operand, scope), span);
  if (const auto* node = expr.as<syntax::Boolean>()) return Value::truth(node->value);
  if (const auto* node = expr.as<syntax::String>()) return {.kind = Kind::string, .string = node};
  if (const auto* node = expr.as<syntax::Array>()) return array(*node, span, scope);
  if (const auto* node = expr.as<syntax::Conditional>()) return conditional(node->arms, *node->otherwise, span, scope);
  if (const auto* node = expr.as<syntax::Comprehension>()) return comprehension(*node, span, scope);
  if (const auto* node = expr.as<syntax::Subscript>()) {
    return subscripted(hoisted(*node->array, scope, true), {&node->subscripts, 1}, node->array->span, scope);
  }
  if (expr.as<syntax::Range>() != nullptr) return stored(sequence(expr, scope), span);
  if (const auto* node = expr.as<syntax::Clocked>()) return shifted(*node, span, scope);
  report_.fail("type-mismatch", span, "a lone `:` can only be a subscript or a dimension");
}

Value Evaluator::chain(const syntax::Chain& chain, SourceSpan span, const Scope& scope) {
  const Operator first = chain.rest[0].op;
  if (first >= Operator::less && first <= Operator::not_equal) return comparisons(chain, scope);
  Value result = evaluate(*chain.first, scope);
  for (const syntax::Chain::Link& link : chain.rest) {
    const bool is_logical = link.op == Operator::logical_and || link.op == Operator::logical_or;
    if (is_logical && result.kind == Kind::boolean && result.is_constant() &&
        (result.number != 0) == (link.op == Operator::logical_or)) {
      return result;
    }
    const Value operand = is_logical ? logical_operand(link, result, scope) : evaluate(*link.operand, scope);
    result = algebra_.binary(link.op, result, operand, {chain.first->span.begin, link.operand->span.end});
  }
  algebra_.check_graph(span);
  return result;
}

/// The right side of `and` or `or` matters only where the left side leaves the result open.
Value Evaluator::logical_operand(const syntax::Chain::Link& link, const Value& so_far, const Scope& scope) {
  const Temporarily restore(algebra_.guard, algebra_.guard);
  if (so_far.kind == Kind::boolean && !so_far.is_constant())
    algebra_.assume(so_far.expr, link.op == Operator::logical_and);
  return evaluate(*link.operand, scope);
}

Value Evaluator::comparisons(const syntax::Chain& chain, const Scope& scope) {
  Value all = Value::truth(true);
  Value left = evaluate(*chain.first, scope);
  for (const syntax::Chain::Link& link : chain.rest) {
    const SourceSpan span{chain.first->span.begin, link.operand->span.end};
    const Value right = evaluate_beside(left, *link.operand, scope);
    all = algebra_.binary(Operator::logical_and, all, algebra_.binary(link.op, left, right, span), span);
    left = right;
  }
  return all;
}

// An arm that a constant condition rules out is not read, so it may hold a subscript that is out of range.
Value Evaluator::conditional(syntax::List<syntax::Conditional::Arm> arms, const syntax::Expr& otherwise,
                             SourceSpan span, const Scope& scope) {
  struct Open {
    Value condition;
    Value value;
    const Open* before;
  };
  const Open* open = nullptr;
  const build::Guard* const outside = algebra_.guard;
  const Temporarily restore(algebra_.guard, outside);
  const syntax::Expr* last = &otherwise;
  for (const syntax::Conditional::Arm& arm : arms) {
    const Value condition = evaluate(*arm.condition, scope);
    algebra_.require_boolean(condition, arm.condition->span);
    if (!condition.is_constant()) {
      const build::Guard* const before = algebra_.guard;
      algebra_.assume(condition.expr);
      open = build_.scratch.make(Open{condition, evaluate(*arm.value, scope), open});
      algebra_.guard = before;
      algebra_.assume(condition.expr, false);
    } else if (condition.number != 0) {
      last = arm.value;
      break;
    }
  }
  Value result = evaluate(*last, scope);
  algebra_.guard = outside;
  for (; open != nullptr; open = open->before) result = algebra_.select(open->condition, open->value, result, span);
  return result;
}

Value Evaluator::array(const syntax::Array& array, SourceSpan span, const Scope& scope) {
  const Array& parts = algebra_.new_array(Shape::vector(array.elements.size()), span);
  for (std::size_t at = 0; at < parts.elements.size(); ++at) parts.elements[at] = evaluate(*array.elements[at], scope);
  return array.is_tuple ? Value{.kind = Kind::tuple, .array = &parts}
                        : algebra_.stack(parts.elements, parts.shape, span);
}

Value Evaluator::comprehension(const syntax::Comprehension& comprehension, SourceSpan span, const Scope& scope,
                               const build::Reduction* reduction) {
  std::vector<Value> parts;
  const Shape shape = add_elements(comprehension, span, scope, reduction, parts);
  return algebra_.stack(parts, shape, span);
}

Shape Evaluator::add_elements(const syntax::Comprehension& comprehension, SourceSpan span, const Scope& scope,
                              const build::Reduction* reduction, std::vector<Value>& parts) {
  const std::function<void(const Scope&)> add = [&](const Scope& inner) {
    if (parts.size() == limits::array_elements) {
      report_.exceed(span, "this array has", limits::array_elements, "elements");
    }
    Pool::Frame frame(build_.scratch);
    parts.push_back(evaluate(*comprehension.element, inner));
    if (!parts.back().is_scalar()) frame.keep();
  };
  Loop loop{comprehension.generators, add};
  if (reduction != nullptr) {
    loop.reduce = [&](std::size_t level, const Bounds& range, const Scope& inner) {
      const syntax::Comprehension rest{comprehension.element, comprehension.generators.subspan(level)};
      parts.push_back(reduce_in_routine(rest, range, *reduction, inner));
    };
  }
  return run_through(loop, scope);
}

/// `x@c`, `x@(c - k)`
Value Evaluator::shifted(const syntax::Clocked& clocked, SourceSpan span, const Scope& scope) {
  if (nesting.trace != nullptr) nesting.trace->is_pure = false;
  const auto* chain = clocked.clock->as<syntax::Chain>();
  const syntax::Expr& name = chain != nullptr ? *chain->first : *clocked.clock;
  const auto* reference = name.as<syntax::Reference>();
  if (reference == nullptr || reference->parts.size() != 1 || scope.instance == nullptr) {
    report_.fail("type-mismatch", name.span, "expected the name of a clock", "write `x@c` or `x@(c - 1)`");
  }
  const ClockId clock = instances_.clocks().named(*scope.instance, reference->parts[0].name);
  double ticks = 0;
  for (const syntax::Chain::Link& link : chain != nullptr ? chain->rest : syntax::List<syntax::Chain::Link>{}) {
    if (link.op != Operator::add && link.op != Operator::subtract) {
      report_.fail("type-mismatch", link.op_span, "a clock can only be shifted, as in `x@(c - 1)`");
    }
    const double shift = algebra_.integer(evaluate(*link.operand, scope), link.operand->span, "a number of ticks");
    ticks += link.op == Operator::subtract ? shift : -shift;
  }
  if (ticks < 0)
    report_.fail("future-value", span, "this is the value at a tick that is still to come",
                 "shift the whole equation back");
  if (ticks > limits::array_elements) report_.exceed(span, "this delay has", limits::array_elements, "ticks");
  return build_.clocks.delayed(evaluate(*clocked.value, scope), clock, static_cast<std::size_t>(ticks), span);
}

Evaluator::Sequence Evaluator::sequence(const syntax::Expr& expr, const Scope& scope) {
  const auto* range = expr.as<syntax::Range>();
  if (range == nullptr) {
    const Value value = evaluate(expr, scope);
    if (value.shape().rank != 1) algebra_.mismatch(value, "a range such as `1:n`, or a vector", expr.span);
    return {.size = value.elements().size(), .array = value.array};
  }
  return sequence(expr, bounds_of(*range, scope));
}

Evaluator::Bounds Evaluator::bounds_of(const syntax::Range& range, const Scope& scope) {
  return {evaluate(*range.first, scope), range.step != nullptr ? evaluate(*range.step, scope) : Value::of(1.0),
          evaluate(*range.last, scope)};
}

Evaluator::Sequence Evaluator::sequence(const syntax::Expr& expr, const Bounds& bounds) {
  const auto* range = expr.as<syntax::Range>();
  const auto bound = [&](const Value& value, const syntax::Expr& part) {
    const double number = algebra_.constant(value, part.span, "a range");
    if (!std::isfinite(number)) report_.fail("not-finite", part.span, fmt::format("a range cannot use {}", number));
    return number;
  };
  const double first = bound(bounds.first, *range->first);
  const double step = range->step != nullptr ? bound(bounds.step, *range->step) : 1;
  const double last = bound(bounds.last, *range->last);
  if (step == 0) report_.fail("zero-step", range->step->span, "the step of a range cannot be 0");
  const double size = std::floor((last - first) / step * (1 + Bounds::slack)) + 1;
  if (size > limits::array_elements) report_.exceed(expr.span, "this range has", limits::array_elements, "elements");
  const auto count = static_cast<std::size_t>(std::max(size, 0.0));
  // As in Julia, bounds that are decimal fractions give the nearest numbers: the fourth of `0:0.1:1` is 0.3.
  for (double scale = 1; scale * std::max({std::abs(first), std::abs(last), 1.0}) < Bounds::exact_integers;
       scale *= 10) {
    const double start = std::round(first * scale);
    const double stride = std::round(step * scale);
    if (start / scale == first && stride / scale == step) return {start, stride, count, nullptr, scale};
  }
  return {first, step, count};
}

Value Evaluator::stored(const Sequence& range, SourceSpan span) {
  Array& result = algebra_.new_array(Shape::vector(range.size), span);
  for (std::size_t at = 0; at < range.size; ++at) result.elements[at] = range[at];
  return Value::of(&result);
}

Shape Evaluator::iterate(syntax::List<syntax::Generator> generators, const Scope& scope,
                         const std::function<void(const Scope&)>& body) {
  Loop loop{generators, body};
  return run_through(loop, scope);
}

Shape Evaluator::run_through(Loop& loop, const Scope& scope) {
  const syntax::List<syntax::Generator> generators = loop.generators;
  iterate_from(loop, 0, scope);
  Shape grid;
  if (!generators.empty() && generators.size() <= limits::array_rank &&
      std::ranges::all_of(generators.subspan(1), &syntax::Generator::follows_comma)) {
    for (; grid.rank < generators.size(); ++grid.rank) {
      grid.extents[grid.rank] = static_cast<std::uint32_t>(loop.sizes[grid.rank]);
    }
  }
  return grid.rank > 0 && grid.size() == loop.passes ? grid : Shape::vector(loop.passes);
}

void Evaluator::iterate_from(Loop& loop, std::size_t level, const Scope& scope) {
  if (level == loop.generators.size()) {
    ++loop.passes;
    loop.body(scope);
    return;
  }
  const syntax::Generator& generator = loop.generators[level];
  const auto deeper = descend(generator.range->span);
  const auto* range = generator.range->as<syntax::Range>();
  const Bounds bounds = range != nullptr ? bounds_of(*range, scope) : Bounds{};
  if (loop.reduce && is_decided_by_run(bounds)) {
    ++loop.passes;
    loop.reduce(level, bounds, scope);
    return;
  }
  const Sequence values = range != nullptr ? sequence(*generator.range, bounds) : sequence(*generator.range, scope);
  report_.spend(steps_of_a_loop + values.size, generator.range->span);
  if (level < loop.sizes.size()) loop.sizes[level] = values.size;
  Local index{generator.index.symbol, {}, scope.locals};
  const Scope inner{scope.names, scope.instance, &index};
  for (std::size_t at = 0; at < values.size; ++at) {
    index.value = values[at];
    iterate_from(loop, level + 1, inner);
  }
}

bool Evaluator::decide(const syntax::Expr& condition, const Scope& scope, std::string_view what) {
  const Value value = evaluate(condition, scope);
  algebra_.require_boolean(value, condition.span);
  return algebra_.constant(value, condition.span, what) != 0;
}

Value Evaluator::designate(const syntax::Expr& expr, const Scope& scope) {
  const auto* name = expr.as<syntax::Reference>();
  return name != nullptr ? reference(*name, expr.span, scope, true) : evaluate(expr, scope);
}

// Where an enum is expected, a variant may stand alone: `--set mode=Cold`. So may the enum's name without its library,
// which Dyad finds through Julia's modules.
std::optional<Value> Evaluator::short_variant(const syntax::Expr& expr, const Scope& scope) {
  const syntax::Definition& enumeration = *nesting.expected->node;
  const auto* call = expr.as<syntax::Call>();
  const auto* name = call != nullptr ? &call->callee : expr.as<syntax::Reference>();
  if (name == nullptr || name->parts.size() > 2) return std::nullopt;
  const auto is_named = [&](const syntax::Variant& variant) {
    return variant.name.symbol == name->parts.back().name.symbol;
  };
  if (std::ranges::none_of(enumeration.variants, is_named)) return std::nullopt;
  const syntax::Identifier& first = name->parts[0].name;
  const bool is_hidden = find_local(first, scope) != nullptr ||
                         (scope.instance != nullptr && scope.instance->type->find(first.symbol) != no_member);
  if (is_hidden || (name->parts.size() == 2 && first.symbol != enumeration.name.symbol)) return std::nullopt;
  const Definition* own = callee_of(*name, *scope.names).definition;
  if (own != nullptr && (name->parts.size() == 2 || own->node->kind == syntax::DefinitionKind::function))
    return std::nullopt;
  return construct({{}, nesting.expected, nullptr, name->parts.size() - 1}, *name,
                   call != nullptr ? call->arguments : syntax::List<syntax::Argument>{}, expr.span, scope);
}

Value Evaluator::evaluate_beside(const Value& other, const syntax::Expr& expr, const Scope& scope) {
  const auto* enumeration =
      other.elements().empty() ? nullptr : static_cast<const RecordClass*>(enum_of(other.elements()[0]));
  const Temporarily expecting(nesting.expected, enumeration != nullptr ? enumeration->definition : nullptr);
  return evaluate(expr, scope);
}

Value Evaluator::evaluate_as(const syntax::Expr& expr, const Scope& scope, const Type& type,
                             const std::function<std::string()>& target) {
  const Temporarily expecting(nesting.expected, type.kind == TypeKind::record ? type.definition : nullptr);
  const Value value = evaluate(expr, scope);
  conform(value, type, expr.span, target);
  if (type.kind != TypeKind::boolean && type.kind != TypeKind::real && type.kind != TypeKind::integer) return value;
  const Kind kind = type.kind == TypeKind::boolean ? Kind::boolean : Kind::number;
  const auto differs = [&](const Value& element) { return element.is_scalar() && element.kind != kind; };
  if (std::ranges::none_of(value.elements(), differs)) return value;
  return algebra_.map({&value, 1}, expr.span, [&](std::span<const Value> scalars) {
    Value converted = scalars[0];
    if (converted.is_scalar()) converted.kind = kind;
    return converted;
  });
}

void Evaluator::conform(const Value& value, const Type& type, SourceSpan span,
                        const std::function<std::string()>& target) {
  if (type.kind == TypeKind::native) return;
  for (const Value& element : value.elements()) {
    bool fits = false;
    switch (type.kind) {
      case TypeKind::real:
      case TypeKind::integer: fits = element.is_scalar(); break;
      case TypeKind::boolean:
        fits = element.kind == Kind::boolean || (element.is_constant() && (element.number == 0 || element.number == 1));
        break;
      case TypeKind::string: fits = element.kind == Kind::string; break;
      case TypeKind::function: fits = element.kind == Kind::function || is_julia_function(element); break;
      case TypeKind::record:
        fits = element.kind == Kind::enumeration
                   ? element.enumeration == &classes_.record_class(*type.definition, nullptr)
                   : element.kind == Kind::record && class_of(*element.record).definition == type.definition;
        break;
      default: fits = element.kind == Kind::instance;
    }
    if (!fits && element.kind != Kind::missing) {
      report_.fail("type-mismatch", span,
                   fmt::format("{} must be {}, but this is {}", target(), type.text(), describe(element)));
    }
    if (type.kind == TypeKind::integer && element.is_constant() && element.number != std::floor(element.number)) {
      report_.fail("not-an-integer", span, fmt::format("{} must be an Integer, but is {}", target(), element.number));
    }
  }
}

}  // namespace couplet::dyad
