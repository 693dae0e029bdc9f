#pragma once

#include <optional>
#include <string>

#include "compiler/dyad/library/workspace.h"

namespace couplet::sweep {

/// A dotted name as the model declares it. A part may differ in letter case if only one member fits it.
/// It reads only declarations, since the model may need the values under these names before it can be flattened.
/// Empty if the first part names no member; later parts that name none are left as they are.
[[nodiscard]] std::optional<std::string> member_spelling(Workspace& workspace, const Definition& model,
                                                         const std::string& name);

}  // namespace couplet::sweep
