#include "runtime/serialize/serialized_model.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

// NOLINTBEGIN(bugprone-macro-parentheses)
/// The binding fails to compile if the type gains a field that is not listed.
#define COUPLET_FIELDS(Type, ...)                         \
  template <class Archive>                                \
  static void serialize(Archive& archive, Type& object) { \
    auto& [__VA_ARGS__] = object;                         \
    archive(__VA_ARGS__);                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace couplet::runtime {

// NOLINTBEGIN(misc-use-anonymous-namespace): cereal finds these by their argument's namespace
COUPLET_FIELDS(Instruction, op, operands, constant)

template <class Archive>
static void serialize(Archive& archive, Kernel& kernel) {
  auto& [evaluate, differentiate, varying, width, is_crossing, is_share, tape] = kernel;
  archive(varying, width, is_crossing, is_share, tape);
}

template <class Archive>
static void save(Archive& archive, const SharedRoutine& stored) {
  archive(encode(stored->routine));
}

template <class Archive>
static void load(Archive& archive, SharedRoutine& stored) {
  std::vector<std::uint32_t> words;
  archive(words);
  stored = store(decode(words));
}

COUPLET_FIELDS(Program, kernels, row_kernels, row_starts, table)
COUPLET_FIELDS(Equality, left, right)
COUPLET_FIELDS(ZeroCrossing, result, input, kind, affine_in_time, table, band, share)
COUPLET_FIELDS(StateGroup, candidates, rates, constraints)
COUPLET_FIELDS(Update, target, next)
COUPLET_FIELDS(Reinit, variable, value, kept)
COUPLET_FIELDS(WhenBranch, edge, fired, reinits, terminates, warns)
COUPLET_FIELDS(Contact, gap, rate, acceleration, force, restitution, limit, peak, closed, applied, baumgarte, direction,
               smoothing, low, high, impact, impulse, stuck, is_friction, load, other_axis, pressed_by)
COUPLET_FIELDS(Delay, input, duration, longest, lookback, start, center, value, slope, from, until, is_stepwise)
COUPLET_FIELDS(Output, slot, negated)
COUPLET_FIELDS(Bound, variable, limit, is_upper)
COUPLET_FIELDS(Model, program, start_values, nominals, tables, routines, unknown_count, state_count, algebraic_count,
               explicit_rates, constraints, families, groups, crossings, assertions, differentiated, bounds,
               read_outside, discrete_count, discretes, previous, starts, branches, fires_at_start, terminal, homotopy,
               contacts, delays, initial_conditions, guessed, fallback_states)
COUPLET_FIELDS(ParameterProgram::Step, op, target, operands)
COUPLET_FIELDS(ParameterProgram::Use, cell, slot)
COUPLET_FIELDS(ParameterProgram::Premise, cell, kind)
COUPLET_FIELDS(ParameterProgram, cells, steps, start_values, nominals, premises)
COUPLET_FIELDS(OutputGrid, points, listed)
COUPLET_FIELDS(RunSettings, start, stop, rtol, atol, max_step, stop_times, output_grid, is_checked, threads,
               rounding_margin, deepest_decay, is_reference)
COUPLET_FIELDS(Signal, name, role, type, place, negated)
COUPLET_FIELDS(SerializedModel, token, model, parameters, free_count, settings, signals, slot_names, assertion_messages)
// NOLINTEND(misc-use-anonymous-namespace)

std::string serialize_model(const SerializedModel& serialized) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(serialized);
  return std::move(stream).str();
}

SerializedModel deserialize_model(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  SerializedModel serialized;
  cereal::BinaryInputArchive{stream}(serialized);
  return serialized;
}

}  // namespace couplet::runtime
