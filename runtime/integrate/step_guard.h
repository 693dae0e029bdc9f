#pragma once

#include <functional>

#include "runtime/integrate/enclosure.h"

namespace couplet::runtime {

/// Keeps a step from passing over a bump that none of its samples touches, which no error estimate would notice.
class StepGuard {
 public:
  /// Turns errors in the residuals into those that they leave in the unknowns over a step of the given length.
  using Response = std::function<void(std::vector<double>& errors, double step)>;

  StepGuard(const Integrand& integrand, Response response);

  [[nodiscard]] bool is_needed() const { return enclosure_.is_needed(); }
  void restart() { clear_until_ = -infinity; }
  /// How far a step from `from` may go towards `to`. If it `looks_ahead`, it extrapolates the solution for several
  /// steps, so that most of them need no check of their own.
  [[nodiscard]] double clear_until(Method& method, double from, double to, bool looks_ahead);
  [[nodiscard]] bool reads_implicit_part() const { return reads_implicit_part_; }
  /// The same for a step that has been taken. A feature that shows as a change between its ends is allowed, since the
  /// error test has seen it.
  [[nodiscard]] double clear_in_hindsight(Method& method, double from, double to);

 private:
  /// Whether what may be hidden between these times is too small to matter, or plain to the error test.
  bool is_clear(Method& method, double from, double to, bool in_hindsight = false);
  double shortened(Method& method, double from, double step, bool in_hindsight);
  bool is_negligible(const std::vector<double>& sizes, double step);

  Integrand on_;
  Response response_;
  Schedule schedule_;
  Enclosure enclosure_{on_.model, on_.data, schedule_};
  bool reads_implicit_part_;
  double clear_until_ = -infinity;
  double recent_step_ = 0;
  double steps_ahead_ = 2;
  std::vector<double> hidden_, unseen_, errors_, weights_;
};

}  // namespace couplet::runtime
