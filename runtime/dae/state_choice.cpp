#include "runtime/dae/state_choice.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/diagnostic.h"
#include "runtime/core/exchange.h"

namespace couplet::runtime {
namespace {

/// A dependent candidate may move this many times as fast as a state. With 1, two would swap at every step.
constexpr double largest_ratio = 2;
/// Each swap at least doubles the determinant, so only rounding could reach this limit.
constexpr std::size_t most_swaps_per_candidate = 4;

}  // namespace

StateChoice::StateChoice(const Model& model, RunData& data)
    : model_(model), data_(data), is_state_(model.unknown_count, true) {
  if (model.groups.empty()) return;
  std::vector<Jacobian::Column> columns;
  std::vector<Equality> constraints;
  for (const StateGroup& group : model.groups) {
    for (const Slot candidate : group.candidates) columns.push_back({candidate});
    for (const std::uint32_t constraint : group.constraints) constraints.push_back(model.constraints[constraint]);
    cost_ += static_cast<double>(group.candidates.size() * group.constraints.size() * group.constraints.size());
  }
  schedule_ = model.schedule(slots_of(constraints));
  gradients_.emplace(model.program, schedule_, data.values.size(), columns, constraints,
                     Jacobian::Intermediates::eliminate);
}

void StateChoice::load(const StateGroup& group, std::uint32_t first_row) {
  const SparseMatrix& matrix = gradients_->matrix();
  const Slot first_column = group.candidates.front() - model_.groups.front().candidates.front();
  width_ = group.candidates.size();
  tableau_.assign(group.constraints.size() * width_, 0);
  for (std::uint32_t row = 0; row < group.constraints.size(); ++row) {
    for (auto edge = matrix.pattern.starts[first_row + row]; edge < matrix.pattern.starts[first_row + row + 1];
         ++edge) {
      const std::uint32_t column = matrix.pattern.columns[edge] - first_column;
      if (column < width_) at(row, column) = matrix.values[edge] * model_.nominals[group.candidates[column]];
    }
  }
}

std::optional<std::size_t> StateChoice::largest_in_row(const StateGroup& group, std::size_t row,
                                                       bool among_dependent) const {
  std::optional<std::size_t> best;
  double largest = 0;
  // From the back, since the candidates that are wanted most as states come first.
  for (std::size_t column = width_; column-- > 0;) {
    const double size = std::abs(tableau_[row * width_ + column]);
    if (size <= largest || is_state_[group.candidates[column]] == among_dependent) continue;
    best = column;
    largest = size;
  }
  return best;
}

/// Makes the column's candidate the dependent one of this row.
void StateChoice::pivot(std::size_t row, std::size_t column) {
  jordan_exchange(pivot_columns_.size(), [&](std::size_t k) { return std::span(&at(k, 0), width_); }, row, column);
  // The constraint's residual is 0 and needs no column. So the candidate keeps it, and a later swap can bring it back.
  for (std::size_t other = 0; other < pivot_columns_.size(); ++other) at(other, column) = other == row ? -1 : 0;
  pivot_columns_[row] = column;
}

bool StateChoice::update_group(const StateGroup& group, std::uint32_t first_row) {
  load(group, first_row);
  pivot_columns_.resize(group.constraints.size());
  bool changed = false;
  for (std::size_t row = 0; row < pivot_columns_.size(); ++row) {
    std::optional<std::size_t> column = largest_in_row(group, row, true);
    if (!column) {
      column = largest_in_row(group, row, false);
      changed = true;
    }
    if (!column) {
      RunDiagnostic diagnostic =
          diagnostic_about(RunDiagnostic::Kind::singular, model_, data_.values, group.candidates);
      diagnostic.equations.push_back({{EquationRef::Kind::constraint, group.constraints[row]}});
      throw RunFailure{std::move(diagnostic)};
    }
    pivot(row, *column);
  }
  for (const Slot candidate : group.candidates) is_state_[candidate] = true;
  for (const std::size_t column : pivot_columns_) is_state_[group.candidates[column]] = false;
  for (std::size_t swaps = 0; swaps < most_swaps_per_candidate * width_; ++swaps) {
    const auto largest = std::ranges::max_element(tableau_, {}, [](double entry) { return std::abs(entry); });
    if (!(std::abs(*largest) > largest_ratio)) break;
    const std::size_t row = (largest - tableau_.begin()) / width_;
    const std::size_t column = (largest - tableau_.begin()) % width_;
    is_state_[group.candidates[pivot_columns_[row]]] = true;
    is_state_[group.candidates[column]] = false;
    pivot(row, column);
    changed = true;
  }
  return changed;
}

bool StateChoice::update() {
  if (!gradients_) return false;
  data_.evaluate(schedule_);
  data_.differentiate(schedule_);
  gradients_->assemble(data_.partials.data());
  bool changed = false;
  std::uint32_t first_row = 0;
  for (const StateGroup& group : model_.groups) {
    changed |= update_group(group, first_row);
    first_row += static_cast<std::uint32_t>(group.constraints.size());
  }
  return changed;
}

}  // namespace couplet::runtime
