#include "runtime/initial/initialization_system.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// A row is linear in an input if one Newton step leaves no more than this fraction of its residual.
constexpr double linear_residual = 1e-9;
/// A nonlinear row is inverted only to give a guess, for which a few digits do.
constexpr double guess_precision = 1e-6;
constexpr int most_inversion_steps = 40;

using graph::Index;

Schedule rows_that_matter(const Model& model, std::span<const Equality> conditions) {
  std::vector<Slot> wanted = slots_of(model.constraints);
  for (const auto& more : {slots_of(conditions), model.guessed, model.fallback_states}) {
    wanted.insert(wanted.end(), more.begin(), more.end());
  }
  return model.schedule(wanted, Crossings::live);
}

}  // namespace

InitializationSystem::InitializationSystem(const Model& model, std::span<const Equality> conditions,
                                           std::span<const Slot> fallbacks, const std::vector<double>& values)
    : model_(model),
      conditions_(conditions),
      schedule_(rows_that_matter(model, conditions)),
      is_guessed_(model.first_parameter()) {
  for (const Slot slot : model.guessed) is_guessed_[slot] = true;
  const auto add = [&](Slot slot, bool assignable) {
    if (slot == model.time_slot() || slot >= model.first_parameter()) return;
    graph_.add(slot);
    assignable_.push_back(assignable ? 1 : 0);
  };
  for (const Row row : schedule_.rows()) {
    add(model.program.target(row), true);
    for (const Slot input : model.program.inputs(row)) add(input, false);
    graph_.end_row();
  }
  for (Index equation = first_constraint(); equation < first_fallback(); ++equation) {
    const auto [left, right] = equality(equation);
    if (left != right) {
      add(left, true);
      add(right, true);
    }
    graph_.end_row();
  }
  for (const Slot state : fallbacks) {
    fallback_values_.push_back(values[state]);
    add(state, true);
    graph_.end_row();
  }
}

Equality InitializationSystem::equality(Index equation) const {
  return equation < first_condition() ? model_.constraints[equation - first_constraint()]
                                      : conditions_[equation - first_condition()];
}

EquationRef InitializationSystem::reference(Index equation) const {
  if (is_row(equation)) return {EquationRef::Kind::row, row(equation)};
  if (equation < first_condition()) return {EquationRef::Kind::constraint, equation - first_constraint()};
  return {EquationRef::Kind::initial_condition, equation - first_condition()};
}

void InitializationSystem::assign(Index equation, Slot slot, std::vector<double>& values) const {
  if (is_row(equation)) {
    model_.program.evaluate(row(equation), values.data());
  } else if (equation < first_fallback()) {
    const auto [left, right] = equality(equation);
    values[slot] = values[slot == left ? right : left];
  } else {
    values[slot] = fallback_value(equation);
  }
}

bool InitializationSystem::solve_if_linear(Index equation, Slot slot, std::vector<double>& values,
                                           std::vector<double>& partials) const {
  const Program& program = model_.program;
  const double before = values[slot];
  if (!is_row(equation) || program.target(row(equation)) == slot) {
    assign(equation, slot, values);
    if (std::isfinite(values[slot])) return true;
    values[slot] = before;
    return false;
  }
  const Row at = row(equation);
  if (program.kernel(at).is_crossing) return false;
  const Slot target = program.target(at);
  const double wanted = values[target];
  const double miss = step_towards(at, slot, wanted, values, partials);
  program.evaluate(at, values.data());
  const bool linear =
      std::isfinite(values[slot]) && std::abs(values[target] - wanted) <= linear_residual * std::abs(miss);
  values[target] = wanted;
  if (!linear) values[slot] = before;
  return linear;
}

