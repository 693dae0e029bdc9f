#pragma once

#include <toml++/toml.h>

#include <optional>
#include <string_view>

#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"

namespace couplet::library {

/// Empty after reporting, with this code, that the file is not valid TOML.
[[nodiscard]] std::optional<toml::table> read_toml(const SourceFile& file, std::string_view code, Diagnostics& diags);

[[nodiscard]] SourceSpan span_at(const SourceFile& file, const toml::source_position& position);

}  // namespace couplet::library
