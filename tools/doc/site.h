#pragma once

#include <cstddef>
#include <string>

#include "tools/doc/index.h"

namespace couplet::doc {

/// Writes the pages of an index into a `SiteFolder`, and returns how many there are. They fetch nothing and run no
/// script. Without Graphviz there is a warning, and fewer diagrams.
std::size_t write_site(const Index& index, const std::string& folder, Diagnostics& diags);

}  // namespace couplet::doc
