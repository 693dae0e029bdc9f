#include "compiler/structure/rank/dependent_loops.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <optional>

#include "compiler/structure/rank/numeric_rank.h"
#include "runtime/graph/disjoint_sets.h"

namespace couplet {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using graph::Index;

/// Residuals as fractions of their terms. A loop counts as closed at the first, so that lengths may be typed to eight
/// digits. No iteration can improve on the second.
constexpr double closed = 1e-8;
constexpr double exact = 1e-15;
/// Enough for the slow approach to a singular pose.
constexpr int most_iterations = 60;
/// The damping keeps the normal equations regular. It grows after each step that does not reduce the residual.
constexpr double least_damping = 1e-14;
constexpr double damping_growth = 10;
/// Guesses of 0 often put all links in line, where the gradient vanishes. A second attempt starts this far away.
constexpr double nudge = 0.3;

/// The poses lie this far apart, in radians or scales, which takes a crank most of the way round.
constexpr double stride = 0.7;
constexpr std::size_t most_poses = 16;
/// A small mechanism in Cartesian coordinates needs shorter strides. A taut chain cannot move even this far.
constexpr double shortest_stride = 1e-4;
/// A stride fails if closing the loop again undoes more than this fraction of it.
constexpr double most_setback = 0.5;
/// A coordinate's scale is at least this fraction of its value, so that a stride moves it visibly.
constexpr double scale_of_value = 0.25;

class Loop {
 public:
  Loop(NumericEquations& numbers, const Unknowns& unknowns, graph::TornBlock block)
      : numbers_(numbers), block_(std::move(block)), scales_(block_.tears.size()), is_free_(block_.tears.size()) {
    for (Index k = 0; k < block_.tears.size(); ++k) {
      const Index column = block_.tears[k];
      scales_[k] = numbers.scale(column) =
          std::max(numbers.scale(column), std::abs(numbers.value(column)) * scale_of_value);
      is_free_[k] = column == numbers.time_column() || unknowns[column].has_initial_value ? 0 : 1;
    }
  }

  std::optional<DependentLoop> examine() && {
    std::optional<Pose> start = assemble();
    if (!start || start->rank() == start->slopes.rows()) return std::nullopt;
    std::vector<Pose> poses = travel(std::move(*start));
    // If the Jacobian allows a motion but no stride succeeds, the pose is singular and the rank says nothing.
    if (poses.size() == 1 && poses[0].motions.cols() > 0) return std::nullopt;
    const Eigen::Index rank = std::ranges::max_element(poses, {}, &Pose::rank)->rank();
    if (rank == poses[0].slopes.rows()) return std::nullopt;

    DependentLoop result;
    std::vector<MatrixXd> slopes;
    for (Pose& pose : poses) {
      if (pose.rank() < rank) continue;
      slopes.push_back(std::move(pose.slopes));
      result.poses.push_back(std::move(pose.tears));
    }
    const std::vector<Eigen::Index> kept = independent_rows(std::move(slopes), rank);
    for (Index row = 0; row < block_.residuals.size(); ++row) {
      if (std::ranges::find(kept, row) == kept.end()) result.surplus.push_back(block_.residuals[row]);
    }
    result.block = std::move(block_);
    return result;
  }

 private:
  struct Pose {
    VectorXd tears;
    VectorXd residuals;  ///< These and the slopes as fractions of their terms.
    MatrixXd slopes;
    MatrixXd motions;  ///< The null space of the slopes, once the loop is closed.
    [[nodiscard]] Eigen::Index rank() const { return slopes.cols() - motions.cols(); }
  };

  Pose pose_at(VectorXd tears) {
    for (Index k = 0; k < block_.tears.size(); ++k) numbers_.value(block_.tears[k]) = tears[k];
    const NumericEquations::Linearization at = numbers_.linearize(block_);
    return {std::move(tears), scaled_rows(at.residuals, at.term_sizes), scaled_rows(at.slopes, at.term_sizes)};
  }

  // Levenberg and Marquardt's method. With the squared residual for its damping it converges quadratically to the
  // nearest closed pose even where rows are dependent (Yamashita and Fukushima), where Newton's does not.
  std::optional<Pose> close(VectorXd tears, const VectorXd& is_free) {
    Pose pose = pose_at(std::move(tears));
    double caution = 1;
    for (int iteration = 0; iteration < most_iterations && pose.residuals.norm() > exact; ++iteration) {
      const double miss = pose.residuals.norm();
      const MatrixXd slopes = pose.slopes * is_free.asDiagonal();
      MatrixXd normal = slopes.lazyProduct(slopes.transpose());
      normal.diagonal().array() += caution * std::max(miss * miss, least_damping);
      const VectorXd step = slopes.transpose().lazyProduct(VectorXd(normal.llt().solve(pose.residuals)));
      Pose next = pose_at(pose.tears - step.cwiseProduct(scales_));
      const bool gains = next.residuals.norm() < miss;
      if (!gains && miss <= closed) break;
      if (gains) pose = std::move(next);
      caution = gains ? caution / std::sqrt(damping_growth) : caution * damping_growth;
    }
    if (!(pose.residuals.norm() <= closed) || !pose.slopes.allFinite()) return std::nullopt;
    pose.motions = null_space(pose.slopes);
    return pose;
  }

  [[nodiscard]] VectorXd arbitrary_direction() const {
    VectorXd direction(scales_.size());
    for (Eigen::Index k = 0; k < direction.size(); ++k) direction[k] = 4 * arbitrary_number(k) - 2;
    return direction;
  }

