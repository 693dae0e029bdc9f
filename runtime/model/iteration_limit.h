#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "runtime/model/interpreter.h"

namespace couplet::runtime {

/// Follows a loop or a recursion past its end, as if its tolerance were 0. That decides, for one call, which of its
/// results have converged. Only those count as continuous, and they get the derivatives of their limits.
///
/// A test of convergence sees only values, and their tangents lag behind: if the first guess happens to be right, they
/// are those of the guess. Further passes mostly repair that (Griewank and Walther 2008, chapter 15). They do not where
/// a secant has become 0 / 0, or where only comparisons carry an argument to a result. So the tangents are also checked
/// against the limits at two points nearby.
class IterationLimit {
 public:
  /// The iteration has just ended with these results. Its registers are used up.
  IterationLimit(Interpreter& interpreter, double* registers, std::span<const double> results);

  /// For each result that is no tangent: whether further passes leave it nearly as it is. The entry for the status says
  /// whether the iteration comes to rest at all.
  [[nodiscard]] std::vector<bool> find_converged();
  /// Then, for a derivative that was called with `inputs` and has taken `steps`: replaces the tangents of those
  /// results. One that cannot be found becomes NaN.
  void replace_tangents(std::span<const double> inputs, std::size_t steps, std::span<double> results);

 private:
  enum class Progress : std::uint8_t {
    made,
    refused,     ///< Something other than a tolerance has ended the iteration.
    broke_down,  ///< As an iteration may once it has no error left.
  };
  /// The limits on both sides, a `step` away along the tangents of one block.
  struct Neighbours {
    std::size_t block;
    double step;
    std::array<std::optional<std::vector<double>>, 2> limits;
    std::vector<double> noise;  ///< Of each value.
  };

  Progress force_pass(double mode);
  Progress return_to_exit();
  [[nodiscard]] bool has_lost_an_iterate() const;
  double take_sample();
  bool settle();
  [[nodiscard]] Neighbours neighbours(std::span<const double> inputs, std::size_t block, double step);
  [[nodiscard]] double mismatch(std::size_t result, const Neighbours& around) const;
  [[nodiscard]] bool has_continuous_tangents(std::size_t result, const Neighbours& around) const;
  bool repair(std::size_t result, const Neighbours& around, double least_mismatch);
  void verify(std::span<const double> inputs);

  Interpreter& interpreter_;
  const Routine& routine_;
  CallState& state_;
  double* registers_;
  std::size_t value_count_;
  std::vector<bool> is_converged_;
  std::vector<double> next_, latest_, earlier_;  // the results after the last three further passes
  std::vector<double> limit_;                    // for each result, the last of those that has come nearer
  std::vector<double> changes_;                  // by how much the last pass has changed it
  std::size_t depth_;                            // of a recursion
  std::size_t extra_depth_ = 1;
};

}  // namespace couplet::runtime
