// The part of `Evaluator` that makes arrays, and the values of indices.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/modelica/instantiate/evaluator.h"

namespace couplet::modelica {
namespace {

/// Finds where an index is a whole subscript.
class SubscriptSearch {
 public:
  struct Use {
    syntax::Reference array;  ///< Up to the part that has the subscript.
    std::size_t axis;
  };
  explicit SubscriptSearch(Symbol index) : index_(index) {}

  void search(syntax::List<syntax::Clause> clauses) {
    for (const syntax::Clause& clause : clauses) {
      if (hides(clause.iterators)) continue;
      search(clause.left);
      search(clause.right);
      for (const syntax::Clause::Branch& branch : clause.branches) {
        search(branch.condition);
        search(branch.body);
      }
    }
  }

  void search(const syntax::Expr* expr) {
    if (expr == nullptr) return;
    for (const syntax::Expr* operand : expr->operands) search(operand);
    for (const syntax::NamedArgument& argument : expr->named) search(argument.value);
    if (expr->kind != syntax::Expr::Kind::reference) return;
    const syntax::Reference& whole = *expr->reference;
    for (std::size_t at = 0; at < whole.parts.size(); ++at) {
      for (std::size_t axis = 0; axis < whole.parts[at].subscripts.size(); ++axis) {
        const syntax::Expr* subscript = whole.parts[at].subscripts[axis];
        const bool is_plain =
            subscript->kind == syntax::Expr::Kind::reference && !subscript->reference->plain_name().empty();
        if (is_plain && subscript->reference->parts[0].name.symbol == index_)
          uses.push_back({{whole.parts.first(at + 1), whole.span, whole.is_global}, axis});
        search(subscript);
      }
    }
  }

  std::vector<Use> uses;

 private:
  [[nodiscard]] bool hides(syntax::List<syntax::Iterator> iterators) const {
    return std::ranges::any_of(iterators, [&](const syntax::Iterator& inner) { return inner.index.symbol == index_; });
  }

