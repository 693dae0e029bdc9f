#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/model/model.h"
#include "runtime/model/op.h"

namespace couplet::runtime {

/// Recomputes the numbers of a compiled model that follow from some free parameters.
struct ParameterProgram {
  using Cell = std::uint32_t;
  struct Step {
    Op op;
    Cell target;
    std::array<Cell, 3> operands;
  };
  struct Use {
    Cell cell;
    Slot slot;
  };
  /// A property of a cell that the compiler has relied on, as where it has dropped a term that is 0.
  struct Premise {
    enum class Kind : std::uint32_t { zero, nonzero, positive, finite, whole };
    Cell cell;
    Kind kind;
  };

  /// The free parameters come first. A table stands as in a model's slots.
  std::vector<double> cells;
  std::vector<Step> steps;
  std::vector<Use> start_values;
  std::vector<Use> nominals;
  std::vector<Premise> premises;

  /// Computes the other cells from the free parameters. Returns the first premise that does not hold, or null.
  const Premise* run(std::vector<double>& values) const;
  void apply(const std::vector<double>& values, Model& model) const;
  /// The free parameters that a cell is computed from.
  [[nodiscard]] std::vector<Cell> origins(Cell cell, std::size_t free_count) const;
};

}  // namespace couplet::runtime
