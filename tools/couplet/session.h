#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "tools/api/installation.h"
#include "tools/api/sources.h"
#include "tools/couplet/options.h"
#include "tools/couplet/terminal.h"

namespace couplet::cli {

/// What `--stats` prints.
class Statistics {
 public:
  /// Gives this name to the time since the last lap.
  void lap(std::string_view stage);
  /// For a stage that timed itself; the next lap starts now.
  void add_time(std::string_view stage, double seconds);
  void add_count(std::string_view name, std::uint64_t count);
  void add_text(std::string_view name, std::string_view text);
  [[nodiscard]] double total_seconds() const;
  [[nodiscard]] std::string text() const;

 private:
  Clock::time_point start_ = Clock::now();
  Clock::time_point lap_start_ = start_;
  std::string times_;
  std::string counts_;
};

/// Whether writing `target` would destroy a file that has been read; if so, with an error.
bool refuse_overwriting(const std::string& target, const SourceFiles& files, Diagnostics& diags);

/// What every command that reads models needs: the workspace that the options name, and its diagnostics.
class Session : public Sources {
 public:
  explicit Session(const Options& options);

  /// The definition that the options name, or else all in the path.
  std::vector<const Definition*> definitions_asked_for();
  /// Throws a `UsageError` if the path holds Modelica. `what` names the command.
  void require_dyad(std::string_view what);
  bool refuse_overwriting_input(const std::string& target) { return refuse_overwriting(target, files, diags); }

  /// Prints the diagnostics that are new, each once. Returns whether none so far was an error;
  /// under `--strict` a warning is one.
  bool report();
  /// Empties `diags`; errors that have been reported still count.
  void forget_diagnostics();
  [[nodiscard]] std::size_t errors_reported() const { return errors_; }
  [[nodiscard]] std::size_t warnings_reported() const { return warnings_; }
  /// Reports, and prints the statistics if they are wanted. An error turns `done` into `wrong_input`.
  ExitStatus finish(ExitStatus status = ExitStatus::done);

  Statistics statistics;

 private:
  const Options* options_;
  std::unordered_set<std::string> printed_;
  std::size_t seen_ = 0;  ///< How many of `diags` have been dealt with.
  std::size_t errors_ = 0;
  std::size_t warnings_ = 0;
};

}  // namespace couplet::cli
