#pragma once

#include <cstddef>
#include <string>

#include "compiler/modelica/library/libraries.h"

namespace couplet::modelica_doc {

/// Writes a page for each class that has been opened, and for those in its packages, into a `doc::SiteFolder`. Returns
/// how many there are. The libraries must keep the annotations `for_pages`.
std::size_t write_site(modelica::Libraries& libraries, const std::string& folder);

}  // namespace couplet::modelica_doc
