#include "compiler/build/routines/loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "compiler/build/routines/iteration.h"
#include "compiler/build/routines/root_step.h"
#include "compiler/build/routines/value_parts.h"

namespace couplet::build {
namespace {

using runtime::Routine;

class LoopBuilder {
 public:
  LoopBuilder(ModelBuilder& builder, const Loop& loop)
      : builder_(builder),
        algebra_(builder.algebra),
        graph_(builder.model.graph),
        loop_(loop),
        starts_(loop.variables.begin(), loop.variables.end()),
        is_carried_(starts_.size()),
        arrays_(starts_),
        is_stored_(arrays_.entries().size()) {}

  bool run() {
    while (!evaluate_pass()) open_.reset();
    checks_ = {{fmt::format("this loop in `{}` does not end", loop_.function), loop_.origin}};
    results_ = {open_->status(pass_.go_on, checks_)};
    auto update = updates_.begin();
    replace_carried(loop_.variables, [&](const Value& number) {
      results_.push_back((update++)->next = open_->simplified(expr(number)));
      return number;
    });
    const ExprId head = open_->simplified(pass_.head);
    const Iteration iteration(builder_.model, *open_, updates_, open_->simplified(pass_.go_on), head);
    std::optional<Iteration::Search> search = iteration.search();
    const bool seems_to_converge = iteration.converges(search);
    if (!seems_to_converge) search.reset();
    has_tolerance_ = seems_to_converge && !iteration.convergence_tests().empty();
    if (loop_.only_if_it_converges && !(loop_.needs_tolerance ? has_tolerance_ : seems_to_converge)) return false;
    Routine routine{.kind = Routine::Kind::loop,
                    .name = std::string(loop_.function),
                    .converges = seems_to_converge || iteration.may_converge(),
                    .is_search = search.has_value()};
    if (routine.converges) allow_further_passes(routine, iteration, search, head);
    call(routine, iteration);
    return true;
  }

 private:
  ExprId expr(const Value& number) { return algebra_.signed_expr(algebra_.as_number(number)); }

  void allow_further_passes(Routine& routine, const Iteration& iteration,
                            const std::optional<Iteration::Search>& search, ExprId head) {
    for (std::uint32_t k = 0; k < updates_.size(); ++k) {
      if (iteration.is_iterate(updates_[k].input)) routine.iterates.push_back(1 + k);
    }
    const std::vector<Iteration::ConvergenceTest> tests = iteration.possible_tests();
    ForcedPasses forced(graph_, *open_, tests);
    if (search || iteration.carries_its_test())
      forced.force_head(head, has_tolerance_ || !search ? ExprGraph::one : iteration.is_narrow(*search));
    if (search) results_for_derivatives_ = with_root_steps(graph_, *open_, *search, updates_, results_[0], forced);
    for (ExprId& result : results_) result = forced(result);
  }

  /// Gives the variables and the arrays that change new numbers, always in the same order.
  void replace_carried(std::span<const Value> from, const std::function<Value(const Value&)>& replace) {
    for (std::size_t k = 0; k < from.size(); ++k) {
      loop_.variables[k] = is_carried_[k] ? map_numbers(builder_, from[k], loop_.origin.span, replace) : from[k];
      if (is_carried_[k]) freeze(loop_.variables[k]);
    }
    for (std::size_t k = 0; k < is_stored_.size(); ++k) {
      if (!is_stored_[k]) continue;
      for (Value& element : arrays_.entries()[k].array->elements)
        element = map_numbers(builder_, element, loop_.origin.span, replace);
    }
  }

