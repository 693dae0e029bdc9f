#include "tools/api/installation.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <memory>

namespace couplet {
namespace {

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, decltype(&std::free)> resolved(realpath(path.c_str(), nullptr), std::free);
  return resolved ? resolved.get() : "";
}

/// The file of the shared library that holds this code; empty in the program itself.
std::string own_library() {
  Dl_info symbol{};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_library), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  return object != nullptr ? object->l_name : "";
}

/// The first two paths lead to the installed file, from the program or from the shared library. If it is not there,
/// this is a build folder, which holds both of those, and `built` leads to the file from there.
std::string find_beside(const std::string& from_program, const std::string& from_library, const std::string& built) {
  const std::string library = own_library();
  const std::string self = real_path(library.empty() ? "/proc/self/exe" : library);
  const std::string folder = self.substr(0, self.rfind('/') + 1);
  const std::string installed = real_path(folder + (library.empty() ? from_program : from_library));
  return installed.empty() ? real_path(folder + built) : installed;
}

}  // namespace

std::string find_bundled_libraries() {
  return find_beside(COUPLET_STDLIB_FROM_PROGRAM, COUPLET_STDLIB_FROM_LIBRARY, "stdlib");
}

std::string find_support_file(const std::string& name) {
  return find_beside(COUPLET_SUPPORT_FROM_PROGRAM "/" + name, "couplet/" + name, "support/" + name);
}

}  // namespace couplet
