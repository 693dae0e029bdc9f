#include "runtime/analyses/linearize.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/analyses/derivative_table.h"
#include "runtime/analyses/sampled_paths.h"
#include "runtime/analyses/slopes.h"
#include "runtime/core/exchange.h"
#include "runtime/spectrum/uncertain.h"

namespace couplet::runtime {
namespace {

using Reason = NoLinearModel::Reason;

/// How far, relative to its scale, a variable is moved to see whether the chosen states are coordinates nearby.
constexpr double nudge = 1e-9;
/// An entry is no pivot if it is below the first fraction of its own terms, or the second of the largest in its row.
constexpr double least_pivot_of_terms = 1e-10;
constexpr double least_pivot_of_row = 1e-14;
/// Above this fraction of the largest entry in its row, an entry shows a dependence on a chosen state. That is well
/// above the rounding of the exchanges.
constexpr double least_state_dependence = 1e-12;
/// A pivot that the nudge changes by more than this fraction was 0 in truth.
constexpr double most_pivot_change = 0.5;
/// The input itself, and its first two derivatives.
constexpr std::size_t columns_per_input = 3;

/// Makes the quantity in `row` the coordinate of `column`, in place of the present one. `sizes` holds, for the first
/// rows, how large the terms were that each entry is a sum of.
void exchange(Matrix& table, std::size_t row, std::size_t column, Matrix& sizes) {
  const std::vector<double> pivot_row = table[row];
  const auto subtract = [](double entry, double term) {
    return std::abs(entry - term) <= noise_margin * epsilon * std::abs(term) ? 0 : entry - term;
  };
  jordan_exchange(table.size(), [&](std::size_t k) { return std::span(table[k]); }, row, column, subtract);
  for (std::size_t other = 0; other < sizes.size(); ++other) {
    const double factor = table[other][column];
    for (std::size_t k = 0; factor != 0 && k < pivot_row.size(); ++k)
      sizes[other][k] += std::abs(factor * pivot_row[k]);
  }
}

/// Works on a table of derivatives. Its columns are the integrator's states and then three for each input. Its rows are
/// what closed contacts pin, the chosen states, the rates, and the outputs.
class Linearizer {
 public:
  Linearizer(const Model& model, std::vector<double> point, const LinearRequest& request)
      : model_(model), request_(request), data_(model.program, std::move(point)) {}

  Linearization run() {
    dynamics_.implicit_part().refine();
    const Schedule everything = whole_schedule(model_);
    everything.evaluate(values_.data());
    everything.differentiate(values_.data(), data_.partials.data());
    result_.values = values_;
    check_discrete_parts();
    if (!tangent_.prepare()) throw NoLinearModel{Reason::singular, tangent_.singular_slot()};
    take_slopes();
    change_coordinates();
    check_coordinates_nearby();
    read_matrices();
    return std::move(result_);
  }

 private:
  struct Pivot {
    std::size_t row;
    std::size_t column;
    double size;
  };

  [[nodiscard]] std::vector<Slot> causes() const {
    std::vector<Slot> slots = slots_of(own_, &State::value);
    for (const auto& input : request_.inputs) slots.insert(slots.end(), {input.value, input.slope, input.bend});
    return slots;
  }

  std::vector<Output> lay_out_rows() {
    std::vector<Output> rows;
    for (const Contact& contact : model_.contacts) {
      if (values_[contact.closed] != 0) rows.insert(rows.end(), {{contact.gap, false}, {contact.rate, false}});
    }
    first_chosen_ = rows.size();
    for (const auto& state : request_.states) rows.push_back(state.value);
    first_rate_ = rows.size();
    for (const auto& state : request_.states) rows.push_back(state.rate);
    if (request_.states.empty()) {
      for (const State state : own_) rows.push_back({state.rate, false});
    }
    first_output_ = rows.size();
    rows.insert(rows.end(), request_.outputs.begin(), request_.outputs.end());
    return rows;
  }

  [[nodiscard]] std::size_t input_column(std::size_t input) const { return own_.size() + columns_per_input * input; }

