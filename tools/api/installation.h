#pragma once

#include <string>

/// Where the files are that come with Couplet. They are sought from the place of the program or the library that holds
/// this code, so an installation may be moved as a whole. A result is empty if the files are not there.
namespace couplet {

/// The folder of the Dyad libraries.
std::string find_bundled_libraries();
/// A file or a folder of compiled code, such as the runtime for FMUs.
std::string find_support_file(const std::string& name);

}  // namespace couplet
