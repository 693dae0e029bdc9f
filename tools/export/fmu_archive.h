#pragma once

#include <cstdint>
#include <string>

#include "tools/export/model_description.h"

namespace couplet::exchange {

/// Whether Ctrl-C and SIGTERM wait until the temporary files are removed. A program that embeds Couplet owns them.
enum class Signals : std::uint8_t { deferred, left_alone };

/// The bytes of the FMU: the description, and the kernels linked with the runtime by the system's `cc`.
/// It sets the token of the contents. Throws `Error` if it cannot link, and `OutputError`.
[[nodiscard]] std::string fmu_archive(Contents& contents, FmiVersion version, Signals signals = Signals::deferred);

}  // namespace couplet::exchange
