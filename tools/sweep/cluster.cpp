#include "tools/sweep/cluster.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "include/couplet/error.h"
#include "tools/api/installation.h"
#include "tools/common/cores.h"
#include "tools/common/text.h"

namespace couplet::sweep {
namespace {

std::size_t ranks_by(const char* variable) {
  const char* text = std::getenv(variable);
  return static_cast<std::size_t>(std::clamp(finite_number(text == nullptr ? "" : text).value_or(1), 1.0, 1e9));
}

}  // namespace

std::unique_ptr<Cluster> join_cluster() {
  if (ranks_by("OMPI_COMM_WORLD_SIZE") == 1) return nullptr;
  const std::string path = find_support_file("mpi.so");
  if (path.empty()) {
    throw Error(Error::Kind::wrong_input,
                "this Couplet was built without Open MPI: install `libopenmpi-dev` and build it again, or run the "
                "sweep without `mpirun`");
  }
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);  // MPI loads modules that need its symbols
  void* entry = module == nullptr ? nullptr : dlsym(module, "couplet_join_cluster");
  if (entry == nullptr) throw Error(Error::Kind::wrong_input, fmt::format("cannot load Open MPI: {}", dlerror()));
  return std::unique_ptr<Cluster>(reinterpret_cast<decltype(&couplet_join_cluster)>(entry)());
}

std::size_t own_cores() {
  const std::size_t neighbours = ranks_by("OMPI_COMM_WORLD_LOCAL_SIZE");
  const std::size_t share = neighbours == 1 ? usable_cores() : std::thread::hardware_concurrency() / neighbours;
  return std::clamp<std::size_t>(share, 1, usable_cores());
}

}  // namespace couplet::sweep
