#include "tools/report/page.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "runtime/results/result_text.h"
#include "tools/common/embedded.h"
#include "tools/common/text.h"

namespace couplet::report {
namespace {

constexpr std::size_t most_parameters = 300;

/// The top-level parameters come first, so that the limit drops only those of subcomponents.
void write_parameters(runtime::JsonWriter& json, const FlatModel& model) {
  std::vector<ParamId> listed;
  for (const ParamId id : model.parameters.ids()) listed.push_back(id);
  std::ranges::stable_partition(
      listed, [&](ParamId id) { return model.names.parent(model.parameters[id].name) == NameTree::root; });
  listed.resize(std::min(listed.size(), most_parameters));
  json.list(listed, [&](ParamId id) {
    const NameId name = model.parameters[id].name;
    json.tuple(model.names.text(name), model.parameter_values[id], model.names.unit(name),
               model.names.description(name));
  });
}

void write_heading(runtime::JsonWriter& json, const FlatModel& model, const Remarks& remarks) {
  json.begin_object().member("title", model.name).member("description", model.names.description(NameTree::root));
  json.member("facts", remarks.facts).member("notes", remarks.notes);
  write_parameters(json.key("parameters"), model);
  json.member("parameterCount", model.parameters.size()).end();
}

/// In JSON a `<` can only be part of a string, where its escape keeps `</script>` and `<!--` from being markup.
void append_script_data(std::string& page, std::string_view json) {
  const std::vector<std::string_view> pieces = split(json, '<');
  page += pieces.front();
  for (std::size_t at = 1; at < pieces.size(); ++at) page.append("\\u003c").append(pieces[at]);
}

}  // namespace

bool is_page(const std::string& target) {
  constexpr std::size_t ending = std::string_view(".html").size();
  return target.size() >= ending && strcasecmp(&target[target.size() - ending], ".html") == 0;
}

std::string page_text(const FlatModel& model, const Remarks& remarks, Content content,
                      const std::function<void(runtime::JsonWriter&)>& write_data) {
  std::string page = fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<details id="licences" hidden><summary>Made by Couplet, with dygraphs and three.js</summary>
<pre>dygraphs: Copyright (c) Dan Vanderkam and others. three.js: Copyright (c) the three.js authors.
They have the same licence as Couplet's own part of this page:

{}</pre></details>
<script id="data" type="application/json">)",
      runtime::xml_text(model.name), COUPLET_EMBEDDED(report_style), COUPLET_EMBEDDED(licence));
  runtime::JsonWriter json;
  write_heading(json.begin_object().key("heading"), model, remarks);
  write_data(json.key(content == Content::linear ? "linear" : content == Content::fit ? "fit" : "time"));
  append_script_data(page, json.end().take());
  page += "</script>\n";
  const auto add_script = [&](std::string_view script) {
    page.append("<script>").append(script).append("</script>\n");
  };
  add_script(COUPLET_EMBEDDED(plot_library));
  if (content == Content::curves_and_space) add_script(COUPLET_EMBEDDED(space_library));
  add_script(COUPLET_EMBEDDED(report_script));
  page += "</body>\n</html>\n";
  return page;
}

}  // namespace couplet::report
