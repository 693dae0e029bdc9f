#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tools/testing/test_case.h"

namespace couplet::testing {

/// A signal's values at ascending times.
struct Samples {
  std::vector<double> times;
  std::vector<double> values;
};

/// The times of a new snapshot: 100, evenly spaced from the start to the stop.
std::vector<double> snapshot_times(const TestCase& test);

/// The stored values of one of a case's `signals`.
struct Snapshot {
  enum class State : std::uint8_t { usable, missing, unusable };
  State state = State::missing;
  std::string path;
  std::string fault;  ///< Why it is unusable.
  Samples samples;    ///< If it is usable: from the case's start to its stop.
};

/// Gives a `fault` to each of `cases` that would write the same files as another of `all`.
void refuse_shared_snapshots(std::span<TestCase> cases, std::span<const TestCase> all);

Snapshot read_snapshot(const TestCase& test, std::size_t signal);

/// Makes any folders that it needs, and returns the path. Throws `OutputError`.
std::string write_snapshot(const TestCase& test, std::size_t signal, const Samples& samples);

}  // namespace couplet::testing
