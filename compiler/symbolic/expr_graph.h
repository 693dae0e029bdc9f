#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <vector>

#include "compiler/support/growing_store.h"
#include "compiler/support/ids.h"
#include "runtime/model/op.h"
#include "runtime/model/routine.h"

namespace couplet {

enum class ExprId : std::uint32_t {};
enum class VarId : std::uint32_t {};
enum class ParamId : std::uint32_t {};
enum class DiscreteId : std::uint32_t {};

/// A variable differentiated `order` times.
struct Derivative {
  VarId variable{};
  std::uint32_t order = 0;

  auto operator<=>(const Derivative&) const = default;
};

struct Node {
  Op op = Op::constant;
  bool has_variable = false;
  bool has_time = false;         ///< Or a discrete value, or a local.
  std::uint8_t user_filter = 0;  ///< For `ExprGraph` alone: a Bloom filter of the node's list of users.
  /// The operands; a leaf keeps its payload here instead.
  std::array<ExprId, 3> fields{};

  [[nodiscard]] std::span<const ExprId> operands() const { return {fields.data(), arity(op)}; }
  /// Whether the value holds for a whole run: it has only constants and parameters.
  [[nodiscard]] bool is_parameter_expression() const { return !has_variable && !has_time; }

  [[nodiscard]] double number() const {
    return std::bit_cast<double>(std::uint64_t{index_of(fields[1])} << 32U | index_of(fields[0]));
  }
  [[nodiscard]] ParamId parameter() const { return static_cast<ParamId>(fields[0]); }
  [[nodiscard]] DiscreteId discrete() const { return static_cast<DiscreteId>(fields[0]); }
  [[nodiscard]] Derivative derivative() const { return {static_cast<VarId>(fields[0]), index_of(fields[1])}; }
};

/// Scalar expressions as one graph. Equal expressions have equal ids, and an operand's id is below its user's.
///
/// Building folds constants and identities (`0 * x`, `x - x`, `--x`). It never reorders the operands of a sum by
/// id, so all instances of an equation keep one shape. Booleans are the numbers 0 and 1.
class ExprGraph {
 public:
  static constexpr ExprId zero{0};
  static constexpr ExprId one{1};
  static constexpr ExprId time{2};

  /// Whether -0 is a constant of its own. A model's graph merges the two, so that every zero is `zero`.
  enum class Zeros : std::uint8_t { merged, distinct };

  ExprGraph() : ExprGraph(Zeros::merged) {}
  explicit ExprGraph(Zeros zeros);

  /// By value, since building moves the nodes.
  Node operator[](ExprId id) const { return nodes_[id]; }
  [[nodiscard]] std::uint32_t size() const { return nodes_.size(); }
  [[nodiscard]] bool is_constant(ExprId id) const { return nodes_[id].op == Op::constant; }
  /// Whether any node that is no parameter expression has one of these operations. If not, a pass for them can return.
  [[nodiscard]] bool has_varying(std::initializer_list<Op> ops) const;

  ExprId constant(double value);
  /// Keeps the sign of a zero, for an operand or a value in which it can matter.
  ExprId signed_constant(double value);
  ExprId parameter(ParamId id);
  ExprId variable(VarId id, std::uint32_t order = 0) {
    const bool is_known = order == 0 && index_of(id) < plain_variables_.size() && plain_variables_[id] != no_id<ExprId>;
    return is_known ? plain_variables_[id] : intern_variable(id, order);
  }
  ExprId variable(Derivative derivative) { return variable(derivative.variable, derivative.order); }

  ExprId discrete(DiscreteId id);
  /// A new leaf each time.
  ExprId local();
  /// Equal lists give the same leaf. The list must not be empty.
  ExprId table(std::vector<double> entries);
  ExprId table_for(runtime::Routine routine) { return table(runtime::store(std::move(routine))->table()); }
  /// Those that its tables stand for.
  [[nodiscard]] const std::vector<runtime::SharedRoutine>& routines() const { return routines_; }
  [[nodiscard]] std::span<const double> entries(ExprId table) const {
    return tables_[index_of(nodes_[table].fields[0])];
  }

  /// Any operation that is no leaf, with as many operands as its arity.
  ExprId apply(Op op, ExprId a, ExprId b = zero, ExprId c = zero);

  ExprId negate(ExprId a);
  ExprId add(ExprId a, ExprId b);
  ExprId subtract(ExprId a, ExprId b);
  ExprId multiply(ExprId a, ExprId b);
  ExprId divide(ExprId a, ExprId b);
  ExprId power(ExprId base, ExprId exponent);
  ExprId select(ExprId condition, ExprId if_true, ExprId if_false);

  /// The derivative in time. Each node is differentiated once, however often it is asked for.
  ExprId time_derivative(ExprId id);

  /// For `derived_routine` alone: by a routine's table and the inputs that move, the table of its derivative.
  std::map<std::pair<ExprId, std::vector<bool>>, ExprId> derived_routines;

 private:
  /// Hash-consing without a hash: a node is looked up in a short list of the users of its newest operand. That operand
  /// was touched a moment ago, so the list is in the cache.
  struct Listing {
    ExprId first_user = no_id<ExprId>;
    ExprId next_user = no_id<ExprId>;
  };

  ExprId intern(Op op, ExprId a, ExprId b = zero, ExprId c = zero);
  ExprId intern_variable(VarId id, std::uint32_t order);
  ExprId intern_with(ExprId host, Op op, const std::array<ExprId, 3>& fields);
  ExprId intern_by_hash(Op op, const std::array<ExprId, 3>& fields);
  ExprId add_node(Op op, const std::array<ExprId, 3>& fields);
  void grow_table();

  Zeros zeros_;
  GrowingStore<ExprId, Node> nodes_;
  GrowingStore<ExprId, Listing> listings_;
  std::uint64_t varying_ops_ = 0;
  ExprId minus_one_ = no_id<ExprId>;
  std::vector<ExprId> table_;  // open addressing, for constants and for nodes whose lists are full
  std::size_t hashed_count_ = 0;
  Store<VarId, ExprId> plain_variables_;
  Store<ParamId, ExprId> parameters_;
  Store<ExprId, ExprId> time_derivatives_;
  std::vector<std::vector<double>> tables_;
  std::vector<runtime::SharedRoutine> routines_;
};

}  // namespace couplet
