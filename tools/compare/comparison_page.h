#pragma once

#include <span>
#include <string>

#include "tools/compare/differences.h"

namespace couplet::compare {

/// The report: for each variable both curves within the band that is allowed, and their difference. It opens with
/// those that differ. There is a verdict for each pair, and `summary` is a sentence about all.
[[nodiscard]] std::string comparison_page(const std::string& result_path, const std::string& reference_path,
                                          std::span<const TracePair> pairs, std::span<const Verdict> verdicts,
                                          const std::string& summary);

}  // namespace couplet::compare
