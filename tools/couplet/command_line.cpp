#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <span>

#include "compiler/support/suggest.h"
#include "tools/couplet/commands.h"
#include "tools/couplet/terminal.h"

namespace couplet::cli {
namespace {

void add_flag(CLI::App& command, const Flags::Flag& flag) {
  using Kind = Flags::Flag::Kind;
  const std::string names(flag.names);
  const std::string purpose(flag.purpose);
  const auto take_all = [take = flag.take](const CLI::results_t& texts) {
    std::ranges::for_each(texts, take);
    return true;
  };
  CLI::Option* option = flag.kind == Kind::toggle ? command.add_flag(names, *flag.toggled, purpose)
                                                  : command.add_option(names, take_all, purpose);
  if (flag.kind == Kind::value) option->option_text(std::string(flag.placeholder))->take_all();
  if (flag.kind == Kind::several) option->expected(1, -1)->allow_extra_args();
  if (flag.kind == Kind::required) option->required();
  if (!flag.excludes.empty()) option->excludes(command.get_option(std::string(flag.excludes)));
}

void add_commands(CLI::App& program, std::span<const char* const> arguments, Command::Action& chosen) {
  for (const Command* command : Command::all()) {
    CLI::App& parser = *program.add_subcommand(std::string(command->name()), std::string(command->purpose()));
    // Declaring the flags of all commands would measurably slow the run of a small model.
    if (std::ranges::none_of(arguments, [&](const char* word) { return word == command->name(); })) continue;
    Flags flags;
    parser.callback([&chosen, action = command->prepare(flags)] { chosen = action; });
    for (const Flags::Flag& flag : flags.all()) add_flag(parser, flag);
  }
}

std::string help_pointer(const CLI::App& program) {
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  return fmt::format("see `couplet {}--help`", chosen.empty() ? "" : chosen.front()->get_name() + " ");
}

/// Refuses the first argument that nothing took, with the nearest command or flag.
void refuse_leftover(const CLI::App& program) {
  std::vector<std::string> leftovers = program.remaining(true);
  std::erase(leftovers, "--");
  if (leftovers.empty()) return;
  const std::string& word = leftovers.front();
  const bool is_flag = word.starts_with('-');
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  const std::string name = is_flag ? word.substr(0, word.find('=')) : word;
  Suggestion suggestion(name);
  std::string message;
  if (is_flag && !chosen.empty() && !program.remaining().empty()) {
    message = fmt::format("the command must come before `{}`", name);
  } else if (is_flag) {
    const CLI::App& owner = chosen.empty() ? program : *chosen.front();
    for (const CLI::Option* option : owner.get_options()) suggestion.consider(option->get_name());
    message = fmt::format("`{}` has no flag `{}`", owner.get_name(), name);
  } else if (!program.remaining().empty()) {
    for (const CLI::App* command : program.get_subcommands({})) suggestion.consider(command->get_name());
    message = fmt::format("there is no command `{}`", word);
  } else {
    message = fmt::format("`{}` is one argument too many", word);
  }
  throw UsageError(message, suggestion.best().empty() ? help_pointer(program) : suggestion.advice());
}

}  // namespace

Command::Action parse_command_line(int argc, const char* const* argv) {
  Command::Action chosen;
  CLI::App program("Couplet compiles and simulates component models written in Dyad.", "couplet");
  program.allow_extras();
  program.require_subcommand(0, 1);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.get_formatter()->column_width(24);
  program.group("Commands");
  program.set_version_flag("--version", "couplet " COUPLET_VERSION, "Print the version and exit");
  add_commands(program, {argv, argv + argc}, chosen);
  program.footer(
      "`couplet COMMAND --help` lists a command's flags.\n"
      "Exit status: 0 done; 1 wrong model or input, or a failed test; 2 wrong usage; 3 the solver gave up.");
  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    print(program.help());
    return {};
  } catch (const CLI::CallForVersion& version) {
    print(fmt::format("{}\n", version.what()));
    return {};
  } catch (const CLI::ParseError& error) {
    refuse_leftover(program);
    throw UsageError(error.what(), help_pointer(program));
  }
  refuse_leftover(program);
  if (!chosen) {
    print_error(program.help());
    throw UsageError("no command given");
  }
  return chosen;
}

}  // namespace couplet::cli
