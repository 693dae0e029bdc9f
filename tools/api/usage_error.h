#pragma once

#include <string>
#include <utility>

#include "include/couplet/error.h"

namespace couplet {

/// The flags or settings are wrong, whatever the model. The program then exits with status 2.
struct UsageError : Error {
  explicit UsageError(const std::string& message, std::string way_out = {})
      : Error(Kind::wrong_usage, message, {{.code = "usage", .summary = message, .advice = way_out, .text = message}}),
        advice(std::move(way_out)) {}
  std::string advice;
};

}  // namespace couplet
