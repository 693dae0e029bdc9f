#pragma once

#include <optional>
#include <string>

#include "compiler/dyad/library/workspace.h"
#include "compiler/support/diagnostics.h"

namespace couplet::format {

/// A definition as it is written, with the comments and strings above it, in the canonical layout.
[[nodiscard]] std::string own_source(const Definition& definition, const SourceFiles& files);

/// A definition with its bases merged in, for `flatten --stage source`: the members and relations of each base stand
/// in place of its `extends`, with the modifications applied. Subcomponents stay as they are.
///
/// Promises: in the definition's own folder the text means what the definition does. A base's names are written in
///           full where they would mean something else there, and its links to metadata become that metadata.
/// Fails:    if a base is unknown or the members clash.
[[nodiscard]] std::optional<std::string> flat_source(Workspace& workspace, const Definition& definition,
                                                     Diagnostics& diags);

/// From the first of the comments that stand on the lines just above an item, or from its doc string, to the item.
[[nodiscard]] SourceSpan preamble(SourceSpan item, syntax::Doc doc, const syntax::File& file, const SourceFiles& files);

}  // namespace couplet::format
