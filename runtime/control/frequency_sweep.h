#pragma once

#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "include/couplet/control.h"
#include "runtime/control/resolvent.h"

namespace couplet::runtime {

/// Infinite in continuous time.
[[nodiscard]] double nyquist_frequency(double sample_time);
/// The least and the greatest size of the roots that are neither 0 nor infinite, or else two zeros.
[[nodiscard]] std::pair<double, double> band_of(const Roots& roots);

/// Frequencies between which no gain with these poles and zeros, as values of s, can hide a feature. A step is a small
/// part of the distance to the nearest root, and turns the phase little.
[[nodiscard]] std::vector<double> resolving_frequencies(const Roots& roots, double lowest, double highest,
                                                        double sample_time = 0);

/// The local maxima of a function, of which `values` are samples; the ends count too. Those for which `matters` is true
/// of the sample are located between its neighbours.
[[nodiscard]] std::vector<Margin> local_maxima(std::span<const double> frequencies, std::span<const double> values,
                                               const std::function<double(double)>& function,
                                               const std::function<bool(double)>& matters);

/// The gain of a system with one input and one output, over all frequencies.
class FrequencySweep {
 public:
  using Measure = std::function<double(std::complex<double>)>;

  /// A measure may also have features at `more_poles`, which are values of s.
  FrequencySweep(const StateSpace& system, Roots more_poles);

  [[nodiscard]] std::complex<double> gain(double frequency) { return resolvent_(frequency); }
  /// The limits towards 0, and towards infinity or the Nyquist frequency. They are real, and may be infinite.
  [[nodiscard]] const std::vector<Margin>& ends() const { return ends_; }
  /// The largest value of a measure of the gain, the ends included.
  [[nodiscard]] Margin peak(const Measure& measure);
  /// Where a measure changes its sign, ascending. It is to be of the order of 1.
  [[nodiscard]] std::vector<double> crossings(const Measure& measure);

 private:
  [[nodiscard]] std::vector<double> samples(const Measure& measure) const;

  Resolvent resolvent_;
  std::vector<double> frequencies_;
  std::vector<std::complex<double>> gains_;
  std::vector<Margin> ends_;
};

}  // namespace couplet::runtime
