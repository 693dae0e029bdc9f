// Flattens the model of an analysis, and reads its settings.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/dyad/calibration_settings.h"
#include "compiler/dyad/compat/intrinsics.h"
#include "compiler/dyad/overrides.h"

namespace couplet {

namespace dyad {
namespace {

void set_scope(Modifier& modifier, const Namespace& scope) {
  modifier.scope = &scope;
  for (Modifier& child : modifier.children) set_scope(child, scope);
}

AnalysisRequest::Kind kind_of(Expansion& expansion, const Class& type) {
  for (const Definition* base : type.lineage) {
    if (const auto kind = intrinsic_analysis(*base)) return *kind;
  }
  expansion.builder.report.unsupported(type.definition->node->name.span,
                                       fmt::format("running `{}`, which extends none of `TransientAnalysis`, "
                                                   "`SteadyStateAnalysis`, `InitializationAnalysis`, "
                                                   "`CalibrationAnalysis` and the analyses of `DyadControlSystems`",
                                                   type.name()));
}

const Class& analysis_class(Expansion& expansion, const Definition& analysis) {
  expansion.require_kind(analysis, syntax::DefinitionKind::analysis);
  const Class& type = expansion.classes.class_of(analysis, analysis.node->name.span);
  for (const Definition* part : type.lineage) {
    if (!part->node->relations.empty())
      expansion.builder.report.unsupported(part->node->relations[0].span, "relations in an analysis");
  }
  return type;
}

Value member_named(Expansion& expansion, Instance& analysis, std::string_view name) {
  const std::uint32_t index = analysis.type->find(expansion.workspace.symbols().intern(name));
  if (index == no_member || expansion.instances.member(analysis, index).kind == Kind::absent) {
    expansion.builder.report.fail("unknown-member", analysis.declaration,
                                  fmt::format("the analysis `{}` has no `{}`", analysis.type->name(), name));
  }
  return expansion.instances.member(analysis, index);
}

/// Whether anything but its declaration gives the member a value.
bool is_stated(Expansion& expansion, const Instance& analysis, std::string_view name) {
  const auto symbol = expansion.workspace.symbols().intern(name);
  const auto names_it = [&](const Layer& layer) { return layer.modifier->child(symbol) != nullptr; };
  return analysis.type->members[analysis.type->find(symbol)].modifiers.size() > 1 ||
         std::ranges::any_of(analysis.layers, names_it);
}

/// The analyses of DyadControlSystems differ in which of these they have, and so do its versions.
void read_linear_settings(Expansion& expansion, Instance& analysis, AnalysisRequest& request) {
  const auto has = [&](std::string_view name) { return std::ranges::count(request.parameters, name) > 0; };
  const auto add_texts = [&](std::vector<std::string>& texts, std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      if (!has(name)) continue;
      const Value setting = member_named(expansion, analysis, name);
      for (const Value& element : setting.elements()) texts.emplace_back(element.string->value);
    }
  };
  add_texts(request.loop_openings, {"loop_openings"});
  if (request.kind == AnalysisRequest::Kind::linear) {
    add_texts(request.inputs, {"inputs"});
    add_texts(request.outputs, {"outputs"});
  } else if (request.kind == AnalysisRequest::Kind::closed_loop) {
    add_texts(request.inputs, {"control_input", "analysis_points"});
    add_texts(request.outputs, {"measurement"});
  } else {
    add_texts(request.inputs, {"control_input", "step_input"});
    add_texts(request.outputs, {"measurement", "step_output"});
    add_texts(request.loop_openings, {"measurement"});
    request.numbers["steps_setpoint"] = static_cast<double>(std::erase(request.inputs, "reference_input"));
  }
  for (const std::string_view name :
       {"wl",         "wu",           "num_frequencies", "duration", "pos_feedback", "ref",      "Ms",
        "Mt",         "Mks",          "kp_lb",           "ki_lb",    "kd_lb",        "Tf_lb",    "kp_ub",
        "ki_ub",      "kd_ub",        "Tf_ub",           "kp_guess", "ki_guess",     "kd_guess", "Tf_guess",
        "timeweight", "filter_order", "optimize_d"}) {
    if (!has(name)) continue;
    const Value setting = member_named(expansion, analysis, name);
    if (!setting.is_scalar()) continue;
    request.follows_model |= !setting.is_constant();
    request.numbers.emplace(name, expansion.builder.parameters.value_of(expansion.builder.algebra.expr(setting)));
  }
}

TransientSettings read_settings(Expansion& expansion, Instance& analysis, AnalysisRequest& request) {
  const auto numbers = [&](std::string_view name) {
    const Value setting = member_named(expansion, analysis, name);
    std::vector<double> values;
    for (const Value& element : setting.elements()) {
      request.follows_model |= !element.is_constant();
      values.push_back(
          expansion.builder.parameters.value_of(expansion.builder.algebra.numeric(element, analysis.declaration)));
      if (std::isfinite(values.back())) continue;
      expansion.builder.report.fail("not-finite", analysis.declaration, fmt::format("`{}` has no finite value", name));
    }
    return values;
  };
  const auto number = [&](std::string_view name) { return numbers(name).at(0); };
  for (const Member& member : analysis.type->members) request.parameters.emplace_back(member.name().text);
  if (request.is_linear()) {
    read_linear_settings(expansion, analysis, request);
    return {};
  }
  if (request.kind == AnalysisRequest::Kind::calibration) {
    request.calibration = read_calibration(expansion, analysis.declaration, [&](std::string_view name) {
      return member_named(expansion, analysis, name);
    });
    return {number("start"), number("stop"), number("abstol"), number("reltol"), 0, number("dtmax")};
  }
  if (request.kind != AnalysisRequest::Kind::transient) {
    const double start = request.kind == AnalysisRequest::Kind::initialization ? number("t0") : 0;
    return {start, start, number("abstol"), number("reltol")};
  }
  return {number("start"),   number("stop"),
          number("abstol"),  number("reltol"),
          number("saveat"),  number("dtmax"),
          numbers("tstops"), is_stated(expansion, analysis, "abstol") || is_stated(expansion, analysis, "reltol")};
}

}  // namespace
}  // namespace dyad

