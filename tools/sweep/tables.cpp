#include "tools/sweep/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "runtime/results/result_writer.h"
#include "tools/common/text.h"

namespace couplet::sweep {
namespace {

std::vector<std::string> case_heading(const Cases& cases) {
  std::vector<std::string> heading{"case"};
  if (cases.has_labels()) heading.emplace_back("label");
  heading.insert(heading.end(), cases.names().begin(), cases.names().end());
  return heading;
}

Row case_cells(const Cases& cases, std::size_t number) {
  Row row{static_cast<double>(number + 1)};
  if (cases.has_labels()) row.emplace_back(cases.label(number));
  for (const std::string& value : cases.values(number)) {
    const std::optional<double> plain = finite_number(value);
    row.push_back(plain ? Cell(*plain) : Cell(value));
  }
  return row;
}

std::string number_text(double number) { return std::isnan(number) ? "" : fmt::format("{}", number + 0.0); }

std::string csv_line(const Row& row) {
  std::string line;
  for (const Cell& cell : row) {
    if (&cell != row.data()) line += ',';
    const double* number = std::get_if<double>(&cell);
    line += number != nullptr ? number_text(*number) : runtime::csv_field(std::get<std::string>(cell));
  }
  return line + '\n';
}

/// An infinite number is a string, as in the result of one run.
void write_cell(runtime::JsonWriter& json, const Cell& cell) {
  const double* number = std::get_if<double>(&cell);
  if (number == nullptr) {
    json.value(std::get<std::string>(cell));
  } else {
    std::isinf(*number) ? json.value(number_text(*number)) : json.value(*number);
  }
}

std::string short_text(const Cell& cell) {
  const double* number = std::get_if<double>(&cell);
  if (number == nullptr) return std::get<std::string>(cell);
  return std::isnan(*number) ? "" : fmt::format("{:.6g}", *number + 0.0);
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
  row.insert(row.end(), {outcome.status == 0 ? "ok" : "failed", outcome.time});
  row.insert(row.end(), outcome.extremes.begin(), outcome.extremes.end());
  row.emplace_back(outcome.message);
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
  for (std::size_t k = 0; k < outcome.rows.size(); ++k) rows[k / width].emplace_back(outcome.rows[k]);
  return rows;
}

TableFile::TableFile(const std::string& target, const std::string& model, const std::vector<std::string>& heading)
    : file_(target) {
  if (runtime::result_format(target) == runtime::ResultFormat::json) {
    json_.emplace().begin_object().member("version", 1).member("model", model).member("columns", heading);
    unwritten_heading_ = json_->key("rows").begin_list().take();
  } else {
    unwritten_heading_ = csv_line({heading.begin(), heading.end()});
  }
}

void TableFile::add(const Row& row) {
  file_.write(std::exchange(unwritten_heading_, {}));
  if (json_) json_->new_line().list(row, [&](const Cell& cell) { write_cell(*json_, cell); });
  file_.write(json_ ? json_->take() : csv_line(row));
}

void TableFile::commit() {
  file_.write(unwritten_heading_);
  if (json_) file_.write(json_->new_line().end().end().take() + '\n');
  file_.commit();
}

std::string aligned_text(const std::vector<std::string>& heading, const std::vector<Row>& rows) {
  std::vector<std::vector<std::string>> lines{heading};
  for (const Row& row : rows) std::ranges::transform(row, std::back_inserter(lines.emplace_back()), short_text);
  std::vector<std::size_t> widths(heading.size());
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t k = 0; k < line.size(); ++k) widths[k] = std::max(widths[k], line[k].size());
  }
  std::string text;
  for (const std::vector<std::string>& line : lines) {
    for (std::size_t k = 0; k + 1 < line.size(); ++k) text += fmt::format("{:>{}}  ", line[k], widths[k]);
    text += line.back();
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

}  // namespace couplet::sweep
