// The part of `Interpreter` that chooses among the methods of a function.
//
// A value tells less than Julia's type: 2 may be an `Int` or a `Float64`. So a type may "maybe" fit. That is enough
// for the only method that could apply, since Julia would otherwise have thrown. Among several, the choice must be
// sure.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/dyad/julia/base.h"

namespace couplet::julia {
namespace {

enum class Family : std::uint8_t {
  number,
  fraction,
  integer,
  boolean,
  array,
  vector,
  matrix,
  string,
  symbol,
  character,
  tuple,
  named_tuple,
  function,
  nothing
};

struct StandardType {
  std::string_view name;
  Family family;
  std::size_t depth;    ///< Below `Any`.
  bool is_sure = true;  ///< That a value of the family has this type.
};

constexpr auto standard_types = std::to_array<StandardType>({
    {"Number", Family::number, 1},
    {"Real", Family::number, 2},
    {"Num", Family::number, 3, false},
    {"AbstractFloat", Family::fraction, 3},
    {"Float64", Family::fraction, 4},
    {"Integer", Family::integer, 3, false},
    {"Int", Family::integer, 4, false},
    {"Int64", Family::integer, 4, false},
    {"Bool", Family::boolean, 4},
    {"AbstractArray", Family::array, 1},
    {"Array", Family::array, 2, false},
    {"AbstractVector", Family::vector, 2},
    {"Vector", Family::vector, 3, false},
    {"SVector", Family::vector, 3, false},
    {"AbstractRange", Family::vector, 3, false},
    {"AbstractMatrix", Family::matrix, 2},
    {"Matrix", Family::matrix, 3, false},
    {"SMatrix", Family::matrix, 3, false},
    {"AbstractString", Family::string, 1},
    {"String", Family::string, 2, false},
    {"Symbol", Family::symbol, 1},
    {"Char", Family::character, 2},
    {"Tuple", Family::tuple, 1},
    {"NTuple", Family::tuple, 2, false},
    {"NamedTuple", Family::named_tuple, 1},
    {"Function", Family::function, 1},
    {"Type", Family::function, 1, false},
    {"Nothing", Family::nothing, 1},
});

/// Of a type that may be more specific than any other.
constexpr std::size_t unknown_depth = SIZE_MAX;

const Form* type_at(const Method& method, std::size_t position) {
  return method.positional[std::min(position, method.positional.size() - 1)].type;
}

}  // namespace

Interpreter::Match Interpreter::match_own_type(const Value& value, const Binding& type) {
  const RecordType* own = type_of(value);
  std::vector<const Binding*> lineage;
  for (const Binding* at = own != nullptr ? own->structure : nullptr;
       at != nullptr && lineage.size() < limits::instance_depth;) {
    lineage.push_back(at);
    const Form* above = entity_of(*at).supertype;
    at = above != nullptr ? at->owner->package->find(*at->owner, type_name(*above)) : nullptr;
  }
  const auto found = std::ranges::find(lineage, &type);
  return {found != lineage.end() ? Fit::yes : Fit::no, static_cast<std::size_t>(lineage.end() - found)};
}

Interpreter::Match Interpreter::match(const Value& value, const Form* type, const Method& method) {
  if (type == nullptr || type->is(Head::name, "Any")) return {Fit::yes, 0};
  const std::string& name = type_name(*type);
  if (const Form* variable = method.type_variable(name)) {
    const Form* bound = variable->head == Head::comparison ? &variable->parts.back() : nullptr;
    const Match within = match(value, bound, Method{method.module});
    // Two arguments of one `T` must also have the same type.
    const auto is_same = [&](const Parameter& other) { return other.type != nullptr && other.type->text == name; };
    return std::ranges::count_if(method.positional, is_same) > 1
               ? Match{std::min(within.fit, Fit::maybe), unknown_depth}
               : within;
  }
  const std::span<const Form> parameters =
      type->head == Head::curly ? std::span(type->parts).subspan(1) : std::span<const Form>{};
  if (name == "Union") {
    Fit best = Fit::no;
    for (const Form& member : parameters) best = std::max(best, match(value, &member, method).fit);
    return {best, unknown_depth};
  }
  const auto is_free = [&](const Form& parameter) {
    return method.type_variable(parameter.text) != nullptr && method.type_variable(parameter.text)->head == Head::name;
  };
  const Fit most =
      std::ranges::all_of(parameters, is_free) && (name != "Tuple" || parameters.empty()) ? Fit::yes : Fit::maybe;
  const Binding* declared = method.module->package->find(*method.module, name);
  if (declared != nullptr && (declared->is(Item::Kind::structure) || declared->is(Item::Kind::abstract_type))) {
    const Match found = match_own_type(value, *declared);
    return {std::min(found.fit, most), found.depth + (most == Fit::maybe ? 1 : 0)};
  }
  const auto* standard = std::ranges::find(standard_types, name, &StandardType::name);
  const RecordType* own = type_of(value);
  const bool is_struct = own != nullptr && own->structure != nullptr;
  if (declared != nullptr || standard == standard_types.end()) {
    const bool is_dyads = own == nullptr && value.kind == Kind::record && value.record->type->name == name;
    return is_dyads ? Match{Fit::yes, 1} : Match{Fit::maybe, unknown_depth};
  }
  const bool is_fraction =
      value.is_constant() && (value.number != std::floor(value.number) || std::isinf(value.number));
  const auto is_text_of = [&](TextType wanted) { return value.kind == Kind::string && text_type(value) == wanted; };
  bool fits = false;
  bool is_sure = standard->is_sure && most == Fit::yes;
  switch (standard->family) {
    case Family::number: fits = value.is_scalar(); break;
    case Family::fraction:
      fits = value.is_scalar();
      is_sure = is_fraction;
      break;
    case Family::integer: fits = value.is_scalar() && !is_fraction; break;
    case Family::boolean: fits = value.kind == Kind::boolean; break;
    case Family::array: fits = value.kind == Kind::array; break;
    case Family::vector: fits = value.shape().rank == 1; break;
    case Family::matrix: fits = value.shape().rank == 2; break;
    case Family::string: fits = is_text_of(TextType::string); break;
    case Family::symbol: fits = is_text_of(TextType::symbol); break;
    case Family::character: fits = is_text_of(TextType::character); break;
    case Family::tuple: fits = value.kind == Kind::tuple; break;
    case Family::named_tuple: fits = own != nullptr && !is_struct && own->name == "NamedTuple"; break;
    case Family::function: fits = value.kind == Kind::function || (own != nullptr && own->function.is_known()); break;
    case Family::nothing: fits = is_nothing(value); break;
  }
  // A struct may descend from one of Julia's own types.
  if (is_struct && standard->family != Family::nothing) {
    const Binding* top = own->structure;
    for (std::size_t steps = 0; steps < limits::instance_depth && entity_of(*top).supertype != nullptr; ++steps) {
      top = top->owner->package->find(*top->owner, type_name(*entity_of(*top).supertype));
      if (top == nullptr) return {Fit::maybe, unknown_depth};
    }
  }
  return {!fits ? Fit::no : is_sure ? Fit::yes : Fit::maybe, standard->depth + (most == Fit::maybe ? 1 : 0)};
}

const Method* Interpreter::dispatch(const Binding& binding, const Arguments& arguments) {
  struct Candidate {
    const Method* method;
    std::vector<Match> matches;
    [[nodiscard]] bool is_sure() const {
      return std::ranges::all_of(matches, [](const Match& each) { return each.fit == Fit::yes; });
    }
  };
  const std::size_t count = arguments.positional.size();
  const auto have_same_types = [&](const Method& a, const Method& b) {
    const auto text = [&](const Form* type) { return type != nullptr ? workspace.files().text(type->span) : "Any"; };
    for (std::size_t at = 0; at < count; ++at) {
      if (text(type_at(a, at)) != text(type_at(b, at))) return false;
    }
    return a.has_rest() == b.has_rest() && a.type_variables.empty() && b.type_variables.empty();
  };
  std::vector<Candidate> candidates;
  std::vector<const Method*> longer;  // those that fit so far, but need more arguments
  for (const Method& method : entity_of(binding).methods) {
    builder.report.spend(1 + count + candidates.size(), arguments.span);
    if (count > method.positional.size() && !method.has_rest()) continue;
    Candidate candidate{&method};
    for (std::size_t at = 0; at < count; ++at)
      candidate.matches.push_back(match(arguments.positional[at], type_at(method, at), method));
    if (std::ranges::any_of(candidate.matches, [](const Match& each) { return each.fit == Fit::no; })) continue;
    if (count < method.least_arguments()) {
      longer.push_back(&method);
      continue;
    }
    // A later definition for the same types replaces the earlier one.
    std::erase_if(candidates, [&](const Candidate& earlier) { return have_same_types(*earlier.method, method); });
    candidates.push_back(std::move(candidate));
  }
  const bool has_foreign_method = binding.extends_foreign && find_base(binding.name) != nullptr;
  if (candidates.empty() && has_foreign_method) return nullptr;
  if (candidates.empty()) fail_no_method(binding.name, arguments);
  const auto beats = [&](const Candidate& winner, const Candidate& other) {
    bool is_narrower = other.method->has_rest() && !winner.method->has_rest();
    for (std::size_t at = 0; at < count; ++at) {
      const std::size_t own = winner.matches[at].depth;
      const std::size_t theirs = other.matches[at].depth;
      if (theirs == unknown_depth || theirs > own || (own == unknown_depth && theirs > 0)) return false;
      is_narrower = is_narrower || theirs < own;
    }
    return is_narrower;
  };
  for (const Candidate& candidate : candidates) {
    const auto is_beaten = [&](const Candidate& other) {
      return &other == &candidate || (candidate.is_sure() && beats(candidate, other));
    };
    if (!std::ranges::all_of(candidates, is_beaten) || (binding.extends_foreign && !candidate.is_sure())) continue;
    // Julia fills in the defaults and chooses again, so another method may take the call over.
    const Method& method = *candidate.method;
    const auto may_take_over = [&](const Method* other) {
      return other->least_arguments() <= method.positional.size();
    };
    if (count < method.positional.size() && std::ranges::any_of(longer, may_take_over)) break;
    return &method;
  }
  refuse({candidates.back().method->span,
          fmt::format("a choice among the methods of `{}` that needs Julia's exact types", binding.name)});
}

void Interpreter::fail_no_method(std::string_view name, const Arguments& arguments) {
  std::string given;
  for (const Value& value : arguments.positional)
    given += fmt::format("{}{}", given.empty() ? "" : ", ", describe(value));
  for (const auto& [keyword, value] : arguments.keywords)
    given += fmt::format("{}`{}`", given.empty() ? "" : ", ", keyword);
  builder.report.fail_unresolved(
      {arguments.span,
       fmt::format("no method of the Julia function `{}` takes {}", name, given.empty() ? "no arguments" : given), "",
       "wrong-arguments"});
}

}  // namespace couplet::julia
