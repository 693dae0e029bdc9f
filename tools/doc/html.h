#pragma once

#include <string>
#include <string_view>

namespace couplet::doc {

/// Text that stays text, in an element or in an attribute in double quotes.
[[nodiscard]] std::string escaped(std::string_view text);

/// `<name>content</name>`, where the content is markup already.
[[nodiscard]] std::string element(std::string_view name, std::string_view content);
[[nodiscard]] std::string element(std::string_view name, std::string_view css_class, std::string_view content);

/// `<code>`, with the text escaped.
[[nodiscard]] std::string code(std::string_view text);

/// A heading that can be linked to, and what follows it. Empty if the content is.
[[nodiscard]] std::string chapter(std::string_view title, std::string_view content);

}  // namespace couplet::doc
