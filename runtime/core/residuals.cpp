#include "runtime/core/residuals.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "runtime/linear/vectorized.h"

namespace couplet::runtime {
namespace {

/// So many equalities are subtracted by vector instructions if their sides lie in adjacent slots, as those of arrays
/// do.
constexpr std::size_t block_size = 32;

std::vector<bool> contiguous_blocks(std::span<const Equality> equalities) {
  const auto has_gap = [](Equality a, Equality b) { return b.left != a.left + 1 || b.right != a.right + 1; };
  std::vector<bool> result(equalities.size() / block_size);
  for (std::size_t k = 0; k < result.size(); ++k) {
    const std::span<const Equality> block = equalities.subspan(k * block_size, block_size);
    result[k] = std::ranges::adjacent_find(block, has_gap) == block.end();
  }
  return result;
}

/// Returns whether all differences are finite.
COUPLET_VECTORIZED bool subtract_block(const double* left, const double* right, double* differences) {
  std::int64_t failures = 0;
#pragma omp simd reduction(| : failures)
  for (std::size_t k = 0; k < block_size; ++k) {
    differences[k] = left[k] - right[k];
    failures |= std::abs(differences[k]) < HUGE_VAL ? 0 : 1;
  }
  return failures == 0;
}

}  // namespace

CrossingResults::CrossingResults(const Program& program, const Schedule& live) {
  for (const Row row : live.rows()) {
    if (program.kernel(row).is_crossing) slots_.push_back(program.target(row));
  }
  saved_.resize(slots_.size());
}

void CrossingResults::save(const std::vector<double>& values) {
  for (std::size_t k = 0; k < slots_.size(); ++k) saved_[k] = values[slots_[k]];
}

void CrossingResults::restore(std::vector<double>& values) const {
  for (std::size_t k = 0; k < slots_.size(); ++k) values[slots_[k]] = saved_[k];
}

std::vector<Slot> CrossingResults::changed(const std::vector<double>& values) const {
  std::vector<Slot> slots;
  for (std::size_t k = 0; k < slots_.size(); ++k) {
    if (!same_result(values[slots_[k]], saved_[k])) slots.push_back(slots_[k]);
  }
  return slots;
}

Residuals::Residuals(const Program& program, RunData& data, std::vector<Equality> equalities)
    : data_(data),
      equalities_(std::move(equalities)),
      is_contiguous_(contiguous_blocks(equalities_)),
      held_(program, data.values.size(), slots_of(equalities_), Crossings::held),
      live_(std::ranges::any_of(program.kernels, &Kernel::is_crossing)
                ? Schedule(program, data.values.size(), slots_of(equalities_), Crossings::live)
                : Schedule()),
      crossings_(program, live_) {}

/// For the blocks that begin in this range.
bool Residuals::subtract_sides(std::size_t begin, std::size_t end, double* residuals) const {
  const double* values = data_.values.data();
  bool finite = true;
  for (std::size_t block = (begin + block_size - 1) / block_size; block * block_size < end; ++block) {
    const std::size_t first = block * block_size;
    if (block < is_contiguous_.size() && is_contiguous_[block]) {
      finite &= subtract_block(values + equalities_[first].left, values + equalities_[first].right, residuals + first);
      continue;
    }
    for (std::size_t k = first; k < std::min(first + block_size, equalities_.size()); ++k) {
      residuals[k] = values[equalities_[k].left] - values[equalities_[k].right];
      finite &= std::isfinite(residuals[k]);
    }
  }
  return finite;
}

bool Residuals::subtract_sides(double* residuals) const {
  std::atomic<bool> finite = true;
  data_.side_thread.split(equalities_.size(), [&](std::size_t begin, std::size_t end) {
    if (!subtract_sides(begin, end, residuals)) finite = false;
  });
  return finite;
}

bool Residuals::compute(double* residuals) {
  data_.evaluate(held_);
  if (subtract_sides(residuals)) return true;
  if (crossings_.empty()) return false;
  crossings_.save(data_.values);
  live_.evaluate(data_.values.data());
  crossings_.restore(data_.values);
  return subtract_sides(residuals);
}

}  // namespace couplet::runtime
