#pragma once

#include <optional>
#include <string>

#include "compiler/dyad/syntax/tree.h"
#include "compiler/support/arena.h"
#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"
#include "compiler/support/symbols.h"

namespace couplet::format {

/// The text of a file in the canonical layout; docs/formatting.md describes it.
///
/// Promises: only white space changes. The result has been parsed again, and has the same tokens, comments, metadata
///           and syntax tree. Formatting it again changes nothing.
/// Fails:    on syntax errors, and where the layout would change the tree.
/// Cost:     linear in the text and the result, times the depth of nesting at worst.
[[nodiscard]] std::optional<std::string> formatted(const SourceFile& source, Diagnostics& diags);

/// A text with its tree and all that the tree needs.
struct ParsedText {
  explicit ParsedText(std::string text);
  ParsedText(const ParsedText&) = delete;
  ParsedText& operator=(const ParsedText&) = delete;

  SourceFiles files;
  Symbols symbols;
  Arena arena;
  Diagnostics diags;
  const SourceFile& source;
  syntax::File tree;
};

/// Empty if two files without syntax errors differ only in layout. Otherwise a place in the first where they part.
[[nodiscard]] std::optional<SourceSpan> first_difference(const SourceFile& source, const syntax::File& tree,
                                                         const ParsedText& other);

}  // namespace couplet::format
