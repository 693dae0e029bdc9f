// Feeds any bytes to the parser or to the reader of Julia helpers, and whatever parses to the flattener. Besides
// crashes and what the sanitizers see, it catches a failure without an error, a place in no file, and output that is
// not text.

#include <algorithm>
#include <cstdint>

#include "compiler/dyad/flatten.h"
#include "compiler/dyad/syntax/parse.h"
#include "compiler/external/compile_external.h"
#include "compiler/flat/equations_text.h"
#include "tests/fuzz/fuzz_input.h"
#include "tests/fuzz/promises.h"
#include "tests/harness/scratch_folder.h"

namespace couplet {
namespace {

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

constexpr const char* bundled = COUPLET_SOURCE_DIR "/stdlib";

void run_dyad(std::string_view text, SourceFiles& files, Diagnostics& diags) {
  Workspace workspace = Workspace::of_text("input", std::string(text), bundled, files, diags);
  const std::vector<std::string_view> outlined = syntax::outline(text).names;
  for (const Definition* definition : workspace.definitions()) {
    require(std::ranges::find(outlined, definition->node->name.text) != outlined.end(), "the outline is complete");
    flatten_definition(workspace, *definition, diags);
  }
}

void run_julia(std::string_view text, SourceFiles& files, Diagnostics& diags) {
  static const harness::ScratchFolder library;
  std::string model = "component M\n  variable x::Real = time\n";
  for (std::size_t at = text.find("#> "); at != std::string_view::npos; at = text.find("#> ", at + 1)) {
    const std::string_view line = text.substr(at + 3, text.find('\n', at) - at - 3);
    if (!is_julia(line)) continue;
    model +=
        "  variable y" + std::to_string(at) + "::Real = sum(" + std::string(line.substr(0, line.rfind(" => "))) + ")\n";
  }
  library.write("Project.toml", "name = \"Lib\"\n");
  library.write("src/Lib.jl", "module Lib\ninclude(\"helpers.jl\")\nend\n");
  library.write("src/helpers.jl", text);
  library.write("src/data.csv", "a,b\n1,2\n3,4.5\n");
  library.write("dyad/m.dyad", model + "end\n");
  Workspace workspace = Workspace::open({library.path(), {}, bundled}, files, diags).value();
  for (const Definition* definition : workspace.definitions()) {
    if (definition->node->kind != syntax::DefinitionKind::component) continue;
    require(flatten(workspace, *definition, {}, diags) || diags.has_errors(), "a failed flattening gives an error");
  }
}

void run(std::string_view text) {
  SourceFiles files;
  Diagnostics diags;
  (is_julia(text) ? run_julia : run_dyad)(text, files, diags);
  require_readable(diags, files);
}

}  // namespace
}  // namespace couplet

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name for it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  couplet::external::forbid();
  couplet::run({reinterpret_cast<const char*>(data), size});
  return 0;
}
