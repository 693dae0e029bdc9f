#include "runtime/spectrum/eigenvalues.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <tuple>

#include "include/couplet/error.h"
#include "runtime/core/numerics.h"
#include "runtime/graph/blocks.h"
#include "runtime/spectrum/lapack.h"
#include "runtime/spectrum/pencil_factors.h"

namespace couplet::runtime {
namespace {

using Complex = std::complex<double>;

/// Balancing converges in a few sweeps, and goes on only for a gain of 5%.
constexpr int most_balancing_sweeps = 100;
constexpr double least_balancing_gain = 0.95;
/// The error of the QR iteration, relative to the largest entry.
constexpr double qr_error = 4e-15;
/// An eigenvalue this far below the largest entry still has eight digits. A smaller one is found again by shift and
/// invert.
constexpr double direct_reach = 1e-7;
/// Likewise on either side of a shift, where the inverse costs digits too.
constexpr double shifted_reach = 1e-5;
/// Keeps a shift off the round numbers that eigenvalues often are.
constexpr double shift_offset = 1.2345678;
/// Eigenvalues whose sizes are closer than this ratio may come in either order, so one pass must find them all.
constexpr double distinct_sizes = 1.0001;
/// From here on, LAPACK gains more than it takes to load, and plain factors are worth a try before those of the pencil.
constexpr std::size_t least_large_size = 150;

struct Estimate {
  Complex value;
  double error;
};

[[noreturn]] void give_up() { throw Error(Error::Kind::solver_gave_up, "the poles could not be found"); }

double largest_entry(const Matrix& matrix) {
  double largest = 0;
  for (const std::vector<double>& row : matrix) largest = std::max(largest, largest_magnitude(row));
  return largest;
}

/// By the QR iteration, for a balanced matrix.
std::vector<Estimate> qr_eigenvalues(const Matrix& matrix) {
  const double error = qr_error * largest_entry(matrix);
  std::vector<Estimate> found;
  if (const auto values = matrix.size() >= least_large_size ? lapack_eigenvalues(matrix) : std::nullopt) {
    for (const Complex value : *values) found.push_back({value, error});
    return found;
  }
  const auto size = static_cast<Eigen::Index>(matrix.size());
  Eigen::MatrixXd dense(size, size);
  for (Eigen::Index i = 0; i < size; ++i) {
    for (Eigen::Index j = 0; j < size; ++j) dense(i, j) = matrix[i][j];
  }
  const Eigen::RealSchur<Eigen::MatrixXd> schur(dense, false);
  if (schur.info() != Eigen::Success) give_up();
  const Eigen::MatrixXd& t = schur.matrixT();
  for (Eigen::Index k = 0; k < size; ++k) {
    if (k + 1 == size || t(k + 1, k) == 0) {
      found.push_back({t(k, k), error});
      continue;
    }
    const double half_difference = (t(k, k) - t(k + 1, k + 1)) / 2;
    const Complex root = std::sqrt(Complex(half_difference * half_difference + t(k + 1, k) * t(k, k + 1)));
    const double middle = t(k, k) - half_difference;
    found.insert(found.end(), {{middle + root, error}, {middle - root, error}});
    ++k;
  }
  return found;
}

/// `A - s I` without its eigenvalues at 0: conserved quantities stand in the place of dependent rows.
class DeflatedPencil {
 public:
  explicit DeflatedPencil(const Matrix& matrix) : rows_(matrix.size()), is_conserved_(matrix.size()) {
    ErrorSource source;
    UncertainMatrix identity(matrix.size());
    for (std::uint32_t i = 0; i < matrix.size(); ++i) {
      identity[i].push_back({i, {1}});
      for (std::uint32_t j = 0; j < matrix.size(); ++j) {
        if (matrix[i][j] != 0) rows_[i].push_back({j, {matrix[i][j], source.draw(epsilon * matrix[i][j])}});
      }
    }
    PencilFactors factors;
    if (matrix.size() >= least_large_size && factors.factor_regular(rows_)) return;
    if (!factors.factor(rows_, identity)) give_up();
    zero_count_ = factors.shuffles().size();
    for (const PencilFactors::Shuffle& shuffle : factors.shuffles()) {
      rows_[shuffle.row] = shuffle.conserved;
      is_conserved_[shuffle.row] = true;
    }
  }

  [[nodiscard]] std::size_t zero_count() const { return zero_count_; }

  /// By shift and invert, which is accurate for those about as large as the shift. Empty if that is one of them.
  [[nodiscard]] std::vector<Estimate> eigenvalues_near(double shift) const {
    UncertainMatrix shifted = rows_;
    std::vector<std::uint32_t> kept;
    for (std::uint32_t i = 0; i < shifted.size(); ++i) {
      if (is_conserved_[i]) continue;
      kept.push_back(i);
      const auto diagonal = std::ranges::find(shifted[i], i, &UncertainEntry::column);
      (diagonal != shifted[i].end() ? *diagonal : shifted[i].emplace_back(UncertainEntry{i, {}})).number.value -= shift;
    }
    PencilFactors factors;
    if (!factors.factor(shifted, UncertainMatrix(shifted.size()))) return {};
    Matrix transposed_inverse;
    std::vector<double> unit(shifted.size());
    for (const std::uint32_t column : kept) {
      unit[column] = shift;
      const std::vector<double> solution = factors.solve_values(unit);
      unit[column] = 0;
      std::vector<double>& entries = transposed_inverse.emplace_back();
      for (const std::uint32_t row : kept) entries.push_back(solution[row]);
    }
    balance(transposed_inverse);
    std::vector<Estimate> found = qr_eigenvalues(transposed_inverse);
    for (auto& [value, error] : found) {
      error *= shift / std::norm(value);
      value = value == 0.0 ? HUGE_VAL : shift + shift / value;
    }
    return found;
  }