  Symbol index_;
};

Typed counting(Evaluator& evaluator, double first, double step, double count, const Type& type, SourceSpan span) {
  const build::Array& array =
      evaluator.algebra.new_array(Shape::vector(evaluator.algebra.extent(Value::of(count), span)), span);
  const Kind kind = type.base == Base::boolean ? Kind::boolean : Kind::number;
  for (std::size_t at = 0; at < array.elements.size(); ++at)
    array.elements[at] = {.kind = kind, .number = first + (static_cast<double>(at) * step)};
  return {Value::of(&array), type};
}

Typed all_values_of(Evaluator& evaluator, Class& type, SourceSpan span) {
  if (type.base == Base::boolean) return counting(evaluator, 0, 1, 2, {Base::boolean}, span);
  if (type.base != Base::enumeration)
    evaluator.report.fail("type-mismatch", span, "a range can be `Boolean` or an enumeration, but no other class");
  return counting(evaluator, 1, 1, static_cast<double>(type.enumeration->literals.size()), Type::named(type), span);
}

Typed implicit_range(Evaluator& evaluator, const syntax::Identifier& index, const SubscriptSearch& search,
                     const Scope& scope) {
  std::optional<Typed> found;
  for (const auto& [written, axis] : search.uses) {
    std::vector<syntax::Reference::Part> parts(written.parts.begin(), written.parts.end());
    for (syntax::Reference::Part& part : parts) part.subscripts = {};
    const Evaluator::Designated array = evaluator.designate({parts, written.span, written.is_global}, scope);
    if (array.element == nullptr || axis >= array.element->dimensions.size()) continue;
    const Shape shape = array.value.shape();
    const auto [extent, frame] = array.element->dimensions[axis];
    Class* type = evaluator.as_class(*extent, {frame});
    const Typed own =
        type != nullptr ? all_values_of(evaluator, *type, index.span)
                        : counting(evaluator, 1, 1, shape.extents[shape.rank - array.element->dimensions.size() + axis],
                                   {Base::integer}, index.span);
    if (found && found->shape() != own.shape())
      evaluator.report.fail("shape-mismatch", index.span,
                            fmt::format("`{}` is a subscript of dimensions that differ in size", index.text));
    found = own;
  }
  if (!found)
    evaluator.report.fail("syntax", index.span,
                          fmt::format("`{}` is the subscript of no array, so it needs a range", index.text));
  return *found;
}

}  // namespace

Typed Evaluator::stack(std::span<const Typed> parts, SourceSpan span) {
  Typed result{{}, parts.empty() ? Type{} : parts[0].type};
  const std::span<Value> values = build.scratch.allocate<Value>(parts.size());
  for (std::size_t at = 0; at < parts.size(); ++at) {
    result.type = common_type(result.type, parts[at].type, span);
    result.variability = std::max(result.variability, parts[at].variability);
    values[at] = parts[at].value;
  }
  return result.with(algebra.stack(values, Shape::vector(parts.size()), span));
}

Typed Evaluator::reshaped(const Typed& value, const Shape& shape, SourceSpan span) {
  if (shape.rank == 0) return value.with(value.value.elements()[0]);
  const build::Array& array = algebra.new_array(shape, span);
  std::ranges::copy(value.value.elements(), array.elements.begin());
  return value.with(Value::of(&array));
}

Typed Evaluator::transposed(const Typed& value, SourceSpan span) {
  Shape shape = value.shape();
  if (shape.rank < 2) algebra.mismatch(value.value, "a matrix", span);
  const std::size_t rows = shape.extents[0];
  const std::size_t columns = shape.extents[1];
  std::swap(shape.extents[0], shape.extents[1]);
  const build::Array& result = algebra.new_array(shape, span);
  for (std::size_t at = 0; at < result.elements.size(); ++at) {
    const std::size_t block = result.elements.size() / (rows * columns);
    const std::size_t place = at / block;
    result.elements[at] = value.value.elements()[(((place % rows * columns) + (place / rows)) * block) + (at % block)];
  }
  return value.with(Value::of(&result));
}

Typed Evaluator::concatenate(std::size_t axis, std::span<const Typed> parts, SourceSpan span) {
  Typed result = parts[0];
  Shape shape = parts[0].shape();
  if (axis >= shape.rank)
    report.fail("shape-mismatch", span, fmt::format("{} has no dimension {}", shape.text(), axis + 1));
  shape.extents[axis] = 0;
  std::size_t total = 0;
  for (const Typed& part : parts) {
    Shape own = part.shape();
    total += std::exchange(own.extents[axis], 0);
    if (own != shape)
      report.fail("shape-mismatch", span,
                  fmt::format("{} and {} cannot be joined along dimension {}", parts[0].shape().text(),
                              part.shape().text(), axis + 1));
    result.type = common_type(result.type, part.type, span);
    result.variability = std::max(result.variability, part.variability);
  }
  shape.extents[axis] = static_cast<std::uint32_t>(algebra.extent(Value::of(static_cast<double>(total)), span));
  const build::Array& array = algebra.new_array(shape, span);
  std::size_t blocks = array.elements.empty() ? 0 : 1;
  for (std::size_t before = 0; before < axis; ++before) blocks *= shape.extents[before];
  auto next = array.elements.begin();
  for (std::size_t block = 0; block < blocks; ++block) {
    for (const Typed& part : parts) {
      const std::size_t size = part.value.elements().size() / blocks;
      next = std::ranges::copy(part.value.elements().subspan(block * size, size), next).out;
    }
  }
  return result.with(Value::of(&array));
}

Typed Evaluator::matrix(const syntax::Expr& expr, const Scope& scope) {
  std::vector<std::vector<Typed>> rows;
  std::uint32_t rank = 2;
  for (const syntax::Expr* row : expr.operands) {
    rows.emplace_back();
    for (const syntax::Expr* entry : row->operands)
      rank = std::max(rank, rows.back().emplace_back(evaluate(*entry, scope)).shape().rank);
  }
  std::vector<Typed> joined;
  for (std::vector<Typed>& row : rows) {
    for (Typed& entry : row) {
      Shape promoted = entry.shape();
      while (promoted.rank < rank) algebra.append(promoted, 1, expr.span);
      entry = reshaped(entry, promoted, expr.span);
    }
    joined.push_back(concatenate(1, row, expr.span));
  }
  return concatenate(0, joined, expr.span);
}

Typed Evaluator::range(const syntax::Expr& expr, const Scope& scope) {
  const Typed first = evaluate(*expr.operands.front(), scope);
  const Typed step = expr.operands.size() == 3 ? evaluate(*expr.operands[1], scope) : Typed::integer(1);
  const Typed last = evaluate(*expr.operands.back(), scope);
  Type type = common_type(first.type, last.type, expr.span);
  if (expr.operands.size() == 3) type = common_type(type, step.type, expr.span);
  const auto number = [&](const Typed& bound) {
    if (!bound.value.is_scalar()) algebra.mismatch(bound.value, "a scalar in a range", expr.span);
    return components.force(bound.value, expr.span, "a range").number;
  };
  if (number(step) == 0) report.fail("zero-step", expr.span, "the step of a range cannot be 0");
  const double steps = std::floor(((number(last) - number(first)) / number(step)) + range_slack);
  Typed result = counting(*this, number(first), number(step), std::max(steps + 1, 0.0), type, expr.span);
  result.variability = std::max({first.variability, step.variability, last.variability});
  return result;
}

Typed Evaluator::sequence(const syntax::Iterator& iterator, const Scope& scope, syntax::List<syntax::Clause> uses,
                          const syntax::Expr* use) {
  if (iterator.range == nullptr) {
    SubscriptSearch search(iterator.index.symbol);
    search.search(uses);
    search.search(use);
    return implicit_range(*this, iterator.index, search, scope);
  }
  if (Class* type = as_class(*iterator.range, scope)) return all_values_of(*this, *type, iterator.range->span);
  const Typed values = evaluate(*iterator.range, scope);
  if (values.shape().rank != 1) algebra.mismatch(values.value, "a vector as the range", iterator.range->span);
  return values;
}

void Evaluator::iterate(syntax::List<syntax::Iterator> iterators, const Scope& scope, syntax::List<syntax::Clause> uses,
                        const syntax::Expr* use, const std::function<void(const Scope&)>& body) {
  if (iterators.empty()) {
    body(scope);
    return;
  }
  const Typed values = sequence(iterators[0], scope, uses, use);
  for (const Value& value : values.value.elements()) {
    report.spend(1, iterators[0].index.span);
    const Index index{iterators[0].index.symbol, values.with(value), scope.indices};
    iterate(iterators.subspan(1), {scope.frame, &index, scope.end}, uses, use, body);
  }
}

/// Of the first `count` iterators. The last of them gives the first dimension.
Typed Evaluator::comprehension(const syntax::Expr& expr, std::size_t count, const Scope& scope) {
  if (count == 0) return evaluate(*expr.operands[0], scope);
  std::vector<Typed> parts;
  iterate(expr.iterators.subspan(count - 1, 1), scope, {}, expr.operands[0],
          [&](const Scope& inner) { parts.push_back(comprehension(expr, count - 1, inner)); });
  return stack(parts, expr.span);
}

}  // namespace couplet::modelica
