#include "compiler/flat/reporter.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/utf8.h"

namespace couplet {
namespace {

// Past this many messages or failed attempts, going on costs time and tells the user nothing new.
constexpr std::size_t most_shown = 50;
constexpr std::size_t most_abandoned = 1000;
/// In bytes, so that a message still fits on a line.
constexpr std::size_t longest_quotation = 60;

}  // namespace

SourceSpan Reporter::own_line_for(SourceSpan span) const {
  if (!is_bundled || !is_bundled(span)) return span;
  for (const SourceSpan own : {place.call, names_.import_of(place.instance)}) {
    if (own.known() && !is_bundled(own)) return own;
  }
  return span;
}

Diagnostic& Reporter::add(Severity severity, std::string_view code, SourceSpan span, std::string message,
                          SourceSpan party) {
  if (is_quiet_) {
    has_quiet_fault_ = true;
    return discarded_ = {};
  }
  const SourceSpan written = span;
  if (severity == Severity::error && !party.known()) span = own_line_for(span);
  std::size_t& shown = severity == Severity::error ? errors_ : warnings_;
  const auto is_same = [&](const Diagnostic& other) {
    return other.span == span && other.code == code && other.severity == severity &&
           (severity != Severity::note || other.message == message) &&
           (!party.known() || other.notes.empty() || other.notes[0].span == party);
  };
  if (shown >= most_shown || std::ranges::any_of(diags_.all(), is_same)) {
    shown = std::max<std::size_t>(shown, 1);
    discarded_ = {};
    return discarded_;
  }
  ++shown;
  if (severity == Severity::note) return diags_.note(code, span, std::move(message));
  if (severity == Severity::warning) return diags_.warning(code, span, std::move(message));
  Diagnostic& diagnostic = diags_.error(code, span, std::move(message));
  if (span != written) diagnostic.note(written, "the library has it here");
  if (place.call.known() && place.call != span) diagnostic.note(place.call, "in this call");
  const bool is_there = span.begin >= place.declaration.begin && span.end <= place.declaration.end;
  if (place.instance != NameTree::root && place.declaration.known() && !is_there) {
    diagnostic.note(place.declaration, fmt::format("in `{}`", names_.text(place.instance)));
  }
  return diagnostic;
}

Diagnostic& Reporter::error(std::string_view code, SourceSpan span, std::string message) {
  return add(Severity::error, code, span, std::move(message));
}

Diagnostic& Reporter::warning(std::string_view code, SourceSpan span, std::string message) {
  return add(Severity::warning, code, span, std::move(message));
}

void Reporter::error(const Unresolved& problem) {
  error(problem.code, problem.span, problem.message).help(problem.advice);
}

void Reporter::abandon() {  // NOLINT(readability-convert-member-functions-to-static): it belongs with `attempt`
  throw Abandon{};
}

void Reporter::stop() {
  is_stopped_ = true;
  throw Abandon{};
}

void Reporter::fail_unresolved(Unresolved problem) {
  unresolved_ = std::move(problem);
  throw Abandon{};
}

void Reporter::fail(std::string_view code, SourceSpan span, std::string message, std::string advice) {
  error(code, span, std::move(message)).help(std::move(advice));
  throw Abandon{};
}

void Reporter::unsupported(SourceSpan span, std::string_view what) {
  fail("unsupported", span, fmt::format("not supported yet: {}", what));
}

void Reporter::fail_as_reported() {
  errors_ = std::max<std::size_t>(errors_, 1);
  throw Abandon{};
}

void Reporter::exceed(SourceSpan span, std::string_view subject, std::size_t limit, std::string_view unit) {
  is_quiet_ = false;
  error("limit", span, fmt::format("{} more than {} {}, which is the limit", subject, limit, unit));
  stop();
}

void Reporter::recover() {
  if (unresolved_) error(*std::exchange(unresolved_, std::nullopt));
  if (is_stopped_ || ++abandoned_ > most_abandoned || errors_ >= most_shown) stop();
}

bool Reporter::holds_error_within(SourceSpan span) const {
  return std::ranges::any_of(diags_.all(), [&](const Diagnostic& other) {
    return other.severity == Severity::error && other.span.begin >= span.begin && other.span.end <= span.end;
  });
}

std::string Reporter::quote(SourceSpan span) const {
  const std::string_view text = files_.text(span);
  std::size_t length = std::min({text.size(), text.find_first_of("\r\n"), longest_quotation});

  while (length > 0 && length < text.size() && is_continuation_byte(text[length])) --length;
  return fmt::format("`{}{}`", text.substr(0, length), length < text.size() ? "..." : "");
}

}  // namespace couplet
