#include "runtime/analyses/rounding.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {
namespace {

/// Operands are moved by this many times their errors, since a single error is often rounded away.
constexpr double stride = 16;

bool is_whole(double number) { return number == std::floor(number); }

/// The smaller of the changes to both sides, since a corner of the row, or the end of its domain, lies on one side at
/// most.
double smaller(double up, double down) {
  if (!std::isfinite(up)) return std::isfinite(down) ? down : 0;
  return std::abs(down) < std::abs(up) ? down : up;
}

/// Whole numbers among the parameters and discrete values count as exact: they may be compared, or be a condition.
class RoundingEstimator {
 public:
  RoundingEstimator(const Model& model, const RunData& data, ErrorSource& source)
      : model_(model), data_(data), source_(source), totals_(data.values.size()) {
    result_.values.resize(data.values.size());
    result_.partials.resize(data.partials.size());
    for (Slot slot = 0; slot < model.first_target(); ++slot) {
      const double value = data.values[slot];
      if (slot < model.time_slot() || (model.is_discrete(slot) && !is_whole(value))) totals_[slot] = rounding_of(value);
    }
  }

  Rounding run(const Schedule& schedule) {
    for (const Row row : schedule.rows()) {
      add_value_errors(row);
      add_partial_errors(row);
    }
    return std::move(result_);
  }

 private:
  using Parts = RowSampler::Parts;

  Errors rounding_of(double value) { return source_.draw(std::isfinite(value) ? epsilon * value : 0); }

  /// A partial derivative that is not finite counts as 0, as in the Jacobian.
  [[nodiscard]] double partial(Row row, std::size_t input) const {
    const double slope = data_.partials[model_.program.first_partial(row) + input];
    return std::isfinite(slope) ? slope : 0;
  }

  /// Samples the row on both sides, with each input moved by `error_of(slot)` and each parameter by its own rounding.
  template <class ErrorOf>
  void sample_sides(Row row, ErrorOf error_of, Parts parts) {
    const std::span<const Slot> operands = model_.program.slots(row).subspan(1);
    shifts_.clear();
    for (const Slot slot : operands) {
      const double value = data_.values[slot];
      const bool is_input = shifts_.size() < model_.program.kernel(row).varying;
      const double error = is_input ? error_of(slot) : is_whole(value) ? 0 : rounding_of(value)[0];
      shifts_.push_back(std::isfinite(value) ? (value + stride * error) - value : 0);
    }
    sample_shifts(row, parts);
  }

  void sample_shifts(Row row, Parts parts) {
    sampler_.sample(row, shifts_, 1, up_, parts);
    if (std::ranges::all_of(shifts_, [](double shift) { return shift == 0; })) {
      down_ = up_;
    } else {
      sampler_.sample(row, shifts_, -1, down_, parts);
    }
  }

  // What the partial derivatives do not explain of a change is rounding inside the row. So a sum with large terms
  // has large errors, while `g * (x - y)` has none to speak of.
  void add_value_errors(Row row) {
    const std::span<const Slot> inputs = model_.program.inputs(row);
    const Slot target = model_.program.target(row);
    const double value = data_.values[target];
    Errors& own = result_.values[target];
    Errors& total = totals_[target];
    for_each_partial(model_.program, row, data_.partials.data(), [&](Slot input, double slope) {
      for (std::size_t sample = 0; sample < error_samples; ++sample) {
        own[sample] += slope * result_.values[input][sample];
        total[sample] += slope * totals_[input][sample];
      }
    });
    const Errors last = largest_error(total) == 0 && is_whole(value) ? Errors{} : rounding_of(value);
    for (std::size_t sample = 0; sample < error_samples; ++sample) {
      const auto input_error = [&](Slot slot) {
        return totals_[slot][sample] == 0 ? 0 : rounding_of(data_.values[slot])[0];
      };
      sample_sides(row, [](Slot) { return 0.0; }, Parts::value);
      double error = last[sample] + smaller(up_.value - value, value - down_.value) / stride;
      shifts_.resize(inputs.size());
      double explained = 0;
      for (std::size_t k = 0; k < inputs.size(); ++k) {
        const double input = data_.values[inputs[k]];
        shifts_[k] = std::isfinite(input) ? (input + stride * input_error(inputs[k])) - input : 0;
        explained += partial(row, k) * shifts_[k];
      }
      sample_shifts(row, Parts::value);
      error += smaller(up_.value - value - explained, value - down_.value - explained);
      own[sample] += error;
      total[sample] += error;
    }
  }

  void add_partial_errors(Row row) {
    const std::span errors =
        std::span(result_.partials).subspan(model_.program.first_partial(row), model_.program.kernel(row).varying);
    for (std::size_t k = 0; k < errors.size(); ++k) errors[k] = rounding_of(partial(row, k));
    for (std::size_t sample = 0; sample < error_samples; ++sample) {
      sample_sides(row, [&](Slot slot) { return totals_[slot][sample]; }, Parts::all);
      for (std::size_t k = 0; k < errors.size(); ++k) {
        const double slope = data_.partials[model_.program.first_partial(row) + k];
        errors[k][sample] += smaller(up_.partials[k] - slope, slope - down_.partials[k]) / stride;
      }
    }
  }

  const Model& model_;
  const RunData& data_;
  ErrorSource& source_;
  RowSampler sampler_{model_, data_.values};
  std::vector<Errors> totals_;  ///< By slot, with the rounding of the point.
  std::vector<double> shifts_;
  RowSampler::Sample up_, down_;
  Rounding result_;
};

}  // namespace

RowSampler::RowSampler(const Model& model, std::vector<double> point)
    : model_(model), values_(std::move(point)), first_operand_(values_.size()) {}

void RowSampler::sample(Row row, std::span<const double> shifts, double factor, Sample& result, Parts parts) {
  const Kernel& kernel = model_.program.kernel(row);
  const std::span<const Slot> slots = model_.program.slots(row);
  values_.resize(std::max(values_.size(), first_operand_ + slots.size()));
  slots_.assign(slots.begin(), slots.end());
  for (std::size_t k = 0; k < slots.size(); ++k) {
    if (k > kernel.varying && std::ranges::binary_search(model_.tables, slots[k])) continue;
    slots_[k] = first_operand_ + k;
    values_[slots_[k]] = values_[slots[k]] + (k > 0 && k <= shifts.size() ? factor * shifts[k - 1] : 0);
  }
  kernel.evaluate(values_.data(), slots_.data(), 1);
  result.value = values_[slots_[0]];
  if (parts == Parts::value) return;
  result.partials.assign(kernel.is_crossing ? 0 : 1 + kernel.varying, 0);
  if (kernel.is_crossing) return;
  kernel.differentiate(values_.data(), slots_.data(), 1, result.partials.data());
  result.partials.erase(result.partials.begin());
}

Rounding estimate_rounding(const Model& model, const Schedule& schedule, const RunData& data, ErrorSource& source) {
  return RoundingEstimator(model, data, source).run(schedule);
}

std::vector<double> disturbed_partials(const RunData& data, const Rounding& rounding, std::size_t sample) {
  std::vector<double> partials = data.partials;
  for (std::size_t k = 0; k < partials.size(); ++k) partials[k] += error_magnification * rounding.partials[k][sample];
  return partials;
}

}  // namespace couplet::runtime
