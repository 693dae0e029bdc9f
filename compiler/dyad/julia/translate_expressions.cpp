// The part of `Translator` for operators, literals, subscripts and comprehensions.

#include <fmt/core.h>

#include <charconv>
#include <numbers>

#include "compiler/dyad/julia/base.h"
#include "compiler/dyad/julia/translator.h"
#include "compiler/support/limits.h"
#include "compiler/support/temporarily.h"

namespace couplet::julia {
namespace {

bool has_end(const Form& form) { return form.is(Head::name, "end") || std::ranges::any_of(form.parts, has_end); }

bool is_text(const Form& form) {
  return form.head == Head::text || form.head == Head::string || form.head == Head::character;
}

}  // namespace

const syntax::Expr* Translator::expression(const Form& form) {
  try {
    return unguarded_expression(form);
  } catch (const Refusal& refusal) {
    return operation({.kind = Operation::Kind::refusal, .refusal = refusal}, {}, form.span);
  }
}

// An expression can bind a name only as the index of a comprehension, so this is `[use(x) for x in [value]][1]`.
const syntax::Expr* Translator::with_value(const Form& form, const std::function<const Expr*(const Expr*)>& use) {
  const SourceSpan span = form.span;
  const Expr* value = expression(form);
  if (!has_call(form)) return use(value);
  const Scope scope(*this);
  const Variable variable = declare("", span);
  const std::vector<syntax::Generator> only{{variable.name, base("{vector}", {value}, span)}};
  const Expr* boxed = make(span, syntax::Array{keep(Exprs{use(read(variable, span))}), true});
  return base("{unbox}", {make(span, syntax::Comprehension{boxed, keep(only)})}, span);
}

const syntax::Expr* Translator::element(const Form& index) {
  const auto of_array = [&](const Expr* array) {
    Exprs operands = subscripts(index, array);
    operands.insert(operands.begin(), array);
    return base("getindex", operands, index.span);
  };
  const bool reads_end = std::ranges::any_of(std::span(index.parts).subspan(1), has_end);
  return reads_end ? with_value(index[0], of_array) : of_array(expression(index[0]));
}

Translator::Exprs Translator::expressions(std::span<const Form> forms) {
  Exprs all;
  for (const Form& form : forms) all.push_back(expression(form));
  return all;
}

const syntax::Expr* Translator::unguarded_expression(const Form& form) {
  const SourceSpan span = form.span;
  switch (form.head) {
    case Head::name:
    case Head::field: return name(form);
    case Head::number: return literal(form);
    case Head::text: return text(form.text, span);
    case Head::character: return base("{character}", {text(form.text, span)}, span);
    case Head::symbol: return base("Symbol", {text(form.text, span)}, span);
    case Head::string: return with_arguments({.meaning = {.base = find_base("string")}}, {}, form.parts, span);
    case Head::call: return call(form);
    case Head::unary: return unary(form, false);
    case Head::chain: return chain(form);
    case Head::comparison: return comparison(form);
    case Head::if_: return conditional(form);
    case Head::tuple: return tuple(form);
    case Head::vector: {
      const auto is_float = [&](const Form& part) { return part.head == Head::number && !is_integer(part); };
      const char* maker = std::ranges::any_of(form.parts, is_float) ? "{floats}"
                          : !form.parts.empty() && is_integer(form) ? "{integers}"
                                                                    : "{vector}";
      return with_arguments({.meaning = {.base = find_base(maker)}}, {}, form.parts, span);
    }
    case Head::generator:
      if (form.text != "[") throw Refusal{span, "a generator that is not used up at once"};
      return comprehension(form);
    case Head::macro: return macro(form);
    case Head::typed: return expression(form[0]);
    case Head::prefixed: require_full_precision(form[0]); return labelled(expression(form[1]), form[0]);
    case Head::range: {
      const Exprs parts = expressions(form.parts);
      return make(span, syntax::Range{parts[0], parts.size() == 3 ? parts[1] : nullptr, parts.back()});
    }
    case Head::index: {
      if (form[0].is(Head::name, "SA") || form[0].is(Head::name, "Any") || form[0].head == Head::curly) {
        require_full_precision(form[0]);
        return with_arguments({.meaning = {.base = find_base("{vector}")}}, {}, std::span(form.parts).subspan(1), span);
      }
      return element(form);
    }
    case Head::rows: {
      Exprs rows;
      for (const Form& row : form.parts) {
        rows.push_back(row.parts.size() == 1 ? expression(row[0]) : base("hcat", expressions(row.parts), span));
      }
      return base("vcat", rows, span);
    }
    case Head::function:
      if (heading_of(form).head == Head::tuple) return closure(form, false);
      break;
    case Head::block:
      if (form.parts.size() == 1) return expression(form[0]);
      break;
    case Head::curly: throw Refusal{span, "a type with parameters as a value"};
    default: break;
  }
  throw Refusal{span, "a statement inside an expression"};
}

const syntax::Expr* Translator::name(const Form& form) {
  const SourceSpan span = form.span;
  const std::string& word = form.text;
  if (const Meaning meaning = global(form); meaning.is_known())
    return operation({Operation::Kind::value, meaning}, {}, span);
  if (form.head == Head::field) {
    if (method_.module->package->extension("getproperty") != nullptr)
      throw Refusal{span, "a field where `getproperty` has new methods"};
    if (!form[0].is(Head::name, "Base")) return base("getfield", {expression(form[0]), text(word, span)}, span);
  } else if (const Variable* variable = find(word)) {
    return read(*variable, span);
  }
  if (word == "true" || word == "false") return make(span, syntax::Boolean{word == "true"});
  if (word == "pi" || word == "π") return number(std::numbers::pi, span);
  if (word == "ℯ") return number(std::numbers::e, span);
  if (is_among(word, {"Inf", "NaN", "nothing", "undef", ":"})) return base(fmt::format("{{{}}}", word), {}, span);
  if (word == "begin") return number(1, span);
  if (word == "end" && subscript_.array != nullptr) {
    if (subscript_.axis == 0) return base("length", {subscript_.array}, span);
    return base("size", {subscript_.array, number(static_cast<double>(subscript_.axis), span)}, span);
  }
  throw Refusal{span, fmt::format("`{}`", word)};
}

const syntax::Expr* Translator::literal(const Form& form) {
  std::string digits = form.text;
  std::erase(digits, '_');
  if (digits.find_first_of("xbo") != std::string::npos) throw Refusal{form.span, "an unsigned integer"};
  if (digits.find('f') != std::string::npos) throw Refusal{form.span, "a `Float32` number"};
  double value = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc()) {
    throw Refusal{form.span, "a number out of the range of `Float64`"};
  }
  return number(value, form.span);
}