/// One step of Newton's method on an input of a row. Returns by how much the target was off before it.
double InitializationSystem::step_towards(Row at, Slot slot, double wanted, std::vector<double>& values,
                                          std::vector<double>& partials) const {
  const Program& program = model_.program;
  const auto position = std::ranges::find(program.inputs(at), slot) - program.inputs(at).begin();
  program.evaluate(at, values.data());
  const double miss = values[program.target(at)] - wanted;
  program.differentiate(at, values.data(), partials.data());
  values[slot] -= miss / partials[program.first_partial(at) + position];
  return miss;
}

bool InitializationSystem::invert(Row at, Slot slot, std::vector<double>& values, std::vector<double>& partials) const {
  const Slot target = model_.program.target(at);
  const double wanted = values[target];
  const double before = values[slot];
  bool found = false;
  for (const double start : {1.0, -1.0}) {
    values[slot] = start;
    for (int iteration = 0; iteration < most_inversion_steps && !found; ++iteration) {
      const double miss = step_towards(at, slot, wanted, values, partials);
      found = std::abs(miss) <= guess_precision * std::abs(wanted) && std::isfinite(values[slot]);
    }
    if (found) break;
  }
  values[target] = wanted;
  if (!found) values[slot] = before;
  return found;
}

void InitializationSystem::spread_guesses(std::vector<double>& values, std::vector<double>& partials) const {
  const graph::Adjacency equations_of = graph_.transposed(model_.first_parameter());
  std::vector<bool> seeded(model_.first_parameter());
  std::vector<Index> open_count(graph_.size());
  std::vector<Index> ready;
  const auto mark = [&](Slot slot) {
    if (seeded[slot]) return;
    seeded[slot] = true;
    for (const Index equation : equations_of[slot]) {
      if (--open_count[equation] == 1) ready.push_back(equation);
    }
  };
  for (Index equation = 0; equation < graph_.size(); ++equation) {
    open_count[equation] = static_cast<Index>(graph_[equation].size());
    if (open_count[equation] == 1) ready.push_back(equation);
  }
  for (Index equation = first_condition(); equation < first_fallback(); ++equation) {
    if (graph_[equation].size() == 1 && solve_if_linear(equation, graph_[equation][0], values, partials)) {
      mark(graph_[equation][0]);
    }
  }
  const auto spread = [&] {
    std::size_t next = 0;
    while (next < ready.size()) {
      const Index equation = ready[next++];
      if (equation >= first_fallback() || open_count[equation] != 1) continue;
      const Slot slot = *std::ranges::find_if(graph_[equation], [&](Slot other) { return !seeded[other]; });
      if (solve_if_linear(equation, slot, values, partials)) mark(slot);
    }
    ready.clear();
  };
  for (const Slot slot : model_.guessed) mark(slot);
  for (Slot slot = model_.first_discrete(); slot < model_.first_target(); ++slot) mark(slot);
  spread();
  for (const Slot target : model_.guessed) {
    // Some libraries give every variable the guess 0.
    if (!model_.is_target(target) || values[target] == 0) continue;
    const Row at = model_.row_of(target);
    const auto is_open = [&](Slot slot) { return slot != model_.time_slot() && !seeded[slot]; };
    if (std::ranges::count_if(model_.program.inputs(at), is_open) != 1) continue;
    const Slot slot = *std::ranges::find_if(model_.program.inputs(at), is_open);
    if (!invert(at, slot, values, partials)) continue;
    mark(slot);
    spread();
  }
  // Coordinates that constraints tie together cannot all start at 0. The ones preferred as states keep their 0, such as
  // the joint angles of a linkage, and the others follow from them.
  if (!model_.groups.empty() || !model_.differentiated.empty()) {
    for (Slot state = 0; state < model_.state_count; ++state) mark(state);
    spread();
    for (const Slot coordinate : model_.fallback_states) {
      mark(coordinate);
      spread();
    }
  }
  for (const Row at : schedule_.rows()) {
    const Slot target = model_.program.target(at);
    if (seeded[target]) continue;
    model_.program.evaluate(at, values.data());
    if (!std::isfinite(values[target])) values[target] = 0;
  }
}

}  // namespace couplet::runtime
