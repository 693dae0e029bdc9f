#include "runtime/model/interpreter.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "runtime/model/external_code.h"
#include "runtime/model/iteration_limit.h"
#include "runtime/model/table.h"

namespace couplet::runtime {
namespace {

/// Compiling a body takes about as long as interpreting this many steps.
constexpr std::size_t steps_worth_compiling = 50'000;
/// The relative step of a central difference, and the least size that it is relative to. It is long, since a search has
/// a tolerance and no rounding error.
constexpr double difference_step = 1e-4;
constexpr double least_scale = 1e-3;

/// Looking a call up takes about as long as this many steps. An evaluation of a model asks for few points of one
/// function.
constexpr std::size_t steps_worth_remembering = 60;
constexpr std::size_t remembered_inner_calls = 64;

std::atomic<Interpreter::Compiler> installed_compiler = nullptr;

std::vector<bool> registers_read_by(const Routine& routine) {
  std::vector<bool> is_read(routine.register_count);
  const auto mark = [&](std::span<const Routine::Register> registers) {
    for (const Routine::Register k : registers) is_read[k] = true;
  };
  mark(routine.results);
  for (const auto& [op, target, operands] : routine.steps) {
    if (op == Op::call) {
      mark(std::span(routine.arguments).subspan(operands[0] + 2, routine.arguments[operands[0] + 1]));
    } else {
      mark(std::span(operands).first(reads_table(op) ? 1 : arity(op)));
    }
  }
  return is_read;
}

}  // namespace

bool is_straight(const Routine& routine) {
  return routine.kind == Routine::Kind::function && !routine.converges &&
         std::ranges::none_of(routine.steps, [&](const Routine::Step& step) {
           return step.op == Op::call &&
                  (step.operands[1] == Routine::none || calls_outer_function(routine.callees[step.operands[1]]));
         });
}

std::uint64_t hash_of(std::span<const double> inputs) {
  std::uint64_t hash = 0;
  for (const double input : inputs)
    hash = std::rotl(hash + std::bit_cast<std::uint64_t>(input), 23) * 0x9E3779B97F4A7C15ULL;
  return hash;
}

void Interpreter::set_compiler(Compiler compiler) { installed_compiler = compiler; }

Interpreter::Interpreter(const Routine& routine, Interpreter* function)
    : routine_(routine),
      function_(routine.kind == Routine::Kind::function ? this : function),
      is_converged_(routine.value_count, true) {
  for (const Routine& callee : routine.callees) {
    callees_.push_back(is_straight(callee) && !calls_c(callee) ? shared(store(callee))
                                                               : std::make_shared<Interpreter>(callee, function_));
  }
  for (const Routine::Step& step : routine.steps) {
    if (is_crossing(step.op)) decisions_.push_back(step.target);
  }
  if (std::ranges::any_of(routine.callees, &Routine::converges)) is_read_ = registers_read_by(routine);
}

std::shared_ptr<Interpreter> Interpreter::shared(const SharedRoutine& stored) {
  static thread_local std::map<double, std::weak_ptr<Interpreter>> known;
  if (std::shared_ptr<Interpreter> found = known[stored->digest].lock()) return found;
  std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
  auto made = std::make_shared<Interpreter>(stored->routine);
  made->stored_ = stored;
  if (stored->routine.steps.size() >= steps_worth_remembering || !stored->routine.callees.empty())
    made->memos_.resize(remembered_inner_calls);
  known[stored->digest] = made;
  return made;
}

void Interpreter::compile_all(Compiler compiler) {
  if (stored_ && is_compiled_) return;
  compiled_ = compiler(routine_);
  is_compiled_ = true;
  for (const std::shared_ptr<Interpreter>& callee : callees_) callee->compile_all(compiler);
}

std::span<const double> Interpreter::call(std::span<const double> inputs, CallState& state) {
  double* registers = enter();
  std::ranges::copy(inputs, registers);
  return {run(registers, state), routine_.results.size()};
}

/// The registers for the next `run`, whose inputs the caller then sets.
double* Interpreter::enter() {
  if (depth_ == frames_.size()) {
    std::vector<double>& frame = frames_.emplace_back(routine_.register_count + routine_.results.size());
    std::ranges::copy(routine_.constants, frame.begin() + routine_.input_count);
  }
  return frames_[depth_].data();
}

const double* Interpreter::run(double* registers, CallState& state) {
  double* results = registers + routine_.register_count;
  for (std::size_t k = 0; k < routine_.results.size(); ++k) {
    results[k] =
        k < routine_.carried.size() && routine_.carried[k] != Routine::none ? registers[routine_.carried[k]] : 0;
  }
  if (registers[Routine::guard] == 0) {
    is_converged_.assign(is_converged_.size(), true);
    return results;
  }
  state_ = &state;
  ++depth_;
  switch (routine_.kind) {
    case Routine::Kind::function: stored_ ? run_shared(registers, results) : run_function(registers, results); break;
    case Routine::Kind::loop: run_loop(registers, results); break;
    case Routine::Kind::differences: run_differences(registers, results); break;
    default: call_external(routine_, registers, results, state.run);
  }
  --depth_;
  return results;
}

[[gnu::always_inline]] inline void Interpreter::execute(const Routine::Step& step, double* registers) {
  const auto [a, b, c] = step.operands;
  double& target = registers[step.target];
  switch (step.op) {
    case Op::add: target = registers[a] + registers[b]; break;
    case Op::subtract: target = registers[a] - registers[b]; break;
    case Op::multiply: target = registers[a] * registers[b]; break;
    case Op::divide: target = registers[a] / registers[b]; break;
    case Op::select: target = registers[registers[a] != 0 ? b : c]; break;
    case Op::search:
    case Op::lookup: target = compute_on_table(step.op, registers[a], routine_.tables[b]); break;
    case Op::call: execute_call(step, registers); break;
    default: target = compute(step.op, registers[a], registers[b]);
  }
}

void Interpreter::execute_call(const Routine::Step& step, double* registers) {
  Interpreter& callee = step.operands[1] == Routine::none ? *function_ : *callees_[step.operands[1]];
  const std::uint32_t* list = &routine_.arguments[step.operands[0]];
  if (callee.stored_ && registers[list[2 + Routine::guard]] == 0) {
    std::fill_n(registers + step.target, list[0], 0.0);
    return;
  }
  double* inputs = callee.enter();
  for (std::uint32_t k = 0; k < callee.routine_.input_count; ++k) inputs[k] = k < list[1] ? registers[list[2 + k]] : 0;
  const std::uint64_t path_before = state_->path;
  std::copy_n(callee.run(inputs, *state_), list[0], registers + step.target);
  if (is_read_.empty()) return;
  for (std::uint32_t k = 0; k < list[0]; ++k) {
    if (is_read_[step.target + k] && !callee.has_converged(k)) return;
  }
  state_->path = path_before;
}

void Interpreter::run_body(double* registers) {
  interpreted_steps_ += routine_.steps.size();
  if (!is_compiled_ && interpreted_steps_ > steps_worth_compiling) {
    is_compiled_ = true;
    if (const Compiler compiler = installed_compiler) compiled_ = compiler(routine_);
  }
  const Routine::Step* const steps = routine_.steps.data();
  std::size_t next = 0;
  for (const CompiledBody::Block& block : compiled_.blocks) {
    for (; next < block.first; ++next) execute(steps[next], registers);
    block.code(registers, block.row.data(), 1, registers + steps[next].target - 1);
    next += block.count;
  }
  for (; next < routine_.steps.size(); ++next) execute(steps[next], registers);
  state_->steps += next + 1;
}

void Interpreter::pass(double* registers, double* results) {
  run_body(registers);
  for (std::size_t k = 0; k < routine_.results.size(); ++k) results[k] = registers[routine_.results[k]];
  if (state_->is_in_shared) return;
  for (const Routine::Register decision : decisions_) {
    // Adding 0 turns -0 into 0.
    state_->path = std::rotl(state_->path + std::bit_cast<std::uint64_t>(registers[decision] + 0.0) + 1, 23) *
                   0x9E3779B97F4A7C15ULL;
  }
}

void Interpreter::carry(const double* results, double* registers) const {
  for (std::size_t k = 0; k < routine_.carried.size(); ++k) {
    if (routine_.carried[k] != Routine::none) registers[routine_.carried[k]] = results[k];
  }
}

/// The status stays `going_on` if the loop has not ended within the limits.
void Interpreter::iterate(double* registers, double* results, std::size_t most_passes) {
  const std::size_t last_step = state_->steps + state_->most_steps;
  pass(registers, results);
  for (std::size_t passes = 1; results[0] == Routine::going_on; ++passes) {
    if (passes > most_passes || state_->steps > last_step) return;
    carry(results, registers);
    pass(registers, results);
  }
}

/// A whole loop, or a recursion from its outermost level.
void Interpreter::start_again(double* registers, double* results) {
  if (routine_.kind == Routine::Kind::loop) {
    iterate(registers, results, Routine::most_passes);
    return;
  }
  calls_ = 1;
  first_step_ = state_->steps;
  pass(registers, results);
}

void Interpreter::run_to_limit(double* registers, double* results) {
  const bool has_tangents = !routine_.tangents.empty();
  const std::vector<double> inputs(registers, registers + (has_tangents ? routine_.input_count : 0));
  const std::size_t first_step = state_->steps;
  start_again(registers, results);
  is_converged_.assign(routine_.value_count, true);
  if (results[0] != Routine::done || ((state_->seeks_limits || state_->is_in_shared) && !has_tangents)) return;
  const CallState at_exit = *state_;
  const std::span all(results, routine_.results.size());
  IterationLimit limit(*this, registers, all);
  std::vector<bool> is_converged = limit.find_converged();
  if (has_tangents) limit.replace_tangents(inputs, state_->steps - first_step, all);
  is_converged_ = std::move(is_converged);
  state_->path = at_exit.path;
  state_->has_given_up = at_exit.has_given_up;
}

void Interpreter::run_function(double* registers, double* results) {
  ++calls_;
  state_->has_given_up |=
      depth_ > Routine::deepest_recursion || (depth_ > 1 && state_->steps - first_step_ > state_->most_steps);
  if (state_->has_given_up) {
    results[0] = Routine::gave_up;
  } else if (depth_ > 1) {
    pass(registers, results);
  } else {
    routine_.converges ? run_to_limit(registers, results) : start_again(registers, results);
  }
}

void Interpreter::run_shared(double* registers, double* results) {
  const std::span inputs(registers, routine_.input_count);
  Memo* memo = memos_.empty() ? nullptr : &memos_[(hash_of(inputs) >> 32U) % remembered_inner_calls];
  if (memo != nullptr && !memo->frame.empty() && memo->seeks_limits == state_->seeks_limits &&
      std::memcmp(memo->frame.data(), registers, inputs.size_bytes()) == 0) {
    std::ranges::copy(std::span(memo->frame).subspan(inputs.size()), results);
    state_->steps += memo->steps;
    return;
  }
  const std::size_t steps_before = state_->steps;
  const bool was_in_shared = std::exchange(state_->is_in_shared, true);
  run_function(registers, results);
  state_->is_in_shared = was_in_shared;
  if (memo == nullptr || state_->has_given_up) return;
  memo->frame.assign(inputs.begin(), inputs.end());
  memo->frame.insert(memo->frame.end(), results, results + routine_.results.size());
  memo->steps = state_->steps - steps_before;
  memo->seeks_limits = state_->seeks_limits;
}

void Interpreter::run_loop(double* registers, double* results) {
  routine_.converges ? run_to_limit(registers, results) : start_again(registers, results);
  if (results[0] != Routine::going_on) return;
  state_->has_given_up = true;
  results[0] = Routine::gave_up;
}

void Interpreter::run_differences(const double* inputs, double* results) {
  Interpreter& primal = *callees_[0];
  const std::span values(inputs, primal.routine_.input_count);
  const std::span tangents(inputs + values.size(), routine_.tangent_inputs.size());
  const std::size_t count = primal.routine_.results.size();
  std::ranges::copy(primal.call(values, *state_), results);
  double step = HUGE_VAL;
  for (std::size_t k = 0; k < tangents.size(); ++k) {
    const double scale = std::max(std::abs(values[routine_.tangent_inputs[k]]), least_scale);
    step = std::min(step, difference_step * scale / std::abs(tangents[k]));
  }
  if (step == HUGE_VAL) return;
  // A side on which the routine fails gives way to the point itself.
  double span = 0;
  for (const double side : {1.0, -1.0}) {
    std::vector<double> moved(values.begin(), values.end());
    for (std::size_t k = 0; k < tangents.size(); ++k) moved[routine_.tangent_inputs[k]] += side * step * tangents[k];
    std::span<const double> there = primal.call(moved, *state_);
    if (there[0] == Routine::done && std::ranges::none_of(there, [](double value) { return std::isnan(value); })) {
      span += step;
    } else {
      there = {results, count};
    }
    for (std::size_t k = 0; k < count; ++k) results[count + k] += side * there[k];
  }
  for (std::size_t k = 0; k < count; ++k) results[count + k] /= span;
}

}  // namespace couplet::runtime
