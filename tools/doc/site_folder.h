#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>

/// What the sites of both languages are made of.
namespace couplet::doc {

/// Gives pages names that are safe in any file system and in a link.
class PageNames {
 public:
  std::string add(std::string_view name);

 private:
  std::set<std::string> taken_{"index", "all"};  // in lower case, as some file systems see them
};

struct FramedPage {
  std::string_view title;
  std::string_view site_title;
  // These are markup.
  std::string_view trail;
  std::string_view content;
  std::string_view navigation;

  [[nodiscard]] std::string html() const;
};

/// Each file appears whole. A list in the folder names the files of the site: those of an earlier site that are no
/// longer wanted are removed, and no other file is replaced or removed. All of it may throw `OutputError`.
class SiteFolder {
 public:
  /// Makes the folder if need be. If a file is in the way, it fails before anything is written.
  /// `pages` are those besides `index.html` and `all.html`.
  SiteFolder(std::filesystem::path folder, std::set<std::string> pages);

  void write(const std::string& page, std::string_view html) const;
  /// Returns how many pages there are.
  [[nodiscard]] std::size_t finish() const;

 private:
  std::filesystem::path folder_;
  std::set<std::string> wanted_;
  std::set<std::string> outdated_;
};

}  // namespace couplet::doc
