#pragma once

#include <string>

#include "tools/modelica_doc/catalog.h"

namespace couplet::modelica_doc {

// Each gives inline SVG, with all that the class inherits, or nothing if it has nothing to show.

[[nodiscard]] std::string icon_html(Catalog& catalog, modelica::Class* type);
/// Its parts link to their pages.
[[nodiscard]] std::string diagram_html(Catalog& catalog, modelica::Class* type);

}  // namespace couplet::modelica_doc
