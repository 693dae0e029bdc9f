#include "tools/doc/markdown.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <vector>

#include "tools/common/text.h"
#include "tools/doc/html.h"
#include "tools/doc/latex.h"

namespace couplet::doc {
namespace {

/// Begins a code span that holds a formula. It is a character for private use.
constexpr std::string_view formula_mark = "\uE000";
constexpr std::size_t npos = std::string_view::npos;

bool is_operand(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || (c & 0x80) != 0; }

/// The length of the `$...$` or `$$...$$` that begins the text; 0 if it is a dollar sign, as in "$5 or $6".
std::size_t formula_length(std::string_view text) {
  const std::size_t dollars = text.starts_with("$$") ? 2 : 1;
  const std::size_t close = text.find_first_of("$`", dollars);
  if (close == npos || close == dollars || !text.substr(close).starts_with(text.substr(0, dollars))) return 0;
  const bool is_tight = text[1] != ' ' && text[close - 1] != ' ';
  const bool digit_follows = close + 1 < text.size() && std::isdigit(static_cast<unsigned char>(text[close + 1])) != 0;
  return dollars == 2 || (is_tight && !digit_follows) ? close + dollars : 0;
}

/// Hides formulas from Markdown, and keeps `2*pi*f` a product.
void protect_line(std::string_view line, std::string& out) {
  bool is_code = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    const char before = at > 0 ? line[at - 1] : ' ';
    const char after = at + 1 < line.size() ? line[at + 1] : ' ';
    if (c == '`' && before != '`') is_code = !is_code;
    const std::size_t length = c == '$' && !is_code && before != '\\' ? formula_length(line.substr(at)) : 0;
    if (length > 0) {
      const std::size_t dollars = after == '$' ? 2 : 1;
      out.append("`").append(formula_mark).append(line.substr(at + dollars, length - (2 * dollars))).append("`");
      at += length - 1;
      continue;
    }
    if (c == '*' && !is_code && (is_operand(before) || before == ')') && (is_operand(after) || after == '(')) {
      out += '\\';
    }
    out += c;
  }
}

/// Also takes away the indentation that the lines have in common, which would make a code block of them.
std::string prepared(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  std::size_t margin = npos;
  for (const std::string_view& line : lines) {
    if (&line != lines.data()) margin = std::min(margin, line.find_first_not_of(" \t"));
  }
  std::string out;
  bool is_fenced = false;
  for (std::string_view line : lines) {
    line.remove_prefix(std::min({out.empty() ? npos : margin, line.find_first_not_of(" \t"), line.size()}));
    if (trimmed(line) == "$$") line = is_fenced ? "```" : "```math";
    const bool is_fence = trimmed(line).starts_with("```");
    is_fenced = is_fenced != is_fence;
    if (is_fenced || is_fence) {
      out += line;
    } else {
      protect_line(line, out);
    }
    out += '\n';
  }
  return out;
}

void replace(cmark_node* node, cmark_node_type type, const std::string& markup) {
  cmark_node* replacement = cmark_node_new(type);
  cmark_node_set_on_enter(replacement, markup.c_str());
  // A table's cell takes no custom node, but it takes emphasis that holds one.
  if (cmark_node_replace(node, replacement) == 0) {
    cmark_node* holder = cmark_node_new(CMARK_NODE_EMPH);
    cmark_node_append_child(holder, replacement);
    cmark_node_replace(node, holder);
  }
  cmark_node_free(node);
}

void adapt(cmark_node* node) {
  const char* const literal = cmark_node_get_literal(node);
  const std::string_view text = literal != nullptr ? literal : "";
  const cmark_node_type type = cmark_node_get_type(node);
  if (type == CMARK_NODE_HTML_INLINE) {
    replace(node, CMARK_NODE_CUSTOM_INLINE, escaped(text));
  } else if (type == CMARK_NODE_HTML_BLOCK) {
    replace(node, CMARK_NODE_CUSTOM_BLOCK, element("p", escaped(text)));
  } else if (type == CMARK_NODE_CODE && text.starts_with(formula_mark)) {
    replace(node, CMARK_NODE_CUSTOM_INLINE, latex_html(text.substr(formula_mark.size()), Display::in_line));
  } else if (type == CMARK_NODE_CODE_BLOCK && std::string_view(cmark_node_get_fence_info(node)) == "math") {
    replace(node, CMARK_NODE_CUSTOM_BLOCK, latex_html(text, Display::block));
  } else if (type == CMARK_NODE_IMAGE) {
    cmark_node_set_type(node, CMARK_NODE_LINK);
  } else if (type == CMARK_NODE_HEADING) {
    cmark_node_set_heading_level(node, std::min(cmark_node_get_heading_level(node) + 2, 6));
  }
}

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

}  // namespace

std::string markdown_html(std::string_view text) {
  if (text.empty()) return {};
  cmark_gfm_core_extensions_ensure_registered();
  const Owned<cmark_parser> parser(cmark_parser_new(CMARK_OPT_DEFAULT), cmark_parser_free);
  cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension("table"));
  const std::string source = prepared(text);
  cmark_parser_feed(parser.get(), source.data(), source.size());
  const Owned<cmark_node> document(cmark_parser_finish(parser.get()), cmark_node_free);

  std::vector<cmark_node*> nodes;
  const Owned<cmark_iter> walk(cmark_iter_new(document.get()), cmark_iter_free);
  for (cmark_event_type event{}; (event = cmark_iter_next(walk.get())) != CMARK_EVENT_DONE;) {
    if (event == CMARK_EVENT_ENTER) nodes.push_back(cmark_iter_get_node(walk.get()));
  }
  std::ranges::for_each(nodes, adapt);
  const Owned<void> html(
      cmark_render_html(document.get(), CMARK_OPT_DEFAULT, cmark_parser_get_syntax_extensions(parser.get())),
      std::free);
  return static_cast<const char*>(html.get());
}

std::string summary_html(std::string_view text) {
  std::string sentence;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view words = trimmed(line);
    if (words.starts_with("```") || (words.empty() && !sentence.empty())) break;
    if (!words.empty()) sentence.append(words).append(" ");
  }
  for (std::size_t stop = sentence.find(". "); stop != npos; stop = sentence.find(". ", stop + 1)) {
    if (std::isupper(static_cast<unsigned char>(sentence[stop + 2])) != 0) sentence.resize(stop + 1);
  }
  return markdown_html(sentence);
}

}  // namespace couplet::doc
