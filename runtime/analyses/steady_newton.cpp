#include "runtime/analyses/steady_newton.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/dae/tangent.h"
#include "runtime/spectrum/eigenvalues.h"

namespace couplet::runtime {
namespace {

/// A triple root gains a third in each iteration, and so takes 90 to reach the last digit.
constexpr int most_iterations = 200;

/// A step is damped until the next one differs from its prediction by at most this fraction of the distance gone
/// (Deuflhard's natural monotonicity test).
constexpr double most_surprise = 0.5;
/// The step grows from a short one, since a long one may pass that test by chance, a thousand turns of an angle away.
constexpr double first_fraction = 1.0 / 64;
constexpr double growth = 4;
/// After shrinking this often, to a billionth, what is left of the step is taken for noise or a jump.
constexpr int most_shrinkings = 15;
/// Enough to land on the narrow slope of a limiter with a gain of a billion.
constexpr int bisections = 32;

/// An unknown's *resolution* is how far rounding leaves it undetermined. A step of this many is accepted as the last if
/// no further one makes progress.
constexpr double stall_margin = 100;
/// A point that rounding leaves open by more than this part of its size is no answer.
constexpr double coarsest_resolution = 1e-3;
/// An unknown is tried at 0 once it is below this fraction of its largest size, and a step still takes `vanishing_step`
/// of it.
constexpr double vanishing_size = 1e-8;
constexpr double vanishing_step = 0.05;
/// If a step leaves less than this fraction of an unknown, the rest is rounding and becomes 0.
constexpr double cancelled_size = 64 * epsilon;

/// Secants go this far, relative to the unknowns, and count if they agree to the second fraction.
constexpr double secant_reach = 1e-4;
constexpr double secant_agreement = 0.01;
/// Each free direction costs three evaluations with their errors.
constexpr std::size_t most_secant_directions = 32;
/// The distance along a drift grows this many times: from `secant_reach` to 1e32 times the size of the unknowns.
constexpr int most_drift_growths = 60;

bool any_significant(const std::vector<Uncertain>& numbers) {
  return std::ranges::any_of(numbers, &Uncertain::is_significant);
}

class SteadyNewton {
 public:
  SteadyNewton(const Model& model, std::vector<double> point, const std::vector<double>& sizes, Tolerance tolerance,
               FactorCache& cache, const SteadyConditions& conditions, std::vector<Motion> motions)
      : model_(model),
        tolerance_(tolerance),
        equations_(model, std::move(point), tolerance, cache, conditions, std::move(motions)) {
    for (const Slot slot : unknowns_) largest_.push_back(sizes[slot]);
  }

  std::optional<Equilibrium> run() {
    if (!unknowns_.empty() && !(iterate() && is_determined())) return std::nullopt;
    Equilibrium result{{}, std::vector<double>(values_.size()), {}, {slow_slopes_.size(), hidden_poles()}};
    for (Slot slot = 0; slot < model_.first_target(); ++slot) result.has_memory.push_back(equations_.has_memory(slot));
    if (!slow_factors_.shuffles().empty()) result.free_state = free_state();
    finish();
    for (std::size_t k = 0; k < unknowns_.size(); ++k) {
      result.resolutions[unknowns_[k]] = std::max(resolutions_[k], std::abs(step_[k]));
    }
    if (!equations_.ticks_are_idle(result.resolutions)) return std::nullopt;
    result.values = equations_.point();
    return result;
  }

 private:
  enum class Progress : std::uint8_t { moved, converged, failed };

  bool iterate() {
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      if (!prepare_step()) return false;
      if (std::vector<Uncertain> drifts = lasting_drifts(); any_significant(drifts)) {
        if (follow(std::move(drifts)) == Progress::failed) return false;
        continue;
      }
      if (!is_within(1) && rests_at_zero()) return true;
      Progress progress = is_within(1) ? Progress::converged : take_damped_step();
      if (progress == Progress::converged) progress = settle_free_directions();
      if (progress != Progress::moved) return progress == Progress::converged;
    }
    return false;
  }

  [[nodiscard]] bool is_determined() const {
    const double noise = cancelled_size * stall_margin * std::ranges::max(scales_);
    for (std::size_t k = 0; k < unknowns_.size(); ++k) {
      if (resolutions_[k] > coarsest_resolution * scales_[k] + noise) return false;
    }
    return true;
  }

  /// What a change of the unknown is measured against.
  [[nodiscard]] double scale(std::size_t k) const { return scale_of(model_, values_, unknowns_[k]); }

  void set_step(const std::vector<Uncertain>& step) {
    for (std::size_t k = 0; k < unknowns_.size(); ++k) {
      step_[k] = static_cast<double>(step[k].value);
      resolutions_[k] = step[k].noise() + 2 * epsilon * std::abs(from_[k]);
    }
  }