  void check_discrete_parts() {
    SignalEnds ends{own_, {}, effects_, request_.openings};
    for (const auto& input : request_.inputs) ends.inputs.push_back(input.value);
    for (const std::uint32_t branch : request_.clocks) ends.conditional_ticks.push_back(model_.branches[branch].fired);
    DiscreteParts parts = find_discrete_parts(model_, data_, dynamics_, ends);
    if (!parts.sampled.empty()) throw NoLinearModel{Reason::sampled, 0, std::move(parts.sampled)};
    if (!parts.resetting.empty()) throw NoLinearModel{Reason::reset, parts.resetting[0]};
    result_.discrete_signals = std::move(parts.read);
  }

  [[nodiscard]] Matrix with_signs(Matrix table) const {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (!rows_[row].negated) continue;
      for (double& entry : table[row]) entry = -entry;
    }
    return table;
  }

  /// The states and the inputs, without the inputs' derivatives.
  [[nodiscard]] std::vector<CornerSides::Cause> moving_causes() const {
    std::vector<CornerSides::Cause> moving;
    moving.reserve(own_.size() + request_.inputs.size());
    for (const State state : own_) moving.push_back({state.value, std::abs(result_.values[state.value])});
    for (const auto& input : request_.inputs) moving.push_back({input.value, std::abs(result_.values[input.signal])});
    return moving;
  }

  void take_slopes() {
    Slopes slopes = find_slopes(model_, data_, dynamics_, tangent_, causes_, effects_, moving_causes());
    table_ = with_signs(std::move(slopes.table));
    for (const std::size_t row : slopes.kinks) {
      const Slot slot = rows_[row].slot;
      if (row >= first_rate_ && std::ranges::count(result_.kinks, slot) == 0) result_.kinks.push_back(slot);
    }
  }

  /// Goes a little way from the point, and takes the derivatives there. False if the model has none.
  bool move_nearby() {
    std::ranges::copy(result_.values, values_.begin());
    std::size_t index = 0;
    for (const CornerSides::Cause& cause : moving_causes()) {
      values_[cause.slot] += nudge * scatter(index++) * scale_of(model_, values_, cause.slot);
    }
    return dynamics_.implicit_part().refine() && tangent_.prepare();
  }

  /// Constant states come last, so that a choice of states need not name them.
  [[nodiscard]] std::optional<std::size_t> pivot_column(std::size_t row, const Matrix& sizes) const {
    const double rounding = least_pivot_of_row * largest_magnitude(std::span(sizes[row]).first(own_.size()));
    std::optional<std::size_t> best;
    std::pair<bool, double> best_rank{false, 0};
    for (std::size_t column = 0; column < own_.size(); ++column) {
      const double size = std::abs(table_[row][column]);
      if (taken_[column] || size <= least_pivot_of_terms * sizes[row][column] + rounding) continue;
      const std::pair rank{!is_constant(model_, result_.values, own_[column]), size * model_.nominals[causes_[column]]};
      if (rank <= best_rank) continue;
      best_rank = rank;
      best = column;
    }
    return best;
  }

  [[noreturn]] void refuse_state(std::size_t row) const {
    NoLinearModel fault{Reason::dependent_state, static_cast<std::uint32_t>(row - first_chosen_)};
    for (const Pivot& pivot : pivots_) {
      if (pivot.row < first_chosen_ || pivot.row >= row) continue;
      if (std::abs(table_[row][pivot.column]) > least_state_dependence * largest_magnitude(table_[row])) {
        fault.others.push_back(static_cast<std::uint32_t>(pivot.row - first_chosen_));
      }
    }
    throw std::move(fault);
  }

  void change_coordinates() {
    Matrix sizes(table_.begin(), table_.begin() + static_cast<std::ptrdiff_t>(first_rate_));
    for (std::vector<double>& row : sizes) {
      for (double& entry : row) entry = std::abs(entry);
    }
    for (std::size_t row = 0; row < first_rate_; ++row) {
      const std::optional<std::size_t> column = pivot_column(row, sizes);
      if (!column && row >= first_chosen_) refuse_state(row);
      if (!column) continue;  // a contact that others make redundant
      pivots_.push_back({row, *column, table_[row][*column]});
      taken_[*column] = true;
      exchange(table_, row, *column, sizes);
    }
    NoLinearModel fault{Reason::too_few_states};
    for (std::size_t column = 0; column < own_.size(); ++column) {
      if (!taken_[column] && !is_constant(model_, result_.values, own_[column]))
        fault.others.push_back(causes_[column]);
    }
    if (!request_.states.empty() && !fault.others.empty()) throw std::move(fault);
  }

