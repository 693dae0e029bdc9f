#include "compiler/flatten/unused_variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "compiler/flatten/context.h"
#include "compiler/flatten/renumber.h"
#include "compiler/symbolic/traverse.h"

namespace couplet::flattening {
namespace {

/// If all the connectors of a component are outputs: its first parameter that has no value.
const Member* unset_parameter_of_source(const Class& type, ClassTable& classes) {
  const auto unset = std::ranges::find_if(type.members, [](const Member& member) {
    return member.declaration->kind == syntax::DeclarationKind::parameter && member.modifiers.empty();
  });
  if (unset == type.members.end() || unset->declaration->condition != nullptr || !classes.type_of(*unset).is_numeric())
    return nullptr;
  bool has_output = false;
  for (const Member& member : type.members) {
    if (member.declaration->kind != syntax::DeclarationKind::instance) continue;
    if (member.declaration->condition != nullptr || classes.type_of(member).role != VariableRole::output)
      return nullptr;
    has_output = true;
  }
  return has_output ? &*unset : nullptr;
}

/// It may err towards yes, as for a name in a comment.
bool may_mention(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const char next = at + name.size() < text.size() ? text[at + name.size()] : ' ';
    if (std::isalnum(static_cast<unsigned char>(next)) == 0 && next != '_') return true;
  }
  return false;
}

}  // namespace

bool drops_idle_source(Context& context, const Instance& owner, const Member& member) {
  const syntax::Declaration& declaration = *member.declaration;
  if (context.purpose != Purpose::simulate || member.scope->library->name.empty() || declaration.creation == nullptr ||
      declaration.condition != nullptr || owner.depth == 0) {
    return false;
  }
  const Class& type = context.classes.class_of(*context.classes.type_of(member).definition, declaration.span);
  const Member* unset = unset_parameter_of_source(type, context.classes);
  const auto mentions = [&](const auto& item) {
    return item.span != declaration.span &&
           may_mention(context.workspace.files().text(item.span), declaration.name.text);
  };
  const auto uses = [&](const Definition* part) {
    return std::ranges::any_of(part->node->relations, mentions) ||
           std::ranges::any_of(part->node->declarations, mentions);
  };
  if (unset == nullptr || std::ranges::any_of(owner.type->lineage, uses)) return false;
  context.report
      .warning("unused-source", declaration.span,
               fmt::format("`{}` has no value for `{}` and nothing reads it, so it is left out",
                           context.instances.name_of(owner, member), unset->name().text))
      .help("give it its parameters, or remove it");
  return true;
}

std::vector<bool> used_variables(FlatModel& model) {
  std::vector<bool> is_reached(model.graph.size());
  for_each_relation_side(model, [&](ExprId& id) { is_reached[index_of(id)] = true; });
  std::vector<bool> is_used(model.variables.size());
  for (std::uint32_t index = model.graph.size(); index-- > 0;) {
    if (!is_reached[index]) continue;
    const Node node = model.graph[static_cast<ExprId>(index)];
    for (const ExprId operand : node.operands()) is_reached[index_of(operand)] = true;
    if (node.op == Op::variable) is_used[index_of(node.derivative().variable)] = true;
  }
  for (const AnalysisPoint& point : model.analysis_points) {
    is_used[index_of(point.output)] = true;
    for (const VarId input : point.inputs) is_used[index_of(input)] = true;
  }
  return is_used;
}

void close_idle_blocks(Context& context) {
  FlatModel& model = context.model;
  if (model.equations.size() >= model.variables.size() || context.purpose != Purpose::simulate) return;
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
  for (const Instance* block : context.instances.all()) {
    // A part of the model itself is one that its author is working on.
    if (block->depth <= 2 || is_in_use[index_of(block->name)] || !inputs.contains(block->name)) continue;
    if (block->parent->type->definition->scope->library->name.empty()) continue;
    for (auto [input, end] = inputs.equal_range(block->name); input != end; ++input) {
      context.add_equation(
          {model.graph.variable(input->second), ExprGraph::zero, {block->declaration, block->parent->name}});
    }
    context.report
        .warning("unused-block", block->declaration,
                 fmt::format("nothing is connected to `{}`, so its inputs are 0", model.names.text(block->name)))
        .help("connect it, or remove it");
  }
}

void drop_unused_variables(Context& context) {
  FlatModel& model = context.model;
  const auto is_fed_from_outside = [&](const Variable& variable) {
    return context.purpose == Purpose::check && variable.owner == NameTree::root &&
           variable.role == VariableRole::input;
  };
  if (model.equations.size() + std::ranges::count_if(model.variables, is_fed_from_outside) >= model.variables.size())
    return;
  const std::vector<bool> is_used = used_variables(model);
  Store<VarId, Variable> kept;
  Store<VarId, VarId> new_ids;
  SourceSpan last_reported;
  for (const VarId id : model.variables.ids()) {
    const Variable& variable = model.variables[id];
    const bool stays = is_used[index_of(id)] || !context.instances.is_library_variable(variable.declaration);
    new_ids.add(stays ? kept.add(variable) : no_id<VarId>);
    if (stays || std::exchange(last_reported, variable.declaration) == variable.declaration) continue;
    context.report
        .warning("unused-variable", variable.declaration,
                 fmt::format("`{}` is in no equation, so it is left out", model.names.text(variable.name)))
        .help("give it an equation, or remove it");
  }
  if (kept.size() == model.variables.size()) return;
  model.variables = std::move(kept);
  for (Bound& bound : model.bounds) bound.variable = new_ids[bound.variable];
  std::erase_if(model.bounds, [](const Bound& bound) { return bound.variable == no_id<VarId>; });
  for (Held& held : model.held) {
    if (held.variable != no_id<VarId>) held.variable = new_ids[held.variable];
  }
  for (AnalysisPoint& point : model.analysis_points) {
    point.output = new_ids[point.output];
    for (VarId& input : point.inputs) input = new_ids[input];
  }
  Renumbering(model.graph, [&](ExprGraph& graph, const Node& leaf) {
    if (leaf.op == Op::parameter) return graph.parameter(leaf.parameter());
    const VarId id = new_ids[leaf.derivative().variable];
    return id == no_id<VarId> ? no_id<ExprId> : graph.variable(id, leaf.derivative().order);
  }).apply(model);
}

}  // namespace couplet::flattening
