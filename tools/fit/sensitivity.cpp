#include "include/couplet/sensitivity.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/sensitivity/differentiable_model.h"
#include "compiler/structure/explain/model_wording.h"
#include "runtime/core/numerics.h"
#include "tools/api/run_settings.h"
#include "tools/fit/varied_parameters.h"

namespace couplet {
namespace {

/// Of the result, and of the changes that a run holds: each is about a gigabyte.
constexpr std::size_t most_sensitivities = 100'000'000;

// With no stated tolerance, each run is checked against the one before.
constexpr double tightening_of_check = 1e-2;
constexpr int most_checks = 3;
/// The promise of docs/accuracy.md, as a share of the range.
constexpr double allowed_share = 1e-3;
/// A column that is truly 0 has only the errors of the steps, and so falls by this factor from one run to the next.
constexpr double vanishing = 0.1;
/// Or it has only the rounding of the largest column.
constexpr double share_of_largest = 1e-9;

// The derivatives are then checked against runs with all parameters a little higher, and a little lower.
/// That change, as a share of each parameter's size.
constexpr double nudge = 1e-4;
/// A derivative is wrong if both differences miss it by this share of its size,
constexpr double missed_share = 1e-2;
/// and by this many tolerances of the variable,
constexpr double tolerances_of_a_miss = 10;
/// while they are this much nearer to each other. They are not next to an event, or where the errors of the runs
/// decide.
constexpr double linear_share = 0.1;

struct Disagreement {
  double time;
  std::string column;
};

/// The first row in which two runs differ by more than is allowed.
std::optional<std::size_t> first_difference(const std::vector<double>& loose, const std::vector<double>& tight,
                                            double floor) {
  if (runtime::largest_magnitude(tight) <= vanishing * runtime::largest_magnitude(loose)) return std::nullopt;
  const auto [lowest, highest] = std::ranges::minmax(tight);
  const double allowed = allowed_share * (highest - lowest) + floor;
  for (std::size_t row = 0; row < tight.size(); ++row) {
    if (row >= loose.size() || !(std::abs(loose[row] - tight[row]) <= allowed)) return row;
  }
  return std::nullopt;
}

std::optional<Disagreement> compare_runs(const Sensitivities& loose, const Sensitivities& tight,
                                         std::span<const double> sizes) {
  std::optional<Disagreement> first;
  const auto note = [&](std::optional<std::size_t> row, std::string column) {
    if (row && (!first || tight.times[*row] < first->time)) first = {tight.times[*row], std::move(column)};
  };
  double largest = 0;
  std::vector<double> largest_derivatives(sizes.size());
  for (std::size_t k = 0; k < tight.names.size(); ++k) {
    largest = std::max(largest, runtime::largest_magnitude(tight.columns[k]));
    for (std::size_t p = 0; p < sizes.size(); ++p) {
      largest_derivatives[p] = std::max(largest_derivatives[p], runtime::largest_magnitude(tight.derivatives[k][p]));
    }
  }
  // A single row has no range, and a derivative that hardly varies has no offset that would be arbitrary.
  for (std::size_t k = 0; k < tight.names.size(); ++k) {
    const double size = runtime::largest_magnitude(tight.columns[k]);
    const double floor = tight.times.size() == 1 ? allowed_share * size : 0;
    note(first_difference(loose.columns[k], tight.columns[k], floor + share_of_largest * largest),
         fmt::format("`{}`", tight.names[k]));
    for (std::size_t p = 0; p < sizes.size(); ++p) {
      const std::vector<double>& derivatives = tight.derivatives[k][p];
      const double noise = share_of_largest * (largest_derivatives[p] + size / sizes[p]);
      note(first_difference(loose.derivatives[k][p], derivatives,
                            noise + allowed_share / 2 * runtime::largest_magnitude(derivatives)),
           fmt::format("the sensitivity of `{}` to `{}`", tight.names[k], tight.parameters[p]));
    }
  }
  return first;
}

/// The runs for some parameters of one flat model.
class SensitivityRuns {
 public:
  SensitivityRuns(ModelHandle& handle, const TransientAnalysis& analysis, std::vector<std::string> names,
                  std::vector<VarId> columns)
      : handle_(handle), flat_(analysis.model), names_(std::move(names)), columns_(std::move(columns)) {
    std::vector<ParamId> ids;
    for (const std::string& name : names_) {
      ids.push_back(fitting::require_parameter(handle, analysis, name));
      values_.push_back(flat_.parameter_values[ids.back()]);
      sizes_.push_back(values_.back() != 0 ? std::abs(values_.back()) : 1);
    }
    if (flat_.equations.size() * ids.size() > most_sensitivities / 10) {
      throw UsageError(fmt::format("the equations times the parameters may be {} at most", most_sensitivities / 10));
    }
    model_ = DifferentiableModel::compile(flat_, ids, Corners::refuse, handle.diags());
    if (!model_) handle.fail();
    handle.compilation = model_->compiled().statistics();
  }

