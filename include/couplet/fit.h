#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model.h"

namespace couplet {

/// A Real parameter, or an initial value as `Model::set` names it, with the range in which it is sought.
struct FitParameter {
  std::string name;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  std::optional<double> start;  ///< By default its value in the model or, if that is out of range, the middle.
  bool is_per_experiment =
      false;  ///< Each experiment has a value of its own, which the result names `NAME@EXPERIMENT`.
};

/// What has been measured of one variable.
struct Measurement {
  std::string variable;
  std::vector<double> values;  ///< One for each time of the experiment; NaN is a gap.
  /// The factors on the squared residuals, ideally 1 / variance: none for 1, one for all values, or one for each.
  std::vector<double> weights;
};

/// One run of the real thing.
struct Experiment {
  std::string name;
  std::vector<double> times;  ///< In any order, and a time may repeat.
  std::vector<Measurement> measurements;
  /// Names and expressions that hold for this experiment alone, as for `Model::set`.
  std::vector<std::pair<std::string, std::string>> settings;
  std::vector<Input> inputs;
  std::optional<double> start;  ///< Of its run; by default the analysis's, or that of the inputs, or 0.
};

/// The CSV files of an experiment.
struct ExperimentFiles {
  std::string data;                    ///< Has the measurements, and may have weights and top-level inputs.
  std::vector<std::string> inputs;     ///< These have further inputs.
  std::vector<std::string> variables;  ///< As in `Settings`. By default all that have a column.
  Interpolation interpolation = Interpolation::linear;
  TableFormat format;
};

/// Reads them as `couplet fit` does. Throws `Error`.
[[nodiscard]] Experiment read_experiment(Model& model, const ExperimentFiles& files);

struct FitSettings {
  std::vector<FitParameter> parameters;
  std::vector<Experiment> experiments;
  /// The first is the parameters' `start`; the others are spread over their ranges. With 0 there is one, or 16 if that
  /// leaves doubt.
  std::size_t starts = 0;
  std::size_t jobs = 0;              ///< Threads; 0 for one on each core. The result does not depend on it.
  std::size_t max_iterations = 200;  ///< For each start.
  std::optional<double> rtol;
  std::optional<double> atol;
};

struct FitResult {
  enum class Bound : std::uint8_t { none, low, high };
  struct Estimate {
    std::string name;
    double value = 0;
    /// From the residuals' own scatter. It is infinite if the data do not determine the value, and NaN on a bound or if
    /// there are no more data than parameters.
    double standard_error = 0;
    double start = 0;
    Bound bound = Bound::none;  ///< The end of its range on which it has come to rest.
    std::string unit;
  };
  /// One measurement beside the fitted model, without its gaps.
  struct Curve {
    std::string experiment;
    std::string variable;
    std::string unit;
    std::vector<double> times, measured, fitted, weights;
    std::vector<double> model_times, model_values;  // the fitted model at enough times for a plot
  };

  std::vector<Estimate> parameters;
  Matrix correlation;
  /// Each is a set of parameters that the data cannot tell apart, or a single one that has no effect on them.
  std::vector<std::vector<std::string>> unidentifiable;
  std::vector<Curve> curves;

  double sum_of_squares = 0;  ///< Weighted.
  std::size_t degrees_of_freedom = 0;
  bool converged = false;
  std::size_t iterations = 0;  ///< Of the best start.
  std::size_t runs = 0;
  std::size_t failed_runs = 0;
  std::vector<double> start_sums;  ///< The sum of squares at which each start has ended; infinite if it could not run.

  [[nodiscard]] const Estimate& operator[](std::string_view name) const;
};

/// Finds the parameters with which the model comes nearest to the measurements, by weighted least squares. It leaves
/// the model's own values as they are. Throws `Error` if the request is wrong, or the model runs from no start.
[[nodiscard]] FitResult fit(Model& model, const FitSettings& settings);

}  // namespace couplet
