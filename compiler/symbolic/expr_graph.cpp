#include "compiler/symbolic/expr_graph.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/symbolic/differentiate.h"
#include "compiler/symbolic/traverse.h"

namespace couplet {
namespace {

/// To search a longer list of users would cost more than a cache miss in the hash table.
constexpr int longest_list = 8;

std::size_t hash(Op op, const std::array<ExprId, 3>& fields) {
  const std::uint64_t pair = std::uint64_t{index_of(fields[0])} << 32U | index_of(fields[1]);
  const std::uint64_t rest = std::uint64_t{index_of(fields[2])} << 8U | static_cast<std::uint8_t>(op);
  std::uint64_t mixed = (pair ^ (pair >> 29U)) * 0x9E3779B97F4A7C15ULL + rest * 0xC2B2AE3D27D4EB4FULL;
  mixed ^= mixed >> 32U;
  return (mixed * 0x9E3779B97F4A7C15ULL) >> 32U;
}

constexpr std::uint64_t bit_of(Op op) { return std::uint64_t{1} << static_cast<unsigned>(op); }
static_assert(bit_of(Op::blend) != 0, "each operation needs a bit");

/// Field by field, since comparing the arrays calls `memcmp`.
bool is_node(const Node& node, Op op, const std::array<ExprId, 3>& fields) {
  return node.op == op && node.fields[0] == fields[0] && node.fields[1] == fields[1] && node.fields[2] == fields[2];
}

}  // namespace

[[gnu::always_inline]] inline ExprId ExprGraph::add_node(Op op, const std::array<ExprId, 3>& fields) {
  bool has_variable = op == Op::variable;
  bool has_time = op == Op::time || op == Op::discrete || op == Op::local;
  for (std::size_t k = 0; k < arity(op); ++k) {
    has_variable |= nodes_[fields[k]].has_variable;
    has_time |= nodes_[fields[k]].has_time;
  }
  if (has_variable || has_time) varying_ops_ |= bit_of(op);
  listings_.add();
  // Filled in place: to copy a node whose fields have just been written stalls the processor.
  const ExprId id = nodes_.add();
  Node& node = nodes_[id];
  node.op = op;
  node.has_variable = has_variable;
  node.has_time = has_time;
  node.fields[0] = fields[0];
  node.fields[1] = fields[1];
  node.fields[2] = fields[2];
  return id;
}

ExprGraph::ExprGraph(Zeros zeros) : zeros_(zeros), table_(256, no_id<ExprId>) {
  signed_constant(0);
  signed_constant(1);
  add_node(Op::time, {});
}

bool ExprGraph::has_varying(std::initializer_list<Op> ops) const {
  return std::ranges::any_of(ops, [&](Op op) { return (varying_ops_ & bit_of(op)) != 0; });
}

// A full list stays full and a set bit stays set, so a node is always sought where it was put. The older operand's list
// is tried next: in `A[i, j] * x[j]` the list of `x[j]` soon fills, while each parameter has only one user.
[[gnu::always_inline]] inline ExprId ExprGraph::intern_with(ExprId host, Op op, const std::array<ExprId, 3>& fields) {
  const std::uint32_t key = index_of(fields[0]) + index_of(fields[1]) + index_of(fields[2]) + static_cast<unsigned>(op);
  const auto bit = static_cast<std::uint8_t>(1U << (key * 0x9E3779B9U >> 29U));
  // Most nodes are new, which the filter shows without a walk through users that have left the cache.
  for (bool is_last = arity(op) != 2; (nodes_[host].user_filter & bit) != 0; is_last = true) {
    int length = 0;
    for (ExprId user = listings_[host].first_user; user != no_id<ExprId>; user = listings_[user].next_user, ++length) {
      if (is_node(nodes_[user], op, fields)) return user;
    }
    if (length < longest_list) break;
    if (is_last) return intern_by_hash(op, fields);
    host = std::min(fields[0], fields[1]);
  }
  nodes_[host].user_filter |= bit;
  const ExprId id = add_node(op, fields);
  listings_[id].next_user = std::exchange(listings_[host].first_user, id);
  return id;
}

[[gnu::always_inline]] inline ExprId ExprGraph::intern(Op op, ExprId a, ExprId b, ExprId c) {
  return intern_with(std::max({a, b, c}), op, {a, b, c});
}

ExprId ExprGraph::intern_by_hash(Op op, const std::array<ExprId, 3>& fields) {
  if (2 * hashed_count_ > table_.size()) grow_table();
  const std::size_t mask = table_.size() - 1;
  std::size_t place = hash(op, fields) & mask;
  for (; table_[place] != no_id<ExprId>; place = (place + 1) & mask) {
    if (is_node(nodes_[table_[place]], op, fields)) return table_[place];
  }
  ++hashed_count_;
  return table_[place] = add_node(op, fields);
}

void ExprGraph::grow_table() {
  const std::vector<ExprId> old = std::exchange(table_, std::vector<ExprId>(4 * table_.size(), no_id<ExprId>));
  const std::size_t mask = table_.size() - 1;
  for (const ExprId id : old) {
    if (id == no_id<ExprId>) continue;
    std::size_t place = hash(nodes_[id].op, nodes_[id].fields) & mask;
    while (table_[place] != no_id<ExprId>) place = (place + 1) & mask;
    table_[place] = id;
  }
}

ExprId ExprGraph::constant(double value) {
  if (value == 1) return one;
  if (value == 0 && zeros_ == Zeros::merged) return zero;
  if (value != -1) return signed_constant(value);
  if (minus_one_ == no_id<ExprId>) minus_one_ = signed_constant(value);
  return minus_one_;
}

ExprId ExprGraph::signed_constant(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return intern_by_hash(Op::constant, {static_cast<ExprId>(bits & UINT32_MAX), static_cast<ExprId>(bits >> 32U)});
}

ExprId ExprGraph::parameter(ParamId id) {
  while (index_of(id) >= parameters_.size()) parameters_.add(no_id<ExprId>);
  if (parameters_[id] == no_id<ExprId>) parameters_[id] = add_node(Op::parameter, {static_cast<ExprId>(id)});
  return parameters_[id];
}

ExprId ExprGraph::discrete(DiscreteId id) { return intern_by_hash(Op::discrete, {static_cast<ExprId>(id)}); }

ExprId ExprGraph::local() { return add_node(Op::local, {}); }

ExprId ExprGraph::table(std::vector<double> entries) {
  const auto position = static_cast<std::size_t>(std::ranges::find(tables_, entries) - tables_.begin());
  if (position == tables_.size()) {
    if (runtime::SharedRoutine routine = runtime::stored_routine(entries)) routines_.push_back(std::move(routine));
    tables_.push_back(std::move(entries));
  }
  return intern_by_hash(Op::table, {static_cast<ExprId>(position)});
}

ExprId ExprGraph::intern_variable(VarId id, std::uint32_t order) {
  while (index_of(id) >= plain_variables_.size()) plain_variables_.add(no_id<ExprId>);
  ExprId& leaf = plain_variables_[id];
  if (leaf == no_id<ExprId>) leaf = add_node(Op::variable, {static_cast<ExprId>(id)});
  return order == 0 ? leaf : intern_with(leaf, Op::variable, {static_cast<ExprId>(id), static_cast<ExprId>(order)});
}

ExprId ExprGraph::apply(Op op, ExprId a, ExprId b, ExprId c) {
  switch (op) {
    case Op::negate: return negate(a);
    case Op::add: return add(a, b);
    case Op::subtract: return subtract(a, b);
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::power: return power(a, b);
    case Op::select: return select(a, b, c);
    case Op::argument:
    case Op::call: return intern(op, a, b, c);
    case Op::blend: return b == c ? b : intern(op, a, b, c);
    case Op::no_event: return nodes_[a].is_parameter_expression() || nodes_[a].op == op ? a : intern(op, a);
    default: break;
  }
  if (op == Op::signed_zero && is_constant(a)) return signed_constant(compute(op, nodes_[a].number()));
  if (is_constant(a) && is_constant(b)) return constant(compute(op, nodes_[a].number(), nodes_[b].number()));
  if (op == Op::logical_and || op == Op::logical_or) {
    if (is_constant(b)) std::swap(a, b);
    if (is_constant(a)) return (a == zero) == (op == Op::logical_and) ? a : b;
  }
  if (a == b && is_comparison(op)) return op == Op::less ? zero : one;
  if (a == b && (op == Op::min || op == Op::max)) return a;
  if (nodes_[a].op == Op::negate) {
    // An alias may flip a sign; this keeps the flipped and the plain form one node.
    const ExprId inner = nodes_[a].fields[0];
    if (op == Op::cos || op == Op::abs) return intern(op, inner);
    if (op == Op::sin) return negate(intern(op, inner));
  }
  return intern(op, a, b);
}

ExprId ExprGraph::negate(ExprId a) {
  const Node node = nodes_[a];
  if (node.op == Op::constant) return constant(-node.number());
  return node.op == Op::negate ? node.fields[0] : intern(Op::negate, a);
}

// Negations move outward through sums and products, where they often cancel.

ExprId ExprGraph::add(ExprId a, ExprId b) {
  if (a == zero && zeros_ == Zeros::merged) return b;
  if (b == zero && zeros_ == Zeros::merged) return a;
  const Node left = nodes_[a];
  const Node right = nodes_[b];
  if (left.op == Op::constant && right.op == Op::constant) return constant(left.number() + right.number());
  if (right.op == Op::negate) return subtract(a, right.fields[0]);
  if (left.op == Op::negate) return subtract(b, left.fields[0]);
  return intern(Op::add, a, b);
}

ExprId ExprGraph::subtract(ExprId a, ExprId b) {
  if (b == zero) return a;
  if (a == zero && zeros_ == Zeros::merged) return negate(b);
  const Node left = nodes_[a];
  const Node right = nodes_[b];
  if (left.op == Op::constant && right.op == Op::constant) return constant(left.number() - right.number());
  if (a == b) return zero;
  if (right.op == Op::negate) return add(a, right.fields[0]);
  if (left.op == Op::negate) return negate(add(left.fields[0], b));
  return intern(Op::subtract, a, b);
}

ExprId ExprGraph::multiply(ExprId a, ExprId b) {
  if (is_constant(b)) std::swap(a, b);
  const Node left = nodes_[a];
  const Node right = nodes_[b];
  if (left.op == Op::constant) {
    if (right.op == Op::constant) return constant(left.number() * right.number());
    if (a == zero) return zero;
    if (a == one) return b;
    if (left.number() == -1) return negate(b);
  }
  if (left.op == Op::negate) return negate(multiply(left.fields[0], b));
  if (right.op == Op::negate) return negate(multiply(a, right.fields[0]));
  return intern(Op::multiply, a, b);
}

ExprId ExprGraph::divide(ExprId a, ExprId b) {
  const Node left = nodes_[a];
  const Node right = nodes_[b];
  if (left.op == Op::constant && right.op == Op::constant) return constant(left.number() / right.number());
  if (a == zero || b == one) return a;
  if (right.op == Op::constant && right.number() == -1) return negate(a);
  if (left.op == Op::negate) return negate(divide(left.fields[0], b));
  if (right.op == Op::negate) return negate(divide(a, right.fields[0]));
  return intern(Op::divide, a, b);
}

ExprId ExprGraph::power(ExprId base, ExprId exponent) {
  if (exponent == zero || base == one) return one;
  if (exponent == one) return base;
  if (is_constant(base) && is_constant(exponent)) {
    return constant(std::pow(nodes_[base].number(), nodes_[exponent].number()));
  }
  return intern(Op::power, base, exponent);
}

ExprId ExprGraph::select(ExprId condition, ExprId if_true, ExprId if_false) {
  if (is_constant(condition)) return nodes_[condition].number() == 0 ? if_false : if_true;
  return if_true == if_false ? if_true : intern(Op::select, condition, if_true, if_false);
}

ExprId ExprGraph::time_derivative(ExprId id) {
  const Node root = nodes_[id];
  if (root.op == Op::variable) return variable(root.derivative().variable, root.derivative().order + 1);
  time_derivatives_.resize(nodes_.size(), no_id<ExprId>);
  const auto is_flat = [&](ExprId at) {
    return nodes_[at].is_parameter_expression() || is_piecewise_constant(nodes_[at].op);
  };
  const auto rate = [&](ExprId at) { return is_flat(at) ? zero : time_derivatives_[at]; };
  std::vector<ExprId> stack;
  visit_operands_first(
      *this, id, stack, [&](ExprId at) { return rate(at) != no_id<ExprId>; },
      [&](ExprId at) {
        const Node node = nodes_[at];
        if (arity(node.op) == 0) {
          time_derivatives_[at] = node.op == Op::time ? one : time_derivative(at);
          return;
        }
        std::array<ExprId, 3> rates{};
        for (std::size_t k = 0; k < arity(node.op); ++k) rates[k] = rate(node.fields[k]);
        time_derivatives_[at] = chain_rule(*this, at, rates);
      });
  return rate(id);
}

}  // namespace couplet
