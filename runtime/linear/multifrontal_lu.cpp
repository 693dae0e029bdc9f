#include "runtime/linear/multifrontal_lu.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace couplet::runtime {
namespace {

using graph::Index;

/// A panel's pivots are inverted as a block, which leaves only products for the solutions. That is cheap and accurate
/// while they are few.
constexpr Index widest_panel = 16;
/// The diagonal is the pivot unless it is less than this share of the largest candidate.
constexpr double pivot_threshold = 0.1;

/// The edges between the rows, with each column standing for the row whose pivot it has.
graph::Adjacency symmetric_graph(const graph::Adjacency& pattern, std::span<const Index> pivot_columns) {
  std::vector<Index> row_of(pattern.size());
  for (Index row = 0; row < pattern.size(); ++row) row_of[pivot_columns[row]] = row;
  const graph::Adjacency readers = pattern.transposed(pattern.size());
  graph::Adjacency graph;
  graph.columns.reserve(2 * pattern.columns.size());
  std::vector<Index> last_row(pattern.size(), graph::none);
  for (Index row = 0; row < pattern.size(); ++row) {
    last_row[row] = row;
    const auto add = [&](Index other) {
      if (std::exchange(last_row[other], row) != row) graph.add(other);
    };
    for (const Index column : pattern[row]) add(row_of[column]);
    for (const Index reader : readers[pivot_columns[row]]) add(reader);
    graph.end_row();
  }
  return graph;
}

/// Gauss-Jordan elimination in place. False if the block is singular.
template <int Width>
bool invert(std::size_t size, DenseBlock block) {
  std::array<std::size_t, widest_panel> swaps{};
  for (std::size_t k = 0; k < size; ++k) {
    double* column = &block(0, k);
    double largest = 0;
    for (std::size_t i = k; i < size; ++i) largest = std::max(largest, std::abs(column[i]));
    swaps[k] = k;
    if (std::abs(column[k]) < pivot_threshold * largest) {
      while (std::abs(column[swaps[k]]) != largest) ++swaps[k];
      for (std::size_t j = 0; j < size; ++j) std::swap(block(k, j), block(swaps[k], j));
    }
    if (!std::isnormal(column[k])) return false;
    const double reciprocal = 1 / column[k];
    std::array<double, widest_panel> row;  // NOLINT(*-member-init): it is filled as far as it is read
    for (std::size_t j = 0; j < size; ++j) row[j] = std::exchange(block(k, j), 0) * reciprocal;
    row[k] = reciprocal;
    std::array<double, widest_panel> multipliers;  // NOLINT(*-member-init): likewise
    for (std::size_t i = 0; i < size; i += row_multiple) {
      Lanes<row_multiple>::at(&multipliers[i]) = Lanes<row_multiple>::at(column + i);
      Lanes<row_multiple>::at(column + i) = Lanes<row_multiple>::Type{};
    }
    multipliers[k] = -1;
    subtract_product<Width, Minuend::result>(block.stride, size, 1, {multipliers.data(), 0}, {row.data(), 1}, block);
  }
  for (std::size_t k = size; k-- > 0;) {
    if (swaps[k] != k) std::swap_ranges(&block(0, k), &block(size, k), &block(0, swaps[k]));
  }
  return true;
}

/// Leaves room to pad the rows below any pivot.
std::size_t stride_of_front(std::size_t size) { return padded(size + row_multiple - 1); }

}  // namespace

MultifrontalLu::MultifrontalLu(const graph::Adjacency& pattern, std::span<const Index> pivot_columns,
                               std::span<const Index> order)
    : tree_(plan_fronts(symmetric_graph(pattern, pivot_columns), order)),
      row_scales_(pattern.size()),
      work_(pattern.size()) {
  for (const Index row : tree_.order) columns_.push_back(pivot_columns[row]);
  plan_panels();
  plan_assembly(pattern);
}

void MultifrontalLu::plan_panels() {
  std::size_t lower_end = 0;
  std::size_t upper_end = 0;
  std::size_t largest = 0;
  for (Index front = 0; front < tree_.fronts.size(); ++front) {
    const auto size = static_cast<Index>(tree_.positions[front].size());
    largest = std::max<std::size_t>(largest, size);
    for (Index done = 0; done < tree_.fronts[front].pivots; done += widest_panel) {
      const Index pivots = std::min(widest_panel, tree_.fronts[front].pivots - done);
      panels_.push_back({tree_.positions.starts[front] + done, pivots, size - done - pivots, lower_end, upper_end});
      lower_end += padded(size - done - pivots) * pivots;
      upper_end += padded(pivots) * (size - done);
    }
  }
  // Each sweep of a solution reads memory of its own, from the start to the end.
  for (Panel& panel : panels_) {
    panel.upper = lower_end + upper_end - panel.upper - padded(panel.pivots) * (panel.pivots + panel.others);
  }
  factors_.resize(lower_end + upper_end);
  front_.resize(stride_of_front(largest) * largest);
}

