#include "compiler/structure/rewrite/pairwise_sums.h"

#include <algorithm>
#include <unordered_set>

namespace couplet {
namespace {

/// A shorter sum takes few rows, and keeps the order in which it is written.
constexpr std::size_t fewest_terms = 48;

class Summer {
 public:
  explicit Summer(ExprGraph& graph) : graph_(graph), rewriter_(graph) {}

  void rewrite(ExprId& root) {
    rewriter_.forget();
    root = rewritten(root);
  }

 private:
  static bool is_sum(const Node& node) { return node.has_variable && (node.op == Op::add || node.op == Op::subtract); }

  [[nodiscard]] bool is_long(ExprId id) const {
    std::size_t terms = 1;
    for (; terms < fewest_terms && is_sum(graph_[id]); id = graph_[id].fields[0]) ++terms;
    return terms == fewest_terms;
  }

  // The recursion is as deep as long sums stand inside one another, which `depth_` bounds.
  ExprId rewritten(ExprId root) {
    constexpr int most_depth = 8;
    ++depth_;
    const ExprId result = rewriter_.rewrite(root, [&](ExprId id, const Node& node) {
      // A comparison must keep its id, since the expressions of events share its zero crossing.
      if (!node.has_variable || node.op == Op::variable || is_piecewise_constant(node.op)) return id;
      return depth_ < most_depth && is_long(id) ? in_pairs(id) : no_id<ExprId>;
    });
    --depth_;
    return result;
  }

  ExprId in_pairs(ExprId sum) {
    std::vector<ExprId> terms;
    for (Node node = graph_[sum]; is_sum(node); node = graph_[sum = node.fields[0]]) {
      const ExprId term = rewritten(node.fields[1]);
      terms.push_back(node.op == Op::add ? term : graph_.negate(term));
    }
    terms.push_back(rewritten(sum));
    std::ranges::reverse(terms);
    for (std::size_t gap = 1; gap < terms.size(); gap *= 2) {
      for (std::size_t k = 0; k + gap < terms.size(); k += 2 * gap) terms[k] = graph_.add(terms[k], terms[k + gap]);
    }
    return terms[0];
  }

  ExprGraph& graph_;
  Rewriter rewriter_;
  int depth_ = 0;
};

}  // namespace

void sum_pairwise(ExprGraph& graph, const EquationTable& equations, ReducedSystem& system) {
  std::unordered_set<EqId> sources;
  for (std::uint32_t equation = 0; equation < equations.size(); ++equation) {
    if (equations.occurrences(equation).size() >= fewest_terms) sources.insert(equations[equation].source);
  }
  if (sources.empty()) return;
  Summer summer(graph);
  for (Assignment& assignment : system.assignments) {
    if (sources.contains(assignment.source)) summer.rewrite(assignment.value);
  }
  for (Residual& constraint : system.constraints) {
    if (sources.contains(constraint.source)) summer.rewrite(constraint.expression);
  }
}

}  // namespace couplet
