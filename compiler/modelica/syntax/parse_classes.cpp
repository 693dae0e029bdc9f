// The part of `Parser` for classes, their elements and modifications.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "compiler/modelica/syntax/parser.h"

namespace couplet::modelica::syntax {
namespace {

constexpr auto kept_annotations =
    std::to_array<std::string_view>({"derivative", "experiment", "GenerateEvents", "Include", "IncludeDirectory",
                                     "Inline", "Library", "LibraryDirectory", "SourceDirectory", "uses", "version"});

constexpr auto shown_annotations =
    std::to_array<std::string_view>({"Diagram", "Documentation", "Icon", "Line", "Placement"});

}  // namespace

bool Parser::is_at_class() const {
  using enum Token;
  constexpr std::array first_words{encapsulated, partial,   class_, model,   operator_, record, block,
                                   expandable,   connector, type,   package, pure,      impure, function};
  return std::ranges::count(first_words, lexer_.token()) > 0;
}

void Parser::class_prefixes(Class& result) {
  result.is_encapsulated = take(Token::encapsulated);
  result.is_partial = take(Token::partial);
  result.is_expandable = take(Token::expandable);
  result.is_pure = take(Token::pure);
  result.is_impure = !result.is_pure && take(Token::impure);
  result.is_operator = take(Token::operator_);
  if (result.is_operator && !is(Token::record) && !is(Token::function)) {
    result.restriction = Restriction::operator_;
    return;
  }
  using enum Token;
  constexpr std::array words{class_, model, record, block, connector, type, package, function};
  const auto word = std::ranges::find(words, lexer_.token());
  if (word == words.end()) unexpected("`model`, `package` or another kind of class");
  if (result.is_expandable && *word != connector) unexpected("`connector`");
  result.restriction = static_cast<Restriction>(word - words.begin());
  lexer_.advance();
}

void Parser::class_element(Element& element) {
  const auto deeper = descend();
  Class result{.span = lexer_.span(), .folder = folder_};
  class_prefixes(result);
  const bool extends = take(Token::extends);
  result.name = identifier();
  if (!extends && take(Token::equals)) {
    short_class(result);
  } else {
    if (extends) {
      result.form = Class::Form::extends;
      const Modification* given = is(Token::open) ? class_modification() : nullptr;
      result.base =
          arena_.make(Element{.kind = Element::Kind::extends, .span = result.name.span, .modification = given});
    }
    result.description = description();
    composition(result);
    if (!is(Token::end)) unexpected(fmt::format("`end {}`", result.name.text));
    lexer_.advance();
    if (!is(Token::identifier) || lexer_.symbol() != result.name.symbol)
      unexpected(fmt::format("`{}`, the name of the class that ends here", result.name.text));
    lexer_.advance();
  }
  result.span = since(result.span);
  element.kind = Element::Kind::class_;
  element.name = result.name;
  element.span = result.name.span;
  element.description = result.description;
  element.definition = arena_.make(result);
}

void Parser::short_class(Class& result) {
  if (take(Token::enumeration)) {
    result.form = Class::Form::enumeration;
    expect(Token::open);
    std::vector<Identifier> literals;
    for (bool has_more = !take(Token::colon) && !is(Token::close); has_more; has_more = take(Token::comma)) {
      literals.push_back(identifier());
      comment();
    }
    expect(Token::close);
    result.literals = stored(literals);
  } else if (take(Token::der)) {
    result.form = Class::Form::derivative;
    expect(Token::open);
    reference(false);
    while (take(Token::comma)) identifier();
    expect(Token::close);
  } else {
    result.form = Class::Form::short_;
    Element base{.kind = Element::Kind::extends, .span = lexer_.span()};
    base.prefixes.direction = take(Token::input)    ? Direction::input
                              : take(Token::output) ? Direction::output
                                                    : Direction::none;
    base.type = reference(false);
    base.dimensions = subscripts();
    if (is(Token::open)) base.modification = class_modification();
    base.span = since(base.span);
    result.base = arena_.make(base);
  }
  result.description = description();
  if (is(Token::annotation)) result.annotation = annotation();
}

void Parser::composition(Class& result) {
  std::vector<Element> elements;
  std::vector<Import> imports;
  std::vector<Section> sections;
  std::vector<Argument> annotations;
  for (bool is_protected = false; !is(Token::end) && !is(Token::end_of_file);) {
    const SourceSpan first = lexer_.span();
    if (is(Token::public_) || is(Token::protected_)) {
      is_protected = is(Token::protected_);
      lexer_.advance();
    } else if (is(Token::initial) || is(Token::equation) || is(Token::algorithm)) {
      Section section{.is_initial = take(Token::initial)};
      section.is_algorithm = take(Token::algorithm);
      if (!section.is_algorithm) expect(Token::equation);
      section.span = since(first);
      section.clauses = clauses(section.is_algorithm);
      sections.push_back(section);
    } else if (is(Token::external) && result.external == nullptr) {
      result.external = external();
    } else if (is(Token::annotation)) {
      std::ranges::copy(annotation()->arguments, std::back_inserter(annotations));
      expect(Token::semicolon);
    } else {
      element(is_protected, elements, imports);
      expect(Token::semicolon);
    }
  }
  result.elements = stored(elements);
  result.index = index_elements(result.elements, arena_);
  result.imports = stored(imports);
  result.sections = stored(sections);
  if (!annotations.empty()) result.annotation = arena_.make(Modification{stored(annotations)});
}

void Parser::element(bool is_protected, std::vector<Element>& elements, std::vector<Import>& imports) {
  Element result{.is_protected = is_protected, .span = lexer_.span()};
  if (take(Token::import)) {
    import_clause(imports);
    return;
  }
  if (take(Token::extends)) {
    result.kind = Element::Kind::extends;
    result.type = reference(false);
    if (is(Token::open)) result.modification = class_modification();
    result.span = since(result.span);
    if (is(Token::annotation)) annotation();
    elements.push_back(result);
    return;
  }
  result.is_redeclare = take(Token::redeclare);
  result.is_final = take(Token::final);
  result.is_inner = take(Token::inner);
  result.is_outer = take(Token::outer);
  result.is_replaceable = take(Token::replaceable);
  const std::size_t first = elements.size();
  if (is_at_class()) {
    class_element(result);
    elements.push_back(result);
  } else {
    components(result, elements, false);
  }
  if (!result.is_replaceable || !is(Token::constrainedby)) return;
  constraint(std::span(elements).subspan(first));
}

void Parser::import_clause(std::vector<Import>& imports) {
  const SourceSpan first = lexer_.span();
  Identifier alias;
  if (next_token() == Token::equals) {
    alias = identifier();
    lexer_.advance();
  }
  std::vector<Reference::Part> parts{{identifier()}};
  const auto add = [&](const Identifier& name) { imports.push_back({name, {stored(parts), since(first), true}}); };
  while (is(Token::dot) && next_token() == Token::identifier) {
    lexer_.advance();
    parts.push_back({identifier()});
  }
  if (alias.symbol != no_id<Symbol> || (!is(Token::dot_star) && !is(Token::dot))) {
    add(alias.symbol != no_id<Symbol> ? alias : parts.back().name);
  } else if (take(Token::dot_star) || (take(Token::dot) && take(Token::star))) {
    add({});
  } else {
    expect(Token::open_brace);
    do {
      parts.push_back({identifier()});
      add(parts.back().name);
      parts.pop_back();
    } while (take(Token::comma));
    expect(Token::close_brace);
  }
  comment();
}

Prefixes Parser::type_prefixes() {
  Prefixes result;
  result.flow = take(Token::flow) ? Flow::flow : take(Token::stream) ? Flow::stream : Flow::none;
  result.variability = take(Token::discrete)    ? Variability::discrete
                       : take(Token::parameter) ? Variability::parameter
                       : take(Token::constant)  ? Variability::constant
                                                : Variability::continuous;
  result.direction = take(Token::input) ? Direction::input : take(Token::output) ? Direction::output : Direction::none;
  return result;
}

void Parser::components(Element shared, std::vector<Element>& elements, bool is_single) {
  shared.prefixes = type_prefixes();
  if (!is(Token::identifier) && !is(Token::dot)) unexpected("a declaration");
  shared.type = reference(false);
  const List<const Expr*> of_type = subscripts();
  if (is(Token::equals) || is(Token::assign)) {
    throw SyntaxError{"syntax", lexer_.span(), "expected the name of a component after its type",
                      "equations come after the word `equation`"};
  }
  do {
    Element result = shared;
    result.name = identifier();
    const List<const Expr*> own = subscripts();
    std::vector<const Expr*> dimensions(own.begin(), own.end());
    dimensions.insert(dimensions.end(), of_type.begin(), of_type.end());
    result.dimensions = stored(dimensions);
    result.modification = modification();
    if (!is_single && take(Token::if_)) result.condition = expression();
    result.span = since(shared.span);
    result.description = comment(&result.annotation);
    elements.push_back(result);
    shared.span = lexer_.span();
  } while (!is_single && take(Token::comma));
}

void Parser::constraint(std::span<Element> elements) {
  expect(Token::constrainedby);
  const Reference* type = reference(false);
  const Modification* given = is(Token::open) ? class_modification() : nullptr;
  const Modification* annotated = nullptr;
  const std::string_view text = comment(&annotated);
  for (Element& element : elements) {
    if (annotated != nullptr) element.annotation = annotated;
    element.constraint = type;
    element.constraint_modification = given;
    if (element.description.empty()) element.description = text;
  }
}

const External* Parser::external() {
  External result{.span = lexer_.span()};
  lexer_.advance();
  if (is(Token::string)) result.language = string();
  if (is(Token::identifier)) {
    if (next_token() != Token::open) {
      result.result = primary();
      expect(Token::equals);
    }
    result.function = identifier();
    Expr call;
    expect(Token::open);
    arguments(call, Token::close);
    result.arguments = call.operands;
  }
  result.span = since(result.span);
  if (is(Token::annotation)) result.annotation = annotation();
  expect(Token::semicolon);
  return arena_.make(result);
}

const Modification* Parser::modification() {
  if (!is(Token::open) && !is(Token::equals) && !is(Token::assign)) return nullptr;
  Modification result = is(Token::open) ? *class_modification() : Modification{.span = lexer_.span()};
  if (take(Token::equals) || take(Token::assign)) {
    result.removes_value = take(Token::break_);
    if (!result.removes_value) result.value = expression();
  }
  result.span = since(result.span);
  return arena_.make(result);
}

const Modification* Parser::class_modification() {
  const auto deeper = descend();
  const SourceSpan first = lexer_.span();
  expect(Token::open);
  std::vector<Argument> list;
  for (bool has_more = !is(Token::close); has_more; has_more = take(Token::comma)) list.push_back(argument());
  if (!take(Token::close)) unexpected("`,` or `)`");
  return arena_.make(Modification{.arguments = stored(list), .span = since(first)});
}

Argument Parser::argument() {
  if (is(Token::break_))
    throw SyntaxError{"unsupported", lexer_.span(), "not supported yet: leaving out inherited elements with `break`"};
  Element element{.span = lexer_.span()};
  element.is_redeclare = take(Token::redeclare);
  Argument result{.is_each = take(Token::each)};
  element.is_final = result.is_final = take(Token::final);
  element.is_replaceable = take(Token::replaceable);
  if (element.is_redeclare || element.is_replaceable) {
    std::vector<Element> elements;
    if (is_at_class()) {
      class_element(elements.emplace_back(element));
    } else {
      components(element, elements, true);
    }
    if (is(Token::constrainedby)) constraint(elements);
    result.name = elements[0].name;
    result.redeclaration = arena_.make(elements[0]);
    return result;
  }
  const List<Reference::Part> parts = reference(false)->parts;
  if (is(Token::open_bracket)) {
    throw SyntaxError{"syntax", lexer_.span(), "one element of an array cannot be modified",
                      "give the whole array, as in `x = {1, 2}`"};
  }
  result.name = parts[0].name;
  result.modification = modification();
  description();
  for (std::size_t at = parts.size(); at-- > 1;) {
    const Argument inner{parts[at].name, false, std::exchange(result.is_final, false), result.modification};
    result.modification =
        arena_.make(Modification{.arguments = {arena_.make(inner), 1}, .span = since(parts[at].name.span)});
  }
  return result;
}

const Modification* Parser::annotation() {
  static const Modification nothing;
  lexer_.advance();
  expect(Token::open);
  std::vector<Argument> list;
  do {
    const auto is_among = [&](const auto& names) { return std::ranges::count(names, lexer_.text()) > 0; };
    if (is(Token::identifier) &&
        (is_among(kept_annotations) || (annotations_ == Annotations::for_pages && is_among(shown_annotations)))) {
      list.push_back(argument());
    } else {
      lexer_.skip_argument();
    }
  } while (take(Token::comma));
  expect(Token::close);
  return list.empty() ? &nothing : arena_.make(Modification{stored(list)});
}

std::string_view Parser::comment(const Modification** annotated) {
  const std::string_view text = description();
  const Modification* given = is(Token::annotation) ? annotation() : nullptr;
  if (annotated != nullptr) *annotated = given;
  return text;
}

}  // namespace couplet::modelica::syntax
