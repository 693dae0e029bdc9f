#include "compiler/modelica/relations/semi_linear.h"

#include <map>
#include <utility>

#include "runtime/graph/disjoint_sets.h"

namespace couplet::modelica {
namespace {

using Signed = graph::Index;

/// Variables that equations make equal or opposite. Each has two elements: itself, and after that its negative.
class SignedAliases {
 public:
  explicit SignedAliases(const FlatModel& model) : graph_(model.graph), sets_(2 * model.variables.size()) {
    for (const Equation& equation : model.equations) {
      std::vector<Signed> terms;
      if (!add_terms(equation.lhs, 0, terms) || !add_terms(equation.rhs, 1, terms) || terms.size() != 2) continue;
      sets_.join(terms[0], terms[1] ^ 1U);
      sets_.join(terms[0] ^ 1U, terms[1]);
    }
  }

  /// Opposite values differ in the last bit. `none` unless it is a variable or the negative of one.
  Signed of(ExprId id) {
    std::vector<Signed> terms;
    return add_terms(id, 0, terms) && terms.size() == 1 ? sets_.find(terms[0]) : graph::none;
  }

 private:
  bool add_terms(ExprId id, Signed sign, std::vector<Signed>& terms, int depth = 0) const {
    const Node node = graph_[id];
    if (plain_variable(graph_, id) != no_id<VarId>) terms.push_back((2 * index_of(node.derivative().variable)) + sign);
    if (id == ExprGraph::zero || plain_variable(graph_, id) != no_id<VarId>) return true;
    if (depth > 2) return false;
    if (node.op == Op::negate) return add_terms(node.fields[0], sign ^ 1U, terms, depth + 1);
    return (node.op == Op::add || node.op == Op::subtract) && add_terms(node.fields[0], sign, terms, depth + 1) &&
           add_terms(node.fields[1], node.op == Op::add ? sign : sign ^ 1U, terms, depth + 1);
  }

  const ExprGraph& graph_;
  graph::DisjointSets sets_;
};

/// One equation of a chain, turned so that all have the same sign of `x`.
struct ChainLink {
  EqId equation;
  Evaluator::SemiLinear call;
  ExprId from;  ///< The slope for a positive `x`.
  ExprId to;
  bool is_turned;
};

void join_chain(FlatModel& model, std::span<const ChainLink* const> chain) {
  ExprGraph& graph = model.graph;
  const ChainLink& first = *chain.front();
  const ExprId last = chain.back()->to;
  const ExprId slope =
      graph.select(first.call.is_negative, first.is_turned ? first.from : last, first.is_turned ? last : first.from);
  model.equations[first.equation].rhs = graph.multiply(first.call.x, slope);
  for (const ChainLink* link : chain.subspan(1)) {
    model.equations[link->equation].lhs = link->from;
    model.equations[link->equation].rhs = slope;
  }
}

}  // namespace

void join_semi_linear_chains(Evaluator& evaluator) {
  if (evaluator.semi_linears.size() < 2) return;
  FlatModel& model = evaluator.build.model;
  SignedAliases aliases(model);
  std::map<std::pair<Signed, Signed>, std::vector<ChainLink>> groups;  // by `x` and `y`
  for (const EqId id : model.equations.ids()) {
    Equation& equation = model.equations[id];
    if (evaluator.semi_linears.contains(equation.lhs) && aliases.of(equation.rhs) != graph::none)
      std::swap(equation.lhs, equation.rhs);
    const auto found = evaluator.semi_linears.find(equation.rhs);
    if (found == evaluator.semi_linears.end()) continue;
    const Evaluator::SemiLinear& call = found->second;
    const Signed x = aliases.of(call.x);
    const Signed y = aliases.of(equation.lhs);
    if (x == graph::none || y == graph::none) continue;
    const Signed turn = x & 1U;
    groups[{x ^ turn, y ^ turn}].push_back(
        {id, call, turn != 0 ? call.negative : call.positive, turn != 0 ? call.positive : call.negative, turn != 0});
  }
  for (const auto& [key, links] : groups) {
    std::map<Signed, const ChainLink*> beginning_with;
    std::map<Signed, const ChainLink*> ending_with;
    for (const ChainLink& link : links) {
      if (aliases.of(link.from) != graph::none) beginning_with[aliases.of(link.from)] = &link;
      if (aliases.of(link.to) != graph::none) ending_with[aliases.of(link.to)] = &link;
    }
    for (const ChainLink& link : links) {
      if (ending_with.contains(aliases.of(link.from))) continue;
      std::vector<const ChainLink*> chain{&link};
      while (const auto next = beginning_with.extract(aliases.of(chain.back()->to))) chain.push_back(next.mapped());
      if (chain.size() > 1) join_chain(model, chain);
    }
  }
}

}  // namespace couplet::modelica
