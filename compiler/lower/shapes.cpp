#include "compiler/lower/shapes.h"

#include <array>

namespace couplet {
namespace {

using Step = ShapeTable::Step;

Op op_of(std::uint64_t word) { return static_cast<Op>(word & UINT8_MAX); }
Step operand_of(std::uint64_t word, std::size_t k) { return static_cast<Step>(word >> (16 * (k + 1))); }

}  // namespace

std::size_t ShapeTable::Hash::operator()(const std::vector<Word>& steps) const {
  Word hash = 0;
  for (const Word word : steps) hash = std::rotl(hash ^ word, 23) * 0x9E3779B97F4A7C15ULL;
  return hash;
}

void ShapeTable::begin_row() {
  steps_.clear();
  cells_.clear();
  parameters_.clear();
}

Step ShapeTable::without_blend(Step step) {
  const Word word = steps_[step];
  if (op_of(word) != Op::blend) return step;
  return apply(Op::select, operand_of(word, 0), operand_of(word, 1), operand_of(word, 2));
}

ExprId ShapeTable::build(Step result) {
  std::vector<ExprId> values;
  for (const Word word : std::span(steps_).first(result + std::size_t{1})) {
    const Op op = op_of(word);
    std::array<ExprId, 3> operands{};
    for (std::size_t k = 0; k < arity(op); ++k) operands[k] = values[operand_of(word, k)];
    switch (op) {
      case Op::constant:
        values.push_back(graph.constant(std::bit_cast<float>(static_cast<std::uint32_t>(word >> 16U))));
        break;
      case Op::variable: values.push_back(graph.variable(VarId{operand_of(word, 0)})); break;
      case Op::parameter: values.push_back(graph.parameter(ParamId{operand_of(word, 0)})); break;
      default: values.push_back(graph.apply(op, operands[0], operands[1], operands[2]));
    }
  }
  return values.back();
}

std::uint32_t ShapeTable::end_row(Step result, bool is_crossing, bool is_share) {
  steps_.push_back(result);
  const auto [known, is_new] = by_steps_.try_emplace(steps_);
  if (is_new) {
    const ExprId value = build(result);
    const auto varying = static_cast<std::uint32_t>(cells_.size());
    const auto fixed = static_cast<std::uint32_t>(parameters_.size());
    const std::uint64_t key = std::uint64_t{index_of(value)} << 32U | varying << 16U | fixed;
    known->second = by_expression_.try_emplace(key, static_cast<std::uint32_t>(shapes.size())).first->second;
    if (known->second == shapes.size()) shapes.push_back({value, varying, fixed, is_crossing, is_share});
  }
  ++shapes[known->second].row_count;
  return known->second;
}

}  // namespace couplet
