#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace couplet {

/// An error, a warning or a note, in its parts.
struct Message {
  enum class Severity : std::uint8_t { note, warning, error };

  Severity severity = Severity::error;
  std::string code;     ///< Such as "initial-conflict"; docs/errors.md explains each.
  std::string summary;  ///< One sentence, without the place.
  std::string advice;   ///< A way out; may be empty.
  std::string text;     ///< All of it as the `couplet` program would print it, with the source lines.
  std::string file;     ///< Empty if it has no place.
  std::size_t line = 0;
  std::size_t column = 0;
};

/// Any failure of a request. `what()` is the text that the `couplet` program would print.
class Error : public std::runtime_error {
 public:
  /// The values are the program's exit statuses.
  enum class Kind : std::uint8_t { wrong_input = 1, wrong_usage = 2, solver_gave_up = 3, cancelled = 130 };

  Error(Kind kind, const std::string& message, std::vector<Message> messages = {})
      : std::runtime_error(message), kind_(kind), messages_(std::move(messages)) {}
  [[nodiscard]] Kind kind() const { return kind_; }
  /// The errors in their parts. Empty for a failure that has no code.
  [[nodiscard]] const std::vector<Message>& messages() const { return messages_; }

 private:
  Kind kind_;
  std::vector<Message> messages_;
};

}  // namespace couplet
