#include "runtime/integrate/collocation.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/core/rounding.h"
#include "runtime/dae/tangent.h"

namespace couplet::runtime {
namespace {

/// A round has a sweep for each node, and removes the error of a very stiff state.
constexpr std::size_t most_rounds = 3;
/// Sweeps end with a correction of this share of the tolerance.
constexpr double converged = 0.1;
/// The estimate of the noise is a typical value and no bound, so it gets this margin.
constexpr double noise_margin = 8;

/// Gauss's rule on 0 to 1, which is exact for the polynomial through up to eight rates.
constexpr std::array gauss_nodes{0.06943184420297371, 0.33000947820757187, 0.6699905217924281, 0.9305681557970263};
constexpr std::array gauss_weights{0.17392742256872692, 0.3260725774312731, 0.3260725774312731, 0.17392742256872692};

std::vector<Jacobian::Column> integrated_columns(const Integrand& on) {
  std::vector<Jacobian::Column> columns;
  columns.reserve(on.model.unknown_count);
  for (Slot slot = 0; slot < on.model.unknown_count; ++slot) {
    columns.push_back({slot, on.dynamics.is_state(slot) ? on.model.rate_slot(slot) : no_slot});
  }
  return columns;
}

}  // namespace

Collocation::Collocation(const Integrand& integrand)
    : on_(integrand),
      jacobian_(on_.model.program, on_.dynamics.residuals().schedule(), on_.data.values.size(), integrated_columns(on_),
                on_.dynamics.residuals().equalities()) {
  for (const State state : states_of(on_.model, on_.dynamics)) states_.push_back(state.value);
}

// The accelerations would magnify what Newton's tolerance leaves in the positions, so two more full steps follow.
std::optional<Snapshot> Collocation::solve_here() {
  constexpr int full_steps = 2;
  Newton& newton = on_.dynamics.implicit_part();
  ++on_.statistics.residual_evaluations;
  if (!newton.refine_alone() || !newton.factor()) return std::nullopt;
  std::vector<double> step(on_.model.constraints.size());
  for (int count = 0; count < full_steps; ++count) {
    std::ranges::transform(on_.model.constraints, step.begin(),
                           [&](Equality at) { return on_.data.values[at.left] - on_.data.values[at.right]; });
    newton.solve(step.data());
    for (std::size_t k = 0; k < step.size(); ++k) on_.data.values[newton.unknowns()[k].slot] -= step[k];
    on_.dynamics.residuals().schedule().evaluate(on_.data.values.data());
  }
  on_.dynamics.update_rates();
  const auto values = std::span(on_.data.values).first(on_.model.time_slot());
  if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) return std::nullopt;
  return Snapshot{on_.data.offset, {values.begin(), values.end()}};
}

void Collocation::move_to(const Snapshot& point) {
  std::ranges::copy(point.values, on_.data.values.begin());
  on_.data.set_time(on_.model, point.time);
}

/// For each node, by how much each state falls short of the integral of its rates.
std::vector<std::vector<double>> Collocation::defects(std::span<const Snapshot> points) const {
  const Snapshot& start = points.front();
  const std::span<const Snapshot> nodes = points.subspan(1);
  std::vector<std::vector<double>> result;
  for (const Snapshot& node : nodes) {
    std::vector<double>& defect = result.emplace_back(on_.model.unknown_count);
    for (const Slot state : states_) defect[state] = start.values[state] - node.values[state];
    const double length = node.time - start.time;
    for (std::size_t other = 0; other < nodes.size(); ++other) {
      double weight = 0;
      for (std::size_t k = 0; k < gauss_nodes.size(); ++k)
        weight += gauss_weights[k] * length * weight_of(nodes, other, start.time + gauss_nodes[k] * length);
      for (const Slot state : states_) defect[state] += weight * nodes[other].values[on_.model.rate_slot(state)];
    }
  }
  return result;
}

