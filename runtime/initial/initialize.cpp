#include "runtime/initial/initialize.h"

#include <algorithm>
#include <cmath>
#include <functional>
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

/// A mismatch below this may be rounding, such as `sin(pi)`, or an earlier result's value for 0. The run's magnitudes
/// decide later.
constexpr double possible_zero = 1e-14;
/// Such a mismatch is rounding if nothing has moved, or if it is below this fraction of the largest variable.
constexpr double rounding_share = 1e-6;
/// A redundant condition must hold to the relative tolerance, within these bounds. Parameters are seldom given to more
/// digits than the first, and a loose tolerance must not hide a mistake.
constexpr double tightest_agreement = 1e-9;
constexpr double loosest_agreement = 1e-6;
/// This many of the equations behind a condition are searched for large values that may have cancelled. A parameter
/// counts with only this share of its size, since it is more often a factor than a term.
constexpr std::size_t most_nearby_equations = 64;
constexpr double parameter_share = 1e-4;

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
        matching_(graph_.size(), model_.first_parameter()) {}

  /// `conditions` has the initial conditions and the fallbacks, in order of priority. Those that the earlier ones make
  /// redundant are left out of the system. A redundant initial condition is checked afterwards.
  std::vector<RunDiagnostic> run(std::span<const Index> conditions) {
    match(conditions);
    solve();
    for (const Index condition : redundant_) check(condition);
    return std::move(warnings_);
  }

  [[nodiscard]] bool had_a_choice() const { return !redundant_.empty(); }
  [[nodiscard]] bool has_defaults() const { return has_defaults_; }
  [[nodiscard]] bool has_iterated() const { return has_iterated_; }

 private:
  void match(std::span<const Index> conditions) {
    bool may_decide_discretes = false;
    const auto usable = [&](Index equation, Index edge) {
      if (model_.is_discrete(graph_.columns[edge]) &&
          (occasion_ == Occasion::event || (equation < system_.first_condition() && !may_decide_discretes))) {
        return false;
      }
      if (!system_.is_row(equation) || edge == graph_.starts[equation]) return true;
      const Kernel& kernel = model_.program.kernel(system_.row(equation));
      return !kernel.is_crossing && !kernel.is_share;
    };
    for (Index equation = 0; equation < system_.first_constraint(); ++equation) {
      matching_.pair(equation, graph_[equation][0]);
    }
    // The constraints are matched first, and without the states, which leaves these free for the initial conditions. In
    // a first pass a constraint displaces no other. That keeps the breadth-first search local, which in a long sum
    // would otherwise visit all that reads its first terms.
    for (const bool may_displace : {false, true}) {
      for (Index equation = system_.first_constraint(); equation < system_.first_condition(); ++equation) {
        if (matching_.column_of(equation) != graph::none) continue;
        matching_.augment(graph_, equation, [&](Index at, Index edge) {
          const Index column = graph_.columns[edge];
          const Index owner = matching_.row_of(column);
          const bool is_open =
              may_displace || owner == graph::none || (system_.is_row(owner) && graph_[owner][0] == column);
          return column >= model_.state_count && is_open && usable(at, edge);
        });
      }
      matching_.reopen();
    }
    for (const Index condition : conditions) {
      if (condition >= system_.first_fallback()) continue;
      if (!matching_.augment(graph_, condition, usable)) redundant_.push_back(condition);
    }
    // Only a condition that no state can meet may decide a discrete variable that it does not name.
    may_decide_discretes = true;
    matching_.reopen();
    std::erase_if(redundant_, [&](Index condition) {
      return matching_.augment(graph_, condition, [&](Index at, Index edge) {
        return usable(at, edge) &&
               (!model_.is_discrete(graph_.columns[edge]) || model_.nominals[graph_.columns[edge]] > 0);
      });
    });
    may_decide_discretes = false;
    matching_.reopen();
    RunDiagnostic defaulted{RunDiagnostic::Kind::states_defaulted};
    for (const Index fallback : conditions) {
      if (fallback < system_.first_fallback() || !matching_.augment(graph_, fallback, usable)) continue;
      defaulted.variables.push_back({graph_[fallback][0], system_.fallback_value(fallback)});
    }
    has_defaults_ = !defaulted.variables.empty();
    if (has_defaults_) warnings_.push_back(std::move(defaulted));
  }

  [[nodiscard]] bool is_assignment(std::span<const Index> block) const {
    const Index equation = block[0];
    return block.size() == 1 && (!system_.is_row(equation) || matching_.column_of(equation) == graph_[equation][0]);
  }

  /// The compiler has made sure that the rows alone form no unstable recurrence, but conditions can join them into one,
  /// as `initial x[i + 1] = 3 * x[i] - x[i - 1]` does. So tearing treats the sides of all conditions as one nonlinear
  /// law, which it never chains.
  [[nodiscard]] std::vector<graph::Tearing::Laws> laws_of_conditions() const {
    std::vector<bool> is_side(model_.first_parameter());
    for (Index condition = system_.first_condition(); condition < system_.first_fallback(); ++condition) {
      for (const Slot side : graph_[condition]) is_side[side] = true;
    }
    std::vector<graph::Tearing::Laws> laws(graph_.size());
    for (Index row = 0; row < system_.first_constraint(); ++row) laws[row] = is_side[graph_[row][0]] ? 1 : 0;
    return laws;
  }

  /// A block that needs iteration, if any, and the assignments that can be made once it is solved.
  struct Stage {
    std::span<const Index> block;
    std::vector<Index> assignments;
  };

  [[nodiscard]] std::vector<Stage> stages_of(const graph::Adjacency& blocks) const {
    std::vector<Stage> stages(1);
    std::vector<Index> stage_of(model_.first_parameter());
    for (Index number = 0; number < blocks.size(); ++number) {
      const std::span<const Index> block = blocks[number];
      Index stage = 0;
      if (is_assignment(block)) {
        for (const Slot slot : graph_[block[0]]) stage = std::max(stage, stage_of[slot]);
        stages[stage].assignments.push_back(block[0]);
      } else {
        stage = static_cast<Index>(stages.size());
        stages.push_back({block});
      }
      for (const Index equation : block) stage_of[matching_.column_of(equation)] = stage;
    }
    return stages;
  }

  void assign(const Stage& stage) {
    for (const Index equation : stage.assignments) system_.assign(equation, matching_.column_of(equation), values_);
  }

  /// Measures how far the variables of the stage are from their guesses. Empty if these state no preference: some
  /// libraries give every variable the guess 0.
  [[nodiscard]] std::function<double()> miss_of(const Stage& stage, const std::vector<double>& guesses) {
    std::vector<Slot> guessed;
    for (const std::span<const Index> equations : {stage.block, std::span(stage.assignments)}) {
      for (const Index equation : equations) {
        if (system_.is_guessed(matching_.column_of(equation))) guessed.push_back(matching_.column_of(equation));
      }
    }
    if (occasion_ == Occasion::event || std::ranges::all_of(guessed, [&](Slot slot) { return guesses[slot] == 0; })) {
      return {};
    }
    return [this, &stage, &guesses, guessed] {
      assign(stage);
      double miss = 0;
      for (const Slot slot : guessed) {
        const double nominal = model_.nominal_or_one(slot);
        miss = std::hypot(miss, (values_[slot] - guesses[slot]) / std::max(std::abs(guesses[slot]), nominal));
      }
      return miss;
    };
  }

  void solve() {
    const graph::Adjacency blocks = graph::sort_into_blocks(graph_, matching_);
    const std::vector<Stage> stages = stages_of(blocks);
    if (stages.size() == 1) {
      assign(stages[0]);
      return;
    }
    has_iterated_ = true;
    const std::vector<double> guesses = values_;
    if (occasion_ == Occasion::start) system_.spread_guesses(values_, partials_);
    graph::Tearing tearing(graph_, system_.assignable(), model_.first_parameter());
    for (Slot slot = model_.first_discrete(); slot < model_.first_target(); ++slot) {
      if (matching_.row_of(slot) == none) tearing.mark_known(slot);
    }
    const std::vector<graph::Tearing::Laws> laws = laws_of_conditions();
    InitializationBlockSolver solver(system_, tolerance_);
    std::vector<Slot> slots;
    for (const Stage& stage : stages) {
      if (!stage.block.empty()) {
        slots.clear();
        for (const Index equation : stage.block) slots.push_back(matching_.column_of(equation));
        // Tear at the unknowns first, then at variables of the model, in the order in which they are computed.
        std::ranges::sort(slots, {}, [&](Slot slot) { return std::pair{model_.nominals[slot] == 0, slot}; });
        const graph::TornBlock& torn = tearing.tear(stage.block, slots, slots.size(), laws);
        if (auto warning = solver.solve(torn, values_, miss_of(stage, guesses)))
          warnings_.push_back(std::move(*warning));
      }
      assign(stage);
      for (const Index equation : stage.assignments) tearing.mark_known(matching_.column_of(equation));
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
    const double allowed =
        std::clamp(tolerance_.relative, tightest_agreement, loosest_agreement) * std::abs(values_[left]);
    if (miss <= allowed) return;
    // A value of 0 may be a difference of large ones. The absolute tolerance alone would hide any conflict between
    // small quantities.
    double magnitude = 0;
    for (const Index equation : causes(condition, most_nearby_equations)) {
      for (const Slot slot : graph_[equation]) magnitude = std::max(magnitude, std::abs(values_[slot]));
      if (!system_.is_row(equation)) continue;
      for (const Slot slot : model_.program.slots(system_.row(equation))) {
        magnitude = std::max(magnitude, parameter_share * std::abs(values_[slot]));
      }
    }
    if (miss <= allowed + std::min(std::max(tolerance_.absolute, tightest_agreement), tightest_agreement * magnitude))
      return;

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
  bool has_defaults_ = false;
  bool has_iterated_ = false;
  std::vector<RunDiagnostic> warnings_;
};

struct Attempt {
  /// A contradiction is the clearest of the failures.
  enum class Flaw : std::uint8_t { nothing, not_unique, contradiction, other };

  std::vector<RunDiagnostic> warnings;
  std::optional<RunDiagnostic> failure;
  bool had_a_choice = false;
  bool has_defaults = false;
  bool has_iterated = false;

  [[nodiscard]] Flaw flaw() const {
    if (failure) return failure->kind == RunDiagnostic::Kind::contradiction ? Flaw::contradiction : Flaw::other;
    return std::ranges::count(warnings, RunDiagnostic::Kind::start_not_unique, &RunDiagnostic::kind) > 0
               ? Flaw::not_unique
               : Flaw::nothing;
  }
};

std::vector<Index> conditions_of(const InitializationSystem& system) {
  std::vector<Index> conditions(system.graph().size() - system.first_condition());
  std::iota(conditions.begin(), conditions.end(), system.first_condition());
  return conditions;
}

}  // namespace

