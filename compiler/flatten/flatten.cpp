#include "compiler/flatten/flatten.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <ranges>

#include "compiler/flatten/check_units.h"
#include "compiler/flatten/drawing.h"
#include "compiler/flatten/expansion.h"
#include "compiler/flatten/relations.h"
#include "compiler/flatten/settings.h"
#include "compiler/flatten/unused_variables.h"

namespace couplet {
namespace flattening {

void expand_model(Context& context) {
  InstanceTree& instances = context.instances;
  const Definition& definition = *instances.root().type->definition;
  context.model.name = definition.node->name.text;
  context.model.definition = definition.node->name.span;
  instances.expand();
  context.model.equations.reserve(context.model.variables.size());

  const bool connections_first = context.connections.has_paths_or_streams() || has_spanning_trees(context);
  if (connections_first) {
    for (Instance* instance : instances.all()) {
      const Temporarily place(context.report.place, instance->place());
      expand_relations(context, *instance, Selection::connections);
    }
    context.connections.finish();
    context.trees.grow();
  }
  for (Instance* instance : instances.all()) {
    const Temporarily place(context.report.place, instance->place());
    bind_members(context, *instance);
    context.clocks.bind_members(*instance);
    expand_relations(context, *instance, connections_first ? Selection::equations : Selection::all);
  }
  if (!connections_first) context.connections.finish();
  context.start.finish();
  context.clocks.finish();
  context.parameters.evaluate();
  context.bounds.finish();
  context.events.finish();
  if (!context.report.has_errors()) check_units(context);
}

void finish_model(Context& context) {
  if (context.report.has_errors()) return;
  context.parameters.remove_unvalued();
  context.trees.check_roots();
  const bool is_whole = context.report.complete() && !context.instances.root().type->definition->node->is_partial;
  if (is_whole) close_idle_blocks(context);
  if (is_whole) drop_unused_variables(context);
}

namespace {

/// Overrides as modifiers, the last one outermost.
class Overrides {
 public:
  Overrides(Context& context, std::span<const Override> overrides, const Namespace& scope) {
    for (const Override& override : overrides) {
      context.report.attempt([&] { modifiers_.push_front(read(context, override, scope)); });
    }
  }

  std::deque<Modifier>& modifiers() { return modifiers_; }

 private:
  static Modifier read(Context& context, const Override& override, const Namespace& scope) {
    const bool is_parameter = override.kind == Override::Kind::parameter;
    const std::string label = is_parameter ? "--set" : "initial";
    const syntax::Expr* name = context.workspace.parse_expression(label, override.name);
    const syntax::Expr* value = context.workspace.parse_expression(label + " " + override.name, override.expression);
    if (name == nullptr || value == nullptr) context.report.fail_as_reported();
    const auto* reference = name->as<syntax::Reference>();
    if (reference == nullptr || reference->parts.size() > limits::instance_depth) {
      context.report.fail("bad-override", name->span,
                          fmt::format("{} is not the name of a {}", context.report.quote(name->span),
                                      is_parameter ? "parameter" : "variable"));
    }
    Modifier root{.span = name->span,
                  .scope = &scope,
                  .source = is_parameter ? Modifier::Source::set_parameter : Modifier::Source::set_initial};
    Modifier* target = &root;
    for (const syntax::Reference::Part& part : reference->parts) {
      target = &target->children.emplace_back(Modifier{part.name, name->span, &scope, root.source});
      for (const syntax::Expr* subscript : part.subscripts | std::views::join) {
        const Value index = context.evaluator.evaluate(*subscript, {&scope});
        target->subscripts.push_back(context.algebra.integer(index, subscript->span, "a subscript"));
      }
    }
    (is_parameter ? target->binding.value : target->binding.initial) = value;
    return root;
  }

