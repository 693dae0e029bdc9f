#include "tools/couplet/session.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include "compiler/support/render_diagnostic.h"

namespace couplet::cli {
namespace {

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

std::string time_line(std::string_view stage, double seconds) {
  return fmt::format("{:<24}{:>12.3f} ms\n", stage, 1000 * seconds);
}

}  // namespace

void Statistics::lap(std::string_view stage) { add_time(stage, seconds_since(lap_start_)); }

void Statistics::add_time(std::string_view stage, double seconds) {
  times_ += time_line(stage, seconds);
  lap_start_ = Clock::now();
}

void Statistics::add_count(std::string_view name, std::uint64_t count) { add_text(name, fmt::format("{}", count)); }

void Statistics::add_text(std::string_view name, std::string_view text) {
  counts_ += fmt::format("{:<24}{:>12}\n", name, text);
}

double Statistics::total_seconds() const { return seconds_since(start_); }

std::string Statistics::text() const { return times_ + time_line("total", total_seconds()) + counts_; }

Session::Session(const Options& options)
    : Sources({options.path, options.library_paths, find_bundled_libraries()}), options_(&options) {
  overrides = options.overrides;
}

std::vector<const Definition*> Session::definitions_asked_for() {
  if (options_->name.empty()) return workspace().definitions();
  const Definition* definition = workspace().select(options_->name);
  if (definition == nullptr) return {};
  return workspace().definitions_in(*definition);
}

bool refuse_overwriting(const std::string& target, const SourceFiles& files, Diagnostics& diags) {
  struct stat output{};
  if (target == "-" || stat(target.c_str(), &output) != 0 || !S_ISREG(output.st_mode)) return false;
  for (const SourceFile& file : files.all()) {
    struct stat input{};
    if (stat(file.path.c_str(), &input) == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
      diags.error("output-is-input", {}, fmt::format("writing `{}` would destroy the input `{}`", target, file.path))
          .help("choose another name for the output");
      return true;
    }
  }
  return false;
}

void Session::require_dyad(std::string_view what) {
  if (workspace().is_modelica())
    throw UsageError(fmt::format("`{}` is for Dyad alone, and `{}` is Modelica", what, options_->path));
}

bool Session::report() {
  for (; seen_ < diags.all().size(); ++seen_) {
    Diagnostic diagnostic = diags.all()[seen_];
    if (is_irrelevant(diagnostic)) continue;
    if (options_->strict && diagnostic.severity == Severity::warning) diagnostic.severity = Severity::error;
    const auto [text, is_new] = printed_.insert(render_diagnostic(diagnostic, files, {.colour = errors_have_colour()}));
    if (!is_new) continue;
    print_error(*text);
    if (diagnostic.severity == Severity::error) ++errors_;
    if (diagnostic.severity == Severity::warning) ++warnings_;
  }
  return errors_ == 0;
}

void Session::forget_diagnostics() {
  diags.clear();
  seen_ = 0;
}

ExitStatus Session::finish(ExitStatus status) {
  const bool clean = report();
  if (options_->stats) print_error(statistics.text());
  return status == ExitStatus::done && !clean ? ExitStatus::wrong_input : status;
}

}  // namespace couplet::cli