/// An operand of `*` or `+` is used up at once, so it cannot see a later change of the array that it transposes.
const syntax::Expr* Translator::unary(const Form& form, bool is_operand) {
  if (form.text == "...") throw Refusal{form.span, "`...` in this place"};
  const Expr* operand = expression(form[0]);
  if (form.text == "'") return base(is_operand ? "{transposed}" : "transpose", {operand}, form.span);
  const bool is_dotted = form.text.starts_with('.');
  const BaseFunction* function = find_base(form.text.substr(is_dotted ? 1 : 0));
  if (function == nullptr) throw Refusal{form.span, fmt::format("`{}`", form.text)};
  const auto kind = is_dotted || adds_dots_ ? Operation::Kind::broadcast : Operation::Kind::call;
  if (const Binding* own = overload({Head::name, form.span, std::string(function->name)}); own && !is_integer(form))
    return operation({kind, {own}}, {operand}, form.span);
  if (form.text == "-") {
    const Expr* negative = make(form.span, syntax::Unary{Operator::negate, operand});
    return is_integer(form) ? base("{integer}", {negative}, form.span) : negative;
  }
  return operation({kind, {.base = function}}, {operand}, form.span);
}

const syntax::Expr* Translator::binary(const Form& op, const Expr* left, const Expr* right) {
  const SourceSpan span{left->span.begin, right->span.end};
  if (op.text == "|>") return operation({}, {right, left}, span);
  const bool is_dotted = op.text.starts_with('.');
  const Meaning meaning = global({Head::name, op.span, op.text.substr(is_dotted ? 1 : 0)});
  if (!meaning.is_known()) throw Refusal{op.span, fmt::format("the operator `{}`", op.text)};
  return operation({is_dotted || adds_dots_ ? Operation::Kind::broadcast : Operation::Kind::call, meaning},
                   {left, right}, span);
}

