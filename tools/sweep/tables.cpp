#include "tools/sweep/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/results/result_writer.h"
#include "tools/common/text.h"

namespace couplet::sweep {
namespace {

Cell number_cell(double value) { return {std::isnan(value) ? "" : fmt::format("{}", value + 0.0)}; }

std::vector<std::string> case_heading(const Cases& cases) {
  std::vector<std::string> heading{"case"};
  if (cases.has_labels()) heading.emplace_back("label");
  heading.insert(heading.end(), cases.names().begin(), cases.names().end());
  return heading;
}

Row case_cells(const Cases& cases, std::size_t number) {
  Row row{{std::to_string(number + 1)}};
  if (cases.has_labels()) row.push_back({cases.label(number), false});
  for (const std::string& value : cases.values(number)) {
    const std::optional<double> plain = finite_number(value);
    row.push_back(plain ? number_cell(*plain) : Cell{value, false});
  }
  return row;
}

std::string line_of(const Row& row, bool is_json) {
  std::string line;
  for (const Cell& cell : row) {
    if (&cell != row.data()) line += ',';
    if (!cell.is_number) {
      line += is_json ? runtime::json_string(cell.text) : runtime::csv_field(cell.text);
    } else {
      line += is_json && cell.text.empty() ? "null" : cell.text;
    }
  }
  return is_json ? '[' + line + ']' : line;
}

Row text_cells(const std::vector<std::string>& texts) {
  Row row;
  for (const std::string& text : texts) row.push_back({text, false});
  return row;
}

}  // namespace

std::vector<std::string> summary_heading(const Cases& cases, const std::vector<std::string>& variables) {
  std::vector<std::string> heading = case_heading(cases);
  heading.insert(heading.end(), {"status", "time"});
  for (const std::string& variable : variables) {
    for (const char* kind : {"final", "min", "max"}) heading.push_back(fmt::format("{}({})", kind, variable));
  }
  heading.emplace_back("message");
  return heading;
}

Row summary_row(const Cases& cases, const Outcome& outcome) {
  Row row = case_cells(cases, outcome.number);
  row.insert(row.end(), {{outcome.status == 0 ? "ok" : "failed", false}, number_cell(outcome.time)});
  for (const double value : outcome.extremes) row.push_back(number_cell(value));
  row.push_back({outcome.message, false});
  return row;
}

std::vector<std::string> trajectory_heading(const Cases& cases, const std::vector<std::string>& variables) {
  std::vector<std::string> heading = case_heading(cases);
  heading.emplace_back("time");
  heading.insert(heading.end(), variables.begin(), variables.end());
  return heading;
}

std::vector<Row> trajectory_rows(const Cases& cases, const Outcome& outcome) {
  const std::size_t width = 1 + outcome.extremes.size() / 3;
  std::vector<Row> rows(outcome.rows.size() / width, case_cells(cases, outcome.number));
  for (std::size_t k = 0; k < outcome.rows.size(); ++k) rows[k / width].push_back(number_cell(outcome.rows[k]));
  return rows;
}

TableFile::TableFile(const std::string& target, const std::string& model, const std::vector<std::string>& heading)
    : file_(target),
      is_json_(runtime::result_format(target) == runtime::ResultFormat::json),
      heading_(line_of(text_cells(heading), is_json_)) {
  if (!is_json_) return;
  heading_ = fmt::format(R"({{"version":1,"model":{},"columns":{},"rows":[)", runtime::json_string(model), heading_);
}

void TableFile::add(const Row& row) {
  file_.write(heading_.empty() ? (is_json_ ? "," : "") : std::exchange(heading_, {}));
  file_.write('\n' + line_of(row, is_json_));
}

void TableFile::commit() {
  file_.write(heading_ + (is_json_ ? "\n]}\n" : "\n"));
  file_.commit();
}

std::string aligned_text(const std::vector<std::string>& heading, const std::vector<Row>& rows) {
  std::vector<Row> lines{text_cells(heading)};
  lines.insert(lines.end(), rows.begin(), rows.end());
  std::vector<std::size_t> widths(heading.size());
  for (Row& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k) {
      const std::optional<double> number = line[k].is_number ? finite_number(line[k].text) : std::nullopt;
      if (number) line[k].text = fmt::format("{:.6g}", *number);
      widths[k] = std::max(widths[k], line[k].text.size());
    }
  }
  std::string text;
  for (const Row& line : lines) {
    for (std::size_t k = 0; k + 1 < line.size(); ++k) text += fmt::format("{:>{}}  ", line[k].text, widths[k]);
    text += line.back().text;
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

}  // namespace couplet::sweep
