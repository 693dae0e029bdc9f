#include "runtime/core/call_range.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <vector>

#include "runtime/core/time.h"
#include "runtime/model/calls.h"
#include "runtime/model/interpreter.h"
#include "runtime/model/table.h"

namespace couplet::runtime {
namespace {

/// About 10 ms. A longer call is judged by its samples.
constexpr std::size_t most_steps = 100'000;
/// A comparison whose sides overlap by less than this fraction of their size may only be seeing rounding errors.
constexpr double rounding_overlap = 1e-9;

/// Ranges take some 40 times as long as numbers. So a large function is judged by its samples while no argument moves
/// by more than this share of its size.
constexpr double small_move = 0.02;

using Ranges = std::vector<SampledRange>;

/// For a `function` of numbers that is smooth where its inputs are.
template <class Function>
SampledRange by_samples(std::span<const SampledRange> inputs, Function function) {
  std::vector<double> point(inputs.size());
  SampledRange::Samples samples;
  const auto move_to = [&](std::size_t k) {
    std::ranges::transform(inputs, point.begin(), [k](const SampledRange& input) { return input.samples[k]; });
  };
  for (std::size_t k = 0; k < samples.size(); ++k) {
    move_to(k);
    samples[k] = function(point);
  }
  SampledRange range = SampledRange::through(samples);
  constexpr std::size_t middle = 2;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!(inputs[at].hidden > 0)) continue;
    move_to(middle);
    for (const double side : {-1.0, 1.0}) {
      point[at] = std::clamp(inputs[at].samples[middle] + (side * inputs[at].hidden), inputs[at].low,
                             std::max(inputs[at].low, inputs[at].high));
      const double change = std::isfinite(point[at]) ? std::abs(function(point) - samples[middle]) : infinity;
      if (!std::isnan(change)) range.hidden += change;
    }
  }
  return {range.samples, range.hidden, range.low - range.hidden, range.high + range.hidden};
}

/// Whether it passes any threshold at most once.
bool is_monotonic(const SampledRange& range) {
  return !(range.hidden > 0) &&
         (std::ranges::is_sorted(range.samples) || std::ranges::is_sorted(range.samples, std::greater{}));
}

/// Runs a routine on ranges, along the path of the first sample. It is `undecided` if the interval could leave that
/// path and come back.
class RangeInterpreter {
 public:
  enum class Outcome : std::uint8_t { decided, undecided, too_long };

  explicit RangeInterpreter(std::uint64_t run) : run_(run) {}

  /// `registers` has the inputs.
  Ranges call(const Routine& routine, const Routine* function, Ranges registers) {
    if (routine.kind == Routine::Kind::function) function = &routine;
    registers.resize(routine.input_count);
    if (routine.converges || counts_as_smooth(routine)) {
      if (std::optional<Ranges> smooth = call_opaque(routine, registers)) return std::move(*smooth);
    }
    Ranges results(routine.results.size());
    for (std::size_t k = 0; k < routine.carried.size(); ++k) {
      if (routine.carried[k] != Routine::none) results[k] = registers[routine.carried[k]];
    }
    const SampledRange& guard = registers[Routine::guard];
    if (follows_all_paths_ ? guard.high == 0 : guard.samples[0] == 0) return results;
    const bool followed_all =
        std::exchange(follows_all_paths_, is_straight(routine) && (depth_ == 0 || follows_all_paths_));
    for (const double constant : routine.constants) registers.push_back(SampledRange::constant(constant));
    registers.resize(routine.register_count);
    if (++depth_ > Routine::deepest_recursion / 4) outcome = Outcome::too_long;
    while (outcome == Outcome::decided) {
      for (const Routine::Step& step : routine.steps) {
        if (outcome == Outcome::decided) execute(routine, function, step, registers);
      }
      steps_ += routine.steps.size() + 1;
      if (steps_ > most_steps) outcome = Outcome::too_long;
      for (std::size_t k = 0; k < results.size(); ++k) results[k] = registers[routine.results[k]];
      if (results[0].low != Routine::going_on) break;
      for (std::size_t k = 0; k < routine.carried.size(); ++k) {
        if (routine.carried[k] != Routine::none) registers[routine.carried[k]] = results[k];
      }
    }
    --depth_;
    follows_all_paths_ = followed_all;
    return results;
  }

  Outcome outcome = Outcome::decided;

 private:
  /// Nothing if it is a loop that has not converged at some sample.
  std::optional<Ranges> call_opaque(const Routine& routine, const Ranges& inputs) {
    Ranges results(routine.results.size());
    if (calls_outer_function(routine)) outcome = Outcome::too_long;
    if (outcome != Outcome::decided) return results;
    Interpreter interpreter(routine);
    std::vector<std::pair<std::vector<double>, std::vector<double>>> known;
    bool is_smooth = true;
    for (std::size_t k = 0; k < results.size() && is_smooth; ++k) {
      results[k] = by_samples(inputs, [&](const std::vector<double>& point) {
        const auto found = std::ranges::find(known, point, [](const auto& entry) -> auto& { return entry.first; });
        if (found != known.end()) return found->second[k];
        CallState state{.most_steps = most_steps, .run = run_};
        const std::span<const double> values = interpreter.call(point, state);
        if (state.has_given_up) outcome = Outcome::too_long;
        is_smooth = is_smooth && (counts_as_smooth(routine) || interpreter.has_converged(0));
        known.push_back({point, {values.begin(), values.end()}});
        return values[k];
      });
    }
    return is_smooth ? std::optional(std::move(results)) : std::nullopt;
  }

