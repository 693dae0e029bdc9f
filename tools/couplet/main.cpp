#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <new>

#include "compiler/support/render_diagnostic.h"
#include "runtime/results/output_file.h"
#include "tools/common/interrupt.h"
#include "tools/couplet/commands.h"
#include "tools/couplet/heap.h"
#include "tools/couplet/terminal.h"

namespace couplet::cli {
namespace {

void report(std::string_view code, std::string message, std::string advice = {}) {
  const Diagnostic diagnostic{.code = code, .message = std::move(message), .advice = std::move(advice)};
  print_error(render_diagnostic(diagnostic, SourceFiles{}, {.colour = errors_have_colour()}));
}

/// If a standard stream is closed, the next file to be opened would take its descriptor and receive its output.
void reserve_standard_streams() {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

ExitStatus run(int argc, const char* const* argv) {
  try {
    const Command::Action action = parse_command_line(argc, argv);
    return action ? action() : ExitStatus::done;
  } catch (const UsageError& error) {
    report("usage", error.what(), error.advice);
    return ExitStatus::wrong_usage;
  } catch (const Error& error) {
    report(error.kind() == Error::Kind::wrong_usage ? "usage" : "failed", error.what());
    return static_cast<ExitStatus>(error.kind());
  } catch (const runtime::OutputError& error) {
    report("cannot-write", error.what());
  } catch (const std::bad_alloc&) {
    print_error(
        "error: there is not enough memory for this model [out-of-memory]\n"
        "help: make the model smaller, or allow the process more memory (see `ulimit -v`)\n");
  } catch (const std::exception& error) {
    report("internal", error.what(), "this is a fault in Couplet and not in the model");
  }
  return ExitStatus::wrong_input;
}

}  // namespace
}  // namespace couplet::cli

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // so that passing `ulimit -f` is a write error like any other
  couplet::cli::prepare_heap();
  couplet::cli::reserve_standard_streams();
  const couplet::cli::ExitStatus status = couplet::cli::run(argc, argv);
  couplet::die_if_interrupted();
  return static_cast<int>(status);
}
