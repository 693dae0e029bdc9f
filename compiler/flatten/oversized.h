#pragma once

#include <span>

#include "compiler/library/workspace.h"

namespace couplet {

/// The first of these components that its declarations alone put past the limit on members, or null. Nothing is
/// instantiated, so it can be refused before the time for checking its ever larger parts is spent.
[[nodiscard]] const Definition* first_oversized(Workspace& workspace, std::span<const Definition* const> definitions);

}  // namespace couplet
