#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/instantiate/evaluator.h"
#include "compiler/flat/drawing.h"

namespace couplet::dyad {

/// One call that stands as a relation, such as `assert(x > 0)`. Its arguments are not yet evaluated.
struct RelationCall {
  ModelBuilder& builder;
  Evaluator& evaluator;
  std::string_view name;
  syntax::List<syntax::Argument> arguments;
  SourceSpan span;
  const Scope& scope;
  std::vector<Figure>& figures;  ///< Where `draw` puts its result.

  [[nodiscard]] Origin origin() const { return {span, scope.instance->name}; }
  [[nodiscard]] bool has_named_arguments() const {
    return std::ranges::any_of(arguments, [](const syntax::Argument& argument) { return argument.name.present(); });
  }
  [[nodiscard]] build::Operand operand(std::size_t at) const {
    return {evaluator.evaluate(*arguments[at].value, scope), arguments[at].value->span};
  }
  /// An argument that must be a string.
  [[nodiscard]] std::string_view text(std::size_t at) const {
    constexpr std::size_t characters_in_a_step = 4;
    const auto [value, written] = operand(at);
    const std::string_view result = builder.algebra.string(value, written).value;
    builder.report.spend(result.size() / characters_in_a_step, written);
    return result;
  }
  [[noreturn]] void refuse_arguments(std::string message, std::string advice = {}) const {
    builder.report.fail("wrong-arguments", span, std::move(message), std::move(advice));
  }
};

}  // namespace couplet::dyad
