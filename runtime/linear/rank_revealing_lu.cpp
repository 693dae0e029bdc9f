#include "runtime/linear/rank_revealing_lu.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>

namespace couplet::runtime {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr std::uint32_t nowhere = UINT32_MAX;
/// A difference of this fraction of its terms is their rounding.
constexpr double cancelled = 128 * epsilon;
/// A pivot is at least this fraction of the largest entry in its row and in its column. The slack keeps the fill low.
constexpr double pivot_threshold = 0.25;
/// The noise is a typical size, and single residuals are a few times that.
constexpr double noise_margin = 4;
/// If all samples cancel to this fraction of the noise, that is no chance. The noise is then what is left of them,
/// times a margin, since they are few.
constexpr double shared_noise = 1e-4;
constexpr double chance_margin = 16;

}  // namespace

void RankRevealingLu::load(const SparseMatrix& matrix, std::span<const double> scales, std::span<const double> noise) {
  const graph::Adjacency& pattern = matrix.pattern;
  const std::uint32_t size = pattern.size();
  column_scales_.assign(scales.begin(), scales.end());
  noise_.assign(noise.begin(), noise.end());
  row_scales_.resize(size);
  rows_.resize(size);
  columns_.resize(size);
  for (std::vector<std::uint32_t>& column : columns_) column.clear();
  for (std::uint32_t row = 0; row < size; ++row) {
    rows_[row].clear();
    double largest = noise_[row] / epsilon;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      const std::uint32_t column = pattern.columns[edge];
      const double value = matrix.values[edge] * scales[column];
      if (!std::isnormal(value)) continue;
      largest = std::max(largest, std::abs(value));
      rows_[row].push_back({column, value, 0});
      columns_[column].push_back(row);
    }
    row_scales_[row] = std::isnormal(largest) ? 1 / largest : 1;
    noise_[row] *= row_scales_[row];
    for (Entry& entry : rows_[row]) entry.terms = std::abs(entry.value *= row_scales_[row]);
    std::erase_if(rows_[row], [](const Entry& entry) { return !std::isnormal(entry.value); });
  }
  has_pivot_.assign(size, false);
  places_.assign(size, nowhere);
  pivots_.clear();
  eliminations_.clear();
}

const RankRevealingLu::Entry* RankRevealingLu::find(std::uint32_t row, std::uint32_t column) const {
  if (has_pivot_[row]) return nullptr;
  const auto found = std::ranges::find(rows_[row], column, &Entry::column);
  return found == rows_[row].end() ? nullptr : &*found;
}

RankRevealingLu::Pivot RankRevealingLu::choose_pivot(std::uint32_t row) const {
  while (true) {
    const std::vector<Entry>& entries = rows_[row];
    const Entry* best = &*std::ranges::max_element(entries, {}, [](const Entry& at) { return std::abs(at.value); });
    const double largest = std::abs(best->value);
    for (const Entry& entry : entries) {
      const bool is_sparser = columns_[entry.column].size() < columns_[best->column].size();
      if (is_sparser && std::abs(entry.value) >= 2 * pivot_threshold * largest) best = &entry;
    }
    const std::uint32_t start = row;
    double rival = std::abs(best->value) / pivot_threshold;
    for (const std::uint32_t other : columns_[best->column]) {
      const Entry* entry = find(other, best->column);
      if (entry == nullptr || !(std::abs(entry->value) > rival)) continue;
      rival = std::abs(entry->value);
      row = other;
    }
    if (row == start) return {row, best->column, best->value};
  }
}

void RankRevealingLu::eliminate(const Pivot& pivot, std::uint32_t row, double factor) {
  std::vector<Entry>& entries = rows_[row];
  for (std::uint32_t k = 0; k < entries.size(); ++k) places_[entries[k].column] = k;
  for (const Entry& source : rows_[pivot.row]) {
    if (places_[source.column] == nowhere) {
      entries.push_back({source.column, -factor * source.value, std::abs(factor) * source.terms});
      columns_[source.column].push_back(row);
      continue;
    }
    Entry& entry = entries[places_[source.column]];
    entry.value -= factor * source.value;
    entry.terms = std::max(entry.terms, std::abs(factor) * source.terms);
  }
  for (const Entry& entry : entries) places_[entry.column] = nowhere;
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.column == pivot.column || !std::isnormal(entry.value) ||
           std::abs(entry.value) <= cancelled * entry.terms;
  });
  noise_[row] = std::hypot(noise_[row], factor * noise_[pivot.row]);
  eliminations_.push_back({pivot.row, row, factor});
}

// Noise that several equations share can cancel in the elimination. An example is the rounding of a huge weight, when a
// small force is computed from its balance and then used twice.
void RankRevealingLu::discount_shared_noise(std::span<const std::vector<double>> samples) {
  if (samples.empty()) return;
  std::vector<double> left(rows_.size());
  for (const std::vector<double>& sample : samples) {
    reduce(sample.data());
    for (std::size_t row = 0; row < left.size(); ++row)
      left[row] = std::max(left[row], chance_margin * std::abs(work_[row]) + cancelled * terms_[row]);
  }
  for (const Pivot& pivot : pivots_) {
    if (left[pivot.row] < shared_noise * noise_[pivot.row]) noise_[pivot.row] = left[pivot.row];
  }
}

