#include "tools/sweep/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <random>

#include "compiler/support/counted.h"
#include "tools/api/free_parameters.h"
#include "tools/api/usage_error.h"
#include "tools/common/text.h"

namespace couplet::sweep {
namespace {

using Column = std::vector<std::string>;

/// A text that stands for values, and all that comes before it on the command line.
struct Values {
  std::string flag;
  std::string expression;
};

[[noreturn]] void refuse(const Values& varied, std::string_view need) {
  throw UsageError(fmt::format("{}{} needs {}", varied.flag, varied.expression, need));
}

/// The pieces between the separators that stand outside all brackets and quotes.
Column pieces_of(std::string_view text, char separator) {
  Column pieces(1);
  int depth = 0;
  bool is_quoted = false;
  for (const char c : text) {
    is_quoted = is_quoted != (c == '"');
    if (!is_quoted && (c == '(' || c == '[')) ++depth;
    if (!is_quoted && (c == ')' || c == ']')) --depth;
    if (c == separator && depth == 0 && !is_quoted) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  for (std::string& piece : pieces) piece = trimmed(piece);
  return pieces;
}

std::optional<std::vector<double>> numbers_in(std::string_view text, char separator) {
  std::vector<double> numbers;
  for (const std::string_view piece : split(text, separator)) {
    const std::optional<double> number = finite_number(piece);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

/// Empty unless the text is a call of that function.
std::vector<double> arguments_of(const Values& varied, std::string_view function, std::size_t count) {
  const std::string_view text = varied.expression;
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos || trimmed(text.substr(0, open)) != function) return {};
  const auto numbers = numbers_in(text.substr(open + 1, text.size() - open - 2), ',');
  if (!text.ends_with(')') || !numbers || numbers->size() != count) refuse(varied, counted(count, "plain number"));
  return *numbers;
}

/// Rounds to 15 digits of `size`, so that three steps of 0.1 make 0.3.
std::string without_noise(double value, double size) {
  if (std::abs(value) <= 1e-15 * size) return "0";
  const int lost = static_cast<int>(std::floor(std::log10(size)) - std::floor(std::log10(std::abs(value))));
  return fmt::format("{:.{}g}", value, std::clamp(15 - lost, 1, 15));
}

template <class Value>
Column column_of(const Values& varied, double count, double least, Value value) {
  if (count != std::floor(count) || count < least || count > most_cases) {
    refuse(varied, fmt::format("to make from {} to {} values", least, most_cases));
  }
  Column column(static_cast<std::size_t>(count));
  for (std::size_t k = 0; k < column.size(); ++k) column[k] = value(static_cast<double>(k));
  return column;
}

Column stepped(const Values& varied) {
  const auto numbers = numbers_in(varied.expression, ':');
  if (!numbers || numbers->size() > 3) refuse(varied, "plain numbers, as in FIRST:STEP:LAST");
  const double first = numbers->front();
  const double last = numbers->back();
  const double step = numbers->size() == 3 ? (*numbers)[1] : 1;
  if (step == 0 || (last - first) / step < 0) refuse(varied, "a step that leads from the first value to the last");
  return column_of(varied, std::floor((last - first) / step * (1 + 1e-12)) + 1, 1, [&](double k) {
    return without_noise(first + k * step, std::max(std::abs(first), std::abs(k * step)));
  });
}

Column grid_of(const Values& varied) {
  if (const auto span = arguments_of(varied, "linspace", 3); !span.empty()) {
    return column_of(varied, span[2], 2, [&](double k) {
      const double part = k / (span[2] - 1);
      return without_noise(std::lerp(span[0], span[1], part), std::lerp(std::abs(span[0]), std::abs(span[1]), part));
    });
  }
  if (const auto span = arguments_of(varied, "geomspace", 3); !span.empty()) {
    if (span[0] == 0 || span[1] / span[0] <= 0) refuse(varied, "two ends of one sign");
    return column_of(varied, span[2], 2, [&](double k) {
      return fmt::format("{:.14g}", span[0] * std::pow(span[1] / span[0], k / (span[2] - 1)));
    });
  }
  Column list = pieces_of(varied.expression, ',');
  if (list.size() == 1 && pieces_of(list[0], ':').size() > 1) return stepped(varied);
  if (std::ranges::any_of(list, &std::string::empty)) refuse(varied, "a value between each two commas");
  return list;
}

/// The C++ standard fixes a random engine's numbers but not those of its distributions. These are written out, so that
/// a sweep draws the same values with any compiler.
std::optional<Column> draws_of(const std::string& name, const Values& varied, std::size_t samples, std::uint32_t seed) {
  const std::vector<double> uniform = arguments_of(varied, "uniform", 2);
  const std::vector<double> logarithmic = arguments_of(varied, "loguniform", 2);
  const std::vector<double> normal = arguments_of(varied, "normal", 2);
  if (uniform.empty() && logarithmic.empty() && normal.empty()) return std::nullopt;
  if (samples == 0) refuse(varied, "--samples N");
  if (!logarithmic.empty() && std::min(logarithmic[0], logarithmic[1]) <= 0) refuse(varied, "two ends above 0");
  if (!normal.empty() && normal[1] < 0) refuse(varied, "a standard deviation that is not negative");

  std::vector<std::uint32_t> key{seed};
  for (const unsigned char c : name) key.push_back(c);
  std::seed_seq seeds(key.begin(), key.end());
  std::mt19937_64 engine(seeds);
  const auto unit = [&] { return (static_cast<double>(engine() >> 12) + 0.5) * 0x1p-52; };
  const auto draw = [&] {
    if (!uniform.empty()) return std::lerp(uniform[0], uniform[1], unit());
    if (!logarithmic.empty()) return logarithmic[0] * std::pow(logarithmic[1] / logarithmic[0], unit());
    const double radius = std::sqrt(-2 * std::log(unit()));  // Box and Muller 1958
    return normal[0] + normal[1] * radius * std::cos(2 * std::numbers::pi * unit());
  };
  Column column(samples);
  std::ranges::generate(column, [&] { return fmt::format("{:.12g}", draw()); });
  return column;
}

}  // namespace

Cases::Cases(std::vector<Axis> axes) : axes_(std::move(axes)) {
  for (const Axis& axis : axes_) {
    size_ *= axis.columns.front().size();
    if (size_ > most_cases) {
      throw UsageError(fmt::format("a sweep may have {} cases, and this one has more", most_cases),
                       "each --vary multiplies the cases by the number of its values");
    }
    for (const std::string& name : axis.names) {
      if (std::ranges::any_of(names_, [&](const std::string& other) { return names_overlap(name, other); })) {
        throw UsageError(fmt::format("`{}` is varied twice", name));
      }
      names_.push_back(name);
    }
  }
}

std::vector<std::string> Cases::values(std::size_t number) const {
  std::vector<std::string> values;
  std::size_t stride = size_;
  for (const Axis& axis : axes_) {
    stride /= axis.columns.front().size();
    for (const Column& column : axis.columns) values.push_back(column[number / stride % column.size()]);
  }
  return values;
}

const std::string& Cases::label(std::size_t number) const {
  const std::vector<std::string>& labels = axes_.front().labels;
  return labels[number / (size_ / labels.size())];
}

std::vector<std::string> grid_values(const std::string& flag, const std::string& text) { return grid_of({flag, text}); }

std::vector<Axis> axes_of(std::span<const Override> varied, std::size_t samples, std::uint32_t seed) {
  std::vector<Axis> axes;
  Axis random;
  for (const Override& one : varied) {
    const Values values{fmt::format("--vary {}=", one.name), one.expression};
    if (std::optional<Column> draws = draws_of(one.name, values, samples, seed)) {
      random.names.push_back(one.name);
      random.columns.push_back(std::move(*draws));
    } else {
      axes.push_back({{one.name}, {grid_of(values)}});
    }
  }
  if (!random.names.empty()) {
    axes.push_back(std::move(random));
  } else if (samples > 0) {
    throw UsageError("--samples needs something to draw", "for example: --vary 'k=normal(100,5)'");
  }
  return axes;
}

}  // namespace couplet::sweep
