#include "runtime/linear/large_diagonal.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/graph/matching.h"

namespace couplet::runtime {
namespace {

using graph::Index;

/// Rows that are left without a column try again with ever smaller entries, as fractions of the largest.
constexpr std::array thresholds{0.99, 0.3, 1e-2, 1e-5, 0.0};

/// Scaled so that the largest of each row and of each column is 1.
std::vector<double> equilibrated_sizes(const SparseMatrix& matrix) {
  const graph::Adjacency& pattern = matrix.pattern;
  std::vector<double> sizes(matrix.values.size());
  std::vector<double> largest(pattern.size());
  for (Index row = 0; row < pattern.size(); ++row) {
    const double scale = matrix.row_scale(row);
    for (Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      sizes[edge] = std::abs(matrix.values[edge]) * scale;
      largest[pattern.columns[edge]] = std::max(largest[pattern.columns[edge]], sizes[edge]);
    }
  }
  for (std::size_t edge = 0; edge < sizes.size(); ++edge) sizes[edge] /= largest[pattern.columns[edge]];
  return sizes;
}

}  // namespace

std::vector<Index> large_diagonal(const SparseMatrix& matrix) {
  const graph::Adjacency& pattern = matrix.pattern;
  const std::vector<double> sizes = equilibrated_sizes(matrix);
  graph::Matching matching(pattern.size(), pattern.size());
  for (const double threshold : thresholds) {
    if (!matching.complete(pattern, [&](Index, Index edge) { return sizes[edge] > threshold; })) continue;
    std::vector<Index> columns(pattern.size());
    for (Index row = 0; row < pattern.size(); ++row) columns[row] = matching.column_of(row);
    return columns;
  }
  return {};
}

}  // namespace couplet::runtime