void RankRevealingLu::factor(const SparseMatrix& matrix, std::span<const double> scales, std::span<const double> noise,
                             std::span<const std::vector<double>> samples) {
  load(matrix, scales, noise);
  using Candidate = std::pair<std::size_t, std::uint32_t>;  // the shortest row first
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  for (std::uint32_t row = 0; row < rows_.size(); ++row) queue.emplace(rows_[row].size(), row);
  while (!queue.empty()) {
    const auto [length, shortest] = queue.top();
    if (has_pivot_[shortest] || length != rows_[shortest].size() || length == 0) {
      queue.pop();
      continue;
    }
    const Pivot pivot = pivots_.emplace_back(choose_pivot(shortest));
    has_pivot_[pivot.row] = true;
    std::erase_if(rows_[pivot.row], [&](const Entry& entry) { return entry.column == pivot.column; });
    for (const std::uint32_t row : columns_[pivot.column]) {
      const Entry* entry = find(row, pivot.column);
      if (entry == nullptr) continue;
      eliminate(pivot, row, entry->value / pivot.value);
      queue.emplace(rows_[row].size(), row);
    }
  }
  discount_shared_noise(samples);
  std::vector<bool> is_determined(rows_.size());
  for (Pivot& pivot : pivots_) {
    pivot.is_free = noise_[pivot.row] > visible_share * std::abs(pivot.value);
    is_determined[pivot.column] = !pivot.is_free;
  }
  free_columns_.clear();
  for (std::uint32_t column = 0; column < rows_.size(); ++column) {
    if (!is_determined[column]) free_columns_.push_back(column);
  }
}

void RankRevealingLu::reduce(const double* vector) {
  work_.resize(rows_.size());
  terms_.assign(rows_.size(), 0);
  for (std::size_t row = 0; row < work_.size(); ++row) work_[row] = vector[row] * row_scales_[row];
  for (const auto [source, row, factor] : eliminations_) {
    work_[row] -= factor * work_[source];
    terms_[row] = std::max(terms_[row], std::abs(factor) * std::max(std::abs(work_[source]), terms_[source]));
  }
}

void RankRevealingLu::substitute(double* vector, bool moves_free) const {
  std::fill_n(vector, rows_.size(), 0.0);
  for (std::size_t k = pivots_.size(); k-- > 0;) {
    const Pivot& pivot = pivots_[k];
    if (pivot.is_free && (!moves_free || work_[pivot.row] == 0)) continue;
    double sum = work_[pivot.row];
    for (const Entry& entry : rows_[pivot.row]) sum -= entry.value * vector[entry.column];
    vector[pivot.column] = sum / pivot.value;
  }
  for (std::size_t column = 0; column < rows_.size(); ++column) vector[column] *= column_scales_[column];
}

void RankRevealingLu::solve(double* vector, bool moves_free) {
  reduce(vector);
  substitute(vector, moves_free);
}

bool RankRevealingLu::solve_above_noise(double* vector) {
  reduce(vector);
  bool is_consistent = true;
  for (std::size_t row = 0; row < work_.size(); ++row) {
    if (std::abs(work_[row]) <= noise_margin * noise_[row] + cancelled * terms_[row]) work_[row] = 0;
    is_consistent &= has_pivot_[row] || work_[row] == 0;
  }
  substitute(vector, true);
  return is_consistent;
}

void RankRevealingLu::solve_transposed(double* vector) {
  for (std::size_t column = 0; column < rows_.size(); ++column) vector[column] *= column_scales_[column];
  work_.assign(rows_.size(), 0);
  for (const Pivot& pivot : pivots_) {
    if (pivot.is_free) continue;
    const double known = work_[pivot.row] = vector[pivot.column] / pivot.value;
    for (const Entry& entry : rows_[pivot.row]) vector[entry.column] -= entry.value * known;
  }
  for (std::size_t k = eliminations_.size(); k-- > 0;) {
    work_[eliminations_[k].source] -= eliminations_[k].factor * work_[eliminations_[k].row];
  }
  for (std::size_t row = 0; row < rows_.size(); ++row) vector[row] = work_[row] * row_scales_[row];
}

void RankRevealingLu::complete_null_vector(double* vector) const {
  for (std::size_t k = pivots_.size(); k-- > 0;) {
    const Pivot& pivot = pivots_[k];
    if (pivot.is_free) continue;
    double sum = 0;
    double terms = 0;
    for (const Entry& entry : rows_[pivot.row]) {
      const double term = entry.value * vector[entry.column] / column_scales_[entry.column];
      sum -= term;
      terms += std::abs(term);
    }
    vector[pivot.column] = std::abs(sum) <= cancelled * terms ? 0 : sum / pivot.value * column_scales_[pivot.column];
  }
}

}  // namespace couplet::runtime
