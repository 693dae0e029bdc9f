#pragma once

#include <string>
#include <string_view>

#include "compiler/flat/reporter.h"
#include "compiler/modelica/library/libraries.h"

namespace couplet::modelica {

/// The absolute path that a `modelica://` or `file://` URI, or a plain path, stands for. It need not exist.
[[nodiscard]] std::string path_of_uri(Libraries& libraries, std::string_view uri, SourceSpan span, Reporter& report);

}  // namespace couplet::modelica
