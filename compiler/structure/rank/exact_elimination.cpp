#include "compiler/structure/rank/exact_elimination.h"

#include <algorithm>
#include <functional>
#include <map>

namespace couplet {
namespace {

/// A row that is this many times as long as the pivot row gets an index, so that a long sum costs no quadratic time.
constexpr std::size_t lookup_ratio = 16;

}  // namespace

void ExactElimination::reset(Index rows, Index columns) {
  if (rows_.size() < rows) rows_.resize(rows);
  if (columns_.size() < columns) columns_.resize(columns);
  for (Row& row : std::span(rows_).first(rows)) {
    row.entries.clear();
    if (!row.positions.empty()) row.positions = {};
    row.subtracted.clear();
    row.rank = graph::none;
  }
  for (Column& column : std::span(columns_).first(columns)) {
    column.rows.clear();
    column.count = 0;
  }
  column_count_ = columns;
  pivot_columns_.clear();
}

void ExactElimination::set(Index row, Index column, ExactNumber value) {
  if (value.element.is_zero()) return;
  Row& target = rows_[row];
  target.entries.push_back({column, value});
  if (!target.positions.empty()) target.positions[column] = static_cast<Index>(target.entries.size() - 1);
  columns_[column].rows.push_back(row);
  ++columns_[column].count;
}

ExactElimination::Entry* ExactElimination::find(Index row, Index column) {
  Row& target = rows_[row];
  if (!target.positions.empty()) {
    const auto found = target.positions.find(column);
    return found == target.positions.end() ? nullptr : &target.entries[found->second];
  }
  const auto found = std::ranges::find(target.entries, column, &Entry::column);
  return found == target.entries.end() ? nullptr : &*found;
}

void ExactElimination::erase(Index row, Index column) {
  Row& target = rows_[row];
  Entry* entry = find(row, column);
  *entry = target.entries.back();
  if (!target.positions.empty()) {
    target.positions[entry->column] = static_cast<Index>(entry - target.entries.data());
    target.positions.erase(column);
  }
  target.entries.pop_back();
  --columns_[column].count;
}

void ExactElimination::recount(Index column, int change) {
  const Index count = columns_[column].count += change;
  if (count == 0) return;
  queue_.emplace_back(count, column);
  std::ranges::push_heap(queue_, std::greater{});
}

inline ExactNumber ExactElimination::minus_product(ExactNumber a, ExactNumber b, ExactNumber c) const {
  const FieldElement element = a.element - b.element * c.element;
  if (graph_ == nullptr) return {element};
  return {element, graph_->subtract(a.expression, graph_->multiply(b.expression, c.expression))};
}

graph::Index ExactElimination::choose_pivot(Index column, Index spared) {
  Index best = graph::none;
  std::pair<bool, std::size_t> lowest_cost;
  for (const Index row : columns_[column].rows) {
    const Entry* entry = row == spared || has_pivot(row) ? nullptr : find(row, column);
    if (entry == nullptr) continue;
    const bool varies = graph_ != nullptr && !(*graph_)[entry->value.expression].is_parameter_expression();
    const std::pair cost{varies, rows_[row].entries.size()};
    if (best != graph::none && cost >= lowest_cost) continue;
    best = row;
    lowest_cost = cost;
  }
  return best;
}

void ExactElimination::subtract_by_lookup(Index row, Index pivot, ExactNumber factor) {
  Row& own = rows_[row];
  for (auto k = static_cast<Index>(own.positions.size()); k < own.entries.size(); ++k) {
    own.positions[own.entries[k].column] = k;
  }
  for (const Entry& source : rows_[pivot].entries) {
    Entry* target = find(row, source.column);
    if (target == nullptr) {
      set(row, source.column, minus_product({}, factor, source.value));
      continue;
    }
    target->value = minus_product(target->value, factor, source.value);
    if (target->value.element.is_zero()) erase(row, source.column);
  }
}

void ExactElimination::subtract_by_sweep(Index row, Index pivot, ExactNumber factor) {
  if (!rows_[row].positions.empty()) rows_[row].positions = {};
  const std::vector<Entry>& sources = rows_[pivot].entries;
  std::vector<Entry>& entries = rows_[row].entries;
  is_met_.assign(sources.size(), 0);
  bool has_zero = false;
  for (Entry& entry : entries) {
    const Index place = columns_[entry.column].place;
    if (place == graph::none) continue;
    is_met_[place] = 1;
    entry.value = minus_product(entry.value, factor, sources[place].value);
    has_zero |= entry.value.element.is_zero();
  }
  for (std::size_t k = entries.size(); has_zero && k-- > 0;) {
    if (!entries[k].value.element.is_zero()) continue;
    --columns_[entries[k].column].count;
    entries[k] = entries.back();
    entries.pop_back();
  }
  for (std::size_t k = 0; k < sources.size(); ++k) {
    if (is_met_[k] == 0) set(row, sources[k].column, minus_product({}, factor, sources[k].value));
  }
}

void ExactElimination::eliminate(Index pivot, Index column) {
  rows_[pivot].rank = static_cast<Index>(pivot_columns_.size());
  pivot_columns_.push_back(column);
  const ExactNumber divisor = find(pivot, column)->value;
  erase(pivot, column);
  const std::vector<Entry>& sources = rows_[pivot].entries;
  for (Index k = 0; k < sources.size(); ++k) columns_[sources[k].column].place = k;
  const FieldElement inverse = columns_[column].count > 0 ? divisor.element.inverse() : FieldElement();
  for (const Index row : columns_[column].rows) {
    const Entry* entry = has_pivot(row) ? nullptr : find(row, column);
    if (entry == nullptr) continue;
    ExactNumber factor{entry->value.element * inverse};
    if (graph_ != nullptr) {
      const bool equal = entry->value.expression == divisor.expression;
      factor.expression = equal ? ExprGraph::one : graph_->divide(entry->value.expression, divisor.expression);
    }
    rows_[row].subtracted.push_back({pivot, factor});
    erase(row, column);
    if (rows_[row].entries.size() > lookup_ratio * (1 + sources.size())) {
      subtract_by_lookup(row, pivot, factor);
    } else {
      subtract_by_sweep(row, pivot, factor);
    }
  }
  for (const Entry& entry : sources) {
    columns_[entry.column].place = graph::none;
    recount(entry.column, -1);
  }
}

void ExactElimination::run(Index spared) {
  for (Index column = 0; column < column_count_; ++column) recount(column, 0);
  while (!queue_.empty()) {
    std::ranges::pop_heap(queue_, std::greater{});
    const auto [count, column] = queue_.back();
    queue_.pop_back();
    if (count != columns_[column].count) continue;
    if (const Index pivot = choose_pivot(column, spared); pivot != graph::none) eliminate(pivot, column);
  }
}

std::vector<ExactElimination::Weight> ExactElimination::dependence(Index row) const {
  // What was subtracted from a row are earlier pivot rows as they stood then, so the latest is resolved first.
  std::map<Index, Weight, std::greater<>> open{{graph::none, {row, {FieldElement(1), ExprGraph::one}}}};
  std::vector<Weight> weights;
  while (!open.empty()) {
    const Weight weight = open.extract(open.begin()).mapped();
    if (weight.factor.element.is_zero()) continue;
    weights.push_back(weight);
    for (const auto& [pivot, factor] : rows_[weight.row].subtracted) {
      Weight& earlier = open.try_emplace(rows_[pivot].rank, Weight{pivot, {}}).first->second;
      earlier.factor = minus_product(earlier.factor, weight.factor, factor);
    }
  }
  return weights;
}

}  // namespace couplet
