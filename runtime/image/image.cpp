#include "runtime/image/image.h"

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

COUPLET_FIELDS(Program, kernels, row_kernels, row_starts, table)
COUPLET_FIELDS(Equality, left, right)
COUPLET_FIELDS(ZeroCrossing, held, input, kind, affine_in_time, table, band, share)
COUPLET_FIELDS(StateGroup, candidates, rates, constraints)
COUPLET_FIELDS(Update, held, next)
COUPLET_FIELDS(Reinit, variable, value, held)
COUPLET_FIELDS(WhenBranch, edge, fired, reinits, terminates)
COUPLET_FIELDS(Contact, gap, rate, acceleration, force, restitution, limit, peak, closed, applied, baumgarte, direction,
               smoothing, low, high, impact, impulse, stuck, is_friction, load, other_axis, pressed_by)
COUPLET_FIELDS(Output, slot, negated)
COUPLET_FIELDS(Bound, variable, limit, is_upper)
COUPLET_FIELDS(Model, program, start_values, nominals, tables, unknown_count, state_count, algebraic_count,
               explicit_rates, constraints, families, groups, crossings, assertions, differentiated, bounds,
               read_outside, held_count, discretes, previous, starts, branches, contacts, initial_conditions, guessed,
               fallback_states)
COUPLET_FIELDS(ParameterProgram::Step, op, target, operands)
COUPLET_FIELDS(ParameterProgram::Use, cell, slot)
COUPLET_FIELDS(ParameterProgram::Premise, cell, kind)
COUPLET_FIELDS(ParameterProgram, cells, steps, start_values, nominals, premises)
COUPLET_FIELDS(RowTimes, points, listed)
COUPLET_FIELDS(RunSettings, start, stop, rtol, atol, max_step, stop_times, rows, is_checked, threads, rounding_margin,
               deepest_decay, is_reference)
COUPLET_FIELDS(Signal, name, role, type, place, negated)
COUPLET_FIELDS(Image, token, model, parameters, free_count, settings, signals, slot_names, assertion_messages)
// NOLINTEND(misc-use-anonymous-namespace)

std::string pack_image(const Image& image) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(image);
  return std::move(stream).str();
}

Image unpack_image(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  Image image;
  cereal::BinaryInputArchive{stream}(image);
  return image;
}

}  // namespace couplet::runtime
