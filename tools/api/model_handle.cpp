#include "tools/api/model_handle.h"

#include "compiler/support/temporarily.h"
#include "tools/api/columns.h"
#include "tools/api/model_messages.h"

namespace couplet {

void ModelHandle::begin_request() {
  if (use_ == Use::many_requests) diags().clear();
}

const TransientAnalysis& ModelHandle::flat() {
  if (!flat_ && flattening_) flat_ = flattening_->with(sources_.overrides);
  if (!flat_) flatten_anew();
  return *flat_;
}

void ModelHandle::flatten_anew() {
  flat_ = sources_.flatten_model(definition_);
  if (!flat_ && use_ == Use::many_requests) {
    // A file is parsed once, so only the first request that needs it is told of its errors.
    if (diags().has_errors()) {
      flattening_errors_ = diags();
    } else {
      append(flattening_errors_, diags());
    }
  }
  if (!flat_) fail();
  if (use_ == Use::one_request) return;
  flattening_.emplace(*flat_, sources_.overrides);
  cache_.clear();
}

void ModelHandle::forget(std::optional<TransientAnalysis> known) {
  flat_ = std::move(known);
  compiled_.reset();
}

CompiledModel ModelHandle::compile(FlatModel model) {
  const bool is_cached = flattening_ && !bypasses_cache_;
  if (!is_cached) ++own_compilations_;
  std::optional<CompiledModel> made = is_cached ? cache_.compile(std::move(model), flattening_->free_names(), diags())
                                                : CompiledModel::compile(std::move(model), diags());
  if (!made) fail();
  compilation = made->statistics();
  return std::move(*made);
}

CompiledModel ModelHandle::compiled() {
  if (!compiled_) compiled_ = compile(flat().model);
  return *compiled_;
}

void ModelHandle::carry_out(const std::function<void()>& request, const std::function<bool()>& is_worth_repeating) {
  flat();
  if (!flattening_ || flattening_->free_names().empty()) {
    request();
    return;
  }
  Diagnostics before = diags();
  try {
    request();
    return;
  } catch (const ReportedError&) {
    if (is_worth_repeating && !is_worth_repeating()) throw;
  }
  diags() = std::move(before);
  compiled_.reset();
  const Temporarily bypass(bypasses_cache_, true);
  request();
}

std::vector<VarId> ModelHandle::columns(std::span<const std::string> patterns) {
  std::optional<std::vector<VarId>> found = select_columns(flat().model, patterns, diags());
  if (!found) fail();
  return std::move(*found);
}

void ModelHandle::fail(Error::Kind kind) const {
  std::vector<Message> errors = messages_of(sources_, Severity::error);
  const std::string text =
      errors.empty() ? "error: the model has the faults that were reported before\n" : text_of(errors);
  throw ReportedError(kind, text, std::move(errors));
}

void ModelHandle::fail(RunOutcome outcome) const {
  if (outcome == RunOutcome::interrupted) throw Error(Error::Kind::cancelled, "the run was cancelled");
  fail(outcome == RunOutcome::solver_gave_up ? Error::Kind::solver_gave_up : Error::Kind::wrong_input);
}

void ModelHandle::refuse(std::string_view code, std::string message, std::string advice) {
  diags().error(code, flat().model.definition, std::move(message)).help(std::move(advice));
  fail();
}

}  // namespace couplet
