#include "runtime/parts/vanishing_terms.h"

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

constexpr std::uint32_t width = 3;

template <Op Operation>
void evaluate(double* values, const Slot* rows, std::uint32_t count) {
  for (const Slot* row = rows; row < rows + std::size_t{width} * count; row += width) {
    const double a = values[row[1]];
    const double b = values[row[2]];
    values[row[0]] = Operation == Op::add        ? a + b
                     : Operation == Op::subtract ? a - b
                     : Operation == Op::multiply ? a * b
                                                 : a / b;
  }
}

template <Op Operation>
void differentiate(const double* values, const Slot* rows, std::uint32_t count, double* partials) {
  for (std::size_t at = 0; at < std::size_t{width} * count; at += width) {
    const double a = values[rows[at + 1]];
    const double b = values[rows[at + 2]];
    partials[at + 1] = Operation == Op::multiply ? b : Operation == Op::divide ? 1 / b : 1;
    partials[at + 2] = Operation == Op::add        ? 1
                       : Operation == Op::subtract ? -1
                       : Operation == Op::multiply ? a
                                                   : -(a / b) / b;
  }
}

template <Op Operation>
Kernel kernel_for() {
  return {.evaluate = evaluate<Operation>,
          .differentiate = differentiate<Operation>,
          .varying = width - 1,
          .width = width,
          .tape = {{Op::variable, {1}, 0}, {Op::variable, {2}, 0}, {Operation, {0, 1}, 0}}};
}

}  // namespace

Kernel arithmetic_kernel(Op op) {
  switch (op) {
    case Op::add: return kernel_for<Op::add>();
    case Op::subtract: return kernel_for<Op::subtract>();
    case Op::multiply: return kernel_for<Op::multiply>();
    default: return kernel_for<Op::divide>();
  }
}

void VanishingTerms::find_zeros() {
  zeros_.clear();
  for (const Instruction& step : program_.kernel(row_).tape) {
    const auto operand = [&](std::size_t k) { return k < arity(step.op) && zeros_[step.operands[k]] != 0; };
    const bool result = step.op == Op::constant   ? step.constant == 0
                        : step.op == Op::variable ? zero_inputs_[step.operands[0] - 1] != 0
                                                  : vanishes(step.op, operand(0), operand(1), operand(2));
    zeros_.push_back(result ? 1 : 0);
  }
}

std::optional<PrunedRow> VanishingTerms::prune(std::span<const double> values) const {
  using Operand = PrunedRow::Operand;
  const std::vector<Instruction>& tape = program_.kernel(row_).tape;
  const std::span<const Slot> slots = program_.slots(row_);
  std::vector<char> is_needed(tape.size());
  is_needed.back() = 1;
  for (std::size_t k = tape.size(); k-- > 0;) {
    if (zeros_[k] != 0) is_needed[k] = 0;
    for (std::size_t operand = 0; is_needed[k] != 0 && operand < arity(tape[k].op); ++operand)
      is_needed[tape[k].operands[operand]] = 1;
  }
  PrunedRow pruned{slots[0]};
  const auto add_step = [&](Op op, Operand a, Operand b) {
    pruned.steps.push_back({op, {a, b}});
    return Operand{Operand::Kind::step, static_cast<std::uint32_t>(pruned.steps.size() - 1)};
  };
  std::vector<Operand> results(tape.size());
  for (std::size_t k = 0; k < tape.size(); ++k) {
    if (is_needed[k] == 0) continue;
    const auto& [op, at, constant] = tape[k];
    switch (op) {
      case Op::constant: results[k].number = constant; break;
      case Op::parameter: results[k].number = values[slots[at[0]]]; break;
      case Op::variable: results[k] = {Operand::Kind::slot, slots[at[0]]}; break;
      case Op::negate: results[k] = add_step(Op::subtract, {}, results[at[0]]); break;
      case Op::add:
      case Op::subtract:
        results[k] = zeros_[at[1]] != 0                    ? results[at[0]]
                     : zeros_[at[0]] != 0 && op == Op::add ? results[at[1]]
                                                           : add_step(op, results[at[0]], results[at[1]]);
        break;
      case Op::multiply:
      case Op::divide: results[k] = add_step(op, results[at[0]], results[at[1]]); break;
      default: return std::nullopt;
    }
  }
  if (results.back().kind != Operand::Kind::step) add_step(Op::add, results.back(), {});
  return pruned;
}

}  // namespace couplet::runtime
