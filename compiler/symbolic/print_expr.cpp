#include "compiler/symbolic/print_expr.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <list>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/symbolic/calls.h"

namespace couplet {
namespace {

enum Precedence : std::uint8_t { loosest, disjunction, conjunction, comparison, sum, product, unary, power, primary };

Precedence precedence(const Node& node) {
  switch (node.op) {
    case Op::logical_or: return disjunction;
    case Op::logical_and: return conjunction;
    case Op::less:
    case Op::less_equal:
    case Op::equal: return comparison;
    case Op::add:
    case Op::subtract: return sum;
    case Op::multiply:
    case Op::divide: return product;
    case Op::negate: return unary;
    case Op::power: return power;
    case Op::constant: return std::signbit(node.number()) ? unary : primary;
    default: return primary;
  }
}

/// Text to write, then an expression (if any) that needs brackets below the given precedence.
struct Piece {
  std::string_view text;
  ExprId id = no_id<ExprId>;
  int least = loosest;
};

std::string leaf_text(const Node& node, const LeafNames& names) {
  switch (node.op) {
    case Op::constant: return fmt::format("{}", node.number());
    case Op::parameter: return names.parameter(node.parameter());
    case Op::variable: return derivative_text(names.variable(node.derivative().variable), node.derivative().order);
    case Op::discrete: return fmt::format("held#{}", index_of(node.discrete()) + 1);
    case Op::table: return fmt::format("table#{}", index_of(node.fields[0]) + 1);
    default: return "time";
  }
}

/// Pushes the pieces of an operation, last first.
void push_operation(const Node& node, std::vector<Piece>& pending) {
  const int own = precedence(node);
  const auto [a, b, c] = node.fields;
  if (own == primary) {
    pending.push_back({")"});
    for (std::size_t k = arity(node.op); k-- > 0;) pending.push_back({k == 0 ? "(" : ", ", node.fields[k]});
    pending.push_back({node.op == Op::atan2 ? "atan" : spelling(node.op)});
  } else if (node.op == Op::negate) {
    pending.push_back({"-", a, product});
  } else if (node.op == Op::power) {
    pending.insert(pending.end(), {{"^", b, unary}, {"", a, primary}});
  } else {
    pending.insert(pending.end(),
                   {{" ", b, own + 1}, {spelling(node.op)}, {" "}, {"", a, own == comparison ? own + 1 : own}});
  }
}

/// Pushes `name#N(arguments; guard)[result]`. The pieces' own texts are kept in `texts`.
void push_call(const ExprGraph& graph, const Node& call, std::vector<Piece>& pending, std::list<std::string>& texts) {
  using runtime::Routine;
  const std::vector<ExprId> arguments = arguments_of(graph, call);
  const std::uint32_t result = result_of(graph, call);
  pending.push_back({result >= Routine::path ? std::string_view(").path")
                     : result == 0           ? std::string_view(").status")
                                             : texts.emplace_back(fmt::format(")[{}]", result))});
  if (arguments[Routine::guard] != ExprGraph::one) pending.push_back({"; if ", arguments[Routine::guard]});
  for (std::size_t k = arguments.size(); k-- > Routine::first_argument;)
    pending.push_back({k == Routine::first_argument ? "" : ", ", arguments[k]});
  const Routine& routine = routine_of(graph, call);
  pending.push_back({texts.emplace_back(fmt::format("{}{}#{}(", routine.name, routine.tangent_inputs.empty() ? "" : "'",
                                                    index_of(graph[call.fields[1]].fields[0]) + 1))});
}

/// Pushes the built-in that a formula with a correction stands for. False for any other node.
bool push_exact_builtin(const ExprGraph& graph, const Node& node, std::vector<Piece>& pending) {
  const auto push_pair = [&](std::string_view opening, const Node& correction, bool is_unwatched) {
    pending.insert(pending.end(), {{is_unwatched ? "))" : ")"},
                                   {", ", correction.fields[1]},
                                   {opening, correction.fields[0]},
                                   {is_unwatched ? "noevent(" : ""}});
    return true;
  };
  const auto is_no_event = [&](ExprId id) { return graph[id].op == Op::no_event; };
  if (node.op == Op::signed_zero) {
    pending.insert(pending.end(), {{")"}, {"copysign(0, ", node.fields[0]}});
    return true;
  }
  if (node.op == Op::select && node.fields[0] == node.fields[1] && graph[node.fields[2]].op == Op::signed_zero) {
    pending.push_back({"", node.fields[0], primary});
    return true;
  }
  if (is_correction(node.op)) {
    pending.push_back({"0"});
    return true;
  }
  if (node.op == Op::add || node.op == Op::subtract) {
    const Node error = graph[node.fields[node.op == Op::add ? 1 : 0]];
    return error.op == Op::modulo_error && push_pair("mod(", error, std::ranges::any_of(error.operands(), is_no_event));
  }
  if (node.op != Op::floor) return false;
  Node sum = graph[node.fields[0]];
  while (sum.op == Op::no_event || sum.op == Op::negate) sum = graph[sum.fields[0]];
  return (sum.op == Op::add || sum.op == Op::subtract) && graph[sum.fields[1]].op == Op::quotient_excess &&
         push_pair("fld(", graph[sum.fields[1]], is_no_event(node.fields[0]));
}

/// `name_of(id)` may give a name to stand for a node.
template <class NameOf>
std::string write(const ExprGraph& graph, ExprId id, const LeafNames& names, std::size_t limit, NameOf name_of) {
  std::string text;
  std::list<std::string> texts;
  std::vector<Piece> pending{{"", id}};
  while (!pending.empty()) {
    if (text.size() > limit) return text + "...";
    const Piece piece = pending.back();
    pending.pop_back();
    text += piece.text;
    if (piece.id == no_id<ExprId>) continue;
    const Node node = graph[piece.id];
    if (const std::string name = name_of(piece.id); !name.empty()) {
      text += name;
    } else if (precedence(node) < piece.least) {
      pending.insert(pending.end(), {{")"}, {"(", piece.id}});
    } else if (arity(node.op) == 0) {
      text += leaf_text(node, names);
    } else if (node.op == Op::call) {
      push_call(graph, node, pending, texts);
    } else if (!push_exact_builtin(graph, node, pending)) {
      push_operation(node, pending);
    }
  }
  return text;
}

constexpr std::size_t no_limit = SIZE_MAX;
// In nodes. Up to these sizes, reading the expression is easier than looking up a name.
constexpr std::uint32_t largest_plain_expression = 200;
constexpr std::uint32_t largest_unnamed_part = 10;

}  // namespace

std::string derivative_text(const std::string& name, std::uint32_t order) {
  std::string text;
  for (std::uint32_t k = 0; k < order; ++k) text += "der(";
  return text.append(name).append(order, ')');
}

std::string expr_text(const ExprGraph& graph, ExprId id, const LeafNames& names, std::size_t limit) {
  return write(graph, id, names, limit, [](ExprId) { return std::string(); });
}

ExprListing::ExprListing(const ExprGraph& graph, LeafNames names)
    : graph_(graph), names_(std::move(names)), sizes_(graph.size()), uses_(graph.size()) {
  for (std::uint32_t index = 0; index < graph.size(); ++index) {
    const Node node = graph[ExprId{index}];
    std::uint32_t size = 1;
    for (const ExprId operand : node.operands()) size += sizes_[index_of(operand)];
    sizes_[index] = std::min(size, largest_plain_expression + 1);
  }
}

std::string ExprListing::text(ExprId id) {
  if (sizes_[index_of(id)] <= largest_plain_expression) return expr_text(graph_, id, names_, no_limit);
  count_uses(id);
  return write(graph_, id, names_, no_limit, [&](ExprId inner) { return part_name(inner); });
}

std::vector<std::string> ExprListing::definitions() {
  std::vector<std::string> lines;
  // Writing a part may name further ones.
  while (lines.size() < parts_.size()) {
    const ExprId part = parts_[lines.size()];
    const std::string value =
        write(graph_, part, names_, no_limit, [&](ExprId inner) { return inner == part ? "" : part_name(inner); });
    lines.push_back(part_name(part) + " = " + value);
  }
  return lines;
}

void ExprListing::count_uses(ExprId root) {
  std::vector<ExprId> pending{root};
  while (!pending.empty()) {
    const ExprId id = pending.back();
    pending.pop_back();
    if (++uses_[index_of(id)] > 1) continue;
    const Node node = graph_[id];
    for (const ExprId operand : node.operands()) pending.push_back(operand);
  }
}

std::string ExprListing::part_name(ExprId id) {
  if (uses_[index_of(id)] < 2 || sizes_[index_of(id)] <= largest_unnamed_part) return {};
  if (!part_numbers_.contains(id)) {
    parts_.push_back(id);
    part_numbers_.set(id, parts_.size());
  }
  return fmt::format("part#{}", part_numbers_[id]);
}

}  // namespace couplet
