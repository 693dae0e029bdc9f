#include "runtime/integrate/passage.h"

#include <algorithm>

namespace couplet::runtime {
namespace {

/// A bridge is first tried at this `nearness`, or this many steps before the point. Each failure halves the distance.
constexpr double first_nearness = 0.2;
constexpr double fewest_steps_ahead = 4;
/// Down to this nearness, ordinary steps go on if a stop or a time event comes well before the point.
constexpr double safe_nearness = 0.03;
/// Links whose lengths fit only to 12 digits act like this much more noise, and a shorter bridge does not help. The
/// first tries make no allowance for that.
constexpr double misfit_leeway = 1e3;
constexpr int strict_tries = 2;
/// With this relative error in a loop's determinant, rounding could choose the branch.
constexpr double most_uncertainty = 1e-5;

}  // namespace

Passage::Passage(const Integrand& integrand, StepGuard& guard)
    : on_(integrand), guard_(guard), is_needed_(LoopDeterminants::are_needed(on_.model)) {}

void Passage::look(Method& present) {
  if (!determinants_ || !determinants_->fits()) {
    bridge_.reset();
    determinants_.emplace(on_.model, on_.data, on_.dynamics);
    present.interpolate(present.time(), nullptr);
    const std::vector<double> values = determinants_->compute();
    predictor_.begin(on_.data.now(), values, determinants_->uncertainties());
  } else if (predictor_.is_due(on_.data.origin + present.time())) {
    present.interpolate(present.time(), nullptr);
    predictor_.observe(on_.data.now(), determinants_->compute());
  }
}

bool Passage::is_time_to_bridge(const Method& present, double limit) const {
  const std::optional<BranchPointPredictor::Forecast>& forecast = predictor_.forecast();
  const Time now = on_.data.origin + present.time();
  if (!forecast) return false;
  const double ahead = forecast->point.time - now;
  if (failure_.point - now > 0 && ahead > failure_.ahead / 2) return false;
  if (ahead <= 0 || (forecast->nearness > safe_nearness && limit - present.time() < ahead / 2)) return false;
  return forecast->nearness < first_nearness || ahead < fewest_steps_ahead * present.last_step();
}

/// Whether no narrow feature lies between the bridge's nodes.
bool Passage::is_clear() {
  if (!guard_.is_needed()) return true;
  const double end = bridge_->time() + bridge_->next_step();
  guard_.restart();
  const bool is_clear = guard_.clear_until(*bridge_, bridge_->time(), end, false) >= end;
  guard_.restart();
  on_.dynamics.implicit_part().suspend(false);
  return is_clear;
}

void Passage::require_determined(Method& present, std::size_t block) {
  const std::vector<Slot>& coordinates = determinants_->coordinates(block);
  present.interpolate(present.time(), nullptr);
  if (coordinates.empty() || determinants_->uncertainties()[block] <= most_uncertainty) return;
  throw RunFailure{diagnostic_about(RunDiagnostic::Kind::singular, on_.model, on_.data.values, coordinates)};
}

Method& Passage::method_after(Method& present, double limit) {
  if (!is_needed_ || is_bridge(present)) return present;
  on_.dynamics.implicit_part().suspend(false);
  look(present);
  const bool is_time = is_time_to_bridge(present, limit);
  on_.data.is_near_branch_point = is_time || predictor_.is_near();
  if (!is_time) return present;
  const BranchPoint point = predictor_.forecast()->point;
  if (!bridge_) bridge_.emplace(on_, *determinants_);
  present.interpolate(present.time(), nullptr);
  const Time now = on_.data.now();
  const int failures = failure_.point - now > 0 ? failure_.count : 0;
  if (!bridge_->span(point, failures < strict_tries ? 1 : misfit_leeway) || !is_clear()) {
    failure_ = {point.time, point.time - now, failures + 1};
    require_determined(present, point.block);
    return present;
  }
  predictor_.recede_from(bridge_->centre());
  if (bridge_->core_radius() < least_core_) {
    least_core_ = bridge_->core_radius();
    bridge_->move_to_edge();
    noisiest_point_ = on_.data.values;
  }
  return *bridge_;
}

double Passage::horizon() const { return is_needed_ ? predictor_.horizon(on_.data.origin) : infinity; }

Method* Passage::resume() {
  return on_.dynamics.implicit_part().is_suspended() && bridge_->span_from_core() ? &*bridge_ : nullptr;
}

}  // namespace couplet::runtime
