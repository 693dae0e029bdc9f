#include "runtime/core/residuals.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {

CrossingResults::CrossingResults(const Program& program, const Schedule& live) {
  for (const Row row : live.rows()) {
    if (program.kernel(row).is_crossing) slots_.push_back(program.target(row));
  }
  saved_.resize(slots_.size());
}

void CrossingResults::save(const std::vector<double>& values) {
  for (std::size_t k = 0; k < slots_.size(); ++k) saved_[k] = values[slots_[k]];
}

void CrossingResults::restore(std::vector<double>& values) const {
  for (std::size_t k = 0; k < slots_.size(); ++k) values[slots_[k]] = saved_[k];
}

std::vector<Slot> CrossingResults::changed(const std::vector<double>& values) const {
  std::vector<Slot> slots;
  for (std::size_t k = 0; k < slots_.size(); ++k) {
    if (!same_result(values[slots_[k]], saved_[k])) slots.push_back(slots_[k]);
  }
  return slots;
}

Residuals::Residuals(const Program& program, RunData& data, std::vector<Equality> equalities)
    : data_(data),
      equalities_(std::move(equalities)),
      held_(program, data.values.size(), slots_of(equalities_), Crossings::held),
      live_(std::ranges::any_of(program.kernels, &Kernel::is_crossing)
                ? Schedule(program, data.values.size(), slots_of(equalities_), Crossings::live)
                : Schedule()),
      crossings_(program, live_) {}

bool Residuals::subtract_sides(double* residuals) const {
  const double* values = data_.values.data();
  bool finite = true;
  for (std::size_t k = 0; k < equalities_.size(); ++k) {
    residuals[k] = values[equalities_[k].left] - values[equalities_[k].right];
    finite &= std::isfinite(residuals[k]);
  }
  return finite;
}

bool Residuals::compute(double* residuals) {
  data_.evaluate(held_);
  if (subtract_sides(residuals)) return true;
  if (crossings_.empty()) return false;
  crossings_.save(data_.values);
  live_.evaluate(data_.values.data());
  crossings_.restore(data_.values);
  return subtract_sides(residuals);
}

}  // namespace couplet::runtime
