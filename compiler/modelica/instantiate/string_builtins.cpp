// The built-ins that give a String.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/builtins.h"

namespace couplet::modelica {
namespace {

constexpr double most_digits = 17;
constexpr double longest_field = 10'000;
constexpr std::size_t longest_format = 8;

/// One call of `String`.
class Conversion {
 public:
  Conversion(const BuiltinCall& call, const Typed& given)
      : call_(call),
        evaluator_(call.evaluator),
        given_(given),
        width_(static_cast<std::size_t>(std::clamp(option(1, 0), 0.0, longest_field))),
        is_left_justified_(option(2, 1) != 0) {}

  std::string text() {
    const bool is_word = !given_.type.is_number() && !call_.has(4);
    if (!evaluator_.components.is_fixed(given_.value)) {
      const std::string quoted = evaluator_.report.quote(call_.span_of(0));
      return is_word ? choice_of_words()
                     : evaluator_.texts.number(quoted.substr(1, quoted.size() - 2), format(), given_.value);
    }
    // A number in a message does not decide the structure, so its parameters stay free.
    const double number = evaluator_.context.is_message
                              ? evaluator_.build.parameters.value_of(evaluator_.algebra.expr(given_.value))
                              : evaluator_.components.force(given_.value, call_.span, "a String").number;
    if (is_word) return word(number);
    const std::string piece = static_cast<char>(runtime::TextPiece::number) + format();
    return runtime::assemble_text({&piece, 1}, {&number, 1});
  }

 private:
  [[nodiscard]] double option(std::size_t at, double fallback) const {
    if (!call_.has(at)) return fallback;
    const SourceSpan span = call_.span_of(at);
    return evaluator_.algebra.constant(evaluator_.components.force(call_[at].value, span, "an option"), span,
                                       "an option");
  }

  /// As C has it, without the `%`.
  [[nodiscard]] std::string format() const {
    if (!call_.has(4)) {
      const std::string field = width_ > 0 ? fmt::format("{}{}", is_left_justified_ ? "-" : "", width_) : "";
      return given_.type.base == Base::real ? fmt::format("{}.{}g", field, std::clamp(option(3, 6), 1.0, most_digits))
                                            : field + ".0f";
    }
    const std::string_view given = evaluator_.algebra.string(call_[4].value, call_.span_of(4)).value;
    const std::size_t field = std::min(given.find_first_not_of("+- #0"), given.size());
    const std::size_t letter = given.find_first_not_of("0123456789.", field);
    if (letter + 1 != given.size() || given.empty() || given.size() > longest_format ||
        std::ranges::count(given, '.') > 1 ||
        std::string_view("eEfFgGdixXo").find(given.back()) == std::string_view::npos)
      evaluator_.report.fail("wrong-arguments", call_.span, fmt::format("`{}` is no format for a number", given));
    return std::string(given);
  }

  [[nodiscard]] std::string word(double number) const {
    std::string text = number != 0 ? "true" : "false";
    if (given_.type.base == Base::enumeration) {
      const syntax::List<syntax::Identifier> literals = given_.type.of->enumeration->literals;
      text = number >= 1 && number <= static_cast<double>(literals.size())
                 ? std::string(literals[static_cast<std::size_t>(number) - 1].text)
                 : fmt::format("{:.0f}", number);
    }
    return text.insert(is_left_justified_ ? text.size() : 0, width_ - std::min(width_, text.size()), ' ');
  }

  std::string choice_of_words() {
    if (given_.type.base == Base::boolean) return evaluator_.texts.choice(given_.value, word(1), word(0));
    std::string text = word(1);
    for (std::size_t ordinal = 2; ordinal <= given_.type.of->enumeration->literals.size(); ++ordinal) {
      const Typed literal = given_.with(Value::of(static_cast<double>(ordinal)));
      text = evaluator_.texts.choice(evaluator_.binary(Operator::equal, given_, literal, call_.span).value,
                                     word(literal.value.number), text);
    }
    return text;
  }

  const BuiltinCall& call_;
  Evaluator& evaluator_;
  Typed given_;
  std::size_t width_;
  bool is_left_justified_;
};

Typed to_string(const BuiltinCall& call) {
  Evaluator& evaluator = call.evaluator;
  const Typed given = call[0];
  if (given.type.base == Base::structured) {
    Arguments arguments{{given}};
    for (const auto& [name, value] : call.expr.named)
      arguments.named.emplace_back(name, evaluator.evaluate(*value, call.scope));
    if (auto result = evaluator.overloaded("'String'", arguments, call.span)) return *result;
  }
  if (!given.value.is_scalar())
    evaluator.algebra.mismatch(given.value, "a number, a Boolean or an enumeration", call.span_of(0));
  return evaluator.string(Conversion(call, given).text(), given.variability);
}

Typed instance_name(const BuiltinCall& call) {
  const FlatModel& model = call.evaluator.build.model;
  const std::string path = model.names.text(call.scope.frame != nullptr && call.scope.frame->instance->is_in_model
                                                ? call.scope.frame->instance->name
                                                : call.evaluator.report.place.instance);
  return call.evaluator.string(fmt::format("{}{}{}", model.name, path.empty() ? "" : ".", path));
}

constexpr auto string_table = std::to_array<Builtin>({
    {"String", "x minimumLength leftJustified significantDigits format", 1, to_string},
    {"getInstanceName", "", 0, instance_name},
});

}  // namespace

std::span<const Builtin> string_builtins() { return string_table; }

}  // namespace couplet::modelica
