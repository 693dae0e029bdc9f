#pragma once

#include <array>
#include <vector>

#include "runtime/methods/method.h"

namespace couplet::runtime {

/// The explicit pair of orders 5 and 4 by Dormand and Prince (1980), with Shampine's interpolant. It has its full order
/// from the first step and needs no Jacobian, but it is of no use on a stiff problem. Each stage solves the implicit
/// part, so the constraints hold throughout.
class RungeKutta final : public Method {
 public:
  explicit RungeKutta(const Integrand& integrand) : on_(integrand) {}

  void restart(double first_step) override;
  bool step(double limit) override;
  void interpolate(double time, const std::vector<Slot>* wanted) override;

  [[nodiscard]] double next_step() const override { return next_step_; }

  /// Undoes the last step.
  void retract();

 private:
  static constexpr std::size_t stage_count = 7;

  bool evaluate_stage(std::size_t stage, double time);
  /// The error in units of the tolerance; infinite if a stage has no solution.
  double attempt(double end);
  void combine(std::span<const double> weights, double step, const std::vector<Slot>* wanted);

  Integrand on_;
  std::vector<double> start_, end_, error_, weights_;
  std::array<std::vector<double>, stage_count> rates_;
  double start_time_ = 0;
  double next_step_ = 0;
};

}  // namespace couplet::runtime