  /// Closes the loop, if possible without changing the initial values and the time.
  std::optional<Pose> assemble() {
    VectorXd guesses(scales_.size());
    for (Index k = 0; k < block_.tears.size(); ++k) guesses[k] = numbers_.value(block_.tears[k]);
    for (const VectorXd& is_free : {is_free_, VectorXd(VectorXd::Ones(scales_.size()))}) {
      const VectorXd aside = nudge * arbitrary_direction().cwiseProduct(scales_).cwiseProduct(is_free);
      if (std::optional<Pose> pose = close(guesses, is_free)) return pose;
      if (std::optional<Pose> pose = close(guesses + aside, is_free)) return pose;
    }
    return std::nullopt;
  }

  std::vector<Pose> travel(Pose start) {
    std::vector<Pose> poses{std::move(start)};
    VectorXd heading = arbitrary_direction();
    for (double length = stride; poses.size() < most_poses && length >= shortest_stride;) {
      const Pose& last = poses.back();
      if (last.motions.cols() == 0) break;
      heading = last.motions.lazyProduct(VectorXd(last.motions.transpose().lazyProduct(heading))).eval().normalized();
      const VectorXd aim = last.tears + length * heading.cwiseProduct(scales_);
      std::optional<Pose> next = close(aim, VectorXd::Ones(scales_.size()));
      const VectorXd way = next ? VectorXd((next->tears - last.tears).cwiseQuotient(scales_)) : VectorXd();
      if (!next || way.norm() < (1 - most_setback) * length) {
        length /= 2;
        continue;
      }
      heading = way;
      poses.push_back(std::move(*next));
      if (poses.back().rank() == poses.back().slopes.rows()) break;
    }
    return poses;
  }

  NumericEquations& numbers_;
  graph::TornBlock block_;
  VectorXd scales_;
  VectorXd is_free_;  ///< 1 for each tear that the start may move, and 0 for the others.
};

struct Part {
  std::vector<Index> rows;
  std::vector<Index> columns;
};

/// The connected components, in the order of their first rows.
std::vector<Part> split(const NumericEquations& numbers, std::span<const Index> rows) {
  const auto row_count = static_cast<Index>(rows.size());
  graph::DisjointSets sets(row_count + numbers.time_column());
  for (Index k = 0; k < row_count; ++k) {
    for (const Index column : numbers.columns_of(rows[k])) sets.join(k, row_count + column);
  }
  std::vector<Part> parts(row_count);
  for (Index k = 0; k < row_count; ++k) parts[sets.find(k)].rows.push_back(rows[k]);
  for (Index column = 0; column < numbers.time_column(); ++column) {
    if (const Index set = sets.find(row_count + column); set < row_count) parts[set].columns.push_back(column);
  }
  std::erase_if(parts, [](const Part& part) { return part.rows.empty(); });
  return parts;
}

}  // namespace

std::vector<Index> rows_in_loops(const EquationTable& equations, const Unknowns& unknowns,
                                 std::span<const Index> rows) {
  graph::Adjacency incidence;
  for (const Index row : rows) {
    for (const Occurrence& occurrence : equations.occurrences(row)) {
      if (occurrence.smooth) incidence.add(unknowns.number(occurrence.derivative));
    }
    incidence.end_row();
  }
  const graph::Adjacency rows_of = incidence.transposed(unknowns.size());
  std::vector<Index> counts(unknowns.size());
  std::vector<Index> single;
  for (Index column = 0; column < counts.size(); ++column) {
    counts[column] = static_cast<Index>(rows_of[column].size());
    if (counts[column] == 1) single.push_back(column);
  }
  std::vector<bool> is_peeled(rows.size());
  while (!single.empty()) {
    const Index column = single.back();
    single.pop_back();
    if (counts[column] != 1) continue;
    const Index row = *std::ranges::find_if(rows_of[column], [&](Index other) { return !is_peeled[other]; });
    is_peeled[row] = true;
    for (const Index other : incidence[row]) {
      if (--counts[other] == 1) single.push_back(other);
    }
  }
  std::vector<Index> left;
  for (Index row = 0; row < rows.size(); ++row) {
    if (!is_peeled[row]) left.push_back(rows[row]);
  }
  return left;
}

std::vector<DependentLoop> find_dependent_loops(NumericEquations& numbers, const Unknowns& unknowns,
                                                std::span<const Index> rows, std::size_t most_constraints) {
  std::vector<DependentLoop> found;
  graph::Tearing tearing = numbers.tearing();
  for (Part& part : split(numbers, rows)) {
    numbers.sort_as_tears(part.rows, part.columns);
    graph::TornBlock block = tearing.tear(part.rows, part.columns, part.columns.size());
    if (block.residuals.empty() || block.residuals.size() > most_constraints) continue;
    if (block.tears.size() > 2 * most_constraints) continue;
    numbers.value(numbers.time_column()) = 0;
    if (std::ranges::any_of(part.rows, [&](Index row) { return numbers.reads_time(row); }))
      block.tears.push_back(numbers.time_column());
    if (std::optional<DependentLoop> loop = Loop(numbers, unknowns, std::move(block)).examine())
      found.push_back(std::move(*loop));
  }
  return found;
}

void take_pose(NumericEquations& numbers, const graph::TornBlock& block, const VectorXd& pose) {
  for (Index k = 0; k < block.tears.size(); ++k) numbers.value(block.tears[k]) = pose[k];
  numbers.assign(block);
}

}  // namespace couplet
