#include "runtime/core/jacobian.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/core/sweeps.h"
#include "runtime/core/time.h"
#include "runtime/core/vector_loops.h"

namespace couplet::runtime {
namespace {

/// Up to this size, factors cost too little to avoid.
constexpr std::size_t always_factored_size = 300;
/// An intermediate that depends on more unknowns than this is kept as a row and a column of the matrix.
constexpr std::uint32_t widest_gradient = 12;
/// Unless only one row reads it, which causes no fill. That may repeat this often, as through the levels of a long sum.
constexpr std::uint32_t most_handovers = 4;
/// With fewer states among the unknowns, most of the factors hold for any step.
constexpr double least_share_of_states = 0.1;
/// The residual of a constraint is taken to be amplified by this much, at most.
constexpr double constraint_condition = 1e4;
/// A diagonal from which a larger rate factor is taken back keeps 12 digits.
constexpr double most_cancellation = 1e4;
/// When the rank is judged, an intermediate's scale is this many times that of its terms. That makes it the pivot of
/// its own row, so that it is not left free in place of an unknown.
constexpr double intermediate_preference = 1024;
/// A shorter sum takes less time than the call of a vectorized one.
constexpr std::uint32_t shortest_vector_sum = 8;

[[gnu::always_inline]] inline void add_multiple(std::uint32_t count, double factor, const double* from, double* to) {
  if (count < shortest_vector_sum) {
    for (std::uint32_t k = 0; k < count; ++k) to[k] += factor * from[k];
  } else {
    linear_sum(count, 1, to, factor, from, to);
  }
}

}  // namespace

class Jacobian::Planner {
 public:
  Planner(Jacobian& jacobian, std::size_t slot_count, std::span<const Column> columns)
      : jacobian_(jacobian), gradients_(slot_count), readers_(slot_count) {
    for (const Column& column : columns) {
      const std::uint32_t index = add_column(column.value);
      if (column.rate != no_slot) jacobian_.rate_entries_.push_back(seed(column.rate, index));
    }
  }

  void count_reader(Slot slot) { ++readers_[slot]; }

  void chain(const Program& program, Row row, bool may_keep) {
    std::uint32_t handovers = 0;
    for (const Slot input : program.inputs(row)) {
      if (!may_keep || gradients_[input].count <= widest_gradient) continue;
      if (readers_[input] == 1 && gradients_[input].handovers < most_handovers) {
        handovers = std::max(handovers, gradients_[input].handovers + 1);
        continue;
      }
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
        if (source.is_unit) {
          add_unit_product(partial, destination);
        } else if (k > 0 && products.back().destination + products.back().count == destination) {
          ++products.back().count;
        } else {
          products.push_back({partial, source.start + k, destination, 1});
        }
      }
      ++partial;
    }
    gradients_[program.target(row)] = {first, static_cast<std::uint32_t>(entry_columns_.size()) - first, handovers};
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
    std::uint32_t handovers = 0;
    bool is_unit = false;  ///< Its one entry is 1.
  };

  void add_unit_product(std::uint32_t partial, std::uint32_t destination) {
    std::vector<Product>& products = jacobian_.products_;
    const auto is_continued = [&](const Product& last) {
      return last.source == unit_source && last.partial + last.count == partial &&
             last.destination + last.count == destination;
    };
    if (products.empty() || !is_continued(products.back())) products.push_back({partial, unit_source, destination, 0});
    ++products.back().count;
  }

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
    gradients_[slot].is_unit = true;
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
      const Gradient source = gradients_[input];
      for (std::uint32_t k = 0; k < source.count; ++k) place(entry_columns_, first, entry_columns_[source.start + k]);
    }
    const auto added = std::span(entry_columns_).subspan(first);
    if (std::ranges::is_sorted(added)) return;
    std::ranges::sort(added);
    for (std::uint32_t k = 0; k < added.size(); ++k) positions_[added[k]] = first + k;
  }

  void add_matrix_row(Gradient left, Gradient right) {
    graph::Adjacency& pattern = jacobian_.matrix_.pattern;
    std::vector<Copy>& copies = jacobian_.copies_;
    for (const auto& [side, sign] : {std::pair{left, 1.0F}, std::pair{right, -1.0F}}) {
      for (std::uint32_t entry = side.start; entry < side.start + side.count; ++entry) {
        const std::uint32_t position = place(pattern.columns, pattern.starts.back(), entry_columns_[entry]);
        if (entry == side.start || copies.back().position + copies.back().count != position) {
          copies.push_back({position, entry, 0, sign});
        }
        ++copies.back().count;
      }
    }
    pattern.end_row();
  }

  Jacobian& jacobian_;
  std::vector<Gradient> gradients_;
  std::vector<std::uint32_t> readers_;
  std::vector<std::uint32_t> entry_columns_;
  std::vector<std::uint32_t> positions_;
  std::vector<std::pair<Gradient, Gradient>> kept_;
};

