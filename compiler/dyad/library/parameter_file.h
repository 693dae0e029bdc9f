#pragma once

#include <optional>
#include <string>

#include "compiler/support/diagnostics.h"
#include "compiler/support/source_files.h"

namespace couplet::library {

/// A TOML or JSON file of parameter values as a list of modifications in Dyad's syntax. Tables become dotted names.
/// Each value of a TOML file stands on the line that it has there, so that messages point at that line.
/// Empty after reporting what is wrong with the file.
[[nodiscard]] std::optional<std::string> modifications_in(const SourceFile& file, Diagnostics& diags);

}  // namespace couplet::library
