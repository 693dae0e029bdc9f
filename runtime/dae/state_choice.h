#pragma once

#include <optional>
#include <vector>

#include "runtime/core/jacobian.h"
#include "runtime/core/residuals.h"

namespace couplet::runtime {

/// Dynamic state selection: chooses, in each state group, the candidates that are integrated. The constraints give the
/// others.
///
/// A choice is good if no dependent candidate moves much faster than the states that drive it. Swapping the pair with
/// the largest such ratio raises the determinant of the dependent columns by that ratio, so swaps cannot cycle.
class StateChoice {
 public:
  StateChoice(const Model& model, RunData& data);

  /// Looks at the current values, and returns whether it changed the choice.
  /// Throws a `RunFailure` if the constraints are dependent there.
  bool update();
  /// By the candidate's slot.
  [[nodiscard]] bool is_state(Slot candidate) const { return is_state_[candidate]; }
  /// The operations of one `update`, roughly.
  [[nodiscard]] double cost() const { return cost_; }

 private:
  bool update_group(const StateGroup& group, std::uint32_t first_row);
  void load(const StateGroup& group, std::uint32_t first_row);
  [[nodiscard]] std::optional<std::size_t> largest_in_row(const StateGroup& group, std::size_t row,
                                                          bool among_dependent) const;
  void pivot(std::size_t row, std::size_t column);
  double& at(std::size_t row, std::size_t column) { return tableau_[row * width_ + column]; }

  const Model& model_;
  RunData& data_;
  Schedule schedule_;
  std::optional<Jacobian> gradients_;
  std::vector<bool> is_state_;
  std::vector<double> tableau_;
  std::vector<std::size_t> pivot_columns_;
  std::size_t width_ = 0;
  double cost_ = 0;
};

}  // namespace couplet::runtime