// The operators that mean the same in both languages stay in a `Chain`.
const syntax::Expr* Translator::chain(const Form& form) {
  const bool adds_integers = is_among(form[1].text, {"+", "-"}) && is_integer(form[0]) && is_integer(form[2]);
  const auto operand = [&](std::size_t at) {
    if (form[at].is(Head::unary, "'")) return unary(form[at], true);
    return adds_integers && is_integer(form[at]) ? base("{term}", {expression(form[at])}, form[at].span)
                                                 : expression(form[at]);
  };
  const bool joins_text = std::ranges::any_of(form.parts, is_text);
  const auto shared = [&](std::size_t at) -> std::optional<Operator> {
    if (adds_dots_ || joins_text) return std::nullopt;
    const std::optional<Operator> op = shared_operator(form[at].text);
    // Dyad has no power of a matrix, and does not divide by one.
    const bool may_take_matrix = (op == Operator::power && form[at - 1].head != Head::number) ||
                                 (op == Operator::divide && form[at + 1].head != Head::number);
    return may_take_matrix || overload(form[at]) != nullptr ? std::nullopt : op;
  };
  const Expr* first = operand(0);
  std::vector<syntax::Chain::Link> links;
  bool is_whole = is_integer(form[0]);
  std::size_t depth = 0;
  const auto close = [&] {
    if (++depth > limits::nesting)
      throw Refusal{form.span, fmt::format("more than {} levels of nesting", limits::nesting)};
    if (links.empty()) return first;
    first = make({first->span.begin, links.back().operand->span.end}, syntax::Chain{first, keep(links)});
    links.clear();
    return first = is_whole ? base("{integer}", {first}, first->span) : first;
  };
  for (std::size_t at = 1; at < form.parts.size(); at += 2) {
    const std::optional<Operator> op = shared(at);
    const bool stays_whole = is_whole && form[at].text != "/" && is_integer(form[at + 1]);
    if (!op || stays_whole != is_whole) close();
    is_whole = stays_whole;
    if (op) {
      links.push_back({*op, form[at].span, operand(at + 1)});
    } else {
      first = binary(form[at], first, operand(at + 1));
      if (is_whole && shared_operator(form[at].text)) first = base("{integer}", {first}, first->span);
    }
  }
  return close();
}

/// `a < b <= c` is `a < b && b <= c`.
const syntax::Expr* Translator::comparison(const Form& form) {
  if (form[1].text == "isa" && form.parts.size() == 3) {
    return operation({.kind = Operation::Kind::is_a, .type = &form[2], .method = &method_}, {expression(form[0])},
                     form.span);
  }
  if (form.parts.size() > limits::nesting)
    throw Refusal{form.span, fmt::format("more than {} levels of nesting", limits::nesting)};
  if (form.parts.size() == 3) return comparisons_from(form, 1, expression(form[0]));
  return with_value(form[0], [&](const Expr* first) { return comparisons_from(form, 1, first); });
}

const syntax::Expr* Translator::comparisons_from(const Form& form, std::size_t at, const Expr* left) {
  if (at + 2 == form.parts.size()) return binary(form[at], left, expression(form[at + 1]));
  return with_value(form[at + 1], [&](const Expr* middle) {
    const Expr* holds = binary(form[at], left, middle);
    const Expr* rest = comparisons_from(form, at + 2, middle);
    const auto is_dotted = [](const Form& part) { return part.head == Head::name && part.text.starts_with('.'); };
    if (adds_dots_ || std::ranges::any_of(std::span(form.parts).subspan(at), is_dotted))
      return binary({Head::name, form[at].span, ".&"}, holds, rest);
    const syntax::Chain::Link link{Operator::logical_and, form[at + 2].span, rest};
    return make(form.span, syntax::Chain{holds, {into_.arena.make(link), 1}});
  });
}

