#include "tools/couplet/heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace couplet::cli {
namespace {

/// Address space only: a page costs nothing until it is touched.
constexpr int reserve = 1 << 30;
constexpr int usual_padding = 128 << 10;
constexpr std::uintptr_t huge_page = 2 << 20;
/// Huge pages spare a large model most page faults. But a virtual machine may have returned its free ones to its host,
/// and then they are several times as slow to get as small ones. So most runs take none, and no run takes many.
constexpr std::uintptr_t in_small_pages = 32 << 20;
constexpr std::uintptr_t in_huge_pages = 128 << 20;

bool is_unlimited(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

/// Grows the heap at once, since only memory that is already mapped can be marked for huge pages.
void reserve_huge_pages() {
  char* const start = static_cast<char*>(sbrk(0));
  mallopt(M_TOP_PAD, reserve);
  void* volatile growth = std::malloc(huge_page);  // volatile, or the compiler drops the pair
  std::free(growth);
  mallopt(M_TOP_PAD, usual_padding);
  char* first = start + in_small_pages;
  first += -reinterpret_cast<std::uintptr_t>(first) % huge_page;
  if (static_cast<char*>(sbrk(0)) >= first + in_huge_pages) madvise(first, in_huge_pages, MADV_HUGEPAGE);
}

}  // namespace

void prepare_heap() {
  // Each stage frees large arrays that the next could use.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, reserve + (256 << 20));
  if (is_unlimited(RLIMIT_AS) && is_unlimited(RLIMIT_DATA)) reserve_huge_pages();
}

}  // namespace couplet::cli
