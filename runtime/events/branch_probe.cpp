#include "runtime/events/branch_probe.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// A relative difference counts from this many relative tolerances on. That limit is kept above the noise in the
/// solution of a loop, and below what would show in a checked result.
constexpr double telling_tolerances = 10;
constexpr double least_difference = 1e-8;
constexpr double greatest_difference = 1e-4;
/// The drift allowed in a state that has hardly moved, as a fraction of the absolute tolerance.
constexpr double resting_drift = 1e-3;
/// The jump between the sides is measured at two distances from the threshold, in this ratio. A true jump is the same
/// at both. A continuous law, down to a fourth root of the distance, changes by more than `continuous_change`.
constexpr double distance_ratio = 3;
constexpr double continuous_change = 0.25;
/// From far away, rounding lets the input be moved no nearer to its threshold than this fraction.
constexpr double nearest_approach = 1e-6;
/// Rounds for the other zero crossings to follow one side, as a freewheeling diode does.
constexpr int most_following_rounds = 16;

/// Extends an orthonormal basis, unless what is new in the vector is within the allowed error, which is 1.
void add_direction(std::vector<std::vector<double>>& basis, std::vector<double> vector) {
  orthogonalize(basis, vector);
  extend_basis(basis, std::move(vector), 1);
}

}  // namespace

BranchProbe::BranchProbe(const Model& model, const RunData& run, const SurfaceFinder& finder, Tolerance tolerance)
    : model_(model),
      run_(run),
      finder_(finder),
      tolerance_(tolerance),
      relative_(std::clamp(telling_tolerances * tolerance.relative, least_difference, greatest_difference)),
      data_(run),
      dynamics_(model, data_, tolerance),
      variables_(model.assigned_variables()),
      equations_(model.explicit_rates) {
  for (Slot state = 0; state < model.state_count; ++state) rates_.push_back({state, model.computed_rate(state)});
  for (const StateGroup& group : model.groups) {
    for (std::size_t k = 0; k < group.rates.size(); ++k) rates_.push_back({group.candidates[k], group.rates[k]});
    std::ranges::copy(group.rates, std::back_inserter(equations_));
  }
  for (Slot k = 0; k < model.algebraic_count; ++k) variables_.push_back(model.state_count + k);
  for (const Equality& constraint : model.constraints) equations_.push_back(constraint.left);
  std::vector<Slot> wanted = equations_;
  std::ranges::copy(variables_, std::back_inserter(wanted));
  std::ranges::copy(model.crossing_inputs(), std::back_inserter(wanted));
  for (const Delay& delay : model.delays) {
    if (!finder.has_nonlinear_reader(delay)) continue;
    nonlinear_delays_.push_back(&delay);
    wanted.push_back(delay.input);
    equations_.push_back(delay.input);
  }
  all_ = model.schedule(wanted);
}

bool BranchProbe::differ(double a, double b, double floor) const {
  return std::abs(a - b) > relative_ * std::max(std::abs(a), std::abs(b)) + floor;
}

/// The jumps of the equations across the surface, with the unknowns moved this far from the run's point. A jump that is
/// only rounding is 0.
std::vector<double> BranchProbe::jumps_at(const SwitchingSurface& surface, std::span<const double> direction,
                                          double distance) {
  std::vector<double>& values = data_.values;
  values = run_.values;
  for (Slot slot = 0; slot < direction.size(); ++slot) values[slot] += distance * direction[slot];
  all_.evaluate(values.data());
  std::vector<double> jumps(equations_.size());
  surface.take_branch(model_.program, true, values.data());
  for (std::size_t k = 0; k < jumps.size(); ++k) jumps[k] = values[equations_[k]];
  surface.take_branch(model_.program, false, values.data());
  for (std::size_t k = 0; k < jumps.size(); ++k) {
    const double other = values[equations_[k]];
    jumps[k] = std::abs(jumps[k] - other) > least_difference * std::abs(other) ? jumps[k] - other : 0;
  }
  return jumps;
}

bool BranchProbe::jumps(const SwitchingSurface& surface, double band) {
  data_ = run_;
  data_.evaluate(finder_.inputs());
  data_.differentiate(finder_.inputs());
  const double input = data_.values[surface.first().input];
  std::vector<double> direction(data_.values.size());
  direction[surface.first().input] = 1;
  propagate_adjoints(model_.program, finder_.inputs(), data_.partials.data(), direction.data());
  direction.resize(model_.time_slot());
  const double slope = dot(direction, direction);
  if (!std::isnormal(slope)) return false;
  const double least = std::max(band, nearest_approach * std::abs(input));
  // A branch may have no value on one side of the threshold.
  return std::ranges::any_of(std::array{least, -least}, [&](double distance) {
    const std::vector<double> near = jumps_at(surface, direction, (distance - input) / slope);
    const std::vector<double> far = jumps_at(surface, direction, (distance_ratio * distance - input) / slope);
    return !std::ranges::equal(near, far,
                               [](double a, double b) { return !(std::abs(a - b) < continuous_change * std::abs(a)); });
  });
}

