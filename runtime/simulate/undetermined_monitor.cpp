#include "runtime/simulate/undetermined_monitor.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/dae/perturbation.h"

namespace couplet::runtime {
namespace {

/// A change of this fraction of its terms is their rounding.
constexpr double cancelled = 1e-9;
/// A second solution is found a hundredth of a scale away. If it would move a state by this fraction of its scale over
/// the time so far, the choice between them can show in the result.
constexpr double noticeable = 1e-7;
/// The test takes an implicit step of this share of a long one. That lifts above the noise what only the derivative of
/// a constraint determines.
constexpr double probe_share = 1e-3;

}  // namespace

void UndeterminedMonitor::find_changes(const std::vector<double>& direction) {
  data_.evaluate(*schedule_);
  data_.differentiate(*schedule_);
  changes_.assign(data_.values.size(), 0);
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    if (!dynamics_.is_state(k)) changes_[k] = direction[k];
  }
  std::vector<double> terms(changes_.size());
  std::ranges::transform(changes_, terms.begin(), [](double change) { return std::abs(change); });
  propagate_changes(model_.program, *schedule_, data_.partials.data(), changes_.data());
  propagate_bounds(model_.program, *schedule_, data_.partials.data(), terms.data());
  for (Slot slot = 0; slot < terms.size(); ++slot) {
    if (std::abs(changes_[slot]) <= cancelled * terms[slot]) changes_[slot] = 0;
  }
}

bool UndeterminedMonitor::moves_a_state(std::span<const double> tangent, double step) const {
  for (Slot k = 0; k < model_.unknown_count; ++k) {
    const double scale = std::max({data_.ranges[k], std::abs(data_.values[k]), noticeable * model_.nominals[k]});
    if (dynamics_.is_state(k) && std::abs(tangent[k]) * std::max(data_.elapsed(), step) > noticeable * scale)
      return true;
  }
  return false;
}

void UndeterminedMonitor::flip(std::span<const Slot> results) {
  for (const Slot result : results) data_.values[result] = 1 - data_.values[result];
  data_.evaluate(*schedule_);
}

void UndeterminedMonitor::look(double step, double long_step) {
  if (!schedule_) schedule_ = Perturbation::schedule_for(model_, model_.assigned_variables());
  flipped_.clear();
  const bool is_singular = examine(step, long_step, true);
  // A diode that conducts no current might as well block, and the part behind it would then float.
  const std::vector<Slot> resting = crossings_.resting();
  if (resting.empty()) {
    if (!is_singular) forget();
    return;
  }
  data_.evaluate(*schedule_);
  const std::vector<double> point = data_.values;
  flip(resting);
  std::vector<Slot> flipped;
  for (Slot slot = 0; slot < point.size(); ++slot) {
    if ((point[slot] == 0 || point[slot] == 1) && data_.values[slot] == 1 - point[slot]) flipped.push_back(slot);
  }
  if (!is_singular && !examine(step, long_step, false)) forget();
  flipped_ = std::move(flipped);
  std::ranges::copy(point, data_.values.begin());
  dynamics_.implicit_part().refine();
}

/// Returns whether the Jacobian is singular.
bool UndeterminedMonitor::examine(double step, double long_step, bool may_refuse) {
  Newton& newton = dynamics_.implicit_part();
  newton.expect_singular();
  if (!newton.refine() || !newton.is_singular()) return false;
  // The test takes many iterations, so while the same unknowns are in question it is repeated ever more rarely.
  if (const std::vector<bool> loose = newton.loose_unknowns(); loose != std::exchange(loose_, loose)) {
    loose_since_ = data_.now();
    next_look_ = 0;
  }
  const double duration = data_.now() - loose_since_;
  if (duration < next_look_) return true;
  next_look_ = 2 * duration + step;
  changes_.clear();
  const std::optional<Newton::Continuum> continuum = dynamics_.short_steps().continuum(probe_share * long_step);
  if (!continuum) return true;
  const bool is_harmful = moves_a_state(continuum->tangent, long_step);
  if (is_harmful && !may_refuse) return true;
  find_changes(continuum->changes);
  std::vector<Slot> open;
  for (const Newton::Unknown& unknown : newton.unknowns()) {
    if (is_open(unknown.slot)) open.push_back(unknown.slot);
  }
  if (open.empty()) open.push_back(newton.unknowns()[std::ranges::find(loose_, true) - loose_.begin()].slot);
  if (is_harmful) throw RunFailure{diagnostic_about(RunDiagnostic::Kind::singular, model_, data_.values, open)};
  is_reported_.resize(model_.time_slot());
  if (std::ranges::all_of(open, [&](Slot slot) { return bool{is_reported_[slot]}; })) return true;
  for (const Slot slot : open) is_reported_[slot] = true;
  listener_.warning(diagnostic_about(RunDiagnostic::Kind::undetermined, model_, data_.values, open));
  return true;
}

}  // namespace couplet::runtime
