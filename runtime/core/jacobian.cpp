#include "runtime/core/jacobian.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/sweeps.h"
#include "runtime/core/time.h"
#include "runtime/core/vector_loops.h"

namespace couplet::runtime {
namespace {

constexpr std::size_t always_dense_size = 24;
constexpr std::size_t largest_dense_size = 300;
constexpr std::uint32_t widest_gradient = 12;
/// An iteration that leaves out this share of each row still gains a digit each time.
constexpr double negligible_coupling = 0.1;

constexpr double generous = 1024;

}  // namespace

class Jacobian::Planner {
 public:
  Planner(Jacobian& jacobian, std::size_t slot_count, std::span<const Column> columns)
      : jacobian_(jacobian), gradients_(slot_count) {
    for (const Column& column : columns) {
      const std::uint32_t index = add_column(column.value);
      if (column.rate != no_slot) jacobian_.rate_entries_.push_back(seed(column.rate, index));
    }
  }

  void chain(const Program& program, Row row, bool may_keep) {
    for (const Slot input : program.inputs(row)) {
      if (!may_keep || gradients_[input].count <= widest_gradient) continue;
      const Gradient eliminated = gradients_[input];
      add_column(input);
      kept_.emplace_back(gradients_[input], eliminated);
    }
    const auto first = static_cast<std::uint32_t>(entry_columns_.size());
    if (!may_keep) lay_out_in_order(program.inputs(row), first);
    std::vector<Product>& products = jacobian_.products_;
    std::uint32_t partial = program.first_partial(row);
    for (const Slot input : program.inputs(row)) {
      const Gradient source = gradients_[input];
      for (std::uint32_t k = 0; k < source.count; ++k) {
        const std::uint32_t destination = place(entry_columns_, first, entry_columns_[source.start + k]);
        if (k > 0 && products.back().destination + products.back().count == destination) {
          ++products.back().count;
        } else {
          products.push_back({partial, source.start + k, destination, 1});
        }
      }
      ++partial;
    }
    gradients_[program.target(row)] = {first, static_cast<std::uint32_t>(entry_columns_.size()) - first};
  }

  void finish(std::span<const Equality> equalities) {
    for (const Equality& equality : equalities) add_matrix_row(gradients_[equality.left], gradients_[equality.right]);
    for (const auto& [own, eliminated] : kept_) add_matrix_row(own, eliminated);
    jacobian_.entries_.resize(entry_columns_.size());
    jacobian_.matrix_.values.resize(jacobian_.matrix_.pattern.columns.size());
  }

 private:
  struct Gradient {
    std::uint32_t start = 0;
    std::uint32_t count = 0;
  };

  std::uint32_t seed(Slot slot, std::uint32_t column) {
    gradients_[slot] = {static_cast<std::uint32_t>(entry_columns_.size()), 1};
    entry_columns_.push_back(column);
    return gradients_[slot].start;
  }

  std::uint32_t add_column(Slot slot) {
    const auto column = static_cast<std::uint32_t>(positions_.size());
    positions_.push_back(0);
    jacobian_.column_slots_.push_back(slot);
    jacobian_.unit_entries_.push_back(seed(slot, column));
    return column;
  }

  /// The column's position in the tail of `list` that begins at `first`; it is appended if it is not there.
  std::uint32_t place(std::vector<std::uint32_t>& list, std::uint32_t first, std::uint32_t column) {
    std::uint32_t& position = positions_[column];
    if (position < first || position >= list.size() || list[position] != column) {
      position = static_cast<std::uint32_t>(list.size());
      list.push_back(column);
    }
    return position;
  }

  /// Wide gradients then add up in few, long runs.
  void lay_out_in_order(std::span<const Slot> inputs, std::uint32_t first) {
    for (const Slot input : inputs) {
      const auto [start, count] = gradients_[input];
      for (std::uint32_t k = start; k < start + count; ++k) place(entry_columns_, first, entry_columns_[k]);
    }
    const auto added = std::span(entry_columns_).subspan(first);
    if (std::ranges::is_sorted(added)) return;
    std::ranges::sort(added);
    for (std::uint32_t k = 0; k < added.size(); ++k) positions_[added[k]] = first + k;
  }