// An entry belongs to the front of its row or of its column, whichever comes first.
void MultifrontalLu::plan_assembly(const graph::Adjacency& pattern) {
  const Index size = pattern.size();
  std::vector<Index> row_positions(size);
  std::vector<Index> column_positions(size);
  std::vector<Index> front_at(size);
  for (Index k = 0; k < size; ++k) row_positions[tree_.order[k]] = column_positions[columns_[k]] = k;
  for (Index front = 0; front < tree_.fronts.size(); ++front) {
    std::fill_n(&front_at[tree_.fronts[front].first], tree_.fronts[front].pivots, front);
  }
  const auto for_each_entry = [&](auto visit) {
    for (Index row = 0; row < size; ++row) {
      for (Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
        visit(front_at[std::min(row_positions[row], column_positions[pattern.columns[edge]])], Entry{edge, row, 0});
      }
    }
  };
  entry_starts_.assign(tree_.fronts.size() + 2, 0);
  for_each_entry([&](Index front, Entry) { ++entry_starts_[front + 2]; });
  std::partial_sum(entry_starts_.begin(), entry_starts_.end(), entry_starts_.begin());
  entries_.resize(pattern.columns.size());
  for_each_entry([&](Index front, Entry entry) { entries_[entry_starts_[front + 1]++] = entry; });

  const graph::Adjacency& positions = tree_.positions;
  places_in_parent_.resize(positions.columns.size());
  std::vector<Index> places(size);
  for (Index front = 0; front < tree_.fronts.size(); ++front) {
    for (Index k = 0; k < positions[front].size(); ++k) places[positions[front][k]] = k;
    const std::size_t stride = stride_of_front(positions[front].size());
    for (Index k = entry_starts_[front]; k < entry_starts_[front + 1]; ++k) {
      Entry& entry = entries_[k];
      entry.place = places[column_positions[pattern.columns[entry.edge]]] * stride + places[row_positions[entry.row]];
    }
    for (Index child = 0; child < tree_.fronts[front].children; ++child, waiting_.pop_back()) {
      for (Index k = positions.starts[waiting_.back()]; k < positions.starts[waiting_.back() + 1]; ++k) {
        places_in_parent_[k] = places[positions.columns[k]];
      }
    }
    waiting_.push_back(front);
  }
}

DenseBlock MultifrontalLu::assemble(const SparseMatrix& matrix, Index front) {
  const std::size_t size = tree_.positions[front].size();
  const DenseBlock block{front_.data(), stride_of_front(size)};
  std::fill_n(block.first, block.stride * size, 0.0);
  for (Index k = entry_starts_[front]; k < entry_starts_[front + 1]; ++k) {
    block.first[entries_[k].place] = matrix.values[entries_[k].edge] * row_scales_[entries_[k].row];
  }
  for (Index count = 0; count < tree_.fronts[front].children; ++count, waiting_.pop_back()) {
    const Index child = waiting_.back();
    const std::size_t rows = tree_.positions[child].size() - tree_.fronts[child].pivots;
    const Index* places = places_in_parent_.data() + tree_.positions.starts[child + 1] - rows;
    leftovers_end_ -= padded(rows) * rows;
    const DenseBlock leftover{leftovers_.data() + leftovers_end_, padded(rows)};
    for (std::size_t j = 0; j < rows; ++j) {
      double* column = &block(0, places[j]);
#pragma GCC unroll 4
      for (std::size_t i = 0; i < rows; ++i) column[places[i]] += leftover(i, j);
    }
  }
  return block;
}

template <int Width>
bool MultifrontalLu::eliminate(const Panel& panel, DenseBlock rest) {
  const std::size_t pivots = panel.pivots;
  const std::size_t others = panel.others;
  const DenseBlock inverse = upper(panel);
  for (std::size_t j = 0; j < pivots; ++j) {
    for (std::size_t i = 0; i < inverse.stride; ++i) inverse(i, j) = i < pivots ? -rest(i, j) : 0;
  }
  if (!invert<Width>(pivots, inverse)) return false;
  if (others == 0) return true;
  const DenseBlock right = rest.from(0, pivots);
  subtract_product<Width, Minuend::zero>(inverse.stride, others, pivots, inverse, right, inverse.from(0, pivots));
  subtract_product<Width, Minuend::zero>(padded(others), pivots, pivots, rest.from(pivots, 0), inverse, lower(panel));
  subtract_product<Width, Minuend::result>(padded(others), others, pivots, lower(panel), right, right.from(pivots, 0));
  return true;
}

