#include "runtime/tangents/tangent_stepper.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace couplet::runtime {
namespace {

using TableauRow = std::array<double, 6>;

constexpr double diagonal = 1.0 / 4;
constexpr TableauRow nodes{0, 1.0 / 2, 83.0 / 250, 31.0 / 50, 17.0 / 20, 1};
constexpr std::array<TableauRow, 6> tableau{{
    {},
    {1.0 / 4, diagonal},
    {8611.0 / 62500, -1743.0 / 31250, diagonal},
    {5012029.0 / 34652500, -654441.0 / 2922500, 174375.0 / 388108, diagonal},
    {15267082809.0 / 155376265600, -71443401.0 / 120774400, 730878875.0 / 902184768, 2285395.0 / 8070912, diagonal},
    {82889.0 / 524892, 0, 15625.0 / 83664, 69875.0 / 102672, -2260.0 / 8211, diagonal},
}};
constexpr TableauRow embedded{4586570599.0 / 29645900160, 0,
                              178811875.0 / 945068544,    814220225.0 / 1159782912,
                              -3700637.0 / 11593932,      61727.0 / 225920};

// The usual control of the step, for an error estimate that goes with its fourth power.
constexpr double step_safety = 0.9;
constexpr double most_shrinking = 0.1;
constexpr double most_growth = 10;
/// The trapezoidal rule errs by all of its estimate, and the other method by far less. So it gets this share of the
/// tolerance.
constexpr double trapezoid_share = 0.1;
/// While it is not tried, the step that it is trusted with grows by this factor, so that it is tried again in time.
constexpr double trapezoid_recovery = 1.2;

/// A sensitivity is resolved down to this share of its state's size over its parameter's. One that is truly 0 would
/// otherwise be measured against its own noise.
constexpr double least_share_of_state = 1e-3;
/// The size of a state that has hardly moved, in nominal values.
constexpr double least_state_size = 1e-6;
/// The rounding that one state's change may leave in any other's.
constexpr double rounding_of_changes = 64 * epsilon;
/// Within one step of the run. That many take seconds.
constexpr std::size_t most_tangent_steps = 2'000'000;

}  // namespace

TangentStepper::TangentStepper(Tangents& tangents, std::function<void(double)> interpolate, double tolerance,
                               std::span<const double> sizes)
    : tangents_(tangents),
      interpolate_(std::move(interpolate)),
      tolerance_(tolerance),
      sizes_(sizes),
      value_peaks_(model_.unknown_count),
      change_peaks_(model_.unknown_count * width_),
      largest_changes_(width_) {}

void TangentStepper::restart() {
  reached_ = data_.now();
  has_slopes_ = false;
}

void TangentStepper::follow_choice_of_states() {
  Dynamics& dynamics = tangents_.dynamics;
  const auto is_chosen = [&](State state) { return dynamics.is_state(state.value); };
  if (jacobian_ && (model_.groups.empty() || std::ranges::all_of(states_, is_chosen))) return;
  states_ = states_of(model_, dynamics);
  columns_.clear();
  for (Slot slot = 0; slot < model_.unknown_count; ++slot) {
    columns_.push_back({slot, dynamics.is_state(slot) ? model_.rate_slot(slot) : no_slot});
  }
  const Residuals& residuals = dynamics.residuals();
  jacobian_.emplace(model_.program, residuals.schedule(), data_.values.size(), columns_, residuals.equalities());
  start_.resize(states_.size() * width_);
  for (std::vector<double>& slopes : slopes_) slopes.resize(start_.size());
  has_slopes_ = false;
}

void TangentStepper::move_to(double offset) {
  interpolate_(offset);
  // Interpolated rates and algebraic unknowns satisfy the equations only roughly.
  if (Newton& newton = tangents_.dynamics.implicit_part(); !newton.unknowns().empty()) newton.refine();
}

void TangentStepper::solve_stage(std::size_t stage, double offset, double length, const Coefficients& coefficients) {
  move_to(offset);
  const Residuals& residuals = tangents_.dynamics.residuals();
  tangents_.linearize(residuals.schedule());
  for (std::size_t k = 0; k < states_.size(); ++k) {
    double* const changes = tangents_[states_[k].value].data();
    std::copy_n(&start_[k * width_], width_, changes);
    for (std::size_t earlier = 0; earlier < stage; ++earlier) {
      if (coefficients[earlier] == 0) continue;
      const double factor = length * coefficients[earlier];
      const double* const slopes = &slopes_[earlier][k * width_];
      for (std::size_t direction = 0; direction < width_; ++direction) changes[direction] += factor * slopes[direction];
    }
    std::ranges::fill(tangents_[model_.rate_slot(states_[k].value)], 0);
  }
  const double rate_factor = 1 / (coefficients[stage] * length);
  if (!tangents_.correct(residuals.schedule(), *jacobian_, residuals.equalities(), columns_, rate_factor)) {
    throw tangents_.refusal(Refusal::Kind::singular);
  }
  for (std::size_t k = 0; k < states_.size(); ++k) {
    std::ranges::transform(tangents_.corrections(states_[k].value), &slopes_[stage][k * width_],
                           [&](double correction) { return rate_factor * correction; });
  }
}

