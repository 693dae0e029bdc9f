#include "tools/testing/run_tests.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "compiler/driver/compiled_model.h"
#include "compiler/support/render_diagnostic.h"
#include "compiler/support/suggest.h"
#include "runtime/results/output_file.h"
#include "tools/common/cores.h"
#include "tools/testing/compare.h"
#include "tools/testing/snapshot.h"

namespace couplet::testing {
namespace {

/// The workspace reads files as it goes, so only one thread at a time may use it.
struct SharedWorkspace {
  Workspace& workspace;
  Diagnostics& diags;
  std::mutex mutex;
};

/// Tighter than the tolerance that the expected values were made with, so that Couplet's own error fails no case.
double solver_tolerance(double stated) { return std::min(stated, std::clamp(stated / 100, 1e-10, 1e-8)); }

/// One case, from flattening to its verdict.
class CaseRun {
 public:
  CaseRun(const TestCase& test, const TestOptions& options, SharedWorkspace& shared)
      : test_(test), options_(options), shared_(shared) {}

  TestResult run() && {
    const auto start = std::chrono::steady_clock::now();
    const bool solved = solve();
    const auto is_fault = [](const Diagnostic& diagnostic) { return diagnostic.severity != Severity::note; };
    if (!solved || (options_.strict && std::ranges::any_of(diags_.all(), is_fault))) {
      result_.verdict = Verdict::did_not_run;
    } else {
      check_values(test_.initial_values, test_.start);
      check_values(test_.final_values, test_.stop);
      const bool may_update = options_.update && result_.verdict == Verdict::passed;
      for (std::size_t signal = 0; signal < snapshots_.size(); ++signal) check_signal(signal, may_update);
    }
    result_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    result_.component = test_.component->full_name();
    result_.name = test_.name;
    const std::scoped_lock lock(shared_.mutex);
    const SourceFiles& files = shared_.workspace.files();
    result_.place = files.describe(test_.span);
    if (result_.verdict >= Verdict::wrong_values) result_.details += render_diagnostics(diags_, files);
    return std::move(result_);
  }

 private:
  /// What the run gave for one of the names that the case asks about.
  struct Trace {
    VarId variable = no_id<VarId>;
    std::optional<double> parameter_value;
    std::vector<double> values;  ///< One for each of `times_`.
  };

  bool solve() {
    if (!test_.fault.empty()) {
      report_fault(test_, diags_);
      return false;
    }
    std::optional<FlatModel> flat = flatten_model();
    if (!flat || !find_names(*flat)) return false;
    const std::optional<CompiledModel> model = CompiledModel::compile(std::move(*flat), diags_);
    if (!model) return false;
    read_snapshots();
    return simulate(*model);
  }

  std::optional<FlatModel> flatten_model() {
    const std::scoped_lock lock(shared_.mutex);
    std::optional<FlatModel> flat = flatten(shared_.workspace, *test_.component, test_.overrides, shared_.diags);
    diags_ = std::exchange(shared_.diags, {});
    if (!flat && !diags_.has_errors()) result_.details += "it needs a file whose errors another case shows\n";
    return flat;
  }

  bool find_names(const FlatModel& model) {
    for (const auto& [name, value] : test_.initial_values) traces_[name];
    for (const auto& [name, value] : test_.final_values) traces_[name];
    for (const std::string& name : test_.signals) traces_[name];
    for (const VarId id : model.variables.ids()) {
      const auto trace = traces_.find(model.names.text(model.variables[id].name));
      if (trace != traces_.end()) trace->second.variable = id;
    }
    for (const ParamId id : model.parameters.ids()) {
      const auto trace = traces_.find(model.names.text(model.parameters[id].name));
      if (trace != traces_.end()) trace->second.parameter_value = model.parameter_values[id];
    }
    for (const auto& [name, trace] : traces_) {
      if (trace.variable != no_id<VarId> || trace.parameter_value) continue;
      Suggestion suggestion(name);
      for (const Variable& variable : model.variables) suggestion.consider(model.names.text(variable.name));
      const std::string message = fmt::format("the test expects `{}`, which is no variable of `{}`", name, model.name);
      diags_.error("unknown-variable", test_.span, message).help(suggestion.advice());
    }
    return !diags_.has_errors();
  }

  void read_snapshots() {
    times_ = snapshot_times(test_);
    for (std::size_t signal = 0; signal < test_.signals.size(); ++signal) {
      const Snapshot& snapshot = snapshots_.emplace_back(read_snapshot(test_, signal));
      if (snapshot.state != Snapshot::State::usable) continue;
      times_.insert(times_.end(), snapshot.samples.times.begin(), snapshot.samples.times.end());
    }
    std::ranges::sort(times_);
    times_.erase(std::ranges::unique(times_).begin(), times_.end());
  }