  Sensitivities run(runtime::RunSettings settings) {
    Sensitivities result = run_once(settings);
    std::optional<Disagreement> disagreement;
    for (int checks = 0; settings.is_checked && checks < most_checks && (checks == 0 || disagreement); ++checks) {
      settings.rtol *= tightening_of_check;
      settings.atol *= tightening_of_check;
      Sensitivities tighter = run_once(settings);
      disagreement = compare_runs(result, tighter, sizes_);
      result = std::move(tighter);
    }
    explain_warnings();
    if (!disagreement && settings.is_checked) check_by_differences(result, settings);
    if (!disagreement) return result;
    result.statistics.accurate_until = disagreement->time;
    handle_.diags()
        .warning("accuracy-limited", flat_.definition,
                 fmt::format("from time {:.6g} on, {} changes with the tolerance, however tight that is",
                             disagreement->time, disagreement->column))
        .help("the motion may be chaotic, or an event may come right at that row");
    return result;
  }

 private:
  void explain_warnings() {
    for (const runtime::RunDiagnostic& warning : warnings_) model_->explain(warning, handle_.diags());
  }

  /// The columns at other values. Empty if that run does not finish with the same rows.
  [[nodiscard]] Matrix columns_at(const std::vector<double>& values, const runtime::RunSettings& settings,
                                  std::size_t rows) {
    if (!model_->serves(values)) return {};
    Matrix columns(columns_.size());
    const auto take_row = [&](double, std::span<const double> row, std::span<const double>) {
      for (std::size_t k = 0; k < row.size(); ++k) columns[k].push_back(row[k]);
    };
    const runtime::SensitivityReport report = model_->simulate(
        values, sizes_, settings, columns_, {take_row, handle_.progress, [](const runtime::RunDiagnostic&) {}});
    if (report.interrupted) handle_.fail(RunOutcome::interrupted);
    return report.failure || report.refusal || columns.empty() || columns[0].size() != rows ? Matrix() : columns;
  }

  /// The equations of the derivatives see no jump that lacks an event, as that of `atan(y, x)`, and their steps may
  /// pass over a pulse that a parameter of 0 hides. A tighter tolerance shows neither, but differences do.
  void check_by_differences(const Sensitivities& result, const runtime::RunSettings& settings) {
    std::vector<double> changes;
    std::vector<double> higher;
    std::vector<double> lower;
    for (std::size_t p = 0; p < values_.size(); ++p) {
      changes.push_back(nudge * sizes_[p] * runtime::scatter(p));
      higher.push_back(values_[p] + changes[p]);
      lower.push_back(values_[p] - changes[p]);
    }
    const Matrix above = columns_at(higher, settings, result.times.size());
    const Matrix below = above.empty() ? Matrix() : columns_at(lower, settings, result.times.size());
    for (std::size_t k = 0; k < below.size(); ++k) {
      const std::vector<double>& column = result.columns[k];
      std::vector<double> expected(column.size());
      for (std::size_t p = 0; p < changes.size(); ++p) {
        for (std::size_t row = 0; row < column.size(); ++row)
          expected[row] += changes[p] * result.derivatives[k][p][row];
      }
      const double allowed =
          missed_share * runtime::largest_magnitude(expected) +
          tolerances_of_a_miss * (settings.rtol * runtime::largest_magnitude(column) + settings.atol);
      for (std::size_t row = 0; row < column.size(); ++row) {
        const double miss = std::abs((above[k][row] - below[k][row]) / 2 - expected[row]);
        const double bend = std::abs(above[k][row] - 2 * column[row] + below[k][row]);
        if (miss <= allowed || !(bend < linear_share * miss)) continue;
        handle_.diags()
            .error(
                "sensitivity-unsupported", flat_.variables[columns_[k]].declaration,
                fmt::format(
                    "the sensitivity of `{}` cannot be found at time {:.6g}: runs with nearby values disagree with it",
                    result.names[k], result.times[row]))
            .help(
                "something may jump with no event, as `atan(y, x)` does: write the jump with a comparison. If a "
                "parameter is 0, set it a little off");
        handle_.fail();
      }
    }
  }

