#pragma once

#include <string>
#include <string_view>

#include "tools/modelica_doc/catalog.h"

namespace couplet::modelica_doc {

/// The text of a `Documentation` annotation as markup that runs no script, fetches nothing and cannot restyle the page.
/// It is parsed as a browser would, and written anew from the elements and attributes that are known to be harmless.
[[nodiscard]] std::string safe_html(Catalog& catalog, std::string_view text);

}  // namespace couplet::modelica_doc
