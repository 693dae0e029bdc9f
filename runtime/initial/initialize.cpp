#include "runtime/initial/initialize.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <unordered_set>

#include "runtime/graph/blocks.h"
#include "runtime/initial/independent_conditions.h"
#include "runtime/initial/initialization_block.h"

namespace couplet::runtime {
namespace {

using graph::Index;
using graph::none;

/// A miss below this may be `sin(pi)`, or what an earlier result has in place of 0. Only the run can tell.
constexpr double possible_zero = 1e-14;
/// It is rounding if nothing has moved, or if it is below this fraction of the largest unknown.
constexpr double rounding_share = 1e-6;

enum class Occasion : std::uint8_t { start, event };

class Initializer {
 public:
  Initializer(const InitializationSystem& system, RunData& data, Tolerance tolerance, Occasion occasion)
      : occasion_(occasion),
        system_(system),
        model_(system.model()),
        graph_(system.graph()),
        values_(data.values),
        partials_(data.partials),
        tolerance_(tolerance),
        matching_(graph_.size(), model_.first_invariant()) {}

  /// Of conditions that say the same, those late in the order are only checked.
  std::vector<RunDiagnostic> run(std::span<const Index> conditions) {
    match(conditions);
    solve();
    for (const Index condition : redundant_) check(condition);
    return std::move(warnings_);
  }

  [[nodiscard]] bool had_a_choice() const { return !redundant_.empty(); }

 private:
  void match(std::span<const Index> conditions) {
    bool held_through_rows = false;
    const auto usable = [&](Index equation, Index edge) {
      if (model_.is_held(graph_.columns[edge]) &&
          (occasion_ == Occasion::event || (equation < system_.first_condition() && !held_through_rows))) {
        return false;
      }
      if (!system_.is_row(equation) || edge == graph_.starts[equation]) return true;
      const Kernel& kernel = model_.program.kernel(system_.row(equation));
      return !kernel.is_crossing && !kernel.is_share;
    };
    for (Index equation = 0; equation < system_.first_constraint(); ++equation) {
      matching_.pair(equation, graph_[equation][0]);
    }
    // The constraints can do without the states, and most conditions then find theirs free.
    for (Index equation = system_.first_constraint(); equation < system_.first_condition(); ++equation) {
      matching_.augment(graph_, equation, [&](Index at, Index edge) {
        return graph_.columns[edge] >= model_.state_count && usable(at, edge);
      });
    }
    matching_.reopen();
    for (const Index condition : conditions) {
      if (!matching_.augment(graph_, condition, usable)) redundant_.push_back(condition);
    }
    // Only a condition that no state can meet may decide a discrete variable that it does not name.
    held_through_rows = true;
    matching_.reopen();
    std::erase_if(redundant_, [&](Index condition) {
      return matching_.augment(graph_, condition, [&](Index at, Index edge) {
        return usable(at, edge) && (!model_.is_held(graph_.columns[edge]) || model_.nominals[graph_.columns[edge]] > 0);
      });
    });
    held_through_rows = false;
    matching_.reopen();
    RunDiagnostic defaulted{RunDiagnostic::Kind::states_defaulted};
    for (Index fallback = system_.first_fallback(); fallback < graph_.size(); ++fallback) {
      if (!matching_.augment(graph_, fallback, usable)) continue;
      defaulted.variables.push_back({graph_[fallback][0], system_.fallback_value(fallback)});
    }
    if (!defaulted.variables.empty()) warnings_.push_back(std::move(defaulted));
  }

  [[nodiscard]] bool is_assignment(std::span<const Index> block) const {
    const Index equation = block[0];
    return block.size() == 1 && (!system_.is_row(equation) || matching_.column_of(equation) == graph_[equation][0]);
  }

  void solve() {
    const graph::Adjacency blocks = graph::sort_into_blocks(graph_, matching_);
    bool iterates = false;
    for (Index block = 0; block < blocks.size(); ++block) iterates |= !is_assignment(blocks[block]);
    if (!iterates) {
      for (const Index equation : blocks.columns) system_.assign(equation, matching_.column_of(equation), values_);
      return;
    }
    if (occasion_ == Occasion::start) system_.spread_guesses(values_, partials_);
    graph::Tearing tearing(graph_, system_.assignable(), model_.first_invariant());
    for (Slot held = model_.first_held(); held < model_.first_target(); ++held) {
      if (matching_.row_of(held) == none) tearing.mark_known(held);
    }
    InitializationBlockSolver solver(system_, tolerance_);
    std::vector<Slot> slots;
    for (Index block = 0; block < blocks.size(); ++block) {
      slots.clear();
      for (const Index equation : blocks[block]) slots.push_back(matching_.column_of(equation));
      if (is_assignment(blocks[block])) {
        system_.assign(blocks[block][0], slots[0], values_);
        tearing.mark_known(slots[0]);
        continue;
      }
      // Tear at the unknowns first, then at variables of the model, in the order in which they are computed.
      std::ranges::sort(slots, {}, [&](Slot slot) { return std::pair{model_.nominals[slot] == 0, slot}; });
      if (auto warning = solver.solve(tearing.tear(blocks[block], slots, slots.size()), values_)) {
        warnings_.push_back(std::move(*warning));
      }
    }
  }

  /// The equations that determine the slots of `start`, nearest first.
  [[nodiscard]] std::vector<Index> causes(Index start, std::size_t most) const {
    std::vector<Index> found{start};
    std::unordered_set<Index> seen{start};
    for (std::size_t next = 0; next < found.size() && found.size() < most; ++next) {
      for (const Slot slot : graph_[found[next]]) {
        const Index equation = matching_.row_of(slot);
        if (equation != none && seen.insert(equation).second) found.push_back(equation);
      }
    }
    return found;
  }

