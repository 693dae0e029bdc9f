#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/data/time_table.h"
#include "tools/compare/differences.h"

namespace couplet::compare {

/// Reads the columns that two files share, in the reference's order and units, under the result's names. Each file is
/// CSV, or a result in JSON. Only the `patterns` count if there are any. The format is the reference's, but for an
/// order of dates.
///
/// Fails: if a file is faulty, if a pattern names nothing in both, or if they share no column. It warns of the
///        reference's other columns.
[[nodiscard]] std::optional<std::vector<TracePair>> read_trace_pairs(const SourceFile& result,
                                                                     const SourceFile& reference,
                                                                     std::span<const std::string> patterns,
                                                                     data::TableFormat format, const SourceFiles& files,
                                                                     Diagnostics& diags);

}  // namespace couplet::compare