 private:
  UncertainMatrix rows_;
  std::vector<bool> is_conserved_;
  std::size_t zero_count_ = 0;
};

/// Finds the eigenvalues of an irreducible block. Each pass, with a smaller shift, gives the largest of those that are
/// still missing.
void add_eigenvalues(Matrix block, std::vector<Complex>& found) {
  balance(block);
  const DeflatedPencil pencil(block);
  found.insert(found.end(), pencil.zero_count(), 0.0);
  std::size_t missing = block.size() - pencil.zero_count();
  const auto take_down_to = [&](double least, std::vector<Estimate> estimates) {
    const auto size = [](const Estimate& estimate) { return std::abs(estimate.value); };
    std::ranges::sort(estimates, {}, size);
    std::size_t first = 0;
    for (; first < missing && size(estimates[first]) < least; ++first) {
      least = std::max(least, distinct_sizes * size(estimates[first]));
    }
    for (; missing > first; --missing) {
      const auto [value, error] = estimates[missing - 1];
      // A part that is only noise would make an undamped pole unstable, or a real one oscillate.
      const auto cleaned = [&](double part, double other) {
        return std::abs(part) <= std::min(error, std::abs(other)) ? 0 : part;
      };
      found.emplace_back(cleaned(value.real(), value.imag()), cleaned(value.imag(), value.real()));
    }
  };
  const double largest = largest_entry(block);
  // Rounding scatters a multiple zero among the other eigenvalues, so then even the first pass needs the pencil.
  const bool is_direct = pencil.zero_count() == 0;
  if (is_direct) take_down_to(direct_reach * largest, qr_eigenvalues(block));
  double shift = shift_offset * largest * (is_direct ? direct_reach * shifted_reach : std::sqrt(shifted_reach));
  while (missing > 0) {
    if (!std::isnormal(shift)) give_up();
    std::vector<Estimate> estimates = pencil.eigenvalues_near(shift);
    if (estimates.empty()) {
      shift /= shift_offset;
      continue;
    }
    take_down_to(shift * shifted_reach, std::move(estimates));
    shift *= shifted_reach * shifted_reach;
  }
}

/// The diagonal blocks of the block triangular form, which have the same eigenvalues.
graph::Adjacency irreducible_blocks(const Matrix& matrix) {
  graph::Adjacency pattern;
  graph::Matching diagonal(matrix.size(), matrix.size());
  for (graph::Index i = 0; i < matrix.size(); ++i) {
    for (graph::Index j = 0; j < matrix.size(); ++j) {
      if (!std::isfinite(matrix[i][j])) give_up();
      if (i == j || matrix[i][j] != 0) pattern.add(j);
    }
    pattern.end_row();
    diagonal.pair(i, i);
  }
  return graph::sort_into_blocks(pattern, diagonal);
}

}  // namespace

std::vector<double> balance(Matrix& matrix) {
  // Columns are slow to go through, and most of a large one is zeros.
  graph::Adjacency columns_of;
  for (graph::Index i = 0; i < matrix.size(); ++i) {
    for (graph::Index j = 0; j < matrix.size(); ++j) {
      if (i != j && matrix[i][j] != 0) columns_of.add(j);
    }
    columns_of.end_row();
  }
  const graph::Adjacency rows_of = columns_of.transposed(columns_of.size());
  std::vector<double> factors(matrix.size(), 1);
  bool changed = true;
  for (int sweep = 0; changed && sweep < most_balancing_sweeps; ++sweep) {
    changed = false;
    for (graph::Index k = 0; k < matrix.size(); ++k) {
      double column = 0;
      double row = 0;
      for (const graph::Index other : rows_of[k]) column += std::abs(matrix[other][k]);
      for (const graph::Index other : columns_of[k]) row += std::abs(matrix[k][other]);
      const double factor = column > 0 && row > 0 ? std::exp2(std::round(std::log2(row / column) / 2)) : 1;
      if (!(column * factor + row / factor < least_balancing_gain * (column + row))) continue;
      for (const graph::Index other : rows_of[k]) matrix[other][k] *= factor;
      for (const graph::Index other : columns_of[k]) matrix[k][other] /= factor;
      factors[k] *= factor;
      changed = true;
    }
  }
  return factors;
}

std::vector<Complex> eigenvalues(const Matrix& matrix) {
  std::vector<Complex> found;
  const graph::Adjacency blocks = irreducible_blocks(matrix);
  for (graph::Index index = 0; index < blocks.size(); ++index) {
    Matrix block;
    for (const graph::Index i : blocks[index]) {
      std::vector<double>& row = block.emplace_back();
      for (const graph::Index j : blocks[index]) row.push_back(matrix[i][j]);
    }
    if (block.size() == 1) {
      found.emplace_back(block[0][0] + 0.0);
    } else {
      add_eigenvalues(std::move(block), found);
    }
  }
  std::ranges::sort(found, {}, [](Complex value) { return std::tuple{std::abs(value), -value.real(), -value.imag()}; });
  return found;
}

}  // namespace couplet::runtime
