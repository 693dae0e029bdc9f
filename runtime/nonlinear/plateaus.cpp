#include "runtime/nonlinear/plateaus.h"

#include <Eigen/QR>
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

namespace couplet::runtime {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Distances are in units of each unknown's size or nominal value. Each residual is scaled by its largest change over
// one such unit, or by its own size if that is more.

/// A dense factorization of this size takes some hundredths of a second.
constexpr std::size_t largest_system = 400;
/// These end the search where there is no solution. One step may pass many corners.
constexpr int most_steps = 200;
constexpr int most_searches = 20;  // for each unknown
/// A smaller slope is rounding, or leads further than a line is searched.
constexpr double least_slope = 1e-12;
/// Newton's method finishes from here in a step or two.
constexpr double solved_residual = 1e-9;
/// Steps end once they can remove only this share of the residuals, or if they get no further than this.
constexpr double least_reach = 1e-6;
/// A line is sampled at the powers of 2 between these.
constexpr int nearest_power = -20;
constexpr int furthest_power = 40;
/// Between two samples at which a zero crossing has different results, it is halved this often, so that no piece of a
/// table goes unseen.
constexpr int most_halvings = 10;
/// A plateau ends where the residuals have fallen by this share, which is less than one equation's part in the largest
/// system.
constexpr double least_drop = 1e-4;

class PlateauSearch {
 public:
  PlateauSearch(const Newton& newton, RunData& data)
      : data_(data),
        unknowns_(newton.unknowns()),
        equalities_(newton.equalities()),
        size_(std::ssize(unknowns_)),
        live_(newton.program(), data.values.size(), slots_of(equalities_), Crossings::live),
        held_(newton.program(), data.values.size(), slots_of(equalities_), Crossings::held),
        crossings_(newton.program(), live_),
        jacobian_(newton.program(), held_, data.values.size(), newton.columns(), equalities_,
                  Jacobian::Intermediates::eliminate),
        point_(size_),
        scales_(size_),
        weights_(size_) {
    for (Eigen::Index k = 0; k < size_; ++k) point_[k] = data.values[unknowns_[k].slot];
  }

  bool run() {
    const VectorXd start = point_;
    for (int step = 0; step < most_steps && linearize() && residuals_.norm() > solved_residual; ++step) {
      // Slopes alone may lead back onto a plateau. Where they fail too, the point is in a dip or at a jump.
      if (!leave_plateaus() && !follow_slopes() && !search(residuals_, step_)) break;
      if (searches_ > most_searches * size_) break;
    }
    residuals_at(point_);
    return point_ != start;
  }

 private:
  /// A ray from the point, and the part of the residuals that is to shrink along it.
  struct Line {
    VectorXd direction;
    VectorXd gauge;  ///< Its dot product with the residuals is 1 at the point, and 0 where that part has vanished.
  };
  struct Sample {
    double distance;
    double rest;  ///< The dot product of the gauge with the residuals there.
    std::vector<double> crossings;
  };
  /// Two distances, of which only the second is off the plateau.
  struct Edge {
    double before;
    Sample after;
  };

  VectorXd residuals_at(const VectorXd& point) {
    std::vector<double>& values = data_.values;
    for (Eigen::Index k = 0; k < size_; ++k) values[unknowns_[k].slot] = point[k];
    live_.evaluate(values.data());
    VectorXd residuals(size_);
    for (Eigen::Index k = 0; k < size_; ++k) residuals[k] = values[equalities_[k].left] - values[equalities_[k].right];
    return residuals;
  }

  [[nodiscard]] VectorXd moved(const VectorXd& direction, double distance) const {
    return point_ + distance * direction.cwiseProduct(scales_);
  }

  VectorXd residuals_along(const VectorXd& direction, double distance) {
    return residuals_at(moved(direction, distance)).cwiseProduct(weights_);
  }

  /// False if the residuals are not finite.
  bool linearize() {
    residuals_ = residuals_at(point_);
    if (!residuals_.allFinite()) return false;
    held_.differentiate(data_.values.data(), data_.partials.data());
    jacobian_.assemble(data_.partials.data());
    for (Eigen::Index k = 0; k < size_; ++k) scales_[k] = std::max(std::abs(point_[k]), unknowns_[k].nominal);
    const auto& [pattern, entries] = jacobian_.matrix();
    MatrixXd slopes = MatrixXd::Zero(size_, size_);
    for (graph::Index row = 0; row < pattern.size(); ++row) {
      for (graph::Index edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
        slopes(row, pattern.columns[edge]) = entries[edge] * scales_[pattern.columns[edge]];
      }
      const double measure = std::max(slopes.row(row).cwiseAbs().maxCoeff(), std::abs(residuals_[row]));
      weights_[row] = std::isnormal(measure) ? 1 / measure : 1;
      slopes.row(row) *= weights_[row];
      residuals_[row] *= weights_[row];
    }
    factor(slopes);
    return true;
  }