  // Checks that the chosen states are coordinates near the point too. A pendulum's height fixes its angle everywhere
  // but at the bottom, where rounding leaves a slope of 1e-17. No threshold tells that from a small unit, but such a
  // slope is quite different a little way off.
  void check_coordinates_nearby() {
    if (request_.states.empty() || !move_nearby()) return;
    Matrix nearby = with_signs(derivative_table(model_, data_, tangent_, causes_, effects_));
    nearby.resize(first_rate_);
    Matrix no_sizes;
    for (const auto [row, column, size] : pivots_) {
      if (std::abs(nearby[row][column] - size) > most_pivot_change * std::abs(size)) {
        if (row < first_chosen_) return;
        NoLinearModel fault{Reason::dependent_state, static_cast<std::uint32_t>(row - first_chosen_)};
        throw std::move(fault);
      }
      exchange(nearby, row, column, no_sizes);
    }
  }

  /// The entry, unless it is only rounding.
  [[nodiscard]] double significant(std::size_t row, std::size_t column) const {
    const double entry = table_[row][column];
    return entry != 0 && std::abs(entry) > least_rate_dependence * largest_magnitude(table_[row]) ? entry : 0;
  }

  void read_row(std::size_t row, std::span<const std::size_t> columns, Matrix& by_states, Matrix& by_inputs) {
    std::vector<double>& states = by_states.emplace_back();
    for (const std::size_t column : columns) states.push_back(table_[row][column]);
    std::vector<double>& inputs = by_inputs.emplace_back();
    std::vector<double> slopes;
    for (std::uint32_t input = 0; input < request_.inputs.size(); ++input) {
      inputs.push_back(table_[row][input_column(input)]);
      slopes.push_back(significant(row, input_column(input) + 1));
      if (significant(row, input_column(input) + 2) != 0 || (slopes.back() != 0 && row >= first_output_)) {
        throw NoLinearModel{Reason::input_rate, input, {rows_[row].slot}};
      }
    }
    if (row < first_output_) result_.e.push_back(std::move(slopes));
  }

  void read_matrices() {
    std::vector<std::size_t> columns;
    std::vector<std::size_t> rates;
    for (const Pivot& pivot : pivots_) {
      if (pivot.row < first_chosen_) continue;
      columns.push_back(pivot.column);
      rates.push_back(first_rate_ + pivot.row - first_chosen_);
    }
    for (std::size_t column = 0; request_.states.empty() && column < own_.size(); ++column) {
      if (taken_[column] || request_.has_dummy_state) continue;
      columns.push_back(column);
      rates.push_back(first_rate_ + column);
      result_.own_states.push_back(own_[column].value);
    }
    for (const std::size_t row : rates) read_row(row, columns, result_.a, result_.b);
    for (std::size_t row = first_output_; row < rows_.size(); ++row) read_row(row, columns, result_.c, result_.d);
  }

  const Model& model_;
  const LinearRequest& request_;
  RunData data_;
  std::vector<double>& values_ = data_.values;
  Dynamics dynamics_{model_, data_, slope_tolerance};
  std::vector<State> own_ = states_of(model_, dynamics_);
  std::vector<Slot> causes_ = causes();
  std::size_t first_chosen_ = 0;
  std::size_t first_rate_ = 0;
  std::size_t first_output_ = 0;
  std::vector<Output> rows_ = lay_out_rows();
  std::vector<Slot> effects_ = slots_of(rows_, &Output::slot);
  Tangent tangent_{model_, data_, dynamics_, causes_, effects_};
  Matrix table_;
  std::vector<Pivot> pivots_;
  std::vector<bool> taken_ = std::vector<bool>(own_.size());
  Linearization result_;
};

}  // namespace

Linearization linearize(const Model& model, std::vector<double> point, const LinearRequest& request) {
  return Linearizer(model, std::move(point), request).run();
}

}  // namespace couplet::runtime
