#include "compiler/dyad/compat/leniency.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "compiler/flat/renumber.h"

namespace couplet::dyad {

using build::Purpose;
using syntax::DeclarationKind;

bool Leniency::ignores_when_absent(const Modifier& modifier) {
  const Library& library = *modifier.scope->library;
  return !modifier.is_override() && applies_to(library) && library.dialect != Dialect::c;
}

void Leniency::fail_at_unknown_name(const Namespace& scope, Unresolved problem) {
  if (build_.purpose == Purpose::simulate && applies_to(*scope.library)) report_.fail_unresolved(std::move(problem));
  report_.error(problem);
  report_.abandon();
}

const Member* Leniency::unset_parameter_of_source(const Member& member) {
  const syntax::Declaration& declaration = *member.declaration;
  if (declaration.creation == nullptr || declaration.condition != nullptr || build_.purpose != Purpose::simulate ||
      !applies_to(*member.scope->library) || classes_.type_of(member).kind != TypeKind::component) {
    return nullptr;
  }
  const Class& type = classes_.class_of(*classes_.type_of(member).definition, declaration.span);
  const auto unset = std::ranges::find_if(type.members, [](const Member& inner) {
    // An array whose size may be 0 needs no value.
    const auto may_be_zero = [](const syntax::Expr* extent) {
      const auto* number = extent->as<syntax::Number>();
      return number != nullptr ? number->value == 0 : extent->as<syntax::Colon>() == nullptr;
    };
    return inner.declaration->kind == DeclarationKind::parameter && inner.modifiers.empty() &&
           std::ranges::none_of(inner.declaration->type->dimensions, may_be_zero);
  });
  if (unset == type.members.end() || unset->declaration->condition != nullptr ||
      !classes_.type_of(*unset).is_numeric() || !unset->type->dimensions.empty()) {
    return nullptr;
  }
  // A source has outputs, and no other connector or part.
  bool has_output = false;
  for (const Member& inner : type.members) {
    if (inner.declaration->kind != DeclarationKind::instance) continue;
    if (inner.declaration->condition != nullptr || classes_.type_of(inner).role != VariableRole::output) return nullptr;
    has_output = true;
  }
  return has_output ? &*unset : nullptr;
}

void Leniency::report_unused_source(const std::string& name, const Member& member, const Member& unset) {
  report_
      .warning(
          "unused-source", member.declaration->span,
          fmt::format("`{}` has no value for `{}` and nothing reads it, so it is left out", name, unset.name().text))
      .help("give it its parameters, or remove it");
}

bool Leniency::takes_size_from_value(const Member& member, const Unresolved& problem) {
  if (!applies_to(*member.scope->library) || member.declaration->kind != DeclarationKind::parameter) return false;
  report_
      .warning(problem.code, problem.span,
               fmt::format("{}, so `{}` takes its size from its value", problem.message, member.name().text))
      .help("write `:` for the size");
  return true;
}

bool Leniency::allows_partial(const Member& member, const Class& type, SourceSpan use) {
  if (!applies_to(*member.scope->library) || member.declaration->creation == nullptr) return false;
  report_
      .warning("partial-component", use,
               fmt::format("`{}` is partial, so the equations that it lacks must come from outside", type.name()))
      .help(fmt::format("use a component that has `extends {}`", type.name()));
  return true;
}

bool Leniency::is_completed_by_users(Workspace& workspace, const Definition& component) {
  if (!applies_to(component.library()) || component.node->is_test || component.node->is_example) return false;
  for (const Definition* user : workspace.definitions()) {
    if (user == &component || user->node->kind != syntax::DefinitionKind::component) continue;
    for (const syntax::Declaration& part : user->node->declarations) {
      if (part.kind != DeclarationKind::instance || part.creation == nullptr || part.condition != nullptr ||
          workspace.lookup(part.creation->name.parts, *user->scope).definition != &component) {
        continue;
      }
      report_
          .warning("unbalanced-component", component.node->name.span,
                   fmt::format("`{}` has too few equations of its own, so each component that uses it must add them",
                               component.node->name.text))
          .note(part.span, "it is used here")
          .help("declare what comes from outside as an input");
      return true;
    }
  }
  return false;
}

void Leniency::note_variable(const Member& member, const Type& type, NameId owner, const Library* placed_by) {
  if (type.role == VariableRole::input && placed_by != nullptr && applies_to(*placed_by)) lenient_blocks_.insert(owner);
  const DeclarationKind kind = member.declaration->kind;
  const bool is_output = kind == DeclarationKind::instance && type.role == VariableRole::output;
  if ((kind == DeclarationKind::variable || is_output) && applies_to(*member.scope->library)) {
    droppable_.insert(member.declaration->span.begin);
  }
}

void Leniency::repair(std::span<const Block> blocks) {
  if (build_.purpose == Purpose::simulate) close_unused_blocks(blocks);
  drop_unused_variables();
}

void Leniency::close_unused_blocks(std::span<const Block> blocks) {
  FlatModel& model = build_.model;

  std::vector<bool> is_in_use(model.names.size());
  NodeMap<NameId> last_users;
  std::vector<ExprId> stack;
  const auto mark_between = [&](NameId owner, NameId user) {
    for (; owner != user && owner != NameTree::root; owner = model.names.parent(owner))
      is_in_use[index_of(owner)] = true;
  };
  for (const Equation& equation : model.equations) {
    const NameId user = equation.origin.instance;
    const auto is_seen = [&](ExprId id) { return last_users.contains(id) && last_users[id] == user; };
    const auto visit = [&](ExprId id) {
      last_users.set(id, user);
      const Node node = model.graph[id];
      if (node.op == Op::variable) mark_between(model.variables[node.derivative().variable].owner, user);
    };
    for (const ExprId side : {equation.lhs, equation.rhs})
      visit_operands_first(model.graph, side, stack, is_seen, visit);
  }
  std::multimap<NameId, VarId> inputs;
  for (const VarId id : model.variables.ids()) {
    if (model.variables[id].role == VariableRole::input) inputs.emplace(model.variables[id].owner, id);
  }
  for (const Block& block : blocks) {
    // In the model itself, an unconnected block is more likely a mistake that its author wants to hear of.
    if (block.depth <= 2 || is_in_use[index_of(block.name)] || !inputs.contains(block.name)) continue;
    if (!applies_to(*block.placed_by)) continue;
    for (auto [input, end] = inputs.equal_range(block.name); input != end; ++input) {
      build_.add_equation(
          {model.graph.variable(input->second), ExprGraph::zero, {block.declaration, model.names.parent(block.name)}});
    }
    report_
        .warning("unused-block", block.declaration,
                 fmt::format("nothing is connected to `{}`, so its inputs are 0", model.names.text(block.name)))
        .help("connect it, or remove it");
  }
}

void Leniency::drop_unused_variables() {
  FlatModel& model = build_.model;
  const auto is_fed_from_outside = [&](const Variable& variable) {
    return build_.purpose == Purpose::check && variable.owner == NameTree::root && variable.role == VariableRole::input;
  };
  if (model.equations.size() + std::ranges::count_if(model.variables, is_fed_from_outside) >= model.variables.size())
    return;
  std::vector<bool> stays = used_variables(model);
  SourceSpan last_reported;
  for (const VarId id : model.variables.ids()) {
    const Variable& variable = model.variables[id];
    const bool is_spare_input = variable.role == VariableRole::input && lenient_blocks_.contains(variable.owner);
    if (!is_spare_input && !droppable_.contains(variable.declaration.begin)) stays[index_of(id)] = true;
    if (stays[index_of(id)] || std::exchange(last_reported, variable.declaration) == variable.declaration) continue;
    report_
        .warning("unused-variable", variable.declaration,
                 fmt::format("`{}` is in no equation, so it is left out", model.names.text(variable.name)))
        .help("give it an equation, or remove it");
  }
  keep_variables(model, stays);
}

}  // namespace couplet::dyad
