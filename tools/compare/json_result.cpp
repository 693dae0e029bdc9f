#include "tools/compare/json_result.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "compiler/support/utf8.h"

namespace couplet::compare {
namespace {

std::optional<data::TimeTable> table_in(const nlohmann::json& all) {
  const auto names = all.at("columns").get<std::vector<std::string>>();
  if (all.at("version") != 1 || names.empty() || names[0] != "time") return std::nullopt;
  data::TimeTable table;
  for (std::size_t k = 1; k < names.size(); ++k) table.columns.push_back({k - 1, names[k]});
  for (const nlohmann::json& row : all.at("rows")) {
    if (row.size() != names.size()) return std::nullopt;
    table.times.push_back(row.at(0).get<double>());
    for (std::size_t k = 1; k < names.size(); ++k) {
      const bool is_gap = row[k].is_null() || row[k] == "nan" || row[k] == "inf" || row[k] == "-inf";
      table.columns[k - 1].values.push_back(is_gap ? std::nan("") : row[k].get<double>());
    }
  }
  if (table.times.empty() || !std::ranges::is_sorted(table.times)) return std::nullopt;
  return table;
}

}  // namespace

bool is_json_result(const SourceFile& file) {
  const std::size_t first =
      file.text.find_first_not_of(" \t\r\n", file.text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
  return first != std::string::npos && file.text[first] == '{';
}

std::optional<data::TimeTable> read_json_result(const SourceFile& file, Diagnostics& diags) {
  std::string fault = "it is not a result of version 1, with a column `time` that ascends";
  try {
    if (std::optional<data::TimeTable> table = table_in(nlohmann::json::parse(file.text))) return table;
  } catch (const nlohmann::json::parse_error& error) {
    fault = fmt::format("its JSON breaks off or is faulty at byte {}", error.byte);
  } catch (const nlohmann::json::exception&) {
    fault = "it has no `version`, `columns` and `rows` of numbers";
  }
  diags.error("bad-data", {}, fmt::format("cannot compare `{}`: {}", file.path, fault))
      .help("`couplet simulate -o FILE.json` writes such a file");
  return std::nullopt;
}

}  // namespace couplet::compare