  void check(Index condition) {
    const auto [left, right] = system_.equality(condition);
    for (const Slot side : {left, right}) {
      if (!std::isfinite(values_[side])) throw RunFailure{trace_not_finite(model_, values_, side)};
    }
    const double miss = std::abs(values_[left] - values_[right]);
    const double allowed = std::clamp(tolerance_.relative, 1e-9, 1e-6) * std::abs(values_[left]);
    if (miss <= allowed) return;
    // A value of 0 may be a difference of large ones. The absolute tolerance alone would hide any conflict between
    // small quantities.
    double magnitude = 0;
    for (const Index equation : causes(condition, 64)) {
      for (const Slot slot : graph_[equation]) magnitude = std::max(magnitude, std::abs(values_[slot]));
      if (!system_.is_row(equation)) continue;
      for (const Slot slot : model_.program.slots(system_.row(equation))) {
        magnitude = std::max(magnitude, 1e-4 * std::abs(values_[slot]));
      }
    }
    if (miss <= allowed + std::min(std::max(tolerance_.absolute, 1e-9), 1e-9 * magnitude)) return;

    RunDiagnostic diagnostic{RunDiagnostic::Kind::contradiction, values_[model_.time_slot()]};
    diagnostic.variables = {{left, values_[left]}, {right, values_[right]}};
    for (const Index equation : causes(condition, graph_.size())) {
      if (equation < system_.first_fallback()) diagnostic.equations.push_back({system_.reference(equation)});
    }
    if (miss >= possible_zero) throw RunFailure{std::move(diagnostic)};
    warnings_.push_back(std::move(diagnostic));
  }

  Occasion occasion_;
  const InitializationSystem& system_;
  const Model& model_;
  const graph::Adjacency& graph_;
  std::vector<double>& values_;
  std::vector<double>& partials_;
  Tolerance tolerance_;
  graph::Matching matching_;
  std::vector<Index> redundant_;
  std::vector<RunDiagnostic> warnings_;
};

struct Attempt {
  /// A contradiction is the clearest of the failures.
  enum class Flaw : std::uint8_t { nothing, not_unique, contradiction, other };

  std::vector<RunDiagnostic> warnings;
  std::optional<RunDiagnostic> failure;
  bool had_a_choice = false;

  [[nodiscard]] Flaw flaw() const {
    if (failure) return failure->kind == RunDiagnostic::Kind::contradiction ? Flaw::contradiction : Flaw::other;
    return std::ranges::count(warnings, RunDiagnostic::Kind::start_not_unique, &RunDiagnostic::kind) > 0
               ? Flaw::not_unique
               : Flaw::nothing;
  }
};

std::vector<Index> conditions_of(const InitializationSystem& system) {
  std::vector<Index> conditions(system.first_fallback() - system.first_condition());
  std::iota(conditions.begin(), conditions.end(), system.first_condition());
  return conditions;
}

}  // namespace

void require_negligible(const RunDiagnostic& contradiction, const RunData& data) {
  if (std::ranges::max(data.ranges) == 0) return;
  double magnitude = 0;
  for (std::size_t k = 0; k < data.ranges.size(); ++k)
    magnitude = std::max({magnitude, data.ranges[k], std::abs(data.values[k])});
  const double miss = std::abs(contradiction.variables[0].value - contradiction.variables[1].value);
  if (miss > rounding_share * magnitude) throw RunFailure{contradiction};
}

void move_states(const Model& model, RunData& data, Tolerance tolerance, std::span<const Equality> conditions,
                 std::span<const Slot> states) {
  const InitializationSystem system(model, conditions, states, data.values);
  system.schedule().evaluate(data.values.data());
  Initializer(system, data, tolerance, Occasion::event).run(conditions_of(system));
}

std::vector<RunDiagnostic> initialize(const Model& model, RunData& data, Tolerance tolerance) {
  const InitializationSystem system(model, model.initial_conditions, model.fallback_states, data.values);
  const std::vector<Index> as_written = conditions_of(system);
  const std::vector<double> guesses = data.values;
  const auto attempt = [&](const std::vector<Index>& conditions) {
    Initializer initializer(system, data, tolerance, Occasion::start);
    Attempt result;
    try {
      result.warnings = initializer.run(conditions);
    } catch (RunFailure& failure) {
      result.failure = std::move(failure.diagnostic);
    }
    result.had_a_choice = initializer.had_a_choice();
    return result;
  };
  Attempt best = attempt(as_written);
  if (best.had_a_choice && best.flaw() != Attempt::Flaw::nothing) {
    // The structure cannot tell which of the conditions really determine the start: try others.
    std::vector<double> best_values = data.values;
    std::vector<Index> by_rank = independent_conditions_first(model, data);
    for (Index& condition : by_rank) condition += system.first_condition();
    for (const std::vector<Index>& order : {by_rank, std::vector(as_written.rbegin(), as_written.rend())}) {
      if (order.empty() || order == as_written || best.flaw() == Attempt::Flaw::nothing) continue;
      data.values = guesses;
      Attempt other = attempt(order);
      if (other.flaw() >= best.flaw()) continue;
      best = std::move(other);
      best_values = data.values;
    }
    data.values = best_values;
  }
  if (best.failure) throw RunFailure{*best.failure};
  return std::move(best.warnings);
}

}  // namespace couplet::runtime
