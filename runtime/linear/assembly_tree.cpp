#include "runtime/linear/assembly_tree.h"

#include <algorithm>
#include <utility>

namespace couplet::runtime {
namespace {

using graph::Index;
using graph::none;

/// A front costs as much time as this many entries of a factor, so it is merged into its parent for fewer zeros.
constexpr std::size_t zeros_worth_a_front = 24;

/// A column of the factor, and the front that ends with it.
struct Node {
  Index parent = none;
  Index below = 0;  ///< The entries under the diagonal.
  Index last_child = none;
  Index earlier_sibling = none;
  Index pivots = 1;
  bool is_merged = false;  ///< Into its parent's front.
};

/// The entries of a row lie on the paths from those of the matrix up to the diagonal (Liu 1990).
std::vector<Node> elimination_tree(const graph::Adjacency& graph, std::span<const Index> order) {
  std::vector<Index> place(order.size());
  for (Index k = 0; k < order.size(); ++k) place[order[k]] = k;
  struct Visit {
    Index parent = none;
    Index last_row = none;
    Index count = 0;
  };
  std::vector<Visit> visits(order.size());
  for (Index row = 0; row < order.size(); ++row) {
    for (const Index vertex : graph[order[row]]) {
      for (Index column = place[vertex]; column < row && visits[column].last_row != row;) {
        Visit& visit = visits[column];
        visit = {std::min(visit.parent, row), row, visit.count + 1};
        column = visit.parent;
      }
    }
  }
  std::vector<Node> nodes(order.size());
  for (Index k = 0; k < order.size(); ++k) {
    nodes[k].parent = visits[k].parent;
    nodes[k].below = visits[k].count;
    if (visits[k].parent != none) nodes[k].earlier_sibling = std::exchange(nodes[visits[k].parent].last_child, k);
  }
  return nodes;
}

void amalgamate(std::vector<Node>& nodes) {
  for (Node& node : nodes) {
    for (Index k = node.last_child; k != none; k = nodes[k].earlier_sibling) {
      Node& child = nodes[k];
      child.is_merged = std::size_t{child.pivots} * (node.pivots + node.below - child.below) <= zeros_worth_a_front;
      if (child.is_merged) node.pivots += child.pivots;
    }
  }
}

/// Gives each subtree a range of positions, with the pivots of its root's front at the end.
void lay_out(const std::vector<Node>& nodes, std::span<const Index> order, AssemblyTree& tree) {
  const auto size = static_cast<Index>(nodes.size());
  std::vector<Index> subtree_sizes(size, 1);
  for (Index k = 0; k < size; ++k) {
    if (nodes[k].parent != none) subtree_sizes[nodes[k].parent] += subtree_sizes[k];
  }
  struct Room {
    Index front;  ///< The position of its first pivot.
    Index pivots_end;
    Index children_end;
  };
  std::vector<Room> rooms(size);
  std::vector<Index> tops(size);
  std::vector<AssemblyTree::Front> fronts(size);
  tree.order.resize(size);
  Index roots_end = size;
  for (Index k = size; k-- > 0;) {
    const Node& node = nodes[k];
    tops[k] = node.is_merged ? tops[node.parent] : k;
    if (!node.is_merged) {
      Index& end = node.parent == none ? roots_end : rooms[tops[node.parent]].children_end;
      if (node.parent != none) ++fronts[rooms[tops[node.parent]].front].children;
      const Index first = end - node.pivots;
      rooms[k] = {first, end, first};
      fronts[first] = {first, node.pivots, 0};
      end -= subtree_sizes[k];
    }
    tree.order[--rooms[tops[k]].pivots_end] = order[k];
  }
  for (Index k = 0; k < size; k += fronts[k].pivots) tree.fronts.push_back(fronts[k]);
}

/// A front has the rows that its pivots touch, and those that its children leave.
void find_positions(const graph::Adjacency& graph, AssemblyTree& tree) {
  std::vector<Index> place(tree.order.size());
  for (Index k = 0; k < place.size(); ++k) place[tree.order[k]] = k;
  std::vector<Index> last_front(place.size(), none);
  std::vector<Index> waiting;
  graph::Adjacency& positions = tree.positions;
  for (Index index = 0; index < tree.fronts.size(); ++index) {
    const auto [first, pivots, children] = tree.fronts[index];
    const auto add = [&, end = first + pivots](Index position) {
      if (position >= end && std::exchange(last_front[position], index) != index) positions.add(position);
    };
    for (Index k = first; k < first + pivots; ++k) positions.add(k);
    for (Index child = 0; child < children; ++child, waiting.pop_back()) {
      for (Index k = positions.starts[waiting.back()]; k < positions.starts[waiting.back() + 1]; ++k) {
        add(positions.columns[k]);
      }
    }
    for (Index k = first; k < first + pivots; ++k) {
      for (const Index vertex : graph[tree.order[k]]) add(place[vertex]);
    }
    std::sort(positions.columns.begin() + positions.starts.back() + pivots, positions.columns.end());
    positions.end_row();
    waiting.push_back(index);
  }
}

}  // namespace

AssemblyTree plan_fronts(const graph::Adjacency& graph, std::span<const Index> order) {
  std::vector<Node> nodes = elimination_tree(graph, order);
  amalgamate(nodes);
  AssemblyTree tree;
  lay_out(nodes, order, tree);
  find_positions(graph, tree);
  return tree;
}

}  // namespace couplet::runtime