Oscillation BranchProbe::oscillation(const SwitchingSurface& surface) {
  data_ = run_;
  dynamics_.choose_states();
  return {model_, data_, dynamics_, finder_.inputs(), surface};
}

bool BranchProbe::solve(bool with_crossings) {
  std::vector<double>& values = data_.values;
  for (int round = 0; round < most_following_rounds; ++round) {
    const bool is_solved = model_.constraints.empty() || dynamics_.implicit_part().search();
    data_.evaluate(all_);
    if (!with_crossings) return is_solved;
    bool has_changed = false;
    for (std::size_t k = 0; k < model_.crossings.size(); ++k) {
      const ZeroCrossing& item = model_.crossings[k];
      const double input = values[item.input];
      const bool has_moved = differ(input, mean_inputs_[k], run_.crossing_scales[k].rounding);
      if (is_forced_[model_.row_of(item.result)] || values[item.result] == ZeroCrossing::within_band || !has_moved)
        continue;
      const double result = item.result_for(input, values.data());
      has_changed |= !same_result(std::exchange(values[item.result], result), result);
    }
    if (!has_changed) return is_solved;
  }
  return false;
}

bool BranchProbe::solve_sides(const SwitchingSurface& surface, const std::vector<double>& from, bool with_crossings,
                              Sides& sides) {
  for (const bool branch : {false, true}) {
    data_.values = from;
    surface.take_branch(model_.program, branch, data_.values.data());
    if (!solve(with_crossings)) return false;
    sides[branch ? 1 : 0] = data_.values;
  }
  return true;
}

std::vector<double> BranchProbe::jumps_of_constraints(const SwitchingSurface& surface,
                                                      const std::vector<double>& point) {
  std::vector<double> jumps(model_.constraints.size());
  data_.values = point;
  for (const bool branch : {false, true}) {
    surface.take_branch(model_.program, branch, data_.values.data());
    for (std::size_t k = 0; k < jumps.size(); ++k) jumps[k] = data_.values[model_.constraints[k].left] - jumps[k];
  }
  return jumps;
}

// In `f = d * v + sign(v)`, both sides lie off the threshold, so their mean means nothing. The equations determine the
// value of the `sign` instead, as a set-valued law. That is unambiguous if only one value switches, or if all that do
// are just added to the constraints.
bool BranchProbe::is_set_valued(const SwitchingSurface& surface, const std::vector<double>& mean, const Sides& sides) {
  int switched_values = 0;
  for (const Row row : surface.rows) {
    const std::vector<Instruction>& tape = model_.program.kernel(row).tape;
    for (const Instruction& instruction : tape) {
      if (instruction.op != Op::blend || !dynamics_.implicit_part().reads(model_.program.target(row))) continue;
      const Instruction& condition = tape[instruction.operands[0]];
      const Slot slot = condition.op == Op::variable ? model_.program.slots(row)[condition.operands[0]] : no_slot;
      switched_values += slot == no_slot || std::abs(sides[0][slot] - sides[1][slot]) == 1 ? 1 : 0;
    }
  }
  if (switched_values <= 1) return true;
  const std::vector<double> jumps = jumps_of_constraints(surface, mean);
  return std::ranges::all_of(sides, [&](const std::vector<double>& side) {
    return std::ranges::equal(jumps, jumps_of_constraints(surface, side),
                              [&](double a, double b) { return !differ(a, b, 0); });
  });
}

/// The error in a rate that would not show in its state.
double BranchProbe::allowance(Slot rate, const Sides& sides) const {
  const auto [state, slot] = rates_[rate];
  const double drift = relative_ * run_.ranges[state] + resting_drift * tolerance_.absolute * model_.nominals[state];
  return drift / duration_ + relative_ * std::max(std::abs(sides[0][slot]), std::abs(sides[1][slot]));
}

bool BranchProbe::is_mean(const std::vector<double>& mean, double share, const Sides& sides) const {
  const auto miss = [&](Slot slot) { return std::abs(mean[slot] - std::lerp(sides[0][slot], sides[1][slot], share)); };
  bool is_driven = false;
  for (Slot k = 0; k < rates_.size(); ++k) {
    const Slot slot = rates_[k].slot;
    if (miss(slot) > allowance(k, sides)) return false;
    is_driven |= std::abs(sides[0][slot] - sides[1][slot]) > allowance(k, sides);
  }
  // Otherwise nothing fixes the share, and any value between the sides will do.
  return !is_driven || std::ranges::none_of(variables_, [&](Slot slot) {
    const double size = std::max(std::abs(sides[0][slot]), std::abs(sides[1][slot]));
    return miss(slot) > relative_ * size + tolerance_.absolute * model_.nominals[slot];
  });
}

