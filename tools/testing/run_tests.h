#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tools/testing/test_case.h"

namespace couplet::testing {

/// Ordered by severity. Only the first counts as passed.
enum class Verdict : std::uint8_t {
  passed,
  missing_snapshot,  ///< All that could be compared agrees.
  wrong_values,
  did_not_run,  ///< The case or its model is faulty, or the solver gave up.
};

struct TestResult {
  std::string component;
  std::string name;
  std::string place;  ///< `FILE:LINE:COL`
  Verdict verdict = Verdict::passed;
  std::string details;  ///< Whole lines: what went wrong, and which snapshots were written.
  double seconds = 0;
};

struct TestOptions {
  std::size_t jobs = 0;  ///< 0 for one on each core.
  bool update = false;   ///< Write the snapshots that are missing or differ, if the rest of the case passes.
  bool strict = false;   ///< A warning fails its case.
};

/// Runs the cases on several threads, and hands each result to `report` as soon as all earlier ones are there.
///
/// Needs:    `workspace_diags` is the one that the workspace was opened with, and may be cleared.
/// Promises: the same results in the same order for any number of jobs, but for a broken library file, whose errors
///           go to the first case that meets it.
std::vector<TestResult> run_tests(Workspace& workspace, Diagnostics& workspace_diags, std::span<const TestCase> cases,
                                  const TestOptions& options, const std::function<void(const TestResult&)>& report);

}  // namespace couplet::testing
