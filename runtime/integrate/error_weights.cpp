#include "runtime/integrate/error_weights.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/linear/vectorized.h"

namespace couplet::runtime {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// No value is asked to be more accurate than this fraction of the terms that it is made of.
constexpr double above_rounding = 2e-13;
/// A variable that is stated to start far below its nominal is taken to have a nominal of this many times its size.
constexpr double headroom = 100;
constexpr std::uint32_t shortest_interval = 16;

std::vector<Slot> slots_to_sweep(const Model& model) {
  std::vector<Slot> slots = model.assigned_variables();
  for (const Equality& constraint : model.constraints) slots.push_back(constraint.left);
  return slots;
}

double squared(double value) { return value * value; }

COUPLET_VECTORIZED void reciprocal_tolerances(std::span<const double> caps, const double* nominals,
                                              const double* unknowns, Tolerance usual, Tolerance tightest,
                                              double* weights) {
#pragma omp simd
  for (std::size_t k = 0; k < caps.size(); ++k) {
    const double size = std::abs(unknowns[k]);
    const double cap = caps[k];
    const double own = usual.relative * size + usual.absolute * nominals[k];
    const double least = tightest.relative * size + tightest.absolute * nominals[k];
    const double capped = cap < own ? cap : own;
    weights[k] = 1 / (least < capped ? capped : least);
  }
}

}  // namespace

ErrorWeights::ErrorWeights(const Model& model, RunData& data, Dynamics& dynamics, Tolerance tolerance)
    : model_(model),
      data_(data),
      dynamics_(dynamics),
      tolerance_(tolerance),
      tightest_relative_(std::min(tolerance.relative, std::max(1e-6 * tolerance.relative, above_rounding))),
      tightest_absolute_(1e-18 * tolerance.absolute),
      nominals_(model.nominals),
      visible_(model.schedule(slots_to_sweep(model))),
      rounding_(model.first_invariant()),
      caps_(model.unknown_count, infinity) {
  scale_small_starts();
}

// Only a stated value counts: one that was solved for may be noise. So is a stated `cos(pi / 2)`.
void ErrorWeights::scale_small_starts() {
  for (const Equality& condition : model_.initial_conditions) {
    const auto [variable, value] = std::minmax(condition.left, condition.right);
    if (variable >= model_.first_invariant() || value < model_.first_invariant()) continue;
    const double size = std::abs(data_.values[value]);
    if (size <= 1e-15 * nominals_[variable] || headroom * size >= nominals_[variable]) continue;
    nominals_[variable] = headroom * size;
    small_starts_.push_back(variable);
  }
}

inline double ErrorWeights::own_tolerance(Slot slot) const {
  if (nominals_[slot] == 0) return infinity;
  return tolerance_.relative * std::abs(data_.values[slot]) + tolerance_.absolute * nominals_[slot];
}

void ErrorWeights::estimate_rounding() {
  const Program& program = model_.program;
  for (Slot slot = 0; slot < model_.first_target(); ++slot) {
    rounding_[slot] = above_rounding * std::abs(data_.values[slot]);
  }
  // The time is exact where the equations are evaluated.
  rounding_[model_.time_slot()] = 0;
  for (const Row row : visible_.rows()) {
    const Slot target = model_.first_target() + row;
    double rounding = above_rounding * std::abs(data_.values[target]);
    const double* partial = &data_.partials[program.row_starts[row]];
    for (const Slot input : program.inputs(row)) {
      const double passed = std::abs(*++partial) * rounding_[input];
      if (passed > rounding && passed < infinity) rounding = passed;
    }
    rounding_[target] = rounding;
  }
}

void ErrorWeights::tighten_through_rows() {
  const Program& program = model_.program;
  allowed_.assign(model_.first_invariant(), infinity);
  for (std::size_t k = visible_.rows().size(); k-- > 0;) {
    const Row row = visible_.rows()[k];
    const Slot target = model_.first_target() + row;
    const double allowed = std::max(std::min(allowed_[target], own_tolerance(target)), rounding_[target]);
    const double* partial = &data_.partials[program.row_starts[row]];
    for (const Slot input : program.inputs(row)) {
      const double slope = std::abs(*++partial);
      if (slope < infinity && allowed < slope * allowed_[input]) allowed_[input] = allowed / slope;
    }
  }
}

