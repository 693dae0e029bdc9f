#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace couplet::syntax {

struct JsonFault {
  std::size_t offset = 0;
  std::string reason;
  bool too_deep = false;  ///< Past `limits::nesting`.
};

/// The first fault in a JSON text, found without building its value.
[[nodiscard]] std::optional<JsonFault> check_json(std::string_view text);

}  // namespace couplet::syntax
