#pragma once

#include <string>

#include "compiler/dyad/format/words.h"
#include "compiler/dyad/syntax/tree.h"

namespace couplet::format {

/// Gives each statement of a file its own line and its indentation.
[[nodiscard]] std::string lay_out(const Words& words, const syntax::File& tree);

}  // namespace couplet::format