  bool prepare_step() {
    residuals_ = equations_.linearize();
    if (residuals_.empty()) return false;
    for (std::size_t k = 0; k < unknowns_.size(); ++k) {
      from_[k] = values_[unknowns_[k]];
      scales_[k] = scale(k);
      largest_[k] = std::max(largest_[k], std::abs(from_[k]));
    }
    set_step(factors().solve(residuals_));
    const auto is_finite = [](double element) { return std::isfinite(element); };
    return std::ranges::all_of(step_, is_finite) && std::ranges::all_of(resolutions_, is_finite);
  }

  PencilFactors& factors() { return equations_.factors(); }

  /// Whether the step is at most that many resolutions, plus that part of the nominal values.
  [[nodiscard]] bool is_within(double margin, double absolute = 0) const {
    for (std::size_t k = 0; k < step_.size(); ++k) {
      if (!(std::abs(step_[k]) <= margin * resolutions_[k] + absolute * model_.nominals[unknowns_[k]])) return false;
    }
    return true;
  }

  void move(const std::vector<double>& step, double fraction) {
    for (std::size_t k = 0; k < from_.size(); ++k) {
      const double value = from_[k] - fraction * step[k];
      values_[unknowns_[k]] = std::abs(value) <= cancelled_size * std::abs(from_[k]) ? 0 : value;
    }
  }

  /// The largest change of an unknown, relative to its scale.
  [[nodiscard]] double reach(const std::vector<double>& step) const {
    double largest = 0;
    for (std::size_t k = 0; k < from_.size(); ++k) largest = std::max(largest, std::abs(step[k]) / scales_[k]);
    return largest;
  }

  /// Whether the residuals, after that part of the step, have fallen about as the Jacobian says. Rounding is left out,
  /// so that large unknowns that have converged do not hide small ones.
  bool is_predictable(double fraction) {
    move(step_, fraction);
    if (!equations_.residuals(trial_)) return false;
    const std::vector<double> next = factors().solve_values(trial_);
    long double surprise = 0;
    long double length = 0;
    for (std::size_t k = 0; k < step_.size(); ++k) {
      const auto square_past_noise = [&](long double change, double margin) {
        const long double excess = std::fdim(std::abs(change), margin * resolutions_[k]) / scales_[k];
        return excess * excess;
      };
      surprise += square_past_noise(next[k] - (1 - fraction) * step_[k], 1);
      length += square_past_noise(fraction * step_[k], 1);
    }
    return surprise <= most_surprise * most_surprise * length && (length > 0 || fraction == 1);
  }

  // The step ends just past where its prediction fails. If that is a corner, the next Jacobian is that of the far side.
  Progress take_damped_step() {
    double good = std::min(first_fraction, most_surprise / reach(step_));
    double bad = 0;
    while (good < 1 && is_below_resolution(good)) good = std::min(1.0, growth * good);
    for (int shrinkings = 0; !is_predictable(good); ++shrinkings) {
      bad = std::exchange(good, good / growth);
      if (shrinkings < most_shrinkings && !is_below_resolution(good)) continue;
      if (is_within(stall_margin, tolerance_.absolute)) return Progress::converged;
      move(step_, bad);
      return std::exchange(has_stalled_, true) ? Progress::failed : Progress::moved;
    }
    has_stalled_ = false;
    while (bad == 0 && good < 1) {
      const double longer = std::min(1.0, growth * good);
      (is_predictable(longer) ? good : bad) = longer;
    }
    const auto [inside, outside] =
        bisect({good, bad}, bad > 0 ? bisections : 0, [&](double fraction) { return is_predictable(fraction); });
    was_near_ = is_within(stall_margin) && !any_significant(factors().remainders(residuals_));
    move(step_, std::max(inside, outside));
    if (!equations_.residuals(trial_)) move(step_, inside);
    return Progress::moved;
  }

  [[nodiscard]] bool is_below_resolution(double fraction) const { return is_within(noise_margin / fraction); }

  // Relative to itself, an unknown never converges to a multiple root at 0, as a speed under quadratic drag.
  bool rests_at_zero() {
    std::vector<Slot> vanishing;
    for (std::size_t k = 0; k < step_.size(); ++k) {
      if (std::abs(step_[k]) <= resolutions_[k]) continue;
      if (std::abs(from_[k]) > vanishing_size * largest_[k] || !(step_[k] / from_[k] >= vanishing_step)) return false;
      vanishing.push_back(unknowns_[k]);
    }
    const std::vector<double> before = values_;
    for (const Slot slot : vanishing) values_[slot] = 0;
    if (prepare_step() && is_within(1) && !any_significant(factors().remainders(residuals_))) {
      if (settle_free_directions() == Progress::converged) return true;
    }
    std::ranges::copy(before, values_.begin());
    prepare_step();
    return false;
  }

