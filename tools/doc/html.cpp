#include "tools/doc/html.h"

#include <fmt/core.h>

#include <cctype>

namespace couplet::doc {

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char c : text) {
    switch (c) {
      case '&': markup += "&amp;"; break;
      case '<': markup += "&lt;"; break;
      case '>': markup += "&gt;"; break;
      case '"': markup += "&quot;"; break;
      default: markup += c;
    }
  }
  return markup;
}

std::string element(std::string_view name, std::string_view content) {
  return fmt::format("<{0}>{1}</{0}>", name, content);
}

std::string element(std::string_view name, std::string_view css_class, std::string_view content) {
  return fmt::format(R"(<{0} class="{1}">{2}</{0}>)", name, css_class, content);
}

std::string chapter(std::string_view title, std::string_view content) {
  std::string anchor(title);
  for (char& c : anchor) c = c == ' ' ? '-' : static_cast<char>(std::tolower(c));
  return content.empty() ? ""
                         : fmt::format("<section id=\"{0}\">\n<h2><a href=\"#{0}\">{1}</a></h2>\n{2}\n</section>\n",
                                       anchor, title, content);
}

std::string code(std::string_view text) { return element("code", escaped(text)); }

}  // namespace couplet::doc
