#include "runtime/core/branch_blend.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// A secant over less than this fraction of an input would be mostly rounding.
constexpr double shortest_secant = 1e-8;

/// Adds one surface's correction of the kernels' `plain` value to `sum`. If a side has no value at the threshold, as a
/// square root may not, there is no correction.
void add_blend(double& sum, double plain, double share, double if_true, double if_false) {
  const double mean = if_true == if_false ? if_true : if_false + share * (if_true - if_false);
  if (std::isnan(mean) || mean == plain) return;
  sum = sum == plain || !std::isfinite(plain) ? mean : sum + (mean - plain);
}

}  // namespace

void SwitchingSurface::take_branch(const Program& program, bool branch, double* values) const {
  for (const auto [crossing, slope] : members) {
    values[crossing->result] = values[crossing->share] = branch == (slope > 0) ? 1 : 0;
  }
  for (const Row row : rows) program.evaluate(row, values);
}

BranchBlend::BranchBlend(const Model& model, std::vector<SwitchingSurface> surfaces)
    : model_(model), surfaces_(std::move(surfaces)), result_(model.first_parameter()), jumps_(result_) {
  std::vector<Slot> wanted;
  for (const SwitchingSurface& surface : surfaces_) {
    if (surface.lead > 0) wanted.push_back(surface.first().input);
  }
  led_inputs_ = model.schedule(wanted);
  const auto note_rate = [&](Slot unknown, Slot rate) {
    if (!led_inputs_.needs(unknown)) return;
    rates_.push_back({unknown, rate});
    wanted.push_back(rate);
  };
  for (Slot state = 0; state < model.explicit_rates.size(); ++state) note_rate(state, model.explicit_rates[state]);
  for (const StateGroup& group : model.groups) {
    for (std::size_t k = 0; k < group.rates.size(); ++k) note_rate(group.candidates[k], group.rates[k]);
  }
  speeds_.resize(model.start_values.size());
  speeds_[model.time_slot()] = 1;
  for (const SwitchingSurface& surface : surfaces_) {
    for (const Row row : surface.rows) {
      wanted.push_back(model.program.target(row));
      std::ranges::copy(model.program.inputs(row), std::back_inserter(wanted));
    }
    for (const SwitchingSurface::Member& member : surface.members) wanted.push_back(member.crossing->share);
  }
  support_ = model.schedule(wanted);
  plain_ = {result_, std::vector<double>(model.program.table.size())};
  sides_.fill(plain_);
}

bool BranchBlend::affects(const Schedule& schedule) const {
  return !schedule.rows().empty() && std::ranges::any_of(surfaces_, [&](const SwitchingSurface& surface) {
    return (surface.lead > 0 && schedule.needs(surface.first().share)) ||
           std::ranges::any_of(surface.nonlinear, [&](Slot slot) { return schedule.needs(slot); });
  });
}

/// Leaves the values as they were.
void BranchBlend::evaluate_branches(const SwitchingSurface& surface, double* values, bool with_partials) {
  const Program& program = model_.program;
  const auto for_each_slot = [&](auto visit) {
    for (const SwitchingSurface::Member& member : surface.members) {
      visit(member.crossing->result);
      visit(member.crossing->share);
    }
    for (const Row row : surface.rows) visit(program.target(row));
  };
  for_each_slot([&](Slot slot) { plain_.values[slot] = values[slot]; });
  for (const bool branch : {false, true}) {
    Side& side = sides_[branch ? 1 : 0];
    surface.take_branch(program, branch, values);
    for_each_slot([&](Slot slot) { side.values[slot] = values[slot]; });
    if (!with_partials) continue;
    for (const Row row : surface.rows) program.differentiate(row, values, side.partials.data());
  }
  for_each_slot([&](Slot slot) { values[slot] = plain_.values[slot]; });
}

