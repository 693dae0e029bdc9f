#include "compiler/dyad/instantiate/instance_tree.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "compiler/dyad/instantiate/bindings.h"

namespace couplet::dyad {
namespace {

using syntax::DeclarationKind;
using Progress = MemberState::Progress;

/// A level takes about 1 KiB. The rest is a margin for builds without optimization, and for one more expression on top.
constexpr std::size_t levels_on_a_spare_stack = SpareStacks::stack_bytes / 8192;

}  // namespace

InstanceTree::InstanceTree(Workspace& workspace, ModelBuilder& builder, ClassTable& classes, Leniency& leniency)
    : build_(builder),
      report_(builder.report),
      algebra_(builder.algebra),
      classes_(classes),
      leniency_(leniency),
      clocks_(builder, workspace.symbols()),
      evaluator_(workspace, builder, classes, leniency, *this),
      paths_(*this),
      root_(new_instance(nullptr, {}, NameTree::root)),
      analysis_(builder.kept.make(Instance{})),
      units_(workspace.symbols().intern("units")) {
  std::ranges::transform(std::array{"initial", "guess", "nominal", "statePriority", "min", "max"},
                         attribute_symbols_.begin(),
                         [&](const char* name) { return workspace.symbols().intern(name); });
}

void InstanceTree::create_root(const Definition& component, Layers overrides) {
  const SourceSpan span = component.node->name.span;
  root_->declaration = span;
  const bool is_checked = build_.purpose == Purpose::check;
  const Class& type = is_checked ? classes_.class_of(component, span) : instantiable(component, span);
  require_room(classes_.least_size(type), span);
  initialize(*root_, type, overrides);
}

void InstanceTree::create_analysis(const Class& type, Layers own_overrides, std::vector<Layer> model_overrides) {
  root_overrides_ = std::move(model_overrides);
  analysis_->declaration = type.definition->node->name.span;
  initialize(*analysis_, type, own_overrides);
}

Layers InstanceTree::layers_of(Instance& instance, const Member& member, const Type& type) {
  std::size_t most = member.modifiers.size() + type.modifiers.size();
  for (const Layer& outer : instance.layers) most += outer.modifier->children_named(member.name().symbol).size();
  if (most == 0) return {};
  const std::span<Layer> layers = build_.scratch.allocate<Layer>(most);
  std::size_t count = 0;
  for (const Layer& outer : instance.layers) {
    for (const Modifier& child : outer.modifier->children_named(member.name().symbol))
      layers[count++] = {&child, outer.instance, outer.locals};
  }
  for (const Modifier* modifier : member.modifiers) layers[count++] = {modifier, &instance};
  for (const Modifier* modifier : type.modifiers) layers[count++] = {modifier};
  return layers.first(count);
}

// Declaring on demand

const Value& InstanceTree::alternative(Instance& instance, std::uint32_t index) {
  while (declared(instance, index).kind == Kind::absent && instance.type->members[index].alternative != no_member) {
    index = instance.type->members[index].alternative;
  }
  return declared(instance, index);
}

void InstanceTree::declare_now(Instance& instance, std::uint32_t index) {
  MemberState& state = instance.members[index];
  if (state.progress == Progress::failed) report_.abandon();
  if (state.progress == Progress::unresolved) report_.fail_unresolved(unresolved_.at(&state));
  if (state.progress == Progress::declaring) report_cycle(instance, index);
  const Member& member = instance.type->members[index];
  const Temporarily deeper(depth_, depth_ + evaluator_.nesting.depth + 1);
  if (depth_ > limits::dependency_depth) {
    report_.exceed(member.name().span, "members that need later ones are nested", limits::dependency_depth, "deep");
  }
  state.progress = Progress::declaring;
  pending_.push_back({&instance, index});
  const OnExit leave([&] {
    pending_.pop_back();
    if (state.progress == Progress::ready) return;
    if (Paths::is_wait(report_.unresolved())) {
      state.progress = Progress::undeclared;
      return;
    }
    // Each reader meets an unresolved name anew, since only some of them make it an error.
    state.progress = report_.unresolved() ? Progress::unresolved : Progress::failed;
    if (report_.unresolved()) unresolved_.emplace(&state, *report_.unresolved());
  });
  const Pool::Frame frame(build_.scratch);
  const Temporarily place(report_.place, instance.place());
  const Temporarily afresh(evaluator_.nesting, {});
  const Temporarily unguarded(algebra_.guard, {});
  const bool has_room = depth_ <= stack_end_;
  state = {has_room ? declare(instance, member) : declare_on_new_stack(instance, member), Progress::ready};
}

Value InstanceTree::declare_on_new_stack(Instance& instance, const Member& member) {
  const Temporarily room(stack_end_, depth_ + levels_on_a_spare_stack);
  Value value;
  stacks_.run([&] { value = declare(instance, member); });
  return value;
}

void InstanceTree::report_cycle(const Instance& instance, std::uint32_t index) {
  std::vector<build::CycleLink> links;
  for (const MemberOf& waiting : pending_) {
    if (links.empty() && (waiting.instance != &instance || waiting.index != index)) continue;
    const Member& member = waiting.instance->type->members[waiting.index];
    links.push_back({name_of(*waiting.instance, member), member.name().span});
  }
  report_parameter_cycle(report_, links);
  report_.abandon();
}

// The whole tree

void InstanceTree::expand(void (*join_paths)(InstanceTree&)) {
  build_.model.names.describe_root(description_of(root_->type->definition->node->doc));
  paths_.may_wait = true;
  expand(*root_);
  while (!waiting_for_paths_.empty()) {
    const std::size_t joins_before = paths_.joins();
    join_paths(*this);
    paths_.may_wait = paths_.joins() > joins_before;
    for (const auto& [instance, index] : std::exchange(waiting_for_paths_, {})) expand_or_wait(*instance, index);
  }
  paths_.may_wait = false;
  is_expanded_ = true;
  give_streams_their_flows();
  for (const auto& [type, use] : early_outers_) {
    report_.attempt([this, type = type, use = use] { only_instance(*type, use); });
  }
}

void InstanceTree::expand(Instance& instance) {
  if (instance.foreign != nullptr) return;
  all_.push_back(&instance);
  if (!std::exchange(instance.type->is_in_use, true)) classes_in_use_.push_back(instance.type);
  report_.spend(1 + instance.type->members.size(), instance.declaration);
  for (std::uint32_t index = 0; index < instance.type->members.size(); ++index) expand_or_wait(instance, index);
}

void InstanceTree::expand_or_wait(Instance& instance, std::uint32_t index) {
  report_.attempt([&] {
    const auto problem = report_.try_resolving([&] { expand_member(instance, index); });
    if (Paths::is_wait(problem)) {
      waiting_for_paths_.push_back({&instance, index});
    } else if (problem) {
      report_.fail_unresolved(*problem);
    }
  });
}

void InstanceTree::expand_member(Instance& instance, std::uint32_t index) {
  const Member& member = instance.type->members[index];
  const syntax::Declaration& declaration = *member.declaration;
  if (declaration.kind == DeclarationKind::outer) return;
  if (declaration.kind == DeclarationKind::parameter) {
    // A `Native` or a function often names Julia code, so it is evaluated only if something uses it.
    const TypeKind kind = declaration.condition == nullptr ? classes_.type_of(member).kind : TypeKind::real;
    if (kind == TypeKind::native || kind == TypeKind::function) return;
    if (const auto problem = report_.try_resolving([&] { declared(instance, index); })) {
      if (Paths::is_wait(problem)) report_.fail_unresolved(*problem);
      return;
    }
  }
  if (declaration.creation != nullptr && is_unset_source(instance, index)) {
    unset_sources_.push_back({&instance, index});
    return;
  }
  const Value& value = declared(instance, index);
  if (value.kind == Kind::absent) {
    if (member.alternative == no_member && declaration.condition != nullptr) check_absent(instance, member);
    return;
  }
  if (member.alternative != no_member && alternative(instance, member.alternative).kind != Kind::absent) {
    report_.fail("duplicate-member", declaration.name.span,
                 fmt::format("the conditions of two members called `{}` both hold", name_of(instance, member)));
  }
  if (declaration.kind != DeclarationKind::instance) return;
  for (const Value& element : value.elements()) {
    if (element.kind == Kind::instance) expand(instance_of(element));
  }
}

void InstanceTree::check_absent(Instance& instance, const Member& member) {
  if (alternative(instance, instance.type->find(member.name().symbol)).kind != Kind::absent) return;
  for (const Layer& layer : instance.layers) {
    const Modifier* child = layer.modifier->child(member.name().symbol);
    if (child == nullptr || Leniency::ignores_when_absent(*child)) continue;
    report_
        .error("absent-member", child->span,
               fmt::format("`{}` cannot be modified, since it does not exist", name_of(instance, member)))
        .note(member.declaration->condition->span, "this condition is false");
  }
}

void InstanceTree::give_streams_their_flows() {
  const auto is_flow = [](const Member& field) { return field.declaration->kind == DeclarationKind::flow; };
  for (const auto& [stream, connector] : streams_) {
    const std::vector<Member>& fields = connector->type->members;
    if (std::ranges::count_if(fields, is_flow) != 1) continue;
    const Value& flow = connector->members[std::ranges::find_if(fields, is_flow) - fields.begin()].value;
    if (flow.is_scalar()) build_.streams.set_flow(stream, flow.expr);
  }
}

// Sources that lack a parameter

bool InstanceTree::is_unset_source(Instance& instance, std::uint32_t index) {
  const Member& member = instance.type->members[index];
  if (leniency_.unset_parameter_of_source(member) == nullptr) return false;
  const Pool::Frame frame(build_.scratch);
  return layers_of(instance, member, classes_.type_of(member)).empty();
}

void InstanceTree::settle_unset_sources() {
  for (const auto& [owner, index] : std::exchange(unset_sources_, {})) {
    MemberState& state = owner->members[index];
    const Member& member = owner->type->members[index];
    if (state.progress == Progress::undeclared) {
      leniency_.report_unused_source(name_of(*owner, member), member, *leniency_.unset_parameter_of_source(member));
      state.progress = Progress::ready;
    }
    for (const Value& element : state.value.elements()) {
      if (element.kind != Kind::instance) continue;
      const Temporarily place(report_.place, instance_of(element).place());
      expand(instance_of(element));
      bind_members(*this, instance_of(element));
    }
  }
}

}  // namespace couplet::dyad
