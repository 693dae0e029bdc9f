#pragma once

#include <string_view>
#include <vector>

#include "compiler/dyad/syntax/tree.h"
#include "compiler/support/arena.h"
#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"
#include "compiler/support/symbols.h"

namespace couplet::syntax {

/// Parses a file of any dialect. The tree lives as long as both `source` and `arena`.
///
/// Promises: well-formed nodes even after errors; an item that could not be read is left out.
/// Fails:    with one error for each faulty statement, up to `limits::syntax_errors`.
/// Cost:     linear in the text.
[[nodiscard]] File parse_file(const SourceFile& source, Symbols& symbols, Arena& arena, Diagnostics& diags);

/// Parses text that is one expression, such as either side of `--set NAME=EXPR`. Null after an error.
[[nodiscard]] const Expr* parse_expression(const SourceFile& source, Symbols& symbols, Arena& arena,
                                           Diagnostics& diags);

/// Parses text that is a list of modifications, without brackets around it. Empty after an error.
[[nodiscard]] List<Modification> parse_modifications(const SourceFile& source, Symbols& symbols, Arena& arena,
                                                     Diagnostics& diags);

/// The names that a file defines and whether it has imports, found without parsing it.
struct Outline {
  std::vector<std::string_view> names;  ///< Views of the text: all that it defines, and perhaps more if it has errors.
  bool has_imports = false;
};

/// Several times cheaper than parsing. Reports nothing.
[[nodiscard]] Outline outline(std::string_view text);
/// Cheaper still, but sees only the definitions and imports that begin in the first column.
[[nodiscard]] Outline outline_of_margin(std::string_view text);

}  // namespace couplet::syntax
