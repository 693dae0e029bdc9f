#include "tools/api/model_handle.h"

#include "compiler/support/render_diagnostic.h"
#include "tools/api/columns.h"

namespace couplet {

const TransientAnalysis& ModelHandle::flat() {
  if (!flat_) flat_ = sources_.flatten_model(definition_);
  if (!flat_) fail();
  return *flat_;
}

CompiledModel ModelHandle::compile(FlatModel model) {
  std::optional<CompiledModel> compiled = CompiledModel::compile(std::move(model), diags());
  if (!compiled) fail();
  compilation = compiled->statistics();
  return std::move(*compiled);
}

std::vector<VarId> ModelHandle::columns(std::span<const std::string> patterns) {
  std::optional<std::vector<VarId>> found = select_columns(flat().model, patterns, diags());
  if (!found) fail();
  return std::move(*found);
}

void ModelHandle::fail(Error::Kind kind) const {
  const std::string text = diagnostics_text(sources_, Severity::error);
  throw ReportedError(kind, text.empty() ? "error: the model has the faults that were reported before\n" : text);
}

void ModelHandle::fail(RunOutcome outcome) const {
  fail(outcome == RunOutcome::solver_gave_up ? Error::Kind::solver_gave_up : Error::Kind::wrong_input);
}

void ModelHandle::refuse(std::string_view code, std::string message, std::string advice) {
  diags().error(code, flat().model.definition, std::move(message)).help(std::move(advice));
  fail();
}

std::string diagnostics_text(const Sources& sources, Severity severity) {
  std::string text;
  for (const Diagnostic& diagnostic : sources.diags.all()) {
    if (diagnostic.severity == severity) text += render_diagnostic(diagnostic, sources.files);
  }
  return text;
}

}  // namespace couplet
