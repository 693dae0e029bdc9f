#include "runtime/graph/blocks.h"

#include <algorithm>
#include <cmath>

namespace couplet::graph {

Adjacency sort_into_blocks(const Adjacency& graph, const Matching& matching) {
  struct Frame {
    Index row;
    Index edge;
    Index number;
  };
  constexpr Index unvisited = 0;
  constexpr Index finished = none;
  Adjacency blocks;
  std::vector<Index> lowest(graph.size(), unvisited);
  std::vector<Index> open;
  std::vector<Frame> path;
  Index visits = 0;
  const auto enter = [&](Index row) {
    lowest[row] = ++visits;
    open.push_back(row);
    path.push_back({row, graph.starts[row], visits});
  };
  for (Index root = 0; root < graph.size(); ++root) {
    if (lowest[root] == unvisited && matching.column_of(root) != none) enter(root);
    while (!path.empty()) {
      Frame& frame = path.back();
      if (frame.edge < graph.starts[frame.row + 1]) {
        const Index source = matching.row_of(graph.columns[frame.edge]);
        if (source != none && lowest[source] == unvisited) {
          enter(source);
          continue;
        }
        if (source != none) lowest[frame.row] = std::min(lowest[frame.row], lowest[source]);
        ++frame.edge;
        continue;
      }
      if (lowest[frame.row] == frame.number) {
        for (Index member = none; member != frame.row; open.pop_back()) {
          member = open.back();
          lowest[member] = finished;
          blocks.add(member);
        }
        std::sort(blocks.columns.begin() + blocks.starts.back(), blocks.columns.end());
        blocks.end_row();
      }
      path.pop_back();
    }
  }
  return blocks;
}

Tearing::Tearing(const Adjacency& graph, std::span<const double> coefficients, Index column_count)
    : graph_(graph),
      coefficients_(coefficients),
      rows_of_(graph.transposed(column_count)),
      unknown_count_(graph.size()),
      pending_(graph.size()),
      known_(column_count),
      dependences_(column_count) {
  for (Index row = 0; row < graph.size(); ++row) unknown_count_[row] = static_cast<Index>(graph[row].size());
}

void Tearing::mark_known(Index column) {
  known_[column] = true;
  for (const Index row : rows_of_[column]) {
    if (--unknown_count_[row] == 1 && pending_[row]) ready_.push_back(row);
  }
}

void Tearing::Dependence::add_tear(Index tear) {
  if (tear == none || tear == tears[0] || tear == tears[1]) return;
  is_wide |= tears[1] != none;
  tears[tears[0] == none ? 0 : 1] = tear;
}

void Tearing::try_to_assign(Index row) {
  // This leaves 12 digits, which the tightest tolerances need.
  constexpr double largest_gain = 1e4;
  const auto open = std::ranges::find_if(graph_[row], [&](Index column) { return !known_[column]; });
  if (open == graph_[row].end()) return;
  const Index column = *open;
  const double pivot = std::abs(coefficients_[graph_.starts[row] + (open - graph_[row].begin())]);
  if (pivot == 0) return;
  const Laws own = laws_.empty() ? 0 : laws_[row];
  Dependence result;
  for (Index edge = graph_.starts[row]; edge < graph_.starts[row + 1]; ++edge) {
    const Dependence& input = dependences_[graph_.columns[edge]];
    if (!input.exists) continue;
    const bool is_linear = coefficients_[edge] != 0;
    is_recurrence_ |= !is_linear && (input.laws & own) != 0;
    result.gain += is_linear ? std::abs(coefficients_[edge]) / pivot * input.gain : input.gain;
    result.laws |= is_linear ? input.laws : input.laws | own;
    result.exists = true;
    result.is_wide |= input.is_wide;
    for (const Index tear : input.tears) result.add_tear(tear);
  }
  has_wide_ |= result.is_wide;
  const bool is_better_torn = (result.is_wide && refuses_wide_) || result.gain > largest_gain ||
                              (result.laws != 0 && std::ranges::binary_search(law_inputs_, column));
  if (is_better_torn && (is_unfit.empty() || is_unfit[column] == 0)) return;
  dependences_[column] = result;
  pending_[row] = false;
  block_.assignments.push_back({row, column});
  mark_known(column);
}

void Tearing::propagate() {
  // First in, first out keeps the chains short. The list grows while it is read.
  std::size_t next = 0;
  while (next < ready_.size()) try_to_assign(ready_[next++]);
  ready_.clear();
}

void Tearing::tear_greedily(std::span<const Index> rows, std::span<const Index> columns, std::size_t trusted) {
  block_.tears.clear();
  block_.assignments.clear();
  block_.residuals.clear();
  for (const Index row : rows) {
    pending_[row] = true;
    if (unknown_count_[row] == 1) ready_.push_back(row);
  }
  propagate();
  for (std::size_t rank = 0; rank < columns.size(); ++rank) {
    if (known_[columns[rank]]) continue;
    block_.tears.push_back(columns[rank]);
    dependences_[columns[rank]] = {.gain = rank < trusted ? 0.0 : 1.0, .exists = true, .tears = {columns[rank], none}};
    mark_known(columns[rank]);
    propagate();
  }
  for (const Index column : columns) dependences_[column] = {};
  for (const Index row : rows) {
    if (pending_[row]) block_.residuals.push_back(row);
    pending_[row] = false;
  }
}

void Tearing::tear_again(std::span<const Index> rows, std::span<const Index> columns, std::size_t trusted) {
  for (const Index column : columns) {
    known_[column] = false;
    for (const Index row : rows_of_[column]) ++unknown_count_[row];
  }
  tear_greedily(rows, columns, trusted);
}

const TornBlock& Tearing::tear(std::span<const Index> rows, std::span<const Index> columns, std::size_t trusted,
                               std::span<const Laws> laws) {
  // Up to this many tears, even a dense Jacobian costs little.
  constexpr std::size_t few_tears = 64;
  laws_ = laws;
  is_recurrence_ = has_wide_ = refuses_wide_ = false;
  law_inputs_.clear();
  tear_greedily(rows, columns, trusted);
  if (is_recurrence_) {
    for (const Index row : rows) {
      for (Index edge = graph_.starts[row]; laws[row] != 0 && edge < graph_.starts[row + 1]; ++edge) {
        if (coefficients_[edge] == 0) law_inputs_.push_back(graph_.columns[edge]);
      }
    }
    std::ranges::sort(law_inputs_);
    tear_again(rows, columns, trusted);
  }
  refuses_wide_ = keeps_sparse && has_wide_ && block_.tears.size() > few_tears;
  if (refuses_wide_) tear_again(rows, columns, trusted);
  return block_;
}

}  // namespace couplet::graph
