#include "runtime/model/calls.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <utility>

#include "runtime/model/interpreter.h"

namespace couplet::runtime {
namespace {

/// The rows for the results of one call, or for its partials by several inputs, are seldom further apart than this.
constexpr std::size_t remembered_calls = 128;
/// Whenever it has loaded this many more routines, a thread forgets those of other runs.
constexpr std::size_t loads_between_purges = 256;
/// Finding out that a loop is endless takes up to a second, and locating where it becomes so takes hundreds of calls.
/// So after the first time, a run allows only this many times the steps that have been enough.
constexpr std::size_t patience = 100;
constexpr std::size_t brief_steps = 200'000;
/// A path is cut to 20 bits, so that its rounding error is far below 1.
constexpr unsigned unused_path_bits = 44;

thread_local std::string lost_derivative;
thread_local std::size_t operation_count = 0;

/// A routine, ready to run in this thread.
class Loaded {
 public:
  explicit Loaded(std::span<const double> table)
      : stored(stored_routine(table)), routine(stored->routine), run_(static_cast<std::uint64_t>(table[run_entry])) {}

  double call(std::span<const double> inputs, std::uint32_t result, Effort effort) {
    Memo& memo = memos_[(hash_of(inputs) >> 32U) % remembered_calls];
    if (memo.inputs.empty() || memo.effort != effort ||
        std::memcmp(memo.inputs.data(), inputs.data(), inputs.size_bytes()) != 0) {
      run(inputs, effort, memo);
    }
    if (result >= Routine::path) return routine.converges && memo.has_converged[result - Routine::path] ? 0 : memo.path;
    if (std::isnan(memo.results[result]) && std::isfinite(memo.results[result % routine.value_count]) &&
        any_routine(routine, [](const Routine& part) { return part.converges; })) {
      lost_derivative = routine.name;
    }
    return memo.results[result];
  }

  const SharedRoutine stored;
  const Routine& routine;

 private:
  struct Memo {
    std::vector<double> inputs;
    std::vector<double> results;
    std::vector<bool> has_converged;  // for each result that is no tangent
    double path = 0;
    Effort effort = Effort::full;
  };

  void run(std::span<const double> inputs, Effort effort, Memo& memo) {
    CallState state{.run = run_};
    if (effort == Effort::brief) state.most_steps = brief_steps;
    if (has_given_up_) state.most_steps = std::clamp(patience * longest_, brief_steps, Routine::most_steps);
    const std::span<const double> results = interpreter_->call(inputs, state);
    operation_count += state.steps;
    has_given_up_ |= state.has_given_up && run_ != 0;
    if (!state.has_given_up) longest_ = std::max(longest_, state.steps);
    memo.inputs.assign(inputs.begin(), inputs.end());
    memo.results.assign(results.begin(), results.end());
    memo.has_converged.resize(routine.converges ? routine.value_count : 0);
    for (std::size_t k = 0; k < memo.has_converged.size(); ++k)
      memo.has_converged[k] = !state.has_given_up && interpreter_->has_converged(k);
    // How far a call has come before it gives up means nothing.
    memo.path = state.has_given_up ? -1 : static_cast<double>(state.path >> unused_path_bits);
    memo.effort = effort;
  }

  std::uint64_t run_;
  std::shared_ptr<Interpreter> interpreter_ =
      is_straight(routine) && !calls_c(routine) ? Interpreter::shared(stored) : std::make_shared<Interpreter>(routine);
  std::array<Memo, remembered_calls> memos_;
  std::size_t longest_ = 0;
  bool has_given_up_ = false;
};

Loaded& load(std::span<const double> table) {
  thread_local std::map<std::pair<double, double>, Loaded> loaded;
  thread_local std::size_t loads = 0;
  const std::pair key{table[run_entry], table[digest_entry]};
  if (const auto found = loaded.find(key); found != loaded.end()) return found->second;
  if (++loads % loads_between_purges == 0)
    std::erase_if(loaded, [&](const auto& entry) { return entry.first.first != key.first; });
  return loaded.try_emplace(key, table).first->second;
}

}  // namespace

double call_routine(std::span<const double> table, std::span<const double> inputs, std::uint32_t result,
                    Effort effort) {
  return load(table).call(inputs, result, effort);
}

std::size_t operations_done() { return operation_count; }

std::string take_lost_derivative() { return std::exchange(lost_derivative, {}); }

const Routine& routine_of(std::span<const double> table) { return load(table).routine; }

}  // namespace couplet::runtime
