#pragma once

#include <set>
#include <tuple>

#include "runtime/core/diagnostic.h"
#include "runtime/simulate/bound_monitor.h"

namespace couplet::runtime {

/// Keeps the simulations that make up a run from giving more warnings than one would.
class WarningFilter {
 public:
  [[nodiscard]] bool passes(const RunDiagnostic& warning) {
    using Kind = RunDiagnostic::Kind;
    const auto is_new = [&](Slot slot, Slot other) { return given_.emplace(warning.kind, slot, other).second; };
    if (warning.kind == Kind::jump) return is_new(no_slot, no_slot);
    if (warning.kind == Kind::out_of_bounds) {
      return is_new(warning.variables[0].slot, warning.variables[1].slot) && ++bounds_ <= BoundMonitor::most_warnings;
    }
    bool names_more = warning.kind != Kind::undetermined;
    for (std::size_t k = 0; warning.kind == Kind::undetermined && k < warning.variables.size(); ++k) {
      names_more |= is_new(warning.variables[k].slot, no_slot);
    }
    return names_more;
  }

 private:
  std::set<std::tuple<RunDiagnostic::Kind, Slot, Slot>> given_;
  int bounds_ = 0;
};

}  // namespace couplet::runtime
