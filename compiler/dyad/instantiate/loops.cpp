// The part of `Executor` that unrolls loops, or decides that they become routines.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/build/routines/loop.h"
#include "compiler/build/routines/open_routine.h"
#include "compiler/build/routines/ranges.h"
#include "compiler/dyad/instantiate/executor.h"
#include "compiler/dyad/syntax/walk.h"

namespace couplet::dyad {
namespace {

/// A `while` whose own condition stays true, but that a run may leave, is not unrolled further than this if it can be a
/// routine. If it cannot and has a `break`, it is taken for endless after `most_open_passes`.
constexpr std::size_t passes_before_routine = 64;
constexpr std::size_t most_open_passes = 1000;

/// What a loop's body has, as far as its text shows.
class BodySurvey final : public syntax::Walker {
 public:
  BodySurvey(syntax::List<syntax::Statement> body, const Local* index) : index_(index) { walk(body); }

  bool has_choice = false;
  bool has_exit = false;
  bool reads_time = false;
  /// In a routine, a subscript by a counter chooses among all elements. An inner loop would multiply that work.
  [[nodiscard]] bool may_be_costly() const {
    return has_loop_ && has_subscript_ && (index_ == nullptr || reads_index_);
  }

 private:
  void visit_statement(const syntax::Statement& statement) override {
    has_choice |= statement.as<syntax::IfStatement>() != nullptr;
    has_exit |= statement.as<syntax::Jump>() != nullptr || statement.as<syntax::Return>() != nullptr;
    has_loop_ |= statement.as<syntax::ForStatement>() != nullptr || statement.as<syntax::WhileStatement>() != nullptr;
  }
  void visit_expr(const syntax::Expr& expr) override { has_choice |= expr.as<syntax::Conditional>() != nullptr; }
  void visit_reference(const syntax::Reference& reference) override {
    const auto& [name, subscripts] = reference.parts[0];
    has_choice |= name.text == "ifelse";
    reads_time |= name.text == "time";
    has_subscript_ |= !subscripts.empty();
    reads_index_ |= index_ != nullptr && name.symbol == index_->symbol;
  }

