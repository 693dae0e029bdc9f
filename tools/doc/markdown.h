#pragma once

#include <string>
#include <string_view>

namespace couplet::doc {

/// A description as HTML. It is Markdown with tables, and with LaTeX between `$` signs and in `math` blocks.
/// HTML in it stays text, an image becomes a link, and a link cannot run a script.
[[nodiscard]] std::string markdown_html(std::string_view text);

/// Likewise, for a description's first sentence alone.
[[nodiscard]] std::string summary_html(std::string_view text);

}  // namespace couplet::doc
