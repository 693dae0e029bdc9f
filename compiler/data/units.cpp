#include "compiler/data/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <utility>

#include "compiler/support/suggest.h"

namespace couplet::data {
namespace {

struct NamedUnit {
  std::string_view symbol;
  Unit unit;
};

constexpr std::array<std::string_view, 7> base_symbols{"kg", "m", "s", "A", "K", "mol", "cd"};

/// The first entries of `named_units` are those that messages show by name.
constexpr std::size_t familiar_units = 10;
constexpr auto named_units = std::to_array<NamedUnit>({
    {"N", {{1, 1, -2}}},
    {"Pa", {{1, -1, -2}}},
    {"W", {{1, 2, -3}}},
    {"V", {{1, 2, -3, -1}}},
    {"Ohm", {{1, 2, -3, -2}}},
    {"S", {{-1, -2, 3, 2}}},
    {"F", {{-1, -2, 4, 2}}},
    {"H", {{1, 2, -2, -2}}},
    {"Wb", {{1, 2, -2, -1}}},
    {"N.m", {{1, 2, -2}}},
    {"J", {{1, 2, -2}}},
    {"\u03A9", {{1, 2, -3, -2}}},
    {"\u2126", {{1, 2, -3, -2}}},
    {"C", {{0, 0, 1, 1}}},
    {"T", {{1, 0, -2, -1}}},
    {"Hz", {.exponents = {0, 0, -1}, .cycles = 1}},
    {"g", {{1}, 1e-3}},
    {"m", {{0, 1}}},
    {"s", {{0, 0, 1}}},
    {"A", {{0, 0, 0, 1}}},
    {"K", {{0, 0, 0, 0, 1}}},
    {"degC", {{0, 0, 0, 0, 1}}},
    {"\u00B0C", {{0, 0, 0, 0, 1}}},
    {"mol", {{0, 0, 0, 0, 0, 1}}},
    {"cd", {{0, 0, 0, 0, 0, 0, 1}}},
    {"rad", {.radians = 1}},
    {"sr", {}},
    {"deg", {{}, std::numbers::pi / 180}},
    {"rev", {{}, 2 * std::numbers::pi}},
    {"rpm", {{0, 0, -1}, std::numbers::pi / 30}},
    {"min", {{0, 0, 1}, 60}},
    {"h", {{0, 0, 1}, 3600}},
    {"l", {{0, 3}, 1e-3}},
    {"L", {{0, 3}, 1e-3}},
    {"bar", {{1, -1, -2}, 1e5}},
});

constexpr auto prefixes = std::to_array<std::pair<std::string_view, double>>({
    {"", 1},
    {"T", 1e12},
    {"G", 1e9},
    {"M", 1e6},
    {"k", 1e3},
    {"h", 1e2},
    {"d", 1e-1},
    {"c", 1e-2},
    {"m", 1e-3},
    {"u", 1e-6},
    {"\u03BC", 1e-6},
    {"\u00B5", 1e-6},
    {"n", 1e-9},
    {"p", 1e-12},
    {"f", 1e-15},
});

/// What people write above a column, in any letter case, and a model would not.
constexpr auto loose_units = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"Nm", "N.m"},
    {"N m", "N.m"},
    {"N\u00B7m", "N.m"},
    {"rpm", "rpm"},
    {"\u00B0", "deg"},
    {"deg", "deg"},
    {"degrees", "deg"},
    {"degC", "degC"},
    {"deg C", "degC"},
    {"\u00B0C", "degC"},
    {"ohm", "Ohm"},
    {"volts", "V"},
    {"amps", "A"},
    {"bar", "bar"},
    {"m/s\u00B2", "m/s2"},
});
constexpr double kelvin_at_zero_celsius = 273.15;

std::optional<Unit> unit_of_symbol(std::string_view symbol) {
  for (const auto& [prefix, scale] : prefixes) {
    if (!symbol.starts_with(prefix)) continue;
    const auto* found = std::ranges::find(named_units, symbol.substr(prefix.size()), &NamedUnit::symbol);
    if (found != named_units.end()) return found->unit.times({{}, scale});
  }
  return std::nullopt;
}