// If the jumps of the rates depend on the side of another surface, Filippov's solution is not unique: it depends on how
// the two chatter relative to each other. That is harmless if the other shares make up for it, as along a cascade of
// tanks that overflow.
bool BranchProbe::interacts(const SwitchingSurface& surface, std::span<const SwitchingSurface* const> others,
                            const std::vector<double>& mean, const Sides& sides) {
  if (others.empty()) return false;
  std::vector<double> corner = mean;
  std::uint64_t count = 0;
  for (const SwitchingSurface* other : others) {
    if (!other->is_sliding(corner.data())) continue;
    other->take_branch(model_.program, pattern_at(count++, 0) > 0, corner.data());
    for (const auto& member : other->members) is_forced_[model_.row_of(member.crossing->result)] = true;
  }
  Sides forced;
  if (!solve_sides(surface, corner, true, forced)) return true;
  const auto scaled_jumps = [&](const Sides& between) {
    std::vector<double> jumps(rates_.size());
    for (Slot k = 0; k < rates_.size(); ++k) {
      const Slot slot = rates_[k].slot;
      jumps[k] = (between[1][slot] - between[0][slot]) / (allowance(k, sides) + allowance(k, forced));
    }
    return jumps;
  };
  std::vector<double> change = scaled_jumps(forced);
  std::ranges::transform(change, scaled_jumps(sides), change.begin(), std::minus{});
  const auto shows = [&] { return std::ranges::any_of(change, [](double part) { return std::abs(part) > 1; }); };
  if (!shows()) return false;
  std::vector<std::vector<double>> basis;
  add_direction(basis, scaled_jumps(sides));
  for (const SwitchingSurface* other : others) {
    Sides its;
    if (other->is_sliding(mean.data()) && solve_sides(*other, mean, true, its)) add_direction(basis, scaled_jumps(its));
  }
  orthogonalize(basis, change);
  return shows();
}

bool BranchProbe::blurs_delay(const Sides& sides) {
  const auto found = std::ranges::find_if(nonlinear_delays_, [&](const Delay* delay) {
    const double floor = relative_ * model_.nominal_or_one(delay->input);
    return run_.values[delay->duration] > 0 && differ(sides[0][delay->input], sides[1][delay->input], floor);
  });
  blurred_delay_ = found != nonlinear_delays_.end() ? *found : nullptr;
  return blurred_delay_ != nullptr;
}

BranchProbe::Verdict BranchProbe::judge(const SwitchingSurface& surface,
                                        std::span<const SwitchingSurface* const> others, double duration) {
  duration_ = duration;
  data_ = run_;
  dynamics_.choose_states();
  is_forced_.assign(model_.program.size(), false);
  for (const auto& member : surface.members) is_forced_[model_.row_of(member.crossing->result)] = true;
  const ZeroCrossing& first = surface.first();
  const bool reads_loop = dynamics_.reads_implicit_part(model_.schedule(std::span(&first.input, 1)));
  // If the point needs the run's short steps, as at a higher index, the sides cannot be solved for comparison.
  if (!solve(false)) return Verdict::sound;
  const std::vector<double> mean = data_.values;
  mean_inputs_.clear();
  for (const ZeroCrossing& item : model_.crossings) mean_inputs_.push_back(mean[item.input]);
  Sides sides;
  if (reads_loop) {
    if (!solve_sides(surface, mean, false, sides)) return Verdict::algebraic;
    const bool moves_input = std::abs(sides[0][first.input] - sides[1][first.input]) > mean[first.band];
    if (moves_input && is_set_valued(surface, mean, sides)) return Verdict::algebraic;
  }
  if (!solve_sides(surface, mean, true, sides)) return Verdict::unsound;
  const auto fires = [&](const ZeroCrossing& item) {
    return finder_.is_condition(item) && !same_result(sides[0][item.result], sides[1][item.result]);
  };
  if (std::ranges::any_of(model_.crossings, fires)) return Verdict::fires;
  if (blurs_delay(sides)) return Verdict::delayed;
  const bool is_sound = is_mean(mean, mean[first.share], sides) && !interacts(surface, others, mean, sides);
  return is_sound ? Verdict::sound : Verdict::unsound;
}

}  // namespace couplet::runtime
