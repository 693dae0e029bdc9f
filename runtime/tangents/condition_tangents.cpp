#include "runtime/tangents/condition_tangents.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// Redundant rows agree if they miss by less than this share of the largest. Redundant initial conditions themselves
/// need agree no better.
constexpr double consistent_share = 1e-6;
/// Dependent rows take dense factors, which for this many take a second.
constexpr std::size_t most_dense_rows = 1500;

}  // namespace

bool solve_if_consistent(const SparseMatrix& matrix, std::span<double> vector, std::span<const double> noise) {
  if (largest_magnitude(vector) == 0) return true;
  const std::vector<double> wanted(vector.begin(), vector.end());
  solve_least_squares(matrix, vector.data());
  double allowed = 0;
  double worst = 0;
  for (graph::Index row = 0; row < wanted.size(); ++row) {
    const double scale = matrix.row_scale(row);
    allowed = std::max(allowed, scale * (consistent_share * std::abs(wanted[row]) + (noise.empty() ? 0 : noise[row])));
    worst = std::max(worst, scale * std::abs(matrix.row_times(row, vector.data()) - wanted[row]));
  }
  return worst <= allowed;
}

void solve_conditions(Tangents& tangents, std::span<const Equality> conditions, std::span<const Slot> kept,
                      std::span<const Slot> discretes) {
  const Model& model = tangents.model;
  const std::size_t width = tangents.width();
  std::vector<Jacobian::Column> columns;
  columns.reserve(model.unknown_count + discretes.size());
  for (Slot slot = 0; slot < model.unknown_count; ++slot) columns.push_back({slot});
  for (auto state = static_cast<Slot>(model.explicit_rates.size()); state < model.state_count; ++state) {
    columns.push_back({model.rate_slot(state)});
  }
  for (const Slot slot : discretes) columns.push_back({slot});

  std::vector<Equality> equalities = model.constraints;
  equalities.insert(equalities.end(), conditions.begin(), conditions.end());
  const std::size_t first_kept = equalities.size();
  std::vector<double> kept_changes;
  for (const Slot slot : kept) {
    equalities.push_back({slot, model.time_slot()});  // any slot that is no column will do
    kept_changes.insert(kept_changes.end(), tangents[slot].begin(), tangents[slot].end());
  }
  if (equalities.size() < columns.size()) throw tangents.refusal(Refusal::Kind::open_start);

  const Schedule schedule = model.schedule(slots_of(equalities));
  tangents.linearize(schedule);
  for (const Jacobian::Column& column : columns) std::ranges::fill(tangents[column.value], 0);
  tangents.sweep(schedule);
  const auto assembled = [&](Jacobian::Intermediates intermediates) {
    Jacobian result(model.program, schedule, tangents.data.values.size(), columns, equalities, intermediates);
    result.assemble(tangents.partials());
    return result;
  };
  const bool is_square = equalities.size() == columns.size();
  Jacobian jacobian =
      assembled(is_square ? Jacobian::Intermediates::keep_if_large : Jacobian::Intermediates::eliminate);
  if (is_square && !jacobian.factor()) throw tangents.refusal(Refusal::Kind::open_start);

  std::vector<double> misses(equalities.size());
  std::vector<double> noise(equalities.size());
  for (std::size_t direction = 0; direction < width; ++direction) {
    for (std::size_t k = 0; k < equalities.size(); ++k) {
      const double wanted = k < first_kept ? tangents[equalities[k].right][direction]
                                           : kept_changes[(k - first_kept) * width + direction];
      misses[k] = wanted - tangents[equalities[k].left][direction];
      noise[k] = consistent_share * std::abs(wanted);
    }
    if (is_square) {
      jacobian.solve(misses.data());
    } else if (equalities.size() > most_dense_rows && largest_magnitude(misses) > 0) {
      throw tangents.refusal(Refusal::Kind::open_start, direction);
    } else if (!solve_if_consistent(jacobian.matrix(), misses, noise)) {
      throw tangents.refusal(Refusal::Kind::conflicting_start, direction);
    }
    for (std::size_t k = 0; k < columns.size(); ++k) tangents[columns[k].value][direction] = misses[k];
  }
}

}  // namespace couplet::runtime