const syntax::Expr* Translator::conditional(const Form& form) {
  const Exprs parts = expressions(form.parts);
  std::vector<syntax::Conditional::Arm> arms;
  for (std::size_t at = 0; at + 1 < parts.size(); at += 2) arms.push_back({parts[at], parts[at + 1]});
  return make(
      form.span,
      syntax::Conditional{keep(arms), parts.size() % 2 == 1 ? parts.back() : base("{nothing}", {}, form.span), true});
}

Translator::Exprs Translator::subscripts(const Form& index, const Expr* array) {
  Exprs all;
  for (std::size_t at = 1; at < index.parts.size(); ++at) {
    const Temporarily inside(subscript_, {array, index.parts.size() > 2 ? at : 0});
    all.push_back(expression(index[at]));
  }
  return all;
}

/// Declares the indices in the innermost scope. `listing` names the function that makes a vector of a collection.
void Translator::add_generators(const Form& iterations, std::string_view listing,
                                std::vector<syntax::Generator>& generators) {
  for (const Form& iteration : iterations.parts) {
    const Form& index = iteration[0];
    const Form& values = iteration[1];
    const Expr* range =
        values.head == Head::range ? expression(values) : base(listing, {expression(values)}, values.span);
    const bool is_whole =
        values.head == Head::range && is_integer(values[0]) && (values.parts.size() == 2 || is_integer(values[1]));
    Variable& variable = declare(index.head == Head::name ? index.text : "", index.span);
    variable.assignments = 1;
    variable.is_integer = is_whole;
    generators.push_back({variable.name, range, &iteration != iterations.parts.data()});
    if (index.head != Head::name) declare_pattern(index, read(variable, index.span));
  }
}

// Each element goes into a tuple, since Dyad would stack vectors into a matrix. For one that is filtered out the tuple
// is empty, or has what the `reduction` passes over. Only the latter lets the run decide the filter.
const syntax::Expr* Translator::comprehension(const Form& form, const build::Reduction* reduction) {
  const SourceSpan span = form.span;
  const Scope scope(*this);
  std::vector<syntax::Generator> generators;
  std::vector<syntax::Conditional::Arm> filters;
  Exprs neutral;
  if (reduction != nullptr) {
    const Value value = reduction->neutral;
    neutral = {value.kind == Kind::boolean ? make(span, syntax::Boolean{value.number != 0})
                                           : number(value.number, span)};
  }
  const Expr* skipped = make(span, syntax::Array{keep(neutral), true});
  std::size_t loops = 0;
  for (const Form& clause : std::span(form.parts).subspan(1)) {
    if (clause.head == Head::iterations) {
      // Over a matrix, a plain comprehension would give a matrix.
      add_generators(clause, reduction != nullptr || form.parts.size() > 2 ? "{elements}" : "{line}", generators);
      ++loops;
    } else {
      filters.push_back({make(clause.span, syntax::Unary{Operator::logical_not, expression(clause)}), skipped});
    }
  }
  if (loops > 1 && generators.size() > loops)
    throw Refusal{span, "a comprehension that joins its loops both by `,` and by `for`"};
  const Expr* boxed = make(span, syntax::Array{keep(Exprs{expression(form[0])}), true});
  if (!filters.empty()) boxed = make(span, syntax::Conditional{keep(filters), boxed, true});
  const Operation unpack{.meaning = {.base = find_base(filters.empty() ? "{collect}" : "{filter}")},
                         .reduction = reduction != nullptr ? reduction->name : ""};
  return operation(unpack, {make(span, syntax::Comprehension{boxed, keep(generators)})}, span);
}

}  // namespace couplet::julia
