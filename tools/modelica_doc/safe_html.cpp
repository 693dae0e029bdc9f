#include "tools/modelica_doc/safe_html.h"

#include <fmt/core.h>
#include <gumbo.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "compiler/support/limits.h"
#include "compiler/support/suggest.h"
#include "tools/common/text.h"
#include "tools/doc/html.h"

namespace couplet::modelica_doc {
namespace {

using doc::escaped;

/// The parser's time grows with the square of the depth, and it frees its tree by recursion.
constexpr std::ptrdiff_t most_tags = 20'000;

constexpr std::array kept_tags{
    GUMBO_TAG_B,   GUMBO_TAG_BLOCKQUOTE, GUMBO_TAG_CAPTION, GUMBO_TAG_CODE,   GUMBO_TAG_DD,    GUMBO_TAG_DIV,
    GUMBO_TAG_DL,  GUMBO_TAG_DT,         GUMBO_TAG_EM,      GUMBO_TAG_H3,     GUMBO_TAG_H4,    GUMBO_TAG_H5,
    GUMBO_TAG_H6,  GUMBO_TAG_I,          GUMBO_TAG_LI,      GUMBO_TAG_OL,     GUMBO_TAG_P,     GUMBO_TAG_PRE,
    GUMBO_TAG_SUB, GUMBO_TAG_SMALL,      GUMBO_TAG_SUP,     GUMBO_TAG_STRONG, GUMBO_TAG_TABLE, GUMBO_TAG_TBODY,
    GUMBO_TAG_TD,  GUMBO_TAG_TFOOT,      GUMBO_TAG_TH,      GUMBO_TAG_THEAD,  GUMBO_TAG_TR,    GUMBO_TAG_TT,
    GUMBO_TAG_U,   GUMBO_TAG_UL,         GUMBO_TAG_VAR};
/// Their content is not meant to be read. Any other unknown element leaves its content behind.
constexpr std::array dropped_tags{GUMBO_TAG_HEAD,     GUMBO_TAG_SCRIPT, GUMBO_TAG_STYLE, GUMBO_TAG_TEMPLATE,
                                  GUMBO_TAG_NOSCRIPT, GUMBO_TAG_IFRAME, GUMBO_TAG_SVG,   GUMBO_TAG_OBJECT};

bool begins_with(std::string_view text, std::string_view start) {
  return equal_but_for_case(text.substr(0, start.size()), start);
}

std::string_view value_of(const GumboElement& element, const char* attribute) {
  const GumboAttribute* found = gumbo_get_attribute(&element.attributes, attribute);
  return found != nullptr ? trimmed(found->value) : "";
}

std::string numeric_attributes(const GumboElement& element, std::initializer_list<const char*> names) {
  std::string markup;
  for (const char* name : names) {
    const std::string_view value = value_of(element, name);
    if (!value.empty() && value.find_first_not_of("0123456789") == std::string_view::npos)
      markup += fmt::format(R"( {}="{}")", name, value);
  }
  return markup;
}

/// The specification reserves some fragments for the layers of a class.
std::string anchor_for(std::string_view fragment) {
  if (fragment == "diagram") return "#diagram";
  if (fragment == "text") return "#source";
  return fragment == "icon" || fragment == "info" ? "" : fmt::format("#at-{}", fragment);
}

class Rewriting {
 public:
  explicit Rewriting(Catalog& catalog) : catalog_(catalog) {}

  void add(const GumboNode& node, std::size_t depth) {
    if (node.type == GUMBO_NODE_TEXT || node.type == GUMBO_NODE_WHITESPACE) markup += escaped(node.v.text.text);
    if (node.type != GUMBO_NODE_ELEMENT || depth > limits::nesting) return;
    const GumboElement& element = node.v.element;
    if (std::ranges::count(dropped_tags, element.tag) > 0) return;
    const std::string_view tag = open(element);
    for (const void* child : std::span(element.children.data, element.children.length))
      add(*static_cast<const GumboNode*>(child), depth + 1);
    if (!tag.empty()) markup += fmt::format("</{}>", tag);
  }

  std::string markup;

 private:
  /// Returns the tag that must be closed, if any.
  std::string_view open(const GumboElement& element) {
    std::string_view tag = gumbo_normalized_tagname(element.tag);
    std::string attributes = numeric_attributes(element, {"colspan", "rowspan", "start"});
    const std::string_view name = value_of(element, value_of(element, "id").empty() ? "name" : "id");
    if (!name.empty()) attributes += fmt::format(R"( id="at-{}")", escaped(name));
    if (element.tag == GUMBO_TAG_BR || element.tag == GUMBO_TAG_HR) markup += fmt::format("<{}>", tag);
    if (element.tag == GUMBO_TAG_IMG) add_picture(element);
    if (element.tag == GUMBO_TAG_H1 || element.tag == GUMBO_TAG_H2) {
      tag = "h3";
    } else if (element.tag == GUMBO_TAG_A) {
      const std::string target = address(value_of(element, "href"));
      if (!target.empty()) attributes += fmt::format(R"( href="{}")", escaped(target));
      if (attributes.empty()) return {};
    } else if (std::ranges::count(kept_tags, element.tag) == 0) {
      return {};
    }
    markup += fmt::format("<{}{}>", tag, attributes);
    return tag;
  }

  /// Empty for one that leads nowhere in the site or on the web.
  [[nodiscard]] std::string address(std::string_view written) const {
    if (begins_with(written, "https://") || begins_with(written, "http://") || begins_with(written, "mailto:"))
      return std::string(written);
    const std::size_t mark = std::min(written.find('#'), written.size());
    const std::string anchor = mark < written.size() ? anchor_for(written.substr(mark + 1)) : "";
    constexpr std::string_view scheme = "modelica://";
    const Entry* target =
        begins_with(written, scheme) ? catalog_.entry_named(written.substr(0, mark).substr(scheme.size())) : nullptr;
    return target != nullptr ? target->page + anchor : mark == 0 ? anchor : "";
  }

  void add_picture(const GumboElement& element) {
    const std::string_view source = value_of(element, "src");
    const std::string words = escaped(value_of(element, "alt").empty() ? source : value_of(element, "alt"));
    if (const std::string& data = catalog_.picture(source); !data.empty()) {
      markup += fmt::format(R"(<img src="{}" alt="{}"{}>)", data, words, numeric_attributes(element, {"width"}));
    } else {
      markup += doc::element("em", fmt::format("[{}]", words));
    }
  }

  Catalog& catalog_;
};

}  // namespace

std::string safe_html(Catalog& catalog, std::string_view text) {
  text = trimmed(text);
  if (text.empty()) return {};
  if (!begins_with(text, "<html") || std::ranges::count(text, '<') > most_tags)
    return doc::element("pre", escaped(text));
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  const auto destroy = [&](GumboOutput* output) { gumbo_destroy_output(&options, output); };
  const std::unique_ptr<GumboOutput, decltype(destroy)> parsed(
      gumbo_parse_with_options(&options, text.data(), text.size()), destroy);
  Rewriting rewriting(catalog);
  rewriting.add(*parsed->root, 0);
  return trimmed(rewriting.markup).empty() ? "" : rewriting.markup;
}

}  // namespace couplet::modelica_doc
