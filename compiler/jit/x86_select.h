#pragma once

#include <span>
#include <vector>

#include "compiler/jit/x86_assembler.h"
#include "compiler/lower/rows.h"

namespace couplet::x86 {

/// One instruction of a kernel's body, before it has registers. Its operands are earlier steps.
struct Step {
  enum class Kind : std::uint8_t {
    input,       ///< The row's slot at `position`.
    constant,    ///< With these `bits`.
    arithmetic,  ///< An `opcode` that has a form for a single double.
    packed,      ///< One that has none. The mask of a `blend` is its third operand.
    call,        ///< Of the function for `op`. A table is at the row's `position`.
    store,       ///< Of the result with the number `position`.
  };
  Kind kind;
  Opcode opcode{};
  std::uint8_t operand_count = 0;
  std::array<std::uint32_t, 3> operands{};
  std::optional<std::uint8_t> immediate;
  Op op{};
  std::uint32_t position = 0;
  std::uint64_t bits = 0;

  /// Whether it can be read from memory at any time.
  [[nodiscard]] bool is_leaf() const { return kind <= Kind::constant; }
};

/// Instruction selection for expressions of a shape. The steps round as LLVM's kernels do.
[[nodiscard]] std::vector<Step> select_steps(const ExprGraph& graph, const EquationShape& shape,
                                             std::span<const ExprId> results);

}  // namespace couplet::x86