Jacobian::Jacobian(const Program& program, const Schedule& schedule, std::size_t slot_count,
                   std::span<const Column> columns, std::span<const Equality> equalities, Intermediates intermediates)
    : unknown_count_(columns.size()) {
  const auto plan = [&](bool may_keep) {
    Planner planner(*this, slot_count, columns);
    for (const Row row : schedule.rows()) {
      for (const Slot input : program.inputs(row)) planner.count_reader(input);
    }
    for (const Row row : schedule.rows()) planner.chain(program, row, may_keep);
    planner.finish(equalities);
  };
  const std::size_t size = columns.size();
  const bool is_small = size <= largest_small_matrix;
  plan(!is_small && intermediates == Intermediates::keep_if_large);
  // In a spatial chain, the intermediates can have so many entries that the full matrix without them is smaller.
  const std::size_t entry_count = matrix_.values.size();
  if (column_slots_.size() > size && is_dense(size, entry_count)) {
    *this = Jacobian(size);
    plan(false);
  }
  solver_ = make_solver_for(size, entry_count);
  if (!is_small) solver_ = reusing_factors(std::move(solver_));
  while (explicit_rows_ < std::min(size, equalities.size()) &&
         equalities[explicit_rows_].left == columns[explicit_rows_].rate) {
    ++explicit_rows_;
  }
  // The columns' entries come first, each value's before its rate's.
  const auto is_rate = [&](std::uint32_t entry) { return entry < 2 * explicit_rows_ && entry % 2 == 1; };
  has_only_explicit_rates_ = explicit_rows_ == rate_entries_.size() &&
                             std::ranges::none_of(products_, is_rate, &Product::source) &&
                             std::cmp_equal(std::ranges::count_if(copies_, is_rate, &Copy::entry), explicit_rows_);
}

void Jacobian::assemble(const double* partials, double rate_factor) {
  largest_rate_factor_ = rate_factor_ = rate_factor;
  std::ranges::fill(entries_, 0.0);
  for (const std::uint32_t entry : unit_entries_) entries_[entry] = 1;
  for (const std::uint32_t entry : rate_entries_) entries_[entry] = rate_factor;
  for (const Product& product : products_) {
    const double* partial = partials + product.partial;
    double* to = &entries_[product.destination];
    if (product.source == unit_source) {
      for (std::uint32_t k = 0; k < product.count; ++k) to[k] += std::isfinite(partial[k]) ? partial[k] : 0;
    } else if (std::isfinite(*partial) && *partial != 0) {
      add_multiple(product.count, *partial, &entries_[product.source], to);
    }
  }
  std::ranges::fill(matrix_.values, 0.0);
  for (const Copy& copy : copies_) {
    add_multiple(copy.count, copy.sign, &entries_[copy.entry], &matrix_.values[copy.position]);
  }
}

bool Jacobian::change_rate_factor(double rate_factor) {
  if (!has_only_explicit_rates_ || largest_rate_factor_ > most_cancellation * rate_factor) return false;
  // A row begins with the gradient of its left side.
  for (std::size_t row = 0; row < explicit_rows_; ++row) {
    matrix_.values[matrix_.pattern.starts[row]] += rate_factor - rate_factor_;
  }
  rate_factor_ = rate_factor;
  largest_rate_factor_ = std::max(largest_rate_factor_, rate_factor);
  return true;
}

