#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/flatten/flat_model.h"
#include "compiler/flatten/reporter.h"

namespace couplet::flattening {

struct Context;

struct CycleLink {
  std::string name;
  SourceSpan span;
};
/// Each link needs the next, and the last needs the first.
void report_parameter_cycle(Reporter& report, std::span<const CycleLink> links);

/// The parameters that stay symbolic: their bindings, and in the end their values.
class Parameters {
 public:
  explicit Parameters(Context& context) : context_(context) {}

  ParamId add(NameId name, NameId owner, SourceSpan declaration, ValueType type);
  void bind(ParamId id, ExprId binding, SourceSpan span);
  /// Makes it an unknown of initialization.
  void bind_to_missing(ParamId id, ExprId guess);
  /// It counts only if the parameter turns out to be an unknown. The first, which is the outermost, wins.
  void set_guess(ParamId id, ExprId guess) {
    if (entries_[id].guess == no_id<ExprId>) entries_[id].guess = guess;
  }
  void bind_to_julia(ParamId id, const NeedsJulia& call);
  /// Where it is given its value.
  [[nodiscard]] SourceSpan binding_span(ParamId id) const { return entries_[id].span; }
  void set_priority(VarId variable, ExprId priority) { priorities_.emplace_back(variable, priority); }

  /// Computes all values, in time linear in the bindings. Reports cycles, and values that do not fit their type.
  void evaluate();
  /// After `evaluate`; NaN for an invariant that depends on a parameter without a value.
  double value_of(ExprId invariant);
  /// Takes out the parameters that have no value before the run. One that depends on `missing` becomes a variable
  /// with a derivative of 0. One that needs Julia code is an error if anything but a guess needs it in turn.
  void remove_unvalued();

 private:
  /// Why a node has no value; of two operands, the greater decides.
  enum class Status : std::uint8_t { unvisited, visiting, known, missing, julia, faulty };
  struct Entry {
    NameId owner{};
    SourceSpan span;  ///< Of the binding.
    Status status = Status::faulty;
    ExprId guess = no_id<ExprId>;
    std::uint32_t julia_call = 0;
  };

  void visit(ExprId root);
  void finish_node(ExprId id);
  void report_cycle(ExprId again);
  void check_value(ParamId id, double value);
  [[nodiscard]] ExprId operand_of(ExprId id, std::size_t position) const;
  VarId make_unknown(ParamId id);

  Context& context_;
  Store<ParamId, Entry> entries_;
  std::vector<NeedsJulia> julia_calls_;
  std::vector<std::pair<VarId, ExprId>> priorities_;
  Store<ExprId, Status> statuses_;
  Store<ExprId, double> values_;
  std::vector<std::pair<ExprId, std::uint32_t>> stack_;  // each node with the next operand to visit
};

}  // namespace couplet::flattening
