#include "runtime/analyses/corners.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "runtime/analyses/rounding.h"
#include "runtime/dae/tangent.h"

namespace couplet::runtime {
namespace {

/// Stands for the rounding error of a 0. Its square is still a normal number.
constexpr double infinitesimal = 1e-150;
/// A displacement is a fraction of the cause's size, or of its nominal value if that gives more. Both fractions grow by
/// `rung` with each try. They begin where rounding just lets them through, even in a product of two, and end where the
/// slopes would lose their digits.
constexpr double least_of_size = 32 * epsilon;
constexpr double least_of_nominal = 1e-60;
constexpr double most_displacement = 1e-9;
constexpr double rung = 16;

/// Each operand of a row is moved by another multiple of its rounding error, so that a tie between two breaks.
constexpr std::array<double, 8> tie_breakers{2, -2, 4, -4, 6, -6, 8, -8};
/// Inside a row, the displacement of one input may round away that of another, if it is below this part of it.
constexpr double swamping = 1e3 * epsilon;
/// A row is sampled at its shifted operands, and this many times as far. A smooth change grows with the distance, and a
/// jump does not.
constexpr double further = 16;
/// A smaller change of a slope, relative to itself, is taken for rounding.
constexpr double least_bend = 1e-10;

/// Crossings first change all at once, and then one at a time, which ends for monotone elements (Murty's rule).
constexpr int joint_rounds = 12;
constexpr int most_rounds = 200;

bool jumps(double here, double near, double far, double noise) {
  if (!std::isfinite(near)) return false;
  const double change = std::abs(near - here);
  return !std::isfinite(here) || (change > noise && change > std::abs(far - here) / 2);
}

}  // namespace

CornerSides::CornerSides(const Model& model, RunData& data, Dynamics& dynamics, std::vector<Cause> causes,
                         std::vector<Slot> wanted)
    : model_(model), data_(data), dynamics_(dynamics), causes_(std::move(causes)), is_moved_(data.values.size()) {
  for (const Cause& cause : causes_) is_moved_[cause.slot] = true;
  for (const Newton::Unknown& unknown : dynamics.implicit_part().unknowns()) is_moved_[unknown.slot] = true;
  for (const Slot slot : slots_of(model.constraints)) wanted.push_back(slot);
  const Schedule live = model.schedule(wanted, Crossings::live);
  for (const Row row : live.rows()) {
    if (!model.program.reads_any(row, is_moved_)) continue;
    is_moved_[model.program.target(row)] = true;
    rows_.push_back(row);
  }
}

// A *flat tie* is a zero crossing right on its threshold, whose input has no slope. No displacement may be able to
// break it.
std::size_t CornerSides::count_corners(bool counts_flat_ties) {
  const std::vector<double>& values = data_.values;
  std::vector<double> errors(values.size());
  for (Slot slot = 0; slot < model_.first_target(); ++slot) {
    if (is_moved_[slot]) errors[slot] = epsilon * std::abs(values[slot]) + infinitesimal;
  }
  RowSampler sampler(model_, values);
  RowSampler::Sample here;
  RowSampler::Sample near;
  RowSampler::Sample far;
  std::vector<double> shifts;
  std::size_t count = 0;
  for (const Row row : rows_) {
    const Kernel& kernel = model_.program.kernel(row);
    const std::span<const Slot> operands = model_.program.slots(row).subspan(1);
    sampler.sample(row, {}, 0, here);
    shifts.clear();
    double passed_on = 0;
    double swamped = 0;
    for (const Slot input : model_.program.inputs(row)) {
      if (errors[input] > 0) swamped = std::fmax(swamped, swamping * std::abs(values[input] - point_[input]));
    }
    for (std::size_t k = 0; k < operands.size(); ++k) {
      double error = k < kernel.varying ? errors[operands[k]] : epsilon * values[operands[k]];
      if (k < here.partials.size() && std::isfinite(here.partials[k])) passed_on += std::abs(here.partials[k]) * error;
      if (k < kernel.varying && error > 0) error += swamped;
      if (k == 0 && kernel.is_crossing && counts_flat_ties) error += infinitesimal;
      const double value = values[operands[k]];
      shifts.push_back((value + tie_breakers[k % tie_breakers.size()] * error) - value);
    }
    const double error = passed_on > 0 ? passed_on + epsilon * std::abs(here.value) : 0;
    errors[model_.program.target(row)] = error;
    const auto has_corner_towards = [&](double side) {
      sampler.sample(row, shifts, side, near);
      sampler.sample(row, shifts, side * further, far);
      for (std::size_t k = 0; k < here.partials.size(); ++k) {
        const double noise = least_bend * std::abs(here.partials[k]);
        if (jumps(here.partials[k], near.partials[k], far.partials[k], noise)) return true;
      }
      return jumps(here.value, near.value, far.value, further * error + least_bend * std::abs(here.value));
    };
    if (has_corner_towards(1) || has_corner_towards(-1)) ++count;
  }
  return count;
}

bool CornerSides::is_on_corner() {
  std::ranges::copy(point_, data_.values.begin());
  return count_corners(true) > 0;
}

/// Returns whether any changed.
bool CornerSides::update_crossings(bool only_first) {
  bool changed = false;
  for (const Row row : rows_) {
    const bool is_crossing = model_.program.kernel(row).is_crossing;
    if (is_crossing && changed && only_first) continue;
    const double& result = data_.values[model_.program.target(row)];
    const double before = result;
    model_.program.evaluate(row, data_.values.data());
    changed |= is_crossing && !same_result(before, result);
  }
  return changed;
}

bool CornerSides::move(std::span<const double> displacement, double multiple) {
  std::ranges::copy(point_, data_.values.begin());
  for (std::size_t k = 0; k < causes_.size(); ++k) data_.values[causes_[k].slot] += multiple * displacement[k];
  Newton& implicit_part = dynamics_.implicit_part();
  for (int round = 0; round < most_rounds; ++round) {
    const bool is_solved = implicit_part.unknowns().empty() || implicit_part.refine();
    if (update_crossings(round >= joint_rounds)) continue;
    // An inactive branch may well be NaN, but not what was a number at the point.
    return is_solved && std::ranges::all_of(rows_, [&](Row row) {
             const Slot target = model_.program.target(row);
             return model_.nominals[target] == 0 || std::isfinite(data_.values[target]) ||
                    !std::isfinite(point_[target]);
           });
  }
  return false;
}

std::vector<double> CornerSides::displacement(double side) {
  std::vector<double> best;
  std::size_t fewest = SIZE_MAX;
  const auto improves = [&](double of_size, double of_nominal) {
    std::vector<double> changes;
    for (const auto [slot, size] : causes_) {
      const double nominal = model_.nominal_or_one(slot);
      const double change = side * scatter(changes.size()) * std::max(of_size * size, of_nominal * nominal);
      changes.push_back((point_[slot] + change) - point_[slot]);
    }
    const std::size_t count = move(changes, 1) ? count_corners(false) : SIZE_MAX;
    if (count >= fewest) return false;
    fewest = count;
    best = std::move(changes);
    return true;
  };
  double of_size = least_of_size;
  for (double part = least_of_size; fewest > 0 && part <= most_displacement; part *= rung) {
    if (improves(part, least_of_nominal)) of_size = part;
  }
  for (double part = least_of_nominal * rung; fewest > 0 && part <= most_displacement; part *= rung) {
    improves(of_size, part);
  }
  return best;
}

}  // namespace couplet::runtime
