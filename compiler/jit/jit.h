#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "compiler/lower/lower.h"

namespace couplet {

class DirectCode;

/// The kernels as machine code. On x86-64 with AVX, Couplet writes it directly. Elsewhere LLVM does: quickly at first,
/// optimizing only the shapes with rows enough to repay it; the others follow once runs have taken long. All versions
/// of a kernel give the very same numbers.
class MachineCode {
 public:
  enum class Generator : std::uint8_t { quickest, llvm };

  /// Fills in the functions of the kernel at each shape's position. Both arguments must outlive the code.
  /// Throws if no code can be made for this machine.
  MachineCode(const KernelSource& source, std::span<runtime::Kernel> kernels,
              Generator generator = Generator::quickest);
  ~MachineCode();

  /// Any thread may report the time that it has spent running the model. Once the total is large, the call optimizes
  /// LLVM's kernels.
  void count_running_time(double seconds) const;

 private:
  class Versions;
  std::unique_ptr<DirectCode> direct_;
  std::unique_ptr<Versions> versions_;
};

/// A relocatable object file with all kernels optimized, for any processor of this one's family. It defines
/// `couplet_kernels`, the two functions of each shape in turn, and `data` as `couplet_data` and `couplet_data_size`.
[[nodiscard]] std::string kernel_object(const KernelSource& source, std::string_view data);

/// The kernels as LLVM assembly.
[[nodiscard]] std::string kernel_text(const KernelSource& source);

}  // namespace couplet
