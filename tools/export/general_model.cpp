#include "tools/export/general_model.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "compiler/driver/explain_run.h"
#include "compiler/flat/delay_lines.h"

namespace couplet::exchange {
namespace {

constexpr std::size_t most_attempts = 64;
/// Small enough to keep the model near its own, and large enough that no pass takes it for rounding.
constexpr double in_place_of_zero = 1e-3;

/// The values of all variables at the start; empty if there is none.
std::vector<double> start_of(const CompiledModel& model, const runtime::Model* tuned, runtime::RunSettings settings,
                             Diagnostics& diags, RunOutcome& outcome) {
  std::vector<VarId> all;
  for (const VarId id : model.flat().variables.ids()) all.push_back(id);
  settings.output_grid = {.listed = {settings.start}};
  struct Started {
    std::vector<double> values;
  };
  const auto stop = [](double, std::span<const double> row) { throw Started{{row.begin(), row.end()}}; };
  try {
    outcome = model.simulate(settings, all, {stop, {}}, diags, {}, tuned).outcome;
  } catch (Started& started) {
    outcome = RunOutcome::finished;
    return std::move(started.values);
  }
  return {};
}

class Generalizer {
 public:
  Generalizer(ModelHandle& handle, const FlatModel& flat, const runtime::RunSettings& settings)
      : flat_(flat), settings_(settings), exact_(handle.compile(flat)) {
    RunOutcome outcome{};
    start_ = start_of(exact_, nullptr, settings, handle.diags(), outcome);
    if (outcome != RunOutcome::finished) handle.fail(outcome);
    for (const ParamId id : flat.parameters.ids()) {
      const Parameter& parameter = flat.parameters[id];
      if (parameter.is_final || !flat.graph.is_constant(parameter.binding)) continue;
      if (!std::isfinite(flat.parameter_values[id])) continue;
      free_.push_back(id);
      if (parameter.type == ValueType::real && flat.parameter_values[id] == 0) zeros_.push_back(id);
    }
  }

  /// Tries all zeros at once, then the halves of each group that fails.
  [[nodiscard]] std::optional<TunableModel> search() const {
    std::optional<TunableModel> best;
    std::vector<ParamId> moved;
    std::deque<std::span<const ParamId>> groups{zeros_};
    for (std::size_t count = 0; count < most_attempts && !groups.empty(); ++count, groups.pop_front()) {
      const std::span<const ParamId> group = groups.front();
      std::vector<ParamId> trial = moved;
      trial.insert(trial.end(), group.begin(), group.end());
      if (std::optional<TunableModel> model = attempt(trial)) {
        best = std::move(model);
        moved = std::move(trial);
      } else if (group.size() > 1) {
        groups.insert(groups.end(), {group.first(group.size() / 2), group.subspan(group.size() / 2)});
      }
    }
    return best || zeros_.empty() ? std::move(best) : attempt({});
  }

  TunableModel without_parameters() && { return TunableModel(std::move(exact_)); }

 private:
  [[nodiscard]] std::optional<TunableModel> attempt(std::vector<ParamId> moved_zeros) const {
    std::ranges::sort(moved_zeros);
    std::vector<double> centers;
    centers.reserve(free_.size());
    for (const ParamId id : free_) {
      centers.push_back(std::ranges::binary_search(moved_zeros, id) ? in_place_of_zero : flat_.parameter_values[id]);
    }
    Diagnostics diags;
    FlatModel flat = flat_;
    if (!moved_zeros.empty()) leave_zero_delays_open(flat);
    auto model = TunableModel::compile_near(std::move(flat), free_, centers, TunableModel::Premises::decisions, diags);
    if (!model || model->compiled().provenance().reduced.state_count() != exact_.provenance().reduced.state_count()) {
      return std::nullopt;
    }
    const runtime::Model tuned = model->tuned({});
    RunOutcome outcome{};
    const auto agree = [&](double a, double b) {
      return std::abs(a - b) <= settings_.rtol * std::abs(a) + settings_.atol;
    };
    if (!std::ranges::equal(start_, start_of(model->compiled(), &tuned, settings_, diags, outcome), agree))
      return std::nullopt;
    return model;
  }

  const FlatModel& flat_;
  const runtime::RunSettings& settings_;
  CompiledModel exact_;
  std::vector<double> start_;
  std::vector<ParamId> free_;
  std::vector<ParamId> zeros_;
};

}  // namespace

TunableModel compile_general(ModelHandle& handle, const FlatModel& flat, const runtime::RunSettings& settings) {
  Generalizer generalizer(handle, flat, settings);
  if (std::optional<TunableModel> model = generalizer.search()) return std::move(*model);
  handle.diags()
      .warning("parameters-frozen", flat.definition,
               "the model's structure depends on the exact values of its parameters, so the FMU cannot change any")
      .help("where two parameters must be equal, bind one to the other");
  return std::move(generalizer).without_parameters();
}

}  // namespace couplet::exchange