bool Jacobian::factor() {
  reveals_rank_ = false;
  rough_.clear();
  return has_factors_ = solver_->factor(matrix_);
}

bool Jacobian::factor_roughly() {
  if (unknown_count_ <= always_factored_size) return factor();
  reveals_rank_ = false;
  if (matrix_.pattern.size() == unknown_count_ && rough_.take_diagonal(matrix_)) return has_factors_ = true;
  const bool has_states = static_cast<double>(rate_entries_.size()) >= least_share_of_states * unknown_count_;
  if (has_states && rough_.take_krylov(matrix_, *solver_, rate_factor_)) return has_factors_ = true;
  return factor();
}

// What is left in the row of a rate is a defect of that rate, and so adds its product with the step to the state.
void Jacobian::weigh_rows(std::span<const double> weights) {
  const graph::Adjacency& pattern = matrix_.pattern;
  row_weights_.resize(pattern.size());
  scale(explicit_rows_, 1 / rate_factor_, weights.data(), row_weights_.data());
  if (explicit_rows_ == pattern.size()) return;
  std::vector<double> tolerances(weights.size());
  std::ranges::transform(weights, tolerances.begin(), [](double weight) { return 1 / weight; });
  add_scales_of_intermediates(tolerances, 1);
  for (auto row = static_cast<graph::Index>(explicit_rows_); row < pattern.size(); ++row) {
    double largest = 0;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      largest = std::max(largest, std::abs(matrix_.values[edge]) * tolerances[pattern.columns[edge]]);
    }
    row_weights_[row] = constraint_condition / largest;
  }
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

bool Jacobian::solve_roughly(double* vector, std::span<const double> weights) {
  if (rough_.is_active()) {
    if (rough_.needs_weights()) weigh_rows(weights);
    solve_padded(vector, [&](double* padded) { has_factors_ = rough_.solve(matrix_, row_weights_, padded); });
    if (has_factors_) return true;
    factor();
  }
  if (has_factors_) solve(vector);
  return has_factors_;
}

void Jacobian::solve(double* vector) {
  solve_padded(vector, [&](double* padded) { reveals_rank_ ? revealing_.solve(padded) : solver_->solve(padded); });
}

void Jacobian::solve_transposed(double* vector) {
  solve_padded(vector, [&](double* padded) {
    reveals_rank_ ? revealing_.solve_transposed(padded) : solver_->solve_transposed(padded);
  });
}

// Each has a row of its own, which reads only earlier ones.
void Jacobian::add_scales_of_intermediates(std::vector<double>& scales, double factor) const {
  const graph::Adjacency& pattern = matrix_.pattern;
  for (auto row = static_cast<graph::Index>(unknown_count_); row < pattern.size(); ++row) {
    double largest = 0;
    for (auto edge = pattern.starts[row]; edge < pattern.starts[row + 1]; ++edge) {
      if (pattern.columns[edge] < row)
        largest = std::max(largest, std::abs(matrix_.values[edge]) * scales[pattern.columns[edge]]);
    }
    scales.push_back(std::isnormal(largest) ? factor * largest : 1);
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

void Jacobian::factor_revealing_rank(std::vector<double> scales, std::span<std::vector<double>> samples,
                                     bool may_cancel) {
  add_scales_of_intermediates(scales, intermediate_preference);
  std::vector<double> noise(scales.size());
  for (std::vector<double>& sample : samples) {
    sample.resize(scales.size());
    for (std::size_t k = 0; k < noise.size(); ++k) {
      if (!std::isfinite(sample[k])) sample[k] = 0;
      noise[k] = std::max(noise[k], std::abs(sample[k]));
    }
  }
  revealing_.factor(matrix_, scales, noise, samples.first(may_cancel ? samples.size() : 0));
  rough_.clear();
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
