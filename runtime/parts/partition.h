#pragma once

#include <optional>
#include <span>
#include <vector>

#include "runtime/parts/submodel.h"

namespace couplet::runtime {

/// A model split into submodels that can be solved apart, so that an event in one restarts no other. Each is a *bundle*
/// of independent parts that is large enough to be worth a run of its own.
struct Partition {
  /// A column of a bundle.
  struct Place {
    std::uint32_t bundle, column;
  };
  /// In place of a bundle, for a column that reads several.
  static constexpr std::uint32_t joint = UINT32_MAX;

  std::vector<Submodel> bundles;  ///< Only the first can end the run.
  std::vector<Place> columns;
  /// For each bundle, how many of its columns are the result's. The `inputs` follow them.
  std::vector<std::size_t> own_columns;
  /// These rows of the whole compute the joint columns, from the time and the `inputs`.
  std::vector<Row> joint_rows;
  std::vector<std::pair<Slot, Place>> inputs;
};

/// Splits the model. Empty unless it has parts with events of their own, and is large enough for that to pay.
///
/// Promises: no column is joint if the `extremes` between the output points are wanted; the parts that it reads are one
///           then.
/// Cost:     linear but for the sources that parts share; nothing for a small model, or one without events.
[[nodiscard]] std::optional<Partition> partition(const Model& model, std::span<const Output> columns, bool extremes);

}  // namespace couplet::runtime
