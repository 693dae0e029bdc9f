#include "compiler/dyad/syntax/foreign_hints.h"

#include <algorithm>
#include <array>
#include <span>

namespace couplet::syntax::foreign_hints {
namespace {

struct Habit {
  std::string_view spellings;  ///< Separated by spaces.
  std::string_view advice;
};

constexpr auto signs = std::to_array<Habit>({
    {"&& & ∧", "write `and`"},
    {"|| | ∨", "write `or`"},
    {"¬", "write `not`"},
    {"**", "write `^` for a power"},
    {"² ³", "write a power with `^`, as in `x^2`"},
    {"<> ~= ≠", "write `!=`"},
    {"≤ =<", "write `<=`"},
    {"≥", "write `>=`"},
    {"=>", "write `>=` to compare, or `=` to give a value"},
    {"->", "join connectors with `connect(a, b)`"},
    {":= ~", "write `=`; an equation holds at all times and has no direction"},
    {"+= -= *= /=", "an equation does not update a variable: write its rate, as in `der(x) = 1`, or use a new name"},
    {"..", "write a range as `1:n`"},
    {"'", "write strings in double quotes, a derivative as `der(x)` and a transpose as `transpose(A)`"},
    {"“ ” „ ‘ ’ « » `", "write straight double quotes: \"text\""},
    {"− – — ‐ ‑", "write the keyboard's `-`"},
    {"× · ⋅ ∗", "write `*`"},
    {"÷ ∕", "write `/`, or `div(a, b)` for a whole quotient"},
    {"√", "write `sqrt(x)`"},
    {"∈", "write `in`"},
    {"°", "angles are in radians, as in `deg2rad(30)`, and temperatures in kelvin"},
    {"\\", "a statement goes on after an operator or inside brackets, with no `\\`"},
    {"}", "remove it, or look for a missing `{` in the metadata before it"},
    {"（ ） ， ： ； ＝ \u037E", "write the keyboard's plain form of this character"},
});

constexpr auto definitions = std::to_array<Habit>({
    {"model block class", "write `component`"},
    {"record", "write `struct`"},
    {"def func", "write `function name(x::Real)::Real`, then `return` and a value, then `end`"},
    {"package module within", "remove it: each folder of a library is a namespace"},
    {"from", "write `using Library: Name`"},
    {"include", "remove it: the files of a folder see each other when you give the folder as the path"},
    {"end", "remove it, or look above for an `end` too many"},
    {"parameter variable relations extends", "this belongs between `component Name` and its `end`"},
    {"const constant", "declare it in a component, as `final parameter name::Real = 1`"},
});

constexpr auto declarations = std::to_array<Habit>({
    {"constant const", "write `final parameter name::Real = 1`"},
    {"var let state variables", "write `variable name::Real`, one to a line"},
    {"param parameters", "write `parameter name::Real = 1`, one to a line"},
    {"input", "declare an input as a connector: `u = RealInput()`"},
    {"output", "declare an output as a connector: `y = RealOutput()`"},
    {"flow potential stream", "such a field belongs in a `connector`"},
    {"protected public private", "remove it: all members are visible"},
    {"inner", "remove `inner`: an `outer` finds the model's one instance of its type"},
    {"replaceable", "write `name::Interface = Part()`"},
    {"annotation", "remove it, or write it as JSON after `metadata`"},
    {"algorithm", "write equations after `relations`, or put the steps in a `function`"},
    {"import using", "move it above the definition"},
});

constexpr auto relations = std::to_array<Habit>({
    {"elif elsif", "write `elseif`"},
    {"endif endfor endwhen", "write `end`"},
    {"loop do begin", "remove it: the body follows directly, up to `end`"},
    {"while", "the number of equations is fixed: write `for i in 1:n`"},
    {"equation equations relations", "remove it: one `relations` section holds all equations"},
    {"annotation", "remove it, or write it as JSON after `metadata`"},
    {"algorithm return", "write equations here, or put the steps in a `function`"},
    {"pass", "remove it: a block may be empty"},
    {"connect", "write `connect(a, b)`"},
    {"assert", "write `assert(condition, \"text\")`"},
});

constexpr auto values = std::to_array<Habit>({
    {"t", "did you mean `time`?"},
    {"e E", "for Euler's number write `exp(x)` or `ℯ`; otherwise declare it"},
    {"g", "declare it, as in `parameter g::Acceleration = 9.81`"},
});

constexpr auto functions = std::to_array<Habit>({
    {"ln", "write `log`, which is the natural logarithm"},
    {"pow power", "write a power with `^`, as in `x^2`"},
    {"fabs", "write `abs`"},
    {"sgn signum", "write `sign`"},
    {"diff ddt derivative", "write `der(x)`"},
    {"integral integrate", "declare the integral as a variable `y`, and write `der(y) = x`"},
    {"heaviside", "write `ifelse(x > 0, 1, 0)`"},
    {"interp interp1", "write `interpolate(x, xs, ys)`"},
});

std::string_view find(std::span<const Habit> foreign_hints, std::string_view text) {
  for (const Habit& hint : foreign_hints) {
    for (std::string_view rest = hint.spellings; !rest.empty();) {
      const std::string_view spelling = rest.substr(0, rest.find(' '));
      if (spelling == text) {
        return hint.advice;
      }
      rest.remove_prefix(std::min(rest.size(), spelling.size() + 1));
    }
  }
  return {};
}

}  // namespace

std::string_view for_sign(std::string_view sign) { return find(signs, sign); }
std::string_view for_definition(std::string_view word) { return find(definitions, word); }
std::string_view for_declaration(std::string_view word) { return find(declarations, word); }
std::string_view for_relation(std::string_view word) { return find(relations, word); }
std::string_view for_value(std::string_view name) { return find(values, name); }
std::string_view for_function(std::string_view name) { return find(functions, name); }

}  // namespace couplet::syntax::foreign_hints
