// Newton's method where the Jacobian is singular, or singular but for rounding.

#include <algorithm>
#include <cmath>

#include "runtime/nonlinear/newton.h"

namespace couplet::runtime {
namespace {

/// In scales of the free unknowns. The first gets off a multiple root, and the others off a flat part to either side.
constexpr std::array nudges{1e-4, 1e-2, -3e-2, 0.3, -1.0, 3.0, -10.0, 1e2, -1e3, 1e4, -1e5, 1e6, -1e7};
/// Another solution is sought this many scales away. A multiple root draws the point back by more than the second
/// share.
constexpr double probe_distance = 1e-2;
constexpr double drawn_back = 0.5;

}  // namespace

std::vector<double> Newton::scales() const {
  std::vector<double> result(unknowns_.size());
  for (std::size_t k = 0; k < result.size(); ++k) {
    const Slot slot = unknowns_[k].slot;
    const double range = slot < data_.ranges.size() ? data_.ranges[slot] : highest_[k] - lowest_[k];
    result[k] = std::max({std::abs(data_.values[slot]), unknowns_[k].nominal, range});
  }
  return result;
}

void Newton::factor_revealing_rank() {
  std::vector<double> noise(unknowns_.size());
  for (const std::vector<double>& errors : residual_noise()) {
    for (std::size_t k = 0; k < noise.size(); ++k) {
      if (std::isfinite(errors[k])) noise[k] = std::max(noise[k], std::abs(errors[k]));
    }
  }
  jacobian_.assemble(data_.partials.data(), step_length_);
  jacobian_.factor_revealing_rank(scales(), std::move(noise));
  factored_ = true;
}

/// A move of the free unknowns by about so many scales, along which the equations do not change to first order.
std::vector<double> Newton::free_move(std::span<const std::uint32_t> free, double distance) {
  const std::vector<double> sizes = scales();
  std::vector<double> move(unknowns_.size());
  for (const std::uint32_t k : free) move[k] = distance * std::abs(pattern_at(k, 0)) * sizes[k];
  jacobian_.complete_null_vector(move.data());
  return move;
}

void Newton::shift(const std::vector<double>& move) {
  for (std::size_t k = 0; k < move.size(); ++k) put(k, data_.values[unknowns_[k].slot] + move[k]);
}

bool Newton::iterate_revealing_rank() {
  reveals_rank_ = true;
  if (iterate(most_iterations)) return true;
  // The equations may ask for a change that no slope here can give.
  const Slot stuck = singular_slot_;
  for (const double distance : nudges) {
    const std::vector<std::uint32_t> free = factored_ ? jacobian_.free_columns() : std::vector<std::uint32_t>();
    if (free.empty()) break;
    std::vector<double> before;
    read(before);
    shift(free_move(free, distance));
    if (iterate(most_iterations)) {
      put_back_free_unknowns();
      return true;
    }
    if (!evaluate()) write(before);
  }
  singular_slot_ = stuck;
  return false;
}

void Newton::put_back_free_unknowns() {
  const std::vector<std::uint32_t> free = jacobian_.free_columns();
  if (free.empty()) return;
  std::vector<double> solution;
  read(solution);
  std::vector<double> move(unknowns_.size());
  for (const std::uint32_t k : free) move[k] = start_[k] - solution[k];
  jacobian_.complete_null_vector(move.data());
  shift(move);
  if (iterate(most_iterations)) return;
  write(solution);
  iterate(1);
}

std::vector<bool> Newton::loose_unknowns() {
  std::vector<bool> is_loose(unknowns_.size());
  if (!reveals_rank_) return is_loose;
  const std::vector<double> move = free_move(jacobian_.free_columns(), 1);
  for (std::size_t k = 0; k < move.size(); ++k) is_loose[k] = move[k] != 0;
  return is_loose;
}

std::vector<Slot> Newton::move_to_other_solution() {
  std::vector<double> solution;
  std::vector<double> other;
  read(solution);
  const auto return_to_solution = [&] {
    write(solution);
    reveals_rank_ = true;
    if (evaluate()) factor_revealing_rank();
  };
  return_to_solution();
  if (!factored_) return {};
  const std::vector<std::uint32_t> all_free = jacobian_.free_columns();
  for (const double distance : {probe_distance, -probe_distance}) {
    // What is drawn back does not quite arrive, so it is left alone in the next try.
    for (std::vector<std::uint32_t> free = all_free; !free.empty(); return_to_solution()) {
      const std::vector<double> move = free_move(free, distance);
      shift(move);
      if (!iterate(most_iterations)) free.clear();
      read(other);
      const auto is_back = [&](std::size_t k) {
        return !(std::abs(other[k] - solution[k]) > drawn_back * std::abs(move[k]));
      };
      if (free.empty() || std::erase_if(free, is_back) > 0) continue;
      const std::vector<double> sizes = scales();
      std::vector<Slot> slots;
      for (std::size_t k = 0; k < move.size(); ++k) {
        const bool shows = std::abs(move[k]) > RankRevealingLu::visible_share * probe_distance * sizes[k];
        if (shows && !is_back(k)) slots.push_back(unknowns_[k].slot);
      }
      return slots;
    }
  }
  reveals_rank_ = factored_ = !all_free.empty();
  return {};
}

}  // namespace couplet::runtime
