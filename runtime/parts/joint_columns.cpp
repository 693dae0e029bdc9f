#include "runtime/parts/joint_columns.h"

#include <cmath>

namespace couplet::runtime {

JointColumns::JointColumns(const Model& model, const Partition& partition) : model_(model), partition_(partition) {
  if (!partition.joint_rows.empty()) values_ = model.start_values;
}

const std::vector<double>& JointColumns::evaluate(double time, std::span<const double> inputs) {
  if (values_.empty()) return values_;
  values_[model_.time_slot()] = time;
  for (std::size_t k = 0; k < inputs.size(); ++k) values_[partition_.inputs[k].first] = inputs[k];
  for (const Row row : partition_.joint_rows) model_.program.evaluate(row, values_.data());
  return values_;
}

std::vector<double> JointColumns::bounds(std::span<const double> inputs, double rounding) {
  const Program& program = model_.program;
  std::vector<double> result(values_.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) result[partition_.inputs[k].first] = inputs[k];
  for (const Row row : partition_.joint_rows) {
    const std::span<const Slot> slots = program.slots(row);
    partials_.resize(slots.size());
    program.kernel(row).differentiate(values_.data(), slots.data(), 1, partials_.data());
    double bound = rounding * std::abs(values_[slots[0]]);
    for (std::size_t k = 1; k <= program.kernel(row).varying; ++k) {
      if (std::isfinite(partials_[k])) bound += std::abs(partials_[k]) * result[slots[k]];
    }
    result[slots[0]] = std::isfinite(bound) ? bound : 0;
  }
  return result;
}

}  // namespace couplet::runtime
