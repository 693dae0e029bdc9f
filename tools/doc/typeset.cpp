#include "tools/doc/typeset.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "compiler/support/utf8.h"
#include "tools/doc/html.h"
#include "tools/doc/mathml.h"

namespace couplet::doc {
namespace {

using namespace mathml;
using syntax::Argument;
using syntax::Array;
using syntax::Call;
using syntax::Chain;
using syntax::Conditional;
using syntax::Expr;
using syntax::List;
using syntax::Number;
using syntax::Operator;
using syntax::Reference;

/// A longer vector is set as a row and not as a column.
constexpr std::size_t tallest_vector = 6;

std::string infix(Operator op) {
  const auto spaced = [](std::string_view text) {
    return fmt::format(R"(<mo form="infix" lspace="0.25em" rspace="0.25em">{}</mo>)", escaped(text));
  };
  switch (op) {
    case Operator::less_equal: return spaced("≤");
    case Operator::greater_equal: return spaced("≥");
    case Operator::equal: return spaced("=");
    case Operator::not_equal: return spaced("≠");
    case Operator::subtract: return spaced("−");
    case Operator::multiply: return sign("⋅");
    default: return spaced(spelling(op));
  }
}

/// The power of ten of `2e-3` or `2m`; 0 for a number that is written out.
int exponent_of(const Number& number, std::string_view digits) {
  double written = 0;
  std::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), written);
  return written == 0 || number.value == 0
             ? 0
             : static_cast<int>(std::lround(std::log10(number.value) - std::log10(written)));
}

std::string number(const Number& value) {
  const std::string_view digits = value.text.substr(0, value.text.find_first_not_of("0123456789."));
  const int exponent = exponent_of(value, digits);
  if (exponent == 0) return element("mn", value.value == 0 ? "0" : digits);
  const std::string power =
      pair("msup", "<mn>10</mn>", element("mn", fmt::format("{}{}", exponent < 0 ? "−" : "", std::abs(exponent))));
  return digits == "1" ? power : row(element("mn", digits) + sign("×") + power);
}

std::string_view callee_of(const Call& call) {
  const bool has_names = std::ranges::any_of(call.arguments, [](const Argument& a) { return a.name.present(); });
  return call.callee.parts.size() == 1 && !has_names ? call.callee.parts[0].name.text : "";
}

const Expr* differentiated(const Expr& expr) {
  const auto* call = expr.as<Call>();
  return call != nullptr && callee_of(*call) == "der" && call->arguments.size() == 1 ? call->arguments[0].value
                                                                                     : nullptr;
}

std::string letter(std::string_view text) {
  if (const std::string_view greek = greek_letter(text); !greek.empty()) return element("mi", greek);
  return !text.empty() && first_character(text).bytes == text.size() ? element("mi", text) : "";
}

}  // namespace

std::string Typesetter::name(std::string_view text) const {
  if (text == "time" && t_is_free_) return "<mi>t</mi>";
  if (std::string whole = letter(text); !whole.empty()) return whole;
  const std::size_t cut = std::min(text.find_first_of("_0123456789"), text.size());
  const std::string stem = letter(text.substr(0, cut));
  const std::string_view index = text.substr(text.substr(cut).starts_with('_') ? cut + 1 : cut);
  if (stem.empty() || index.empty() || index.find('_') != std::string_view::npos) return upright(text);
  return pair("msub", stem, upright(index));
}

std::string Typesetter::list(List<const Expr*> items) const {
  std::string markup;
  for (const Expr* item : items) markup += (markup.empty() ? "" : sign(",")) + row(expression(*item));
  return markup;
}

std::string Typesetter::reference(const Reference& reference) const {
  std::string markup;
  for (const Reference::Part& part : reference.parts) {
    const bool is_last = &part == &reference.parts.back();
    std::string piece = is_last ? name(part.name.text) : upright(part.name.text);
    for (const List<const Expr*> subscripts : part.subscripts) piece += fenced("[", list(subscripts), "]");
    markup += is_last ? piece : element("mrow", "owner", piece + upright("."));
  }
  return row(markup);
}

