#include "compiler/jit/direct_code.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <system_error>

#include "compiler/jit/x86_emit.h"

namespace couplet {

bool DirectCode::is_supported() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx");
#else
  return false;
#endif
}

DirectCode::DirectCode(const KernelSource& source, std::span<runtime::Kernel> kernels) {
  if (kernels.empty()) return;
  struct Entries {
    std::size_t evaluate, differentiate;
  };
  x86::Assembler code;
  std::vector<Entries> entries;
  entries.reserve(kernels.size());
  for (std::uint32_t shape = 0; shape < kernels.size(); ++shape) {
    const std::optional<EquationShape::Strip>& strip = source.shapes[shape].strip;
    entries.push_back({x86::emit(source, {shape, false, strip.has_value()}, code),
                       strip ? entries[strip->plain].differentiate : x86::emit(source, {shape, true}, code)});
  }

  const std::size_t size = code.position();
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  pages_.reset(start, [size](void* pages) { munmap(pages, size); });
  auto* bytes = static_cast<std::uint8_t*>(start);
  std::ranges::copy(code.bytes(), bytes);
  if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "the system does not let the model's code run");
  }
  for (std::size_t k = 0; k < kernels.size(); ++k) {
    runtime::Kernel& kernel = kernels[k];
    kernel.evaluate = reinterpret_cast<decltype(kernel.evaluate)::Function>(bytes + entries[k].evaluate);
    kernel.differentiate = reinterpret_cast<decltype(kernel.differentiate)>(bytes + entries[k].differentiate);
  }
}

}  // namespace couplet
