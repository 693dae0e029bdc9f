#include "runtime/dae/loop_determinants.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/rounding.h"
#include "runtime/dae/perturbation.h"
#include "runtime/graph/blocks.h"

namespace couplet::runtime {
namespace {

using graph::Index;

/// The elimination of a larger block would cost more than a step.
constexpr std::size_t largest_block = 48;
/// Errors are magnified by this to measure their effect, since they may be below the last digit of a large angle.
constexpr double magnification = 256;

/// For each unknown, whether it is a position or a speed: a candidate state, or an algebraic unknown that a
/// differentiated variable depends on.
std::vector<bool> find_coordinates(const Model& model) {
  std::vector<bool> found(model.unknown_count);
  const Schedule differentiated = model.schedule(model.differentiated);
  for (Slot slot = model.state_count; slot < model.unknown_count; ++slot) {
    found[slot] = model.is_candidate(slot) || differentiated.needs(slot);
  }
  return found;
}

}  // namespace

bool LoopDeterminants::are_needed(const Model& model) {
  if (!model.groups.empty()) return true;
  if (model.differentiated.empty() || model.algebraic_count == 0) return false;
  const std::vector<bool> coordinates = find_coordinates(model);
  return std::ranges::any_of(coordinates, [](bool is_one) { return is_one; });
}

LoopDeterminants::LoopDeterminants(const Model& model, RunData& data, Dynamics& dynamics)
    : model_(model),
      data_(data),
      dynamics_(dynamics),
      columns_(dynamics.implicit_part().columns()),
      schedule_(model.schedule(slots_of(model.constraints))),
      jacobian_(model.program, schedule_, data.values.size(), columns_, model.constraints),
      is_coordinate_(find_coordinates(model)) {
  const graph::Adjacency& pattern = jacobian_.matrix().pattern;
  graph::Matching matching(pattern.size(), pattern.size());
  if (!matching.complete(pattern, [](Index, Index) { return true; })) return;
  const graph::Adjacency sorted = graph::sort_into_blocks(pattern, matching);
  std::vector<bool> follows_loop(pattern.size());
  places_.resize(pattern.size());
  block_of_column_.assign(pattern.size(), graph::none);
  for (Index k = 0; k < sorted.size(); ++k) {
    Block block{{sorted[k].begin(), sorted[k].end()}};
    bool reads_loop = false;
    for (const Index row : block.rows) {
      const Index column = matching.column_of(row);
      const Slot slot = column < columns_.size() ? columns_[column].value : no_slot;
      if (is_coordinate(slot)) block.coordinates.push_back(slot);
      reads_loop |= std::ranges::any_of(pattern[row], [&](Index read) { return bool{follows_loop[read]}; });
    }
    if (!reads_loop && block.coordinates.empty()) continue;
    for (const Index row : block.rows) follows_loop[matching.column_of(row)] = true;
    // A kept intermediate that is a block of its own has the determinant 1.
    if (block.rows.size() > largest_block || std::ranges::min(block.rows) >= columns_.size()) continue;
    for (Index place = 0; place < block.rows.size(); ++place) {
      places_[matching.column_of(block.rows[place])] = place;
      block_of_column_[matching.column_of(block.rows[place])] = static_cast<Index>(blocks_.size());
    }
    blocks_.push_back(std::move(block));
  }
}

bool LoopDeterminants::fits() const {
  return std::ranges::equal(columns_, dynamics_.implicit_part().unknowns(), {}, &Jacobian::Column::value,
                            &Newton::Unknown::slot);
}

double LoopDeterminants::determinant(const Block& block) {
  const SparseMatrix& matrix = jacobian_.matrix();
  const std::size_t size = block.rows.size();
  dense_.assign(size * size, 0);
  const auto row = [&](std::size_t k) { return dense_.data() + k * size; };
  for (std::size_t k = 0; k < size; ++k) {
    for (Index edge = matrix.pattern.starts[block.rows[k]]; edge < matrix.pattern.starts[block.rows[k] + 1]; ++edge) {
      const Index column = matrix.pattern.columns[edge];
      if (block_of_column_[column] == &block - blocks_.data()) row(k)[places_[column]] += matrix.values[edge];
    }
  }
  double product = 1;
  for (std::size_t k = 0; k < size; ++k) {
    std::size_t pivot = k;
    for (std::size_t other = k + 1; other < size; ++other) {
      if (std::abs(row(other)[k]) > std::abs(row(pivot)[k])) pivot = other;
    }
    if (pivot != k) std::swap_ranges(row(k), row(k) + size, row(pivot));
    product *= pivot != k ? -row(k)[k] : row(k)[k];
    if (product == 0) break;
    for (std::size_t other = k + 1; other < size; ++other) {
      const double factor = row(other)[k] / row(k)[k];
      for (std::size_t column = k + 1; factor != 0 && column < size; ++column)
        row(other)[column] -= factor * row(k)[column];
    }
  }
  return product;
}

std::vector<double> LoopDeterminants::compute() {
  schedule_.evaluate(data_.values.data());
  schedule_.differentiate(data_.values.data(), data_.partials.data());
  jacobian_.assemble(data_.partials.data());
  std::vector<double> result(blocks_.size());
  std::ranges::transform(blocks_, result.begin(), [&](const Block& block) { return determinant(block); });
  return result;
}

std::vector<double> LoopDeterminants::uncertainties() {
  const std::vector<Slot> implicit = slots_of(columns_, &Jacobian::Column::value);
  const Schedule& schedule = dynamics_.residuals().schedule();
  Perturbation perturbation(model_, data_, dynamics_);
  perturbation.linearize(schedule);
  const std::vector<double> noise = perturbation.errors_in(implicit, std::vector<double>(model_.unknown_count),
                                                           rounding_of_rows(model_.program, schedule, data_.values));
  const std::vector<double> exact = compute();
  const std::vector<double> point = data_.values;
  std::vector<double> largest(size());
  // Two unknowns that err by as much would cancel with some signs, so the sizes differ too.
  for (int pattern = 0; pattern < pattern_count; ++pattern) {
    for (std::size_t k = 0; k < implicit.size(); ++k)
      data_.values[implicit[k]] += magnification * noise[k] * pattern_at(k, pattern);
    const std::vector<double> disturbed = compute();
    for (std::size_t block = 0; block < size(); ++block)
      largest[block] = std::max(largest[block], std::abs(disturbed[block] / exact[block] - 1) / magnification);
    std::ranges::copy(point, data_.values.begin());
  }
  return largest;
}

}  // namespace couplet::runtime
