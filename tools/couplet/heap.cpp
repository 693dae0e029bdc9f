#include "tools/couplet/heap.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <new>

#include "tools/common/cores.h"

namespace couplet::cli {
namespace {

using Address = std::uintptr_t;

constexpr int largest_heap_block = 32 << 20;  ///< The most that the C library allows.
constexpr int kept_memory = 1 << 30;

/// A small run is over after fewer page faults, and would lose more by a thread than it gains. The size of its heap
/// says less, since it leaves large buffers nearly untouched. The faults are counted whenever the heap has grown by a
/// chunk.
constexpr long faults_worth_a_thread = 500;
/// The thread keeps this share of the heap's size ahead of its use, within these bounds. All of that may be wasted.
constexpr Address lead_divisor = 8;
constexpr Address least_lead = 1 << 20;
constexpr int most_lead = 8 << 20;
/// It maps so many bytes in one call, during which the process can get no more address space. Any page size divides it.
constexpr Address chunk_size = 128 << 10;
constexpr std::size_t thread_stack_size = 256 << 10;

Address heap_start = 0;
/// A block of the heap that ends above this address makes the thread go on.
std::atomic<Address> next_alarm = UINTPTR_MAX;
/// The thread is to map the chunks between these two, counted from the start of the heap.
std::uint32_t first_chunk = 0;
std::atomic<std::uint32_t> wanted_chunks = 0;

Address heap_end() { return reinterpret_cast<Address>(sbrk(0)); }
std::uint32_t chunk_of(Address address) { return static_cast<std::uint32_t>((address - heap_start) / chunk_size); }

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

// It goes backward, since the program is already filling a large block from its beginning.
void* map_pages(void* /*unused*/) {
  for (std::uint32_t done = first_chunk;;) {
    wanted_chunks.wait(done);
    const std::uint32_t wanted = wanted_chunks;
    for (std::uint32_t chunk = wanted; chunk-- > done;) {
      // It changes no contents, and if it fails, as before Linux 5.14, the pages fault in as usual.
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      madvise(reinterpret_cast<void*>(heap_start + chunk * chunk_size), chunk_size, MADV_POPULATE_WRITE);
    }
    done = wanted;
  }
}

/// Unlike `std::thread`, this allocates nothing by `new`.
bool start_thread(Address used) {
  if (usable_cores() < 2) return false;
  mallopt(M_TOP_PAD, 2 * most_lead);
  wanted_chunks = first_chunk = chunk_of(used);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, thread_stack_size);
  sigset_t signals;
  sigfillset(&signals);
  pthread_attr_setsigmask_np(&attributes, &signals);
  pthread_t thread{};
  const bool has_started = pthread_create(&thread, &attributes, map_pages, nullptr) == 0;
  pthread_attr_destroy(&attributes);
  return has_started;
}

[[gnu::noinline]] void keep_ahead_of(Address used) {
  // Large blocks and those of other threads lie elsewhere. The exchange lets only one caller through at a time.
  if (used > heap_end() || next_alarm.exchange(UINTPTR_MAX) == UINTPTR_MAX) return;
  if (page_faults() < faults_worth_a_thread) {
    next_alarm = used + chunk_size;
    return;
  }
  static const bool has_thread = start_thread(used);
  if (!has_thread) return;
  const Address lead = std::clamp<Address>((used - heap_start) / lead_divisor, least_lead, most_lead);
  const Address end = std::min(used + lead, heap_end());
  wanted_chunks = chunk_of(end);
  wanted_chunks.notify_one();
  next_alarm = std::min(used + lead / 2, end);
}

void* allocate(std::size_t size) {
  void* block = std::malloc(size);
  const Address end = reinterpret_cast<Address>(block) + size;
  if (end > next_alarm.load(std::memory_order_relaxed) && block != nullptr) keep_ahead_of(end);
  return block;
}

}  // namespace

void prepare_heap() {
  mallopt(M_MMAP_THRESHOLD, largest_heap_block);
  mallopt(M_TRIM_THRESHOLD, kept_memory);
  heap_start = heap_end() / chunk_size * chunk_size;
  next_alarm = heap_start + least_lead;
}

}  // namespace couplet::cli

void* operator new(std::size_t size) {
  void* block = couplet::cli::allocate(size);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return couplet::cli::allocate(size); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }
