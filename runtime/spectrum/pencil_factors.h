#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/spectrum/regular_factors.h"

namespace couplet::runtime {

/// Sparse LU factors of `J + s M` as `s` goes to 0, which also reveal the rank of J.
///
/// Rows are eliminated on the equilibrated matrix. One that cancels down to its rounding errors depends on the others.
/// For `M der(x) + J x = 0`, the same combination of the rows of M is then a conserved quantity, and it takes that
/// row's place (the shuffle algorithm, Luenberger 1978). So there is one shuffle for each pole at 0, whatever the units
/// and however far apart the other poles are.
class PencilFactors {
 public:
  struct Shuffle {
    std::uint32_t row;
    UncertainRow conserved;
    /// The row was itself a conserved quantity, as a momentum is whose position is free too. `solve` keeps that
    /// quantity only if this shuffle's remainder is 0.
    bool is_repeated;
  };

  /// Both are square. False if the pencil is singular for every `s`.
  [[nodiscard]] bool factor(const UncertainMatrix& j, const UncertainMatrix& m);
  /// Ten times faster on a large matrix, but without extended precision. False unless J is clearly regular.
  [[nodiscard]] bool factor_regular(const UncertainMatrix& j);
  [[nodiscard]] const std::vector<Shuffle>& shuffles() const { return shuffles_; }

  /// The x with `J x = right`, as far as there is one, at which each conserved quantity is as given or else 0. Its
  /// errors are those that come from the arguments.
  [[nodiscard]] std::vector<Uncertain> solve(std::vector<Uncertain> right, std::span<const Uncertain> conserved = {});
  /// Likewise without errors, and several times faster.
  [[nodiscard]] std::vector<double> solve_values(std::span<const double> right) const;
  /// For each shuffle, the part of `right` that no x can meet.
  [[nodiscard]] std::vector<Uncertain> remainders(std::vector<Uncertain> right);

 private:
  /// One row's elimination. It ends in a pivot or in a shuffle.
  struct Stage {
    std::uint32_t row;
    UncertainRow lower;  ///< The multiples of earlier stages that were subtracted, by stage.
    UncertainRow upper;  ///< The pivot comes first. Empty for a shuffle.
    bool is_original;    ///< The row is that of J, and not a conserved quantity.
  };

  bool eliminate(std::uint32_t row, const UncertainRow& entries, std::uint32_t preferred_column, bool is_original);
  UncertainRow conserved_quantity(std::uint32_t stage, const UncertainMatrix& m);
  Uncertain& touch(std::uint32_t column);
  UncertainRow gather();

  std::optional<RegularFactors> regular_;  ///< In place of all the rest.
  std::vector<Stage> stages_;
  std::vector<Shuffle> shuffles_;
  std::vector<std::uint32_t> shuffled_stages_;  ///< For each shuffle, the stage that found no pivot.
  std::vector<std::uint32_t> pivot_stages_;     ///< By column.
  std::vector<double> column_scales_;
  std::vector<Uncertain> work_;
  std::vector<std::uint8_t> is_touched_;
  std::vector<std::uint32_t> touched_;
  ErrorSource source_;
};

}  // namespace couplet::runtime
