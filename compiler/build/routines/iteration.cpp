#include "compiler/build/routines/iteration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_set>

#include "compiler/symbolic/evaluate.h"

namespace couplet::build {
namespace {

/// A larger threshold leaves jumps that the promise of accuracy could notice, so those get events.
constexpr double largest_tolerance = 1e-3;
/// Stricter, for a threshold or a bracket of which only the run knows the size: the text does not say that it is meant
/// as a tolerance, and a model may be about its steps.
constexpr double tiny_threshold = 1e-5;
/// How many levels of a term are searched. Tests of convergence are shallower than this.
constexpr int most_depth = 8;

/// Whether every node passes `test`, which also adds the operands that are to be tested in turn.
template <class Test>
bool all_reached(std::vector<ExprId> pending, Test test) {
  std::unordered_set<ExprId> seen;
  while (!pending.empty()) {
    const ExprId id = pending.back();
    pending.pop_back();
    if (seen.insert(id).second && !test(id, pending)) return false;
  }
  return true;
}

bool is_integer(double number) { return number == std::floor(number); }

bool keeps_whole(const FlatModel& model, const Node& node, std::vector<ExprId>& pending) {
  switch (node.op) {
    case Op::constant: return is_integer(node.number());
    case Op::parameter: return model.parameters[node.parameter()].type != ValueType::real;
    case Op::variable: return model.variables[node.derivative().variable].type != ValueType::real;
    case Op::lookup: return std::ranges::all_of(model.graph.entries(node.fields[1]), is_integer);
    case Op::select: pending.insert(pending.end(), {node.fields[1], node.fields[2]}); return true;
    case Op::negate:
    case Op::no_event:
    case Op::abs:
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::min:
    case Op::max: pending.insert(pending.end(), node.operands().begin(), node.operands().end()); return true;
    default: return is_piecewise_constant(node.op) && node.op != Op::discrete;
  }
}

/// That the pass is forced and `excess` is at most 0. In other passes the comparison is constant, and so no part of the
/// path.
ExprId holds_if_forced(ExprGraph& graph, const OpenRoutine& routine, ExprId excess) {
  return graph.apply(Op::less_equal, graph.select(routine.forced(), excess, ExprGraph::one), ExprGraph::zero);
}

/// What stands in sums of inputs with constant shares, in geometric means, and in choices between such.
struct Means {
  /// In an iteration that tests its convergence any formula will do.
  bool is_any_formula = false;
  std::vector<ExprId> conditions;
  bool shrinks = false;