  /// Returns whether the pass has changed only what was expected to change.
  bool evaluate_pass() {
    arrays_.restore_elements();
    open_.emplace(builder_);
    updates_.clear();
    replace_carried(starts_, [&](const Value& number) {
      const Value input = open_->add_input(number);
      updates_.push_back({input.expr, expr(number), input.expr});
      return input;
    });
    const auto frozen_count = [&] {
      return std::ranges::count_if(arrays_.entries(), [](const auto& entry) { return entry.array->is_frozen; });
    };
    const auto frozen_before = frozen_count();
    pass_ = loop_.pass();
    bool is_expected = true;
    for (std::size_t k = 0; k < starts_.size(); ++k) is_expected &= check_variable(k);
    for (std::size_t k = 0; k < is_stored_.size(); ++k) {
      const ArraySnapshot::Entry& entry = arrays_.entries()[k];
      if (is_stored_[k] || std::ranges::equal(entry.elements, entry.array->elements, are_identical)) continue;
      is_stored_[k] = true;
      is_expected = false;
    }
    return is_expected && frozen_count() == frozen_before;
  }

  // A name that is given other arrays is carried by value. That is right only if no element of them is assigned.
  bool check_variable(std::size_t k) {
    Value& start = starts_[k];
    const Value& end = loop_.variables[k];
    if (!is_carried_[k] && are_identical(start, end)) return true;
    bool is_expected = is_carried_[k];
    is_carried_[k] = true;
    if (start.kind == Kind::absent) {
      start = map_numbers(builder_, end, loop_.origin.span, [&](const Value& number) {
        return algebra_.like(number, enum_of(number) != nullptr ? ExprGraph::one : ExprGraph::zero);
      });
    }
    if (!are_alike(start, end)) {
      builder_.report.fail(
          "not-structural", loop_.origin.span,
          fmt::format("only numbers can change in a loop whose length depends on the run, but {} is {} "
                      "before a pass and {} after it",
                      loop_.name_of(k), describe(start), describe(end)));
    }
    freeze(start);
    freeze(end);
    const std::vector<Value> ends = numbers_in(end);
    auto next = ends.begin();
    start = map_numbers(builder_, start, loop_.origin.span, [&](Value number) {
      if ((next++)->kind == Kind::number && number.kind == Kind::boolean) {
        number.kind = Kind::number;
        is_expected = false;
      }
      return number;
    });
    return is_expected;
  }

  void call(Routine& routine, const Iteration& iteration) {
    std::vector<ExprId> captured;
    open_->capture(results_, captured);
    open_->capture(results_for_derivatives_, captured);
    std::vector<ExprId> arguments;
    routine.carried = {Routine::none};
    for (const Iteration::Update& update : updates_) {
      routine.carried.push_back(Routine::first_argument + arguments.size());
      arguments.push_back(update.start);
    }
    arguments.insert(arguments.end(), captured.begin(), captured.end());
    if (!results_for_derivatives_.empty()) {
      Routine twin = routine;
      twin.is_search = false;
      open_->record(twin, results_for_derivatives_, captured, loop_.origin.span);
      routine.for_derivatives.push_back(std::move(twin));
    }
    open_->record(routine, results_, captured, loop_.origin.span);
    const ExprId table = graph_.table_for(routine);
    open_.reset();
    arrays_.restore_elements();
    RoutineCall call(builder_, table, arguments, checks_);
    using enum RoutineCall::Result;
    std::size_t place = 0;
    replace_carried(starts_, [&](const Value& number) {
      const Iteration::Update& update = updates_[place++];
      if (update.next == update.input) return number;
      if (!iteration.is_whole(update.input)) return call.result(place - 1, number, piecewise);
      return call.result(place - 1, number, has_tolerance_ ? count : whole);
    });
  }

  ModelBuilder& builder_;
  Algebra& algebra_;
  ExprGraph& graph_;
  const Loop& loop_;
  std::vector<Value> starts_;
  std::vector<bool> is_carried_;  // for each variable, whether a pass gives it another value
  ArraySnapshot arrays_;
  std::vector<bool> is_stored_;  // for each of those arrays, whether a pass assigns elements
  std::optional<OpenRoutine> open_;
  std::vector<Iteration::Update> updates_;
  Loop::Pass pass_{};
  bool has_tolerance_ = false;  // its text shows that it iterates to one
  std::vector<ExprId> results_;
  std::vector<ExprId> results_for_derivatives_;
  std::vector<Check> checks_;
};

}  // namespace

bool call_loop(ModelBuilder& builder, const Loop& loop) { return LoopBuilder(builder, loop).run(); }

}  // namespace couplet::build