double TangentStepper::error_ratio(double length, const Coefficients& weights) {
  double ratio = 0;
  for (std::size_t k = 0; k < states_.size(); ++k) {
    const Slot state = states_[k].value;
    const double nominal = model_.nominal_or_one(state);
    const double size = std::max({value_peaks_[state], std::abs(data_.values[state]), least_state_size * nominal});
    for (std::size_t direction = 0; direction < sizes_.size(); ++direction) {
      double error = 0;
      for (std::size_t stage = 0; stage < stage_count; ++stage) {
        error += weights[stage] * slopes_[stage][k * width_ + direction];
      }
      const double change = std::abs(tangents_[state][direction]);
      if (!std::isfinite(change)) throw tangents_.refusal(Refusal::Kind::not_finite, direction);
      const double plain = size / sizes_[direction];
      const double allowed =
          tolerance_ * std::max({change_peaks_[state * width_ + direction], change, least_share_of_state * plain}) +
          rounding_of_changes * (plain + nominal * largest_changes_[direction]);
      ratio = std::max(ratio, std::abs(length * error) / allowed);
    }
  }
  return ratio;
}

void TangentStepper::accept() {
  for (std::size_t k = 0; k < states_.size(); ++k) {
    const Slot state = states_[k].value;
    value_peaks_[state] = std::max(value_peaks_[state], std::abs(data_.values[state]));
    for (std::size_t direction = 0; direction < width_; ++direction) {
      const double change = start_[k * width_ + direction] = tangents_[state][direction];
      double& peak = change_peaks_[state * width_ + direction];
      if (std::abs(change) <= peak) continue;
      peak = std::abs(change);
      largest_changes_[direction] = std::max(largest_changes_[direction], peak / model_.nominal_or_one(state));
    }
  }
}

bool TangentStepper::try_trapezoid(double from, double length) {
  if (last_step_ == 0 || length > trapezoid_step_) {
    trapezoid_step_ *= trapezoid_recovery;
    return false;
  }
  solve_stage(stage_count - 1, from + length, length, {0.5, 0, 0, 0, 0, 0.5});
  // By the second difference of the slopes. A long step before this one must not dilute a corner in it.
  const double factor = length * length / (6 * trapezoid_share * (length + std::min(last_step_, length)));
  const double ratio =
      error_ratio(length, {-factor / length - factor / last_step_, factor / last_step_, 0, 0, 0, factor / length});
  trapezoid_step_ = length * step_safety / std::cbrt(ratio);
  return ratio <= 1;
}

bool TangentStepper::try_stages(double from, double length) {
  last_step_ = 0;
  for (std::size_t stage = 1; stage < stage_count; ++stage) {
    solve_stage(stage, from + nodes[stage] * length, length, tableau[stage]);
  }
  Coefficients weights{};
  std::ranges::transform(tableau.back(), embedded, weights.begin(), std::minus{});
  const double ratio = error_ratio(length, weights);
  const double factor = std::max(step_safety / std::sqrt(std::sqrt(ratio)), most_shrinking);
  // A step that the run has cut short says nothing against a longer one.
  step_ = factor > most_growth ? std::max(step_, most_growth * length) : factor * length;
  return ratio <= 1;
}

void TangentStepper::advance(double offset) {
  double from = reached_ - data_.origin;
  const double shortest = instants_of_shortest_step * instant(offset, offset - from);
  if (offset - from <= shortest) return;
  follow_choice_of_states();
  if (!std::exchange(has_slopes_, true)) {
    move_to(from);
    tangents_.linearize();
    tangents_.complete();
    for (std::size_t k = 0; k < states_.size(); ++k) {
      std::ranges::copy(tangents_[states_[k].rate], &slopes_[0][k * width_]);
    }
    accept();
    last_step_ = 0;
  }
  for (std::size_t steps = 0; from < offset; ++steps) {
    if (steps == most_tangent_steps) throw tangents_.refusal(Refusal::Kind::too_many_steps);
    const double pieces = std::ceil((offset - from) / std::max(step_, shortest));
    const double length = (offset - from) / std::max(pieces, 1.0);
    if (try_trapezoid(from, length)) {
      step_ = std::max(step_, std::min(trapezoid_step_, most_growth * length));
    } else if (!try_stages(from, length) && length > shortest) {
      continue;
    }
    accept();
    std::swap(slopes_[1], slopes_.front());
    std::swap(slopes_.front(), slopes_.back());
    last_step_ = length;
    from = pieces > 1 ? from + length : offset;
  }
  reached_ = data_.origin + offset;
}

}  // namespace couplet::runtime