  Sensitivities run_once(const runtime::RunSettings& settings) {
    Sensitivities result;
    result.names = variable_names(flat_, columns_);
    for (const VarId id : columns_) result.units.push_back(flat_.names.unit(flat_.variables[id].name));
    result.parameters = names_;
    result.columns.resize(columns_.size());
    result.derivatives.assign(columns_.size(), Matrix(names_.size()));
    const auto take_row = [&](double time, std::span<const double> values, std::span<const double> derivatives) {
      result.times.push_back(time);
      for (std::size_t k = 0; k < values.size(); ++k) {
        result.columns[k].push_back(values[k]);
        for (std::size_t p = 0; p < names_.size(); ++p)
          result.derivatives[k][p].push_back(derivatives[k * names_.size() + p]);
      }
    };
    warnings_.clear();
    const runtime::SensitivityReport report = model_->simulate(
        values_, sizes_, settings, columns_,
        {take_row, handle_.progress, [&](const runtime::RunDiagnostic& found) { warnings_.push_back(found); }});
    if (report.failure || report.refusal || report.interrupted) {
      explain_warnings();
      handle_.fail(model_->explain(report, handle_.diags()));
    }
    if (report.terminating_branch) result.termination = flat_.when_branches[*report.terminating_branch].message;
    return result;
  }

  ModelHandle& handle_;
  const FlatModel& flat_;
  std::vector<std::string> names_;
  std::vector<VarId> columns_;
  std::vector<double> values_, sizes_;
  std::optional<DifferentiableModel> model_;
  std::vector<runtime::RunDiagnostic> warnings_;
};

std::size_t place_in(const std::vector<std::string>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw UsageError(fmt::format("the result has no `{}`", name));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace

const std::vector<double>& Sensitivities::of(std::string_view variable, std::string_view parameter) const {
  return derivatives[place_in(names, variable)][place_in(parameters, parameter)];
}

Sensitivities sensitivities(Model& model, const std::vector<std::string>& parameters, const Settings& settings) {
  ModelHandle& handle = model.begin_request();
  fitting::check_names(parameters);
  if (settings.resume || settings.saves_state || settings.records_events) {
    throw UsageError("a run with sensitivities can neither save or resume its state, nor list its events");
  }
  const TransientAnalysis& analysis = handle.flat();
  require_transient(analysis, handle.definition());
  const runtime::RunSettings run = run_settings(settings, analysis.settings);
  const std::vector<VarId> columns = handle.columns(settings.variables);
  if (row_count(run.output_grid) > most_sensitivities / (columns.size() * parameters.size() + 1)) {
    throw UsageError(fmt::format("a result may hold {} sensitivities", most_sensitivities),
                     "choose variables with --var, or fewer rows");
  }

  // To set an initial value replaces its equation, which may read a parameter. So those have runs of their own.
  std::vector<std::string> plain;
  std::vector<std::string> initials;
  std::vector<Override> overrides;
  for (const std::string& name : parameters) {
    const bool is_initial = fitting::is_unset_initial(analysis, name);
    (is_initial ? initials : plain).push_back(name);
    if (is_initial)
      overrides.push_back({name, fmt::format("{}", fitting::initial_value(handle, analysis, name, run.start))});
  }
  std::vector<Sensitivities> parts;
  if (!plain.empty()) parts.push_back(SensitivityRuns(handle, analysis, plain, columns).run(run));
  if (!initials.empty()) {
    const std::optional<TransientAnalysis> started = fitting::flatten_with(handle, overrides);
    if (!started) handle.fail();
    parts.push_back(SensitivityRuns(handle, *started, initials, columns).run(run));
  }
  if (parts.size() == 1) return std::move(parts[0]);

  if (parts[0].times.size() != parts[1].times.size()) {
    handle.refuse("no-sensitivity", "the model ends the run right at the time of a row", "choose other rows");
  }
  Sensitivities result{static_cast<const Result&>(parts[0]), parameters, std::vector<Matrix>(columns.size())};
  for (const std::string& name : parameters) {
    Sensitivities& part = parts[std::ranges::count(plain, name) > 0 ? 0 : 1];
    for (std::size_t k = 0; k < columns.size(); ++k) {
      result.derivatives[k].push_back(std::move(part.derivatives[k][place_in(part.parameters, name)]));
    }
  }
  return result;
}

}  // namespace couplet
