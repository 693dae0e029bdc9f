#pragma once

#include "compiler/jit/emit_kernel.h"
#include "compiler/jit/x86_assembler.h"

namespace couplet::x86 {

/// Appends a function for the System V calling convention, and returns the position of its entry.
///
/// A kernel is one loop around straight code, with nothing to hoist or to reorder. So a single pass that allocates
/// registers as it goes makes much the same code as LLVM, in a thousandth of the time.
[[nodiscard]] std::size_t emit(const KernelSource& source, KernelFunction function, Assembler& code);

}  // namespace couplet::x86
