#include <fmt/core.h>

#include <set>

#include "compiler/dyad/format/format.h"
#include "compiler/dyad/library/file_system.h"
#include "compiler/support/counted.h"
#include "compiler/support/render_diagnostic.h"
#include "runtime/results/output_file.h"
#include "tools/common/text.h"
#include "tools/couplet/commands.h"
#include "tools/couplet/terminal.h"

namespace couplet::cli {
namespace {

struct FormatOptions {
  std::vector<std::string> paths;
  bool check = false;
};

class Formatter {
 public:
  explicit Formatter(bool only_checks) : only_checks_(only_checks) {}

  void take(const std::string& path) {
    if (!seen_.insert(library::real_path(path)).second) return;
    Diagnostics diags;
    SourceFiles files;
    if (path != "-" && library::is_folder(path)) {
      const library::FolderListing listing = library::list_folder(path, diags);
      for (const std::string& name : listing.sources) take(library::join_path(path, name));
      for (const std::string& name : listing.folders) take(library::join_path(path, name));
    } else if (const SourceFile* source = files.load(path == "-" ? "/dev/stdin" : path, diags)) {
      if (const std::optional<std::string> text = format::formatted(*source, diags)) deliver(path, *source, *text);
    }
    // Warnings about the model are for `check`.
    if (diags.has_errors()) print_error(render_diagnostics(diags, files, {.colour = errors_have_colour()}));
    has_failed_ = has_failed_ || diags.has_errors();
  }

  [[nodiscard]] std::size_t files_read() const { return files_read_; }
  [[nodiscard]] std::size_t files_changed() const { return files_changed_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  void deliver(const std::string& path, const SourceFile& source, const std::string& text) {
    ++files_read_;
    const bool differs = text != source.text;
    files_changed_ += differs ? 1 : 0;
    if (only_checks_) {
      if (differs) print(path + '\n');
    } else if (differs || path == "-") {
      runtime::OutputFile file(path);
      file.write(text);
      file.commit();
    }
  }

  bool only_checks_;
  bool has_failed_ = false;
  std::size_t files_read_ = 0;
  std::size_t files_changed_ = 0;
  std::set<std::string> seen_;  ///< A link can lead to a place twice.
};

ExitStatus format_files(const FormatOptions& options) {
  if (options.paths.empty()) throw UsageError("PATH is required", "`couplet fmt .` formats all below this folder");
  Formatter formatter(options.check);
  for (const std::string& path : options.paths) {
    if (path.ends_with(".mo")) throw UsageError(fmt::format("`fmt` is for Dyad alone, and `{}` is Modelica", path));
  }
  for (const std::string& path : options.paths) formatter.take(path);
  if (formatter.files_read() == 0 && !formatter.has_failed()) {
    print_error(fmt::format("error: there is no .dyad file in `{}` [no-sources]\n", options.paths.front()));
    return ExitStatus::wrong_input;
  }
  if (options.paths != std::vector<std::string>{"-"}) {
    print_error(fmt::format("{} {} of {}\n", options.check ? "Would change" : "Changed", formatter.files_changed(),
                            counted(formatter.files_read(), "file")));
  }
  const bool is_untidy = options.check && formatter.files_changed() > 0;
  return formatter.has_failed() || is_untidy ? ExitStatus::wrong_input : ExitStatus::done;
}

void declare_format(Flags& flags, FormatOptions& options) {
  flags.several("PATH", options.paths, "Files, folders to search, or - for standard input and output");
  flags.toggle("--check", options.check, "Change nothing; list the files that differ, and fail if any does");
}

const Command format_command("fmt", "Put .dyad files in the canonical layout", declare_format, format_files);

}  // namespace
}  // namespace couplet::cli
