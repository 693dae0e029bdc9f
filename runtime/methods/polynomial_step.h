#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/modes/mode.h"
#include "runtime/modes/polynomial.h"

namespace couplet::runtime {

/// The last step of a method that integrates a `Mode` and knows each of its nodes as a polynomial in time. Roots can
/// then be isolated without sampling. Its times are offsets from the run's origin.
class PolynomialStep {
 public:
  virtual ~PolynomialStep() = default;

  [[nodiscard]] const Mode& mode() const { return *mode_; }
  /// Moves the run's time and states there, and returns the mode's nodes with the inputs of the zero crossings.
  virtual const double* sample_inputs(double time) = 0;
  /// Its argument is `fraction_at` the time.
  [[nodiscard]] Polynomial polynomial(NodeId node) const { return {&table_[node], mode_->size, degree_}; }
  [[nodiscard]] double fraction_at(double time) const { return (time - start_time_) / unit_; }
  /// The first time between `from` and `to` at which the node is outside the `window`, or infinity.
  [[nodiscard]] double first_exit(NodeId node, double from, double to, Polynomial::Range window) const {
    return std::max(from,
                    start_time_ + polynomial(node).first_exit(fraction_at(from), fraction_at(to), window) * unit_);
  }
  /// When each of the mode's `timed_crossings` changes next. The method ends its steps there by itself.
  [[nodiscard]] std::span<const double> time_events() const { return time_events_; }

 protected:
  const Mode* mode_ = nullptr;
  std::vector<double> table_;  ///< The coefficients of all nodes, in a row for each order.
  std::size_t degree_ = 0;
  double start_time_ = 0;
  double unit_ = 1;  ///< The time in which the polynomials' argument goes from 0 to 1.
  std::vector<double> time_events_;
};

}  // namespace couplet::runtime