  void add_matrix_row(Gradient left, Gradient right) {
    graph::Adjacency& pattern = jacobian_.matrix_.pattern;
    for (const auto& [side, sign] : {std::pair{left, 1.0}, std::pair{right, -1.0}}) {
      for (std::uint32_t entry = side.start; entry < side.start + side.count; ++entry) {
        const std::uint32_t position = place(pattern.columns, pattern.starts.back(), entry_columns_[entry]);
        jacobian_.copies_.push_back({position, entry, sign});
      }
    }
    pattern.end_row();
  }

  Jacobian& jacobian_;
  std::vector<Gradient> gradients_;
  std::vector<std::uint32_t> entry_columns_;
  std::vector<std::uint32_t> positions_;
  std::vector<std::pair<Gradient, Gradient>> kept_;
};

Jacobian::Jacobian(const Program& program, const Schedule& schedule, std::size_t slot_count,
                   std::span<const Column> columns, std::span<const Equality> equalities, Intermediates intermediates)
    : unknown_count_(columns.size()) {
  const auto plan = [&](bool may_keep) {
    Planner planner(*this, slot_count, columns);
    for (const Row row : schedule.rows()) planner.chain(program, row, may_keep);
    planner.finish(equalities);
  };
  const std::size_t size = columns.size();
  bool dense = size <= always_dense_size;
  plan(!dense && intermediates == Intermediates::keep_if_large);
  // The links of a spatial chain pass on so much that a full matrix of a few hundred rows is the smaller.
  if (!dense && size <= largest_dense_size && size * size <= 2 * matrix_.values.size()) {
    dense = true;
    if (column_slots_.size() > size) {
      *this = Jacobian(size);
      plan(false);
    }
  }
  solver_ = size <= always_dense_size ? make_small_solver() : dense ? make_dense_solver() : make_sparse_solver();
}

void Jacobian::assemble(const double* partials, double rate_factor) {
  std::ranges::fill(entries_, 0.0);
  for (const std::uint32_t entry : unit_entries_) entries_[entry] = 1;
  for (const std::uint32_t entry : rate_entries_) entries_[entry] = rate_factor;
  for (const Product& product : products_) {
    const double partial = partials[product.partial];
    if (!std::isfinite(partial) || partial == 0) continue;
    const double* from = &entries_[product.source];
    double* to = &entries_[product.destination];
    if (product.count < 8) {
      for (std::uint32_t k = 0; k < product.count; ++k) to[k] += partial * from[k];
    } else {
      linear_sum(product.count, 1, to, partial, from, to);
    }
  }
  std::ranges::fill(matrix_.values, 0.0);
  for (const Copy& copy : copies_) matrix_.values[copy.position] += copy.sign * entries_[copy.entry];
}

bool Jacobian::factor() {
  reveals_rank_ = false;
  inverse_diagonal_.clear();
  return has_factors_ = solver_->factor(matrix_);
}

bool Jacobian::factor_roughly() {
  const graph::Adjacency& pattern = matrix_.pattern;
  if (pattern.size() <= largest_dense_size || pattern.size() != unknown_count_) return factor();
  reveals_rank_ = false;
  inverse_diagonal_.clear();
  for (graph::Index row = 0; row < pattern.size(); ++row) {
    double diagonal = 0;
    double rest = 0;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      if (pattern.columns[edge] == row) diagonal = matrix_.values[edge];
      if (pattern.columns[edge] != row) rest += std::abs(matrix_.values[edge]);
    }
    if (!(rest < negligible_coupling * std::abs(diagonal))) return factor();
    inverse_diagonal_.push_back(1 / diagonal);
  }
  return has_factors_ = true;
}