void MultifrontalLu::leave_to_parent(Index front, DenseBlock rest) {
  const std::size_t pivots = tree_.fronts[front].pivots;
  const std::size_t rows = tree_.positions[front].size() - pivots;
  const std::size_t start = std::exchange(leftovers_end_, leftovers_end_ + padded(rows) * rows);
  if (leftovers_.size() < leftovers_end_) leftovers_.resize(leftovers_end_);
  const DenseBlock leftover{leftovers_.data() + start, padded(rows)};
  for (std::size_t j = 0; j < rows; ++j) {
    for (std::size_t i = 0; i < rows; i += row_multiple) {
      Lanes<row_multiple>::at(&leftover(i, j)) = Lanes<row_multiple>::at(&rest(pivots + i, pivots + j));
    }
  }
  waiting_.push_back(front);
}

bool MultifrontalLu::factor(const SparseMatrix& matrix) {
  for (Index row = 0; row < row_scales_.size(); ++row) row_scales_[row] = matrix.row_scale(row);
  waiting_.clear();
  leftovers_end_ = 0;
  bool is_regular = true;
  with_widest_lanes([&](auto width) {
    const Panel* panel = panels_.data();
    for (Index front = 0; front < tree_.fronts.size() && is_regular; ++front) {
      const DenseBlock block = assemble(matrix, front);
      for (Index done = 0; done < tree_.fronts[front].pivots && is_regular; done += widest_panel) {
        is_regular = eliminate<width>(*panel++, block.from(done, done));
      }
      leave_to_parent(front, block);
    }
  });
  return is_regular;
}

void MultifrontalLu::solve(double* vector) {
  double* work = work_.data();
  for (std::size_t k = 0; k < work_.size(); ++k) work[k] = vector[tree_.order[k]] * row_scales_[tree_.order[k]];
  with_widest_lanes([&](auto width) {
    double* product = front_.data();
    for (const Panel& panel : panels_) {
      const Index* positions = &tree_.positions.columns[panel.positions];
      const auto pivot = [known = work + positions[0]](std::size_t k) { return known[k]; };
      negate_product<width>(padded(panel.others), panel.pivots, lower(panel), pivot, product);
      for (Index i = 0; i < panel.others; ++i) work[positions[panel.pivots + i]] += product[i];
    }
    for (auto panel = panels_.rbegin(); panel != panels_.rend(); ++panel) {
      const Index* positions = &tree_.positions.columns[panel->positions];
      const auto element = [&](std::size_t k) { return work[positions[k]]; };
      negate_product<width>(padded(panel->pivots), panel->pivots + panel->others, upper(*panel), element, product);
      for (Index i = 0; i < panel->pivots; ++i) vector[columns_[positions[i]]] = work[positions[i]] = product[i];
    }
  });
}

void MultifrontalLu::solve_transposed(double* vector) {
  for (std::size_t k = 0; k < work_.size(); ++k) work_[k] = vector[columns_[k]];
  double* known = front_.data();
  const auto dot = [&](DenseBlock block, Index column, Index rows) {
    return std::transform_reduce(known, known + rows, block.first + column * block.stride, 0.0);
  };
  for (const Panel& panel : panels_) {
    const Index* positions = &tree_.positions.columns[panel.positions];
    for (Index i = 0; i < panel.pivots; ++i) known[i] = std::exchange(work_[positions[i]], 0);
    for (Index j = 0; j < panel.pivots + panel.others; ++j) work_[positions[j]] -= dot(upper(panel), j, panel.pivots);
  }
  for (auto panel = panels_.rbegin(); panel != panels_.rend(); ++panel) {
    const Index* positions = &tree_.positions.columns[panel->positions];
    for (Index i = 0; i < panel->others; ++i) known[i] = work_[positions[panel->pivots + i]];
    for (Index j = 0; j < panel->pivots; ++j) work_[positions[j]] -= dot(lower(*panel), j, panel->others);
  }
  for (std::size_t k = 0; k < work_.size(); ++k) vector[tree_.order[k]] = work_[k] * row_scales_[tree_.order[k]];
}

}  // namespace couplet::runtime
