#include "runtime/analyses/linearize.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/dae/tangent.h"

namespace couplet::runtime {
namespace {

using Reason = NoLinearModel::Reason;

/// How far, relative to its scale, a variable is moved to see whether the derivatives are continuous.
constexpr double nudge = 1e-9;

double largest_entry(std::span<const double> row) {
  double largest = 0;
  for (const double entry : row) largest = std::max(largest, std::abs(entry));
  return largest;
}

/// Makes the quantity in `row` the coordinate of `column`, in place of the present one. `sizes` holds, for the first
/// rows, how large the terms were that each entry is a sum of.
void exchange(Matrix& table, std::size_t row, std::size_t column, Matrix& sizes) {
  const std::vector<double> pivot_row = table[row];
  for (std::size_t other = 0; other < table.size(); ++other) {
    const double factor = table[other][column] / pivot_row[column];
    if (factor == 0) continue;
    for (std::size_t k = 0; k < pivot_row.size(); ++k) table[other][k] -= factor * pivot_row[k];
    table[other][column] = factor;
    if (other >= sizes.size()) continue;
    for (std::size_t k = 0; k < pivot_row.size(); ++k) sizes[other][k] += std::abs(factor * pivot_row[k]);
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
    if (!tangent_.prepare()) throw NoLinearModel{Reason::singular, tangent_.singular_slot()};
    whole_schedule(model_).evaluate(values_.data());
    result_.values = values_;
    for (const Update& update : model_.discretes) {
      if (model_.nominals[update.held] > 0 && tangent_.schedule().needs(update.held)) {
        result_.held_signals.push_back(update.held);
      }
    }
    table_ = derivatives();
    find_kinks();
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
  struct Sample {
    std::vector<double> values;
    std::vector<double> slopes;
  };

  [[nodiscard]] std::vector<Slot> causes() const {
    std::vector<Slot> slots(own_.size());
    std::ranges::transform(own_, slots.begin(), &State::value);
    for (const auto [value, slope, bend] : request_.inputs) slots.insert(slots.end(), {value, slope, bend});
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

  [[nodiscard]] std::vector<Slot> effects() const {
    std::vector<Slot> slots(rows_.size());
    std::ranges::transform(rows_, slots.begin(), &Output::slot);
    return slots;
  }

  [[nodiscard]] std::size_t input_column(std::size_t input) const { return own_.size() + 3 * input; }

  Matrix derivatives() {
    Matrix table(rows_.size(), std::vector<double>(causes_.size()));
    std::vector<double> unit(causes_.size());
    for (std::size_t column = 0; column < unit.size(); ++column) {
      unit[column] = 1;
      const std::vector<double> response = tangent_.respond(unit);
      unit[column] = 0;
      for (std::size_t row = 0; row < rows_.size(); ++row) {
        if (!std::isfinite(response[row] + values_[rows_[row].slot])) {
          throw NoLinearModel{Reason::unbounded, rows_[row].slot};
        }
        table[row][column] = rows_[row].negated ? -response[row] : response[row];
      }
    }
    return table;
  }

  /// One that moves all states and inputs.
  [[nodiscard]] std::vector<double> direction() const {
    std::vector<double> changes(causes_.size());
    for (std::size_t k = 0; k < causes_.size(); ++k) {
      const bool moves = k < own_.size() || (k - own_.size()) % 3 == 0;
      if (moves) changes[k] = scatter(k) * scale_of(model_, values_, causes_[k]);
    }
    return changes;
  }

  /// Goes that far from the point, and takes the derivatives there. False if the model has none.
  bool move(double distance, const Schedule& switches) {
    std::ranges::copy(result_.values, values_.begin());
    for (std::size_t k = 0; k < causes_.size(); ++k) values_[causes_[k]] += distance * direction_[k];
    dynamics_.implicit_part().refine();
    switches.evaluate(values_.data());
    return dynamics_.implicit_part().refine() && tangent_.prepare();
  }

  std::optional<Sample> sample(double distance, const Schedule& switches) {
    if (!move(distance, switches)) return std::nullopt;
    Sample found{{}, tangent_.respond(direction_)};
    for (const Output row : rows_) found.values.push_back(values_[row.slot]);
    return found;
  }

  // What is smooth changes a hundred times less over a hundredth of the way. A step changes by as much.
  void find_kinks() {
    std::vector<Slot> wanted = effects();
    for (const Slot slot : slots_of(model_.constraints)) wanted.push_back(slot);
    const Schedule live = model_.schedule(wanted, Crossings::live);
    const std::vector<double> slopes = tangent_.respond(direction_);
    std::vector<double> sizes(rows_.size());
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (std::size_t k = 0; k < causes_.size(); ++k) sizes[row] += std::abs(table_[row][k] * direction_[k]);
    }
    const double rounding = 1e-9 + 1e-12 * largest_entry(sizes);
    for (const double side : {nudge, -nudge}) {
      const std::optional<Sample> near = sample(side, live);
      const std::optional<Sample> far = sample(100 * side, live);
      for (std::size_t row = first_rate_; near && far && row < rows_.size(); ++row) {
        const Slot slot = rows_[row].slot;
        const double value = result_.values[slot];
        const double noise = rounding + 1e-7 * (sizes[row] + std::abs(value));
        const double step = std::abs(near->values[row] - value);
        const double bend = std::abs(near->slopes[row] - slopes[row]);
        const double far_bend = std::abs(far->slopes[row] - slopes[row]);
        if (bend > 1e3 * noise && bend > 2 * far_bend) throw NoLinearModel{Reason::unbounded, slot};
        const bool is_kink = (bend > noise && bend > 0.5 * far_bend) ||
                             (step > noise && step > 0.5 * std::abs(far->values[row] - value));
        if (is_kink && std::ranges::count(result_.kinks, slot) == 0) result_.kinks.push_back(slot);
      }
    }
  }

  /// Constant states come last, so that a choice of states need not name them.
  [[nodiscard]] std::optional<std::size_t> pivot_column(std::size_t row, const Matrix& sizes) const {
    const double rounding = 1e-14 * largest_entry(std::span(sizes[row]).first(own_.size()));
    std::optional<std::size_t> best;
    std::pair<bool, double> best_rank{false, 0};
    for (std::size_t column = 0; column < own_.size(); ++column) {
      const double size = std::abs(table_[row][column]);
      if (taken_[column] || size <= 1e-10 * sizes[row][column] + rounding) continue;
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
      if (std::abs(table_[row][pivot.column]) > 1e-12 * largest_entry(table_[row])) {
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

  // A pendulum's height fixes its angle everywhere but at the bottom, where rounding leaves a slope of 1e-17. No
  // threshold tells that from a small unit, but the slope is then quite another one a little way off.
  void check_coordinates_nearby() {
    if (request_.states.empty() || !move(nudge, {})) return;
    Matrix nearby = derivatives();
    nearby.resize(first_rate_);
    Matrix no_sizes;
    for (const auto [row, column, size] : pivots_) {
      if (std::abs(nearby[row][column] - size) > 0.5 * std::abs(size)) {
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
    return entry != 0 && std::abs(entry) > 1e-13 * largest_entry(table_[row]) ? entry : 0;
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
      const bool is_idle = own_[column].rate >= model_.first_invariant() && own_.size() == 1;
      if (taken_[column] || is_idle) continue;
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
  Dynamics dynamics_{model_, data_, {1e-10, 1e-12}};
  std::vector<State> own_ = states_of(model_, dynamics_);
  std::vector<Slot> causes_ = causes();
  std::vector<double> direction_ = direction();
  std::size_t first_chosen_ = 0;
  std::size_t first_rate_ = 0;
  std::size_t first_output_ = 0;
  std::vector<Output> rows_ = lay_out_rows();
  Tangent tangent_{model_, data_, dynamics_, causes_, effects()};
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
