#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tests/harness/scratch_folder.h"

namespace couplet::harness {

using Words = std::vector<std::string>;
using Codes = std::set<std::string>;

struct Outcome {
  int status = 0;  ///< As a shell gives it: 128 plus the number of a signal that killed.
  std::string out;
  std::string err;
};

/// How a command should end: its exit status, and the codes of all its errors. A code that ends in `?` may be absent.
struct Ending {
  Ending(int exit_status, const std::string& spaced_codes);
  [[nodiscard]] bool fits(const Outcome& outcome) const;

  int status;
  Words codes;
};

inline const Ending success(0, "");
inline const Ending wrong_usage(2, "usage");
/// `test` and `fmt --check` report on standard output what they found, and need no error for it.
inline const Ending findings(1, "");

/// A running program, with no input and with its output collected.
class Process {
 public:
  /// With `terminal`, standard error goes to that device and is not collected.
  Process(const Words& command, const std::string& folder, const std::string& terminal = {});

  [[nodiscard]] pid_t id() const { return id_; }
  [[nodiscard]] std::string output_so_far() const { return streams_.read("out"); }
  [[nodiscard]] bool is_running() const;
  /// Call it once.
  Outcome wait();

 private:
  ScratchFolder streams_;
  pid_t id_ = 0;
};

/// The path of the `couplet` that was built with the tests.
std::string couplet_program();

Outcome run_couplet(Words arguments, const std::string& folder);

/// A result file, read without any of the code that wrote it.
struct Table {
  explicit Table(std::string_view csv);
  /// Throws if there is none of that name.
  [[nodiscard]] const std::vector<double>& column(std::string_view name) const;

  Words names;
  std::vector<std::vector<double>> columns;
};

Words words_of(const std::string& text);
Words lines_of(const std::string& text);

/// The codes of the messages that have one of these severities.
Codes codes_of(const std::string& messages, const Words& severities = {"error"});

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace couplet::harness
