#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/api/usage_error.h"

namespace couplet::cli {

enum class ExitStatus : std::uint8_t { done = 0, wrong_input = 1, wrong_usage = 2, solver_gave_up = 3 };

using Text = const std::string&;

/// One command's arguments. Values arrive as text, so that Couplet and not CLI11 words the errors.
class Flags {
 public:
  struct Flag {
    enum class Kind : std::uint8_t { required, optional, several, toggle, value };
    Kind kind;
    std::string_view names;  ///< `PATH`, `--strict` or `-o,--output`.
    std::string_view placeholder;
    std::string_view purpose;
    std::function<void(Text)> take;  ///< Called for each value in turn; it may throw `UsageError`.
    bool* toggled = nullptr;
    std::string_view excludes;  ///< An earlier flag that cannot be given with this one.
  };

  // Names and texts must be literals.
  void required(std::string_view name, std::string& value, std::string_view purpose);
  void optional(std::string_view name, std::string& value, std::string_view purpose);
  void several(std::string_view name, std::vector<std::string>& values, std::string_view purpose);
  void toggle(std::string_view names, bool& value, std::string_view purpose);
  Flag& value(std::string_view names, std::string_view placeholder, std::string_view purpose,
              std::function<void(Text)> take);

  [[nodiscard]] const std::vector<Flag>& all() const { return flags_; }

 private:
  std::vector<Flag> flags_;
};

/// A command of the program. Defining one at namespace scope, in a file of this folder, adds it.
class Command {
 public:
  using Action = std::function<ExitStatus()>;

  /// `declare` ties flags to the command's own options, which `run` gets once they are filled in.
  template <class OwnOptions>
  Command(std::string_view name, std::string_view purpose, void (*declare)(Flags&, OwnOptions&),
          ExitStatus (*run)(const OwnOptions&))
      : Command(name, purpose, [declare, run](Flags& flags) -> Action {
          const auto options = std::make_shared<OwnOptions>();
          declare(flags, *options);
          return [options, run] { return run(*options); };
        }) {}
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;

  /// In alphabetical order.
  static const std::vector<const Command*>& all();

  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] std::string_view purpose() const { return purpose_; }
  /// Declares the flags. They write to options that the action owns.
  [[nodiscard]] Action prepare(Flags& flags) const { return prepare_(flags); }

 private:
  Command(std::string_view name, std::string_view purpose, std::function<Action(Flags&)> prepare);

  std::string_view name_;
  std::string_view purpose_;
  std::function<Action(Flags&)> prepare_;
};

/// Throws `UsageError`. Empty if the arguments asked for help or the version, which has then been printed.
Command::Action parse_command_line(int argc, const char* const* argv);

}  // namespace couplet::cli