// One Newton step of the implicit Euler method, with the defect as an error in the rates.
std::optional<double> Collocation::correct(Snapshot& node, std::span<const double> defect, double step) {
  std::vector<double>& values = on_.data.values;
  std::vector<double> change(on_.model.unknown_count);
  move_to(node);
  for (const Slot state : states_) values[on_.model.rate_slot(state)] -= defect[state] / step;
  if (!on_.dynamics.residuals().compute(change.data()) || !factor(step)) return std::nullopt;
  jacobian_.solve(change.data());
  move_to(node);
  for (Slot slot = 0; slot < change.size(); ++slot) values[slot] -= change[slot];
  std::optional<Snapshot> solved = solve_here();
  if (!solved) return std::nullopt;
  node = std::move(*solved);
  return size_of(change);
}

double Collocation::size_of(std::span<const double> errors) const {
  double size = 0;
  for (const Slot state : states_) {
    if (errors[state] != 0) size = std::max(size, std::abs(errors[state]) / allowed_[state]);
  }
  return size;
}

/// By how much the polynomial through all other points misses the middle one.
double Collocation::error(std::span<const Snapshot> points) const {
  std::vector<Snapshot> others(points.begin(), points.end());
  const Snapshot& middle = points[points.size() / 2];
  others.erase(others.begin() + static_cast<std::ptrdiff_t>(points.size() / 2));
  std::vector<double> misses(on_.model.unknown_count);
  interpolate_snapshots(others, middle.time, states_, misses.data());
  for (const Slot state : states_) misses[state] -= middle.values[state];
  return size_of(misses);
}

bool Collocation::factor(double step) {
  ++on_.statistics.jacobian_evaluations;
  on_.dynamics.residuals().differentiate();
  jacobian_.assemble(on_.data.partials.data(), 1 / step);
  return jacobian_.factor();
}

/// Sets the allowed errors: the tolerance, plus what the rounding at a node would leave in the states over a step of
/// this length.
bool Collocation::set_allowed(const Snapshot& noisiest, double length, double leeway) {
  move_to(noisiest);
  Perturbation perturbation(on_.model, on_.data, on_.dynamics);
  const Schedule& schedule = on_.dynamics.residuals().schedule();
  perturbation.linearize(schedule);
  if (!factor(length)) return false;
  allowed_.resize(on_.model.unknown_count);
  on_.weights.compute(noisiest.values.data(), allowed_.data());
  for (double& allowed : allowed_) allowed = 1 / allowed;
  const std::vector<double> rounding = rounding_of_rows(on_.model.program, schedule, on_.data.values);
  std::vector<double> last_digits = noisiest.values;
  for (double& size : last_digits) size *= epsilon / 2;
  for (int pattern = 0; pattern < pattern_count; ++pattern) {
    std::vector<double> errors = perturbation.residual_errors(last_digits, rounding, pattern);
    jacobian_.solve(errors.data());
    for (const Slot state : states_) allowed_[state] += leeway * noise_margin * std::abs(errors[state]);
  }
  return true;
}

bool Collocation::converge(std::vector<Snapshot>& points, std::size_t noisiest, double leeway) {
  if (states_.empty()) return true;
  if (!set_allowed(points[noisiest], points.back().time - points.front().time, leeway)) return false;
  const std::size_t node_count = points.size() - 1;
  double largest = infinity;
  for (std::size_t sweep = 0; sweep < most_rounds * node_count && largest > converged; ++sweep) {
    const std::vector<std::vector<double>> misses = defects(points);
    largest = 0;
    for (std::size_t k = 0; k < node_count; ++k) {
      const double step = (points[k + 1].time - points[0].time) / static_cast<double>(1 + sweep % node_count);
      const std::optional<double> size = correct(points[k + 1], misses[k], step);
      if (!size) return false;
      largest = std::max(largest, *size);
    }
  }
  return largest <= 1 && error(points) <= 1;
}

}  // namespace couplet::runtime
