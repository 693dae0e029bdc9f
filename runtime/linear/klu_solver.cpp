#include "runtime/linear/klu_solver.h"

#include <new>

namespace couplet::runtime {
namespace {

/// KLU's own pivots let entries grow by up to 1,000 in a step. They serve again until they are ten times as bad.
constexpr double most_growth = 1e4;
/// After so many solutions more are likely to follow, which pays for copying the pivots to `TriangularFactors`.
constexpr int solves_worth_a_copy = 8;

}  // namespace

KluSolver::KluSolver(const graph::Adjacency& pattern, Blocks blocks)
    : starts_(pattern.starts.begin(), pattern.starts.end()), columns_(pattern.columns.begin(), pattern.columns.end()) {
  klu_defaults(&common_);
  common_.ordering = 0;  // AMD
  common_.btf = blocks == Blocks::triangular ? 1 : 0;
  symbolic_ = klu_analyze(size(), starts_.data(), columns_.data(), &common_);
  if (symbolic_ == nullptr) throw std::bad_alloc();
}

KluSolver::~KluSolver() {
  klu_free_numeric(&numeric_, &common_);
  klu_free_symbolic(&symbolic_, &common_);
}

bool KluSolver::factor(const SparseMatrix& matrix) {
  if (numeric_ != nullptr) {
    if (!factors_) take_over_pivots();
    if (factors_->factor(matrix) <= most_growth) return true;
  }
  factors_.reset();
  klu_free_numeric(&numeric_, &common_);
  factored_ = matrix;
  solves_ = 0;
  numeric_ = klu_factor(starts_.data(), columns_.data(), factored_.values.data(), symbolic_, &common_);
  if (common_.status < 0) throw std::bad_alloc();
  return numeric_ != nullptr;
}

void KluSolver::solve(double* vector) {
  if (!factors_ && numeric_ != nullptr && ++solves_ == solves_worth_a_copy) {
    take_over_pivots();
    if (factors_->factor(factored_) > most_growth) factors_.reset();
  }
  if (factors_) {
    factors_->solve(vector);
  } else {
    klu_tsolve(symbolic_, numeric_, size(), 1, vector, &common_);
  }
}

void KluSolver::solve_transposed(double* vector) {
  if (factors_) {
    factors_->solve_transposed(vector);
  } else {
    klu_solve(symbolic_, numeric_, size(), 1, vector, &common_);
  }
}

std::uint32_t KluSolver::singular_column() const {
  const int position = common_.numerical_rank;
  return position < 0 || position >= size() ? 0 : static_cast<std::uint32_t>(symbolic_->P[position]);
}

SolverCost KluSolver::cost() const {
  const double entries = symbolic_->lnz + symbolic_->unz + symbolic_->nzoff;
  return {symbolic_->est_flops / 2 + entries, entries};
}

// KLU's columns are the matrix's rows, so its U and the entries outside the blocks make the lower factor.
void KluSolver::take_over_pivots() {
  struct Columns {
    std::vector<int> starts;
    std::vector<int> rows;
    std::vector<double> values;
  };
  const auto count = static_cast<std::size_t>(size());
  const auto with_room = [&](std::size_t entries) {
    return Columns{std::vector<int>(count + 1), std::vector<int>(entries + 1), std::vector<double>(entries + 1)};
  };
  Columns upper = with_room(numeric_->lnz);
  Columns lower = with_room(numeric_->unz);
  Columns outside = with_room(numeric_->nzoff);
  klu_extract(numeric_, symbolic_, upper.starts.data(), upper.rows.data(), upper.values.data(), lower.starts.data(),
              lower.rows.data(), lower.values.data(), outside.starts.data(), outside.rows.data(), outside.values.data(),
              nullptr, nullptr, nullptr, nullptr, &common_);
  TriangularFactors::Pattern pattern;
  pattern.block_starts.assign(symbolic_->R, symbolic_->R + symbolic_->nblocks + 1);
  pattern.rows.reserve(count);
  pattern.columns.reserve(upper.rows.size() + lower.rows.size() + outside.rows.size());
  const auto append = [&](const Columns& part, int first, int end) {
    for (int k = first; k < end; ++k) pattern.columns.push_back(numeric_->Pnum[part.rows[k]]);
    return static_cast<graph::Index>(pattern.columns.size());
  };
  for (std::size_t k = 0; k < count; ++k) {
    TriangularFactors::Pattern::Row& row = pattern.rows.emplace_back();
    row.row = symbolic_->Q[k];
    row.first = static_cast<graph::Index>(pattern.columns.size());
    row.lower = append(outside, outside.starts[k], outside.starts[k + 1]);
    // The diagonal comes last in a column of U, and first in one of L.
    row.pivot = append(lower, lower.starts[k], lower.starts[k + 1] - 1);
    row.end = append(upper, upper.starts[k], upper.starts[k + 1]);
  }
  factors_.emplace(std::move(pattern));
}

}  // namespace couplet::runtime
