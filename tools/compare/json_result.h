#pragma once

#include <optional>

#include "compiler/data/time_table.h"

namespace couplet::compare {

/// By its first character, so that a pipe needs no name.
[[nodiscard]] bool is_json_result(const SourceFile& file);

/// Reads what `simulate -o FILE.json` writes. A value that is not finite is a gap. Empty after an error.
[[nodiscard]] std::optional<data::TimeTable> read_json_result(const SourceFile& file, Diagnostics& diags);

}  // namespace couplet::compare
