// Julia's functions that make, index and change arrays. Unlike in Dyad, an element may be an array itself.

#include <algorithm>
#include <array>
#include <limits>

#include "compiler/dyad/julia/base.h"

namespace couplet::julia {
namespace {

using build::Shape;
using Numbers = build::Array::Numbers;

Value count(std::size_t number) { return Value::of(static_cast<double>(number)); }

const Value& array(const BaseCall& call, const Value& value) {
  if (value.kind != Kind::array) call.refuse(value);
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): callers pass their arguments
}

/// Sizes, one by one or as a tuple.
Shape shape_of(const BaseCall& call, std::span<const Value> sizes) {
  Shape shape;
  for (const Value& given : sizes) {
    if (given.kind == Kind::array) call.refuse(given);
    for (const Value& size : call.items(given))
      call.algebra().append(shape, call.algebra().extent(size, call.span()), call.span());
  }
  if (shape.rank == 0) call.julia.refuse({call.span(), "an array without dimensions"});
  return shape;
}

Value filled(const BaseCall& call, const Value& element, const Shape& shape) {
  return call.julia.container(Kind::array, shape, Values(shape.size(), element), call.span());
}

/// `zeros` and `ones`
Value uniform(const BaseCall& call) {
  const Value element = Value::of(call.name == "zeros" ? 0.0 : 1.0);
  return with_numbers(filled(call, element, shape_of(call, call.from(0))), Numbers::floats);
}

/// What an element holds before it is assigned, so that a result that depends on one shows it.
Value undefined() { return Value::of(std::numeric_limits<double>::quiet_NaN()); }

Value similar(const BaseCall& call) {
  const std::span<const Value> sizes = call.from(call.size() > 1 && !call.base_name(call[1]).empty() ? 2 : 1);
  return filled(call, undefined(), sizes.empty() ? array(call, call[0]).shape() : shape_of(call, sizes));
}

/// `Vector{T}(undef, n)`, `Vector{T}()`, `Matrix(m)`
Value construct(const BaseCall& call) {
  if (call.size() == 0) return call.vector({});
  if (call[0].kind == Kind::missing) return filled(call, undefined(), shape_of(call, call.from(1)));
  if (call.size() > 1) call.refuse(call[0]);
  return call.julia.container(Kind::array, call[0].shape(), array(call, call[0]).elements(), call.span());
}

Value static_vector(const BaseCall& call) {
  return call.vector(call.size() == 1 ? call.items(call[0]) : call.arguments.positional);
}

/// A subscript as Dyad takes it: a mask becomes the positions that it picks.
Value positions(const BaseCall& call, const Value& subscript) {
  if (subscript.kind == Kind::boolean || subscript.shape().rank > 1) call.refuse(subscript);
  if (subscript.kind != Kind::array || subscript.elements().empty() || subscript.elements()[0].kind != Kind::boolean)
    return subscript;
  Values picked;
  for (std::size_t at = 0; at < subscript.elements().size(); ++at) {
    if (call.algebra().constant(subscript.elements()[at], call.span(), "a mask") != 0) picked.push_back(count(at + 1));
  }
  return call.vector(picked);
}

/// The element at a place that is known to exist, counted column by column. A number is its own only element.
Value element(const BaseCall& call) {
  if (call[0].is_scalar()) return call[0];
  if (!call[1].is_constant())
    return call.algebra().subscript(call.vector(call.items(call[0])), call.from(1), call.span(), call.span());
  auto place = static_cast<std::size_t>(call[1].number) - 1;
  std::size_t stored = 0;
  for (const std::uint32_t extent : call[0].array->shape.dimensions()) {
    stored = (stored * extent) + (place % extent);
    place /= extent;
  }
  return call[0].array->elements[stored];
}

Value get_index(const BaseCall& call) {
  Value source = call[0];
  if (is_among(call.base_name(source), {"Float64", "Int", "Int64", "Real", "Num"}))
    return with_numbers(call.vector(call.from(1)), numbers_of(call.base_name(source)));
  if (const RecordType* type = call.julia.type_of(source);
      type != nullptr && type->name == "NamedTuple" && call.size() == 2) {
    if (call[1].kind == Kind::string) return call.algebra().field(*source.record, call.text(call[1]), call.span());
    Values fields;
    for (const build::Record::Field& field : source.record->fields) fields.push_back(field.value);
    source = call.tuple(fields);
  }
  if (source.kind != Kind::array && source.kind != Kind::tuple) call.refuse(source);
  Values subscripts;
  for (const Value& subscript : call.from(1)) subscripts.push_back(positions(call, subscript));
  const bool is_tuple = source.kind == Kind::tuple;
  if (subscripts.size() == 1 && subscripts[0].is_constant() && !is_tuple && source.shape().rank > 1) {
    const double place = call.algebra().integer(subscripts[0], call.span(), "a subscript");
    if (place >= 1 && place <= static_cast<double>(source.elements().size())) return element(call);
  }
  // One subscript counts through all elements, column by column.
  if (is_tuple || (subscripts.size() == 1 && source.shape().rank > 1)) source = call.vector(call.items(source));
  const Value result = call.algebra().subscript(source, subscripts, call.span(), call.span());
  return is_tuple && !subscripts[0].is_scalar() ? call.tuple(result.elements()) : result;
}

Value get_field(const BaseCall& call) {
  if (call[0].kind != Kind::record) call.refuse(call[0]);
  return call.algebra().field(*call[0].record, call.text(call[1]), call.span());
}

Value length(const BaseCall& call) {
  return count(call[0].kind == Kind::array || call[0].kind == Kind::tuple ? call[0].array->elements.size()
                                                                          : call.items(call[0]).size());
}

Value size(const BaseCall& call) {
  if (!call[0].is_scalar()) array(call, call[0]);
  const Value sizes = call.builtin("size", call.from(0));
  return call.size() == 1 ? call.tuple(sizes.elements()) : sizes;
}

Value indices(const BaseCall& call) {
  Values all(static_cast<std::size_t>((call.name == "axes" ? size(call) : length(call)).number));
  for (std::size_t at = 0; at < all.size(); ++at) all[at] = count(at + 1);
  return call.vector(all);
}

/// Dyad's built-in of the same name, for arrays of numbers.
Value on_arrays(const BaseCall& call) {
  Values operands;
  for (const Value& argument : call.from(0))
    operands.push_back(call.numbers(argument.kind == Kind::tuple ? call.vector(call.items(argument)) : argument));
  return call.builtin(call.name == "⋅" ? "dot" : call.name == "×" ? "cross" : call.name, operands);
}

Value concatenate(const BaseCall& call) { return call.builtin(call.name, call.from(0)); }

Value transposed(const BaseCall& call) { return call.builtin("transpose", call.numbers(call[0])); }

/// In Julia the result shares its elements with the source. Here neither may change from now on.
Value view(const BaseCall& call) {
  if (call[0].kind == Kind::array) call[0].array->is_frozen = true;
  if (call.name == "Diagonal") {
    const Value matrix = call.builtin("diagm", call.numbers(call[0]));
    matrix.array->is_frozen = true;
    return matrix;
  }
  if (call.name != "reshape" && call.name != "vec") return transposed(call);
  Values operands{array(call, call[0])};
  for (const Value& given : call.from(1))
    std::ranges::copy(given.kind == Kind::absent ? Values{given} : call.items(given), std::back_inserter(operands));
  const auto free = std::ranges::find(operands, Kind::absent, &Value::kind);
  if (free != operands.end()) {
    *free = count(1);
    *free = count(call[0].elements().size() /
                  std::max<std::size_t>(shape_of(call, std::span(operands).subspan(1)).size(), 1));
  }
  return call.builtin(call.name, operands);
}

Value copy(const BaseCall& call) {
  if (call[0].kind == Kind::tuple && call.name == "collect") return call.vector(call.items(call[0]));
  const Value made = call.builtin("copy", call.name == "deepcopy"  ? call.numbers(call[0])
                                          : call.name == "collect" ? array(call, call[0])
                                                                   : call[0]);
  return made.kind == Kind::array ? with_numbers(made, call[0].array->numbers) : made;
}

Value solve(const BaseCall& call) {
  return call.operate(Operator::multiply, call.builtin("inv", call.numbers(call[0])), call[1]);
}

Value evenly_spaced(const BaseCall& call) {
  Values operands = call.arguments.positional;
  for (const std::string_view name : {"stop", "length"}) {
    if (call.keyword(name).kind != Kind::absent) operands.push_back(call.keyword(name));
  }
  if (operands.size() != 3) call.julia.refuse({call.span(), "a `range` without both ends and a length"});
  return call.builtin("range", operands);
}

/// The value, stretched to the shape of the first argument.
Value spread(const BaseCall& call) {
  const Value second = call.julia.function_value({.base = find_base("{second}")});
  return broadcast(call, second);
}

Value overwrite(const BaseCall& call) {
  const Value value = call.name == "fill!" ? filled(call, call[1], call[0].shape()) : spread(call);
  call.algebra().store(array(call, call[0]), Values(call[0].shape().rank), value, call.span(), call.span());
  return call[0];
}

// The array may be older than the scratch memory at hand, so its new elements go where they last.
Value grow(const BaseCall& call) {
  if (call[0].shape().rank != 1) call.refuse(call[0]);
  auto& target = const_cast<build::Array&>(*call[0].array);
  if (target.is_kept || target.is_frozen)
    call.julia.refuse({call.span(), "a change of an array that is shared or constant"});
  if (call.algebra().guard_condition(target.guard) != ExprGraph::one) {
    call.julia.refuse({call.span(), "an array whose length is known only during the run"});
  }
  const Values added = call.name == "append!" ? call.items(call[1]) : Values(call.from(1).begin(), call.from(1).end());
  const std::size_t old_size = target.elements.size();
  Shape shape;
  call.algebra().append(shape, old_size + added.size(), call.span());
  std::span<Value> room = target.elements;
  if (const auto known = call.julia.capacities.find(room.data());
      known != call.julia.capacities.end() && shape.size() <= known->second) {
    room = {room.data(), shape.size()};
  } else if (!added.empty()) {
    call.julia.builder.report.spend(shape.size() * sizeof(Value), call.span());
    room = call.julia.builder.kept.allocate<Value>(2 * shape.size());
    call.julia.capacities[room.data()] = room.size();
    std::ranges::copy(target.elements, room.begin());
  }
  for (std::size_t at = 0; at < added.size(); ++at) {
    // What is kept is a copy, which would not follow a later change of the original.
    if (added[at].kind == Kind::array) call.numbers(added[at]).array->is_frozen = true;
    if (added[at].kind == Kind::record) call.refuse(added[at]);
    if (added[at].kind == Kind::tuple) static_cast<void>(call.numbers(call.vector(added[at].array->elements)));
    room[old_size + at] = call.algebra().keep(added[at]);
  }
  target.shape = shape;
  target.whole = nullptr;
  target.elements = room.first(shape.size());
  return call[0];
}

constexpr auto array_table = std::to_array<BaseFunction>({
    {"{vector}", 0, many, [](const BaseCall& call) { return call.vector(call.from(0)); }},
    {"{floats}", 1, many, [](const BaseCall& call) { return with_numbers(call.vector(call.from(0)), Numbers::floats); }},
    {"{integers}", 1, many, [](const BaseCall& call) { return with_numbers(call.vector(call.from(0)), Numbers::integers); }},
    {"{undef}", 0, 0, [](const BaseCall&) { return Value{Kind::missing}; }},
    {"{:}", 0, 0, [](const BaseCall&) { return Value{}; }},
    {"{positions}", 1, 1, [](const BaseCall& call) { return positions(call, call[0]); }},
    {"{element}", 2, 2, element},
    {"{second}", 2, 2, [](const BaseCall& call) { return call[1]; }},
    {"{spread}", 2, 2, spread},
    {"{overwrite}", 2, 2, overwrite},
    {"{transposed}", 1, 1, transposed},
    {"tuple", 0, many, [](const BaseCall& call) { return call.tuple(call.from(0)); }},
    {"Tuple", 1, 1, [](const BaseCall& call) { return call.tuple(call.items(call[0])); }},
    {"Ref", 1, 1, [](const BaseCall& call) { return call.tuple(call.from(0)); }},
    {"zeros", 1, many, uniform, "", true},
    {"ones", 1, many, uniform, "", true},
    {"falses", 1, many, [](const BaseCall& call) { return filled(call, Value::truth(false), shape_of(call, call.from(0))); }},
    {"trues", 1, many, [](const BaseCall& call) { return filled(call, Value::truth(true), shape_of(call, call.from(0))); }},
    {"fill", 2, many, [](const BaseCall& call) { return filled(call, call[0], shape_of(call, call.from(1))); }},
    {"similar", 1, many, similar},
    {"Vector", 0, many, construct},
    {"Matrix", 1, many, construct},
    {"Array", 1, many, construct},
    {"SVector", 1, many, static_vector},
    {"MVector", 1, many, static_vector},
    {"range", 1, 3, evenly_spaced, " stop length "},
    {"LinRange", 3, 3, evenly_spaced},
    {"copy", 1, 1, copy},
    {"deepcopy", 1, 1, copy},
    {"collect", 1, 1, copy, "", true},
    {"getindex", 1, many, get_index},
    {"getfield", 2, 2, get_field},
    {"getproperty", 2, 2, get_field},
    {"length", 1, 1, length},
    {"lastindex", 1, 1, length},
    {"isempty", 1, 1, [](const BaseCall& call) { return Value::truth(length(call).number == 0); }},
    {"size", 1, 2, size},
    {"ndims", 1, 1, on_arrays},
    {"eachindex", 1, 1, indices},
    {"axes", 2, 2, indices},
    {"vcat", 1, many, concatenate},
    {"hcat", 1, many, concatenate},
    {"transpose", 1, 1, view},
    {"adjoint", 1, 1, view},
    {"permutedims", 1, 1, [](const BaseCall& call) { return call.julia.container(Kind::array, transposed(call).shape(), array(call, transposed(call)).elements(), call.span()); }},
    {"reshape", 2, many, view},
    {"vec", 1, 1, view},
    {"cumsum", 1, 1, on_arrays},
    {"dot", 2, 2, on_arrays},
    {"⋅", 2, 2, on_arrays},
    {"cross", 2, 2, on_arrays},
    {"×", 2, 2, on_arrays},
    {"norm", 1, 1, on_arrays},
    {"normalize", 1, 1, on_arrays},
    {"diag", 1, 1, on_arrays},
    {"diagm", 1, 1, on_arrays},
    {"Diagonal", 1, 1, view},
    {"tr", 1, 1, on_arrays},
    {"det", 1, 1, on_arrays},
    {"inv", 1, 1, on_arrays},
    {"\\", 2, 2, solve},
    {"fill!", 2, 2, overwrite},
    {"push!", 2, many, grow},
    {"append!", 2, 2, grow},
});

}  // namespace

std::span<const BaseFunction> array_functions() { return array_table; }

}  // namespace couplet::julia
