// The ways to a solution where damped Newton finds none from its start.

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {

// Newton's homotopy: the residuals of the start are faded out.
bool Newton::follow_homotopy() {
  if (!evaluate()) return false;
  const std::vector<double> first_residual = residual_;
  std::vector<double> reached;
  double progress = 0;
  double stride = 0.1;
  for (int attempt = 0; attempt < 300 && progress < 1 && stride > 1e-7; ++attempt) {
    read(reached);
    const double next = std::min(1.0, progress + stride);
    offset_ = first_residual;
    for (double& offset : offset_) offset *= 1 - next;
    factored_ = false;
    if (iterate(20)) {
      progress = next;
      stride *= 2;
    } else {
      write(reached);
      stride /= 4;
    }
  }
  offset_.clear();
  return progress == 1;
}

bool Newton::minimize() {
  constexpr std::size_t largest_dense_system = 400;
  if (jacobian_.matrix().pattern.size() > largest_dense_system || !evaluate()) return false;
  factored_ = false;
  const double goal = std::max(1e-13 * largest(residual_), noise_margin * largest(residual_noise()[0]));
  for (int iteration = 0; iteration < 100; ++iteration) {
    residuals_.differentiate();
    jacobian_.assemble(data_.partials.data());
    step_ = residual_;
    unique_ = jacobian_.solve_least_squares(step_.data());
    const double before = largest(residual_);
    const auto is_small = [&](double step, const Unknown& unknown) {
      return std::abs(step) <=
             tolerance_.relative * std::abs(data_.values[unknown.slot]) + tolerance_.absolute * unknown.nominal;
    };
    if (before <= goal && std::ranges::equal(step_, unknowns_, is_small)) return true;
    if (before < largest(best_residuals_)) best_residuals_ = residual_;
    read(point_);
    for (double fraction = 1;; fraction /= 2) {
      if (fraction < 1e-6) return false;
      move(fraction);
      if (evaluate() && largest(residual_) < before) break;
    }
  }
  return false;
}

void Newton::scatter(const std::vector<double>& centre, double distance) {
  // The offsets differ from unknown to unknown, and are the same in every run.
  for (std::size_t k = 0; k < centre.size(); ++k) {
    const double share = 0.5 + std::fmod(0.6180339887 * static_cast<double>(k + 1), 1.0);
    put(k, centre[k] + distance * share * std::max(std::abs(centre[k]), unknowns_[k].nominal));
  }
  factored_ = false;
}

// A double root is singular too, but draws a displaced point back.
bool Newton::is_isolated() {
  constexpr std::size_t largest_tested_system = 100;
  if (jacobian_.matrix().pattern.size() > largest_tested_system || !evaluate()) return true;
  residuals_.differentiate();
  jacobian_.assemble(data_.partials.data());
  step_ = residual_;
  if (jacobian_.solve_least_squares(step_.data())) return true;
  read(start_);
  scatter(start_, 0.01);
  const bool solved = minimize();
  read(step_);
  point_ = start_;
  ignores_converged_ = false;
  for (std::size_t k = 0; k < step_.size(); ++k) step_[k] -= start_[k];
  write(start_);
  evaluate();
  return !solved || length(step_) < 1e-4;
}

bool Newton::is_linear() {
  has_proved_linear_ = false;
  std::vector<double> centre;
  read(centre);
  std::array<std::vector<double>, 3> samples;
  bool finite = true;
  for (std::size_t k = 0; k < samples.size(); ++k) {
    scatter(centre, 3.7 * (static_cast<double>(k) - 0.9));
    finite &= evaluate();
    samples[k] = residual_;
  }
  write(centre);
  evaluate();
  const auto& [low, middle, high] = samples;
  for (std::size_t k = 0; k < low.size(); ++k) {
    if (std::abs(low[k] - 2 * middle[k] + high[k]) > 1e-12 * (std::abs(low[k]) + std::abs(high[k]))) return false;
  }
  return has_proved_linear_ = finite;
}

bool Newton::search() {
  unique_ = true;
  factored_ = false;
  if (refine() || follow_homotopy()) return true;
  // A start of 0 is often a point of symmetry or a pole, and far from where a temperature or a pressure makes sense.
  for (const double distance : {0.01, -0.01, 1.0, -1.0, 30.0, -30.0, 1e3, 1e6}) {
    scatter(start_, distance);
    if (iterate(200)) return true;
  }
  // A guess may also be so large that the equations overflow.
  if (largest(start_) > 0) {
    scatter(std::vector<double>(start_.size()), 0.01);
    if (iterate(200)) return true;
  }
  write(start_);
  if (minimize()) return true;
  write(start_);
  return false;
}

}  // namespace couplet::runtime