std::optional<TransientAnalysis> flatten_transient(Workspace& workspace, const Definition& analysis,
                                                   std::span<const Override> overrides, Diagnostics& diags,
                                                   Drawing* drawing) {
  using namespace dyad;
  dyad::Expansion expansion(workspace, diags, Purpose::simulate);
  TransientSettings settings;
  AnalysisRequest request;
  const bool is_flat = expansion.builder.report.succeeds([&] {
    const Class& type = analysis_class(expansion, analysis);
    request.kind = kind_of(expansion, type);
    std::deque<Modifier> given = read_overrides(expansion, overrides, *analysis.scope);
    std::vector<Layer> own_layers;
    std::vector<Layer> model_layers;
    std::vector<Modifier*> model_modifiers;
    for (Modifier& modifier : given) {
      Modifier& first = modifier.children[0];
      const bool names_model = first.name.text == "model" && !first.children.empty() && first.subscripts.empty();
      if (!names_model && type.find(first.name.symbol) != no_member) {
        own_layers.push_back({&modifier, &expansion.instances.analysis()});
        continue;
      }
      model_modifiers.push_back(names_model ? &first : &modifier);
      model_layers.push_back({model_modifiers.back(), &expansion.instances.root()});
    }
    expansion.instances.create_analysis(type, own_layers, std::move(model_layers));
    Instance& instance = expansion.instances.analysis();
    if (member_named(expansion, instance, "model").kind != Kind::instance) {
      expansion.builder.report.fail("wrong-kind", instance.declaration,
                                    "the `model` of an analysis must be one component");
    }
    for (Modifier* modifier : model_modifiers)
      set_scope(*modifier, *expansion.instances.root().type->definition->scope);
    expansion.expand();
    if (expansion.builder.report.has_errors()) return;
    settings = read_settings(expansion, instance, request);
    if (drawing != nullptr) *drawing = expansion.drawing();
    expansion.finish();
  });
  if (!is_flat) return std::nullopt;
  return TransientAnalysis{std::move(expansion.builder.model), std::move(settings), std::move(request)};
}

}  // namespace couplet