// One adjoint solve gives the gradient of a sum of the implicit unknowns, each in units of its allowed error. The
// signs are scattered, and two patterns are taken, so that effects are unlikely to cancel.
void ErrorWeights::tighten_through_constraints() {
  Newton& newton = dynamics_.implicit_part();
  if (newton.unknowns().empty() || !newton.factor()) return;
  const Program& program = model_.program;
  const std::vector<Row>& rows = dynamics_.residuals().schedule().rows();
  std::vector<double> weights(newton.unknowns().size());
  std::vector<double> caps(model_.unknown_count, infinity);
  for (const double scatter : {0.6180339887, 0.4142135624}) {
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const Slot slot = newton.unknowns()[k].slot;
      const double turns = scatter * static_cast<double>(k * k + k);
      const double phase = turns - static_cast<double>(static_cast<std::int64_t>(turns));
      weights[k] = (phase < 0.5 ? 0.5 + phase : -phase) / std::min(allowed_[slot], own_tolerance(slot));
    }
    newton.solve_transposed(weights.data());
    adjoints_.assign(data_.values.size(), 0);
    for (std::size_t k = 0; k < weights.size(); ++k) {
      const Slot residual = model_.constraints[k].left;
      const double most = model_.is_target(residual) ? 1 / rounding_[residual] : infinity;
      adjoints_[residual] += std::clamp(weights[k], -most, most);
    }
    for (std::size_t k = rows.size(); k-- > 0;) {
      const double adjoint = adjoints_[model_.first_target() + rows[k]];
      if (adjoint == 0) continue;
      const double* partial = &data_.partials[program.row_starts[rows[k]]];
      for (const Slot input : program.inputs(rows[k])) {
        if (std::isfinite(*++partial)) adjoints_[input] += adjoint * *partial;
      }
    }
    for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
      if (dynamics_.is_state(slot)) caps[slot] = std::min(caps[slot], 1 / std::abs(adjoints_[slot]));
    }
  }
  for (Slot slot = 0; slot < model_.unknown_count; ++slot) allowed_[slot] = std::min(allowed_[slot], caps[slot]);
}

void ErrorWeights::measure() {
  visible_.evaluate(data_.values.data());
  visible_.differentiate(data_.values.data(), data_.partials.data());
  for (const Slot slot : small_starts_) {
    nominals_[slot] = std::clamp(headroom * std::abs(data_.values[slot]), nominals_[slot], model_.nominals[slot]);
  }
  estimate_rounding();
  tighten_through_rows();
}

// The worst case has the errors of neighbours in a fine grid point in opposite ways, though they are nearly equal.
double ErrorWeights::overestimate(std::span<const double> errors) {
  const Program& program = model_.program;
  std::vector<double>& moved = adjoints_;
  moved.assign(model_.first_invariant(), 0);
  double assumed = 0;
  double found = 0;
  double count = model_.unknown_count;
  for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
    if (!dynamics_.is_state(slot)) continue;
    moved[slot] = errors[slot];
    assumed += squared(errors[slot] / std::min(allowed_[slot], own_tolerance(slot)));
    found += squared(errors[slot] / own_tolerance(slot));
  }
  for (const Row row : visible_.rows()) {
    const Slot target = model_.first_target() + row;
    const double* partial = &data_.partials[program.row_starts[row]];
    double sum = 0;
    for (const Slot input : program.inputs(row)) sum += *++partial * moved[input];
    if (!std::isfinite(sum)) continue;
    moved[target] = sum;
    found += squared(sum / std::max(own_tolerance(target), rounding_[target]));
    count += nominals_[target] > 0 ? 1 : 0;
  }
  const double ratio = std::sqrt(assumed / model_.unknown_count / (found / count));
  return std::isfinite(ratio) ? ratio : 1;
}

void ErrorWeights::refresh() {
  measure();
  tighten_through_constraints();
  std::copy_n(allowed_.begin(), caps_.size(), caps_.begin());
  slack_ = 1;
  interval_ = shortest_interval;
}

std::uint32_t ErrorWeights::refresh_gradually(std::span<const double> errors) {
  measure();
  // A small model takes the worst case and looks often, since it can afford to.
  const bool is_large = visible_.rows().size() >= 2000;
  const double earlier_slack = slack_;
  slack_ = is_large && !errors.empty() ? std::clamp(overestimate(errors), 1.0, 1e4) : 1;
  for (Slot unknown = 0; unknown < model_.unknown_count; ++unknown) allowed_[unknown] *= slack_;
  tighten_through_constraints();
  bool steady = slack_ < 3 * earlier_slack && earlier_slack < 3 * slack_;
  std::uint32_t lagging = 0;
  for (Slot unknown = 0; unknown < model_.unknown_count; ++unknown) {
    const double least = 0.1 * std::min(own_tolerance(unknown), caps_[unknown]);
    lagging += allowed_[unknown] < least ? 1 : 0;
    caps_[unknown] = std::max(allowed_[unknown], least);
  }
  steady = steady && 16 * lagging < model_.unknown_count;
  interval_ = is_large && steady ? std::min(2 * interval_, 4 * shortest_interval) : shortest_interval;
  return interval_;
}

bool ErrorWeights::relax() {
  if (!small_starts_.empty()) {
    small_starts_.clear();
    nominals_ = model_.nominals;
    return true;
  }
  if (tightest_relative_ >= tolerance_.relative && tightest_absolute_ >= tolerance_.absolute) return false;
  tightest_relative_ = std::min(tolerance_.relative, 100 * tightest_relative_);
  const double smallest = *std::ranges::min_element(caps_);
  tightest_absolute_ = std::min(tolerance_.absolute, 100 * std::max(tightest_absolute_, smallest));
  return true;
}

void ErrorWeights::compute(const double* unknowns, double* weights) const {
  reciprocal_tolerances(caps_, nominals_.data(), unknowns, tolerance_, {tightest_relative_, tightest_absolute_},
                        weights);
  const double looseness = std::clamp(1e-3 / tolerance_.relative, 1.0, 1e4);
  for (Slot k = model_.state_count; k < model_.state_count + model_.algebraic_count; ++k) weights[k] /= looseness;
}

}  // namespace couplet::runtime
