#pragma once

#include <string>
#include <vector>

#include "include/couplet/fit.h"
#include "tools/report/page.h"

namespace couplet::report {

/// The report of a fit: the parameters, and for each measurement the data, the fitted model and the residuals.
std::string fit_page(const FlatModel& model, const FitResult& result, std::vector<std::string> notes);

}  // namespace couplet::report
