#include "compiler/flatten/connections.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/flatten/context.h"
#include "compiler/flatten/parameters.h"
#include "compiler/flatten/settings.h"

namespace couplet::flattening {
namespace {

using syntax::DeclarationKind;

constexpr std::uint32_t no_source = UINT32_MAX;
/// The weight of a connector through which nothing comes in, so that a mix is defined when all flows are zero.
constexpr double least_mixing_flow = 1e-15;

VarId variable_of(std::uint32_t end) { return static_cast<VarId>(end / 2); }
bool is_outside(std::uint32_t end) { return end % 2 == 1; }
std::uint32_t inside_end(VarId variable) { return index_of(variable) * 2; }
bool is_signal(VariableRole role) { return role == VariableRole::input || role == VariableRole::output; }

bool is_joinable(DeclarationKind kind) {
  return kind != DeclarationKind::parameter && kind != DeclarationKind::variable && kind != DeclarationKind::outer;
}

bool same_sort(DeclarationKind a, DeclarationKind b) {
  const auto is_signal = [](DeclarationKind k) { return k == DeclarationKind::input || k == DeclarationKind::output; };
  return a == b || (is_signal(a) && is_signal(b));
}

std::optional<VarId> variable_in(const ExprGraph& graph, const Value& value) {
  if (!value.is_scalar() || value.is_constant()) return std::nullopt;
  const Node node = graph[value.expr];
  if (node.op != Op::variable || node.derivative().order > 0) return std::nullopt;
  return node.derivative().variable;
}

}  // namespace

// connect

void Connections::connect(syntax::List<const syntax::Expr*> operands, SourceSpan span, const Scope& scope) {
  if (operands.size() < 2) context_.report.fail("wrong-arguments", span, "`connect` needs at least two connectors");
  Pair pair{.origin = {span, scope.instance->name, OriginKind::connection}};
  for (const syntax::Expr* expr : operands) {
    const Operand operand{expr, context_.evaluator.designate(*expr, scope)};
    if (operand.value.kind == Kind::absent) continue;
    require_connector(operand);
    (pair.first.expr == nullptr ? pair.first : pair.second) = operand;
    if (pair.second.expr != nullptr) join(pair.first.value, pair.second.value, pair, false);
  }
}

void Connections::require_connector(const Operand& operand) {
  for (const Value& element : operand.value.elements()) {
    const std::optional<VarId> variable = variable_in(context_.model.graph, element);
    if (variable && is_signal(context_.model.variables[*variable].role)) continue;
    if (element.kind == Kind::absent || (element.kind == Kind::instance && element.instance->type->is_connector()))
      continue;
    std::string advice = variable ? "connect whole connectors, and write an equation to relate variables" : "";
    if (element.kind == Kind::instance) {
      for (const Member& member : element.instance->type->members) {
        const bool is_connector =
            member.type != nullptr && (member.type->kind == TypeKind::connector || is_signal(member.type->role));
        if (!is_connector || advice.size() > 200) continue;
        advice += fmt::format("{}`{}`", advice.empty() ? "name one of its connectors: " : ", ", member.name().text);
      }
    }
    context_.report.fail("not-a-connector", operand.expr->span,
                         fmt::format("{} is {}, not a connector", context_.report.quote(operand.expr->span),
                                     variable ? "a variable" : describe(element)),
                         advice);
  }
}

void Connections::incompatible(const Pair& pair, const std::string& reason) {
  context_.report.fail("incompatible-connectors", pair.origin.span,
                       fmt::format("{} and {} cannot be connected: {}", context_.report.quote(pair.first.expr->span),
                                   context_.report.quote(pair.second.expr->span), reason),
                       "connect like with like; a source, a sensor or a gear has connectors of two kinds");
}

void Connections::join(const Value& a, const Value& b, const Pair& pair, bool is_field) {
  if (a.kind == Kind::absent || b.kind == Kind::absent) return;
  if (a.kind == Kind::array || b.kind == Kind::array) {
    if (a.shape() != b.shape()) {
      incompatible(pair, fmt::format("{} is {} in one and {} in the other", is_field ? "a field" : "the shape",
                                     a.shape().text(), b.shape().text()));
    }
    context_.report.spend(a.elements().size(), pair.origin.span);
    for (std::size_t at = 0; at < a.elements().size(); ++at) join(a.elements()[at], b.elements()[at], pair, is_field);
  } else if (a.kind != b.kind) {
    const auto text = [](const Value& value) {
      return value.is_scalar() ? fmt::format("a {} signal", value.kind == Kind::boolean ? "Boolean" : "numeric")
                               : describe(value);
    };
    incompatible(pair, fmt::format("one is {} and the other {}", text(a), text(b)));
  } else if (a.kind == Kind::instance) {
    join_connectors(*a.instance, *b.instance, pair);
  } else if (a.kind == Kind::path) {
    join_paths(a.path, b.path, pair.origin.span);
  } else {
    join_variables(*variable_in(context_.model.graph, a), *variable_in(context_.model.graph, b), pair);
  }
}

void Connections::join_connectors(Instance& a, Instance& b, const Pair& pair) {
  // Connectors of different definitions fit if they have the same fields.
  const auto require_fields = [&](const Class& these, const Class& those) {
    for (const Member& field : these.members) {
      if (!is_joinable(field.declaration->kind)) continue;
      const std::uint32_t match = those.find(field.name().symbol);
      if (match != no_member && same_sort(field.declaration->kind, those.members[match].declaration->kind)) continue;
      incompatible(pair, fmt::format("one is a `{}` and the other a `{}`, which differ in `{}`", a.type->name(),
                                     b.type->name(), field.name().text));
    }
  };
  if (a.type != b.type) {
    require_fields(*a.type, *b.type);
    require_fields(*b.type, *a.type);
  }
  context_.clocks.join(a, b);
  context_.report.spend(a.type->members.size(), pair.origin.span);
  for (std::uint32_t index = 0; index < a.type->members.size(); ++index) {
    const Member& field = a.type->members[index];
    if (!is_joinable(field.declaration->kind)) continue;
    const Value first = context_.instances.member(a, index);
    join(first, context_.instances.member(b, b.type->find(field.name().symbol)), pair, true);
  }
}

Connections::End Connections::end_of(VarId variable, const Origin& origin, std::vector<Joined>* list) {
  const End end = inside_end(variable) + (context_.model.variables[variable].owner == origin.instance ? 1 : 0);
  if (end >= is_joined_.size()) {
    is_joined_.resize(std::size_t{context_.model.variables.size()} * 2);
    ends_.grow(is_joined_.size());
  }
  if (is_joined_[end]) return end;
  is_joined_[end] = true;
  if (list != nullptr) list->push_back({end, origin});
  const VariableRole role = context_.model.variables[variable].role;
  if (role == (is_outside(end) ? VariableRole::input : VariableRole::output)) sources_.emplace(end, variable);
  return end;
}

void Connections::join_variables(VarId a, VarId b, const Pair& pair) {
  const VariableRole role = context_.model.variables[a].role;
  std::vector<Joined>* list = role == VariableRole::flow    ? &flows_
                              : role == VariableRole::plain ? &stream_ends_
                                                            : nullptr;
  const End first = ends_.find(end_of(a, pair.origin, list));
  const End second = ends_.find(end_of(b, pair.origin, list));
  if (!ends_.join(first, second) || list != nullptr) return;
  if (is_signal(role)) check_sources(first, second, pair);
  ExprGraph& graph = context_.model.graph;
  context_.add_equation({graph.variable(a), graph.variable(b), pair.origin});
}

void Connections::check_sources(End a, End b, const Pair& pair) {
  const auto merged = sources_.find(std::max(a, b));
  if (merged == sources_.end()) return;
  const VarId source = merged->second;
  const auto [kept, is_only] = sources_.emplace(std::min(a, b), source);
  if (is_only) return;
  const auto name = [&](VarId id) { return context_.model.names.text(context_.model.variables[id].name); };
  context_.report
      .warning("several-sources", pair.origin.span,
               fmt::format("this signal has two sources, `{}` and `{}`", name(kept->second), name(source)))
      .help("connect one output to any number of inputs; to add signals, use a block that sums them");
}

bool Connections::is_connected(VarId variable) const {
  return inside_end(variable) < is_joined_.size() && is_joined_[inside_end(variable)];
}

void Connections::finish() {
  is_finished_ = true;
  add_flow_sums();
  for (const Joined& joined : stream_ends_) stream_sets_[ends_.find(joined.end)].push_back(joined.end);
  for (const Joined& joined : stream_ends_) {
    if (!is_outside(joined.end)) continue;
    context_.report.attempt([&] {
      context_.add_equation(
          {context_.model.graph.variable(variable_of(joined.end)), mix_of_others(joined.end), joined.origin});
    });
  }
}

void Connections::add_flow_sums() {
  FlatModel& model = context_.model;
  // The inside flows add up on the left of a set's equation, and the outside ones on the right.
  std::vector<EqId> sums(is_joined_.size(), no_id<EqId>);
  for (const auto& [end, origin] : flows_) {
    EqId& sum = sums[ends_.find(end)];
    if (sum == no_id<EqId>) {
      sum = static_cast<EqId>(model.equations.size());
      context_.add_equation({ExprGraph::zero, ExprGraph::zero, origin});
    }
    ExprId& side = is_outside(end) ? model.equations[sum].rhs : model.equations[sum].lhs;
    side = model.graph.add(side, model.graph.variable(variable_of(end)));
  }
  for (const Instance* instance : context_.instances.all()) {
    if (!instance->type->is_connector()) continue;
    const Origin origin{instance->declaration, instance->component().name, OriginKind::unconnected_flow};
    for (std::size_t index = 0; index < instance->type->members.size(); ++index) {
      if (instance->type->members[index].declaration->kind != DeclarationKind::flow) continue;
      for (const Value& flow : instance->slots[index].value.elements()) {
        const std::optional<VarId> variable = variable_in(model.graph, flow);
        if (variable && !is_connected(*variable)) context_.add_equation({flow.expr, ExprGraph::zero, origin});
      }
    }
  }
}

// Streams

void Connections::add_stream(VarId variable, Instance& connector) { streams_.emplace(variable, &connector); }

ExprId Connections::flow_of(VarId stream) {
  Instance& connector = *streams_.at(stream);
  const auto& members = connector.type->members;
  const auto is_flow = [](const Member& member) { return member.declaration->kind == DeclarationKind::flow; };
  if (std::ranges::count_if(members, is_flow) == 1) {
    const auto index = static_cast<std::uint32_t>(std::ranges::find_if(members, is_flow) - members.begin());
    const Value flow = context_.instances.member(connector, index);
    if (flow.is_scalar()) return flow.expr;
  }
  context_.report.fail("stream-without-flow", context_.model.variables[stream].declaration,
                       fmt::format("`{}` has a stream, so it needs exactly one scalar flow", connector.type->name()));
}

// What the other ends of the set send, weighted by how much flows in through each.
ExprId Connections::mix_of_others(End end) {
  if (end >= is_joined_.size() || !is_joined_[end]) return context_.model.graph.variable(variable_of(end));
  if (!mixes_.contains(end)) mix_set(stream_sets_.at(ends_.find(end)));
  return mixes_.at(end);
}

// Each mix adds a sum over the ends before it to one over those after it. All mixes share these sums, and none
// subtracts its own part from a total, which would cancel where that part is most of the flow.
void Connections::mix_set(const std::vector<End>& set) {
  ExprGraph& graph = context_.model.graph;
  const SourceSpan span = context_.model.variables[variable_of(set[0])].declaration;
  context_.report.spend(set.size(), span);
  context_.algebra.check_graph(span);
  // What an outside end sends is what arrives at its inside end, one level up, so the recursion is bounded by the depth
  // of the instances.
  const auto sent_by = [&](End end) {
    return is_outside(end) ? mix_of_others(inside_end(variable_of(end))) : graph.variable(variable_of(end));
  };
  if (set.size() <= 2) {
    const ExprId first = set.size() == 1 ? graph.variable(variable_of(set[0])) : sent_by(set[1]);
    const ExprId second = set.size() == 1 ? first : sent_by(set[0]);
    mixes_[set.front()] = first;
    mixes_[set.back()] = second;
    return;
  }
  struct Sum {
    ExprId carried = ExprGraph::zero;
    ExprId weight = ExprGraph::zero;
  };
  const auto plus = [&](Sum a, Sum b) { return Sum{graph.add(a.carried, b.carried), graph.add(a.weight, b.weight)}; };
  std::vector<Sum> parts;
  parts.reserve(set.size());
  for (const End end : set) {
    const ExprId sent = sent_by(end);
    const ExprId inflow = is_outside(end) ? flow_of(variable_of(end)) : graph.negate(flow_of(variable_of(end)));
    const ExprId weight = graph.apply(Op::max, inflow, graph.constant(least_mixing_flow));
    parts.push_back({graph.multiply(weight, sent), weight});
  }
  std::vector<Sum> after(set.size());
  for (std::size_t k = set.size() - 1; k-- > 0;) after[k] = plus(after[k + 1], parts[k + 1]);
  Sum before;
  for (std::size_t k = 0; k < set.size(); ++k) {
    const Sum others = plus(before, after[k]);
    mixes_[set[k]] = graph.divide(others.carried, others.weight);
    before = plus(before, parts[k]);
  }
}

ExprId Connections::instream(const Value& stream, SourceSpan span) {
  const std::optional<VarId> variable = variable_in(context_.model.graph, stream);
  if (!variable || !streams_.contains(*variable)) {
    context_.report.fail("type-mismatch", span, "`instream` needs a `stream` field of a connector");
  }
  if (!is_finished_) context_.report.fail("not-structural", span, "`instream` is not known before the run");
  return mix_of_others(inside_end(*variable));
}

// Paths

Value Connections::add_path(Instance& instance, const Member& member) {
  const Layers layers = context_.instances.layers_of(instance, member, context_.classes.type_of(member));
  const auto index = static_cast<std::uint32_t>(paths_.size());
  paths_.push_back({&instance, &member, Settings(context_, instance, member, layers).has_value() ? index : no_source});
  path_sets_.grow(paths_.size());
  return {.kind = Kind::path, .path = index};
}

void Connections::continuity(syntax::List<const syntax::Expr*> operands, const Scope& scope) {
  std::optional<std::uint32_t> first;
  for (const syntax::Expr* expr : operands) {
    const Value operand = context_.evaluator.designate(*expr, scope);
    for (const Value& element : operand.elements()) {
      if (element.kind == Kind::absent) continue;
      if (element.kind != Kind::path) {
        context_.report.fail("type-mismatch", expr->span,
                             fmt::format("`continuity` joins paths, but {} is not declared with `path`",
                                         context_.report.quote(expr->span)));
      }
      if (!first) first = element.path;
      join_paths(*first, element.path, expr->span);
    }
  }
}

void Connections::join_paths(std::uint32_t a, std::uint32_t b, SourceSpan span) {
  a = path_sets_.find(a);
  b = path_sets_.find(b);
  if (!path_sets_.join(a, b)) return;
  const auto [source, other] = std::minmax({paths_[a].source, paths_[b].source});
  paths_[std::min(a, b)].source = source;
  if (other == no_source) return;
  const auto name = [&](std::uint32_t at) {
    return context_.instances.name_of(*paths_[at].instance, *paths_[at].member);
  };
  context_.report
      .error("path-conflict", span,
             fmt::format("this joins `{}` and `{}`, which both give the path a value", name(source), name(other)))
      .help("give a circuit its value in one place only");
}

void Connections::refuse_cycle(std::uint32_t path) {
  std::vector<CycleLink> links;
  for (auto at = std::ranges::find(pending_paths_, path); at != pending_paths_.end(); ++at) {
    const Path& link = paths_[*at];
    links.push_back({context_.instances.name_of(*link.instance, *link.member), link.member->name().span});
  }
  if (links.empty()) return;
  report_parameter_cycle(context_.report, links);
  throw Abandon{};
}

Value Connections::path_value(const Value& path, SourceSpan span) {
  const std::uint32_t source = paths_[path_sets_.find(path.path)].source;
  if (source == no_source) {
    if (context_.purpose == Purpose::check) throw Abandon{};
    const Path& asked = paths_[path.path];
    const std::string name = context_.instances.name_of(*asked.instance, *asked.member);
    if (!is_finished_) {
      context_.report.fail("not-structural", span,
                           fmt::format("the path `{}` is not known until all connections are made", name));
    }
    context_.report.fail("missing-value", span, fmt::format("nothing gives the path `{}` a value", name),
                         fmt::format("declare `path {0}::{1} = ...` in the model, and write `continuity({0}, {2})`",
                                     asked.member->name().text, asked.member->declaration->type->name.text(), name));
  }
  if (!paths_[source].value) {
    pending_paths_.resize(pending_count_);
    refuse_cycle(source);
    pending_paths_.push_back(source);
    const Temporarily waiting(pending_count_, pending_paths_.size());
    Instance& instance = *paths_[source].instance;
    const Member& member = *paths_[source].member;
    const Layers layers = context_.instances.layers_of(instance, member, *member.type);
    const Value value = context_.algebra.keep(Settings(context_, instance, member, layers).folded_value());
    paths_[source].value = value;
  }
  return *paths_[source].value;
}

}  // namespace couplet::flattening
