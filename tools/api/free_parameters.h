#pragma once

#include <optional>
#include <string>

#include "compiler/dyad/flatten.h"

/// Which `--set` options can become the free parameters of a `TunableModel`.
namespace couplet {

/// The Real parameter that `--set NAME=NUMBER` has set, unless the name is structural or means something else.
[[nodiscard]] std::optional<ParamId> settable_parameter(const TransientAnalysis& analysis, std::string name);
/// Whether setting one of the names would also set the other, as with `r` and `r[1]`.
[[nodiscard]] bool names_overlap(std::string_view first, std::string_view second);

}  // namespace couplet
