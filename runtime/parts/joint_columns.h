#pragma once

#include <span>
#include <vector>

#include "runtime/parts/partition.h"

namespace couplet::runtime {

/// Computes the columns that read several bundles of a partition, such as a total energy.
class JointColumns {
 public:
  /// Both must outlive it.
  JointColumns(const Model& model, const Partition& partition);

  /// Evaluates them from a value for each of the partition's inputs. Returns an array by slot, in which they are valid.
  const std::vector<double>& evaluate(double time, std::span<const double> inputs);
  /// At the point of the last `evaluate`: bounds for the errors of those slots, from bounds for those of the inputs.
  /// Each row adds the fraction `rounding` of its value.
  [[nodiscard]] std::vector<double> bounds(std::span<const double> inputs, double rounding);

 private:
  const Model& model_;
  const Partition& partition_;
  std::vector<double> values_, partials_;
};

}  // namespace couplet::runtime
