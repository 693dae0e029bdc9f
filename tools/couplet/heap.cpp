#include "tools/couplet/heap.h"

#include <malloc.h>

namespace couplet::cli {
namespace {

constexpr int largest_heap_block = 32 << 20;  ///< The most that the C library allows.
constexpr int kept_memory = 1 << 30;

}  // namespace

void prepare_heap() {
  mallopt(M_MMAP_THRESHOLD, largest_heap_block);
  mallopt(M_TRIM_THRESHOLD, kept_memory);
}

}  // namespace couplet::cli
