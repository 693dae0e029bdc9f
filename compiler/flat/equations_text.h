#pragma once

#include <string>

#include "compiler/flat/flat_model.h"

namespace couplet {

/// The flat model in Dyad's notation, for `flatten --stage equations`.
[[nodiscard]] std::string equations_text(const FlatModel& model);

}  // namespace couplet
