#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "compiler/dyad/instantiate/instance_tree.h"

namespace couplet::dyad {

/// Evaluates the equations of a class for one instance, and replays the result for the others.
///
/// A recording holds the members that the equations read, and the operations that lead from those to both sides. It
/// fits another instance if the structural values that were read are equal; its variables and parameters then take the
/// place of the recorded ones. So names are not looked up again, nor functions inlined or matrices multiplied.
///
/// Promises: the same equations as evaluating gives, and the same count of steps.
/// Cost:     for each instance, linear in the members that are read and in the operations that are left after folding.
class Replay {
 public:
  struct Sides {
    ExprId left;
    ExprId right;
  };

  explicit Replay(InstanceTree& instances) : instances_(instances), graph_(instances.builder().model.graph) {}

  /// Before the equations of an instance.
  void enter(const Instance& instance);

  /// Fills `sides` with the elements of an equation that is outside any loop and under no guard: from a recording, or
  /// else by `evaluate`.
  template <class Evaluate>
  void expand(const syntax::Equation& equation, std::vector<Sides>& sides, Evaluate evaluate) {
    if (playing_ != nullptr && play(equation, sides)) return;
    if (recording_ == nullptr) return evaluate();
    Evaluator::Trace trace;
    const Temporarily tracing(instances_.evaluator().nesting.trace, &trace);
    const std::size_t steps_before = instances_.builder().report.steps();
    const std::size_t guard_uses = instances_.builder().algebra.guard_uses();
    evaluate();
    if (instances_.builder().algebra.guard_uses() != guard_uses) return;
    record(equation, trace, sides, instances_.builder().report.steps() - steps_before);
  }

 private:
  /// An index into `leaves_` or, from `Script::first` on, into `results_`.
  using Register = std::uint32_t;

  struct Read {
    std::uint32_t owner;  ///< 0 for the instance, and then its parts in the order in which they are read.
    std::uint32_t member;
    bool is_folded;
    Value value;  ///< In the recorded instance.
  };
  /// Its result goes to the next register.
  struct Step {
    enum class Kind : std::uint8_t { shared, derivative, operation };
    Kind kind;
    Op op;
    std::array<std::uint32_t, 3> fields;  ///< The id of a shared expression; a register and an order; or registers.
  };
  struct Script {
    const syntax::Equation* equation;
    std::size_t cost;  ///< In steps of the `Reporter`.
    Register first;    ///< That of the first step; those below are the leaves that had been read by then.
    std::vector<Step> steps;
    std::vector<std::pair<Register, Register>> sides;
  };
  struct Recording {
    std::vector<Read> reads;
    std::vector<Script> scripts;
  };
  struct Recordings {
    std::size_t instances = 0;
    std::deque<Recording> variants;
  };

  bool fits(const Recording& recording, const Instance& instance);
  bool play(const syntax::Equation& equation, std::vector<Sides>& sides);
  void record(const syntax::Equation& equation, const Evaluator::Trace& trace, std::span<const Sides> sides,
              std::size_t cost);
  bool record_read(const Instance& owner, std::uint32_t index);

  InstanceTree& instances_;
  ExprGraph& graph_;
  std::unordered_map<const Class*, Recordings> classes_;

  const Recording* playing_ = nullptr;
  std::size_t next_script_ = 0;
  std::vector<const Instance*> owners_;
  std::vector<ExprId> leaves_;
  std::vector<ExprId> results_;

  Recording* recording_ = nullptr;
  std::unordered_map<const Instance*, std::uint32_t> owner_numbers_;
  std::unordered_set<const MemberState*> recorded_members_;
  std::unordered_map<VarId, Register> variable_registers_;
  std::unordered_map<ParamId, Register> parameter_registers_;
};

}  // namespace couplet::dyad
