#pragma once

#include <cstdint>
#include <string_view>

namespace couplet {

/// A range of bytes. All loaded files share one space of offsets, so a span needs no file id; offset 0 is in no file.
struct SourceSpan {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] bool known() const { return begin != 0; }
  bool operator==(const SourceSpan&) const = default;
};

/// A string of a model, with the place where it is written.
struct StringLiteral {
  std::string_view value;  ///< Without quotes, with escapes resolved and with LF line endings.
  SourceSpan span;
};

}  // namespace couplet
