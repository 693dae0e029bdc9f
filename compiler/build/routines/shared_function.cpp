#include "compiler/build/routines/shared_function.h"

#include <unordered_map>

#include "compiler/build/routines/value_parts.h"

namespace couplet::build {

// What the function only passes on is no result of the routine, so the equations can still be solved for it.
SharedFunction::SharedFunction(ModelBuilder& builder, std::string_view name, const Value& arguments, const Body& body,
                               SourceSpan span)
    : builder_(builder) {
  OpenRoutine open(builder);
  std::unordered_map<ExprId, Source> known;
  const Value inputs = map_numbers(builder, arguments, span, [&](const Value& number) {
    if (number.is_constant()) return number;
    const Value input = open.add_input(number);
    known.emplace(input.expr, Source{Source::Kind::argument, known.size()});
    return input;
  });
  result_ = builder.algebra.keep(body(inputs));
  std::vector<ExprId> results{open.status(ExprGraph::zero, checks_)};
  for (const Value& number : numbers_in(result_)) {
    if (number.is_constant()) {
      sources_.push_back({Source::Kind::constant});
      continue;
    }
    const ExprId value = open.simplified(number.expr);
    const auto [entry, is_new] = known.try_emplace(value, Source{Source::Kind::result, results.size() - 1});
    if (is_new) results.push_back(value);
    sources_.push_back(entry->second);
  }
  open.capture(results, captured_);
  runtime::Routine routine{.name = std::string(name)};
  open.record(routine, results, captured_, span);
  table_ = builder.model.graph.table_for(routine);
}

Value SharedFunction::call(const Value& arguments, SourceSpan span) const {
  ExprGraph& graph = builder_.model.graph;
  std::vector<ExprId> numbers;
  for (const Value& number : numbers_in(arguments)) {
    if (!number.is_constant()) numbers.push_back(number.expr);
  }
  numbers.insert(numbers.end(), captured_.begin(), captured_.end());
  RoutineCall made(builder_, table_, numbers, checks_);
  auto source = sources_.begin();
  return map_numbers(builder_, result_, span, [&](const Value& number) {
    const auto [kind, place] = *source++;
    if (kind == Source::Kind::constant) return number;
    if (kind == Source::Kind::argument) return builder_.algebra.like(number, numbers[place]);
    const ExprId result = builder_.algebra.expr(made.result(place, Value::of(0.0), RoutineCall::Result::smooth));
    return builder_.algebra.like(number, number.kind == Kind::boolean
                                             ? graph.apply(Op::less, ExprGraph::zero, graph.apply(Op::no_event, result))
                                             : result);
  });
}

}  // namespace couplet::build
