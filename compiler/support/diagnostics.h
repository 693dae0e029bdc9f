#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/support/source_span.h"

namespace couplet {

/// A note tells of a choice that was made for a sound model. Unlike a warning, it never counts as a fault.
enum class Severity : std::uint8_t { note, warning, error };

/// One problem, told in the model's own names: where it is, the other parties to it, and a way out.
struct Diagnostic {
  struct Note {
    SourceSpan span;
    std::string message;
  };

  Severity severity = Severity::error;
  std::string_view code;  ///< A literal such as "initial-conflict"; each is explained in docs/errors.md.
  SourceSpan span;
  std::string message;
  std::vector<Note> notes;
  std::string advice;

  Diagnostic& note(SourceSpan where, std::string text) {
    notes.push_back({where, std::move(text)});
    return *this;
  }
  Diagnostic& help(std::string text) {
    advice = std::move(text);
    return *this;
  }
};

/// Collects the diagnostics of all stages, in order. The references it returns stay valid until `clear`.
class Diagnostics {
 public:
  Diagnostic& error(std::string_view code, SourceSpan span, std::string message) {
    ++errors_;
    return all_.emplace_back(Diagnostic{Severity::error, code, span, std::move(message)});
  }
  Diagnostic& warning(std::string_view code, SourceSpan span, std::string message) {
    return all_.emplace_back(Diagnostic{Severity::warning, code, span, std::move(message)});
  }
  Diagnostic& note(std::string_view code, SourceSpan span, std::string message) {
    return all_.emplace_back(Diagnostic{Severity::note, code, span, std::move(message)});
  }

  [[nodiscard]] std::size_t error_count() const { return errors_; }
  [[nodiscard]] bool has_errors() const { return errors_ > 0; }
  [[nodiscard]] const std::deque<Diagnostic>& all() const { return all_; }
  void clear() { *this = {}; }

 private:
  std::deque<Diagnostic> all_;
  std::size_t errors_ = 0;
};

}  // namespace couplet
