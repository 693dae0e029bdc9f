#pragma once

#include <cstdio>
#include <cstdlib>

#include "compiler/support/render_diagnostic.h"
#include "compiler/support/utf8.h"

namespace couplet {

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

inline void require_readable(const Diagnostics& diags, const SourceFiles& files) {
  for (const Diagnostic& diagnostic : diags.all()) {
    require(!diagnostic.code.empty() && !diagnostic.message.empty(), "a diagnostic has a code and a message");
    require(!diagnostic.span.known() || files.locate(diagnostic.span.begin), "a diagnostic's place is in a file");
  }
  const std::string messages = render_diagnostics(diags, files);
  require(valid_utf8_length(messages) == messages.size(), "messages are UTF-8");
}

}  // namespace couplet
