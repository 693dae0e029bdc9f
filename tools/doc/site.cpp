#include "tools/doc/site.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "compiler/support/counted.h"
#include "runtime/results/output_file.h"
#include "tools/common/embedded.h"
#include "tools/common/text.h"
#include "tools/doc/diagram.h"
#include "tools/doc/html.h"
#include "tools/doc/pages.h"

namespace couplet::doc {
namespace {

namespace fs = std::filesystem;

using Names = std::set<std::string>;

constexpr std::string_view list_name = ".couplet-site";
constexpr std::string_view list_heading = "couplet site 1";

void write_file(const fs::path& path, std::string_view text) {
  runtime::OutputFile file(path);
  file.write(text);
  file.commit();
}

Names read_list(const fs::path& folder) {
  Names names;
  std::ifstream list(folder / list_name);
  std::string line;
  if (!std::getline(list, line) || trimmed(line) != list_heading) return names;
  while (std::getline(list, line)) {
    if (line.find('/') == std::string::npos && !trimmed(line).empty()) names.emplace(trimmed(line));
  }
  return names;
}

void write_list(const fs::path& folder, const Names& names) {
  std::string text = fmt::format("{}\n", list_heading);
  for (const std::string& name : names) text += name + '\n';
  write_file(folder / list_name, text);
}

/// Lists the new files before they are written, so that an interrupted run does not stop the next one.
/// Returns the files that are no longer wanted.
Names claim(const fs::path& folder, const Names& wanted) {
  Names listed = read_list(folder);
  std::error_code error;
  for (const std::string& name : wanted) {
    if (listed.contains(name) || !fs::exists(fs::symlink_status(folder / name, error))) continue;
    throw runtime::OutputError(
        fmt::format("`{}` is in the way, and is not from an earlier site; choose another folder with -o",
                    (folder / name).string()));
  }
  if (fs::create_directories(folder, error); error) {
    throw runtime::OutputError(fmt::format("cannot make the folder `{}`: {}", folder.string(), error.message()));
  }
  listed.insert(wanted.begin(), wanted.end());
  write_list(folder, listed);
  std::erase_if(listed, [&](const std::string& name) { return wanted.contains(name); });
  return listed;
}

/// The markup of each diagram, for the entries that have one.
std::map<const Entry*, std::string> draw_diagrams(const Index& index, Diagnostics& diags) {
  std::map<const Entry*, std::string> drawings;
  std::deque<std::pair<const Entry*, Diagram>> diagrams;
  std::vector<Diagram*> for_graphviz;
  for (const Entry& entry : index.entries()) {
    bool is_too_large = false;
    std::optional<Diagram> read = read_diagram(index, entry, is_too_large);
    if (is_too_large) {
      drawings[&entry] =
          element("p", "remark",
                  fmt::format("It is not drawn, since it has more than {} parts or {} ends of connections.", most_parts,
                              most_wire_ends));
    }
    if (!read) continue;
    Diagram& diagram = diagrams.emplace_back(&entry, std::move(*read)).second;
    if (diagram.follows_metadata) {
      lay_out_by_metadata(diagram);
    } else {
      for_graphviz.push_back(&diagram);
    }
  }
  const std::string fault = lay_out_by_graphviz(for_graphviz);
  if (!fault.empty()) {
    diags
        .warning("no-graphviz", {},
                 fmt::format("{}, so the site lacks {}", fault, counted(for_graphviz.size(), "diagram")))
        .help("install the package `graphviz`");
  }
  for (const auto& [entry, diagram] : diagrams) {
    if (diagram.follows_metadata || fault.empty()) drawings[entry] = diagram_html(diagram);
  }
  return drawings;
}

}  // namespace

std::size_t write_site(const Index& index, const std::string& folder, Diagnostics& diags) {
  const fs::path root = folder;
  Names wanted{"index.html", "all.html", std::string(style_sheet_name)};
  for (const Section& section : index.sections()) wanted.insert(section.page);
  for (const Entry& entry : index.entries()) {
    if (entry.has_page()) wanted.insert(entry.address);
  }
  const Names outdated = claim(root, wanted);

  std::map<const Entry*, std::string> diagrams = draw_diagrams(index, diags);
  write_file(root / style_sheet_name, COUPLET_EMBEDDED(site_style));
  for (const Entry& entry : index.entries()) {
    if (entry.has_page()) write_file(root / entry.address, definition_page(index, entry, diagrams[&entry]));
  }
  for (const Section& section : index.sections()) write_file(root / section.page, section_page(index, section));
  write_file(root / "all.html", all_names_page(index));
  write_file(root / "index.html", home_page(index));

  std::error_code ignored;
  for (const std::string& name : outdated) fs::remove(root / name, ignored);
  write_list(root, wanted);
  return wanted.size() - 1;
}

}  // namespace couplet::doc