  const Local* index_;
  bool has_loop_ = false;
  bool has_subscript_ = false;
  bool reads_index_ = false;
};

/// Of an array it looks only at the ends.
bool seems_constant(const Value& value) {
  switch (value.kind) {
    case Kind::array:
    case Kind::tuple: {
      const std::span<const Value> elements = value.array->elements;
      return elements.empty() || (seems_constant(elements.front()) && seems_constant(elements.back()));
    }
    case Kind::record: return std::ranges::all_of(value.record->fields, seems_constant, &Record::Field::value);
    case Kind::instance: return false;
    default: return value.expr == no_id<ExprId>;
  }
}

}  // namespace

void Evaluator::Executor::pass_through(syntax::List<syntax::Statement> body, SourceSpan span) {
  execute(body);
  join(loop_->continued, loop_->continued.reach, span);
  loop_->continued = {};
}

void Evaluator::Executor::run_loop(SourceSpan span, const std::function<void()>& passes) {
  const ExprId reach_before = reach_;
  const build::Guard* const guard_before = algebra_.guard;
  const std::size_t results_before = results_.size();
  OpenLoop loop;
  const Temporarily inside(loop_, &loop);
  passes();
  join(loop.broken, loop.broken.reach, span);
  if (results_.size() > results_before || !is_reached()) return;
  reach_ = reach_before;
  algebra_.guard = guard_before;
}

bool Evaluator::Executor::sees_only_constants() const {
  for (const Local* name = scope_.locals; name != nullptr; name = name->previous) {
    if (!seems_constant(name->value)) return false;
  }
  return true;
}

// Unrolled, each comparison of such a loop would be an event, and its derivative would lag or be 0.
bool Evaluator::Executor::repeat_if_it_converges(const Repetition& loop, syntax::List<syntax::Statement> body,
                                                 bool is_short) {
  std::set<const syntax::Statement*>& unrolled = is_short ? evaluator_.unrolled_if_short_ : evaluator_.unrolled_;
  if (body.empty() || unrolled.contains(body.data())) return false;
  const BodySurvey survey(body, loop.index);
  if ((is_short ? survey.has_exit : survey.has_choice || loop.index == nullptr) && !survey.may_be_costly()) {
    if (!survey.reads_time && sees_only_constants()) return false;
    if (repeat(loop, is_short ? Wanted::if_it_has_a_tolerance : Wanted::if_it_converges)) return true;
  }
  unrolled.insert(body.data());
  return false;
}

void Evaluator::Executor::execute(const syntax::WhileStatement& statement, SourceSpan span) {
  const syntax::Expr& written = *statement.loop.condition;
  const Repetition loop{written.span, [&](const Value&) { return condition_of(written); },
                        [&] { pass_through(statement.loop.body, span); }};
  if (repeat_if_it_converges(loop, statement.loop.body)) return;
  run_loop(span, [&] {
    const std::size_t results_before = results_.size();
    const bool is_literal = written.as<syntax::Boolean>() != nullptr;
    bool has_tried = false;
    for (std::size_t passes = 0; is_reached(); ++passes) {
      const std::size_t checks = evaluator_.build_.model.assertions.size();
      const ExprId condition = condition_of(written);
      if (condition == ExprGraph::zero) return;
      const bool may_break = loop_->broken.reach != ExprGraph::zero;
      const bool may_leave = may_break || results_.size() > results_before;
      if (condition != ExprGraph::one || (passes >= most_open_passes && (is_literal ? may_leave : may_break))) {
        build::drop_checks(evaluator_.build_.model, checks);
        repeat(loop, Wanted::always);
        return;
      }
      const bool is_due = may_leave && (is_literal || passes >= passes_before_routine);
      if (is_due && !std::exchange(has_tried, true) && repeat(loop, Wanted::if_possible)) return;
      if (passes == limits::loop_passes) {
        report_.exceed(written.span, fmt::format("this loop in `{}` makes", function_.name.text), limits::loop_passes,
                       "passes");
      }
      loop.body();
    }
  });
}

void Evaluator::Executor::execute(const syntax::ForStatement& loop, SourceSpan span) {
  // An index is the loop's own, and hides a local of its name only until the loop ends.
  std::vector<Local> hidden;
  for (const syntax::Generator& generator : loop.generators) hidden.push_back(local(generator.index.symbol));
  run_loop(span, [&] { iterate(loop, 0, span); });
  for (const Local& name : hidden) local(name.symbol) = name;
}

Evaluator::Executor::Repetition Evaluator::Executor::counting(const syntax::ForStatement& loop, std::size_t level,
                                                              const Bounds& bounds, SourceSpan span) {
  const SourceSpan written = loop.generators[level].range->span;
  Local* index = &local(loop.generators[level].index.symbol);
  const auto head = [this, bounds, written, index](const Value& passes) {
    index->value = element_of(evaluator_.build_, bounds, passes, written);
    index->is_set = ExprGraph::one;
    return has_element(evaluator_.build_, bounds, passes, written);
  };
  return {written, head, [this, &loop, level, span] { iterate(loop, level + 1, span); }, index, level > 0};
}

void Evaluator::Executor::iterate(const syntax::ForStatement& loop, std::size_t level, SourceSpan span) {
  if (level == loop.generators.size()) {
    pass_through(loop.body, span);
    return;
  }
  const auto deeper = evaluator_.descend(span);
  const syntax::Expr& written = *loop.generators[level].range;
  Sequence values;
  if (const auto* range = written.as<syntax::Range>()) {
    const Bounds bounds = evaluator_.bounds_of(*range, scope_);
    if (is_decided_by_run(bounds)) {
      require_step(evaluator_.build_, bounds, written.span);
      repeat(counting(loop, level, bounds, span), Wanted::always);
      return;
    }
    values = evaluator_.sequence(written, bounds);
    if (loop.generators.size() == 1 && values.size > 1 &&
        repeat_if_it_converges(counting(loop, level, bounds, span), loop.body,
                               values.size < build::fewest_converging_passes)) {
      return;
    }
  } else {
    values = evaluator_.sequence(written, scope_);
  }
  for (std::size_t at = 0; at < values.size && is_reached(); ++at) {
    report_.spend(1, span);
    Local& index = local(loop.generators[level].index.symbol);
    index.value = values[at];
    index.is_set = ExprGraph::one;
    iterate(loop, level + 1, span);
  }
}

}  // namespace couplet::dyad
