#include "compiler/dyad/library/project.h"

#include <charconv>

#include "compiler/dyad/library/file_system.h"
#include "compiler/dyad/library/toml_file.h"

namespace couplet::library {
namespace {

constexpr int first_kernel_of_dialect_c = 3;

}  // namespace

std::optional<Library> read_project(const std::string& root, SourceFiles& files, Diagnostics& diags) {
  const SourceFile* file = files.load(join_path(root, "Project.toml"), diags);
  if (file == nullptr) {
    return std::nullopt;
  }

  const std::optional<toml::table> table = read_toml(*file, "project", diags);
  if (!table) return std::nullopt;
  const toml::table& project = *table;
  Library library{.name = project["name"].value_or(std::string()), .root = root, .dialect = Dialect::a};
  // A file without a name describes a Julia environment. Its folder holds loose files.
  if (library.name.empty()) return Library{.root = root};
  if (const toml::node* kernel = project["dyad"]["kernel"].node()) {
    library.kernel = kernel->value_or(std::string());
    int major = 0;
    if (std::from_chars(library.kernel.data(), library.kernel.data() + library.kernel.size(), major).ec !=
        std::errc()) {
      diags.error("project", span_at(*file, kernel->source().begin), "`kernel` is not a version in quotes")
          .help(R"(write `kernel = "3.1.0"`)");
      return std::nullopt;
    }
    library.dialect = major >= first_kernel_of_dialect_c ? Dialect::c : Dialect::b;
  }
  if (const toml::node* strict = project["couplet"]["strict"].node()) {
    if (!strict->is_boolean()) {
      diags.error("project", span_at(*file, strict->source().begin), "`strict` is neither `true` nor `false`")
          .help("write `strict = true`, without quotes");
      return std::nullopt;
    }
    library.is_strict = strict->value_or(false);
  }
  return library;
}

}  // namespace couplet::library