void require_negligible(const RunDiagnostic& contradiction, const Model& model, const RunData& data) {
  if (std::ranges::max(data.ranges) == 0) return;
  double magnitude = 0;
  for (std::size_t k = 0; k < data.ranges.size(); ++k)
    magnitude = std::max({magnitude, data.ranges[k], std::abs(data.values[k])});
  for (Slot slot = model.first_target(); slot < model.first_parameter(); ++slot) {
    if (model.nominals[slot] > 0) magnitude = std::max(magnitude, std::abs(data.values[slot]));
  }
  const double miss = std::abs(contradiction.variables[0].value - contradiction.variables[1].value);
  if (miss > rounding_share * magnitude) throw RunFailure{contradiction};
}

std::vector<Slot> move_states(const Model& model, RunData& data, Tolerance tolerance,
                              std::span<const Equality> conditions, std::span<const Slot> states) {
  const InitializationSystem system(model, conditions, states, data.values);
  system.schedule().evaluate(data.values.data());
  for (const RunDiagnostic& found : Initializer(system, data, tolerance, Occasion::event).run(conditions_of(system))) {
    if (found.kind == RunDiagnostic::Kind::states_defaulted)
      return slots_of(found.variables, &RunDiagnostic::Variable::slot);
  }
  return {};
}

