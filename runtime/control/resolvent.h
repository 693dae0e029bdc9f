#pragma once

#include <complex>
#include <vector>

#include "runtime/control/state_space.h"

namespace couplet::runtime {

/// The gains of a system at one frequency after another.
///
/// Cost: cubic in the states at first, and then for a large system quadratic for each frequency and input.
class Resolvent {
 public:
  explicit Resolvent(StateSpace system);

  /// False if there is a pole at this frequency, in rad/s.
  [[nodiscard]] bool solve(double frequency);
  [[nodiscard]] std::complex<double> gain(std::size_t output, std::size_t input) const;
  /// Both steps, for the first input and output. Infinite on a pole.
  [[nodiscard]] std::complex<double> operator()(double frequency);

 private:
  void subtract(std::size_t row, std::complex<double> factor, std::size_t source, std::size_t first_column);

  StateSpace system_;
  std::vector<std::vector<std::complex<double>>> rows_;
};

}  // namespace couplet::runtime
