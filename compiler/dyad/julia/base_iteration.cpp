// Julia's functions that go through the elements of a collection: maps, reductions and searches.

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/data/piecewise.h"
#include "compiler/dyad/julia/base.h"

namespace couplet::julia {
namespace {

Value place(std::size_t index) { return Value::of(static_cast<double>(index + 1)); }

/// A tuple if the model is one, and otherwise a vector.
Value like(const BaseCall& call, const Value& model, const Values& elements) {
  return model.kind == Kind::tuple ? call.tuple(elements) : call.vector(elements);
}

bool holds(const BaseCall& call, const Value& condition) {
  call.algebra().require_boolean(condition, call.span());
  return call.algebra().constant(condition, call.span(), "the condition of a filter or a search") != 0;
}

/// The contents of the tuples that a comprehension has put its elements in.
Value unpacked(const BaseCall& call) {
  const bool keeps_shape = call.name == "{collect}";
  Values contents;
  for (const Value& box :
       keeps_shape ? Values(call[0].elements().begin(), call[0].elements().end()) : call.items(call[0])) {
    std::ranges::copy(box.array->elements, std::back_inserter(contents));
  }
  return keeps_shape ? call.julia.container(Kind::array, call[0].shape(), contents, call.span())
                     : call.vector(contents);
}

Value mapped(const BaseCall& call) {
  for (const Value& other : call.from(2)) {
    if (other.shape() != call[1].shape() || call.items(other).size() != call.items(call[1]).size()) call.refuse(other);
  }
  const Arguments collections{call.span(), {call.from(1).begin(), call.from(1).end()}};
  const Value results = broadcast({call.julia, call.name, collections}, call[0]);
  return call.name == "foreach" ? call.julia.nothing : results;
}

Value zipped(const BaseCall& call) {
  std::vector<Values> columns;
  for (const Value& collection : call.from(0)) {
    if (collection.shape().rank > 1) call.refuse(collection);
    // Julia reads the elements only when they are needed.
    if (collection.kind == Kind::array) collection.array->is_frozen = true;
    columns.push_back(call.items(collection));
  }
  Values rows(std::ranges::min(columns, {}, &Values::size).size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    Values row = call.name == "enumerate" ? Values{place(at)} : Values{};
    for (const Values& column : columns) row.push_back(column[at]);
    rows[at] = call.tuple(row);
  }
  return call.vector(rows);
}

/// The elements of the last argument, each passed through the first if `is_mapped`.
Values terms(const BaseCall& call, bool is_mapped) {
  Values all = call.items(call.from(0).back());
  for (Value& term : all) term = is_mapped ? call.apply(call[0], {term}) : term;
  if (const Value first = call.keyword("init"); first.kind != Kind::absent) all.insert(all.begin(), first);
  return all;
}

template <Operator op>
Value reduced(const BaseCall& call) {
  const bool is_logical = op == Operator::logical_and || op == Operator::logical_or;
  const double neutral = op == Operator::multiply || op == Operator::logical_and ? 1 : 0;
  const auto is_neutral = [&](const Value& term) { return term.is_constant() && term.number == neutral; };
  const Values all = terms(call, call.size() == 2);
  Value result = is_logical ? Value::truth(neutral != 0) : Value::of(neutral);
  for (const Value& term : all) {
    if (is_neutral(term)) continue;
    result = is_neutral(result) && term.kind == Kind::array ? term : call.operate(op, result, term);
  }
  if ((call.arguments.integers & 1U) != 0)
    result = find_base("{integer}")->run({call.julia, call.name, {call.span(), {result}}});
  return call.name == "mean" ? call.operate(Operator::divide, result, Value::of(static_cast<double>(all.size())))
                             : result;
}

Value folded(const BaseCall& call) {
  const Values all = terms(call, call.name == "mapreduce");
  if (all.empty()) call.refuse(call.from(0).back());
  Value result = all[0];
  for (const Value& term : std::span(all).subspan(1)) result = call.apply(call[call.size() - 2], {result, term});
  return result;
}

Value extreme(const BaseCall& call) {
  const Value all = call.vector(terms(call, call.size() == 2));
  if (call.name != "extrema") return call.builtin(call.name, call.numbers(all));
  return call.tuple(std::array{call.builtin("minimum", call.numbers(all)), call.builtin("maximum", all)});
}

Value place_of_extreme(const BaseCall& call) {
  const std::span<const Value> all = call.numbers(call[0]).elements();
  if (call[0].shape().rank != 1 || all.empty()) call.refuse(call[0]);
  Value best = all[0];
  Value found = place(0);
  for (std::size_t at = 1; at < all.size(); ++at) {
    const Value is_better = call.operate(call.name == "argmax" ? Operator::greater : Operator::less, all[at], best);
    best = call.algebra().choose(is_better, all[at], best, call.span());
    found = call.algebra().choose(is_better, place(at), found, call.span());
  }
  return found;
}

Value pick(const BaseCall& call) { return call.builtin(call.name, call.vector(call.items(call[0]))); }

/// The elements of a vector or a tuple.
Values line(const BaseCall& call, const Value& collection) {
  if (collection.shape().rank > 1) call.refuse(collection);
  return call.items(collection);
}

Value reversed(const BaseCall& call) {
  Values all = line(call, call[0]);
  std::ranges::reverse(all);
  return like(call, call[0], all);
}

Value differences(const BaseCall& call) {
  Values all = line(call, call[0]);
  for (std::size_t at = 0; at + 1 < all.size(); ++at) all[at] = call.operate(Operator::subtract, all[at + 1], all[at]);
  return call.vector(std::span(all).first(std::max<std::size_t>(all.size(), 1) - 1));
}

Value filtered(const BaseCall& call) {
  Values kept;
  for (const Value& item : call.items(call[1])) {
    if (holds(call, call.apply(call[0], {item}))) kept.push_back(item);
  }
  return like(call, call[1], kept);
}

Value find(const BaseCall& call) {
  const Values all = line(call, call.from(0).back());
  for (std::size_t step = 0; step < all.size(); ++step) {
    const std::size_t at = call.name == "findfirst" ? step : all.size() - 1 - step;
    if (holds(call, call.size() == 2 ? call.apply(call[0], {all[at]}) : all[at])) return place(at);
  }
  return call.julia.nothing;
}

Value sorted(const BaseCall& call) {
  Values all = line(call, call[0]);
  for (const Value& item : all) {
    if (std::isnan(call.algebra().constant(item, call.span(), "what is sorted"))) call.refuse(item);
  }
  std::ranges::stable_sort(all, {}, [](const Value& item) { return item.number; });
  return like(call, call[0], all);
}

Value is_ascending(const BaseCall& call) {
  const Values all = line(call, call[0]);
  Value result = Value::truth(true);
  for (std::size_t at = 1; at < all.size(); ++at) {
    result = call.operate(Operator::logical_and, result,
                          call.operate(Operator::less_equal, call.number(all[at - 1]), all[at]));
  }
  return result;
}

// `searchsortedlast` counts the entries that are at most x. `searchsortedfirst` is the same search, mirrored.
Value search_sorted(const BaseCall& call) {
  build::Algebra& algebra = call.algebra();
  ExprGraph& graph = call.julia.builder.model.graph;
  algebra.require(algebra.expr(is_ascending(call)), "the entries of a search must ascend",
                  {call.span(), call.julia.builder.report.place.instance});
  const bool is_mirrored = call.name == "searchsortedfirst";
  const auto term = [&](const Value& value) {
    const data::Term own = call.number(value).is_constant() ? data::Term(value.number) : data::Term(graph, value.expr);
    return is_mirrored ? 0 - own : own;
  };
  data::Terms starts{0};  // of the piece before the first entry, which is not read
  for (const Value& entry : call.items(call[0])) starts.push_back(term(entry));
  if (is_mirrored) std::reverse(starts.begin() + 1, starts.end());
  const data::Term passed = data::piece_at(term(call[1]), starts);
  return algebra.value_of((is_mirrored ? static_cast<double>(starts.size()) - passed : passed).in(graph));
}

Value made_by_index(const BaseCall& call) {
  Values all(call.algebra().extent(call[1], call.span()));
  for (std::size_t at = 0; at < all.size(); ++at) all[at] = call.apply(call[0], {place(at)});
  return call.tuple(all);
}

/// Julia would go on through the elements that a loop adds.
Value same_length(const BaseCall& call) {
  if (call[0].number != call[1].number)
    call.julia.refuse({call.span(), "a loop that changes the length of its collection"});
  return call[0];
}

constexpr auto iteration_table = std::to_array<BaseFunction>({
    {"{elements}", 1, 1,
     [](const BaseCall& call) { return call[0].shape().rank == 1 ? call[0] : call.vector(call.items(call[0])); }},
    {"{line}", 1, 1,
     [](const BaseCall& call) { return call[0].shape().rank == 1 ? call[0] : call.vector(line(call, call[0])); }},
    {"{same length}", 2, 2, same_length},
    {"{collect}", 1, 1, unpacked},
    {"{filter}", 1, 1, unpacked},
    {"{unbox}", 1, 1, [](const BaseCall& call) { return call[0].elements()[0].array->elements[0]; }},
    {"map", 2, many, mapped},
    {"foreach", 2, many, mapped},
    {"filter", 2, 2, filtered},
    {"ntuple", 2, 2, made_by_index},
    {"zip", 1, many, zipped},
    {"enumerate", 1, 1, zipped},
    {"sum", 1, 2, reduced<Operator::add>, " init "},
    {"count", 1, 2, reduced<Operator::add>},
    {"mean", 1, 2, reduced<Operator::add>},
    {"prod", 1, 2, reduced<Operator::multiply>, " init "},
    {"all", 1, 2, reduced<Operator::logical_and>},
    {"any", 1, 2, reduced<Operator::logical_or>},
    {"reduce", 2, 2, folded, " init "},
    {"foldl", 2, 2, folded, " init "},
    {"mapreduce", 3, 3, folded, " init "},
    {"maximum", 1, 2, extreme, " init "},
    {"minimum", 1, 2, extreme, " init "},
    {"extrema", 1, 1, extreme},
    {"argmax", 1, 1, place_of_extreme},
    {"argmin", 1, 1, place_of_extreme},
    {"first", 1, 1, pick},
    {"last", 1, 1, pick},
    {"only", 1, 1, pick},
    {"reverse", 1, 1, reversed},
    {"diff", 1, 1, differences},
    {"sort", 1, 1, sorted},
    {"issorted", 1, 1, is_ascending},
    {"findfirst", 1, 2, find},
    {"findlast", 1, 2, find},
    {"searchsortedlast", 2, 2, search_sorted},
    {"searchsortedfirst", 2, 2, search_sorted},
});

}  // namespace

std::span<const BaseFunction> iteration_functions() { return iteration_table; }

}  // namespace couplet::julia
