#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/core/run_data.h"

namespace couplet::runtime {

/// The size against which each unknown's error is measured: how much it has varied so far in the run.
class Scales {
 public:
  /// The scale of an unknown that has not moved, as a fraction of its nominal value. A smaller one would resolve only
  /// the first terms of its Taylor series.
  static constexpr double resting_scale = 1e-14;

  /// Begins at the run's point. An unknown that dies away keeps its leading digits until it has fallen to
  /// `deepest_decay` times its range; 1 turns that off.
  Scales(const Model& model, RunData& data, double deepest_decay);

  [[nodiscard]] bool follows_decay() const { return deepest_decay_ < 1; }
  [[nodiscard]] double deepest_decay() const { return deepest_decay_; }
  [[nodiscard]] std::uint64_t observations() const { return observations_; }
  [[nodiscard]] const std::vector<double>& expected() const { return expected_; }
  [[nodiscard]] const std::vector<double>& lowest() const { return lowest_; }
  [[nodiscard]] const std::vector<double>& highest() const { return highest_; }
  /// For each unknown, the largest size that it has had.
  [[nodiscard]] std::vector<double> peaks() const;
  /// Takes in a point of the solution, once for each step. `then` is called for ranges that cover the unknowns, while
  /// their numbers are still in the cache.
  void observe(const double* unknowns, const std::function<void(std::size_t, std::size_t)>& then = {});
  /// An unknown that starts to move has no range yet. For the next steps, a share of its expected change stands in.
  void expect(Slot unknown, double change);
  /// Recomputes the least scale of each unknown, from its range, its noise and its family.
  void refresh();

  /// The scales, with the given point counted into the ranges.
  void compute(const double* unknowns, double* scales) const { compute_part(0, floors_.size(), unknowns, scales); }
  void compute_part(std::size_t begin, std::size_t end, const double* unknowns, double* scales) const;
  [[nodiscard]] const std::vector<double>& amplitudes() const { return amplitudes_; }
  /// Whether any unknown is much smaller now than its given amplitude.
  [[nodiscard]] bool has_decayed_since(std::span<const double> amplitudes) const;
  /// For each unknown, the largest range in its family, or 0.
  [[nodiscard]] std::vector<double> family_ranges() const;

 private:
  void raise_family_floors();

  const Model& model_;
  RunData& data_;
  double deepest_decay_;
  std::vector<double> lowest_, highest_;
  std::vector<double> amplitudes_;  ///< The largest sizes in the last few steps.
  std::vector<double> expected_;
  std::vector<double> floors_;
  std::vector<bool> is_contiguous_;  ///< For each family, whether its members lie in adjacent slots.
  std::uint64_t observations_ = 0;
};

}  // namespace couplet::runtime
