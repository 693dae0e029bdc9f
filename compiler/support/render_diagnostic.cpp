#include "compiler/support/render_diagnostic.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/utf8.h"

namespace couplet {
namespace {

constexpr std::string_view bold = "1";
constexpr std::string_view red = "1;31";
constexpr std::string_view green = "1;32";
constexpr std::string_view magenta = "1;35";
constexpr std::string_view cyan = "1;36";

/// How much of a long line is shown, and how much of that comes before the place.
constexpr std::size_t excerpt_bytes = 140;
constexpr std::size_t context_bytes = 60;

/// Controls could drive the terminal, and marks of direction reorder what it shows.
bool is_unprintable(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x200B && code <= 0x200F) ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2060 && code <= 0x2069) || code == 0xFEFF;
}

std::size_t columns_of(char32_t code) {
  if (code >= 0x300 && code <= 0x36F) {
    return 0;
  }
  const bool wide =
      (code >= 0x2E80 && code <= 0xD7A3) || (code >= 0xFF01 && code <= 0xFF60) || (code >= 0x1F300 && code <= 0x1FAFF);
  return wide ? 2 : 1;
}

/// Appends text that is safe to print, and returns its width. Only a message may span lines.
std::size_t append_visible(std::string& out, std::string_view text) {
  std::size_t columns = 0;
  while (!text.empty()) {
    const Character c = first_character(text);
    if (c.code == '\t') {
      out += "    ";
      columns += 4;
    } else if (c.bytes == 0 || (c.code != '\n' && is_unprintable(c.code))) {
      out += "\uFFFD";
      ++columns;
    } else {
      out += text.substr(0, c.bytes);
      columns += columns_of(c.code);
    }
    text.remove_prefix(std::max<std::size_t>(c.bytes, 1));
  }
  return columns;
}

std::size_t character_start(std::string_view text, std::size_t at) {
  while (at < text.size() && is_continuation_byte(text[at])) {
    ++at;
  }
  return std::min(at, text.size());
}

class Renderer {
 public:
  Renderer(const SourceFiles& files, RenderOptions options) : files_(files), options_(options) {}

  std::string render(const Diagnostic& diagnostic) && {
    const bool is_error = diagnostic.severity == Severity::error;
    const bool is_note = diagnostic.severity == Severity::note;
    const std::string_view colour = is_error ? red : is_note ? cyan : magenta;
    heading(diagnostic.span, is_error ? "error:" : is_note ? "note:" : "warning:", colour, diagnostic.message);
    if (!diagnostic.code.empty()) {
      out_ += fmt::format(" [{}]", diagnostic.code);
    }
    out_ += '\n';
    excerpt(diagnostic.span, colour);
    for (const Diagnostic::Note& note : diagnostic.notes) {
      heading(note.span, "note:", cyan, note.message);
      out_ += '\n';
    }
    if (!diagnostic.advice.empty()) {
      heading({}, "help:", green, diagnostic.advice);
      out_ += '\n';
    }
    return std::move(out_);
  }

 private:
  void paint(std::string_view colour, std::string_view text) {
    if (options_.colour) {
      out_ += fmt::format("\x1b[{}m", colour);
    }
    append_visible(out_, text);
    if (options_.colour) {
      out_ += "\x1b[0m";
    }
  }

  void heading(SourceSpan span, std::string_view label, std::string_view colour, std::string_view message) {
    if (const std::string place = files_.describe(span); !place.empty()) {
      paint(bold, place + ":");
      out_ += ' ';
    }
    paint(colour, label);
    out_ += ' ';
    append_visible(out_, message);
  }

  void excerpt(SourceSpan span, std::string_view colour) {
    const auto at = files_.locate(span.begin);
    if (!at) {
      return;
    }
    const std::string_view line = at->line_text;
    const std::size_t begin = at->byte_in_line;
    const bool clip_front = line.size() > excerpt_bytes && begin > context_bytes;
    const std::size_t first = clip_front ? std::min(begin, character_start(line, begin - context_bytes)) : 0;
    const std::size_t last = character_start(line, first + excerpt_bytes);
    const std::size_t end = std::min<std::size_t>(last, begin + (std::max(span.end, span.begin) - span.begin));

    const std::string gutter = fmt::format("{:5}", at->line);
    out_ += gutter + " | ";
    std::size_t indent = append_visible(out_, clip_front ? "..." : "");
    indent += append_visible(out_, line.substr(first, begin - first));
    const std::size_t width = append_visible(out_, line.substr(begin, end - begin));
    append_visible(out_, line.substr(end, last - end));
    out_ += last < line.size() ? "...\n" : "\n";
    out_ += std::string(gutter.size(), ' ') + " | " + std::string(indent, ' ');
    paint(colour, std::string(std::max<std::size_t>(width, 1), '^'));
    out_ += '\n';
  }

  const SourceFiles& files_;
  RenderOptions options_;
  std::string out_;
};

}  // namespace

std::string render_diagnostic(const Diagnostic& diagnostic, const SourceFiles& files, RenderOptions options) {
  return Renderer(files, options).render(diagnostic);
}

std::string render_diagnostics(const Diagnostics& diags, const SourceFiles& files, RenderOptions options) {
  std::string out;
  for (const Diagnostic& diagnostic : diags.all()) {
    out += render_diagnostic(diagnostic, files, options);
  }
  return out;
}

}  // namespace couplet
