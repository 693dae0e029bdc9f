#include "runtime/initial/initialization_block.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/initial/nearest_solution.h"
#include "runtime/nonlinear/settle.h"

namespace couplet::runtime {
namespace {

/// The share of the relative tolerance that Newton's method may leave. A start is found once, so its digits are cheap.
constexpr double newton_aim = 1e-6;

Kernel copy_kernel() {
  return {+[](double* values, const Slot* rows, std::uint32_t count) {
            for (std::uint32_t k = 0; k < count; ++k) values[rows[2 * k]] = values[rows[2 * k + 1]];
          },
          [](const double*, const Slot*, std::uint32_t count, double* partials) {
            for (std::uint32_t k = 0; k < count; ++k) partials[2 * k + 1] = 1;
          },
          1,
          2,
          false,
          false,
          {{Op::variable, {1}, 0}}};
}

/// For comparisons that are consistent with neither result, as `sign(v)` in `0.5 = v + sign(v)`: gives each a band, so
/// that its share can lie between 0 and 1. The width is the relative tolerance times the jump of the input. Returns
/// whether any can have a band. `results` and `values` use the block's own slots.
bool open_bands(const Model& model, std::span<const Slot> local_of, std::span<const Slot> results, Tolerance tolerance,
                std::vector<double>& values) {
  // Any narrower, and the rounding of the input would show in the share.
  constexpr double narrowest = 1e-11;
  bool has_opened = false;
  for (const ZeroCrossing& item : model.crossings) {
    if (item.band == no_slot || std::ranges::find(results, local_of[item.result]) == results.end()) continue;
    double& band = values[local_of[item.band]];
    if (band == 0) band = std::max(tolerance.relative, narrowest) * std::abs(values[local_of[item.input]]);
    if (!(band > 0)) continue;
    values[local_of[item.result]] = ZeroCrossing::within_band;
    has_opened = true;
  }
  return has_opened;
}

}  // namespace

Slot InitializationBlockSolver::local(Slot slot) {
  if (local_of_[slot] == no_slot) {
    local_of_[slot] = static_cast<Slot>(global_of_.size());
    global_of_.push_back(slot);
    const Model& model = system_.model();
    if (std::ranges::binary_search(model.tables, slot)) {
      for (Slot entry = 1; entry <= table_at(&model.start_values[slot]).size(); ++entry) local(slot + entry);
    }
  }
  return local_of_[slot];
}

void InitializationBlockSolver::add_row(Row row, Slot target) {
  const Program& source = system_.model().program;
  std::vector<Slot> slots{target};
  for (const Slot input : source.slots(row).subspan(1)) slots.push_back(local(input));
  // Adjacent rows must not share a kernel and so a call, since it may rely on the spacing of the model's own slots.
  const auto [copy, is_new] = kernel_copies_.try_emplace({source.row_kernels[row], program_.size() % 2 == 1},
                                                         static_cast<std::uint32_t>(program_.kernels.size()));
  if (is_new) program_.kernels.push_back(source.kernel(row));
  program_.add_row(copy->second, slots);
}

std::vector<Equality> InitializationBlockSolver::translate(const graph::TornBlock& block) {
  for (const Slot slot : global_of_) {
    if (slot != no_slot) local_of_[slot] = no_slot;
  }
  global_of_.clear();
  program_ = {{copy_kernel()}};
  kernel_copies_.clear();
  for (const auto [equation, slot] : block.assignments) {
    if (system_.is_row(equation)) {
      add_row(system_.row(equation), local(slot));
    } else {
      const auto [left, right] = system_.equality(equation);
      program_.add_row(0, std::array{local(slot), local(slot == left ? right : left)});
    }
  }
  std::vector<Equality> equalities;
  for (const graph::Index equation : block.residuals) {
    if (system_.is_row(equation)) {
      const auto result = static_cast<Slot>(global_of_.size());
      global_of_.push_back(no_slot);
      add_row(system_.row(equation), result);
      equalities.push_back({local(system_.model().program.target(system_.row(equation))), result});
    } else {
      equalities.push_back({local(system_.equality(equation).left), local(system_.equality(equation).right)});
    }
  }
  return equalities;
}

RunDiagnostic InitializationBlockSolver::describe(RunDiagnostic::Kind kind, const graph::TornBlock& block,
                                                  const Newton& newton, const std::vector<double>& values) const {
  RunDiagnostic diagnostic{kind, values[system_.model().time_slot()]};
  for (const Slot tear : block.tears) diagnostic.variables.push_back({tear, values[tear]});
  for (const auto& assignment : block.assignments) {
    diagnostic.variables.push_back({assignment.column, values[assignment.column]});
  }
  for (std::size_t k = 0; k < newton.best_residuals().size(); ++k) {
    diagnostic.equations.push_back({system_.reference(block.residuals[k]), newton.best_residuals()[k]});
  }
  return diagnostic;
}

/// The same block with every variable of the model as an unknown.
graph::TornBlock InitializationBlockSolver::untorn(const graph::TornBlock& block) const {
  const Model& model = system_.model();
  graph::TornBlock result{block.tears, {}, block.residuals};
  for (const auto assignment : block.assignments) {
    const bool is_crossing =
        system_.is_row(assignment.row) && model.program.kernel(system_.row(assignment.row)).is_crossing;
    if (is_crossing || model.nominals[assignment.column] == 0) {
      result.assignments.push_back(assignment);
    } else {
      result.tears.push_back(assignment.column);
      result.residuals.push_back(assignment.row);
    }
  }
  return result;
}

// If the torn block fails, it is tried untorn. A chain of assignments can turn a poor guess into an overflow, as where
// it puts the whole supply voltage across a junction.
std::optional<RunDiagnostic> InitializationBlockSolver::solve(const graph::TornBlock& block,
                                                              std::vector<double>& values,
                                                              const std::function<double()>& miss) {
  std::vector<std::pair<Slot, double>> start;
  start.reserve(block.tears.size() + block.assignments.size());
  for (const Slot tear : block.tears) start.emplace_back(tear, values[tear]);
  for (const auto [row, slot] : block.assignments) start.emplace_back(slot, system_.model().start_values[slot]);
  try {
    return solve_as_torn(block, values, miss);
  } catch (const RunFailure& failure) {
    const graph::TornBlock whole = untorn(block);
    if (failure.diagnostic.kind != RunDiagnostic::Kind::no_start || whole.tears.size() == block.tears.size()) throw;
    for (const auto& [slot, value] : start) values[slot] = value;
    try {
      return solve_as_torn(whole, values, miss);
    } catch (const RunFailure&) {
      throw RunFailure(failure);
    }
  }
}

std::optional<RunDiagnostic> InitializationBlockSolver::solve_as_torn(const graph::TornBlock& block,
                                                                      std::vector<double>& values,
                                                                      const std::function<double()>& miss) {
  const Model& model = system_.model();
  std::vector<Equality> equalities = translate(block);
  std::vector<Newton::Unknown> unknowns;
  unknowns.reserve(block.tears.size());
  for (const Slot tear : block.tears) {
    unknowns.push_back({local(tear), model.nominal_or_one(tear)});
  }
  RunData data(program_, std::vector<double>(global_of_.size()));
  std::vector<bool> finite_before;
  for (std::size_t k = 0; k < global_of_.size(); ++k) {
    if (global_of_[k] != no_slot) data.values[k] = values[global_of_[k]];
    finite_before.push_back(std::isfinite(data.values[k]));
  }

  const Schedule live(program_, global_of_.size(), slots_of(equalities), Crossings::live);
  Newton newton(program_, data, std::move(unknowns), std::move(equalities), tolerance_, newton_aim);
  CrossingResults crossings(program_, live);
  const std::vector<double> start = data.values;
  const UpdateCrossings update = [&] { live.evaluate(data.values.data()); };
  Settling settling = settle(update, crossings, data, newton);
  for (std::size_t k = 0; k < crossings.slots().size() && settling.leaps; ++k) {
    if (!open_bands(model, local_of_, settling.unsettled, tolerance_, data.values)) break;
    newton.search();
    settling = settle(update, crossings, data, newton);
  }
  const auto write_back = [&] {
    for (std::size_t k = 0; k < global_of_.size(); ++k) {
      if (global_of_[k] != no_slot) values[global_of_[k]] = data.values[k];
    }
  };
  write_back();

  std::vector<graph::Index> equations = block.residuals;
  for (const auto& assignment : block.assignments) equations.push_back(assignment.row);
  std::ranges::sort(equations, std::greater{});
  std::erase_if(equations, [&](graph::Index equation) { return equation >= system_.first_fallback(); });
  const bool has_condition = !equations.empty() && equations.front() >= system_.first_condition();

  if (settling.leaps) {
    RunDiagnostic diagnostic = describe(RunDiagnostic::Kind::no_start, block, newton, values);
    diagnostic.equations.clear();
    for (const graph::Index equation : block.residuals) diagnostic.equations.push_back({system_.reference(equation)});
    throw RunFailure{std::move(diagnostic)};
  }
  if (!settling.solved) {
    // A value that was not finite before this block is an earlier equation's fault.
    for (const Slot slot : global_of_) {
      if (slot != no_slot && !finite_before[local_of_[slot]]) {
        throw RunFailure{trace_not_finite(model, values, slot)};
      }
    }
    if (has_condition && crossings.empty() && newton.is_linear()) {
      RunDiagnostic diagnostic{RunDiagnostic::Kind::contradiction, values[model.time_slot()]};
      for (const graph::Index equation : equations) diagnostic.equations.push_back({system_.reference(equation)});
      throw RunFailure{std::move(diagnostic)};
    }
    throw RunFailure{describe(RunDiagnostic::Kind::no_start, block, newton, values)};
  }
  if (!newton.unique() || (has_condition && !newton.is_isolated())) {
    return describe(RunDiagnostic::Kind::start_not_unique, block, newton, values);
  }
  if (!miss) return std::nullopt;
  std::vector<bool> guessed;
  guessed.reserve(block.tears.size());
  for (const Slot tear : block.tears) guessed.push_back(system_.is_guessed(tear));
  seek_nearest_solution(live, crossings, data, newton, start, guessed, [&] {
    write_back();
    return miss();
  });
  write_back();
  return std::nullopt;
}

}  // namespace couplet::runtime
