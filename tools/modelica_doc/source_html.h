#pragma once

#include <string>
#include <string_view>

namespace couplet::modelica_doc {

/// Modelica text that has been parsed before, in colour and without its annotations.
[[nodiscard]] std::string source_html(std::string_view text);

}  // namespace couplet::modelica_doc
