#include "tools/couplet/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "runtime/results/output_file.h"

namespace couplet::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

bool errors_go_to_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

void print(std::string_view text) {
  runtime::OutputFile output("-");
  output.write(text);
  output.commit();
}

void print_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

bool errors_have_colour() {
  const char* plain = std::getenv("NO_COLOR");
  return (plain == nullptr || *plain == '\0') && errors_go_to_terminal();
}

ProgressBar::ProgressBar(double start, double stop, bool wanted, std::string_view measure)
    : start_(start), stop_(stop), measure_(measure), enabled_(wanted && errors_go_to_terminal()) {}

void ProgressBar::update(double time) {
  if (!enabled_ || Clock::now() < next_drawing_) return;
  next_drawing_ = Clock::now() + std::chrono::milliseconds(100);
  constexpr std::size_t width = 30;
  const double done = std::clamp((time - start_) / (stop_ - start_), 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(done * width), '=');
  print_error(fmt::format("{}[{:<{}}] {:3.0f}%  {} {:.6g} of {:.6g}", erase_line, bar, width, 100 * done, measure_,
                          time, stop_));
  shown_ = true;
}

void ProgressBar::erase() {
  if (shown_) print_error(erase_line);
  shown_ = false;
}

}  // namespace couplet::cli
