#include "runtime/parts/joint_columns.h"

#include <cmath>

#include "runtime/core/sweeps.h"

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
  if (!partition_.joint_rows.empty()) partials_.resize(program.table.size());
  for (const Row row : partition_.joint_rows) {
    program.differentiate(row, values_.data(), partials_.data());
    double bound = rounding * std::abs(values_[program.target(row)]);
    for_each_partial(program, row, partials_.data(),
                     [&](Slot input, double partial) { bound += std::abs(partial) * result[input]; });
    result[program.target(row)] = std::isfinite(bound) ? bound : 0;
  }
  return result;
}

}  // namespace couplet::runtime
