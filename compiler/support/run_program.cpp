#include "compiler/support/run_program.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

namespace couplet {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail(int error) { throw std::system_error(error, std::generic_category()); }

std::string text_of(const File& file) {
  std::string text(static_cast<std::size_t>(lseek(fileno(file.get()), 0, SEEK_END)), '\0');
  if (pread(fileno(file.get()), text.data(), text.size(), 0) != std::ssize(text)) fail(errno);
  return text;
}

}  // namespace

// The child's streams are files, since a pipe that fills up would block it.
ProgramResult run_program(std::vector<std::string> words, const std::string& input) {
  const File in(std::tmpfile(), std::fclose);
  const File out(std::tmpfile(), std::fclose);
  const File errors(std::tmpfile(), std::fclose);
  if (!in || !out || !errors) fail(errno);
  if (std::fputs(input.c_str(), in.get()) < 0 || std::fseek(in.get(), 0, SEEK_SET) != 0) fail(errno);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(in.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(out.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(errors.get()), STDERR_FILENO);
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0].c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail(error);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) fail(errno);  // a program that embeds Couplet may handle signals
  }
  return {status == 0, text_of(out), text_of(errors)};
}

}  // namespace couplet
