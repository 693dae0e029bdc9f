#pragma once

#include <string_view>

/// The text that `couplet_embed` in CMake has put into the program under this name.
#define COUPLET_EMBEDDED(name)                                     \
  [] {                                                             \
    extern const char embedded_##name[] __asm__("couplet_" #name); \
    return std::string_view(embedded_##name);                      \
  }()
