#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tools/testing/snapshot.h"
#include "tools/testing/test_case.h"

namespace couplet::testing {

struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

/// The comparison rule of docs/testing.md. A value passes within the case's own tolerance for that name. It also passes
/// within the likely error of the solver that made the expected values, since an exact solution must be able to pass.
/// A name for which the case states both `atol` and `rtol` gets no such allowance.
/// `signal` holds values from all over the run.
Tolerance tolerance_for(const TestCase& test, std::string_view name, std::span<const double> signal);

/// Empty if the values agree; otherwise it tells the signal, the time and both values where they agree least.
/// `actual` has a value for each of the expected ones.
std::optional<std::string> compare(std::string_view name, const Samples& expected, std::span<const double> actual,
                                   Tolerance tolerance);

}  // namespace couplet::testing
