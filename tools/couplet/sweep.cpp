#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "compiler/data/data_file.h"
#include "compiler/support/counted.h"
#include "runtime/results/result_writer.h"
#include "tools/common/interrupt.h"
#include "tools/common/text.h"
#include "tools/couplet/analyses.h"
#include "tools/report/page.h"
#include "tools/report/sweep_page.h"
#include "tools/sweep/journal.h"
#include "tools/sweep/member_spelling.h"
#include "tools/sweep/share_work.h"
#include "tools/sweep/tables.h"

namespace couplet::cli {
namespace {

using namespace sweep;

constexpr std::size_t most_printed_rows = 40;

struct SweepOptions : RunOptions {
  std::vector<Override> varied;
  std::optional<std::string> case_file;
  std::size_t samples = 0;
  std::uint32_t seed = 1;
  std::size_t jobs = 0;
  std::vector<std::string> pages;
  std::vector<std::string> trajectories;

  [[nodiscard]] std::vector<std::string> targets() const {
    std::vector<std::string> all = outputs;
    all.insert(all.end(), pages.begin(), pages.end());
    all.insert(all.end(), trajectories.begin(), trajectories.end());
    return all;
  }
};

Axis read_cases(ModelHandle& handle, const std::string& path, char decimal) {
  const SourceFile* file = handle.sources().files.load(path, handle.diags());
  if (file == nullptr) handle.fail();
  const NameTree no_names;
  Reporter report(handle.diags(), handle.sources().files, no_names);
  const auto spelling = [&](const std::string& heading) {
    return member_spelling(handle.sources().workspace(), handle.definition(), heading);
  };
  data::ValueTable table;
  if (!report.succeeds([&] { table = data::read_values(*file, spelling, decimal, report); })) handle.fail();
  return {std::move(table.names), std::move(table.columns), std::move(table.labels)};
}

/// The cases that failed, or those that have a warning.
struct Tally {
  std::size_t count = 0;
  Outcome first;

  void add(const Outcome& outcome) {
    if (count++ == 0) first = outcome;
  }
  [[nodiscard]] std::string text(std::string_view what, std::size_t all) const {
    return fmt::format("{} of {} {}; case {}: {}", count, counted(all, "case"), what, first.number + 1, first.message);
  }
};

/// All that a sweep writes. The files are opened before it runs, and appear when it is complete.
class Results {
 public:
  Results(const SweepOptions& options, const Cases& cases, const Runner& runner)
      : cases_(cases), runner_(runner), heading_(summary_heading(cases, runner.column_names())) {
    const std::string& model = runner.model().name;
    for (const std::string& target : options.outputs) summaries_.emplace_back(target, model, heading_);
    for (const std::string& target : options.trajectories) {
      trajectories_.emplace_back(target, model, trajectory_heading(cases, runner.column_names()));
    }
    for (const std::string& target : options.pages) pages_.emplace_back(target);
  }

  void write(const Journal& journal) {
    std::optional<report::SweepPage> page;
    if (!pages_.empty()) {
      page.emplace(runner_.model(), runner_.columns(), runner_.run_settings(), cases_.names(), cases_.size());
    }
    for (std::size_t number = 0; number < cases_.size(); ++number) {
      const Outcome outcome = journal.read(number);
      if (outcome.status != 0) failures.add(outcome);
      if (outcome.has_warning) warnings.add(outcome);
      const Row row = summary_row(cases_, outcome);
      if (first_rows_.size() < most_printed_rows) first_rows_.push_back(row);
      for (TableFile& file : summaries_) file.add(row);
      for (TableFile& file : trajectories_) {
        for (const Row& instant : trajectory_rows(cases_, outcome)) file.add(instant);
      }
      if (page) page->add_run(number, cases_.values(number), outcome.rows, outcome.status != 0);
    }
    for (runtime::OutputFile& file : pages_) file.write(page ? page->text() : "");
  }

  void commit() {
    for (TableFile& file : summaries_) file.commit();
    for (TableFile& file : trajectories_) file.commit();
    for (runtime::OutputFile& file : pages_) file.commit();
  }

  [[nodiscard]] std::string text() const {
    std::string text = aligned_text(heading_, first_rows_);
    if (first_rows_.size() == cases_.size()) return text;
    return text +
           fmt::format("Shown: {} of {} cases. -o FILE.csv writes them all.\n", first_rows_.size(), cases_.size());
  }

  Tally failures;
  Tally warnings;

