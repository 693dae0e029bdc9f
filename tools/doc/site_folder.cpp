#include "tools/doc/site_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <fstream>

#include "compiler/support/utf8.h"
#include "runtime/results/output_file.h"
#include "tools/common/embedded.h"
#include "tools/common/text.h"
#include "tools/doc/html.h"

namespace couplet::doc {
namespace {

namespace fs = std::filesystem;

using Names = std::set<std::string>;

constexpr std::size_t longest_page_name = 200;
constexpr std::string_view style_sheet_name = "site.css";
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

}  // namespace

std::string PageNames::add(std::string_view name) {
  std::string stem(name.substr(0, valid_utf8_length(name.substr(0, longest_page_name))));
  for (char& c : stem) {
    const bool is_plain = (c & 0x80) != 0 || std::isalnum(c) != 0 || (c == '.' && &c != stem.data());
    c = is_plain ? c : '_';
  }
  std::string page = stem;
  for (int number = 2;; ++number) {
    std::string key = page;
    std::ranges::transform(key, key.begin(), [](unsigned char c) { return std::tolower(c); });
    if (taken_.insert(key).second) return page + ".html";
    page = fmt::format("{}-{}", stem, number);
  }
}

std::string FramedPage::html() const {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="script-src 'none'; img-src data:">
<title>{0}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{1}">
</head>
<body>
<main>
<p class="trail">{2}</p>
{3}</main>
<nav aria-label="Libraries">
<a class="home" href="index.html">{4}</a>
<a class="all" href="all.html">All names, A to Z</a>
<ul>
{5}</ul>
</nav>
</body>
</html>
)",
                     escaped(title), style_sheet_name, trail, content, escaped(site_title), navigation);
}

SiteFolder::SiteFolder(fs::path folder, Names pages) : folder_(std::move(folder)), wanted_(std::move(pages)) {
  wanted_.insert({"index.html", "all.html", std::string(style_sheet_name)});
  outdated_ = claim(folder_, wanted_);
  write_file(folder_ / style_sheet_name, COUPLET_EMBEDDED(site_style));
}

void SiteFolder::write(const std::string& page, std::string_view html) const { write_file(folder_ / page, html); }

std::size_t SiteFolder::finish() const {
  std::error_code ignored;
  for (const std::string& name : outdated_) fs::remove(folder_ / name, ignored);
  write_list(folder_, wanted_);
  return wanted_.size() - 1;
}

}  // namespace couplet::doc