  bool admit(const ExprGraph& graph, ExprId id, std::vector<ExprId>& pending) {
    const Node node = graph[id];
    const auto [a, b, c] = node.fields;
    if (node.op == Op::select) {
      conditions.push_back(a);
      pending.insert(pending.end(), {b, c});
      return true;
    }
    if (node.op == Op::call) return runtime::is_self(graph.entries(b));
    if (id == ExprGraph::zero || (is_any_formula && node.is_parameter_expression())) return true;
    if (node.op == Op::sqrt && graph[a].op == Op::multiply) {
      pending.insert(pending.end(), {graph[a].fields[0], graph[a].fields[1]});
      shrinks = true;
      return true;
    }
    const bool is_product = node.op == Op::multiply && graph.is_constant(a) && std::abs(graph[a].number()) < 1;
    if (is_product || (node.op == Op::divide && graph.is_constant(b) && std::abs(graph[b].number()) > 1)) {
      pending.push_back(is_product ? b : a);
      shrinks = true;
      return true;
    }
    pending.insert(pending.end(), node.operands().begin(), node.operands().end());
    if (is_any_formula) return arity(node.op) > 0 && !is_piecewise_constant(node.op);
    return node.op == Op::negate || node.op == Op::add || node.op == Op::subtract;
  }
};

}  // namespace

bool is_whole(const FlatModel& model, ExprId expression) {
  return all_reached({expression}, [&](ExprId id, std::vector<ExprId>& pending) {
    return keeps_whole(model, model.graph[id], pending);
  });
}

/// The largest set of inputs for whose updates `holds(update, set)`.
template <class Holds>
Iteration::Ids Iteration::inputs_that_stay(Holds holds) const {
  Ids inputs;
  for (const Update& update : updates_) inputs.insert(update.input);
  for (std::size_t before = 0; std::exchange(before, inputs.size()) != inputs.size();) {
    for (const Update& update : updates_) {
      if (inputs.contains(update.input) && !holds(update, inputs)) inputs.erase(update.input);
    }
  }
  return inputs;
}

Iteration::Iteration(FlatModel& model, OpenRoutine& routine, std::span<const Update> updates, ExprId go_on, ExprId head)
    : model_(model), graph_(model.graph), routine_(routine), updates_(updates), go_on_(go_on), head_(head) {
  whole_ = inputs_that_stay([&](const Update& update, const Ids& whole) {
    return all_reached({update.start, update.next}, [&](ExprId id, std::vector<ExprId>& pending) {
      return whole.contains(id) || keeps_whole(model, graph_[id], pending);
    });
  });
  for (const Update& update : updates) {
    if (!whole_.contains(update.input) && !marches(update)) real_.insert(update.input);
  }
  for (const ExprId comparison : comparisons_in({&go_on, 1})) examine_exit(comparison);
}

bool Iteration::reads(ExprId expression, const Ids& inputs) const {
  return !all_reached({expression}, [&](ExprId id, std::vector<ExprId>& pending) {
    const Node node = graph_[id];
    if (routine_.is_inner(id)) pending.insert(pending.end(), node.operands().begin(), node.operands().end());
    return !inputs.contains(id);
  });
}

Iteration::Ids Iteration::inputs_that_follow(Ids sources) const {
  for (std::size_t before = 0; std::exchange(before, sources.size()) != sources.size();) {
    for (const Update& update : updates_) {
      if (!sources.contains(update.input) && reads(update.next, sources)) sources.insert(update.input);
    }
  }
  return sources;
}

std::vector<ExprId> Iteration::nexts_of(ExprId input) const {
  std::vector<ExprId> nexts;
  for (const Update& update : updates_) {
    if (update.input == input) nexts.push_back(update.next);
  }
  return nexts;
}

bool Iteration::carries_its_test() const {
  const auto is_test = [&](ExprId id) { return std::ranges::count(tests_, id, &ConvergenceTest::comparison) > 0; };
  return !all_reached({head_}, [&](ExprId id, std::vector<ExprId>& pending) {
    const Node node = graph_[id];
    if (routine_.is_inner(id) && !is_comparison(node.op))
      pending.insert(pending.end(), node.operands().begin(), node.operands().end());
    return node.op != Op::local || std::ranges::none_of(comparisons_in({&id, 1}), is_test);
  });
}

/// Follows Booleans, also from one pass to the next.
Iteration::Ids Iteration::comparisons_in(std::span<const ExprId> conditions) const {
  Ids found;
  all_reached({conditions.begin(), conditions.end()}, [&](ExprId id, std::vector<ExprId>& pending) {
    const Node node = graph_[id];
    if (!routine_.is_inner(id)) return true;
    if (is_comparison(node.op)) found.insert(id);
    if (node.op == Op::local) std::ranges::copy(nexts_of(id), std::back_inserter(pending));
    if (node.op == Op::select || node.op == Op::logical_not || node.op == Op::logical_and || node.op == Op::logical_or)
      pending.insert(pending.end(), node.operands().begin(), node.operands().end());
    return true;
  });
  return found;
}

ExprId Iteration::bare(ExprId id) const { return graph_[id].op == Op::no_event ? graph_[id].fields[0] : id; }

/// NaN if it is not known yet.
double Iteration::parameter_value(ExprId id, int depth) const {
  if (id == no_id<ExprId> || depth == 0) return std::nan("");
  const Node node = graph_[id];
  if (node.op == Op::parameter) return parameter_value(model_.parameters[node.parameter()].binding, depth - 1);
  if (!node.is_parameter_expression() || node.op == Op::call) return std::nan("");
  std::array<double, 3> operands{};
  for (std::size_t k = 0; k < arity(node.op); ++k) operands[k] = parameter_value(node.fields[k], depth - 1);
  return compute(graph_, node, operands);
}

bool Iteration::is_tolerance(ExprId id, int depth) const {
  const Node node = graph_[id];
  if (const double value = parameter_value(id, most_depth); !std::isnan(value))
    return value > 0 && value <= largest_tolerance;
  const auto is_one = [&](std::size_t k) { return depth > 0 && is_tolerance(node.fields[k], depth - 1); };
  const auto is_zero = [&](std::size_t k) { return parameter_value(node.fields[k], most_depth) == 0; };
  switch (node.op) {
    case Op::multiply: return is_one(0) || is_one(1);
    case Op::divide: return is_one(0);
    case Op::add:
    case Op::max: return is_one(0) ? is_one(1) || is_zero(1) : is_zero(0) && is_one(1);
    default: return false;
  }
}

bool Iteration::is_magnitude(ExprId id, int depth) const {
  const Node node = graph_[id];
  const auto [a, b, c] = node.fields;
  const auto is_one = [&](ExprId part) { return depth > 0 && is_magnitude(part, depth - 1); };
  switch (node.op) {
    case Op::abs:
    case Op::sqrt:
    case Op::hypot: return reads(id, real_);
    case Op::power: return graph_.is_constant(b) && graph_[b].number() == 2 && reads(a, real_);
    case Op::subtract:
      return reads(a, real_) && (reads(b, real_) || (b == ExprGraph::one && graph_[a].op == Op::divide));
    case Op::multiply: return a == b ? reads(a, real_) : is_one(a) || is_one(b);
    case Op::divide: return is_one(a);
    case Op::add:
    case Op::max: return is_one(b) || is_one(a);
    case Op::select: return is_one(b) || is_one(c);
    case Op::local: return std::ranges::any_of(nexts_of(id), is_one);
    default: return false;
  }
}

/// Whether some way through a pass gives the input that value.
bool Iteration::becomes(ExprId input, ExprId value) const {
  return real_.contains(input) && !all_reached(nexts_of(input), [&](ExprId id, std::vector<ExprId>& pending) {
           if (graph_[id].op == Op::select) pending.insert(pending.end(), {graph_[id].fields[1], graph_[id].fields[2]});
           return id != value;
         });
}

Iteration::Ids Iteration::sources_of(std::vector<ExprId> roots, const std::function<bool(ExprId)>& is_closed) const {
  Ids found;
  all_reached(std::move(roots), [&](ExprId id, std::vector<ExprId>& pending) {
    const Node node = graph_[id];
    if (is_closed && is_closed(id)) return true;
    found.insert(id);
    if (node.op == Op::local) std::ranges::copy(nexts_of(id), std::back_inserter(pending));
    pending.insert(pending.end(), node.operands().begin(), node.operands().end());
    return true;
  });
  return found;
}

/// Whether each pass that changes it adds the same amount. It then counts, and converges to nothing.
bool Iteration::marches(const Update& update) const {
  return update.next != update.input && all_reached({update.next}, [&](ExprId id, std::vector<ExprId>& pending) {
           const Node node = graph_[id];
           const auto [a, b, c] = node.fields;
           if (node.op == Op::select) pending.insert(pending.end(), {b, c});
           if (node.op != Op::add && node.op != Op::subtract) return node.op == Op::select || id == update.input;
           return (a == update.input && !routine_.is_inner(b)) ||
                  (node.op == Op::add && b == update.input && !routine_.is_inner(a));
         });
}

/// Whether a pass computes it from its own last value, and does not just keep or replace that.
bool Iteration::accumulates(ExprId input) const {
  return !all_reached(nexts_of(input), [&](ExprId id, std::vector<ExprId>& pending) {
    const Node node = graph_[id];
    if (node.op == Op::select) pending.insert(pending.end(), {node.fields[1], node.fields[2]});
    return node.op == Op::select || id == input || !reads(id, {input});
  });
}

/// An error that measures against a variable can only shrink if the passes follow that variable. Otherwise the loop
/// looks for a match, and its result jumps when it finds one.
bool Iteration::can_approach(ExprId error) const {
  const Ids exits = comparisons_in({&go_on_, 1});
  const auto is_exit = [&](ExprId id) { return exits.contains(id) && only_ends_it(id); };
  const auto is_carried = [&](ExprId id) { return graph_[id].op == Op::local && !nexts_of(id).empty(); };
  std::vector<ExprId> iterates;
  for (const ExprId id : sources_of({error}, is_exit)) {
    if (is_carried(id)) iterates.push_back(id);
  }
  const Ids followed = sources_of(std::move(iterates), is_exit);
  return std::ranges::all_of(sources_of({error}, is_carried), [&](ExprId id) {
    const Node node = graph_[id];
    return arity(node.op) > 0 || node.is_parameter_expression() || routine_.is_inner(id) || followed.contains(id);
  });
}

/// Whether a pass has a comparison or a rounding that neither ends the iteration nor steers what it reads itself.
bool Iteration::has_side_comparison(const std::optional<Search>& search, bool must_read_iterate) const {
  std::vector<ExprId> iteration{go_on_};
  if (search) iteration.insert(iteration.end(), search->bracket.begin(), search->bracket.end());
  const Ids inside = sources_of(std::move(iteration));
  std::vector<ExprId> nexts(updates_.size());
  std::ranges::transform(updates_, nexts.begin(), &Update::next);
  return std::ranges::any_of(sources_of(std::move(nexts)), [&](ExprId id) {
    const Node node = graph_[id];
    if (!is_crossing(node.op) || inside.contains(id) || !routine_.is_inner(id)) return false;
    if (!reads(id, real_)) return !must_read_iterate;
    return !sources_of({node.operands().begin(), node.operands().end()}).contains(id);
  });
}

bool Iteration::converges(const std::optional<Search>& search) const {
  return (search || !tests_.empty()) && !has_side_comparison(search, true);
}

bool Iteration::may_converge() const { return !possible_tests().empty() && !has_side_comparison(std::nullopt, false); }

std::vector<Iteration::ConvergenceTest> Iteration::possible_tests() const {
  std::set<std::pair<ExprId, bool>> parts;  // of the condition to go on, each with the outcome that favours it
  for (std::vector<std::pair<ExprId, bool>> pending{{go_on_, true}}; !pending.empty();) {
    const auto [id, outcome] = pending.back();
    pending.pop_back();
    const Node node = graph_[id];
    const bool is_logical = node.op == Op::logical_not || node.op == Op::logical_and || node.op == Op::logical_or;
    if (!parts.emplace(id, outcome).second || !is_logical) continue;
    for (const ExprId operand : node.operands()) pending.emplace_back(operand, outcome != (node.op == Op::logical_not));
  }
  std::vector<ConvergenceTest> all = tests_;
  for (const auto& [id, outcome] : parts) {
    const Node node = graph_[id];
    if (!is_comparison(node.op) || parts.contains({id, !outcome}) ||
        std::ranges::count(tests_, id, &ConvergenceTest::comparison) > 0) {
      continue;
    }
    if (node.op == Op::equal ? !outcome && reads(id, real_) : reads(node.fields[outcome ? 1 : 0], real_))
      all.push_back({id, !outcome, false});
  }
  return all;
}

ExprId Iteration::is_narrow(const Search& search) const {
  Rewriter in_a_pass(graph_);
  const auto widen = [&](ExprId& size, ExprId length) {
    size = graph_.apply(Op::max, size, graph_.apply(Op::abs, length));
  };
  ExprId move = ExprGraph::zero;
  ExprId size = ExprGraph::zero;
  ExprId first_size = ExprGraph::zero;
  for (const auto [input, start, next] : updates_) {
    if (std::ranges::count(search.bracket, input) == 0) continue;
    const ExprId after = in_a_pass.rewrite(next, [&](ExprId id, const Node& node) {
      return id == head_ ? ExprGraph::one : node.op == Op::local || !routine_.is_inner(id) ? id : no_id<ExprId>;
    });
    widen(move, graph_.subtract(after, input));
    widen(size, input);
    widen(first_size, start);
  }
  // A root may pass through 0, so its own size cannot be the only scale.
  widen(size, graph_.apply(Op::min, first_size, ExprGraph::one));
  return holds_if_forced(graph_, routine_,
                         graph_.subtract(move, graph_.multiply(graph_.constant(tiny_threshold), size)));
}

void Iteration::examine_exit(ExprId comparison) {
  const Node node = graph_[comparison];
  const ExprId left = bare(node.fields[0]);
  const ExprId right = bare(node.fields[1]);
  if (node.op == Op::equal) {
    const bool both_move = reads(left, real_) && reads(right, real_);
    if (both_move && (becomes(left, right) || becomes(right, left))) tests_.push_back({comparison, true});
  } else if (is_tolerance(right, most_depth) && is_magnitude(left, most_depth) && can_approach(left)) {
    tests_.push_back({comparison, true});
  } else if (is_tolerance(left, most_depth) && is_magnitude(right, most_depth) && can_approach(right)) {
    tests_.push_back({comparison, false});
  }
}

/// Whether there is no further pass after one of its two outcomes.
bool Iteration::only_ends_it(ExprId comparison) const {
  return std::ranges::any_of(std::array{ExprGraph::zero, ExprGraph::one}, [&](ExprId outcome) {
    return Rewriter(graph_).rewrite(go_on_, [&](ExprId id, const Node& node) {
      return id == comparison ? outcome : is_comparison(node.op) || arity(node.op) == 0 ? id : no_id<ExprId>;
    }) == ExprGraph::zero;
  });
}

std::optional<Iteration::Search> Iteration::search(std::span<const ExprId> results) const {
  // Passes each input that the values are made of to `visit`.
  const auto are_means = [&](std::vector<ExprId> values, const Ids& inputs, Means& means, auto visit) {
    return all_reached(std::move(values), [&](ExprId id, std::vector<ExprId>& pending) {
      if (inputs.contains(id)) visit(id);
      return inputs.contains(id) || means.admit(graph_, id, pending);
    });
  };
  const auto ignore = [](ExprId) {};
  Means trial{!tests_.empty()};
  const Ids bracket = inputs_that_stay([&](const Update& update, const Ids& inputs) {
    return real_.contains(update.input) && are_means({update.next}, inputs, trial, ignore);
  });
  if (bracket.size() < 2 || !are_means({results.begin(), results.end()}, bracket, trial, ignore)) return std::nullopt;
  Means means{!tests_.empty(), {go_on_}};
  Ids points;
  for (const ExprId input : bracket) {
    are_means(nexts_of(input), bracket, means, [&](ExprId other) {
      if (other != input) points.insert(input);
    });
  }
  if (!means.shrinks && tests_.empty()) return std::nullopt;
  Search found{{bracket.begin(), bracket.end()}, {points.begin(), points.end()}};
  const Ids followers = inputs_that_follow(points);
  const Ids in_head = comparisons_in({&head_, 1});
  for (const ExprId comparison : comparisons_in(means.conditions)) {
    if (in_head.contains(comparison) || std::ranges::count(tests_, comparison, &ConvergenceTest::comparison) > 0)
      continue;
    if (reads(comparison, followers) && !only_ends_it(comparison)) found.choices.push_back(comparison);
  }
  if (found.choices.empty()) return std::nullopt;
  // A bracket that is only narrowed to a width above any tolerance leaves steps.
  const auto ends_at_width = [&](ExprId id) {
    const auto [a, b, c] = graph_[id].fields;
    return reads(id, bracket) && (parameter_value(bare(a), most_depth) > largest_tolerance ||
                                  parameter_value(bare(b), most_depth) > largest_tolerance);
  };
  if (tests_.empty() && std::ranges::any_of(in_head, ends_at_width)) return std::nullopt;
  const Ids compared = sources_of(found.choices);
  found.finds_root =
      std::ranges::none_of(found.points, [&](ExprId point) { return !compared.contains(point) && accumulates(point); });
  return found;
}

// The loop goes on while `error` is above `threshold`. Either the threshold is tiny and the error within it, or the two
// are nearly equal, as the last two iterates may be.
ExprId ForcedPasses::is_forced(const Iteration::ConvergenceTest& test) {
  if (test.is_sure) return routine_.forced();
  const Node node = graph_[test.comparison];
  const ExprId error = node.fields[test.holds_when_converged ? 0 : 1];
  const ExprId threshold = node.fields[test.holds_when_converged ? 1 : 0];
  const ExprId tiny = graph_.constant(tiny_threshold);
  const auto size = [&](ExprId id) { return graph_.apply(Op::abs, id); };
  const ExprId outside =
      graph_.apply(Op::max, graph_.subtract(size(error), threshold), graph_.subtract(threshold, tiny));
  const ExprId apart = graph_.subtract(size(graph_.subtract(error, threshold)), graph_.multiply(tiny, size(threshold)));
  return holds_if_forced(graph_, routine_, graph_.apply(Op::min, outside, apart));
}

ExprId ForcedPasses::operator()(ExprId expression) {
  return rewriter_.rewrite(expression, [&](ExprId id, const Node& node) {
    if (!routine_.is_inner(id)) return id;
    if (id == head_) return graph_.select(routine_.forced(), head_condition_, id);
    const auto test = std::ranges::find(tests_, id, &Iteration::ConvergenceTest::comparison);
    if (test == tests_.end()) return node.op == Op::local ? id : no_id<ExprId>;
    return graph_.select(is_forced(*test), test->holds_when_converged ? ExprGraph::zero : ExprGraph::one, id);
  });
}

}  // namespace couplet::build
