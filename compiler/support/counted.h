#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace couplet {

/// "1 equation", "2 equations"
[[nodiscard]] inline std::string counted(std::uint64_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace couplet
