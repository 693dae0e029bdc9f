#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

namespace couplet::cli {

using Clock = std::chrono::steady_clock;

/// To standard output. Throws `OutputError`.
void print(std::string_view text);
/// To standard error.
void print_error(std::string_view text);

/// In characters; 80 if standard output is no terminal.
std::size_t terminal_width();

/// Whether standard error is a terminal whose user has not asked for plain text.
bool errors_have_colour();

/// Shows on standard error how far a run has come, once it has taken a second, and only on a terminal.
class ProgressBar {
 public:
  ProgressBar(double start, double stop, bool wanted, std::string_view measure = "time");
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void update(double time);
  void erase();

 private:
  double start_;
  double stop_;
  std::string_view measure_;
  Clock::time_point next_drawing_ = Clock::now() + std::chrono::seconds(1);
  bool enabled_;
  bool shown_ = false;
};

}  // namespace couplet::cli
