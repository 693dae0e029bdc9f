#pragma once

#include <functional>
#include <optional>

#include "compiler/sensitivity/differentiable_model.h"
#include "include/couplet/fit.h"
#include "tools/api/model_handle.h"
#include "tools/fit/least_squares.h"

namespace couplet::fitting {

/// How one evaluation is made, and what has come of it.
struct Trial {
  double rtol = 0;
  double atol = 0;
  std::function<bool(double time)> progress;
  std::size_t most_steps = SIZE_MAX;  ///< Of one run. A point at which the model crawls counts as a failure.
  Diagnostics* diags = nullptr;       ///< If given, it gets the warnings, and why a run has failed.

  std::size_t steps = 0;  ///< Of the longest run that has finished.
  std::size_t runs = 0;
  std::size_t failed_runs = 0;
  bool took_differences = false;
  RunOutcome outcome = RunOutcome::finished;  ///< Of a run that has failed, if there are `diags`.
};

/// The model as it was in one experiment, and its residuals there. Any number of threads may evaluate it at once.
class ExperimentModel {
 public:
  /// The flat model must have the start of the fit. `places` tells where each of its `parameters` stands in a point.
  /// The experiment must outlive this. It fails like the handle.
  ExperimentModel(ModelHandle& handle, const Experiment& experiment, TransientAnalysis analysis,
                  std::vector<ParamId> parameters, std::vector<std::size_t> places);

  [[nodiscard]] std::size_t residual_count() const { return data_.size(); }
  /// The length that the residuals would have if each were as large as the range of its measurement.
  [[nodiscard]] double extent() const { return extent_; }
  /// The weighted sum of the squares of the data about their means.
  [[nodiscard]] double variation() const { return variation_; }
  [[nodiscard]] const TransientSettings& settings() const { return analysis_.settings; }

  /// Fills in its residuals and their derivatives, from the row `first` on. Where the run refuses sensitivities, it
  /// takes differences. False if a run fails.
  bool evaluate(const Vector& point, std::span<const Range> ranges, Trial& trial, Linearization& result,
                std::size_t first) const;
  /// For a point that can be evaluated.
  [[nodiscard]] std::vector<FitResult::Curve> curves(const Vector& point, Trial& trial) const;

 private:
  struct Datum {
    std::size_t row;  ///< Among the run's.
    std::size_t column;
    double value;
    double weight;
  };
  enum class Outcome : std::uint8_t { finished, refused, failed };
  using RowReceiver = decltype(runtime::SensitivityObserver::row);

  void collect_data(ModelHandle& handle);
  [[nodiscard]] Vector own_values(const Vector& point) const;
  Outcome run(const Vector& values, const Vector& sizes, const std::vector<double>& times, Trial& trial,
              const RowReceiver& take_row) const;
  Outcome residuals(const Vector& values, const Vector& sizes, Trial& trial, std::span<double> residuals,
                    std::span<const std::span<double>> derivatives) const;
  bool take_differences(const Vector& values, const Vector& sizes, std::span<const Range> ranges, Trial& trial,
                        std::span<const double> centre, std::span<const std::span<double>> derivatives) const;

  const Experiment* experiment_;
  TransientAnalysis analysis_;
  std::vector<ParamId> parameters_;
  std::vector<std::size_t> places_;
  std::optional<DifferentiableModel> model_;
  std::vector<VarId> columns_;
  runtime::RunSettings run_;  ///< Its rows are the times that have data.
  std::vector<Datum> data_;   ///< By row.
  double extent_ = 0;
  double variation_ = 0;
};

}  // namespace couplet::fitting
