#include "compiler/jit/x86_select.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace couplet::x86 {
namespace {

using Value = std::uint32_t;

/// The immediates of `vcmppd`. A NaN fails all but `unequal_or_nan`.
enum class Test : std::uint8_t { equal = 0, less = 1, less_equal = 2, unequal_or_nan = 4, ordered = 7, unequal = 12 };
/// The immediate of `vroundpd`.
constexpr std::uint8_t round_down = 9;

class Selector {
 public:
  Selector(const ExprGraph& graph, const EquationShape& shape) : graph_(graph), shape_(shape) {}

  std::vector<Step> run(std::span<const ExprId> results) {
    for (std::uint32_t k = 0; k < results.size(); ++k) {
      add({.kind = Step::Kind::store, .operand_count = 1, .operands = {value(results[k])}, .position = k});
    }
    return std::move(steps_);
  }

 private:
  Value add(const Step& step) {
    steps_.push_back(step);
    return static_cast<Value>(steps_.size() - 1);
  }

  Value number(double constant) {
    const auto bits = std::bit_cast<std::uint64_t>(constant);
    const auto [known, is_new] = constants_.try_emplace(bits);
    if (is_new) known->second = add({.kind = Step::Kind::constant, .bits = bits});
    return known->second;
  }

  Value arithmetic(Opcode opcode, Value a, Value b) { return add({Step::Kind::arithmetic, opcode, 2, {a, b}}); }
  Value bitwise(Opcode opcode, Value a, Value b) { return add({Step::Kind::packed, opcode, 2, {a, b}}); }
  Value mask(Test test, Value a, Value b) {
    return add({Step::Kind::arithmetic, Opcode::compare, 2, {a, b}, static_cast<std::uint8_t>(test)});
  }
  Value holds(Value condition) { return mask(Test::unequal_or_nan, condition, number(0)); }
  Value truth(Value mask) { return bitwise(Opcode::bit_and, mask, number(1)); }
  Value choose(Value mask, Value if_set, Value otherwise) {
    return add({Step::Kind::packed, Opcode::blend, 3, {otherwise, if_set, mask}});
  }

  // A shape is small, so recursion is safe.
  Value value(ExprId id) {
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    const Value result = compute(graph_[id]);
    return values_[id] = result;
  }

  [[nodiscard]] std::uint32_t position_of(const Node& leaf) const {
    return 1 + (leaf.op == Op::variable ? index_of(leaf.derivative().variable)
                                        : shape_.varying + index_of(leaf.parameter()));
  }

  Value integer_power(Value base, int exponent) {
    if (exponent < 0) {
      const Value divisor = integer_power(base, -exponent);
      return arithmetic(Opcode::divide, number(1), divisor);
    }
    if (exponent == 1) return base;
    const Value half = integer_power(base, exponent / 2);
    const Value square = arithmetic(Opcode::multiply, half, half);
    return exponent % 2 == 0 ? square : arithmetic(Opcode::multiply, square, base);
  }

  // The processor's min and max return their second operand for a NaN or for zeros of unlike sign. Joining the bits of
  // both orders gives the NaN, or the right zero.
  Value extreme(Opcode opcode, Value a, Value b) {
    const Value first = arithmetic(opcode, a, b);
    const Value second = arithmetic(opcode, b, a);
    const Value joined = bitwise(Opcode::bit_or, first, second);
    if (opcode == Opcode::min) return joined;
    const Value difference = bitwise(Opcode::bit_xor, first, second);
    return bitwise(Opcode::bit_xor, joined, bitwise(Opcode::bit_and, difference, number(-0.0)));
  }

  Value blend(Value share, Value if_one, Value if_zero) {
    const Value change = arithmetic(Opcode::multiply, share, arithmetic(Opcode::subtract, if_one, if_zero));
    const Value mixed = arithmetic(Opcode::add, if_zero, change);
    const Value side = choose(mask(Test::less, number(0.5), share), if_one, if_zero);
    const Value is_between = mask(Test::unequal, arithmetic(Opcode::multiply, share, share), share);
    return choose(bitwise(Opcode::bit_and, is_between, mask(Test::ordered, mixed, mixed)), mixed, side);
  }

  Value compute(const Node& node) {
    if (node.op == Op::constant) return number(node.number());
    if (arity(node.op) == 0) return add({.kind = Step::Kind::input, .position = position_of(node)});
    const Value a = value(node.fields[0]);
    Step call{.kind = Step::Kind::call, .operand_count = 1, .operands = {a}, .op = node.op};
    if (node.op == Op::search || node.op == Op::lookup) {
      call.position = position_of(graph_[node.fields[1]]);
      return add(call);
    }
    if (node.op == Op::power && graph_.is_constant(node.fields[1])) {
      return integer_power(a, static_cast<int>(graph_[node.fields[1]].number()));
    }
    const Value b = arity(node.op) > 1 ? value(node.fields[1]) : a;
    const Value c = arity(node.op) > 2 ? value(node.fields[2]) : a;
    switch (node.op) {
      case Op::negate: return bitwise(Opcode::bit_xor, a, number(-0.0));
      case Op::signed_zero: return bitwise(Opcode::bit_and, a, number(-0.0));
      case Op::abs: return bitwise(Opcode::and_not, number(-0.0), a);
      case Op::floor: return add({Step::Kind::packed, Opcode::round, 1, {a}, round_down});
      case Op::sqrt: return add({Step::Kind::arithmetic, Opcode::sqrt, 1, {a}});
      case Op::add: return arithmetic(Opcode::add, a, b);
      case Op::subtract: return arithmetic(Opcode::subtract, a, b);
      case Op::multiply: return arithmetic(Opcode::multiply, a, b);
      case Op::divide: return arithmetic(Opcode::divide, a, b);
      case Op::min: return extreme(Opcode::min, a, b);
      case Op::max: return extreme(Opcode::max, a, b);
      case Op::less: return truth(mask(Test::less, a, b));
      case Op::less_equal: return truth(mask(Test::less_equal, a, b));
      case Op::equal: return truth(mask(Test::equal, a, b));
      case Op::logical_not: return truth(mask(Test::equal, a, number(0)));
      case Op::logical_and:
      case Op::logical_or: {
        const Value first = holds(a);
        return truth(bitwise(node.op == Op::logical_and ? Opcode::bit_and : Opcode::bit_or, first, holds(b)));
      }
      case Op::select: return choose(holds(a), b, c);
      case Op::blend: return blend(a, b, c);
      default: break;
    }
    call.operand_count = static_cast<std::uint8_t>(arity(node.op));
    call.operands[1] = b;
    return add(call);
  }

  const ExprGraph& graph_;
  const EquationShape& shape_;
  std::vector<Step> steps_;
  std::unordered_map<ExprId, Value> values_;
  std::unordered_map<std::uint64_t, Value> constants_;
};

}  // namespace

std::vector<Step> select_steps(const ExprGraph& graph, const EquationShape& shape, std::span<const ExprId> results) {
  return Selector(graph, shape).run(results);
}

}  // namespace couplet::x86
