#include "runtime/parts/broad_phase.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/time.h"

namespace couplet::runtime {
namespace {

/// Within the box, a gap that is left out must keep this share of its width, which is far more than its rounding and
/// its margin.
constexpr double least_share = 0.02;
/// The bounds hold for a box that is this much wider, since a run's path is only sampled.
constexpr double spare_width = 1.05;

std::vector<BroadPhase::Side> sides_for(const Model& model, const Schedule& schedule) {
  std::vector<BroadPhase::Side> sides;
  for (Slot slot = 0; slot < model.unknown_count; ++slot) {
    if (schedule.needs(slot)) sides.push_back({slot});
  }
  return sides;
}

Jacobian slopes_of(const Model& model, const Schedule& schedule, std::span<const BroadPhase::Side> sides,
                   std::span<const RemovableContact> contacts) {
  std::vector<Jacobian::Column> columns;
  for (const BroadPhase::Side& side : sides) columns.push_back({side.unknown});
  std::vector<Equality> gaps;
  for (const RemovableContact& contact : contacts) gaps.push_back({contact.gap, model.time_slot()});
  return {model.program, schedule, model.start_values.size(), columns, gaps, Jacobian::Intermediates::eliminate};
}

}  // namespace

BroadPhase::BroadPhase(const Model& model, std::span<const RemovableContact> contacts)
    : model_(model),
      contacts_(contacts),
      schedule_(model.schedule(slots_of(contacts, &RemovableContact::gap))),
      box_(sides_for(model, schedule_)),
      slopes_(slopes_of(model, schedule_, box_, contacts)) {}

double BroadPhase::gaps_per_state() const {
  return static_cast<double>(slopes_.matrix().values.size()) / static_cast<double>(box_.size() + 1);
}

void BroadPhase::find_box(std::span<const double> values, std::size_t neighbours) {
  if (values_.empty()) {
    values_ = model_.start_values;
    partials_.resize(model_.program.table.size());
    for (const double value : values_) bounds_.push_back({value, value});
  }
  for (const Side& side : box_) values_[side.unknown] = values[side.unknown];
  schedule_.evaluate(values_.data());
  schedule_.differentiate(values_.data(), partials_.data());
  slopes_.assemble(partials_.data());
  // Each of the states that a gap reads may use up an equal share of it.
  const SparseMatrix& slopes = slopes_.matrix();
  std::vector<std::vector<double>> moves(box_.size());
  for (graph::Index k = 0; k < contacts_.size(); ++k) {
    const double share = gap(k) / static_cast<double>(slopes.pattern[k].size());
    for (auto edge = slopes.pattern.starts[k]; share > 0 && edge < slopes.pattern.starts[k + 1]; ++edge) {
      moves[slopes.pattern.columns[edge]].push_back(share / std::abs(slopes.values[edge]));
    }
  }
  for (std::size_t k = 0; k < box_.size(); ++k) {
    double reach = infinity;
    if (neighbours < moves[k].size()) {
      std::ranges::nth_element(moves[k], moves[k].begin() + static_cast<std::ptrdiff_t>(neighbours));
      reach = moves[k][neighbours];
    }
    const double centre = values_[box_[k].unknown];
    box_[k].range = {centre - reach, centre + reach};
    bounds_[box_[k].unknown] = {centre - spare_width * reach, centre + spare_width * reach};
  }
  enclose_rows(model_.program, schedule_, bounds_);
}

bool BroadPhase::stays_open(std::size_t k) const {
  return gap(k) > 0 && bounds_[contacts_[k].gap].low > least_share * gap(k);
}

}  // namespace couplet::runtime
