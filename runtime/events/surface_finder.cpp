#include "runtime/events/surface_finder.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// The gradients of one curved surface, written in two ways, differ by about this fraction within a band.
constexpr double parallel_within = 1e-5;
/// Thresholds that are this fraction of a band apart give shares that differ as little.
constexpr double coincident_within = 1e-3;

enum class Degree : std::uint8_t { constant, affine, nonlinear };

Degree degree_of(Op op, Degree a, Degree b, Degree c) {
  const Degree most = std::max({a, b, c});
  switch (op) {
    case Op::negate:
    case Op::add:
    case Op::subtract: return most;
    case Op::multiply: return std::min(a, b) == Degree::constant ? most : Degree::nonlinear;
    case Op::divide: return b == Degree::constant ? most : Degree::nonlinear;
    case Op::blend: return a == Degree::constant || std::max(b, c) == Degree::constant ? most : Degree::nonlinear;
    // A `select` on a share is the inner choice of a `sign`, which stays the same all across the band.
    case Op::select: return a == Degree::nonlinear ? a : std::max(b, c);
    default: return most == Degree::constant ? most : Degree::nonlinear;
  }
}

/// The degree of the row's target in the share, from the `degrees` of its inputs.
Degree degree_of(const Program& program, Row row, const std::map<Slot, Degree>& degrees) {
  std::vector<Degree> found;
  for (const Instruction& instruction : program.kernel(row).tape) {
    if (instruction.op == Op::variable) {
      const auto known = degrees.find(program.slots(row)[instruction.operands[0]]);
      found.push_back(known == degrees.end() ? Degree::constant : known->second);
      continue;
    }
    const auto operand = [&](std::size_t k) {
      return k < arity(instruction.op) ? found[instruction.operands[k]] : Degree::constant;
    };
    found.push_back(degree_of(instruction.op, operand(0), operand(1), operand(2)));
  }
  return found.back();
}

}  // namespace

SurfaceFinder::SurfaceFinder(const Model& model, RunData& data)
    : model_(model),
      data_(data),
      conditions_(model.schedule(slots_of(model.branches, &WhenBranch::edge))),
      inputs_(model.schedule(model.crossing_inputs())),
      readers_(model.program.size()) {
  std::vector<bool> is_implicit(model.first_parameter());
  std::fill_n(is_implicit.begin() + model.state_count, model.algebraic_count, true);
  std::fill(is_implicit.begin() + model.rate_slot(static_cast<Slot>(model.explicit_rates.size())),
            is_implicit.begin() + model.rate_slot(model.state_count), true);
  for (Row row = 0; row < model.program.size(); ++row) {
    const bool reads_loop = model.program.reads_any(row, is_implicit);
    const Kernel& kernel = model.program.kernel(row);
    // Only a solution of the loop could tell what such a comparison gives on one side.
    if (reads_loop && (kernel.is_crossing || kernel.is_share)) continue;
    is_implicit[model.program.target(row)] = reads_loop;
    for (const Slot input : model.program.inputs(row)) {
      if (model.is_target(input)) readers_[model.row_of(input)].push_back(row);
    }
  }
}

void SurfaceFinder::linearize() {
  data_.evaluate(inputs_);
  data_.differentiate(inputs_);
  std::uint64_t count = 0;
  for (std::vector<double>& slopes : slopes_) {
    slopes.assign(data_.values.size(), 0);
    for (Slot slot = 0; slot <= model_.time_slot(); ++slot) {
      const double size = slot < model_.unknown_count ? data_.ranges[slot] + model_.nominals[slot] : 1;
      slopes[slot] = size * pattern_at(count++, 0);
    }
    propagate_changes(model_.program, inputs_, data_.partials.data(), slopes.data());
  }
}

SwitchingSurface SurfaceFinder::surface_of(const ZeroCrossing& item, double band) const {
  SwitchingSurface surface{{{&item, 1}}};
  const std::vector<double>& steepest = *std::ranges::max_element(
      slopes_, {}, [&](const std::vector<double>& slopes) { return std::abs(slopes[item.input]); });
  for (const ZeroCrossing& other : model_.crossings) {
    if (&other == &item || !may_slide(other)) continue;
    const double slope = steepest[other.input] / steepest[item.input];
    if (!std::isnormal(slope)) continue;
    const double offset = data_.values[other.input] / slope - data_.values[item.input];
    const bool is_parallel = std::ranges::all_of(slopes_, [&](const std::vector<double>& slopes) {
      return std::abs(slopes[other.input] - slope * slopes[item.input]) <=
             parallel_within * std::abs(steepest[other.input]);
    });
    if (is_parallel && std::abs(offset) <= coincident_within * band) surface.members.push_back({&other, slope});
  }
  find_rows(surface);
  return surface;
}

bool SurfaceFinder::has_nonlinear_reader(const Delay& delay) const {
  std::map<Slot, Degree> degrees{{delay.value, Degree::affine}, {delay.slope, Degree::affine}};
  for (std::size_t before = 0; std::exchange(before, degrees.size()) != degrees.size();) {
    for (Row row = 0; row < model_.program.size(); ++row) {
      if (std::ranges::none_of(model_.program.inputs(row), [&](Slot input) { return degrees.contains(input); }))
        continue;
      if (model_.program.kernel(row).is_crossing || degree_of(model_.program, row, degrees) == Degree::nonlinear)
        return true;
      degrees.emplace(model_.program.target(row), Degree::affine);
    }
    for (const Delay& next : model_.delays) {
      if (degrees.contains(next.input)) degrees.emplace(next.value, Degree::affine);
    }
    std::vector<Slot> sides;
    for (const auto [left, right] : model_.constraints) {
      if (degrees.contains(left) || degrees.contains(right)) sides.insert(sides.end(), {left, right});
    }
    const Schedule solved = model_.schedule(sides);
    for (Slot k = 0; k < model_.algebraic_count; ++k) {
      if (solved.needs(model_.state_count + k)) degrees.emplace(model_.state_count + k, Degree::affine);
    }
  }
  return false;
}

void SurfaceFinder::find_rows(SwitchingSurface& surface) const {
  // Targets are in the order of their rows, so the loop comes to each reader that it adds, after all its inputs.
  std::map<Slot, Degree> degrees;
  for (const SwitchingSurface::Member& member : surface.members) {
    degrees[member.crossing->result] = degrees[member.crossing->share] = Degree::affine;
  }
  for (auto& [slot, degree] : degrees) {
    const Row row = model_.row_of(slot);
    if (degree != Degree::affine) {
      surface.rows.push_back(row);
      degree = degree_of(model_.program, row, degrees);
      if (degree == Degree::nonlinear) surface.nonlinear.push_back(slot);
    }
    for (const Row reader : readers_[row]) degrees.try_emplace(model_.program.target(reader), Degree::constant);
  }
}

}  // namespace couplet::runtime