  std::deque<Modifier> modifiers_;
};

void set_scope(Modifier& modifier, const Namespace& scope) {
  modifier.scope = &scope;
  for (Modifier& child : modifier.children) set_scope(child, scope);
}

void require_kind(Context& context, const Definition& definition, syntax::DefinitionKind kind) {
  if (definition.node->kind == kind) return;
  context.report.fail("wrong-kind", definition.node->name.span,
                      fmt::format("the {} `{}` is no {}", syntax::keyword(definition.node->kind),
                                  definition.node->name.text, syntax::keyword(kind)));
}

AnalysisRequest::Kind kind_of(Context& context, const Class& type) {
  using Analysis = AnalysisRequest::Kind;
  for (const Definition* base : type.lineage) {
    const std::string name = base->full_name();
    if (name == "Dyad.TransientAnalysis") return Analysis::transient;
    if (name == "Dyad.SteadyStateAnalysis") return Analysis::steady_state;
    if (name == "Dyad.InitializationAnalysis") return Analysis::initialization;
    if (name == "DyadControlSystems.LinearAnalysis") return Analysis::linear;
  }
  context.report.unsupported(type.definition->node->name.span,
                             fmt::format("running `{}`, which extends none of `TransientAnalysis`, "
                                         "`SteadyStateAnalysis`, `InitializationAnalysis` and `LinearAnalysis`",
                                         type.name()));
}

const Class& analysis_class(Context& context, const Definition& analysis) {
  require_kind(context, analysis, syntax::DefinitionKind::analysis);
  const Class& type = context.classes.class_of(analysis, analysis.node->name.span);
  for (const Definition* part : type.lineage) {
    if (!part->node->relations.empty())
      context.report.unsupported(part->node->relations[0].span, "relations in an analysis");
  }
  return type;
}

Value member_named(Context& context, Instance& analysis, std::string_view name) {
  const std::uint32_t index = analysis.type->find(context.workspace.symbols().intern(name));
  if (index == no_member || context.instances.member(analysis, index).kind == Kind::absent) {
    context.report.fail("unknown-member", analysis.declaration,
                        fmt::format("the analysis `{}` has no `{}`", analysis.type->name(), name));
  }
  return context.instances.member(analysis, index);
}

/// Whether anything but its declaration gives the member a value.
bool is_stated(Context& context, const Instance& analysis, std::string_view name) {
  const auto symbol = context.workspace.symbols().intern(name);
  const auto names_it = [&](const Layer& layer) { return layer.modifier->child(symbol) != nullptr; };
  return analysis.type->members[analysis.type->find(symbol)].modifiers.size() > 1 ||
         std::ranges::any_of(analysis.layers, names_it);
}

TransientSettings read_settings(Context& context, Instance& analysis, AnalysisRequest& request) {
  const auto numbers = [&](std::string_view name) {
    const Value setting = member_named(context, analysis, name);
    std::vector<double> values;
    for (const Value& element : setting.elements()) {
      request.follows_model |= !element.is_constant();
      values.push_back(context.parameters.value_of(context.algebra.numeric(element, analysis.declaration)));
      if (std::isfinite(values.back())) continue;
      context.report.fail("not-finite", analysis.declaration, fmt::format("`{}` has no finite value", name));
    }
    return values;
  };
  const auto number = [&](std::string_view name) { return numbers(name).at(0); };
  const auto texts = [&](std::string_view name) {
    const Value setting = member_named(context, analysis, name);
    std::vector<std::string> values;
    for (const Value& element : setting.elements()) values.emplace_back(element.string->value);
    return values;
  };
  for (const Member& member : analysis.type->members) request.parameters.emplace_back(member.name().text);
  if (request.kind == AnalysisRequest::Kind::linear) {
    request.inputs = texts("inputs");
    request.outputs = texts("outputs");
    request.loop_openings = texts("loop_openings");
    request.lowest_frequency = number("wl");
    request.highest_frequency = number("wu");
    request.frequency_count = number("num_frequencies");
    return {};
  }
  if (request.kind != AnalysisRequest::Kind::transient) {
    const double start = request.kind == AnalysisRequest::Kind::initialization ? number("t0") : 0;
    return {start, start, number("abstol"), number("reltol")};
  }
  return {number("start"),   number("stop"),
          number("abstol"),  number("reltol"),
          number("saveat"),  number("dtmax"),
          numbers("tstops"), is_stated(context, analysis, "abstol") || is_stated(context, analysis, "reltol")};
}

}  // namespace
}  // namespace flattening

std::optional<FlatModel> flatten(Workspace& workspace, const Definition& component, std::span<const Override> overrides,
                                 Diagnostics& diags, Drawing* drawing) {
  using namespace flattening;
  Context context(workspace, diags, Purpose::simulate);
  const bool is_flat = succeeds(context, [&] {
    require_kind(context, component, syntax::DefinitionKind::component);
    Overrides given(context, overrides, *component.scope);
    std::vector<Layer> layers;
    for (const Modifier& modifier : given.modifiers()) layers.push_back({&modifier, &context.instances.root()});
    context.instances.create_root(component, layers);
    expand_model(context);
    if (drawing != nullptr) *drawing = expand_drawing(context);
    finish_model(context);
  });
  if (!is_flat) return std::nullopt;
  return std::move(context.model);
}

std::optional<TransientAnalysis> flatten_transient(Workspace& workspace, const Definition& analysis,
                                                   std::span<const Override> overrides, Diagnostics& diags,
                                                   Drawing* drawing) {
  using namespace flattening;
  Context context(workspace, diags, Purpose::simulate);
  TransientSettings settings;
  AnalysisRequest request;
  const bool is_flat = succeeds(context, [&] {
    const Class& type = analysis_class(context, analysis);
    request.kind = kind_of(context, type);
    Overrides given(context, overrides, *analysis.scope);
    std::vector<Layer> own_layers;
    std::vector<Layer> model_layers;
    std::vector<Modifier*> model_modifiers;
    for (Modifier& modifier : given.modifiers()) {
      Modifier& first = modifier.children[0];
      const bool names_model = first.name.text == "model" && !first.children.empty() && first.subscripts.empty();
      if (!names_model && type.find(first.name.symbol) != no_member) {
        own_layers.push_back({&modifier, &context.instances.analysis()});
        continue;
      }
      model_modifiers.push_back(names_model ? &first : &modifier);
      model_layers.push_back({model_modifiers.back(), &context.instances.root()});
    }
    context.instances.create_analysis(type, own_layers, std::move(model_layers));
    Instance& instance = context.instances.analysis();
    if (member_named(context, instance, "model").kind != Kind::instance) {
      context.report.fail("wrong-kind", instance.declaration, "the `model` of an analysis must be one component");
    }
    for (Modifier* modifier : model_modifiers) set_scope(*modifier, *context.instances.root().type->definition->scope);
    expand_model(context);
    if (context.report.has_errors()) return;
    settings = read_settings(context, instance, request);
    if (drawing != nullptr) *drawing = expand_drawing(context);
    finish_model(context);
  });
  if (!is_flat) return std::nullopt;
  return TransientAnalysis{std::move(context.model), std::move(settings), std::move(request)};
}

}  // namespace couplet
