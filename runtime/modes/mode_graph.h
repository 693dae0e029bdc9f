#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "runtime/modes/affine_forms.h"

namespace couplet::runtime {

/// The expressions of one mode. It folds constants and multiplies out what is linear in the states.
///
/// What depends on the time and discrete values alone keeps the order of its operations, so that it rounds as in the
/// kernels: a clock must tick at the same instant for both.
class ModeGraph {
 public:
  enum class Motion : std::uint8_t {
    constant,
    still,  ///< Constant between events.
    timed,
    general,
    /// Affine in the unknowns of the loop being solved. Such a node is an unknown, or `a` times the unknown `b`.
    unsolved,
    unsupported,  ///< It is nonlinear in those, or has no Taylor series.
  };
  struct Value {
    Motion motion = Motion::unsupported;
    FormId form = AffineForms::zero;  ///< Unless it is constant.
    double number = 0;
  };
  struct Node {
    /// `constant`, `time`, `discrete`, `parameter` for a state or an unknown, `variable` for a sum, or an operation.
    Op op;
    Motion motion;
    std::array<NodeId, 3> operands{};  ///< The slot of a discrete value is the first, and that of a table the second.
    /// The terms of a sum. For a linear operation, a sum with the same time derivative.
    FormId form = AffineForms::zero;
    NodeId slope = no_slot;  ///< The node of a function's derivative.
    double number = 0;       ///< Its value at the run's point.
  };

  /// Begins anew, with the first nodes: the states, the time, and the constant 1.
  void reset(const Model& model, const double* values);
  [[nodiscard]] NodeId one() const { return state_count_ + 1; }

  [[nodiscard]] static Value constant(double number) { return {Motion::constant, AffineForms::zero, number}; }
  [[nodiscard]] Value leaf(NodeId node) { return {nodes_[node].motion, forms_.single(node)}; }
  [[nodiscard]] Value discrete(Slot slot);
  /// A new unknown. Those of one loop must be made one after another, so that their nodes are adjacent.
  [[nodiscard]] Value unknown();
  [[nodiscard]] Value apply(Op op, Value a, Value b = constant(0), Value c = constant(0));
  [[nodiscard]] Value apply_to_table(Op op, Value position, Slot table);
  [[nodiscard]] Value sum(FormId form);
  /// Its value at the run's point. It must not be `unsolved`.
  [[nodiscard]] double number_of(Value value);

  [[nodiscard]] FormId form_of(Value value);
  [[nodiscard]] NodeId node_of(Value value);
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const AffineForms& forms() const { return forms_; }
  [[nodiscard]] AffineForms& forms() { return forms_; }

 private:
  NodeId add(const Node& node);
  [[nodiscard]] Value operation(Op op, Motion motion, Value a, Value b, Value c = constant(0));
  [[nodiscard]] Value linear(Op op, Value a, Value b);
  [[nodiscard]] Value nonlinear(Op op, Motion motion, Value a, Value b);
  [[nodiscard]] Value scale_unknowns(Value affine, Value coefficient);
  [[nodiscard]] Value power(Value base, Value exponent);
  [[nodiscard]] Value function(Op op, Value a, Value b);
  [[nodiscard]] Value slope_of(Op op, Value a, Value b, Value result);
  [[nodiscard]] FormId tangent_of(Value value);

  std::uint32_t state_count_ = 0;
  const double* values_ = nullptr;
  AffineForms forms_;
  NodeId numbered_ = 0;  ///< The nodes before it have their `number`.
  std::vector<Node> nodes_;
  std::vector<NodeId> sum_nodes_;  ///< For each form that has one.
  std::map<std::tuple<Op, NodeId, NodeId, NodeId>, NodeId> operations_;
  std::map<std::uint64_t, NodeId> constants_;  ///< By their bits.
};

}  // namespace couplet::runtime
