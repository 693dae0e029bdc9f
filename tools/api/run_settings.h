#pragma once

#include <cstddef>

#include "compiler/dyad/flatten.h"
#include "include/couplet/settings.h"
#include "runtime/core/run.h"
#include "tools/api/usage_error.h"

namespace couplet {

/// The settings of an analysis, overridden by those in `asked`.
/// Throws `UsageError` if they do not fit together.
runtime::RunSettings run_settings(const Settings& asked, const TransientSettings& analysis);

/// Throws `UsageError` unless the analysis is a transient one.
void require_transient(const TransientAnalysis& analysis, const Definition& definition);

inline std::size_t row_count(const runtime::OutputGrid& rows) {
  return rows.listed.empty() ? rows.points : rows.listed.size();
}

}  // namespace couplet
