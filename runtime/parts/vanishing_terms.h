#pragma once

#include <vector>

#include "runtime/model/program.h"

namespace couplet::runtime {

/// Tells what becomes of a row while some of its inputs are 0. Like the equations themselves, it takes the other factor
/// of a product for finite.
class VanishingTerms {
 public:
  /// `is_zero` is asked about each input's slot.
  template <class IsZero>
  void examine(const Program& program, Row row, IsZero is_zero) {
    kernel_ = &program.kernel(row);
    zero_inputs_.clear();
    for (const Slot input : program.inputs(row)) zero_inputs_.push_back(is_zero(input) ? 1 : 0);
    find_zeros();
  }

  [[nodiscard]] bool is_zero() const { return zeros_.back() != 0; }
  /// For each input, whether it only enters terms that vanish, and in such a way that 1 can stand for it.
  [[nodiscard]] std::vector<bool> idle_inputs() const;

 private:
  void find_zeros();

  const Kernel* kernel_ = nullptr;
  std::vector<char> zero_inputs_;
  std::vector<char> zeros_;  ///< For each instruction.
};

}  // namespace couplet::runtime
