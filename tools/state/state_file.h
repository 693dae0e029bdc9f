#pragma once

#include <optional>
#include <string>

#include "tools/state/run_state.h"

/// A saved state as JSON. Every number reads back exactly.
namespace couplet::state {

[[nodiscard]] std::string state_text(const RunState& saved);

/// Both are empty after an error. `path` is for its message.
[[nodiscard]] std::optional<RunState> parse_state(const std::string& text, const std::string& path, Diagnostics& diags);
[[nodiscard]] std::optional<RunState> read_state(const std::string& path, Diagnostics& diags);

}  // namespace couplet::state
