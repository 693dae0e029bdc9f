#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "compiler/driver/compiled_model.h"
#include "compiler/support/counted.h"
#include "runtime/results/result_writer.h"
#include "tools/api/choose_model.h"
#include "tools/api/columns.h"
#include "tools/api/run_settings.h"
#include "tools/common/interrupt.h"
#include "tools/common/text.h"
#include "tools/couplet/analyses.h"
#include "tools/couplet/views.h"
#include "tools/state/state_file.h"

namespace couplet::cli {
namespace {

constexpr std::size_t most_plots = 20;

struct SimulateOptions : RunOptions {
  Wanted wanted = Wanted::component_or_analysis;
  std::optional<std::string> events;
  std::optional<std::string> state_target;
  std::vector<std::string> pages;  ///< The targets that are reports; `outputs` has the others.
  std::vector<std::string> plots;
};

std::vector<std::string> names_of(const FlatModel& model, std::span<const VarId> columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const VarId id : columns) names.push_back(model.names.text(model.variables[id].name));
  return names;
}

/// The estimated error, as a share of each variable's range.
std::string error_text(const runtime::RunStatistics& run) {
  // Two runs may agree to the last digit and still share their rounding errors.
  constexpr double least_error = 1e-15;
  return fmt::format("{:.1e}", std::max(*run.estimated_error, least_error));
}

void record(Statistics& statistics, const CompileStatistics& compilation, const runtime::RunStatistics& run) {
  for (const CompileStatistics::Stage& stage : compilation.stages) statistics.add_time(stage.name, stage.seconds);
  statistics.add_time("initialize", run.initialization_seconds);
  statistics.add_time("solve", run.solving_seconds);
  statistics.add_time("write", run.writing_seconds);
  for (const CompileStatistics::Size& size : compilation.sizes) statistics.add_count(size.name, size.count);
  statistics.add_count("steps", run.steps);
  statistics.add_count("failed steps", run.failed_steps);
  statistics.add_count("residual evaluations", run.residual_evaluations);
  statistics.add_count("Jacobian evaluations", run.jacobian_evaluations);
  statistics.add_count("events", run.events);
  statistics.add_count("changes of state", run.state_changes);
  statistics.add_count("runs", run.runs);
  if (run.estimated_error) statistics.add_text("estimated error", error_text(run));
}

/// Whether results go to the terminal, where a progress bar would get in between their lines.
bool writes_to_terminal(const SimulateOptions& options) {
  return isatty(STDOUT_FILENO) != 0 && (std::ranges::any_of(options.outputs, runtime::is_stream) ||
                                        (options.events && runtime::is_stream(*options.events)));
}

/// Joins a run to the one before it and to the one after, as far as the flags ask for that.
class StateFiles {
 public:
  StateFiles(const SimulateOptions& options, const Settings& asked, const InputSpan& inputs, Session& session)
      : resume_(asked.resume), inputs_(inputs), session_(session) {
    std::vector<std::string> targets = options.outputs;
    targets.insert(targets.end(), options.pages.begin(), options.pages.end());
    if (options.events) targets.push_back(*options.events);
    for (const std::string& target : targets) {
      refuse_overwriting_state(target, options.data);
      if (options.state_target && runtime::same_target(target, *options.state_target))
        throw UsageError(fmt::format("`{}` is written twice", target));
    }
    if (options.state_target) file_.emplace(*options.state_target);
  }

  /// False after an error.
  bool prepare(const CompiledModel& model) {
    continuation_ = state::prepare(resume_ ? &resume_->contents() : nullptr, file_.has_value(), model, nullptr, inputs_,
                                   session_.files, session_.diags);
    return continuation_.has_value();
  }
  [[nodiscard]] const runtime::Continuation& continuation() const { return *continuation_; }

  void write(const CompiledModel& model, const RunResult& result) {
    if (!file_) return;
    file_->write(state_text(state::capture(model, result, inputs_, session_.files)));
    file_->flush();
  }
  void commit() {
    if (file_) file_->commit();
  }

