#include "compiler/dyad/library/project.h"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>

#include "compiler/dyad/library/file_system.h"
#include "compiler/support/limits.h"

namespace couplet::library {
namespace {

constexpr int first_kernel_of_dialect_c = 3;

SourceSpan span_at(const SourceFile& file, const toml::source_position& position) {
  std::size_t at = 0;
  for (std::uint32_t line = 1; line < position.line && at < file.text.size(); ++line) {
    at = std::min(file.text.find('\n', at), file.text.size() - 1) + 1;
  }
  const auto offset =
      file.begin + static_cast<std::uint32_t>(std::min(at + std::max(position.column, 1U) - 1, file.text.size()));
  return {offset, offset};
}

}  // namespace

std::optional<Library> read_project(const std::string& root, SourceFiles& files, Diagnostics& diags) {
  const SourceFile* file = files.load(join_path(root, "Project.toml"), diags);
  if (file == nullptr) {
    return std::nullopt;
  }
  const SourceSpan start{file->begin, file->begin};
  if (static_cast<std::size_t>(std::ranges::count(file->text, '.')) > limits::project_dots) {
    diags.error("limit", start, fmt::format("a `Project.toml` may hold at most {} dots", limits::project_dots));
    return std::nullopt;
  }
  toml::table project;
  try {
    project = toml::parse(file->text);
  } catch (const toml::parse_error& error) {
    diags
        .error("project", span_at(*file, error.source().begin),
               fmt::format("this is not valid TOML: {}", error.description()))
        .help(R"(write lines such as `name = "Plant"`, and save the file as UTF-8)");
    return std::nullopt;
  }
  Library library{.name = project["name"].value_or(std::string()), .root = root, .dialect = Dialect::a};
  if (library.name.empty()) {
    diags.error("project", start, "this library has no name")
        .help(R"(begin the file with a line such as `name = "Plant"`)");
    return std::nullopt;
  }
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