std::string Typesetter::operand(const Expr& expr) const {
  return expr.parenthesized ? fenced("(", expression(expr), ")") : row(expression(expr));
}

/// The base of a power. It may need brackets that the source lacks, if it is set as a fraction, a product or a sum.
std::string Typesetter::base(const Expr& expr) const {
  const std::string markup = expression(expr);
  const bool is_compound = markup.starts_with("<mfrac") || markup.starts_with("<msup") ||
                           (expr.as<Number>() != nullptr && !markup.starts_with("<mn"));
  return expr.parenthesized || is_compound ? fenced("(", markup, ")") : markup;
}

/// `a * b / c / d * e` is the fraction of a b over c d, times e.
std::string Typesetter::product(const Chain& chain) const {
  std::string markup;
  std::vector<const Expr*> above{chain.first};
  std::vector<const Expr*> below;
  const auto factors = [&](const std::vector<const Expr*>& items, bool needs_no_brackets) {
    if (needs_no_brackets && items.size() == 1) return expression(*items[0]);
    std::string joined;
    for (const Expr* item : items) joined += (joined.empty() ? "" : infix(Operator::multiply)) + operand(*item);
    return joined;
  };
  const auto flush = [&] {
    markup += below.empty() ? factors(above, false) : pair("mfrac", factors(above, true), factors(below, true));
    above.clear();
    below.clear();
  };
  for (const Chain::Link& link : chain.rest) {
    if (link.op == Operator::multiply && !below.empty()) {
      flush();
      markup += infix(link.op);
    }
    (link.op == Operator::divide ? below : above).push_back(link.operand);
  }
  flush();
  return markup;
}

std::string Typesetter::chain(const Chain& chain) const {
  if (chain.rest[0].op == Operator::power) return pair("msup", base(*chain.first), expression(*chain.rest[0].operand));
  const auto is_plain = [](const Chain::Link& l) { return l.op == Operator::multiply || l.op == Operator::divide; };
  if (std::ranges::all_of(chain.rest, is_plain)) return product(chain);
  std::string markup = operand(*chain.first);
  for (const Chain::Link& link : chain.rest) markup += infix(link.op) + operand(*link.operand);
  return markup;
}

std::vector<std::string> Typesetter::terms(const Expr& expr) const {
  const auto* sum = expr.as<Chain>();
  if (sum == nullptr || (sum->rest[0].op != Operator::add && sum->rest[0].op != Operator::subtract)) {
    return {expression(expr)};
  }
  std::vector<std::string> pieces{operand(*sum->first)};
  for (const Chain::Link& link : sum->rest) pieces.push_back(infix(link.op) + operand(*link.operand));
  return pieces;
}

std::string Typesetter::cases(List<Conditional::Arm> arms, const Expr& otherwise) const {
  std::vector<Cells> rows;
  for (const Conditional::Arm& arm : arms) {
    rows.push_back({expression(*arm.value), words("if\u00A0") + row(expression(*arm.condition))});
  }
  rows.push_back({expression(otherwise), words("otherwise")});
  return fenced("{", table("cases", rows), "");
}

std::string Typesetter::array(const Array& array) const {
  if (array.elements.size() < 2 || array.elements.size() > tallest_vector)
    return fenced("[", list(array.elements), "]");
  const bool is_matrix = std::ranges::all_of(array.elements, [](const Expr* e) { return e->as<Array>() != nullptr; });
  std::vector<Cells> rows;
  for (const Expr* const& element : array.elements) {
    Cells& cells = rows.emplace_back();
    for (const Expr* cell : is_matrix ? element->as<Array>()->elements : List<const Expr*>(&element, 1)) {
      cells.push_back(expression(*cell));
    }
  }
  return fenced("[", table("matrix", rows), "]");
}

std::string Typesetter::derivative(const Expr& argument) const {
  int order = 1;
  const Expr* inner = &argument;
  for (; differentiated(*inner) != nullptr; ++order) inner = differentiated(*inner);
  const auto raised = [&](const std::string& markup) {
    return order == 1 ? markup : pair("msup", markup, element("mn", std::to_string(order)));
  };
  const std::string subject = inner->as<Reference>() != nullptr
                                  ? R"(<mspace width="0.15em"></mspace>)" + expression(*inner)
                                  : fenced("(", expression(*inner), ")");
  return pair("mfrac", raised(upright("d")) + subject, upright("d") + raised(name("time")));
}

