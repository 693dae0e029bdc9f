#include "compiler/dyad/overrides.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <string>

namespace couplet::dyad {
namespace {

Modifier read_override(Expansion& expansion, const Override& override, const Namespace& scope) {
  const bool is_parameter = override.kind == Override::Kind::parameter;
  const std::string label = is_parameter ? "--set" : "initial";
  const syntax::Expr* name = expansion.workspace.parse_expression(label, override.name);
  const syntax::Expr* value = expansion.workspace.parse_expression(label + " " + override.name, override.expression);
  if (name == nullptr || value == nullptr) expansion.builder.report.fail_as_reported();
  const auto* reference = name->as<syntax::Reference>();
  if (reference == nullptr || reference->parts.size() > limits::instance_depth) {
    expansion.builder.report.fail("bad-override", name->span,
                                  fmt::format("{} is not the name of a {}", expansion.builder.report.quote(name->span),
                                              is_parameter ? "parameter" : "variable"));
  }
  Modifier root{.span = name->span,
                .scope = &scope,
                .source = is_parameter ? Modifier::Source::set_parameter : Modifier::Source::set_initial};
  Modifier* target = &root;
  for (const syntax::Reference::Part& part : reference->parts) {
    target = &target->children.emplace_back(Modifier{part.name, name->span, &scope, root.source});
    // `a[i][j]` is `a[i, j]`.
    std::size_t count = 0;
    for (const auto& list : part.subscripts) count += list.size();
    const std::span<const syntax::Expr*> subscripts = expansion.builder.kept.allocate<const syntax::Expr*>(count);
    std::ranges::copy(part.subscripts | std::views::join, subscripts.begin());
    target->subscripts = subscripts;
  }
  (is_parameter ? target->binding.value : target->binding.initial) = value;
  return root;
}

}  // namespace

std::deque<Modifier> read_overrides(Expansion& expansion, std::span<const Override> overrides, const Namespace& scope) {
  std::deque<Modifier> modifiers;
  for (const Override& override : overrides) {
    expansion.builder.report.attempt([&] { modifiers.push_front(read_override(expansion, override, scope)); });
  }
  return modifiers;
}

}  // namespace couplet::dyad
