#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "compiler/dyad/flatten.h"
#include "compiler/dyad/library/workspace.h"

namespace couplet::testing {

using NamedNumbers = std::map<std::string, double, std::less<>>;

/// One entry of `"Dyad"."tests"` in a component's metadata; docs/testing.md explains the keys.
struct TestCase {
  const Definition* component = nullptr;
  std::string name;
  SourceSpan span;
  std::string fault;  ///< Why the entry cannot be run; empty if it can.

  double start = 0;
  double stop = 0;
  double abstol = 1e-6;  ///< This and `reltol` are the solver tolerances that the expected values were made with.
  double reltol = 1e-6;
  std::vector<Override> overrides;

  NamedNumbers initial_values;
  NamedNumbers final_values;
  std::vector<std::string> signals;
  NamedNumbers atol;
  NamedNumbers rtol;

  /// `Plant.Pump:case1`
  [[nodiscard]] std::string label() const { return component->full_name() + ':' + name; }
};

/// A component's cases, ordered by name; none for any other definition.
///
/// Promises: a malformed entry is returned with its `fault`, so that it fails and is never just left out.
///           A key that means nothing gets a warning, since a misspelt expectation checks nothing.
std::vector<TestCase> read_test_cases(const Definition& definition, const SourceFiles& files, Diagnostics& diags);

void report_fault(const TestCase& test, Diagnostics& diags);

}  // namespace couplet::testing