  bool simulate(const CompiledModel& model) {
    std::vector<VarId> columns;
    std::vector<Trace*> column_traces;
    for (auto& [name, trace] : traces_) {
      if (trace.parameter_value) {
        trace.values.assign(times_.size(), *trace.parameter_value);
      } else {
        columns.push_back(trace.variable);
        column_traces.push_back(&trace);
      }
    }
    const runtime::RunSettings settings{.start = test_.start,
                                        .stop = test_.stop,
                                        .rtol = solver_tolerance(test_.reltol),
                                        .atol = solver_tolerance(test_.abstol),
                                        .output_grid = {.listed = times_}};
    const auto take_row = [&](double, std::span<const double> row) {
      for (std::size_t column = 0; column < row.size(); ++column) column_traces[column]->values.push_back(row[column]);
    };
    const RunResult run = model.simulate(settings, columns, {take_row}, diags_);
    if (run.termination) {
      result_.details += fmt::format("the model ended the run at time {:.9g}: {}\n", run.time, *run.termination);
      for (Trace* trace : column_traces) trace->values.resize(times_.size(), double{trace->values.back()});
    }
    return run.outcome == RunOutcome::finished;
  }

  [[nodiscard]] std::vector<double> values_at(const std::string& name, std::span<const double> times) const {
    const Trace& trace = traces_.at(name);
    std::vector<double> values;
    for (const double time : times) {
      values.push_back(trace.values.at(std::ranges::lower_bound(times_, time) - times_.begin()));
    }
    return values;
  }

  void check_values(const NamedNumbers& expected, double time) {
    for (const auto& [name, value] : expected) {
      const Samples sample{{time}, {value}};
      const Tolerance tolerance = tolerance_for(test_, name, traces_.at(name).values);
      if (const auto difference = compare(name, sample, values_at(name, sample.times), tolerance)) {
        fail(Verdict::wrong_values, *difference);
      }
    }
  }

  /// Empty if the signal agrees with its snapshot.
  [[nodiscard]] std::optional<std::string> objection(const std::string& name, const Snapshot& snapshot) const {
    if (snapshot.state == Snapshot::State::missing) {
      return fmt::format("`{}` has no snapshot {}; --update writes it", name, snapshot.path);
    }
    if (snapshot.state == Snapshot::State::unusable) {
      return fmt::format("`{}` cannot be compared with {}: {}", name, snapshot.path, snapshot.fault);
    }
    const Samples& expected = snapshot.samples;
    const auto difference =
        compare(name, expected, values_at(name, expected.times), tolerance_for(test_, name, expected.values));
    return difference ? std::optional(fmt::format("{} of {}", *difference, snapshot.path)) : std::nullopt;
  }

  void check_signal(std::size_t signal, bool may_update) {
    const std::string& name = test_.signals[signal];
    const std::optional<std::string> problem = objection(name, snapshots_[signal]);
    if (!problem) return;
    if (!may_update) {
      const bool missing = snapshots_[signal].state == Snapshot::State::missing;
      fail(missing ? Verdict::missing_snapshot : Verdict::wrong_values, *problem);
      return;
    }
    const std::vector<double> times = snapshot_times(test_);
    try {
      result_.details += fmt::format("wrote {}\n", write_snapshot(test_, signal, {times, values_at(name, times)}));
    } catch (const runtime::OutputError& error) {
      fail(Verdict::did_not_run, error.what());
    }
  }

  void fail(Verdict verdict, std::string_view line) {
    result_.verdict = std::max(result_.verdict, verdict);
    result_.details += fmt::format("{}\n", line);
  }

  const TestCase& test_;
  const TestOptions& options_;
  SharedWorkspace& shared_;
  Diagnostics diags_;
  std::vector<Snapshot> snapshots_;
  std::vector<double> times_;
  std::map<std::string, Trace> traces_;
  TestResult result_;
};

}  // namespace

std::vector<TestResult> run_tests(Workspace& workspace, Diagnostics& workspace_diags, std::span<const TestCase> cases,
                                  const TestOptions& options, const std::function<void(const TestResult&)>& report) {
  workspace_diags.clear();
  SharedWorkspace shared{workspace, workspace_diags};
  std::vector<TestResult> results(cases.size());
  std::atomic<std::size_t> next_case = 0;

  std::mutex report_mutex;  // for the three below
  std::vector<bool> finished(cases.size());
  std::size_t reported = 0;
  std::exception_ptr failure;

  const auto work = [&] {
    try {
      for (std::size_t index = next_case++; index < cases.size(); index = next_case++) {
        results[index] = CaseRun(cases[index], options, shared).run();
        const std::scoped_lock lock(report_mutex);
        finished[index] = true;
        while (reported < cases.size() && finished[reported]) report(results[reported++]);
      }
    } catch (...) {
      next_case = cases.size();
      const std::scoped_lock lock(report_mutex);
      failure = std::current_exception();
    }
  };
  {
    const std::size_t jobs = std::min(options.jobs == 0 ? usable_cores() : options.jobs, cases.size());
    std::vector<std::jthread> others;
    try {
      while (others.size() + 1 < jobs) others.emplace_back(work);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that did start do all the work
    }
    work();
  }
  if (failure) std::rethrow_exception(failure);
  return results;
}

}  // namespace couplet::testing
