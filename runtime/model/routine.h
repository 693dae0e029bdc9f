#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/model/op.h"

namespace couplet::runtime {

/// A function in C, and where to find it.
struct ExternalCode {
  enum class Type : std::uint8_t { nothing, real, integer, boolean, reals, integers, text, object };
  struct Argument {
    Type type;
    std::uint32_t first;  ///< With `count`: the routine's inputs that it is made of.
    std::uint32_t count;
    std::uint32_t item;  ///< Its place among the routine's callees, or in `texts`. A text with inputs has `TextPiece`s.
  };

  std::string symbol;
  std::string destructor;
  std::vector<std::string> libraries;  ///< The paths of the user's own, or the plain names of the system's.
  /// Shared objects in the folder of external code: the user's sources, and what calls the function with its true
  /// types. Both names are empty in a model that is only checked.
  std::string unit;
  std::string adapter;
  std::vector<Argument> arguments;
  std::vector<std::string> texts;
  Type result = Type::nothing;
};

/// Code with several inputs and results that an expression cannot be: a loop or a recursion whose length depends on the
/// run, or a function in C. Its body is a straight list of the graph's operations on registers. All control is in the
/// repetition of that list, and in calls of other routines, each of which has a guard.
///
/// In a graph and in a model's slots a routine stands as a short table, which names a `StoredRoutine`.
struct Routine {
  using Register = std::uint32_t;
  static constexpr std::uint32_t none = UINT32_MAX;

  enum class Kind : std::uint8_t {
    function,     ///< The body runs once. It, or a loop in it, may call the function again.
    loop,         ///< The body runs until its status is not `going_on`.
    differences,  ///< Stands in for the derivative of its one callee, which has none.
    external,     ///< Calls its `code`. Its callees are the `object`s that it takes.
    object,       ///< Of C: its `code` makes it of the inputs, the first of which is a number of its own.
  };

  // The first inputs of every routine.
  static constexpr Register guard = 0;   ///< If it is 0 the body does not run, and a loop returns its start values.
  static constexpr Register anchor = 1;  ///< Never read. It keeps the zero crossing on the `path` in the model.
  static constexpr Register forced = 2;  ///< 0 in a call. While it is not, no test of convergence holds.
  static constexpr Register first_argument = 3;

  // What `forced` may be in a loop. In a recursion it is the least depth.
  static constexpr double plain_pass = 1;
  static constexpr double root_pass = 2;  ///< A search takes a step of Newton's method instead, if it can.

  // The first result is the status: one of these, or above `gave_up` the number of a check that has failed.
  static constexpr double done = 0;
  static constexpr double going_on = 1;
  static constexpr double gave_up = 2;
  /// Plus the number of a result, it stands for one more: a whole number that changes when any comparison in the call
  /// does, but is 0 wherever that result has converged.
  static constexpr std::uint32_t path = 1U << 30U;

  static constexpr std::size_t most_passes = 5'000'000;
  /// Of one loop or recursion with all that it calls: about a second.
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  static constexpr std::size_t most_steps = 1'000'000;
#else
  static constexpr std::size_t most_steps = 200'000'000;
#endif
  static constexpr std::size_t deepest_recursion = 2000;

  /// The second operand of `search` and `lookup` is a place in `tables`. Those of `call` are a place in `arguments`,
  /// and one in `callees` or `none` for the innermost function; its results go to `target` and the registers after it.
  struct Step {
    Op op;
    Register target;
    std::array<std::uint32_t, 3> operands;
  };

  Kind kind = Kind::function;
  std::string name;  ///< Of the model's function.
  ExternalCode code;
  /// The registers are the inputs, the constants, and then the targets of the steps.
  std::uint32_t input_count = 0;
  std::uint32_t register_count = 0;
  std::vector<double> constants;
  std::vector<Step> steps;
  /// For each call: the number of its results, that of its arguments, and their registers. Missing arguments are 0.
  std::vector<std::uint32_t> arguments;
  std::vector<Register> results;
  std::vector<Register> carried;  ///< Of a loop: for each result, the input that it is in the next pass, or `none`.
  std::vector<std::vector<double>> tables;
  std::vector<Routine> callees;
  /// At most one. Of a search: the same loop, whose forced passes are steps of Newton's method. Of an external routine:
  /// its declared derivative, which takes its inputs and then a tangent for each.
  std::vector<Routine> for_derivatives;

  /// It may iterate to a tolerance. A result that further passes leave nearly as it is has *converged*, and is as good
  /// as continuous, whichever way the comparisons go. A loop finds that out in each call; a recursion is trusted.
  bool converges = false;
  std::vector<std::uint32_t> iterates;  ///< Of such a loop: the results that are no counters.
  /// It narrows a bracket by comparisons alone. Its slope is then 0 nearly everywhere, and not that of what it finds.
  bool is_search = false;
  bool is_impure = false;  ///< Its first two arguments are a number for the place of the call, and the time.

  /// A derivative has the inputs and the results of its primal, and then the tangents of these inputs and of all
  /// results.
  std::vector<Register> tangent_inputs;
  /// So its results are blocks of `value_count`, and a block's number has a bit for each derivative that it is of.
  struct Tangent {
    Register primal;
    std::uint32_t block;
  };
  std::vector<Tangent> tangents;  ///< For each of the last inputs, which are tangents of any order.
  std::uint32_t value_count = 0;  ///< Of the results, those that are no tangent of any order.
};

/// The table that stands for the innermost function, in the body of a recursion.
inline bool is_self(std::span<const double> table) { return table.size() == 1; }

/// The entries of a routine's table.
inline constexpr std::size_t digest_entry = 0;
inline constexpr std::size_t run_entry = 1;  ///< 0, unless a `CallContext` has claimed this copy of the table.

/// The process has one for each distinct routine, for as long as a graph or a model holds it. So a run's values, which
/// are copied and cleared often, have no code among them.
struct StoredRoutine {
  Routine routine;
  double digest;

  [[nodiscard]] std::vector<double> table() const { return {digest, 0}; }
};
using SharedRoutine = std::shared_ptr<const StoredRoutine>;

[[nodiscard]] SharedRoutine store(Routine routine);
/// Null if the table stands for none.
[[nodiscard]] SharedRoutine stored_routine(std::span<const double> table);

[[nodiscard]] std::vector<std::uint32_t> encode(Routine routine);
[[nodiscard]] Routine decode(std::span<const std::uint32_t> words);

/// Whether the routine, or any that it holds, passes the test.
template <class Test>
bool any_routine(const Routine& routine, Test test) {
  for (const std::vector<Routine>* parts : {&routine.callees, &routine.for_derivatives}) {
    for (const Routine& part : *parts) {
      if (any_routine(part, test)) return true;
    }
  }
  return test(routine);
}

[[nodiscard]] bool calls_c(const Routine& routine);
[[nodiscard]] bool has_impure_part(const Routine& routine);
/// Whether it is a loop that calls the function around it, and so cannot run alone.
[[nodiscard]] bool calls_outer_function(const Routine& routine);

}  // namespace couplet::runtime