template <class Solve>
void Jacobian::solve_padded(double* vector, Solve solve) {
  if (column_slots_.size() == unknown_count_) {
    solve(vector);
    return;
  }
  padded_.assign(vector, vector + unknown_count_);
  padded_.resize(column_slots_.size());
  solve(padded_.data());
  std::copy_n(padded_.begin(), unknown_count_, vector);
}

void Jacobian::solve(double* vector) {
  if (!inverse_diagonal_.empty()) {
    for (std::size_t k = 0; k < inverse_diagonal_.size(); ++k) vector[k] *= inverse_diagonal_[k];
    return;
  }
  solve_padded(vector, [&](double* padded) { reveals_rank_ ? revealing_.solve(padded) : solver_->solve(padded); });
}

void Jacobian::solve_transposed(double* vector) {
  solve_padded(vector, [&](double* padded) {
    reveals_rank_ ? revealing_.solve_transposed(padded) : solver_->solve_transposed(padded);
  });
}

// Each has a row of its own, which reads only earlier ones.
void Jacobian::add_scales_of_intermediates(std::vector<double>& scales) const {
  const graph::Adjacency& pattern = matrix_.pattern;
  for (auto row = static_cast<graph::Index>(unknown_count_); row < pattern.size(); ++row) {
    double largest = 0;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      if (pattern.columns[edge] < row)
        largest = std::max(largest, std::abs(matrix_.values[edge]) * scales[pattern.columns[edge]]);
    }
    // A generous scale makes it the pivot of that row, so that it is not left free in place of an unknown.
    scales.push_back(std::isnormal(largest) ? generous * largest : 1);
  }
}

void Jacobian::load_last_digits(std::span<const double> scales) {
  const graph::Adjacency& pattern = matrix_.pattern;
  padded_.assign(pattern.size(), 0);
  for (graph::Index row = 0; row < pattern.size(); ++row) {
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      if (pattern.columns[edge] < unknown_count_)
        padded_[row] += std::abs(matrix_.values[edge]) * scales[pattern.columns[edge]];
    }
    padded_[row] *= epsilon * pattern_at(row, 0);
  }
}

std::vector<double> Jacobian::effect_of_last_digits(std::span<const double> scales, std::vector<double>& errors) {
  load_last_digits(scales);
  errors.assign(padded_.data(), padded_.data() + unknown_count_);
  std::vector<double> changes = errors;
  solve(changes.data());
  return changes;
}

std::vector<double> Jacobian::effect_of_all_last_digits(std::span<const double> scales) {
  load_last_digits(scales);
  solver_->solve(padded_.data());
  return {padded_.data(), padded_.data() + unknown_count_};
}

void Jacobian::factor_revealing_rank(std::vector<double> scales, std::vector<double> noise) {
  add_scales_of_intermediates(scales);
  noise.resize(scales.size());
  revealing_.factor(matrix_, scales, noise);
  inverse_diagonal_.clear();
  has_factors_ = reveals_rank_ = true;
}

bool Jacobian::solve_above_noise(double* vector) {
  bool is_consistent = false;
  solve_padded(vector, [&](double* padded) { is_consistent = revealing_.solve_above_noise(padded); });
  return is_consistent;
}

void Jacobian::solve_with_free_columns(double* vector) {
  if (reveals_rank_)
    solve_padded(vector, [&](double* padded) { revealing_.solve(padded, true); });
  else
    solve(vector);
}

std::vector<std::uint32_t> Jacobian::free_columns() const {
  if (!reveals_rank_) return {};
  const std::span<const std::uint32_t> columns = revealing_.free_columns();
  return {columns.begin(), std::ranges::lower_bound(columns, unknown_count_)};
}

void Jacobian::complete_null_vector(double* vector) {
  solve_padded(vector, [&](double* padded) { revealing_.complete_null_vector(padded); });
}

bool Jacobian::solve_least_squares(double* vector) {
  std::uint32_t rank = 0;
  solve_padded(vector, [&](double* padded) { rank = runtime::solve_least_squares(matrix_, padded); });
  return rank == column_slots_.size();
}

}  // namespace couplet::runtime
