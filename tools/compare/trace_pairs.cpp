#include "tools/compare/trace_pairs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "compiler/data/timestamps.h"
#include "compiler/support/suggest.h"
#include "tools/common/text.h"
#include "tools/compare/json_result.h"

namespace couplet::compare {
namespace {

using data::Quantity;
using data::TimeTable;

constexpr std::size_t most_named_columns = 8;

/// A table in either format.
class TableSource {
 public:
  TableSource(const SourceFile& file, data::TableFormat format, const SourceFiles& files, Diagnostics& diags)
      : file_(file), format_(std::move(format)), files_(files), diags_(diags) {
    if (!is_json_result(file)) {
      quantities = quantities_in(file, format_, files, diags);
      return;
    }
    json_ = read_json_result(file, diags);
    if (!json_) return;
    quantities.emplace();
    for (const TimeTable::Column& column : json_->columns) quantities->push_back({column.name});
  }

  [[nodiscard]] std::optional<TimeTable> read(std::span<const Quantity> wanted, std::optional<std::int64_t> origin) {
    format_.origin = origin;
    if (!json_) return read_time_table(file_, wanted, format_, files_, diags_);
    std::vector<std::string> headings;
    for (const Quantity& quantity : *quantities) headings.push_back(quantity.name);
    const std::vector<std::optional<std::size_t>> matches = match_names(headings, wanted);
    TimeTable table{.times = json_->times};
    for (std::size_t at = 0; at < matches.size(); ++at) {
      if (matches[at]) table.columns.push_back({*matches[at], wanted[*matches[at]].name, json_->columns[at].values});
    }
    return table;
  }

  std::optional<std::vector<Quantity>> quantities;  ///< Empty after an error.

 private:
  const SourceFile& file_;
  data::TableFormat format_;
  const SourceFiles& files_;
  Diagnostics& diags_;
  std::optional<TimeTable> json_;
};

/// As for the columns of a run, an array's name stands for its elements.
bool is_named(const std::string& name, const std::string& pattern) {
  return matches(pattern, name) || (name.ends_with(']') && matches(pattern, name.substr(0, name.rfind('['))));
}

Trace trace_of(const TimeTable& table, const TimeTable::Column& column) {
  Trace trace;
  for (std::size_t row = 0; row < table.times.size(); ++row) {
    if (std::isnan(column.values[row])) continue;
    trace.times.push_back(table.times[row]);
    trace.values.push_back(column.values[row]);
  }
  return trace;
}

std::string quoted_names(std::span<const std::string> names) {
  return fmt::format(
      "`{}`{}", fmt::join(names.first(std::min(names.size(), most_named_columns)), "`, `"),
      names.size() > most_named_columns ? fmt::format(" and {} more", names.size() - most_named_columns) : "");
}

}  // namespace

std::optional<std::vector<TracePair>> read_trace_pairs(const SourceFile& result, const SourceFile& reference,
                                                       std::span<const std::string> patterns, data::TableFormat format,
                                                       const SourceFiles& files, Diagnostics& diags) {
  // Times that were misread would not overlap.
  format.doubts_serial_dates = false;
  TableSource references(reference, format, files, diags);
  format.headings.clear();
  // A unit is stated for a measurement, while a result is in seconds. Only an order of dates holds for both.
  if (format.time.empty() || data::parse_time_format(format.time)->unit != 0) format.time.clear();
  format.decimal = 0;
  TableSource results(result, format, files, diags);
  if (!references.quantities || !results.quantities) return std::nullopt;

  std::vector<std::string> names;
  for (const Quantity& quantity : *results.quantities) names.push_back(quantity.name);
  std::vector<std::string> headings;
  for (const Quantity& quantity : *references.quantities) headings.push_back(quantity.name);
  const std::vector<std::optional<std::size_t>> partners = match_names(headings, *results.quantities);
  std::vector<Quantity> of_result;
  std::vector<Quantity> of_reference;
  std::vector<std::string> unmatched;
  for (std::size_t at = 0; at < headings.size(); ++at) {
    const std::string& name = partners[at] ? names[*partners[at]] : headings[at];
    if (!patterns.empty() &&
        std::ranges::none_of(patterns, [&](const std::string& one) { return is_named(name, one); }))
      continue;
    if (!partners[at]) {
      unmatched.push_back(name);
      continue;
    }
    of_reference.push_back((*references.quantities)[at]);
    of_result.push_back({name, of_reference.back().unit});
  }
  for (const std::string& pattern : patterns) {
    if (pattern == "time" ||
        std::ranges::any_of(of_result, [&](const Quantity& at) { return is_named(at.name, pattern); }))
      continue;
    diags.error("unknown-variable", {}, fmt::format("--var `{}` matches no column that both files have", pattern))
        .help(std::ranges::count(names, pattern) > 0
                  ? fmt::format("`--column {}=HEADING` names it in the reference", pattern)
                  : did_you_mean(pattern, names));
  }
  if (of_result.empty() && !diags.has_errors()) {
    diags
        .error("bad-data", {},
               fmt::format("`{}` and `{}` have no column of numbers in common", result.path, reference.path))
        .help("`--column NAME=HEADING` says which column of the reference has a variable");
  }
  if (diags.has_errors()) return std::nullopt;

  const std::optional<TimeTable> first = results.read(of_result, std::nullopt);
  const std::optional<TimeTable> second = first ? references.read(of_reference, first->origin) : std::nullopt;
  if (!second) return std::nullopt;
  std::vector<TracePair> pairs(of_result.size());
  for (const TimeTable::Column& column : first->columns) pairs[column.wanted].result = trace_of(*first, column);
  for (const TimeTable::Column& column : second->columns) pairs[column.wanted].reference = trace_of(*second, column);
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    pairs[k].name = of_result[k].name;
    pairs[k].unit = of_result[k].unit;
  }
  if (!unmatched.empty()) {
    diags
        .warning("unused-column", second->header,
                 fmt::format("`{}` has no column {}", result.path, quoted_names(unmatched)))
        .help("choose the columns with --var, or pass `--column NAME=HEADING`");
  }
  return pairs;
}

}  // namespace couplet::compare
