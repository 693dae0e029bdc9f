#include "tools/sweep/runner.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "compiler/driver/tunable_model.h"
#include "compiler/structure/explain/model_wording.h"
#include "compiler/symbolic/calls.h"
#include "runtime/results/result_writer.h"
#include "tools/api/columns.h"
#include "tools/api/free_parameters.h"
#include "tools/api/run_settings.h"
#include "tools/common/text.h"
#include "tools/state/run_state.h"

namespace couplet::sweep {
namespace {

/// How many cases are tried in search of one that flattens, before the whole sweep is refused.
constexpr std::size_t most_tries = 16;

bool is_on_disk(const SourceFile& file) { return !file.path.starts_with("--"); }

}  // namespace

struct Runner::Compilation {
  TunableModel model;
  runtime::RunSettings settings;
  std::vector<VarId> variables;
  std::vector<std::size_t> places;  ///< The column of each of `variables`.
  Diagnostics warnings;
  InputSpan inputs;
};

struct Runner::Family {
  std::uint32_t number = 0;
  std::once_flag once;
  std::unique_ptr<Compilation> compilation;
};

Runner::Runner(ModelHandle& handle, const Cases& cases, Settings settings, bool keeps_rows, const DataFiles& files)
    : handle_(handle),
      cases_(cases),
      settings_(std::move(settings)),
      keeps_rows_(keeps_rows),
      fixed_(handle.sources().overrides) {
  take_sample();
  require_transient(sample_, handle.definition());
  read_files(files);
  sample_settings_ = couplet::run_settings(settings_, sample_.settings);
  const std::optional<std::vector<VarId>> columns = settings_.variables.empty()
                                                        ? summary_columns(model())
                                                        : select_columns(model(), settings_.variables, handle.diags());
  if (!columns) handle.fail();
  columns_ = *columns;
  column_names_ = variable_names(model(), columns_);
  const std::uint64_t rows = row_count(sample_settings_.output_grid) * cases.size();
  if (keeps_rows && rows > runtime::max_result_values / (columns_.size() + 1)) {
    throw UsageError(fmt::format("the trajectories would hold more than {} numbers", runtime::max_result_values),
                     "ask for fewer with --var and --points");
  }
  form_families();
  compute_digest();
}

void Runner::take_sample() {
  const std::size_t tries = std::min(most_tries, cases_.size());
  Diagnostics first_faults;
  for (std::size_t attempt = 0; attempt < tries; ++attempt) {
    // Try the first case, then scattered ones: in a grid, cases at a regular distance may all have the same fault.
    const std::size_t number = tries == cases_.size() ? attempt : attempt * 2654435761U % cases_.size();
    Diagnostics diags;
    if (std::optional<TransientAnalysis> analysis = flatten(static_cast<std::uint32_t>(number), diags)) {
      sample_ = std::move(*analysis);
      return;
    }
    if (attempt == 0) first_faults = std::move(diags);
  }
  for (const Diagnostic& fault : first_faults.all()) {
    if (fault.severity == Severity::error) handle_.diags().error(fault.code, {}, {}) = fault;
  }
  handle_.fail();
}

/// The sources still hold the sample's overrides, so an input that the cases set stays theirs.
void Runner::read_files(const DataFiles& files) {
  std::vector<Override>& overrides = handle_.sources().overrides;
  const std::size_t before = overrides.size();
  if (!read_data_files(files, handle_.sources(), sample_, settings_)) handle_.fail();
  fixed_.insert(fixed_.begin(), overrides.begin(), overrides.end() - static_cast<std::ptrdiff_t>(before));
}

void Runner::form_families() {
  for (const std::string& name : cases_.names()) {
    const auto overlaps = [&](const Override& other) { return names_overlap(name, other.name); };
    may_be_free_.push_back(std::ranges::none_of(fixed_, overlaps) && settable_parameter(sample_, name));
  }
  std::unordered_map<std::string, std::uint32_t> numbers;
  for (std::size_t number = 0; number < cases_.size(); ++number) {
    std::vector<std::string> values = cases_.values(number);
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (may_be_free_[k] && finite_number(values[k]).value_or(0) != 0) values[k].clear();
    }
    const auto next = static_cast<std::uint32_t>(numbers.size());
    family_of_.push_back(numbers.try_emplace(fmt::format("{}", values), next).first->second);
  }
  order_.resize(cases_.size());
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](std::uint32_t number) { return family_of_[number]; });
}

void Runner::compute_digest() {
  const runtime::RunSettings& run = sample_settings_;
  std::string text =
      fmt::format("{} {} {} {} {} {} {} {} {} {} {}", COUPLET_VERSION, handle_.definition().full_name(), column_names_,
                  keeps_rows_, run.start, run.stop, run.rtol, run.atol, run.output_grid.points, run.output_grid.listed,
                  std::array{settings_.start.has_value(), settings_.stop.has_value(), run.is_checked});
  for (const Override& fixed : fixed_) text += fmt::format("{}", std::pair(fixed.name, fixed.expression));
  for (const Axis& axis : cases_.axes()) text += fmt::format("{}{}", axis.names, axis.columns);
  for (const SourceFile& file : handle_.sources().files.all()) {
    if (is_on_disk(file)) text += fmt::format(" {}", couplet::digest(file.text));
  }
  if (settings_.resume) text += settings_.resume->text();
  digest_ = couplet::digest(text);
  files_seen_ = handle_.sources().files.all().size();
}

std::optional<TransientAnalysis> Runner::flatten(std::uint32_t number, Diagnostics& diags) {
  const std::scoped_lock lock(mutex_);
  Sources& sources = handle_.sources();
  sources.overrides = fixed_;
  const std::vector<std::string> values = cases_.values(number);
  for (std::size_t k = 0; k < values.size(); ++k) sources.overrides.push_back({cases_.names()[k], values[k]});
  std::swap(diags, sources.diags);  // since the workspace always reports to `sources.diags`
  std::optional<TransientAnalysis> analysis = sources.flatten_model(handle_.definition());
  std::swap(diags, sources.diags);
  return analysis;
}

std::vector<double> Runner::free_values(std::uint32_t number) const {
  std::vector<double> numbers;
  const std::vector<std::string> values = cases_.values(number);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double value = may_be_free_[k] ? finite_number(values[k]).value_or(0) : 0;
    if (value != 0) numbers.push_back(value);
  }
  return numbers;
}

std::unique_ptr<Runner::Compilation> Runner::compile(std::uint32_t number, bool for_family, Diagnostics& diags) {
  std::optional<TransientAnalysis> analysis = flatten(number, diags);
  if (!analysis) return nullptr;
  if (const runtime::Routine* impure = find_call(analysis->model.graph, runtime::has_impure_part)) {
    diags
        .error("impure-call", {},
               fmt::format("`{}` is impure, so one case of a sweep could disturb the others", impure->name))
        .help("pass its data as arguments or in an object, or run `simulate` for each case");
    return nullptr;
  }
  std::vector<ParamId> free;
  const std::vector<std::string> values = cases_.values(number);
  for (std::size_t k = 0; for_family && k < values.size(); ++k) {
    if (!may_be_free_[k] || finite_number(values[k]).value_or(0) == 0) continue;
    const std::optional<ParamId> id = settable_parameter(*analysis, cases_.names()[k]);
    if (!id) return nullptr;
    free.push_back(*id);
  }
  runtime::RunSettings settings;
  try {
    settings = couplet::run_settings(settings_, analysis->settings);
    settings.threads = 1;  // the cases fill the cores
  } catch (const std::runtime_error& error) {
    diags.error("usage", {}, error.what());
    return nullptr;
  }
  ++compilations_;
  std::optional<TunableModel> model = TunableModel::compile(std::move(analysis->model), free, diags);
  if (!model) return nullptr;
  auto compilation = std::make_unique<Compilation>(std::move(*model), std::move(settings));
  compilation->warnings = diags;
  compilation->inputs = analysis->settings.inputs;

  const FlatModel& flat = compilation->model.compiled().flat();
  Diagnostics absent;
  std::vector<std::string> names = column_names_;
  if (!select_columns(flat, names, absent)) {
    std::erase_if(names, [&](const std::string& name) { return !select_columns(flat, {&name, 1}, absent); });
  }
  if (names.empty()) return compilation;
  for (const VarId id : select_columns(flat, names, absent).value_or(std::vector<VarId>())) {
    const auto place = std::ranges::find(column_names_, variable_name(flat, id));
    if (place == column_names_.end()) continue;
    compilation->variables.push_back(id);
    compilation->places.push_back(static_cast<std::size_t>(place - column_names_.begin()));
  }
  return compilation;
}

const Runner::Compilation* Runner::shared_compilation(std::uint32_t number, Hold& hold) {
  const std::uint32_t family = family_of_[number];
  if (!hold || hold->number != family) {
    hold.reset();
    const std::scoped_lock lock(mutex_);
    std::erase_if(families_, [](const auto& entry) { return entry.second.expired(); });
    hold = families_[family].lock();
    if (!hold) families_[family] = hold = std::make_shared<Family>(family);
  }
  std::call_once(hold->once, [&] {
    const auto members = std::ranges::equal_range(order_, family, {}, [&](std::uint32_t at) { return family_of_[at]; });
    const std::size_t tries = std::min(most_tries, members.size());
    for (std::size_t attempt = 0; attempt < tries && !hold->compilation; ++attempt) {
      Diagnostics diags;
      hold->compilation = compile(members[static_cast<std::ptrdiff_t>(attempt * members.size() / tries)], true, diags);
    }
  });
  return hold->compilation.get();
}

RunResult Runner::simulate(const Compilation& compilation, std::span<const double> values, Outcome& outcome,
                           Diagnostics& diags, const std::function<bool()>& go_on) {
  const std::size_t width = column_names_.size();
  outcome.extremes.assign(3 * width, std::nan(""));
  outcome.rows.clear();
  const auto take_row = [&](double time, std::span<const double> row) {
    if (keeps_rows_) {
      outcome.rows.push_back(time);
      outcome.rows.resize(outcome.rows.size() + width, std::nan(""));
    }
    for (std::size_t k = 0; k < row.size(); ++k) {
      const std::size_t place = compilation.places[k];
      outcome.extremes[3 * place] = row[k];
      if (keeps_rows_) outcome.rows[outcome.rows.size() - width + place] = row[k];
    }
  };
  const auto take_extremes = [&](std::span<const double> lowest, std::span<const double> highest) {
    for (std::size_t k = 0; k < lowest.size(); ++k) {
      outcome.extremes[3 * compilation.places[k] + 1] = lowest[k];
      outcome.extremes[3 * compilation.places[k] + 2] = highest[k];
    }
  };
  diags = compilation.warnings;
  const runtime::Model tuned = compilation.model.tuned(values);
  const CompiledModel& model = compilation.model.compiled();
  std::optional<runtime::Continuation> continuation = runtime::Continuation();
  if (settings_.resume) {
    const std::scoped_lock lock(mutex_);
    continuation = state::prepare(&settings_.resume->contents(), false, model, &tuned, compilation.inputs,
                                  handle_.sources().files, diags);
  }
  if (!continuation) return {.outcome = RunOutcome::wrong_model, .time = std::nan("")};
  return model.simulate(compilation.settings, compilation.variables,
                        {take_row, [&](double) { return go_on(); }, take_extremes}, diags, {}, &tuned, &*continuation);
}

std::optional<Outcome> Runner::run(std::uint32_t number, Hold& hold, const std::function<bool()>& go_on) {
  Outcome outcome{.number = number, .time = std::nan("")};
  Diagnostics diags;
  std::optional<RunResult> result;
  const std::vector<double> values = free_values(number);
  if (const Compilation* shared = shared_compilation(number, hold);
      shared != nullptr && shared->model.serves(values) && has_the_same_checks(shared->model, values)) {
    result = simulate(*shared, values, outcome, diags, go_on);
    if (!values.empty() && TunableModel::deserves_own_compilation(*result, shared->settings)) result.reset();
  }
  if (!result) {
    diags.clear();
    if (const auto own = compile(number, false, diags)) result = simulate(*own, {}, outcome, diags, go_on);
  }
  if (result && result->outcome == RunOutcome::interrupted) return std::nullopt;
  if (!result || result->outcome != RunOutcome::finished) {
    const bool gave_up = result && result->outcome == RunOutcome::solver_gave_up;
    outcome.status = static_cast<std::uint8_t>(gave_up ? Error::Kind::solver_gave_up : Error::Kind::wrong_input);
    outcome.extremes.assign(3 * column_names_.size(), std::nan(""));
  }
  if (result) {
    outcome.time = result->time;
    if (result->termination) outcome.message = "the model ended the run: " + *result->termination;
  }
  conclude(outcome, diags);
  return outcome;
}

void Runner::conclude(Outcome& outcome, const Diagnostics& diags) {
  const std::scoped_lock lock(mutex_);
  const SourceFiles& files = handle_.sources().files;
  for (; files_seen_ < files.all().size(); ++files_seen_) {
    const SourceFile& file = files.all()[files_seen_];
    if (is_on_disk(file)) later_inputs_.push_back({file.path, couplet::digest(file.text)});
  }
  outcome.later_inputs = later_inputs_;

  const Severity severity = outcome.status == 0 ? Severity::warning : Severity::error;
  const auto told = std::ranges::find(diags.all(), severity, &Diagnostic::severity);
  if (told == diags.all().end()) {
    if (outcome.status != 0) outcome.message = "a file that this case needs has errors; see `couplet check`";
    return;
  }
  outcome.has_warning = outcome.status == 0;
  const std::optional<SourceLocation> place = files.locate(told->span.begin);
  const std::string where = place && is_on_disk(*place->file) ? files.describe(told->span) + ": " : "";
  outcome.message += fmt::format("{}{}{} [{}]", outcome.message.empty() ? "" : "; ", where, told->message, told->code);
}

}  // namespace couplet::sweep
