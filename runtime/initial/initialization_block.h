#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "runtime/graph/blocks.h"
#include "runtime/initial/initialization_system.h"
#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

/// Solves the blocks of the initialization system that need iteration. Each becomes a small program of its own, so its
/// cost does not depend on the size of the model.
class InitializationBlockSolver {
 public:
  InitializationBlockSolver(const InitializationSystem& system, Tolerance tolerance)
      : system_(system), tolerance_(tolerance), local_of_(system.model().start_values.size(), no_slot) {}

  /// Throws a `RunFailure` if it finds no solution. Returns a warning if there is a continuum of them.
  /// If there is a `miss`, it says how far the solution in `values` is from the guesses, and the nearest is sought.
  std::optional<RunDiagnostic> solve(const graph::TornBlock& block, std::vector<double>& values,
                                     const std::function<double()>& miss);

 private:
  std::optional<RunDiagnostic> solve_as_torn(const graph::TornBlock& block, std::vector<double>& values,
                                             const std::function<double()>& miss);
  [[nodiscard]] graph::TornBlock untorn(const graph::TornBlock& block) const;
  Slot local(Slot slot);
  void add_row(Row row, Slot target);
  std::vector<Equality> translate(const graph::TornBlock& block);
  [[nodiscard]] RunDiagnostic describe(RunDiagnostic::Kind kind, const graph::TornBlock& block, const Newton& newton,
                                       const std::vector<double>& values) const;

  const InitializationSystem& system_;
  Tolerance tolerance_;
  std::vector<Slot> local_of_;
  std::vector<Slot> global_of_;  ///< `no_slot` for the result of a row whose own target is given.
  Program program_;
  /// Its copy of each of the model's kernels, for even and for odd rows.
  std::map<std::pair<std::uint32_t, bool>, std::uint32_t> kernel_copies_;
};

}  // namespace couplet::runtime