 private:
  const Cases& cases_;
  const Runner& runner_;
  std::vector<std::string> heading_;
  std::deque<TableFile> summaries_;
  std::deque<TableFile> trajectories_;
  std::deque<runtime::OutputFile> pages_;
  std::vector<Row> first_rows_;
};

std::string journal_path(const std::vector<std::string>& targets) {
  const auto file = std::ranges::find_if_not(targets, runtime::is_stream);
  return file == targets.end() ? "" : *file + ".progress";
}

/// False if it was interrupted.
bool run_the_rest(Runner& runner, Journal& journal, std::size_t threads, Cluster* cluster) {
  std::vector<std::uint32_t> rest = runner.order();
  const std::size_t all = rest.size();
  std::erase_if(rest, [&](std::uint32_t number) { return journal.has(number); });
  if (journal.was_stale()) print_error("note: the model or the sweep has changed, so it starts afresh\n");
  if (journal.count() > 0) print_error(fmt::format("note: resuming after {} of {} cases\n", journal.count(), all));
  ProgressBar bar(0, static_cast<double>(all), true, "case");
  const auto say_how_far = [&] {
    bar.erase();
    print_error(fmt::format("interrupted after {} of {} cases{}\n", journal.count(), all,
                            journal.path().empty() ? "" : "; the same command resumes from " + journal.path()));
  };
  {
    DeferredInterrupt interrupt(say_how_far);
    lead(runner, rest, threads, cluster, [&](std::span<const Outcome> outcomes) {
      const auto lock = interrupt.hold();
      journal.add(outcomes);
      bar.update(static_cast<double>(journal.count()));
      return !interrupted();
    });
  }
  if (interrupted()) say_how_far();
  return !interrupted();
}

void lead_sweep(Session& session, ModelHandle& handle, const SweepOptions& options, const Cases& cases, Runner& runner,
                Cluster* cluster) {
  const std::vector<std::string> targets = options.targets();
  require_clean(session, handle, targets);
  Results results(options, cases, runner);
  Journal journal(journal_path(targets), runner.digest(), cases.size());
  session.statistics.lap("read and plan");
  if (!run_the_rest(runner, journal, options.jobs == 0 ? own_cores() : options.jobs, cluster)) return;
  if (cluster != nullptr) cluster->finish();
  session.statistics.lap("compile and solve");

  results.write(journal);
  if (results.failures.count == cases.size()) {
    journal.remove();
    session.diags.error("cases-failed", {}, results.failures.text("failed", cases.size()));
    handle.fail(static_cast<Error::Kind>(results.failures.first.status));
  }
  results.commit();
  journal.remove();
  if (targets.empty()) print(results.text());
  if (results.failures.count > 0)
    session.diags.warning("cases-failed", {}, results.failures.text("failed", cases.size()));
  if (results.warnings.count > 0) {
    session.diags.warning("cases-warned", {}, results.warnings.text("had a warning", cases.size()));
  }
  session.statistics.lap("write");
  session.statistics.add_count("cases", cases.size());
  session.statistics.add_count("compilations", runner.compilations());
}

ExitStatus run_sweep(const SweepOptions& options) {
  const std::unique_ptr<Cluster> cluster = join_cluster();
  const bool is_worker = cluster && cluster->rank() > 0;
  const std::uint64_t leaders_digest = is_worker ? await_order(*cluster).sweep : 0;
  if (options.varied.empty() && !options.case_file) {
    throw UsageError("nothing is varied", "add --vary NAME=1,2,5 or --cases FILE.csv");
  }
  const std::vector<std::string> targets = options.targets();
  for (auto target = targets.begin(); target != targets.end(); ++target) {
    const auto is_same = [&](const std::string& other) { return runtime::same_target(*target, other); };
    if (std::any_of(targets.begin(), target, is_same)) throw UsageError(fmt::format("`{}` is written twice", *target));
    refuse_overwriting_state(*target, options.data);
  }
  std::vector<Axis> axes = axes_of(options.varied, options.samples, options.seed);
  Options model_options = static_cast<const Options&>(options);
  model_options.stats = options.stats && !is_worker;
  return with_model(model_options, [&](Session& session, ModelHandle& handle) {
    if (options.case_file)
      axes.insert(axes.begin(), read_cases(handle, *options.case_file, options.data.format.decimal));
    const Cases cases(std::move(axes));
    Runner runner(handle, cases, options, !options.pages.empty() || !options.trajectories.empty(), options.data);
    if (!is_worker) {
      lead_sweep(session, handle, options, cases, runner, cluster.get());
      return;
    }
    if (runner.digest() != leaders_digest) {
      throw Error(Error::Kind::wrong_input,
                  fmt::format("rank {} has other files or another Couplet than rank 0", cluster->rank()));
    }
    work(runner, options.jobs == 0 ? own_cores() : options.jobs, *cluster);
    cluster->finish();
  });
}

void declare(Flags& flags, SweepOptions& options) {
  add_model(flags, options);
  flags.value("--vary", "NAME=VALUES",
              "A list 1,2,5, a range FIRST:STEP:LAST, linspace(A,B,N) or geomspace(A,B,N); or at random uniform(A,B), "
              "loguniform(A,B) or normal(MEAN,SD). Repeats, for all combinations",
              [&](Text text) { options.varied.push_back(named_value("--vary", text, "NAME=VALUES", "k=1,2,5")); });
  flags.value("--cases", "FILE", "A CSV file with a column for each parameter and a row for each case", [&](Text text) {
    if (options.case_file) throw UsageError("--cases may be given once");
    options.case_file = text;
  });
  flags.value("--samples", "N", "How often to draw the random values",
              [&](Text text) { options.samples = count("--samples", text, 1, most_cases); });
  flags.value("--seed", "N", "Of the random values (default 1)",
              [&](Text text) { options.seed = static_cast<std::uint32_t>(count("--seed", text, 0, UINT32_MAX)); });
  add_span(flags, options);
  add_tolerances(flags, options);
  flags.value("--var", "NAME", "A variable to report; * is a wildcard; repeats (default the outermost 20)",
              [&](Text text) { options.variables.push_back(text); });
  add_rows(flags, options);
  add_data(flags, options.data);
  flags.value("-o,--output", "FILE", "Write the table to FILE.csv, FILE.json or -, or the report FILE.html; repeats",
              [&](Text text) {
                if (report::is_page(text)) {
                  options.pages.push_back(text);
                } else {
                  options.outputs.push_back(table_target(text));
                }
              });
  flags.value("--trajectories", "FILE", "Write all rows of all cases to FILE.csv, FILE.json or -",
              [&](Text text) { options.trajectories.push_back(table_target(text)); });
  add_jobs(flags, options.jobs);
}

const Command sweep_command("sweep", "Simulate for many values of parameters, on all cores or under mpirun", declare,
                            run_sweep);

}  // namespace
}  // namespace couplet::cli
