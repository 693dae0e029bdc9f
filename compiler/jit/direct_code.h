#pragma once

#include <memory>
#include <span>

#include "compiler/lower/lower.h"

namespace couplet {

/// The kernels as machine code that Couplet writes itself, without starting LLVM.
class DirectCode {
 public:
  /// Whether the processor is an x86-64 with AVX.
  [[nodiscard]] static bool is_supported();

  /// Fills in the functions of the kernel at each shape's position. Throws if the system grants no memory for code.
  DirectCode(const KernelSource& source, std::span<runtime::Kernel> kernels);

 private:
  std::shared_ptr<void> pages_;
};

}  // namespace couplet
