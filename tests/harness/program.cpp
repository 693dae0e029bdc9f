#include "tests/harness/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace couplet::harness {

Process::Process(const Words& command, const std::string& folder, const std::string& terminal) {
  const std::string out = streams_.write("out", "");
  const std::string err = streams_.write("err", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (terminal.empty() ? err : terminal).c_str(),
                                   O_WRONLY | O_NOCTTY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  // The tests may themselves be a background job, which ignores Ctrl-C.
  posix_spawnattr_t attributes;
  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  Words words = command;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const int error = posix_spawnp(&id_, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + command.front());
}

bool Process::is_running() const {
  siginfo_t change{};
  return waitid(P_PID, id_, &change, WEXITED | WNOHANG | WNOWAIT) == 0 && change.si_pid == 0;
}

Outcome Process::wait() {
  int status = 0;
  if (waitpid(id_, &status, 0) != id_) throw std::runtime_error("cannot wait for the program");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), streams_.read("out"), streams_.read("err")};
}

std::string couplet_program() { return COUPLET_PROGRAM; }

Outcome run_couplet(Words arguments, const std::string& folder) {
  arguments.insert(arguments.begin(), couplet_program());
  return Process(arguments, folder).wait();
}

Words words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words lines_of(const std::string& text) {
  std::istringstream stream(text);
  Words lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Codes codes_of(const std::string& messages, const Words& severities) {
  Codes codes;
  for (const std::string& line : lines_of(messages)) {
    // [PLACE:] SEVERITY: TEXT [CODE]
    const Words words = words_of(line);
    if (words.size() < 3 || !words.back().starts_with('[') || !words.back().ends_with(']')) continue;
    const auto is_of = [&](const std::string& severity) {
      return words[0] == severity + ':' || words[1] == severity + ':';
    };
    if (std::ranges::any_of(severities, is_of)) codes.insert(words.back().substr(1, words.back().size() - 2));
  }
  return codes;
}

Ending::Ending(int exit_status, const std::string& spaced_codes) : status(exit_status), codes(words_of(spaced_codes)) {}

bool Ending::fits(const Outcome& outcome) const {
  Codes found = codes_of(outcome.err + outcome.out);
  for (std::string code : codes) {
    const bool is_optional = std::erase(code, '?') > 0;
    if (found.erase(code) == 0 && !is_optional) return false;
  }
  return outcome.status == status && found.empty();
}

Table::Table(std::string_view csv) {
  std::istringstream lines{std::string(csv)};
  std::string line;
  std::getline(lines, line);
  std::istringstream header(line);
  for (std::string name; header.peek() != EOF; names.push_back(name)) {
    if (header.peek() == '"') {
      std::getline(header.ignore(), name, '"').ignore();
    } else {
      std::getline(header, name, ',');
    }
  }
  columns.resize(names.size());
  while (std::getline(lines, line)) {
    std::istringstream cells(line);
    for (std::vector<double>& column : columns) {
      std::string cell;
      std::getline(cells, cell, ',');
      char* end = nullptr;
      column.push_back(std::strtod(cell.c_str(), &end));
      if (cell.empty() || *end != '\0') throw std::runtime_error("not a full row of numbers: " + line);
    }
  }
}

const std::vector<double>& Table::column(std::string_view name) const {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::runtime_error("the result has no column " + std::string(name));
  return columns[found - names.begin()];
}

}  // namespace couplet::harness
