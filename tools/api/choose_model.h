#pragma once

#include <cstdint>
#include <string>

#include "tools/api/sources.h"
#include "tools/api/usage_error.h"

namespace couplet {

enum class Wanted : std::uint8_t { component_or_analysis, analysis };

/// The definition called `name`. For an empty name, it is the only one of the wanted kind, or else the only one that
/// no other definition in the path uses and that has no connector to be connected from outside.
/// Null after an error in `sources`. Throws `UsageError`, with the choices, if there are several.
const Definition* choose_model(Sources& sources, const std::string& name, Wanted wanted);

/// Whether a component has, or inherits, a connector that something around it must connect: any but an output.
bool awaits_connections(Workspace& workspace, const Definition& component);

}  // namespace couplet
