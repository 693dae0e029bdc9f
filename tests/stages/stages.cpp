#include "tests/stages/stages.h"

#include <algorithm>

#include "compiler/structure/explain/model_wording.h"

namespace couplet::testing {

Stages::Stages(const std::string& text, const std::vector<Override>& overrides) : flat_(flatten_text(text, overrides)) {
  REQUIRE_MESSAGE(flat_.model.has_value(), flat_.messages);
  evaluate_ = std::make_unique<ParameterEvaluator>(flat_.model->graph, flat_.model->parameter_values);
}

std::string Stages::refusal() {
  Diagnostics diags;
  reduced_ = reduce(*flat_.model, *evaluate_, diags);
  std::string codes;
  for (const Diagnostic& diagnostic : diags.all()) codes += (codes.empty() ? "" : " ") + std::string(diagnostic.code);
  CHECK(codes.empty() == reduced_.has_value());
  return codes;
}

const ReducedSystem& Stages::reduced() {
  if (!reduced_) REQUIRE(refusal() == "");
  return *reduced_;
}

const LoweredModel& Stages::lowered() {
  if (!lowered_) lowered_ = lower(*flat_.model, reduced(), *evaluate_);
  return *lowered_;
}

const MachineCode& Stages::code(MachineCode::Generator generator) {
  const KernelSource& source = lowered().kernels;
  if (!code_) code_.emplace(source, lowered_->model.program.kernels, generator);
  return *code_;
}

const runtime::Model& Stages::model() {
  code();
  return lowered_->model;
}

Lines Stages::names(const std::vector<std::uint32_t>& unknowns) {
  Lines result;
  for (const std::uint32_t unknown : unknowns) {
    result.push_back(unknown_name(*flat_.model, reduced().unknowns, unknown).text);
  }
  std::ranges::sort(result);
  return result;
}

runtime::Slot Stages::slot(std::string_view variable) {
  const auto position = &flat_.variable(variable) - &*flat_.model->variables.begin();
  const runtime::Output output = lowered().outputs[static_cast<VarId>(position)];
  REQUIRE_FALSE(output.negated);
  return output.slot;
}

}  // namespace couplet::testing
