#include "runtime/tangents/tangent_stepper.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/tangents/adams_formula.h"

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

/// Adams's formula comes nearer to its estimate than the other method does, so it gets this share of the tolerance.
constexpr double adams_share = 0.3;
constexpr double most_adams_growth = 2;
constexpr int longest_adams_pause = 16;
/// A node that is closer to the last than this share of the step would magnify noise, and is passed over.
constexpr double least_node_distance = 0.4;
constexpr std::size_t longest_history = 12;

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
  history_.clear();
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
  history_.clear();
}

void TangentStepper::move_to(double offset) {
  interpolate_(offset);
  // Interpolated rates and algebraic unknowns satisfy the equations only roughly.
  if (Newton& newton = tangents_.dynamics.implicit_part(); !newton.unknowns().empty()) newton.refine();
}

void TangentStepper::solve_stage(double offset, double length, std::span<const Term> known, double own_weight,
                                 Slopes& result) {
  move_to(offset);
  const Residuals& residuals = tangents_.dynamics.residuals();
  tangents_.linearize(residuals.schedule());
  result = start_;
  for (const auto [weight, slopes] : known) {
    const double factor = length * weight;
    for (std::size_t k = 0; k < result.size(); ++k) result[k] += factor * slopes[k];
  }
  for (std::size_t k = 0; k < states_.size(); ++k) {
    std::copy_n(&result[k * width_], width_, tangents_[states_[k].value].begin());
    std::ranges::fill(tangents_[model_.rate_slot(states_[k].value)], 0);
  }
  const double rate_factor = 1 / (own_weight * length);
  if (!tangents_.correct(residuals.schedule(), *jacobian_, residuals.equalities(), columns_, rate_factor)) {
    throw tangents_.refusal(Refusal::Kind::singular);
  }
  for (std::size_t k = 0; k < states_.size(); ++k) {
    std::ranges::transform(tangents_.corrections(states_[k].value), &result[k * width_],
                           [&](double correction) { return rate_factor * correction; });
  }
}

double TangentStepper::error_ratio(double length, std::span<const Term> terms) {
  double ratio = 0;
  for (std::size_t k = 0; k < states_.size(); ++k) {
    const Slot state = states_[k].value;
    const double nominal = model_.nominal_or_one(state);
    const double size = std::max({value_peaks_[state], std::abs(data_.values[state]), least_state_size * nominal});
    for (std::size_t direction = 0; direction < sizes_.size(); ++direction) {
      double error = 0;
      for (const auto [weight, slopes] : terms) error += weight * slopes[k * width_ + direction];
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

bool TangentStepper::try_adams(double from, double length) {
  if (adams_pause_ > 0) {
    --adams_pause_;
    return false;
  }
  std::array<double, AdamsFormula::most_nodes - 2> earlier{};
  std::array<Term, AdamsFormula::most_nodes> terms{{{}, {0, history_.front().slopes.data()}}};
  std::size_t count = 0;
  for (const Node& node : history_) {
    const double place = (node.time - history_.front().time) / length;
    if (count == earlier.size() || place > (count > 0 ? earlier[count - 1] : 0) - least_node_distance) continue;
    terms[2 + count].slopes = node.slopes.data();
    earlier[count++] = place;
  }
  const AdamsFormula formula{std::span(earlier).first(count)};
  if (formula.count < AdamsFormula::fewest_nodes) return false;
  for (std::size_t k = 0; k < formula.count; ++k) terms[k].weight = formula.weights[k];
  solve_stage(from + length, length, std::span(terms).subspan(1, formula.count - 1), formula.weights[0],
              stages_.back());
  terms[0].slopes = stages_.back().data();
  for (std::size_t k = 0; k < formula.count; ++k) terms[k].weight = formula.error_weights[k] / adams_share;
  const double ratio = error_ratio(length, std::span(terms).first(formula.count));
  if (ratio > 1) {
    adams_pause_ = next_adams_pause_ - 1;
    next_adams_pause_ = std::min(2 * next_adams_pause_, longest_adams_pause);
    return false;
  }
  next_adams_pause_ = 1;
  const double factor = step_safety * std::pow(ratio, -1 / static_cast<double>(formula.count));
  step_ = std::max(step_, length * std::min(factor, most_adams_growth));
  return true;
}

bool TangentStepper::try_stages(double from, double length) {
  std::array<Term, stage_count> terms{{{0, history_.front().slopes.data()}}};
  for (std::size_t stage = 1; stage < stage_count; ++stage) {
    for (std::size_t k = 0; k < stage; ++k) terms[k].weight = tableau[stage][k];
    solve_stage(from + nodes[stage] * length, length, std::span(terms).first(stage), diagonal, stages_[stage]);
    terms[stage].slopes = stages_[stage].data();
  }
  for (std::size_t k = 0; k < stage_count; ++k) terms[k].weight = tableau.back()[k] - embedded[k];
  const double ratio = error_ratio(length, terms);
  const double factor = std::max(step_safety / std::sqrt(std::sqrt(ratio)), most_shrinking);
  // A step that the run has cut short says nothing against a longer one.
  step_ = factor > most_growth ? std::max(step_, most_growth * length) : factor * length;
  return ratio <= 1;
}

void TangentStepper::begin_history(double offset) {
  move_to(offset);
  tangents_.linearize();
  tangents_.complete();
  Slopes& slopes = history_.emplace_back(Node{0, Slopes(start_.size())}).slopes;
  for (std::size_t k = 0; k < states_.size(); ++k) std::ranges::copy(tangents_[states_[k].rate], &slopes[k * width_]);
  accept();
}

void TangentStepper::add_to_history(double length) {
  const double time = history_.front().time + length;
  if (history_.size() < longest_history) history_.emplace_back();
  std::ranges::rotate(history_, history_.end() - 1);
  history_.front().time = time;
  std::swap(history_.front().slopes, stages_.back());
}

void TangentStepper::advance(double offset) {
  double from = reached_ - data_.origin;
  const double shortest = instants_of_shortest_step * instant(offset, offset - from);
  if (offset - from <= shortest) return;
  follow_choice_of_states();
  if (history_.empty()) begin_history(from);
  for (std::size_t steps = 0; from < offset; ++steps) {
    if (steps == most_tangent_steps) throw tangents_.refusal(Refusal::Kind::too_many_steps);
    const double pieces = std::ceil((offset - from) / std::max(step_, shortest));
    const double length = (offset - from) / std::max(pieces, 1.0);
    if (!try_adams(from, length) && !try_stages(from, length) && length > shortest) continue;
    accept();
    add_to_history(length);
    from = pieces > 1 ? from + length : offset;
  }
  reached_ = data_.origin + offset;
}

}  // namespace couplet::runtime
