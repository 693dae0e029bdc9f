#pragma once

#include <span>
#include <vector>

#include "runtime/core/residuals.h"
#include "runtime/spectrum/uncertain.h"

namespace couplet::runtime {

/// Runs single rows on operands of its own, which differ from those at a point.
class RowSampler {
 public:
  enum class Parts : bool { value, all };
  struct Sample {
    double value = 0;
    std::vector<double> partials;  ///< By each input; empty for a crossing.
  };

  RowSampler(const Model& model, std::vector<double> point);

  /// Adds `factor` times `shifts` to the row's inputs and parameters, but for tables. Missing shifts are 0.
  void sample(Row row, std::span<const double> shifts, double factor, Sample& result, Parts parts = Parts::all);

 private:
  const Model& model_;
  std::vector<double> values_;
  std::size_t first_operand_;
  std::vector<Slot> slots_;
};

/// Samples of the rounding errors in some rows, for the point at which they were evaluated and differentiated.
struct Rounding {
  std::vector<Errors> values;    ///< By slot: the errors of the evaluation, with the point taken as exact.
  std::vector<Errors> partials;  ///< As in `RunData`; these include the rounding of the point.
};

/// Cost: some dozens of evaluations of each row.
[[nodiscard]] Rounding estimate_rounding(const Model& model, const Schedule& schedule, const RunData& data,
                                         ErrorSource& source);

/// Lifts an error far above the rounding of what is then computed from it, while its effect stays linear.
inline constexpr double error_magnification = 0x1p10;

/// The partial derivatives, off by one sample of their errors times `error_magnification`.
[[nodiscard]] std::vector<double> disturbed_partials(const RunData& data, const Rounding& rounding, std::size_t sample);

}  // namespace couplet::runtime
