#include "compiler/modelica/relations/connection_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/modelica/instantiate/builtins.h"

namespace couplet::modelica {

ConnectionGraph::ConnectionGraph(Evaluator& evaluator) : evaluator_(evaluator), report_(evaluator.report) {
  evaluator.ask_connection_graph = [this](const syntax::Expr& call, const Scope& scope) { return answer(call, scope); };
}

Class* ConnectionGraph::equality_constraint(Class& type, SourceSpan span) {
  if (type.body == nullptr || type.body->is_connector()) return nullptr;
  const Symbol symbol = evaluator_.classes.libraries().symbols().find("equalityConstraint");
  Element* found =
      symbol != no_id<Symbol> ? ClassTree::find(evaluator_.classes.prototype(*type.body, span).top(), symbol) : nullptr;
  return found != nullptr && found->is_class() ? evaluator_.classes.resolve(*found).type : nullptr;
}

std::uint32_t ConnectionGraph::vertex_of(const Value& value, const Origin& origin) {
  const auto [entry, is_new] =
      numbers_.try_emplace(value.elements().empty() ? 0 : connector_key(value.elements()[0]), vertices_.size());
  if (is_new) vertices_.push_back({.origin = origin});
  return entry->second;
}

std::uint32_t ConnectionGraph::vertex_named(const syntax::Expr& name, const Scope& scope) {
  const auto found = name.kind == syntax::Expr::Kind::reference ? evaluator_.designate(*name.reference, scope)
                                                                : Evaluator::Designated{};
  if (found.element == nullptr || found.value.value.kind == Kind::absent ||
      equality_constraint(*found.element->type, name.span) == nullptr)
    report_.fail("type-mismatch", name.span,
                 fmt::format("{} has no type with an `equalityConstraint`", report_.quote(name.span)));
  return vertex_of(found.value.value, evaluator_.origin(name.span));
}

void ConnectionGraph::declare(const syntax::Expr& call, const Scope& scope) {
  const std::string_view name = call.reference->parts[1].name.text;
  const Origin origin = evaluator_.origin(call.span);
  if (name == "branch") {
    const BuiltinCall given(evaluator_, call, scope, "A B", 2);
    const std::uint32_t from = vertex_named(given.written(0), scope);
    branches_.push_back({from, vertex_named(given.written(1), scope), origin});
  } else if (name == "root" || name == "potentialRoot") {
    const BuiltinCall given(evaluator_, call, scope, name == "root" ? "A" : "A priority", 1);
    roots_.push_back({vertex_named(given.written(0), scope),
                      name == "root" ? -1
                      : given.has(1) ? given.integer(1)
                                     : 0,
                      origin});
  } else {
    report_.fail("unknown-relation", call.reference->span, fmt::format("there is no `Connections.{}`", name));
  }
}

void ConnectionGraph::add_connection(const Typed& a, const Typed& b, Class& constraint, const Origin& origin,
                                     std::function<void()> join) {
  const std::uint32_t from = vertex_of(a.value, origin);
  connections_.push_back({{from, vertex_of(b.value, origin), origin}, a, b, &constraint, std::move(join)});
}

void ConnectionGraph::cut_loops() {
  is_cut_ = true;
  const auto ground = static_cast<std::uint32_t>(vertices_.size());
  graph::DisjointSets trees;
  graph::DisjointSets sets;  // joined by connections alone
  trees.grow(ground + 1);
  sets.grow(ground);
  const auto grow = [&](const Link& link) {
    if (!trees.join(link.from, link.to)) return false;
    vertices_[link.from].neighbours.push_back(link.to);
    vertices_[link.to].neighbours.push_back(link.from);
    return true;
  };
  for (const Link& branch : branches_) {
    if (!grow(branch))
      report_.error("uncut-loop", branch.origin.span,
                    "this branch closes a loop that has no connection at which to cut it");
  }
  std::ranges::stable_sort(roots_, {}, &Root::priority);
  std::vector<std::uint32_t> chosen;
  for (const Root& root : roots_) {
    if (root.priority < 0 && trees.join(root.vertex, ground)) chosen.push_back(root.vertex);
  }
  for (const Connection& connection : connections_) {
    const Temporarily place(report_.place, {connection.origin.instance});
    report_.attempt([&] {
      const bool is_new = sets.join(connection.from, connection.to);
      if (grow(connection)) {
        connection.join();
      } else if (is_new) {
        close_loop(connection);
      }
    });
  }
  for (const Root& root : roots_) {
    if (trees.join(root.vertex, ground)) chosen.push_back(root.vertex);
  }
  for (const std::uint32_t root : chosen) measure_depths(root);
}

void ConnectionGraph::close_loop(const Connection& connection) {
  const build::Pool::Frame frame(evaluator_.build.scratch);
  const SourceSpan span = connection.origin.span;
  const Arguments sides{
      {evaluator_.materialized(connection.first, span), evaluator_.materialized(connection.second, span)}};
  for (const Typed& result : evaluator_.invoke(*connection.constraint, sides, span)) {
    for (const Value& residue : result.value.elements())
      evaluator_.build.add_equation(
          {ExprGraph::zero, evaluator_.algebra.numeric(residue, span), {span, connection.origin.instance}});
  }
}

void ConnectionGraph::measure_depths(std::uint32_t root) {
  vertices_[root].depth = 0;
  std::vector<std::uint32_t> reached{root};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Vertex& vertex = vertices_[reached[next]];
    for (const std::uint32_t neighbour : vertex.neighbours) {
      if (vertices_[neighbour].depth != UINT32_MAX) continue;
      vertices_[neighbour].depth = vertex.depth + 1;
      reached.push_back(neighbour);
    }
  }
}

Typed ConnectionGraph::answer(const syntax::Expr& call, const Scope& scope) {
  const std::string_view name = call.reference->parts.back().name.text;
  if (name != "isRoot" && name != "rooted")
    report_.fail("misplaced-relation", call.span,
                 fmt::format("{} can only stand alone in an equation section", report_.quote(call.reference->span)));
  if (!is_cut_)
    report_.unsupported(call.span, fmt::format("`{}` in a parameter or in the condition of a connection", name));
  const std::uint32_t vertex = vertex_named(BuiltinCall(evaluator_, call, scope, "A", 1).written(0), scope);
  const std::uint32_t depth = vertices_[vertex].depth;
  if (name == "isRoot") return {Value::truth(depth == 0), {Base::boolean}, Variability::parameter};
  const auto branch =
      std::ranges::find_if(branches_, [&](const Link& link) { return link.from == vertex || link.to == vertex; });
  if (branch == branches_.end())
    report_.fail("type-mismatch", call.span, "`rooted` takes one end of a `Connections.branch`");
  if (depth == UINT32_MAX && evaluator_.build.purpose != build::Purpose::check)
    report_.fail("missing-root", call.span, "no root leads to this connector",
                 "connect it to a part that is fixed, such as the world");
  return {Value::truth(depth <= vertices_[branch->from + branch->to - vertex].depth),
          {Base::boolean},
          Variability::parameter};
}

}  // namespace couplet::modelica
