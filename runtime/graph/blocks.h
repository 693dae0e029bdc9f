#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/graph/adjacency.h"
#include "runtime/graph/matching.h"

namespace couplet::graph {

/// The matched rows in blocks that must be solved together, each after the blocks that it reads (Tarjan 1972).
/// Columns without a row count as known. Linear time.
[[nodiscard]] Adjacency sort_into_blocks(const Adjacency& graph, const Matching& matching);

/// A block after tearing: given the tear variables, the assignments follow in order, and the residuals must vanish.
struct TornBlock {
  struct Assignment {
    Index row;
    Index column;
  };
  std::vector<Index> tears;
  std::vector<Assignment> assignments;
  std::vector<Index> residuals;
};

/// Tears blocks greedily, in the order in which they are solved. All blocks together take linear time.
///
/// A chain of assignments can amplify errors exponentially, as along a ladder of resistors, even though the block is
/// well conditioned. So one more tear is taken where the gain from a tear would grow large. The gain of a nonlinear law
/// is unknown. If a chain would apply such a law to its own result, the block is a recurrence. It is then torn so that
/// no law reads the result of another, and Newton's method takes the same steps as on the whole block.
///
/// In a grid, a chain reaches ever more tears, and the equations that are left fill in far more than the whole block
/// would. So a network with many tears is torn such that no assignment depends on more than two of them.
class Tearing {
 public:
  /// A set of kinds of nonlinear dependence, one bit for each.
  using Laws = std::uint64_t;

  /// `coefficients` has a number for each edge: nonzero if the row may be solved for that column.
  Tearing(const Adjacency& graph, std::span<const double> coefficients, Index column_count);

  /// Whether a block with many tears may take more of them, to stay sparse.
  bool keeps_sparse = false;
  /// Empty, or for each column: whether it must be assigned if it can be, since it has no guess to serve as a tear.
  std::span<const std::uint8_t> is_unfit;

  /// For a column that no block will give.
  void mark_known(Index column);

  /// Solves `rows` for `columns`, which are ordered with the best tear first; all other columns of these rows must be
  /// known. The gain from the first `trusted` columns is not counted. `laws` is empty, or says for each row of the
  /// graph how it depends on the columns that have no coefficient.
  const TornBlock& tear(std::span<const Index> rows, std::span<const Index> columns, std::size_t trusted,
                        std::span<const Laws> laws = {});

 private:
  /// How a column follows from the tears of the present block.
  struct Dependence {
    double gain = 0;
    Laws laws = 0;
    bool exists = false;
    bool is_wide = false;  ///< It depends on more tears than the two below.
    std::array<Index, 2> tears{none, none};

    void add_tear(Index tear);
  };

  void tear_greedily(std::span<const Index> rows, std::span<const Index> columns, std::size_t trusted);
  void tear_again(std::span<const Index> rows, std::span<const Index> columns, std::size_t trusted);
  void propagate();
  void try_to_assign(Index row);

  const Adjacency& graph_;
  std::span<const double> coefficients_;
  Adjacency rows_of_;
  std::vector<Index> unknown_count_;
  std::vector<bool> pending_;
  std::vector<bool> known_;
  std::vector<Dependence> dependences_;
  std::span<const Laws> laws_;
  bool is_recurrence_ = false;
  bool has_wide_ = false;
  bool refuses_wide_ = false;
  std::vector<Index> law_inputs_;  ///< Ascending; empty unless the block has proved to be a recurrence.
  std::vector<Index> ready_;
  TornBlock block_;
};

}  // namespace couplet::graph
