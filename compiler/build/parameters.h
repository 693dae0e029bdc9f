#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compiler/flat/flat_model.h"
#include "compiler/flat/reporter.h"

namespace couplet::build {

struct CycleLink {
  std::string name;
  SourceSpan span;
};
/// Each link needs the next, and the last needs the first.
void report_parameter_cycle(Reporter& report, std::span<const CycleLink> links);

/// The parameters that stay symbolic: their bindings, and in the end their values.
class Parameters {
 public:
  Parameters(FlatModel& model, Reporter& report) : model_(model), report_(report) {}

  /// Returns its leaf in the graph. It needs one of the three bindings below.
  ExprId add(const Parameter& parameter, NameId owner);
  void bind(ParamId id, ExprId binding, SourceSpan span);
  /// Makes it an unknown of initialization.
  void bind_to_missing(ParamId id, ExprId guess);
  /// It is used only if the parameter turns out to be an unknown. The first guess that is given wins.
  void set_guess(ParamId id, ExprId guess) {
    if (entries_[id].guess == no_id<ExprId>) entries_[id].guess = guess;
  }
  /// Leaves it without a value, which is an error only if a relation needs it.
  void bind_to_unresolved(ParamId id, const Unresolved& problem);
  /// Where it is given its value.
  [[nodiscard]] SourceSpan binding_span(ParamId id) const { return entries_[id].span; }
  /// A state priority may be a parameter expression, so `evaluate` enters it in the model.
  void set_priority(VarId variable, ExprId priority) { priorities_.emplace_back(variable, priority); }

  /// Computes all values, in time linear in the bindings. Reports cycles, and values that do not fit their type.
  void evaluate();
  /// After `evaluate`; NaN for a parameter expression that needs a parameter without a value.
  double value_of(ExprId expression);
  /// Takes out the parameters that have no value before the run. One that depends on `missing` becomes a variable
  /// with a derivative of 0. One that is unresolved is an error if anything but a guess needs it.
  void remove_unvalued();

 private:
  /// Whether a node has a value, or why not. A node gets the greatest status among its operands.
  enum class Status : std::uint8_t { unvisited, visiting, known, missing, unresolved, faulty };
  struct Entry {
    NameId owner{};
    SourceSpan span;  ///< Of the binding.
    Status status = Status::faulty;
    ExprId guess = no_id<ExprId>;
    std::uint32_t problem = 0;
  };

  void visit(ExprId root);
  void finish_node(ExprId id);
  void report_cycle(ExprId again);
  void check_value(ParamId id, double value);
  [[nodiscard]] ExprId operand_of(ExprId id, std::size_t position) const;
  VarId make_unknown(ParamId id);

  FlatModel& model_;
  Reporter& report_;
  Store<ParamId, Entry> entries_;
  std::vector<Unresolved> unresolved_;
  std::vector<std::pair<VarId, ExprId>> priorities_;
  Store<ExprId, Status> statuses_;
  Store<ExprId, double> values_;
  std::vector<std::pair<ExprId, std::uint32_t>> stack_;  // each node with the next operand to visit
};

}  // namespace couplet::build