 private:
  std::optional<SavedState> resume_;
  InputSpan inputs_;
  Session& session_;
  std::optional<runtime::OutputFile> file_;
  std::optional<runtime::Continuation> continuation_;
};

/// One run of a compiled model, as the user sees it: rows, warnings as they come, progress and Ctrl-C.
class Simulation {
 public:
  Simulation(Session& session, const CompiledModel& model, const runtime::RunSettings& settings,
             std::span<const VarId> columns, runtime::ResultWriter& writer, Views& views, StateFiles& states)
      : session_(session),
        model_(model),
        settings_(settings),
        columns_(columns),
        writer_(writer),
        views_(views),
        states_(states) {}

  ExitStatus run(const SimulateOptions& options) {
    result_ = solve(options);
    record(session_.statistics, model_.statistics(), result_.statistics);
    const bool clean = session_.report();
    if (result_.outcome == RunOutcome::finished && clean) {
      views_.write(result_.statistics);
      states_.write(model_, result_);
      writer_.finish();
      views_.commit();
      states_.commit();
      if (result_.termination) {
        print_error(
            fmt::format("note: the model ended the run at time {:.9g}: {}\n", result_.time, *result_.termination));
      }
      return ExitStatus::done;
    }
    const auto& all = session_.diags.all();
    const auto error = std::ranges::find(all, Severity::error, &Diagnostic::severity);
    // A full pipe must not keep Ctrl-C from ending the program.
    std::optional<DeferredInterrupt> deadline;
    if (interrupted() && writer_.streams()) deadline.emplace([] {});
    keep_partial(result_.time, result_.statistics, error == all.end() ? "" : ": " + error->message);
    return result_.outcome == RunOutcome::solver_gave_up ? ExitStatus::solver_gave_up : ExitStatus::wrong_input;
  }

  [[nodiscard]] std::string summary() const {
    const FlatModel& flat = model_.flat();
    std::string text = fmt::format(
        "{}: {}, from time {} to {} in {}, {:.0f} ms\n", flat.name, counted(flat.equations.size(), "equation"),
        settings_.start, result_.termination ? result_.time : settings_.stop, counted(result_.statistics.steps, "step"),
        1000 * session_.statistics.total_seconds());
    if (const runtime::RunStatistics& run = result_.statistics; run.estimated_error) {
      text += fmt::format("The estimated error is at most {} of each variable's range{}.\n", error_text(run),
                          run.accurate_until ? fmt::format(", up to time {}", *run.accurate_until) : "");
    }
    const std::vector<std::string> names = names_of(flat, columns_);
    if (!names.empty()) text += fmt::format("At time {}:\n", last_time_);
    return text + values_text(flat, names, last_row_);
  }

 private:
  struct Stopped {};

  void keep_partial(double time, const runtime::RunStatistics& statistics, const std::string& reason) {
    if (interrupted()) print_error(fmt::format("interrupted at time {:.6g}\n", time));
    if (const std::optional<std::string> path = writer_.keep_partial()) {
      print_error(fmt::format("note: saved {}, up to time {:.6g}, in {}\n", counted(writer_.rows_written(), "row"),
                              last_time_, *path));
    }
    if (const std::optional<std::string> path = writer_.keep_partial_events()) {
      print_error(fmt::format("note: saved the events so far in {}\n", *path));
    }
    const std::string failure =
        fmt::format("The run did not finish, and these rows end at time {:.6g}{}.", last_time_, reason);
    if (const std::optional<std::string> path = views_.keep_partial(statistics, failure)) {
      print_error(fmt::format("note: saved a report of the run so far in {}\n", *path));
    }
  }

  void log_event(const RunEvent& event) {
    runtime::EventRecord line{.time = event.time,
                              .kind = event.kind,
                              .instance = model_.flat().names.text(event.origin.instance),
                              .impulse = event.impulse};
    if (const std::optional<SourceLocation> place = session_.files.locate(event.origin.span.begin)) {
      line.file = place->file->path;
      line.line = place->line;
    }
    writer_.write_event(line);
  }

