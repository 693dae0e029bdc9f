#pragma once

#include <complex>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace couplet {

/// A list of rows.
using Matrix = std::vector<std::vector<double>>;

/// `der(x) = A x + B u` and `y = C x + D u`, for small deviations from an operating point. With a `sample_time` it is
/// `x[k+1] = A x[k] + B u[k]` and `y[k] = C x[k] + D u[k]`.
struct LinearModel {
  std::string model;
  std::vector<std::string> states, inputs, outputs;
  Matrix a, b, c, d;

  // The operating point.
  double time = 0;
  std::vector<double> state_values, input_values, output_values;

  double sample_time = 0;  ///< In seconds; 0 for continuous time.
};

/// The eigenvalues of A, slowest first. Of a complex pair, the one with the positive imaginary part comes first.
[[nodiscard]] std::vector<std::complex<double>> poles(const LinearModel& system);

/// The zeros from one input to one output, in the order of `poles`. States that lie on no path between the two are left
/// out, and 500 may remain. There are none if the input does not reach the output.
[[nodiscard]] std::vector<std::complex<double>> zeros(const LinearModel& system, std::size_t input = 0,
                                                      std::size_t output = 0);

/// The exact discrete-time model of a continuous one whose inputs are held between samples.
[[nodiscard]] LinearModel discretized(const LinearModel& system, double sample_time);

/// Frequencies in rad/s, evenly spaced on a logarithmic scale. An end that is left empty lies well past the poles.
/// Those of a discrete-time model end at the Nyquist frequency.
struct FrequencyRange {
  std::optional<double> lowest;
  std::optional<double> highest;
  std::size_t count = 501;
};

struct FrequencyResponse {
  /// From one input to one output, with a value for each frequency.
  struct Channel {
    std::string input;
    std::string output;
    std::vector<double> magnitudes;  ///< Plain ratios; infinite right on a pole.
    std::vector<double> phases;      ///< In degrees, without jumps of 360.
  };
  std::vector<double> frequencies;
  std::vector<Channel> channels;  ///< All outputs of the first input, then those of the next.
};

[[nodiscard]] FrequencyResponse frequency_response(const LinearModel& system, const FrequencyRange& range = {});

struct StepRange {
  std::optional<double> duration;  ///< By default, until the response has settled or shows how it grows.
  /// Evenly spaced times, with both ends: 501 by default. A discrete-time model gives every sample, or past this many,
  /// 100,001 by default, every second, fourth or eighth one and so on.
  std::optional<std::size_t> count;
};

/// The change of each output after a step of 1 in each input, at time 0. The values are exact, however few they are.
struct StepResponse {
  struct Channel {
    std::string input;
    std::string output;
    std::vector<double> values;  ///< One for each time.
  };
  std::vector<double> times;
  std::vector<Channel> channels;  ///< In the order of a `FrequencyResponse`.
};

/// For up to 500 states on the paths from the inputs to the outputs.
[[nodiscard]] StepResponse step_response(const LinearModel& system, const StepRange& range = {});

}  // namespace couplet
