#include <algorithm>
#include <cmath>

#include "runtime/linear/linear_solver.h"

namespace couplet::runtime {
namespace {

/// Gaussian elimination with partial pivoting. Small matrices are mostly zeros too, and a call is over before a
/// vectorized loop has set itself up, so the loops are plain and run over the nonzeros.
class SmallSolver final : public LinearSolver {
 public:
  bool factor(const SparseMatrix& matrix) override {
    load(matrix);
    entries_.resize(dense_.size());
    Entry* entry = entries_.data();
    for (std::uint32_t k = 0; k < size_; ++k) {
      choose_pivot(k);
      const double* pivot_row = row(k);
      if (!std::isnormal(pivot_row[k])) {
        singular_column_ = k;
        return false;
      }
      Step& step = steps_[k];
      step.pivot_reciprocal = 1 / pivot_row[k];
      const auto collect = [&](std::uint32_t first, std::uint32_t end) {
        for (std::uint32_t column = first; column < end; ++column) {
          *entry = {pivot_row[column], column};
          entry += pivot_row[column] != 0 ? 1 : 0;
        }
        return entry;
      };
      step.lower = entry;
      step.upper = collect(0, k);
      step.end = collect(k + 1, size_);
      for (std::uint32_t i = k + 1; i < size_; ++i) {
        double* target = row(i);
        if (target[k] == 0) continue;
        const double multiplier = target[k] /= pivot_row[k];
        for (const Entry* at = step.upper; at != step.end; ++at) target[at->column] -= multiplier * at->value;
      }
    }
    singular_column_ = size_;
    return true;
  }

  void solve(double* vector) override {
    for (std::uint32_t k = 0; k < singular_column_; ++k) {
      const Step& step = steps_[k];
      double sum = vector[step.row] * step.scale;
      for (const Entry* at = step.lower; at != step.upper; ++at) sum -= at->value * work_[at->column];
      work_[k] = sum;
    }
    for (std::uint32_t k = singular_column_; k-- > 0;) {
      const Step& step = steps_[k];
      double sum = work_[k];
      // The unknown that was found last comes last, so that the rest need not wait for it.
      for (const Entry* at = step.end; at-- != step.upper;) sum -= at->value * vector[at->column];
      vector[k] = sum * step.pivot_reciprocal;
    }
    mark_if_singular(vector);
  }

  void solve_transposed(double* vector) override {
    for (std::uint32_t k = 0; k < singular_column_; ++k) {
      const Step& step = steps_[k];
      const double known = work_[k] = vector[k] * step.pivot_reciprocal;
      for (const Entry* at = step.upper; at != step.end; ++at) vector[at->column] -= at->value * known;
    }
    for (std::uint32_t k = singular_column_; k-- > 0;) {
      const Step& step = steps_[k];
      const double known = work_[k];
      for (const Entry* at = step.lower; at != step.upper; ++at) work_[at->column] -= at->value * known;
      vector[step.row] = known * step.scale;
    }
    mark_if_singular(vector);
  }

  [[nodiscard]] std::uint32_t singular_column() const override { return singular_column_; }

 private:
  struct Entry {
    double value;
    std::uint32_t column;
  };
  /// A row of the factors: its entries left of the diagonal, and then those right of it.
  struct Step {
    std::uint32_t row;
    double scale;
    double pivot_reciprocal;
    const Entry* lower;
    const Entry* upper;
    const Entry* end;
  };

  double* row(std::uint32_t k) { return &dense_[std::size_t{steps_[k].row} * size_]; }

  void load(const SparseMatrix& matrix) {
    const graph::Adjacency& pattern = matrix.pattern;
    size_ = pattern.size();
    dense_.assign(std::size_t{size_} * size_, 0);
    steps_.resize(size_);
    work_.resize(size_);
    for (std::uint32_t k = 0; k < size_; ++k) {
      steps_[k].row = k;
      const double scale = steps_[k].scale = matrix.row_scale(k);
      double* target = row(k);
      for (auto edge = pattern.starts[k]; edge < pattern.starts[k + 1]; ++edge) {
        target[pattern.columns[edge]] = matrix.values[edge] * scale;
      }
    }
  }

  void choose_pivot(std::uint32_t k) {
    std::uint32_t best = k;
    double largest = std::abs(row(k)[k]);
    for (std::uint32_t i = k + 1; i < size_; ++i) {
      const double size = std::abs(row(i)[k]);
      best = size > largest ? i : best;
      largest = std::max(largest, size);
    }
    std::swap(steps_[k].row, steps_[best].row);
    std::swap(steps_[k].scale, steps_[best].scale);
  }

  void mark_if_singular(double* vector) const {
    if (singular_column_ < size_) std::fill_n(vector, size_, NAN);
  }

  std::uint32_t size_ = 0;
  std::uint32_t singular_column_ = 0;
  std::vector<double> dense_;  ///< By the matrix's rows, which stay in place.
  std::vector<Entry> entries_;
  std::vector<Step> steps_;
  std::vector<double> work_;
};

}  // namespace

std::unique_ptr<LinearSolver> make_small_solver() { return std::make_unique<SmallSolver>(); }

}  // namespace couplet::runtime
