#pragma once

#include <string>
#include <vector>

#include "include/couplet/error.h"
#include "tools/api/sources.h"

namespace couplet {

/// The diagnostics of one severity so far, each once.
[[nodiscard]] std::vector<Message> messages_of(Sources& sources, Severity severity);
/// As they would be printed.
[[nodiscard]] std::string text_of(const std::vector<Message>& messages);

void append(const Diagnostics& more, Diagnostics& diags);

}  // namespace couplet
