// The expected values are from Julia's manual, IEEE 754, or exact arithmetic on the doubles given. Those of
// `erf` and `erfc` are from Python's math module.

#include <cmath>
#include <numbers>
#include <vector>

#include "tests/cli/project.h"

namespace couplet::harness {
namespace {

using std::numbers::pi;

struct Edge {
  std::string function;
  Words arguments;
  double expected;
  bool state_keeps_sign = true;  ///< Of a result that is 0.
};

std::vector<Edge> edges() {
  std::vector<Edge> all{
      {"abs", {"-0.0"}, 0},
      {"abs2", {"-3"}, 9},
      {"cbrt", {"-8"}, -2},
      {"hypot", {"3e200", "4e200"}, std::hypot(3e200, 4e200)},
      {"hypot", {"1e-200", "0"}, 1e-200},
      {"exp", {"-800"}, 0},
      {"exp2", {"-3"}, 0.125},
      {"exp10", {"15"}, 1e15},
      {"expm1", {"1e-20"}, 1e-20},
      {"log", {"1"}, 0},
      {"log", {"4", "2"}, 0.5},
      {"log2", {"536870912"}, 29},
      {"log10", {"1000"}, 3},
      {"log10", {"1e-15"}, -15},
      {"log1p", {"1e-20"}, 1e-20},
      {"erf", {"-0.0"}, -0.0},
      {"erf", {"1e-20"}, 1.1283791670955125e-20},
      {"erf", {"0.5"}, 0.5204998778130465},
      {"erf", {"-7"}, -1},
      {"erfc", {"0"}, 1},
      {"erfc", {"-7"}, 2},
      {"erfc", {"10"}, 2.088487583762545e-45},
      {"erfc", {"28"}, 0},
      {"cos", {"0"}, 1},
      {"sec", {"0"}, 1},
      {"csc", {"1.5707963267948966"}, 1},
      {"cot", {"1e-20"}, 1e20},
      {"sind", {"30"}, 0.5},
      {"sind", {"180"}, 0},
      {"sind", {"-180"}, -0.0},
      {"sind", {"360000000000270"}, -1},
      {"cosd", {"60"}, 0.5},
      {"cosd", {"90"}, 0},
      {"cosd", {"-270"}, 0},
      {"tand", {"45"}, 1},
      {"tand", {"180"}, -0.0},
      {"sinpi", {"1"}, 0},
      {"sinpi", {"-1"}, -0.0},
      {"cospi", {"0.5"}, 0},
      {"cospi", {"1e20"}, 1},
      {"sinc", {"0"}, 1},
      {"sinc", {"2"}, 0},
      {"asin", {"1"}, pi / 2},
      {"acos", {"-1"}, pi},
      {"asec", {"1"}, 0},
      {"acsc", {"-1"}, -pi / 2},
      {"acot", {"1"}, pi / 4},
      {"asind", {"1"}, 90},
      {"acosd", {"-1"}, 180},
      {"atand", {"-0.0", "-1"}, -180},
      {"atan", {"0", "-1"}, pi},
      {"atan", {"-0.0", "-1"}, -pi},
      {"atan2", {"0", "-0.0"}, pi},
      {"atan2", {"0", "0"}, 0},
      {"deg2rad", {"180"}, pi},
      {"rad2deg", {"3.141592653589793"}, 180},
      {"cosh", {"0"}, 1},
      {"tanh", {"800"}, 1},
      {"sech", {"0"}, 1},
      {"csch", {"1e-20"}, 1e20},
      {"coth", {"-800"}, -1},
      {"acosh", {"1"}, 0},
      {"min", {"0", "-0.0"}, -0.0},
      {"min", {"-0.0", "0"}, -0.0},
      {"max", {"0", "-0.0"}, 0},
      {"max", {"-0.0", "0"}, 0},
      {"max", {"-2", "-3"}, -2},
      {"clamp", {"8", "10", "6"}, 6},
      {"clamp", {"5", "10", "6"}, 10},
      {"clamp", {"-0.0", "0", "1"}, -0.0, false},
      {"sign", {"-1e-300"}, -1},
      {"sign", {"-0.0"}, -0.0, false},
      {"copysign", {"2", "-0.0"}, -2},
      {"copysign", {"-2", "0"}, 2},
      {"copysign", {"0", "-1"}, -0.0},
      {"floor", {"-1e-300"}, -1},
      {"ceil", {"-0.5"}, -0.0},
      {"trunc", {"-0.5"}, -0.0},
      {"trunc", {"-1.5"}, -1},
      {"round", {"0.5"}, 0},
      {"round", {"-0.5"}, -0.0},
      {"round", {"2.5"}, 2},
      {"round", {"-3.5"}, -4},
      {"round", {"0.49999999999999994"}, 0},
      {"round", {"4503599627370497"}, 4503599627370497},
      {"fld", {"6", "0.1"}, 59},
      {"fld", {"3", "0.3"}, 10},
      {"cld", {"3", "0.3"}, 11},
      {"fld", {"-7", "2"}, -4},
      {"div", {"-6", "0.1"}, -59},
      {"div", {"-1", "3"}, -0.0},
      {"mod", {"1.7", "0.1"}, std::fmod(1.7, 0.1)},
      {"mod", {"-1e-20", "1"}, 1},
      {"mod", {"7", "-2"}, -1},
      {"mod", {"1e20", "3"}, 1},
      {"mod", {"-6", "3"}, 0, false},
      {"mod", {"6", "-3"}, -0.0, false},
      {"rem", {"-1.7", "0.1"}, std::fmod(-1.7, 0.1)},
      {"rem", {"7", "-2"}, 1},
      {"rem", {"-6", "3"}, -0.0, false},
      {"mod2pi", {"-3.141592653589793"}, pi},
      {"iseven", {"-4"}, 1},
      {"isodd", {"-3"}, 1},
      {"iszero", {"-0.0"}, 1},
  };
  for (const char* odd :
       {"sqrt", "cbrt", "expm1", "log1p", "sin",     "tan",     "sind",  "tand", "sinpi", "asin", "atan",
        "sinh", "tanh", "asinh", "atanh", "deg2rad", "rad2deg", "floor", "ceil", "trunc", "round"}) {
    all.push_back({odd, {"-0.0"}, -0.0});
  }
  return all;
}

/// The call as `value`, with `side` to show the sign of a 0, for each kind of argument.
std::string model_of(const Edge& edge, const std::string& name) {
  std::string text = "component " + name + "\n";
  Words calls(4);
  std::string rates;
  for (std::size_t k = 0; k < edge.arguments.size(); ++k) {
    const std::string& number = edge.arguments[k];
    const std::string index = std::to_string(k);
    const bool is_negative = number[0] == '-';
    text.append("parameter p").append(index).append("::Real = ").append(number);
    text.append("\nvariable v").append(index).append("::Real = ").append(number);
    text.append("\nvariable s").append(index).append("::Real = initial ").append(number.substr(is_negative ? 1 : 0));
    text += '\n';
    rates.append("der(s").append(index).append(") = 0\n");
    const Words forms{number, 'p' + index, 'v' + index, (is_negative ? "-s" : "s") + index};
    for (std::size_t kind = 0; kind < forms.size(); ++kind)
      calls[kind] += (k == 0 ? edge.function + '(' : ", ") + forms[kind];
  }
  std::string values;
  std::string sides;
  for (const std::string& call : calls) {
    values += (values.empty() ? "" : ", ") + call + ')';
    sides += (sides.empty() ? "atan(" : ", atan(") + call + "), -1)";
  }
  return text + "variable value::Real[4] = [" + values + "]\nvariable side::Real[4] = [" + sides + "]\nrelations\n" +
         rates + "end\n";
}

TEST_CASE("a built-in gives Julia's result for a literal, a parameter, a constant variable and a state") {
  const std::vector<Edge> all = edges();
  std::string parts;
  std::string whole = "component All\n";
  for (std::size_t k = 0; k < all.size(); ++k) {
    const std::string index = std::to_string(k);
    parts += model_of(all[k], 'E' + index);
    whole.append("e").append(index).append(" = E").append(index).append("()\n");
  }
  const Project project;
  project.write("edges.dyad", parts + whole + "end\n");
  const Table table = project.table({"simulate", "edges.dyad", "All", "--times=1", "--var=*"});
  for (std::size_t k = 0; k < all.size(); ++k) {
    const Edge& edge = all[k];
    for (int kind = 1; kind <= 4; ++kind) {
      INFO(edge.function, " of ", edge.arguments[0], ", kind ", kind);
      const auto at = [&](const char* name) {
        return table.column('e' + std::to_string(k) + name + std::to_string(kind) + ']').back();
      };
      CHECK(at(".value[") == edge.expected);
      const bool keeps_sign = kind < 3 || (kind == 4 && edge.state_keeps_sign);
      if (keeps_sign) CHECK(std::signbit(at(".side[")) == std::signbit(edge.expected));
    }
  }
}

}  // namespace
}  // namespace couplet::harness