  /// The direction in the Jacobian's null space that changes the conserved quantities by these amounts.
  std::vector<double> free_direction(const std::vector<Uncertain>& conserved) {
    std::vector<double> direction;
    for (const Uncertain& element : factors().solve(std::vector<Uncertain>(residuals_.size()), conserved)) {
      direction.push_back(static_cast<double>(element.value));
    }
    return direction;
  }

  /// The rates of the conserved quantities, that far from the point. Empty if the model has none there.
  std::vector<Uncertain> drifts_at(const std::vector<double>& direction, double distance) {
    move(direction, -distance);
    std::vector<Uncertain> residuals = equations_.uncertain_residuals();
    return residuals.empty() ? residuals : factors().remainders(std::move(residuals));
  }

  // The slopes of the drifts along the null space, by secants. A leak of 1e-7 beside a coupling of 1e9 is rounded out
  // of the Jacobian, but the residuals still show it. Secants that differ from each other belong to a curved continuum,
  // or to a multiple root, and count as 0.
  UncertainMatrix hidden_slopes(const std::vector<Uncertain>& drifts) {
    UncertainMatrix slopes(drifts.size());
    for (std::uint32_t column = 0; drifts.size() <= most_secant_directions && column < drifts.size(); ++column) {
      std::vector<Uncertain> unit(drifts.size());
      unit[column].value = 1;
      const std::vector<double> direction = free_direction(unit);
      const auto secants = [&](double distance) {
        std::vector<Uncertain> found = drifts_at(direction, distance);
        for (std::size_t row = 0; row < found.size(); ++row) {
          found[row].subtract_product({1}, drifts[row], source_);
          found[row] = found[row].divided_by({distance});
        }
        found.resize(drifts.size());
        return found;
      };
      const double distance = secant_reach / reach(direction);
      std::vector<Uncertain> ahead = secants(distance);
      if (!any_significant(ahead)) continue;
      const std::vector<Uncertain> behind = secants(-distance);
      const std::vector<Uncertain> nearer = secants(distance / growth);
      for (std::size_t row = 0; row < drifts.size(); ++row) {
        Uncertain& slope = ahead[row];
        const auto spread = static_cast<double>(
            std::max(std::abs(behind[row].value - slope.value), std::abs(nearer[row].value - slope.value)));
        slope.add_errors(source_.draw(spread));
        if (spread < secant_agreement * std::abs(slope.value)) slopes[row].push_back({column, slope});
      }
    }
    move(step_, 0);
    return slopes;
  }

  /// The drifts that a conserved quantity causes, as a momentum makes a position drift. The step would end them by
  /// changing that quantity, which is allowed only within the tolerance of a run.
  std::vector<Uncertain> lasting_drifts() {
    bool is_long = false;
    for (Slot k = 0; k < model_.unknown_count; ++k) {
      is_long |= equations_.has_memory(unknowns_[k]) &&
                 std::abs(step_[k]) > resolutions_[k] + tolerance_.relative * largest_[k];
    }
    if (!is_long) return {};
    std::vector<Uncertain> drifts = factors().remainders(residuals_);
    for (std::size_t k = 0; k < drifts.size(); ++k) {
      if (!factors().shuffles()[k].is_repeated) drifts[k] = {};
    }
    return drifts;
  }

  // Where an actuator is saturated, or a slope happens to be 0, the model drifts in a free direction. Like a run, the
  // search goes that way until the drift changes.
  Progress follow(std::vector<Uncertain> drifts) {
    for (Uncertain& drift : drifts) drift = {drift.is_significant() ? -drift.value : 0};
    const std::vector<double> direction = free_direction(drifts);
    const auto is_unchanged = [&](double distance) {
      move(direction, -distance);
      equations_.update_crossings();
      if (!equations_.residuals(trial_)) return false;
      std::vector<Uncertain> there(trial_.size());
      for (std::size_t k = 0; k < there.size(); ++k) there[k].value = trial_[k];
      there = factors().remainders(std::move(there));
      for (std::size_t k = 0; k < there.size(); ++k) {
        const long double change = std::abs(there[k].value + drifts[k].value);
        if (drifts[k].value != 0 && change > most_surprise * std::abs(drifts[k].value)) return false;
      }
      return true;
    };
    double near = 0;
    double far = secant_reach / reach(direction);
    for (int round = 0; is_unchanged(far); ++round) {
      if (round == most_drift_growths) return Progress::failed;
      near = std::exchange(far, growth * far);
    }
    move(direction, -bisect({near, far}, bisections, is_unchanged).outside);
    return Progress::moved;
  }