/// Takes a unit off the front of `rest`, up to its end or a closing bracket.
std::optional<Unit> take_product(std::string_view& rest, int depth) {
  Unit product;
  for (double direction = 1; depth < 8 && !rest.empty(); rest.remove_prefix(1)) {
    std::optional<Unit> factor = Unit{};
    if (rest[0] == '(') {
      rest.remove_prefix(1);
      factor = take_product(rest, depth + 1);
      if (!rest.starts_with(')')) return std::nullopt;
      rest.remove_prefix(1);
    } else if (rest[0] == '1') {
      rest.remove_prefix(1);
    } else {
      const std::string_view symbol = rest.substr(0, rest.find_first_of("0123456789+-./()*^"));
      factor = unit_of_symbol(symbol);
      rest.remove_prefix(symbol.size());
    }
    if (!factor) return std::nullopt;
    if (rest.starts_with('^') || rest.starts_with('+')) rest.remove_prefix(1);
    int exponent = 1;
    rest.remove_prefix(std::from_chars(rest.data(), rest.data() + rest.size(), exponent).ptr - rest.data());
    product = product.times(*factor, direction * exponent);
    if (rest.empty() || rest[0] == ')') return product;
    // People mean `J/kg.K` both ways, so it is best left unread.
    const bool multiplies = (rest[0] == '.' || rest[0] == '*') && direction > 0;
    if (!multiplies && rest[0] != '/') return std::nullopt;
    direction = multiplies ? 1 : -1;
  }
  return std::nullopt;
}

}  // namespace

Unit Unit::times(const Unit& other, double exponent) const {
  Unit product{exponents, scale * std::pow(other.scale, exponent), radians + (exponent * other.radians),
               cycles + (exponent * other.cycles)};
  for (std::size_t base = 0; base < exponents.size(); ++base)
    product.exponents[base] += exponent * other.exponents[base];
  return product;
}

bool Unit::matches(const Unit& other) const {
  if (zero != Zero::none && other.zero != Zero::none && zero != other.zero) return false;
  if ((radians - other.radians) * (cycles - other.cycles) < 0) return false;
  constexpr double tolerance = 1e-9;
  return std::abs(scale - other.scale) <= tolerance * scale &&
         std::ranges::equal(exponents, other.exponents,
                            [](double a, double b) { return std::abs(a - b) <= tolerance; });
}

std::string Unit::text() const {
  if (radians + cycles == 1 && radians * cycles == 0 && matches({{0, 0, -1}})) return radians == 1 ? "rad/s" : "Hz";
  for (std::size_t at = 0; at < familiar_units; ++at) {
    if (matches(named_units[at].unit)) return std::string(named_units[at].symbol);
  }
  std::string above = std::abs(scale - 1) > 1e-9 ? fmt::format("{:g}", scale) : "";
  std::string below;
  for (std::size_t base = 0; base < exponents.size(); ++base) {
    if (exponents[base] == 0) continue;
    std::string& side = exponents[base] > 0 ? above : below;
    const double power = std::abs(exponents[base]);
    side += fmt::format("{}{}{}", side.empty() ? "" : ".", base_symbols[base],
                        power == 1 ? "" : fmt::format("{:g}", power));
  }
  if (above.empty()) above = "1";
  if (below.empty()) return above;
  return below.find('.') == std::string::npos ? above + "/" + below : above + "/(" + below + ")";
}

std::optional<Unit> parse_unit(std::string_view text) {
  const Unit::Zero zero = text == "K"                           ? Unit::Zero::absolute
                          : text == "degC" || text == "\u00B0C" ? Unit::Zero::celsius
                                                                : Unit::Zero::none;
  std::optional<Unit> unit = take_product(text, 0);
  if (unit) unit->zero = zero;
  return text.empty() ? unit : std::nullopt;
}

std::optional<Conversion> conversion(std::string_view from, std::string_view to) {
  const auto parse_loosely = [](std::string_view text) {
    for (const auto& [loose, exact] : loose_units) {
      if (equal_but_for_case(text, loose) && !parse_unit(text)) return parse_unit(exact);
    }
    return text == "%" ? Unit{.scale = 0.01} : parse_unit(text);
  };
  std::optional<Unit> source = parse_loosely(from);
  const std::optional<Unit> target = parse_loosely(to);
  if (source && target) {
    const auto zero_of = [](const Unit& unit) { return unit.zero == Unit::Zero::celsius ? kelvin_at_zero_celsius : 0; };
    const Conversion found{source->scale / target->scale, (zero_of(*source) - zero_of(*target)) / target->scale};
    source->scale = target->scale;
    source->zero = Unit::Zero::none;
    if (source->matches(*target)) return found;
  }
  return equal_but_for_case(from, to) ? std::optional(Conversion()) : std::nullopt;
}

}  // namespace couplet::data
