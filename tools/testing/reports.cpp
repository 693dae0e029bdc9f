#include "tools/testing/reports.h"

#include <fmt/core.h>

#include <algorithm>

#include "runtime/results/result_text.h"
#include "tools/common/text.h"

namespace couplet::testing {
namespace {

using runtime::xml_text;

std::size_t count_with(Verdict verdict, std::span<const TestResult> results) {
  return std::ranges::count(results, verdict, &TestResult::verdict);
}

std::string junit_case(const TestResult& result) {
  const std::string opening = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                                          xml_text(result.component), xml_text(result.name), result.seconds);
  if (result.verdict == Verdict::passed) return opening + "/>\n";
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", opening,
                     result.verdict == Verdict::did_not_run ? "error" : "failure",
                     xml_text(result.details.substr(0, result.details.find('\n'))), xml_text(result.details));
}

}  // namespace

std::size_t count_passed(std::span<const TestResult> results) { return count_with(Verdict::passed, results); }

std::string result_text(const TestResult& result) {
  const bool passed = result.verdict == Verdict::passed;
  const std::string_view word = passed ? "ok" : result.verdict == Verdict::missing_snapshot ? "MISSING" : "FAIL";
  std::string text = fmt::format("{:<8}{}:{}", word, result.component, result.name);
  text += passed || result.place.empty() ? "\n" : fmt::format(" ({})\n", result.place);
  for (const std::string_view line : split(result.details, '\n')) {
    if (!line.empty()) text += fmt::format("{:<8}{}\n", "", line);
  }
  return text;
}

std::string junit_xml(const std::string& suite, std::span<const TestResult> results) {
  double seconds = 0;
  std::string cases;
  for (const TestResult& result : results) {
    seconds += result.seconds;
    cases += junit_case(result);
  }
  const std::size_t errors = count_with(Verdict::did_not_run, results);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="{}" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     xml_text(suite), results.size(), results.size() - count_passed(results) - errors, errors, seconds,
                     cases);
}

}  // namespace couplet::testing
