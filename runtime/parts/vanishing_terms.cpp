#include "runtime/parts/vanishing_terms.h"

#include <algorithm>

namespace couplet::runtime {
namespace {

bool vanishes(Op op, bool a, bool b, bool c) {
  switch (op) {
    case Op::negate:
    case Op::no_event:
    case Op::abs:
    case Op::divide: return a;
    case Op::multiply: return a || b;
    case Op::add:
    case Op::subtract:
    case Op::min:
    case Op::max: return a && b;
    case Op::select:
    case Op::blend: return b && c;
    default: return false;
  }
}

/// What the row asks of an instruction's result.
enum class Demand : std::uint8_t { finite, nonzero, exact };

/// Of an operand, by an instruction of which `own` is asked. `is_zero` is for both operands.
Demand demand_on(Op op, std::size_t operand, Demand own, std::array<bool, 2> is_zero) {
  const bool is_free = own == Demand::finite;
  switch (op) {
    case Op::negate:
    case Op::add:
    case Op::subtract: return is_free ? own : Demand::exact;
    // Of two factors that are 0, the first stays so.
    case Op::multiply:
      return is_free || (is_zero[1 - operand] && (operand == 1 || !is_zero[0])) ? Demand::finite : Demand::exact;
    case Op::divide:
      if (operand == 0) return is_free ? own : Demand::exact;
      return is_free || is_zero[0] ? Demand::nonzero : Demand::exact;
    default: return Demand::exact;
  }
}

}  // namespace

void VanishingTerms::find_zeros() {
  zeros_.clear();
  for (const Instruction& step : kernel_->tape) {
    const auto operand = [&](std::size_t k) { return k < arity(step.op) && zeros_[step.operands[k]] != 0; };
    const bool result = step.op == Op::constant   ? step.constant == 0
                        : step.op == Op::variable ? zero_inputs_[step.operands[0] - 1] != 0
                                                  : vanishes(step.op, operand(0), operand(1), operand(2));
    zeros_.push_back(result ? 1 : 0);
  }
}

std::vector<bool> VanishingTerms::idle_inputs() const {
  const std::vector<Instruction>& tape = kernel_->tape;
  std::vector<Demand> demands(tape.size(), Demand::finite);
  demands.back() = Demand::exact;
  std::vector<bool> is_idle(zero_inputs_.size(), true);
  for (std::size_t k = tape.size(); k-- > 0;) {
    const auto& [op, at, constant] = tape[k];
    if (op == Op::variable && demands[k] == Demand::exact) is_idle[at[0] - 1] = false;
    for (std::size_t operand = 0; operand < arity(op); ++operand) {
      const std::array is_zero{zeros_[at[0]] != 0, arity(op) > 1 && zeros_[at[1]] != 0};
      demands[at[operand]] = std::max(demands[at[operand]], demand_on(op, operand, demands[k], is_zero));
    }
  }
  return is_idle;
}

}  // namespace couplet::runtime