  void execute(const Routine& routine, const Routine* function, const Routine::Step& step, Ranges& registers) {
    const auto [a, b, c] = step.operands;
    if (step.op == Op::call) {
      const std::uint32_t* list = &routine.arguments[a];
      Ranges inputs;
      for (const Routine::Register argument : std::span(list + 2, list[1])) inputs.push_back(registers[argument]);
      const Ranges results = call(b == Routine::none ? *function : routine.callees[b], function, std::move(inputs));
      std::copy_n(results.begin(), list[0], registers.begin() + step.target);
      return;
    }
    SampledRange& target = registers[step.target];
    target = reads_table(step.op) ? apply_to_table(step.op, registers[a], routine.tables[b])
                                  : apply(step.op, registers[a], registers[b], registers[c]);
    if (follows_all_paths_ || !is_crossing(step.op) || !(target.low < target.high)) return;
    const SampledRange gap =
        is_comparison(step.op) ? apply(Op::subtract, registers[a], registers[b], {}) : registers[a];
    const double size = std::max(std::abs(registers[a].low), std::abs(registers[a].high));
    const double overlap = is_comparison(step.op) ? std::min(-gap.low, gap.high) : gap.width();
    if (overlap > rounding_overlap * size && !is_monotonic(gap)) outcome = Outcome::undecided;
    target = SampledRange::constant(target.samples[0]);
  }

  std::uint64_t run_;
  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
  bool follows_all_paths_ = false;  // as for an equation, since no event ends the first
};

/// The rows for the results of one call follow each other, so each thread remembers the last.
std::pair<RangeInterpreter::Outcome, const Ranges&> interpret(std::span<const double> table,
                                                              std::span<const SampledRange> inputs) {
  thread_local std::vector<double> last_key;
  thread_local Ranges results;
  thread_local RangeInterpreter::Outcome outcome;
  std::vector<double> key(table.begin(), table.end());
  for (const auto& [samples, hidden, low, high] : inputs) {
    key.insert(key.end(), samples.begin(), samples.end());
    key.insert(key.end(), {hidden, low, high});
  }
  if (key != last_key) {
    RangeInterpreter interpreter(static_cast<std::uint64_t>(table[run_entry]));
    results = interpreter.call(routine_of(table), nullptr, {inputs.begin(), inputs.end()});
    outcome = interpreter.outcome;
    last_key = std::move(key);
  }
  return {outcome, results};
}

SampledRange range_of_straight(std::span<const double> table, std::span<const SampledRange> inputs,
                               std::uint32_t result, const SampledRange& sampled) {
  const auto stays_near = [](const SampledRange& input) { return input.width() <= small_move * std::abs(input.high); };
  if (std::ranges::all_of(inputs, stays_near)) return sampled;
  const auto [outcome, held] = interpret(table, inputs);
  if (outcome != RangeInterpreter::Outcome::decided || !(held[result].hidden > sampled.hidden)) return sampled;
  const double hidden = held[result].hidden;
  return {sampled.samples, hidden, sampled.low - hidden, sampled.high + hidden};
}

}  // namespace

bool counts_as_smooth(const Routine& routine) {
  return routine.kind > Routine::Kind::loop || (routine.kind == Routine::Kind::function && routine.converges);
}

SampledRange apply_routine(std::span<const double> table, std::span<const SampledRange> inputs, std::uint32_t result,
                           bool is_anchored) {
  const auto result_at = [&](std::uint32_t which) {
    return [=](const std::vector<double>& point) { return call_routine(table, point, which); };
  };
  const SampledRange sampled = by_samples(inputs, result_at(result));
  if (!std::isfinite(sampled.samples[2])) return sampled;
  const Routine& routine = routine_of(table);
  if (is_straight(routine)) return result > 0 ? range_of_straight(table, inputs, result, sampled) : sampled;
  if (counts_as_smooth(routine) || std::ranges::all_of(inputs, &SampledRange::is_constant)) return sampled;
  // A result without events, such as a count of passes, goes by the loop as a whole.
  const std::uint32_t path = result >= Routine::path            ? result
                             : routine.converges && is_anchored ? Routine::path + (result % routine.value_count)
                                                                : Routine::path;
  const SampledRange paths = by_samples(inputs, result_at(path));
  if (routine.converges && std::ranges::count(paths.samples, 0.0) == std::ssize(paths.samples))
    return result >= Routine::path ? SampledRange::constant(0) : sampled;
  if (std::ranges::count(by_samples(inputs, result_at(0)).samples, Routine::gave_up) > 0) return sampled;
  const auto [outcome, held] = interpret(table, inputs);
  const SampledRange anything{sampled.samples, infinity, -infinity, infinity};
  if (outcome != RangeInterpreter::Outcome::decided)
    return outcome == RangeInterpreter::Outcome::undecided ? anything : sampled;
  if (result >= Routine::path) return SampledRange::through(sampled.samples);
  if (paths.is_constant()) return held[result];
  // No event ends the first path unless the call is anchored, or a whole result changes.
  if (result > 0 && !is_anchored && sampled.is_constant()) return anything;
  const double hidden = held[result].hidden;
  return {sampled.samples, hidden, sampled.low - hidden, sampled.high + hidden};
}

}  // namespace couplet::runtime