std::vector<RunDiagnostic> initialize(const Model& model, RunData& data, Tolerance tolerance) {
  const InitializationSystem system(model, model.initial_conditions, model.fallback_states, data.values);
  return initialize(system, data, tolerance).warnings;
}

Initialization initialize(const InitializationSystem& system, RunData& data, Tolerance tolerance) {
  const Model& model = system.model();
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
    result.has_defaults = initializer.has_defaults();
    result.has_iterated = initializer.has_iterated();
    return result;
  };
  const auto order_by_rank = [&] {
    std::vector<Index> order = independent_conditions_first(model, data);
    for (Index& condition : order) condition += system.first_condition();
    return order;
  };
  Attempt best = attempt(as_written);
  std::vector<double> best_values = data.values;
  const auto try_order = [&](const std::vector<Index>& order, bool wins_ties) {
    if (order.empty() || order == as_written) return;
    data.values = guesses;
    Attempt other = attempt(order);
    if (wins_ties ? other.flaw() > best.flaw() : other.flaw() >= best.flaw()) return;
    best = std::move(other);
    best_values = data.values;
  };
  if (best.had_a_choice && best.flaw() != Attempt::Flaw::nothing) {
    // The incidence cannot tell which of the conditions really determine the start, so other orders are tried.
    try_order(order_by_rank(), false);
    std::vector<Index> reversed = as_written;
    std::reverse(reversed.begin(), reversed.begin() + std::ssize(model.initial_conditions));
    if (best.flaw() != Attempt::Flaw::nothing) try_order(reversed, false);
  } else if (best.has_defaults && !model.groups.empty()) {
    // Nor can the incidence tell that a joint starts at its dead point, where its angle and speed do not determine the
    // others.
    data.values = guesses;
    system.spread_guesses(data.values, data.partials);
    try_order(order_by_rank(), true);
  }
  data.values = best_values;
  if (best.failure) throw RunFailure{*best.failure};
  return {std::move(best.warnings), best.has_iterated};
}

}  // namespace couplet::runtime
