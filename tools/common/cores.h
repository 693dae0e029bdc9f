#pragma once

#include <sched.h>

#include <algorithm>
#include <cstddef>
#include <thread>

namespace couplet {

/// How many cores this process may run on, which a container or a batch system may have limited.
inline std::size_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace couplet