  RunResult solve(const SimulateOptions& options) {
    ProgressBar bar(settings_.start, settings_.stop, !writes_to_terminal(options));
    std::size_t diagnostics_seen = session_.diags.all().size();
    bool has_stopped = false;
    double reached = settings_.start;
    DeferredInterrupt interrupt([&] {
      bar.erase();
      keep_partial(reached, {}, "");
    });
    const auto go_on = [&](double time) {
      const auto lock = interrupt.hold();
      reached = time;
      if (session_.diags.all().size() > diagnostics_seen) {
        diagnostics_seen = session_.diags.all().size();
        bar.erase();
        if (!session_.report()) return false;
      }
      bar.update(time);
      has_stopped = interrupted();
      return !has_stopped;
    };
    const auto take_row = [&](double time, std::span<const double> values) {
      // One step may hold any number of rows, so look for Ctrl-C here too. Rows that arrive after the run has stopped
      // are those that had passed the check of accuracy, and are still written.
      if (!has_stopped && !go_on(time)) throw Stopped{};
      const auto lock = interrupt.hold();
      views_.add_row(time, values.subspan(columns_.size()));
      values = values.first(columns_.size());
      writer_.write_row(time, values);
      last_time_ = time;
      if (options.outputs.empty()) last_row_.assign(values.begin(), values.end());
    };
    std::function<void(const RunEvent&)> take_event;
    if (options.events || views_.wants_events()) {
      take_event = [&](const RunEvent& event) {
        const auto lock = interrupt.hold();
        if (options.events) log_event(event);
        views_.add_event(event);
      };
    }
    std::vector<VarId> asked(columns_.begin(), columns_.end());
    asked.insert(asked.end(), views_.needed().begin(), views_.needed().end());
    try {
      return model_.simulate(settings_, asked, {take_row, go_on}, session_.diags, take_event, nullptr,
                             &states_.continuation());
    } catch (const Stopped&) {
      return {.outcome = RunOutcome::interrupted, .time = last_time_};
    }
  }

  Session& session_;
  const CompiledModel& model_;
  const runtime::RunSettings& settings_;
  std::span<const VarId> columns_;
  runtime::ResultWriter& writer_;
  Views& views_;
  StateFiles& states_;
  RunResult result_;
  double last_time_ = settings_.start;
  std::vector<double> last_row_;
};

std::optional<std::vector<VarId>> plotted_variables(const FlatModel& model, const SimulateOptions& options,
                                                    Diagnostics& diags) {
  if (options.plots.empty()) return std::vector<VarId>{};
  std::optional<std::vector<VarId>> plotted = select_columns(model, options.plots, diags, "--plot");
  if (plotted && plotted->size() > most_plots) {
    throw UsageError(fmt::format("--plot matches {} variables, and draws at most {}", plotted->size(), most_plots),
                     "-o FILE.html can show them all");
  }
  return plotted;
}

ExitStatus simulate(const SimulateOptions& options) {
  Session session(options);
  const Definition* definition = choose_model(session, options.name, options.wanted);
  Drawing drawing;
  std::optional<TransientAnalysis> analysis =
      definition ? session.flatten_model(*definition, options.pages.empty() ? nullptr : &drawing) : std::nullopt;
  session.statistics.lap("read and flatten");
  if (!session.report() || !analysis) return session.finish(ExitStatus::wrong_input);

  if (analysis->request.kind != AnalysisRequest::Kind::transient && options.wanted == Wanted::analysis) {
    if (options.events || !options.plots.empty()) throw UsageError("--events and --plot need a transient analysis");
    if (!options.data.inputs.empty() || options.data.times || options.data.state || options.state_target)
      throw UsageError("--input, --times, --resume and --save-state need a transient analysis");
    RunOptions request = options;
    request.outputs.insert(request.outputs.end(), options.pages.begin(), options.pages.end());
    ModelHandle handle(session, *definition);
    handle.forget(std::move(analysis));
    return carry_out(session, handle, [&](Session&, ModelHandle&) { report_analysis(session, handle, request); });
  }
  require_transient(*analysis, *definition);

  // All that can be wrong with the request is found before the time for compiling and solving is spent.
  Settings asked = static_cast<const Settings&>(options);
  if (!read_data_files(options.data, session, *analysis, asked)) return session.finish(ExitStatus::wrong_input);
  if (!options.data.inputs.empty() || options.data.state) session.statistics.lap("read the data");
  const runtime::RunSettings settings = run_settings(asked, analysis->settings);
  add_named_columns(analysis->model, options.variables);
  const bool summarize = options.outputs.empty() && options.pages.empty();
  const std::optional<std::vector<VarId>> columns =
      summarize && options.variables.empty() ? summary_columns(analysis->model)
                                             : select_columns(analysis->model, options.variables, session.diags);
  const std::optional<std::vector<VarId>> plotted = plotted_variables(analysis->model, options, session.diags);
  for (const std::string& target : options.outputs) session.refuse_overwriting_input(target);
  for (const std::string& target : options.pages) session.refuse_overwriting_input(target);
  if (options.events) session.refuse_overwriting_input(*options.events);
  if (options.state_target) session.refuse_overwriting_input(*options.state_target);
  if (!session.report() || !columns || !plotted) return session.finish(ExitStatus::wrong_input);
  StateFiles states(options, asked, analysis->settings.inputs, session);
  runtime::ResultWriter writer(options.outputs,
                               {.model = analysis->model.name,
                                .rows = row_count(settings.output_grid),
                                .columns = names_of(analysis->model, *columns)},
                               options.events);
  Views views(options.pages);
  session.statistics.lap("open the outputs");

  const std::optional<CompiledModel> model = CompiledModel::compile(std::move(analysis->model), session.diags);
  const bool is_ready = model && states.prepare(*model);
  if (!session.report() || !is_ready) return session.finish(ExitStatus::wrong_input);

  const std::span<const VarId> none;
  views.prepare(model->flat(), drawing, settings, *columns, options.variables.empty() ? none : *columns, *plotted);
  Simulation simulation(session, *model, settings, summarize || !options.outputs.empty() ? *columns : none, writer,
                        views, states);
  const ExitStatus status = simulation.run(options);
  const bool events_on_output = options.events && runtime::same_target(*options.events, "-");
  const bool state_on_output = options.state_target && runtime::same_target(*options.state_target, "-");
  if (status == ExitStatus::done && summarize && !events_on_output && !state_on_output) print(simulation.summary());
  if (!plotted->empty()) {
    const auto is_output = [](const std::string& target) { return runtime::same_target(target, "-"); };
    (events_on_output || std::ranges::any_of(options.outputs, is_output) ? print_error : print)(views.plots_text());
  }
  return session.finish(status);
}

std::string result_target(const std::string& target) {
  if (runtime::result_format(target)) return target;
  throw UsageError(fmt::format("cannot tell the format of `{}` from its ending", target),
                   "-o takes a name that ends in .csv, .json or .html, or `-` for CSV on standard output");
}

std::string event_target(const std::string& target) {
  if (runtime::result_format(target) == runtime::ResultFormat::csv) return target;
  throw UsageError(fmt::format("--events takes a name that ends in .csv, or `-`, and not `{}`", target));
}

void declare(Flags& flags, SimulateOptions& options) {
  add_model(flags, options,
            options.wanted == Wanted::analysis ? "The analysis, unless there is only one" : name_of_model);
  add_span(flags, options);
  add_tolerances(flags, options);
  flags.value("--var", "NAME", "A column to write; * is a wildcard; repeats (default all)",
              [&](Text text) { options.variables.push_back(text); });
  add_rows(flags, options);
  flags.value("-o,--output", "FILE",
              "Write FILE.csv, FILE.json, the report FILE.html, or - for CSV on standard output; repeats",
              [&](Text text) {
                if (report::is_page(text))
                  options.pages.push_back(text);
                else
                  options.outputs.push_back(result_target(text));
              });
  flags.value("--plot", "NAME", "Draw this variable in the terminal; repeats",
              [&](Text text) { options.plots.push_back(text); });
  flags.value("--events", "FILE", "Write the time, kind and place of each event to FILE.csv, or - for standard output",
              [&](Text text) { options.events = event_target(text); });
  add_data(flags, options.data);
  flags.value("--save-state", "FILE", "Write the whole state at the end to FILE, for --resume",
              [&](Text text) { options.state_target = text; });
}

void declare_run(Flags& flags, SimulateOptions& options) {
  options.wanted = Wanted::analysis;
  declare(flags, options);
}

const Command simulate_command("simulate", "Simulate a component or a transient analysis", declare, simulate);
const Command run_command("run", "Run an analysis", declare_run, simulate);

}  // namespace
}  // namespace couplet::cli
