#pragma once

#include "compiler/modelica/syntax/tree.h"
#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"

namespace couplet::modelica::syntax {

// Both report the first error and return null. `symbols` must come from `symbols_with_keywords`.

[[nodiscard]] const File* parse_file(const SourceFile& file, Symbols& symbols, Arena& arena, Diagnostics& diags,
                                     Annotations annotations = Annotations::for_simulation);
[[nodiscard]] const Expr* parse_expression(const SourceFile& file, Symbols& symbols, Arena& arena, Diagnostics& diags);

}  // namespace couplet::modelica::syntax
