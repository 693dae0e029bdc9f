#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/build/model_builder.h"
#include "compiler/symbolic/calls.h"

namespace couplet::build {

/// What fails if a call ends with the status `Routine::gave_up` plus the check's place in its list.
struct Check {
  std::string message;
  Origin origin;
};

/// Whether what is being evaluated is the body of a routine.
[[nodiscard]] bool is_in_routine(const ModelBuilder& builder);
/// Whether the expression has a value only in such a body.
[[nodiscard]] bool reads_local(const ExprGraph& graph, ExprId expression);

/// While it lives, what is evaluated is the body of a routine. A body is built in the model's own graph, by the same
/// operators as any equation, on `local` leaves. So every built-in works in it. What does not depend on those leaves
/// stays outside, where its comparisons are ordinary zero crossings, and is captured as one more input.
class OpenRoutine {
 public:
  explicit OpenRoutine(ModelBuilder& builder);
  OpenRoutine(const OpenRoutine&) = delete;
  OpenRoutine& operator=(const OpenRoutine&) = delete;
  ~OpenRoutine();

  /// A new input, of the same kind as `number`.
  Value add_input(const Value& number);
  /// The number of the first of the body's checks that fails, or else `otherwise`. New checks are added to the list.
  ExprId status(ExprId otherwise, std::vector<Check>& checks);
  /// The same value, given that the body runs.
  ExprId simplified(ExprId expression);
  /// Adds to `captured` what the results need from outside.
  void capture(std::span<const ExprId> results, std::vector<ExprId>& captured);
  /// Gives the routine its body.
  void record(runtime::Routine& routine, std::span<const ExprId> results, std::span<const ExprId> captured,
              SourceSpan span);

  /// Whether the expression depends on this routine's inputs.
  bool is_inner(ExprId expression);
  [[nodiscard]] ExprId forced() const { return inputs_[runtime::Routine::forced]; }

 private:
  ModelBuilder& builder_;
  ExprGraph& graph_;
  const Guard* outside_;
  std::size_t first_assertion_;
  std::vector<ExprId> inputs_;
  NodeMap<char> is_inner_;
  Rewriter simplifier_{graph_};
  std::vector<ExprId> stack_;
};

/// A call under the present guards. It has the run report the routine's checks. A call on constants is made at once,
/// unless it needs C.
class RoutineCall {
 public:
  /// How a result may change between events.
  enum class Result : std::uint8_t {
    smooth,     ///< Without jumps that matter.
    piecewise,  ///< It may jump or bend where the call takes another path, so an event is located there.
    whole,      ///< A whole number, with an event where it changes.
    count,      ///< A whole number whose changes are worth no event, such as the passes that convergence takes.
  };

  RoutineCall(ModelBuilder& builder, ExprId table, std::span<const ExprId> arguments, std::span<const Check> checks,
              ExprId forced = ExprGraph::zero);

  /// The result at this place after the status, as a value of the same kind as `number`.
  Value result(std::size_t place, const Value& number, Result how);

 private:
  ExprId rounded(ExprId result);
  ExprId anchored_list(std::size_t result);
  ExprId raw_result(ExprId list, std::size_t result);

  ModelBuilder& builder_;
  ExprGraph& graph_;
  ExprId table_;
  ExprId list_;
  std::array<ExprId, runtime::Routine::first_argument> heading_;  // the first arguments
  std::vector<ExprId> arguments_;                                 // the others, if events can follow the path
  std::map<std::size_t, ExprId> anchored_lists_;                  // by the number of the path
  std::vector<double> constants_;                                 // all inputs, if the call is made at once
};

}  // namespace couplet::build
