#pragma once

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "include/couplet/linear_model.h"
#include "tools/report/page.h"

namespace couplet::report {

/// One system among those that a page lets its reader choose from.
struct LinearView {
  using Roots = std::vector<std::complex<double>>;
  /// The system is an open loop, and the view's poles and step response are those of the closed one.
  struct Loop {
    Roots open_poles;
    double sensitivity_peak;
  };

  std::string title;
  const LinearModel* system;
  Roots poles;
  std::vector<Roots> zeros;  ///< For each channel of the step response. Both are empty if the system is too large.
  StepResponse step;
  std::optional<Loop> loop;
};

/// The report of linear models: poles and zeros, the Bode plot, step response and Nyquist plot of each pair of an input
/// and an output, and the matrices. The first row of each table has its heads.
std::string linear_page(const FlatModel& model, const std::vector<LinearView>& views,
                        const std::vector<std::vector<std::vector<std::string>>>& tables);

}  // namespace couplet::report
