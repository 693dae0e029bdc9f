#include "runtime/linear/triangular_factors.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {

using graph::Index;

TriangularFactors::TriangularFactors(Pattern pattern)
    : pattern_(std::move(pattern)),
      row_of_pivot_(pattern_.rows.size()),
      values_(pattern_.columns.size()),
      work_(pattern_.rows.size()) {
  const auto& [rows, columns, block_starts] = pattern_;
  std::vector<Substitution::Step> steps;
  steps.reserve(2 * rows.size());
  for (std::size_t block = 0; block + 1 < block_starts.size(); ++block) {
    for (Index k = block_starts[block]; k < block_starts[block + 1]; ++k) {
      const Pattern::Row& row = rows[k];
      row_of_pivot_[columns[row.pivot]] = k;
      steps.push_back({columns[row.pivot], row.row, row.pivot, row.first, row.pivot});
    }
    for (Index k = block_starts[block + 1]; k-- > block_starts[block];) {
      const Pattern::Row& row = rows[k];
      if (row.pivot + 1 < row.end) steps.push_back({columns[row.pivot], graph::none, 0, row.pivot + 1, row.end});
    }
  }
  substitution_ = Substitution(static_cast<Index>(rows.size()), steps, columns);
}

double TriangularFactors::factor(const SparseMatrix& matrix) {
  const Index* columns = pattern_.columns.data();
  const graph::Adjacency& given = matrix.pattern;
  column_sizes_.assign(work_.size(), 0);
  for (std::size_t edge = 0; edge < given.columns.size(); ++edge) {
    double& size = column_sizes_[given.columns[edge]];
    size = std::max(size, std::abs(matrix.values[edge]));
  }
  double* work = work_.data();
  double* values = values_.data();
  double growth = 0;
  for (const auto [row, first, lower, pivot, end] : pattern_.rows) {
    for (Index k = first; k < end; ++k) work[columns[k]] = 0;
    for (Index edge = given.starts[row]; edge < given.starts[row + 1]; ++edge) {
      work[given.columns[edge]] = matrix.values[edge];
    }
    for (Index k = lower; k < pivot; ++k) {
      const Pattern::Row& earlier = pattern_.rows[row_of_pivot_[columns[k]]];
      const double multiplier = work[columns[k]];
      for (Index j = earlier.pivot + 1; j < earlier.end; ++j) work[columns[j]] -= multiplier * values[j];
    }
    const double divisor = work[columns[pivot]];
    if (!std::isnormal(divisor)) return HUGE_VAL;
    const double reciprocal = values[pivot] = 1 / divisor;
    for (Index k = first; k < pivot; ++k) values[k] = work[columns[k]] * reciprocal;
    const double pivot_size = column_sizes_[columns[pivot]];
    for (Index k = pivot + 1; k < end; ++k) {
      // A division, so that rows which are multiples of each other cancel exactly.
      values[k] = work[columns[k]] / divisor;
      const double entry = std::abs(values[k]) * pivot_size;
      if (entry > growth * column_sizes_[columns[k]]) growth = entry / column_sizes_[columns[k]];
    }
  }
  substitution_.load(values_);
  return growth;
}

void TriangularFactors::solve(double* vector) {
  std::copy_n(vector, work_.size(), work_.begin());
  solve(work_.data(), vector);
}

void TriangularFactors::solve_transposed(double* vector) {
  const auto& [rows, columns, block_starts] = pattern_;
  std::copy_n(vector, work_.size(), work_.begin());
  const auto pass_on = [this](Index pivot, Index first, Index end) {
    const double known = work_[pattern_.columns[pivot]];
    for (Index k = first; k < end; ++k) work_[pattern_.columns[k]] -= values_[k] * known;
  };
  for (std::size_t block = block_starts.size() - 1; block-- > 0;) {
    for (Index k = block_starts[block]; k < block_starts[block + 1]; ++k) {
      pass_on(rows[k].pivot, rows[k].pivot + 1, rows[k].end);
    }
    for (Index k = block_starts[block + 1]; k-- > block_starts[block];) {
      pass_on(rows[k].pivot, rows[k].first, rows[k].pivot);
      vector[rows[k].row] = work_[columns[rows[k].pivot]] * values_[rows[k].pivot];
    }
  }
}

}  // namespace couplet::runtime
