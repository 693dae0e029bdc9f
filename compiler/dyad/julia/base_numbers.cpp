// Julia's operators, and its functions of numbers.

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "compiler/dyad/julia/base.h"

namespace couplet::julia {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// Up to here a double holds every integer.
constexpr double exact_integers = 0x1p53;
/// From here on an `Int` wraps around.
constexpr double integer_overflow = 0x1p63;

Value negation(const BaseCall& call, const Value& truth) {
  return call.algebra().unary(Operator::logical_not, truth, call.span());
}

/// Dyad's built-in of the same name, which would also take arrays, and mean something else by them.
Value on_numbers(const BaseCall& call) {
  for (const Value& argument : call.from(0)) static_cast<void>(call.number(argument));
  return call.builtin(call.name, call.from(0));
}

/// Julia's integers have 64 bits, so their last digits count where a double has lost them.
Value divide_whole(const BaseCall& call) {
  const Value size = call.builtin("abs", call.number(call[0]));
  const std::string message = fmt::format("`{}` of a number above 2^53, whose last digits are lost", call.name);
  if (size.is_constant() && size.number > exact_integers) call.julia.refuse({call.span(), message});
  const Value is_large = call.operate(Operator::greater, size, Value::of(exact_integers));
  build::Algebra& algebra = call.algebra();
  algebra.require(algebra.no_event(algebra.expr(negation(call, is_large))),
                  fmt::format("Couplet cannot run {}", message),
                  {call.span(), call.julia.builder.report.place.instance});
  return on_numbers({call.julia, call.name == "%" ? "rem" : call.name == "÷" ? "div" : call.name, call.arguments});
}

/// An `Int` has no -0. A term of a sum must be exact, since the others may cancel its leading digits.
Value checked_integer(const BaseCall& call) {
  if (!call[0].is_constant()) return call[0];
  if (std::abs(call[0].number) >= integer_overflow)
    call.julia.refuse({call.span(), "an integer that overflows 64 bits"});
  if (call.name == "{term}" && std::abs(call[0].number) >= exact_integers) {
    call.julia.refuse({call.span(), "a sum of integers above 2^53, whose last digits are lost"});
  }
  return Value::of(call[0].number + 0.0);
}

Value matrix_power(const BaseCall& call) {
  const build::Shape shape = call.numbers(call[0]).shape();
  if (shape.extents[0] != shape.extents[1]) call.refuse(call[0]);
  if (!call[1].is_constant() || std::fmod(call[1].number, 1) != 0)
    call.julia.refuse({call.span(), "the power of a matrix, unless by a constant whole number"});
  Value square = call[1].number < 0 ? call.builtin("inv", call[0]) : call[0];
  Value result = call.builtin("diagm", call.vector(Values(shape.extents[0], Value::of(1.0))));
  double rest = std::abs(call[1].number);
  while (rest > 0) {
    if (std::fmod(rest, 2) != 0) result = call.operate(Operator::multiply, result, square);
    rest = std::floor(rest / 2);
    if (rest > 0) square = call.operate(Operator::multiply, square, square);
  }
  return result;
}

template <Operator op>
Value arithmetic(const BaseCall& call) {
  if (op == Operator::multiply && call[0].kind == Kind::string) return find_base("string")->run(call);
  if (op == Operator::subtract && call.size() == 1)
    return call.algebra().unary(Operator::negate, call.numbers(call[0]), call.span());
  if (op == Operator::power && call[0].shape().rank == 2) return matrix_power(call);
  if (op == Operator::power && call[1].kind == Kind::array) call.refuse(call[1]);
  if (op == Operator::divide && call[1].kind == Kind::array && call[0].kind == Kind::array) {
    const build::Shape shape = call[1].shape();
    if (shape.rank != 2 || shape.extents[0] != shape.extents[1]) call.refuse(call[1]);
    return call.operate(Operator::multiply, call[0], call.builtin("inv", call.numbers(call[1])));
  }
  if (call.size() == 1) return call.builtin("copy", call.numbers(call[0]));
  Value result = call[0];
  for (const Value& operand : call.from(1)) result = call.operate(op, result, operand);
  return result;
}

template <Operator op>
Value compare(const BaseCall& call) {
  if (enum_of(call[0]) != nullptr) return call.operate(op, call[0], call[1]);
  return call.operate(op, call.number(call[0]), call.number(call[1]));
}

template <Operator op>
Value logical(const BaseCall& call) {
  for (const Value& operand : call.from(0)) {
    if (operand.kind != Kind::boolean) call.refuse(operand);
  }
  return call.operate(op, call[0], call[1]);
}

Value equal(const BaseCall& call, const Value& a, const Value& b) {
  if (call.julia.is_nothing(a) || call.julia.is_nothing(b))
    return Value::truth(call.julia.is_nothing(a) && call.julia.is_nothing(b));
  if (a.kind == b.kind && (a.kind == Kind::array || a.kind == Kind::tuple)) {
    if (a.array->shape != b.array->shape) return Value::truth(false);
    call.julia.builder.report.spend(a.array->elements.size(), call.span());
    Value all = Value::truth(true);
    for (std::size_t at = 0; at < a.array->elements.size(); ++at) {
      all = call.operate(Operator::logical_and, all, equal(call, a.array->elements[at], b.array->elements[at]));
    }
    return all;
  }
  if (a.kind == Kind::string && b.kind == Kind::string && call.julia.text_type(a) != call.julia.text_type(b))
    return Value::truth(false);
  // Two structs are compared by identity, or by a method of their own.
  for (const Value& side : {a, b}) {
    if (!side.is_scalar() && side.kind != Kind::string && enum_of(side) == nullptr) call.refuse(side);
  }
  return call.operate(Operator::equal, a, b);
}

/// `1 === 1.0` is false, so numbers are refused.
Value identical(const BaseCall& call) {
  const bool has_nothing = call.julia.is_nothing(call[0]) || call.julia.is_nothing(call[1]);
  if (!has_nothing && (call[0].kind != call[1].kind || (call[0].kind != Kind::string && call[0].kind != Kind::boolean)))
    call.refuse(call[0]);
  return equal(call, call[0], call[1]);
}

Value is_member(const BaseCall& call) {
  Value any = Value::truth(false);
  for (const Value& item : call.items(call[1]))
    any = call.operate(Operator::logical_or, any, equal(call, call[0], item));
  return any;
}

template <Value (*test)(const BaseCall&)>
Value opposite(const BaseCall& call) {
  return negation(call, test(call));
}

Value are_equal(const BaseCall& call) { return equal(call, call[0], call[1]); }

Value rounded(const BaseCall& call) {
  const Value digits = call.keyword("digits");
  if (digits.kind == Kind::absent) return on_numbers(call);
  const double count = call.algebra().integer(digits, call.span(), "`digits`");
  const Value step = Value::of(std::pow(10.0, std::abs(count)));
  const Value whole = call.builtin(
      call.name, call.operate(count < 0 ? Operator::divide : Operator::multiply, call.number(call[0]), step));
  return call.operate(count < 0 ? Operator::multiply : Operator::divide, whole, step);
}

Value is_close(const BaseCall& call) {
  const Value absolute = call.keyword("atol").kind != Kind::absent ? call.keyword("atol") : Value::of(0.0);
  Value relative = call.keyword("rtol");
  if (relative.kind == Kind::absent) {
    relative = call.algebra().choose(call.operate(Operator::greater, absolute, Value::of(0.0)), Value::of(0.0),
                                     Value::of(std::sqrt(std::numeric_limits<double>::epsilon())), call.span());
  }
  const Value size = call.builtin(
      "max", std::array{call.builtin("abs", call.number(call[0])), call.builtin("abs", call.number(call[1]))});
  const Value distance = call.builtin("abs", call.operate(Operator::subtract, call[0], call[1]));
  const Value limit = call.builtin("max", std::array{absolute, call.operate(Operator::multiply, relative, size)});
  const Value is_finite = call.operate(Operator::less, size, Value::of(infinity));
  return call.operate(
      Operator::logical_or, are_equal(call),
      call.operate(Operator::logical_and, is_finite, call.operate(Operator::less_equal, distance, limit)));
}

/// `isnan`, `isinf` and `isfinite`. The solver need not look for the time at which they change.
Value classify(const BaseCall& call) {
  Value size = call.builtin("abs", call.number(call[0]));
  if (!size.is_constant())
    size = call.algebra().value_of(call.julia.builder.model.graph.apply(Op::no_event, size.expr));
  const Value largest = Value::of(std::numeric_limits<double>::max());
  const Value is_finite = call.operate(Operator::less_equal, size, largest);
  const Value is_infinite = call.operate(Operator::greater, size, largest);
  if (call.name == "isnan") return negation(call, call.operate(Operator::logical_or, is_finite, is_infinite));
  return call.name == "isinf" ? is_infinite : is_finite;
}

/// A number stands for its type, as does any type that holds numbers. `Real` is the one for "`Int` or `Float64`".
bool is_number_type(const BaseCall& call, const Value& value) {
  return value.is_scalar() || is_among(call.base_name(value), {"Float64", "Int", "Int64", "Real", "Num"});
}

Value number_type(const BaseCall& call) {
  for (const Value& argument : call.from(0)) {
    const Values parts =
        call.name == "eltype" && !is_number_type(call, argument) ? call.items(argument) : Values{argument};
    for (const Value& part : parts) {
      if (!is_number_type(call, part) || part.kind == Kind::boolean) call.refuse(part);
    }
  }
  return call.julia.function_value({.base = find_base("Real")});
}

Value converted(const BaseCall& call) {
  if (call.size() == 2 && !is_number_type(call, call[0])) call.refuse(call[0]);
  if (call.name == "float" && !call.base_name(call[0]).empty())
    return call.julia.function_value({.base = find_base("Float64")});
  const Value& value = call.from(0).back();
  if (call.name == "float" && value.kind == Kind::array) {
    // Julia copies an array of integers, and not one of `Float64`.
    call.numbers(value).array->is_frozen = true;
    return value;
  }
  return call.builtin(call.name.starts_with("Int") ? "Int" : "float", call.number(value));
}

Value neutral(const BaseCall& call) {
  if (is_number_type(call, call[0])) return Value::of(call.name == "zero" ? 0.0 : 1.0);
  if (call.name != "zero") call.refuse(call[0]);
  return call.algebra().map({&call.numbers(call[0]), 1}, call.span(),
                            [](std::span<const Value>) { return Value::of(0.0); });
}

Value float_limit(const BaseCall& call) {
  if (call.base_name(call[0]) != "Float64") call.refuse(call[0]);
  return Value::of(call.name == "typemax" ? infinity : -infinity);
}

Value polynomial(const BaseCall& call) {
  Value sum = Value::of(0.0);
  const Values coefficients = call.items(call[1]);
  for (auto next = coefficients.rbegin(); next != coefficients.rend(); ++next) {
    sum = call.operate(Operator::add, call.operate(Operator::multiply, sum, call.number(call[0])), call.number(*next));
  }
  return sum;
}

Value factorial(const BaseCall& call) {
  constexpr double largest = 20;  // whose factorial is an `Int`
  const double n = call.algebra().integer(call[0], call.span(), "the argument of `factorial`");
  if (n < 0 || n > largest) call.julia.refuse({call.span(), fmt::format("the factorial of {}", n)});
  double product = 1;
  for (int factor = 2; factor <= n; ++factor) product *= factor;
  return Value::of(product);
}

Value raise(const BaseCall& call) {
  const bool has_text = call.size() > 0 && call[0].kind == Kind::string;
  call.algebra().require(ExprGraph::zero, std::string(has_text ? call.text(call[0]) : "the helper has called `error`"),
                         {call.span(), call.julia.builder.report.place.instance});
  return Value::of(0.0);
}

std::vector<BaseFunction> make_table() {
  std::vector<BaseFunction> table{
      {"+", 1, many, arithmetic<Operator::add>},
      {"-", 1, 2, arithmetic<Operator::subtract>},
      {"*", 2, many, arithmetic<Operator::multiply>},
      {"/", 2, 2, arithmetic<Operator::divide>},
      {"^", 2, 2, arithmetic<Operator::power>},
      {"<", 2, 2, compare<Operator::less>},
      {">", 2, 2, compare<Operator::greater>},
      {"<=", 2, 2, compare<Operator::less_equal>},
      {"≤", 2, 2, compare<Operator::less_equal>},
      {">=", 2, 2, compare<Operator::greater_equal>},
      {"≥", 2, 2, compare<Operator::greater_equal>},
      {"==", 2, 2, are_equal},
      {"!=", 2, 2, opposite<are_equal>},
      {"≠", 2, 2, opposite<are_equal>},
      {"===", 2, 2, identical},
      {"!==", 2, 2, opposite<identical>},
      {"in", 2, 2, is_member},
      {"∈", 2, 2, is_member},
      {"∉", 2, 2, opposite<is_member>},
      {"≈", 2, 2, is_close},
      {"isapprox", 2, 2, is_close, " atol rtol "},
      {"&", 2, 2, logical<Operator::logical_and>},
      {"&&", 2, 2, logical<Operator::logical_and>},
      {"|", 2, 2, logical<Operator::logical_or>},
      {"||", 2, 2, logical<Operator::logical_or>},
      {"xor", 2, 2, logical<Operator::not_equal>},
      {"⊻", 2, 2, logical<Operator::not_equal>},
      {"!", 1, 1, [](const BaseCall& call) { return negation(call, call.number(call[0])); }},
      {"√", 1, 1, [](const BaseCall& call) { return call.builtin("sqrt", call.number(call[0])); }},
      {"∛", 1, 1, [](const BaseCall& call) { return call.builtin("cbrt", call.number(call[0])); }},
      {"ifelse", 3, 3, [](const BaseCall& call) { return call.builtin("ifelse", call.from(0)); }},
      {"identity", 1, 1, [](const BaseCall& call) { return call[0]; }},
      {"isnothing", 1, 1, [](const BaseCall& call) { return Value::truth(call.julia.is_nothing(call[0])); }},
      {"something", 2, 2, [](const BaseCall& call) { return call[call.julia.is_nothing(call[0]) ? 1 : 0]; }},
      {"sincos", 1, 1,
       [](const BaseCall& call) {
         return call.tuple(std::array{call.builtin("sin", call.number(call[0])), call.builtin("cos", call[0])});
       }},
      {"minmax", 2, 2,
       [](const BaseCall& call) {
         return call.tuple(
             std::array{on_numbers({call.julia, "min", call.arguments}), call.builtin("max", call.from(0))});
       }},
      {"evalpoly", 2, 2, polynomial},
      {"factorial", 1, 1, factorial},
      {"error", 0, many, raise},
      {"convert", 2, 2, converted},
      {"oftype", 2, 2, converted},
      {"promote_type", 1, many, number_type},
      {"{integer}", 1, 1, checked_integer},
      {"{term}", 1, 1, checked_integer},
      {"{Inf}", 0, 0, [](const BaseCall&) { return Value::of(infinity); }},
      {"{NaN}", 0, 0, [](const BaseCall&) { return Value::of(std::numeric_limits<double>::quiet_NaN()); }},
      {"{nothing}", 0, 0, [](const BaseCall& call) { return call.julia.nothing; }},
  };
  const auto add = [&](BaseFunction pattern, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      pattern.name = name;
      table.push_back(pattern);
    }
  };
  add({"", 1, 1, on_numbers},
      {"abs",   "abs2",  "sqrt",  "cbrt",  "exp",  "exp2", "exp10",   "expm1",   "log2",   "log10", "log1p", "erf",
       "erfc",  "sin",   "cos",   "tan",   "sec",  "csc",  "cot",     "sind",    "cosd",   "tand",  "asin",  "acos",
       "asec",  "acsc",  "acot",  "sinh",  "cosh", "tanh", "sech",    "csch",    "coth",   "asinh", "acosh", "atanh",
       "asind", "acosd", "sinpi", "cospi", "sinc", "sign", "deg2rad", "rad2deg", "mod2pi", "iszero"});
  add({"", 1, 2, on_numbers}, {"log", "atan", "atand"});
  add({"", 2, many, on_numbers}, {"min", "max", "hypot"});
  add({"", 2, 2, on_numbers}, {"copysign"});
  add({"", 3, 3, on_numbers}, {"clamp"});
  add({"", 0, 1, on_numbers, "", true}, {"eps", "floatmax", "floatmin"});
  add({"", 1, 1, rounded, " digits ", true}, {"round", "floor", "ceil", "trunc"});
  add({"", 2, 2, divide_whole}, {"div", "÷", "rem", "%", "mod", "fld", "cld"});
  add({"", 1, 1, divide_whole}, {"iseven", "isodd"});
  add({"", 1, 1, classify}, {"isnan", "isinf", "isfinite"});
  add({"", 1, 1, converted}, {"float", "Float64", "Int", "Int64", "Real", "Num"});
  add({"", 1, 1, number_type}, {"typeof", "eltype"});
  add({"", 1, 1, neutral}, {"zero", "one", "oneunit"});
  add({"", 1, 1, float_limit}, {"typemax", "typemin"});
  return table;
}

}  // namespace

std::span<const BaseFunction> number_functions() {
  static const std::vector<BaseFunction> table = make_table();
  return table;
}

}  // namespace couplet::julia