  void factor(const MatrixXd& slopes) {
    const Eigen::ColPivHouseholderQR<MatrixXd> factors(slopes);
    Eigen::Index rank = 0;
    while (rank < size_ && std::abs(factors.matrixQR()(rank, rank)) > least_slope) ++rank;
    const Eigen::Index flats = size_ - rank;
    range_ = MatrixXd(factors.householderQ()).leftCols(rank);
    // The last column becomes Newton's step, and the others the flat directions.
    MatrixXd directions = MatrixXd::Zero(size_, flats + 1);
    directions.topLeftCorner(rank, flats) = -factors.matrixQR().topRightCorner(rank, flats);
    directions.col(flats).head(rank) = -range_.transpose() * residuals_;
    factors.matrixQR().topLeftCorner(rank, rank).triangularView<Eigen::Upper>().solveInPlace(directions.topRows(rank));
    directions.bottomLeftCorner(flats, flats).setIdentity();
    directions = factors.colsPermutation() * directions;
    step_ = directions.col(flats);
    flats_ = directions.leftCols(flats);
  }

  /// Takes the longest part of Newton's step that gains at least half of what the Jacobian predicts. That ends a little
  /// past a corner, so that the next step has the slope beyond it.
  bool follow_slopes() {
    const VectorXd reach = range_.transpose() * residuals_;
    if (reach.norm() <= least_reach * residuals_.norm()) return false;
    const auto holds = [&](double fraction) {
      const VectorXd found = range_.transpose() * residuals_along(step_, fraction);
      return (found - (1 - fraction) * reach).norm() <= fraction / 2 * reach.norm();
    };
    double fraction = 1;
    while (!holds(fraction)) {
      fraction /= 2;
      if (fraction * step_.norm() < least_reach) return false;
    }
    if (fraction < 1) fraction = bisect({fraction, 2 * fraction}, most_halvings, holds).inside;
    point_ = moved(step_, fraction);
    return true;
  }

  bool leave_plateaus() {
    const auto search_along = [&](const VectorXd& direction) {
      return search(residuals_ - range_ * (range_.transpose() * residuals_), direction);
    };
    const auto search_jointly = [&] { return flats_.cols() > 1 && search_along(flats_.rowwise().sum()); };
    // Parts in parallel should share the first move, or one of them goes far to make up for the others.
    if (searches_ == 0 && search_jointly()) return true;
    bool has_moved = false;
    for (Eigen::Index k = 0; k < flats_.cols(); ++k) has_moved |= search_along(flats_.col(k));
    // A product of two limiters changes only if both do.
    return has_moved || search_jointly();
  }

  Sample sample(const Line& line, double distance) {
    Sample result{distance, line.gauge.dot(residuals_along(line.direction, distance))};
    for (const Slot slot : crossings_.slots()) result.crossings.push_back(data_.values[slot]);
    return result;
  }

  std::optional<Edge> first_edge(const Line& line, const Sample& near, const Sample& far, int halvings) {
    if (halvings > 0 && !std::ranges::equal(near.crossings, far.crossings, same_result)) {
      const Sample middle = sample(line, (near.distance + far.distance) / 2);
      if (auto edge = first_edge(line, near, middle, halvings - 1)) return edge;
      return first_edge(line, middle, far, halvings - 1);
    }
    return far.rest < 1 - least_drop ? std::optional(Edge{near.distance, far}) : std::nullopt;
  }

  /// Moves to where that part of the residuals is smaller. Looks both ways, the nearest places first.
  bool search(const VectorXd& part, const VectorXd& direction) {
    if (part.norm() <= solved_residual || direction.norm() == 0) return false;
    ++searches_;
    const Line line{direction.normalized(), part / part.squaredNorm()};
    std::array<Sample, 2> last{sample(line, 0), sample(line, 0)};
    for (int power = nearest_power; power <= furthest_power; ++power) {
      for (std::size_t side = 0; side < last.size(); ++side) {
        Sample next = sample(line, std::ldexp(side == 0 ? 1 : -1, power));
        if (const std::optional<Edge> edge = first_edge(line, last[side], next, most_halvings)) {
          descend(line, *edge);
          return true;
        }
        last[side] = std::move(next);
      }
    }
    return false;
  }

  /// Stops where that part of the residuals vanishes, or else halfway down the slope, since its foot may be another
  /// plateau.
  void descend(const Line& line, const Edge& edge) {
    Sample foot = edge.after;
    while (foot.rest > 0 && std::abs(foot.distance) < std::ldexp(1, furthest_power)) {
      Sample further = sample(line, 2 * foot.distance);
      if (!(further.rest < foot.rest)) break;
      foot = std::move(further);
    }
    const double level = foot.rest > 0 ? (1 + foot.rest) / 2 : 0;
    const auto is_above = [&](double distance) { return !(sample(line, distance).rest <= level); };
    point_ = moved(line.direction, bisect({edge.before, foot.distance}, furthest_power, is_above).outside);
    residuals_ = residuals_at(point_).cwiseProduct(weights_);
  }

  RunData& data_;
  std::span<const Newton::Unknown> unknowns_;
  std::span<const Equality> equalities_;
  Eigen::Index size_;
  Schedule live_;
  Schedule held_;
  CrossingResults crossings_;
  Jacobian jacobian_;
  VectorXd point_, scales_, weights_, residuals_, step_;
  MatrixXd range_;  ///< An orthonormal basis of the changes in the residuals that steps can make.
  MatrixXd flats_;  ///< The directions in which nothing changes.
  int searches_ = 0;
};

}  // namespace

bool cross_plateaus(const Newton& newton, RunData& data) {
  return newton.unknowns().size() <= largest_system && PlateauSearch(newton, data).run();
}

}  // namespace couplet::runtime
