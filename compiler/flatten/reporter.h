#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "compiler/flatten/limits.h"
#include "compiler/flatten/name_tree.h"
#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"

namespace couplet::flattening {

/// Thrown to give up the declaration or relation at hand. The reason has been reported.
struct Abandon {};
/// Thrown to give up the whole model, at a limit.
struct Stop {};
/// Thrown at an unknown name, which Dyad would leave to Julia. It is an error only if the result is used.
struct NeedsJulia {
  SourceSpan span;
  std::string message;
  std::string advice;
  std::string_view code = "unknown-function";
};

/// Gives a variable a value until the end of the block.
template <class T>
class Temporarily {
 public:
  Temporarily(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, value)) {}
  Temporarily(const Temporarily&) = delete;
  Temporarily& operator=(const Temporarily&) = delete;
  ~Temporarily() { variable_ = saved_; }

 private:
  T& variable_;
  T saved_;
};

/// Reports each problem once, however many instances have it, and keeps count of the work done.
class Reporter {
 public:
  /// What is being expanded, for the notes of an error.
  struct Place {
    NameId instance = NameTree::root;
    SourceSpan declaration;  ///< Of the instance.
    SourceSpan call;         ///< The outermost call being inlined, if any.
  };

  Reporter(Diagnostics& diags, const SourceFiles& files, const NameTree& names)
      : diags_(diags), files_(files), names_(names) {}

  Diagnostic& error(std::string_view code, SourceSpan span, std::string message);
  /// Problems with one code and span count as one, unless they differ in `party`, which must become the first note.
  Diagnostic& add(Severity severity, std::string_view code, SourceSpan span, std::string message,
                  SourceSpan party = {});
  Diagnostic& warning(std::string_view code, SourceSpan span, std::string message);
  void error(const NeedsJulia& call);
  /// Reports an error and throws `Abandon`.
  [[noreturn]] void fail(std::string_view code, SourceSpan span, std::string message, std::string advice = {});
  /// `what` is a plural or a construct: "clocks", "`when`".
  [[noreturn]] void unsupported(SourceSpan span, std::string_view what);
  /// Throws `Abandon` for an error that the workspace has reported.
  [[noreturn]] void fail_as_reported();
  /// Reports "`subject` more than `limit` `unit`" and throws `Stop`.
  [[noreturn]] void exceed(SourceSpan span, std::string_view subject, std::size_t limit, std::string_view unit);

  /// Runs one declaration or relation, and returns whether it came to its end.
  template <class Step>
  bool attempt(Step step) {
    try {
      step();
      return true;
    } catch (const Abandon&) {
      count_abandoned();
    } catch (const NeedsJulia& call) {
      error(call);
      count_abandoned();
    }
    return false;
  }

  void spend(std::size_t steps, SourceSpan span) {
    steps_ += steps;
    if (steps_ > limits::flattening_steps) {
      exceed(span, "expanding the model's loops, arrays and functions takes", limits::flattening_steps, "steps");
    }
  }

  [[nodiscard]] std::size_t steps() const { return steps_; }
  [[nodiscard]] bool has_errors() const { return errors_ > 0; }
  /// Whether everything attempted so far has been expanded.
  [[nodiscard]] bool complete() const { return errors_ == 0 && abandoned_ == 0; }
  [[nodiscard]] bool holds_error_within(SourceSpan span) const;
  /// The source text in backticks, shortened to fit in a message.
  [[nodiscard]] std::string quote(SourceSpan span) const;

  Place place;
  /// If given: which text the user has not written. An error there is moved to the line that brought it in.
  std::function<bool(SourceSpan)> is_bundled;

 private:
  void count_abandoned();
  [[nodiscard]] SourceSpan own_line_for(SourceSpan span) const;

  Diagnostics& diags_;
  const SourceFiles& files_;
  const NameTree& names_;
  Diagnostic discarded_;
  std::size_t errors_ = 0;
  std::size_t warnings_ = 0;
  std::size_t abandoned_ = 0;
  std::size_t steps_ = 0;
};

/// "1 equation", "2 equations"
[[nodiscard]] std::string counted(std::size_t count, std::string_view noun);

}  // namespace couplet::flattening
