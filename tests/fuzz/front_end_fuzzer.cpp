// Feeds any bytes to the parser, and whatever parses to the flattener. Besides crashes and what the sanitizers see,
// it catches a failure without an error, a place in no file, and output that is not text.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "compiler/dyad/flatten.h"
#include "compiler/dyad/syntax/parse.h"
#include "compiler/flat/equations_text.h"
#include "compiler/support/render_diagnostic.h"
#include "compiler/support/utf8.h"

namespace couplet {
namespace {

void require(bool holds, const char* promise) {
  if (!holds) {
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
  }
}

void flatten_definition(Workspace& workspace, const Definition& definition, Diagnostics& diags) {
  require(check_definition(workspace, definition, diags) || diags.has_errors(), "a failed check gives an error");
  if (definition.node->kind == syntax::DefinitionKind::analysis) {
    require(flatten_transient(workspace, definition, {}, diags) || diags.has_errors(),
            "a failed analysis gives an error");
  } else if (definition.node->kind == syntax::DefinitionKind::component) {
    const auto model = flatten(workspace, definition, {}, diags);
    require(model || diags.has_errors(), "a failed flattening gives an error");
    require(!model || !equations_text(*model).empty(), "a flat model can be printed");
  }
}

void run(std::string_view text) {
  SourceFiles files;
  Diagnostics diags;
  Workspace workspace = Workspace::of_text("input", std::string(text), COUPLET_SOURCE_DIR "/stdlib", files, diags);
  const std::vector<std::string_view> outlined = syntax::outline(text).names;
  for (const Definition* definition : workspace.definitions()) {
    require(std::ranges::find(outlined, definition->node->name.text) != outlined.end(), "the outline is complete");
    flatten_definition(workspace, *definition, diags);
  }
  for (const Diagnostic& diagnostic : diags.all()) {
    require(!diagnostic.code.empty() && !diagnostic.message.empty(), "a diagnostic has a code and a message");
    require(!diagnostic.span.known() || files.locate(diagnostic.span.begin), "a diagnostic's place is in a file");
  }
  const std::string messages = render_diagnostics(diags, files);
  require(valid_utf8_length(messages) == messages.size(), "messages are UTF-8");
}

}  // namespace
}  // namespace couplet

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  couplet::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
