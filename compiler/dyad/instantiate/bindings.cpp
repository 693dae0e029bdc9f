#include "compiler/dyad/instantiate/bindings.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "compiler/dyad/instantiate/merged_modifiers.h"

namespace couplet::dyad {
namespace {

using build::InitialRule;
using syntax::DeclarationKind;

/// How far out a layer was written; the smaller wins.
std::uint32_t depth_of(const Layer& layer) {
  if (layer.modifier->is_override()) return 0;
  return layer.instance != nullptr ? std::max<std::uint32_t>(layer.instance->depth, 1) : limits::instance_depth + 1;
}

void bind_parameter(ModelBuilder& builder, const MergedModifiers& modifiers, const Value& leaves) {
  const auto parameter = [&](std::size_t at) { return builder.model.graph[leaves.elements()[at].expr].parameter(); };
  std::span<MergedModifiers::Element> values;
  if (const auto problem =
          builder.report.try_resolving([&] { values = modifiers.elements(Attribute::value, leaves.shape()); })) {
    for (std::size_t at = 0; at < leaves.elements().size(); ++at)
      builder.parameters.bind_to_unresolved(parameter(at), *problem);
    return;
  }
  if (values.empty() && !leaves.elements().empty()) modifiers.report_no_value();
  std::span<MergedModifiers::Element> guesses;
  bool has_unknown = false;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const auto& [value, span, layer] = values[at];
    if (value.kind == Kind::absent) {
      modifiers.report_no_value();
    } else if (value.kind != Kind::missing) {
      builder.parameters.bind(parameter(at), builder.algebra.signed_expr(value), span);
    } else {
      if (!std::exchange(has_unknown, true)) guesses = modifiers.elements(Attribute::guess, leaves.shape());
      const bool has_guess = !guesses.empty() && guesses[at].value.is_scalar();
      builder.parameters.bind_to_missing(parameter(at),
                                         has_guess ? builder.algebra.expr(guesses[at].value) : no_id<ExprId>);
    }
  }
  modifiers.add_bounds(leaves);
  if (!has_unknown) return;
  const std::span<MergedModifiers::Element> initials = modifiers.elements(Attribute::initial, leaves.shape());
  for (std::size_t at = 0; at < initials.size(); ++at) {
    if (!initials[at].value.is_scalar() || values[at].value.kind != Kind::missing) continue;
    builder.start.add_equation({leaves.elements()[at].expr,
                                builder.algebra.expr(initials[at].value),
                                {initials[at].span, builder.report.place.instance}});
  }
}

void bind_variable(ModelBuilder& builder, const Instance& instance, const MergedModifiers& modifiers,
                   const Value& leaves) {
  for (const Attribute attribute :
       {Attribute::value, Attribute::initial, Attribute::guess, Attribute::nominal, Attribute::state_priority}) {
    const std::size_t first_check = builder.model.assertions.size();
    const std::span<MergedModifiers::Element> elements = modifiers.elements(attribute, leaves.shape());
    if (elements.empty()) continue;
    if (attribute == Attribute::value) builder.clocks.take_checks(first_check, leaves.elements()[0].expr);
    if (attribute == Attribute::initial) builder.start.take_checks(first_check);
    if (attribute == Attribute::guess) build::drop_checks(builder.model, first_check);
    for (std::size_t at = 0; at < elements.size(); ++at) {
      const auto& [given, span, layer] = elements[at];
      const Value value = builder.algebra.as_number(given);
      if (!value.is_scalar()) continue;
      const ExprId leaf = leaves.elements()[at].expr;
      const VarId variable = builder.model.graph[leaf].derivative().variable;
      const ExprId expr = builder.algebra.signed_expr(value);
      const Origin origin{span, (layer->instance != nullptr ? *layer->instance : instance).component().name};
      switch (attribute) {
        case Attribute::value: builder.add_equation({leaf, expr, origin}); break;
        case Attribute::initial: {
          const bool replaces =
              layer->modifier->is_override() && Leniency::initial_values_replace(*layer->modifier->scope);
          builder.start.add_value({leaf, expr, origin}, replaces ? InitialRule::replacing : InitialRule::declared,
                                  depth_of(*layer));
          break;
        }
        case Attribute::guess: builder.start.add_guess(variable, expr, depth_of(*layer)); break;
        case Attribute::nominal: builder.model.variables[variable].nominal = expr; break;
        case Attribute::state_priority: builder.parameters.set_priority(variable, expr); break;
        case Attribute::min:
        case Attribute::max: break;
      }
    }
  }
  modifiers.add_bounds(leaves);
}

/// An array of scalar connectors whose arguments may use its indices: `[RealInput(guess = i) for i in 1:n]`.
void bind_generated(InstanceTree& instances, Instance& instance, const Member& member, Layers layers,
                    const Value& leaves) {
  ModelBuilder& builder = instances.builder();
  const MergedModifiers whole(instances, instance, member, layers);
  std::vector<Layer> own;
  std::vector<Layer> outer;
  for (const Layer& layer : layers) (own.empty() && layer.modifier != member.own ? outer : own).push_back(layer);
  if (!outer.empty() || member.own == nullptr) {
    bind_variable(builder, instance, whole, leaves);
    return;
  }
  std::size_t at = 0;
  instances.evaluator().iterate(
      member.declaration->creation->generators, {member.scope, &instance}, [&](const Scope& scope) {
        own.front().locals = scope.locals;
        bind_variable(builder, instance, {instances, instance, member, own}, leaves.elements()[at++]);
      });
}

}  // namespace

void bind_members(InstanceTree& instances, Instance& instance, Members which) {
  ModelBuilder& builder = instances.builder();
  for (std::uint32_t index = 0; index < instance.type->members.size(); ++index) {
    const Member& member = instance.type->members[index];
    const MemberState& state = instance.members[index];
    if (state.progress != MemberState::Progress::ready || state.value.kind == Kind::absent ||
        state.value.kind == Kind::path)
      continue;
    const syntax::Declaration& declaration = *member.declaration;
    if (declaration.kind == DeclarationKind::outer || member.type->kind >= TypeKind::connector) continue;
    if (InstanceTree::is_folded(instance, member, *member.type)) continue;
    const Pool::Frame frame(builder.scratch);
    const Layers layers = instances.layers_of(instance, member, *member.type);
    const bool is_parameter = declaration.kind == DeclarationKind::parameter;
    if (which == (is_parameter ? Members::variables : Members::parameters)) continue;
    if (!is_parameter && std::ranges::all_of(layers, &Modifier::is_caption, &Layer::modifier)) continue;
    builder.report.attempt([&] {
      const MergedModifiers modifiers(instances, instance, member, layers);
      modifiers.check_attributes();
      if (is_parameter) {
        bind_parameter(builder, modifiers, state.value);
      } else if (declaration.creation != nullptr && !declaration.creation->generators.empty()) {
        bind_generated(instances, instance, member, layers, state.value);
      } else {
        bind_variable(builder, instance, modifiers, state.value);
      }
    });
  }
}

}  // namespace couplet::dyad
