#pragma once

#include <span>
#include <string>

#include "tools/modelica_doc/catalog.h"

namespace couplet::modelica_doc {

/// All of a page but its frame.
[[nodiscard]] std::string class_content(Catalog& catalog, const Entry& entry);
/// A table of classes with their icons and descriptions. Empty for none.
[[nodiscard]] std::string class_listing(Catalog& catalog, std::span<const Entry* const> entries);
[[nodiscard]] std::string link_to(const Entry& entry, std::string_view text);

}  // namespace couplet::modelica_doc
