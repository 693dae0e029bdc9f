#pragma once

#include <cstdint>

namespace couplet::build {

enum class Purpose : std::uint8_t {
  simulate,
  check,  ///< The model may be a part: what only a model around it could supply may be lacking.
};

}  // namespace couplet::build
