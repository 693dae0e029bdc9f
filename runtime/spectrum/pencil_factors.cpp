#include "runtime/spectrum/pencil_factors.h"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <functional>
#include <map>
#include <queue>

#include "runtime/graph/matching.h"

namespace couplet::runtime {
namespace {

using graph::Index;
using graph::none;

/// The scales only steer the choice of pivots, so rough ones do.
constexpr int equilibration_sweeps = 20;
/// A pivot that keeps the factors sparse may be this much smaller than the largest in its row.
constexpr double pivot_threshold = 0.1;

bool is_significant(const UncertainEntry& entry) { return entry.number.is_significant(); }

double size_of(const UncertainEntry& entry) { return std::abs(static_cast<double>(entry.number.value)); }

/// Column scales with which all rows and columns can have the same sum (Sinkhorn and Knopp 1967).
std::vector<double> equilibrate(const UncertainMatrix& matrix) {
  std::vector<double> scales(matrix.size(), 1);
  std::vector<double> sums;
  for (int sweep = 0; sweep < equilibration_sweeps; ++sweep) {
    sums.assign(matrix.size(), 0);
    for (const UncertainRow& row : matrix) {
      double sum = 0;
      for (const UncertainEntry& entry : row) sum += size_of(entry) * scales[entry.column];
      if (!std::isnormal(sum)) continue;
      for (const UncertainEntry& entry : row) sums[entry.column] += size_of(entry) * scales[entry.column] / sum;
    }
    for (std::size_t column = 0; column < scales.size(); ++column) {
      if (std::isnormal(sums[column])) scales[column] /= sums[column];
    }
  }
  return scales;
}

graph::Matching match_columns(const UncertainMatrix& matrix) {
  graph::Adjacency pattern;
  graph::Matching matching(matrix.size(), matrix.size());
  for (Index row = 0; row < matrix.size(); ++row) {
    for (const UncertainEntry& entry : matrix[row]) {
      if (!is_significant(entry)) continue;
      pattern.add(entry.column);
      if (entry.column == row) matching.pair(row, row);
    }
    pattern.end_row();
  }
  matching.complete(pattern, [](Index, Index) { return true; });
  return matching;
}

/// An order of the rows with little fill, if each has its pivot in its matched column.
Eigen::VectorXi minimum_degree_order(const UncertainMatrix& matrix, const graph::Matching& matching) {
  const auto size = static_cast<int>(matrix.size());
  std::vector<Eigen::Triplet<double>> entries;
  for (int row = 0; row < size; ++row) {
    entries.emplace_back(row, row, 1);
    for (const UncertainEntry& entry : matrix[row]) {
      if (const Index other = matching.row_of(entry.column); other != none) entries.emplace_back(row, other, 1);
    }
  }
  Eigen::SparseMatrix<double> pattern(size, size);
  pattern.setFromTriplets(entries.begin(), entries.end());
  Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int> order;
  Eigen::AMDOrdering<int>()(pattern, order);
  return order.indices();
}

}  // namespace

Uncertain& PencilFactors::touch(std::uint32_t column) {
  if (std::exchange(is_touched_[column], 1) == 0) touched_.push_back(column);
  return work_[column];
}

/// Clears the work row, and returns its entries. Noise stays among them, since what is computed from it is as
/// uncertain.
UncertainRow PencilFactors::gather() {
  UncertainRow row;
  for (const std::uint32_t column : touched_) {
    if (!work_[column].is_exact_zero()) row.push_back({column, work_[column]});
    work_[column] = {};
    is_touched_[column] = 0;
  }
  touched_.clear();
  return row;
}

/// Adds a stage, and returns whether it has a pivot.
bool PencilFactors::eliminate(std::uint32_t row, const UncertainRow& entries, std::uint32_t preferred_column,
                              bool is_original) {
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> due;
  const auto entry_in = [&](std::uint32_t column) -> Uncertain& {
    if (is_touched_[column] == 0 && pivot_stages_[column] != none) due.push(pivot_stages_[column]);
    return touch(column);
  };
  for (const auto& [column, number] : entries) entry_in(column) = number;
  Stage stage{row, {}, {}, is_original};
  while (!due.empty()) {
    const std::uint32_t earlier = due.top();
    due.pop();
    const std::span<const UncertainEntry> upper = stages_[earlier].upper;
    const Uncertain entry = std::exchange(work_[upper[0].column], {});
    if (entry.is_exact_zero()) continue;
    const Uncertain multiple = entry.divided_by(upper[0].number);
    stage.lower.push_back({earlier, multiple});
    for (const auto& [column, number] : upper.subspan(1)) entry_in(column).subtract_product(multiple, number, source_);
  }
  stage.upper = gather();
  const bool has_pivot = std::ranges::any_of(stage.upper, is_significant);
  if (has_pivot) {
    const auto merit = [&](const UncertainEntry& entry) {
      if (!is_significant(entry)) return -1.0;
      return size_of(entry) * column_scales_[entry.column] / (entry.column == preferred_column ? pivot_threshold : 1);
    };
    std::swap(stage.upper[0], *std::ranges::max_element(stage.upper, {}, merit));
    pivot_stages_[stage.upper[0].column] = stages_.size();
  } else {
    stage.upper.clear();
  }
  stages_.push_back(std::move(stage));
  return has_pivot;
}

/// Applies to M the row operations that led to the stage. A row that is already a conserved quantity has no entries in
/// M.
UncertainRow PencilFactors::conserved_quantity(std::uint32_t stage, const UncertainMatrix& m) {
  std::map<std::uint32_t, Uncertain, std::greater<>> negated_weights{{stage, {-1}}};
  for (const auto& [index, weight] : negated_weights) {
    for (const auto& [earlier, multiple] : stages_[index].lower) {
      negated_weights[earlier].subtract_product(weight, multiple, source_);
    }
    if (!stages_[index].is_original) continue;
    for (const auto& [column, number] : m[stages_[index].row]) touch(column).subtract_product(weight, number, source_);
  }
  return gather();
}

bool PencilFactors::factor(const UncertainMatrix& j, const UncertainMatrix& m) {
  *this = {};
  if (j.empty()) return true;
  pivot_stages_.assign(j.size(), none);
  work_.resize(j.size());
  is_touched_.resize(j.size());
  column_scales_ = equilibrate(j);
  const graph::Matching matching = match_columns(j);
  for (const int row : minimum_degree_order(j, matching)) {
    if (!eliminate(row, j[row], matching.column_of(row), true)) shuffled_stages_.push_back(stages_.size() - 1);
  }
  // Conserved quantities are wide, and would fill the rows after them.
  for (std::size_t next = 0; next < shuffled_stages_.size(); ++next) {
    const std::uint32_t stage = shuffled_stages_[next];
    const Shuffle& shuffle =
        shuffles_.emplace_back(Shuffle{stages_[stage].row, conserved_quantity(stage, m), !stages_[stage].is_original});
    if (std::ranges::none_of(shuffle.conserved, is_significant) || shuffles_.size() > j.size()) return false;
    if (!eliminate(shuffle.row, shuffle.conserved, none, false)) shuffled_stages_.push_back(stages_.size() - 1);
  }
  return true;
}

bool PencilFactors::factor_regular(const UncertainMatrix& j) {
  *this = {};
  return regular_.emplace().factor(j);
}

std::vector<Uncertain> PencilFactors::solve(std::vector<Uncertain> right, std::span<const Uncertain> conserved) {
  if (regular_) return regular_->solve(std::move(right));
  std::size_t shuffle = 0;
  for (const Stage& stage : stages_) {
    Uncertain& sum = right[stage.row];
    if (!stage.is_original) sum = conserved.empty() ? Uncertain{} : conserved[shuffle++];
    for (const auto& [earlier, multiple] : stage.lower) {
      sum.subtract_product({multiple.value}, right[stages_[earlier].row], source_);
    }
  }
  std::vector<Uncertain> solution(right.size());
  for (std::size_t index = stages_.size(); index-- > 0;) {
    const std::span<const UncertainEntry> upper = stages_[index].upper;
    if (upper.empty()) continue;
    Uncertain sum = right[stages_[index].row];
    for (const auto& [column, number] : upper.subspan(1))
      sum.subtract_product({number.value}, solution[column], source_);
    solution[upper[0].column] = sum.divided_by({upper[0].number.value});
  }
  return solution;
}

std::vector<double> PencilFactors::solve_values(std::span<const double> right) const {
  if (regular_) return regular_->solve_values(right);
  std::vector<long double> sums(stages_.size());
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    long double sum = stages_[index].is_original ? right[stages_[index].row] : 0;
    for (const auto& [earlier, multiple] : stages_[index].lower) sum -= multiple.value * sums[earlier];
    sums[index] = sum;
  }
  std::vector<long double> solution(right.size());
  for (std::size_t index = stages_.size(); index-- > 0;) {
    const std::span<const UncertainEntry> upper = stages_[index].upper;
    if (upper.empty()) continue;
    long double sum = sums[index];
    for (const auto& [column, number] : upper.subspan(1)) sum -= number.value * solution[column];
    solution[upper[0].column] = sum / upper[0].number.value;
  }
  return {solution.begin(), solution.end()};
}

std::vector<Uncertain> PencilFactors::remainders(std::vector<Uncertain> right) {
  std::vector<Uncertain> found;
  if (shuffles_.empty()) return found;
  for (const Stage& stage : stages_) {
    Uncertain& sum = right[stage.row];
    if (!stage.is_original) sum = {};
    for (const auto& [earlier, multiple] : stage.lower) {
      sum.subtract_product(multiple, right[stages_[earlier].row], source_);
    }
    if (stage.upper.empty()) found.push_back(sum);
  }
  return found;
}

}  // namespace couplet::runtime
