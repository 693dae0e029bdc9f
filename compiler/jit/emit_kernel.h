#pragma once

#include <cstdint>
#include <string>

#include "compiler/lower/lower.h"

namespace llvm {
class Module;
}

namespace couplet {

/// One of the two functions of `runtime::Kernel`.
struct KernelFunction {
  std::uint32_t shape;
  bool differentiates;
  bool uses_vectors = false;  ///< Only to evaluate a shape whose rows come in strips.

  [[nodiscard]] std::string name() const {
    return (differentiates ? "differentiate." : "evaluate.") + std::to_string(shape);
  }
};

/// Adds the function to the module. It calls the C library's elementary functions by their names, and
/// `search` and `lookup` with a number and a table's address.
void emit_kernel(const KernelSource& source, KernelFunction function, llvm::Module& module);

}  // namespace couplet