// Broyden's update: the least change to the mean partials with which the inputs' jumps give that of the target.
void BranchBlend::blend_partials(Row row, double share, double* partials) {
  const Program& program = model_.program;
  const std::span<const Slot> inputs = program.inputs(row);
  const std::uint32_t first = program.first_partial(row);
  const Slot target = program.target(row);
  const double jump = sides_[1].values[target] - sides_[0].values[target];
  if (!std::isfinite(jump)) return;
  jumps_[target] = jump;
  const auto weight = [&](Slot input) {
    if (jumps_[input] == 0) return 0.0;
    const double size = std::max(std::abs(sides_[0].values[input]), std::abs(sides_[1].values[input]));
    return std::abs(jumps_[input]) > shortest_secant * size ? jumps_[input] / size / size : 0;
  };
  double miss = jump;
  double norm = 0;
  for (std::uint32_t k = 0; k < inputs.size(); ++k) {
    if (jumps_[inputs[k]] == 0) continue;
    double& if_false = sides_[0].partials[first + k];
    double& if_true = sides_[1].partials[first + k];
    // Slopes that only cancel would leave the errors of the iteration in a target such as an ideal switch's loss.
    if (jump == 0 || !std::isfinite(if_false + if_true)) if_false = if_true = 0;
    miss -= std::lerp(if_false, if_true, share) * jumps_[inputs[k]];
    norm += weight(inputs[k]) * jumps_[inputs[k]];
  }
  for (std::uint32_t k = 0; k < inputs.size(); ++k) {
    const double update = norm > 0 ? miss * weight(inputs[k]) / norm : 0;
    add_blend(partials[first + k], plain_.partials[first + k], share, sides_[1].partials[first + k] + update,
              sides_[0].partials[first + k] + update);
  }
}

// The Jacobian has no place for the slope of a share by the speeds. The integrator's iteration converges without it,
// at worst at the rate of the damping ratio.
void BranchBlend::lead_shares(const double* values) {
  if (rates_.empty()) return;
  std::vector<double>& partials = sides_[0].partials;
  led_inputs_.differentiate(values, partials.data());
  for (const auto [unknown, rate] : rates_) speeds_[unknown] = values[rate];
  propagate_changes(model_.program, led_inputs_, partials.data(), speeds_.data());
  for (const SwitchingSurface& surface : surfaces_) {
    if (surface.lead == 0 || !surface.is_sliding(values)) continue;
    const double change = surface.lead * speeds_[surface.first().input] / (2 * values[surface.first().band]);
    for (const auto [crossing, slope] : surface.members) result_[crossing->share] -= slope > 0 ? change : -change;
  }
}

void BranchBlend::blend(double* values, double* partials) {
  const Program& program = model_.program;
  support_.evaluate(values);
  if (partials != nullptr) {
    support_.differentiate(values, partials);
    std::copy_n(partials, plain_.partials.size(), plain_.partials.begin());
  }
  for (const Row row : support_.rows()) result_[program.target(row)] = values[program.target(row)];
  lead_shares(values);
  for (const SwitchingSurface& surface : surfaces_) {
    if (!surface.is_sliding(values)) continue;
    evaluate_branches(surface, values, partials != nullptr);
    const double share = (surface.lead > 0 ? result_.data() : values)[surface.first().share];
    for (const auto [crossing, slope] : surface.members) jumps_[crossing->share] = slope > 0 ? 1 : -1;
    for (const Row row : surface.rows) {
      if (program.kernel(row).is_crossing) continue;
      const Slot target = program.target(row);
      add_blend(result_[target], values[target], share, sides_[1].values[target], sides_[0].values[target]);
      if (partials != nullptr) blend_partials(row, share, partials);
    }
    for (const SwitchingSurface::Member& member : surface.members) jumps_[member.crossing->share] = 0;
    for (const Row row : surface.rows) jumps_[program.target(row)] = 0;
  }
  for (const Row row : support_.rows()) values[program.target(row)] = result_[program.target(row)];
}

void BranchBlend::evaluate(const Schedule& schedule, Crossings mode, double* values) {
  if (!affects(schedule)) return;
  blend(values, nullptr);
  if (mode == Crossings::held) return;
  for (const SwitchingSurface& surface : surfaces_) {
    for (const Slot slot : surface.nonlinear) {
      const Row row = model_.row_of(slot);
      if (model_.program.kernel(row).is_crossing && schedule.needs(slot)) model_.program.evaluate(row, values);
    }
  }
}

void BranchBlend::differentiate(const Schedule& schedule, double* values, double* partials) {
  if (affects(schedule)) blend(values, partials);
}

}  // namespace couplet::runtime
