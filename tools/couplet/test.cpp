#include <fmt/core.h>

#include <algorithm>

#include "compiler/support/counted.h"
#include "compiler/support/render_diagnostic.h"
#include "runtime/results/output_file.h"
#include "tools/common/text.h"
#include "tools/couplet/session.h"
#include "tools/testing/reports.h"
#include "tools/testing/snapshot.h"

namespace couplet::cli {
namespace {

using testing::TestCase;
using testing::TestResult;

struct TestOptions : Options {
  std::vector<std::string> filters;
  std::optional<std::string> junit;
  std::size_t jobs = 0;  ///< 0 for one on each core.
  bool update = false;
};

bool passes_filters(const TestCase& test, std::span<const std::string> filters) {
  const auto holds = [&](const std::string& filter) { return matches('*' + filter + '*', test.label()); };
  return filters.empty() || std::ranges::any_of(filters, holds);
}

/// All test cases in the path, regardless of NAME and `--filter`.
std::vector<TestCase> all_cases(Session& session) {
  std::vector<TestCase> cases;
  Diagnostics unreported;
  for (const Definition* definition : session.workspace().definitions()) {
    for (TestCase& test : testing::read_test_cases(*definition, session.files, unreported))
      cases.push_back(std::move(test));
  }
  return cases;
}

std::vector<TestCase> find_cases(Session& session, const TestOptions& options) {
  std::vector<TestCase> cases;
  std::size_t before_filters = 0;
  for (const Definition* definition : session.definitions_asked_for()) {
    for (TestCase& test : testing::read_test_cases(*definition, session.files, session.diags)) {
      ++before_filters;
      if (passes_filters(test, options.filters)) cases.push_back(std::move(test));
    }
  }
  if (options.update) testing::refuse_shared_snapshots(cases, all_cases(session));
  if (!cases.empty() || session.diags.has_errors()) return cases;
  if (before_filters > 0) {
    session.diags.error("no-tests", {},
                        fmt::format("--filter lets none of {} through", counted(before_filters, "case")));
  } else {
    const std::string& place = options.name.empty() ? options.path : options.name;
    session.diags.error("no-tests", {}, fmt::format("`{}` has no test cases", place))
        .help(R"(they stand before a component's `end`: metadata {"Dyad": {"tests": {"case1": {"stop": 1}}}})");
  }
  return cases;
}

ExitStatus run_cases(const TestOptions& options) {
  Session session(options);
  if (!session.is_open()) return session.finish(ExitStatus::wrong_input);
  session.require_dyad("test");
  const std::vector<TestCase> cases = find_cases(session, options);
  const bool all_read = session.report();

  std::optional<runtime::OutputFile> junit;
  if (options.junit && !session.refuse_overwriting_input(*options.junit)) junit.emplace(*options.junit);
  if (cases.empty() || (options.junit && !junit)) return session.finish(ExitStatus::wrong_input);

  // A file that could not be read may hold cases, so the counts must not look clean.
  const TestResult unread{.component = options.path,
                          .name = "reading",
                          .verdict = testing::Verdict::did_not_run,
                          .details = render_diagnostics(session.diags, session.files)};
  session.forget_diagnostics();
  std::vector<TestResult> results =
      testing::run_tests(session.workspace(), session.diags, cases, {options.jobs, options.update, options.strict},
                         [](const TestResult& result) { print(testing::result_text(result)); });
  if (!all_read) {
    results.push_back(unread);
    print(testing::result_text({unread.component, unread.name, {}, unread.verdict, "see the errors above"}));
  }

  // Check the target again, since running the cases has read more source files.
  if (junit && !session.refuse_overwriting_input(*options.junit)) {
    junit->write(testing::junit_xml(options.path, results));
    junit->commit();
  }
  const std::size_t passed = testing::count_passed(results);
  const ExitStatus status = session.finish(passed == results.size() ? ExitStatus::done : ExitStatus::wrong_input);
  print(fmt::format("{} passed, {} failed\n", passed, results.size() - passed));
  return status;
}

void declare(Flags& flags, TestOptions& options) {
  add_source(flags, options, "The component (default all)");
  flags.value("--filter", "TEXT", "Only cases whose Component:case holds TEXT; * is a wildcard; repeats",
              [&](Text text) { options.filters.push_back(text); });
  flags.toggle("--update", options.update, "Write the snapshots that are missing or differ");
  flags.value("--junit", "FILE", "Also write the results as JUnit XML", [&](Text text) { options.junit = text; });
  add_jobs(flags, options.jobs);
}

const Command test_command("test", "Run the test cases in components' metadata", declare, run_cases);

}  // namespace
}  // namespace couplet::cli
