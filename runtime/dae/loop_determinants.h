#pragma once

#include <cstddef>
#include <vector>

#include "runtime/dae/dynamics.h"

namespace couplet::runtime {

/// The determinants of those diagonal blocks of the implicit part that close a mechanism's kinematic loops, or depend
/// on such blocks. A determinant passes through 0 where the mechanism can branch, and ends at 0 where it locks.
///
/// It holds for one choice of states. Cost: a Jacobian and a dense elimination of each block; large ones are left out.
class LoopDeterminants {
 public:
  /// Whether any position or speed follows from the states only through constraints.
  [[nodiscard]] static bool are_needed(const Model& model);

  LoopDeterminants(const Model& model, RunData& data, Dynamics& dynamics);

  /// Whether the choice of states is still the one that it was made for.
  [[nodiscard]] bool fits() const;
  [[nodiscard]] std::size_t size() const { return blocks_.size(); }
  /// The block's positions or speeds; empty if it has only accelerations and forces.
  [[nodiscard]] const std::vector<Slot>& coordinates(std::size_t block) const { return blocks_[block].coordinates; }
  [[nodiscard]] bool is_coordinate(Slot slot) const { return slot < is_coordinate_.size() && is_coordinate_[slot]; }
  /// At the run's point. Each block comes after those that it reads.
  [[nodiscard]] std::vector<double> compute();
  /// The relative rounding errors of the determinants. At a distance d from a branch point they grow as 1/d^2.
  [[nodiscard]] std::vector<double> uncertainties();

 private:
  struct Block {
    std::vector<graph::Index> rows;
    std::vector<Slot> coordinates;
  };
  double determinant(const Block& block);

  const Model& model_;
  RunData& data_;
  Dynamics& dynamics_;
  std::vector<Jacobian::Column> columns_;
  Schedule schedule_;
  Jacobian jacobian_;
  std::vector<bool> is_coordinate_;
  std::vector<Block> blocks_;
  std::vector<graph::Index> places_;  ///< Of each column, within its block.
  std::vector<graph::Index> block_of_column_;
  std::vector<double> dense_;
};

}  // namespace couplet::runtime