  /// Once all else has converged: what the Jacobian takes for conserved must not drift.
  Progress settle_free_directions() {
    slow_slopes_.clear();
    slow_factors_ = {};
    if (factors().shuffles().empty()) return Progress::converged;
    const std::vector<Uncertain> drifts = factors().remainders(residuals_);
    UncertainMatrix identity(drifts.size());
    for (std::uint32_t k = 0; k < drifts.size(); ++k) identity[k].push_back({k, {1}});
    slow_slopes_ = hidden_slopes(drifts);
    if (!slow_factors_.factor(slow_slopes_, identity)) return Progress::failed;
    if (any_significant(slow_factors_.remainders(drifts))) {
      // Right beside a multiple root, the slope vanishes in rounding before the residual does.
      return std::exchange(was_near_, false) ? Progress::converged : follow(drifts);
    }
    if (slow_factors_.shuffles().size() == drifts.size()) return Progress::converged;
    set_step(factors().solve(residuals_, slow_factors_.solve(drifts)));
    if (is_within(1)) return Progress::converged;
    move(step_, 1);
    return Progress::moved;
  }

  [[nodiscard]] std::vector<std::complex<double>> hidden_poles() const {
    if (slow_factors_.shuffles().size() == slow_slopes_.size()) return {};
    Matrix rates;
    for (const UncertainRow& row : slow_slopes_) {
      rates.emplace_back(slow_slopes_.size());
      for (const auto& [column, slope] : row) rates.back()[column] = -static_cast<double>(slope.value);
    }
    return eigenvalues(rates);
  }

  /// The state that moves most along the continuum of steady states. Constants are free too, but of no interest.
  Slot free_state() {
    std::vector<Uncertain> shares(slow_factors_.shuffles().size());
    for (std::size_t k = 0; k < shares.size(); ++k) {
      const UncertainRow& conserved = factors().shuffles()[slow_factors_.shuffles()[k].row].conserved;
      if (conserved.size() == 1 && equations_.is_constant(conserved[0].column)) continue;
      shares[k].value = scatter(k);
    }
    const std::vector<double> direction =
        free_direction(slow_factors_.solve(std::vector<Uncertain>(factors().shuffles().size()), shares));
    Slot freest = no_slot;
    std::pair<bool, double> best{false, 0};
    for (std::size_t k = 0; k < unknowns_.size(); ++k) {
      const std::pair rank{model_.nominals[unknowns_[k]] > 0, std::abs(direction[k]) / scales_[k]};
      if (!equations_.has_memory(unknowns_[k]) || rank.second == 0 || rank <= best) continue;
      best = rank;
      freest = unknowns_[k];
    }
    return freest;
  }

  /// Takes the last step, unless it leaves the equations' domain. What rounding cannot tell from 0 becomes 0.
  void finish() {
    move(step_, is_within(1) ? 1 : 0);
    for (std::size_t k = 0; k < unknowns_.size(); ++k) {
      if (std::abs(values_[unknowns_[k]]) <= resolutions_[k]) values_[unknowns_[k]] = 0;
    }
    if (!equations_.residuals(trial_)) move(step_, 0);
  }

  const Model& model_;
  Tolerance tolerance_;
  SteadyEquations equations_;
  std::vector<double>& values_ = equations_.values();
  const std::vector<Slot>& unknowns_ = equations_.unknowns();

  // For each unknown.
  std::vector<double> from_ = std::vector<double>(unknowns_.size());
  std::vector<double> step_ = from_;         ///< To be subtracted.
  std::vector<double> resolutions_ = from_;  ///< The part of the step that could be rounding.
  std::vector<double> scales_ = from_;
  std::vector<double> largest_;

  std::vector<Uncertain> residuals_;
  std::vector<double> trial_;
  UncertainMatrix slow_slopes_;  ///< See `hidden_slopes`.
  PencilFactors slow_factors_;
  ErrorSource source_;
  bool has_stalled_ = false;  ///< No part of the last step was predictable.
  bool was_near_ = false;     ///< The last step was within `stall_margin`, and nothing drifted.
};

}  // namespace

std::optional<Equilibrium> find_equilibrium(const Model& model, std::vector<double> point,
                                            const std::vector<double>& sizes, Tolerance tolerance, FactorCache& cache,
                                            const SteadyConditions& conditions, std::vector<Motion> motions) {
  return SteadyNewton(model, std::move(point), sizes, tolerance, cache, conditions, std::move(motions)).run();
}

}  // namespace couplet::runtime
