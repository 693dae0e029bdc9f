#include "compiler/build/routines/root_step.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/symbolic/differentiate.h"

namespace couplet::build {
namespace {

/// A step may be this many times as long as a pass would move the bracket. Where rounding has closed that, it may be
/// this share of the first bracket.
constexpr double most_moves = 4;
constexpr double noise_share = 1e-7;

/// Finds the shortest step of Newton's method on anything that the choices compare.
class StepFinder {
 public:
  StepFinder(ExprGraph& graph, OpenRoutine& routine, std::span<const ExprId> points)
      : graph_(graph), routine_(routine) {
    for (const ExprId point : points) slopes_.set(point, ExprGraph::one);
  }

  /// Looks at each comparison in a condition, since the outermost may have no slope, as in `sign(f(x)) == s`.
  void add(ExprId condition) {
    for (std::vector<ExprId> pending{condition}; !pending.empty();) {
      const ExprId id = pending.back();
      pending.pop_back();
      if (!routine_.is_inner(id) || !seen_.insert(id).second) continue;
      const Node node = graph_[id];
      if (is_comparison(node.op)) add_difference(graph_.subtract(bare(node.fields[0]), bare(node.fields[1])));
      pending.insert(pending.end(), node.operands().begin(), node.operands().end());
    }
  }

  [[nodiscard]] ExprId step() const { return is_open_ ? no_id<ExprId> : step_; }

 private:
  [[nodiscard]] ExprId bare(ExprId id) const { return graph_[id].op == Op::no_event ? graph_[id].fields[0] : id; }

  // `f(low) * f(middle)` has a double root, and each factor a simple one.
  void add_difference(ExprId difference) {
    const Node node = graph_[difference];
    if (slope_of(difference) == ExprGraph::zero) return;
    if (node.op == Op::negate || node.op == Op::multiply) {
      for (const ExprId factor : node.operands()) add_difference(factor);
      return;
    }
    const ExprId own = graph_.negate(graph_.divide(difference, slope_of(difference)));
    if (step_ == no_id<ExprId>) step_ = graph_.constant(HUGE_VAL);
    const ExprId length = graph_.apply(Op::abs, own);
    step_ = graph_.select(graph_.apply(Op::less, length, graph_.apply(Op::abs, step_)), own, step_);
  }

  /// The derivative for a shift of all points.
  ExprId slope_of(ExprId expression) {
    const auto is_done = [&](ExprId id) {
      const Op op = graph_[id].op;
      return slopes_.contains(id) || arity(op) == 0 || is_piecewise_constant(op) || !routine_.is_inner(id);
    };
    visit_operands_first(graph_, expression, stack_, is_done, [&](ExprId id) {
      const Node node = graph_[id];
      std::array<ExprId, 3> slopes{};
      for (std::size_t k = 0; k < arity(node.op); ++k) slopes[k] = slopes_[node.fields[k]];
      is_open_ |= node.op == Op::call &&
                  (runtime::is_self(graph_.entries(node.fields[1])) || calls_outer_function(routine_of(graph_, node)));
      slopes_.set(id, is_open_ ? ExprGraph::zero : chain_rule(graph_, id, slopes));
    });
    return slopes_[expression];
  }

  ExprGraph& graph_;
  OpenRoutine& routine_;
  NodeMap<ExprId> slopes_;
  std::set<ExprId> seen_;
  std::vector<ExprId> stack_;
  ExprId step_ = no_id<ExprId>;
  bool is_open_ = false;  // it calls the function around it, which has no derivative yet
};

}  // namespace

std::vector<ExprId> with_root_steps(ExprGraph& graph, OpenRoutine& routine, const Iteration::Search& search,
                                    std::span<const Iteration::Update> updates, ExprId status, ForcedPasses& forced) {
  if (!search.finds_root) return {};
  StepFinder finder(graph, routine, search.points);
  for (const ExprId choice : search.choices) finder.add(forced(choice));
  const ExprId step = finder.step();
  if (step == no_id<ExprId>) return {};

  ExprId longest = ExprGraph::zero;
  const auto allow = [&](double factor, ExprId length) {
    const ExprId size = graph.apply(Op::abs, length);
    longest = graph.add(longest, graph.multiply(graph.constant(factor), size));
  };
  for (const auto [input, start, next] : updates) {
    if (std::ranges::count(search.bracket, input) == 0) continue;
    allow(most_moves, graph.subtract(forced(next), input));
    allow(noise_share, start);
  }
  const ExprId is_wanted = graph.apply(Op::equal, routine.forced(), graph.constant(runtime::Routine::root_pass));
  const ExprId length = graph.select(is_wanted, graph.apply(Op::abs, step), graph.constant(HUGE_VAL));
  const ExprId takes_step = graph.apply(Op::less_equal, length, longest);
  std::vector<ExprId> results{graph.select(takes_step, ExprGraph::one, forced(status))};
  for (const auto [input, start, next] : updates) {
    const bool is_point = std::ranges::count(search.points, input) > 0;
    results.push_back(graph.select(takes_step, is_point ? graph.add(input, step) : input, forced(next)));
  }
  return results;
}

}  // namespace couplet::build
