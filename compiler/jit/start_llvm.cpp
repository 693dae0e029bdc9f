#include "compiler/jit/start_llvm.h"

#include <mutex>

using Constructor = void (*)();

// The linker script defines them. Without it both are null, and the constructors have run before `main`.
extern "C" [[gnu::weak]] const Constructor couplet_llvm_constructors[];
extern "C" [[gnu::weak]] const Constructor couplet_llvm_constructors_end[];

namespace couplet {

void start_llvm() {
  static std::once_flag once;
  std::call_once(once, [] {
    for (const Constructor* next = couplet_llvm_constructors; next < couplet_llvm_constructors_end; ++next) (*next)();
  });
}

}  // namespace couplet
