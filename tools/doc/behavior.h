#pragma once

#include <string>

#include "tools/doc/index.h"

namespace couplet::doc {

/// A definition's equations, typeset in their blocks and under their comments. Those of its bases and declarations are
/// included. For a function, its assignments. Empty if there are none.
[[nodiscard]] std::string equations_html(const Index& index, const Entry& entry);

/// The same for `connect` and its like.
[[nodiscard]] std::string connections_html(const Index& index, const Entry& entry);

}  // namespace couplet::doc
