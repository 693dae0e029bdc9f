#include "runtime/contact/complementarity.h"

#include <cmath>

#include "runtime/core/exchange.h"

namespace couplet::runtime {
namespace {

/// A sum below this fraction of its terms is taken for 0, and so is such a pivot. That makes a redundant row dependent.
constexpr double noise = 1e-10;
/// A row is mostly driven once or twice. This many drives mean that the method cycles, on a matrix that is not
/// symmetric.
constexpr std::size_t most_drives_per_row = 20;

}  // namespace

double Complementarity::row_value(std::size_t row) const {
  if (active_[row]) return 0;
  double value = offset_[row];
  double magnitude = std::abs(value);
  for (std::size_t column = 0; column < matrix_.size; ++column) {
    value += matrix_(row, column) * x_[column];
    magnitude += std::abs(matrix_(row, column) * x_[column]);
  }
  return std::abs(value) > noise * magnitude ? value : 0;
}

/// Whether an entry of the tableau is more than rounding. The column must not be active, and the row must be active or
/// on the diagonal.
bool Complementarity::is_significant(std::size_t row, std::size_t column) const {
  if (row == column) return tableau_(row, row) > noise * std::abs(matrix_(row, row));
  return std::abs(tableau_(row, column)) > noise * std::sqrt(std::abs(matrix_(column, column) / matrix_(row, row)));
}

bool Complementarity::is_violated(std::size_t row, Bounds bounds) const {
  const double value = row_value(row);
  if (std::abs(value) <= negligible_ && !is_significant(row, row)) return false;
  return (value < 0 && x_[row] < bounds.upper) || (value > 0 && x_[row] > bounds.lower);
}

void Complementarity::exchange(std::size_t pivot) {
  const auto row_at = [&](std::size_t row) { return std::span(&tableau_(row, 0), matrix_.size); };
  jordan_exchange(matrix_.size, row_at, pivot, pivot);
  active_[pivot] = !active_[pivot];
}

void Complementarity::clear() {
  x_.assign(matrix_.size, 0);
  active_.assign(matrix_.size, false);
  tableau_ = matrix_;
}

double Complementarity::independence(std::size_t row) const {
  return !active_[row] && is_significant(row, row) ? tableau_(row, row) / matrix_(row, row) : 0;
}

void Complementarity::activate(std::size_t row) {
  if (!active_[row] && is_significant(row, row)) exchange(row);
}

// Moves one `x`, with the active rows kept at 0, until its row is 0 or it reaches a bound. An active `x` that reaches
// a bound on the way stays there.
bool Complementarity::drive(std::size_t driven, std::span<const Bounds> bounds) {
  const double sign = row_value(driven) < 0 ? 1 : -1;
  const auto pace = [&](std::size_t row) {
    if (row == driven) return sign;
    return active_[row] && is_significant(row, driven) ? sign * tableau_(row, driven) : 0;
  };
  const auto bound_ahead = [&](std::size_t row) { return pace(row) > 0 ? bounds[row].upper : bounds[row].lower; };
  while (true) {
    double length = is_significant(driven, driven) ? std::abs(row_value(driven)) / tableau_(driven, driven) : HUGE_VAL;
    std::size_t blocking = matrix_.size;
    for (std::size_t row = 0; row < matrix_.size; ++row) {
      if (pace(row) == 0) continue;
      const double room = (bound_ahead(row) - x_[row]) / pace(row);
      if (!(room < length)) continue;
      length = room;
      blocking = row;
    }
    if (!std::isfinite(length)) return false;
    for (std::size_t row = 0; row < matrix_.size; ++row) x_[row] += length * pace(row);
    if (blocking == matrix_.size) {
      exchange(driven);
      return true;
    }
    x_[blocking] = bound_ahead(blocking);
    if (blocking == driven) return true;
    exchange(blocking);
  }
}

bool Complementarity::solve(std::span<const double> offset, std::span<const Bounds> bounds) {
  offset_.assign(offset.begin(), offset.end());
  clear();
  for (std::size_t drives = 0; drives < most_drives_per_row * (matrix_.size + 1); ++drives) {
    std::size_t driven = 0;
    while (driven < matrix_.size && !is_violated(driven, bounds[driven])) ++driven;
    if (driven == matrix_.size) return true;
    if (!drive(driven, bounds)) return false;
  }
  return false;
}

std::vector<double> Complementarity::cancel(std::span<const double> offset) const {
  std::vector<double> result(matrix_.size);
  for (std::size_t row = 0; row < matrix_.size; ++row) {
    for (std::size_t column = 0; column < matrix_.size; ++column) {
      if (active_[row] && active_[column]) result[row] -= tableau_(row, column) * offset[column];
    }
  }
  return result;
}

}  // namespace couplet::runtime
