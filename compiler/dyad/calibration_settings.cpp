#include "compiler/dyad/calibration_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/dyad/classes/data_files.h"

namespace couplet::dyad {
namespace {

void read_calibration_data(Expansion& expansion, SourceSpan analysis, const Record& dataset, Calibration& result) {
  Reporter& report = expansion.builder.report;
  for (std::size_t at = 0; at < dataset.fields.size(); ++at) {
    const std::string_view name = dataset.type->fields[at];
    const Value& value = dataset.fields[at].value;
    if (value.kind != Kind::string) continue;
    const std::string_view text = value.string->value;
    if (name == "hub_name" && !text.empty()) refuse_remote(*value.string, report);
    if (name == "source") {
      result.file = find_data_file(expansion.workspace, report, *value.string);
      if (result.file.empty())
        open_data_file(expansion.workspace, report, *value.string);  // which tells where it was sought
    }
    if (name == "independent_var") result.headings.emplace_back("time", text);
    if (name == "decimal" && !text.empty()) result.decimal = text[0];
    if (name == "time_format") result.time_format = text;
  }
  if (result.file.empty()) report.unsupported(analysis, "fitting to a dataset that is not a file");
}

}  // namespace

Calibration read_calibration(Expansion& expansion, SourceSpan analysis,
                             const std::function<Value(std::string_view)>& setting) {
  ModelBuilder& builder = expansion.builder;
  const auto texts = [&](std::string_view name) {
    const Value value = setting(name);
    std::vector<std::string> result;
    for (const Value& element : value.elements()) {
      std::string_view text = element.string->value;
      if (name.ends_with("names") && text.starts_with("model.")) text.remove_prefix(text.find('.') + 1);
      result.emplace_back(text);
    }
    return result;
  };
  const auto numbers = [&](std::string_view name) {
    const Value value = setting(name);
    std::vector<double> result;
    for (const Value& element : value.elements())
      result.push_back(builder.parameters.value_of(builder.algebra.numeric(element, analysis)));
    return result;
  };
  Calibration result{.variables = texts("depvars_names"),
                     .parameters = texts("search_space_names"),
                     .lows = numbers("search_space_lb"),
                     .highs = numbers("search_space_ub"),
                     .iterations = numbers("optimizer_maxiters").at(0)};
  const std::vector<std::string> headings = texts("depvars_cols");
  for (std::size_t k = 0; k < result.variables.size(); ++k)
    result.headings.emplace_back(result.variables[k], headings.at(k));
  const std::string loss = texts("loss_func").at(0);
  result.takes_means = loss == "meansquaredl2loss";
  if (!result.takes_means && loss != "l2loss" && loss != "squaredl2loss") {
    builder.report.unsupported(
        analysis, fmt::format("the loss `{}`; there are `l2loss`, `squaredl2loss` and `meansquaredl2loss`", loss));
  }
  read_calibration_data(expansion, analysis, *setting("data").record, result);
  return result;
}

}  // namespace couplet::dyad
