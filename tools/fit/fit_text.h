#pragma once

#include <string>

#include "include/couplet/fit.h"

/// The result of a fit as text; docs/fitting.md has the formats.
namespace couplet::fitting {

[[nodiscard]] std::string fit_json(const std::string& model, const FitResult& result);
/// A line for each measured value.
[[nodiscard]] std::string residuals_csv(const FitResult& result);
/// For a terminal.
[[nodiscard]] std::string fit_summary(const std::string& model, const FitResult& result);

}  // namespace couplet::fitting