/// Empty for a function that has no notation of its own.
std::string Typesetter::notation(std::string_view function, const Expr& argument) const {
  if (function == "der") return derivative(argument);
  if (function == "sqrt") return element("msqrt", expression(argument));
  if (function == "abs") return fenced("|", expression(argument), "|");
  if (function == "norm") return fenced("‖", expression(argument), "‖");
  if (function == "floor") return fenced("⌊", expression(argument), "⌋");
  if (function == "transpose" && argument.as<Reference>() != nullptr) {
    return pair("msup", expression(argument), upright("T"));
  }
  const auto* loop = argument.as<syntax::Comprehension>();
  if (function != "sum" || loop == nullptr) return {};
  const bool is_simple = loop->element->as<Reference>() != nullptr;
  const std::string summand = expression(*loop->element);
  return row(pair("munder", sign("∑"), generators(loop->generators)) +
             (is_simple ? summand : fenced("(", summand, ")")));
}

std::string Typesetter::call(const Call& call) const {
  const std::string_view function = callee_of(call);
  const List<Argument> arguments = call.arguments;
  if (arguments.size() == 1) {
    if (std::string markup = notation(function, *arguments[0].value); !markup.empty()) return markup;
  }
  if (function == "ifelse" && arguments.size() == 3) {
    const Conditional::Arm arm{arguments[0].value, arguments[1].value};
    return cases({&arm, 1}, *arguments[2].value);
  }
  std::string markup;
  for (const Argument& argument : arguments) {
    if (!markup.empty()) markup += sign(",");
    markup +=
        row((argument.name.present() ? upright(argument.name.text) + sign("=") : "") + expression(*argument.value));
  }
  const std::string callee =
      call.callee.parts.size() == 1 ? upright(call.callee.parts[0].name.text) : reference(call.callee);
  return row(callee + fenced("(", markup, ")"));
}

std::string Typesetter::generators(List<syntax::Generator> generators) const {
  std::string markup;
  for (const syntax::Generator& generator : generators) {
    markup +=
        (markup.empty() ? "" : sign(",")) + name(generator.index.text) + sign("∈") + row(expression(*generator.range));
  }
  return markup;
}

std::string Typesetter::expression(const Expr& expr) const {
  if (const auto* node = expr.as<Number>()) return number(*node);
  if (const auto* node = expr.as<syntax::Boolean>()) return upright(node->value ? "true" : "false");
  if (const auto* node = expr.as<syntax::String>()) return words(fmt::format("“{}”", node->value));
  if (const auto* node = expr.as<Reference>()) return reference(*node);
  if (const auto* node = expr.as<Call>()) return call(*node);
  if (const auto* node = expr.as<Chain>()) return chain(*node);
  if (const auto* node = expr.as<Conditional>()) return cases(node->arms, *node->otherwise);
  if (const auto* node = expr.as<Array>()) return array(*node);
  if (const auto* node = expr.as<syntax::Subscript>())
    return row(base(*node->array) + fenced("[", list(node->subscripts), "]"));
  if (const auto* node = expr.as<syntax::Clocked>())
    return row(operand(*node->value) + words("@") + operand(*node->clock));
  if (const auto* node = expr.as<syntax::Unary>()) {
    const std::string_view mark = node->op == Operator::negate ? "−" : node->op == Operator::plus ? "+" : "¬";
    return row(sign(mark) + operand(*node->operand));
  }
  if (const auto* node = expr.as<syntax::Range>()) {
    const std::string step = node->step != nullptr ? operand(*node->step) + sign(":") : "";
    return operand(*node->first) + sign(":") + step + operand(*node->last);
  }
  if (const auto* node = expr.as<syntax::Comprehension>()) {
    return fenced("[", row(expression(*node->element)) + words("\u00A0for\u00A0") + generators(node->generators), "]");
  }
  return sign(":");
}

}  // namespace couplet::doc
