#pragma once

#include <span>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/graph/adjacency.h"

namespace couplet::runtime {

/// The initialization system, as a bipartite graph whose columns are slots. Its equations are the rows that the others
/// need, each of which may be solved for any of its slots; the constraints; the initial conditions; and one condition
/// for each fallback state.
class InitializationSystem {
 public:
  /// A fallback state keeps the value that it has in `values` now. The conditions must outlive the system.
  InitializationSystem(const Model& model, std::span<const Equality> conditions, std::span<const Slot> fallbacks,
                       const std::vector<double>& values);

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const graph::Adjacency& graph() const { return graph_; }
  /// For each edge, 1 if the equation can be written as an assignment to that slot, else 0.
  [[nodiscard]] std::span<const double> assignable() const { return assignable_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

  [[nodiscard]] graph::Index first_constraint() const { return static_cast<graph::Index>(schedule_.rows().size()); }
  [[nodiscard]] graph::Index first_condition() const { return first_constraint() + model_.constraints.size(); }
  [[nodiscard]] graph::Index first_fallback() const { return first_condition() + conditions_.size(); }

  [[nodiscard]] bool is_row(graph::Index equation) const { return equation < first_constraint(); }
  [[nodiscard]] Row row(graph::Index equation) const { return schedule_.rows()[equation]; }
  /// For a constraint or an initial condition.
  [[nodiscard]] Equality equality(graph::Index equation) const;
  /// For any equation but a fallback.
  [[nodiscard]] EquationRef reference(graph::Index equation) const;

  [[nodiscard]] double fallback_value(graph::Index equation) const {
    return fallback_values_[equation - first_fallback()];
  }

  [[nodiscard]] bool is_guessed(Slot slot) const { return is_guessed_[slot]; }

  /// Computes an assignable slot from the equation's other slots.
  void assign(graph::Index equation, Slot slot, std::vector<double>& values) const;

  /// Propagates the guesses, and the values that initial conditions state outright. It uses each equation that is left
  /// with one open slot, if it is linear in that slot or assigns a guessed variable. So a guess counts whichever
  /// variables the iteration runs on. Coordinates that constraints tie together, and that have no guess, are made
  /// consistent in the same way.
  void spread_guesses(std::vector<double>& values, std::vector<double>& partials) const;

 private:
  bool solve_if_linear(graph::Index equation, Slot slot, std::vector<double>& values,
                       std::vector<double>& partials) const;

  double step_towards(Row at, Slot slot, double wanted, std::vector<double>& values,
                      std::vector<double>& partials) const;
  bool invert(Row at, Slot slot, std::vector<double>& values, std::vector<double>& partials) const;

  const Model& model_;
  std::span<const Equality> conditions_;
  std::vector<double> fallback_values_;
  Schedule schedule_;
  graph::Adjacency graph_;
  std::vector<double> assignable_;
  std::vector<bool> is_guessed_;
};

}  // namespace couplet::runtime
