#pragma once

#include <optional>
#include <string>

#include "compiler/dyad/library/workspace.h"

namespace couplet::library {

/// Reads the `Project.toml` in `root`. Empty after reporting what is wrong with it.
[[nodiscard]] std::optional<Library> read_project(const std::string& root, SourceFiles& files, Diagnostics& diags);

}  // namespace couplet::library
