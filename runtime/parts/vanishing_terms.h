#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "runtime/model/program.h"

namespace couplet::runtime {

/// What is left of a row without the terms that vanish: operations of arithmetic, of which the last gives the target.
struct PrunedRow {
  struct Operand {
    enum class Kind : std::uint8_t { number, slot, step };
    Kind kind = Kind::number;
    std::uint32_t index = 0;
    double number = 0;
  };
  struct Step {
    Op op;
    std::array<Operand, 2> operands;
  };

  Slot target;
  std::vector<Step> steps;
};

/// For rows of one addition, subtraction, multiplication or division. It needs no compiler.
[[nodiscard]] Kernel arithmetic_kernel(Op op);

/// Tells what becomes of a row while some of its inputs are 0. Like the equations themselves, it takes the other factor
/// of a product for finite.
class VanishingTerms {
 public:
  explicit VanishingTerms(const Program& program) : program_(program) {}

  /// `is_zero` is asked about each input's slot.
  template <class IsZero>
  void examine(Row row, IsZero is_zero) {
    row_ = row;
    zero_inputs_.clear();
    for (const Slot input : program_.inputs(row)) zero_inputs_.push_back(is_zero(input) ? 1 : 0);
    find_zeros();
  }

  [[nodiscard]] bool is_zero() const { return zeros_.back() != 0; }
  /// The row without its vanishing terms, which gives the same number. Empty if more than arithmetic is left. `values`
  /// has the parameters.
  [[nodiscard]] std::optional<PrunedRow> prune(std::span<const double> values) const;

 private:
  void find_zeros();

  const Program& program_;
  Row row_ = 0;
  std::vector<char> zero_inputs_;
  std::vector<char> zeros_;  ///< For each instruction.
};

}  // namespace couplet::runtime
