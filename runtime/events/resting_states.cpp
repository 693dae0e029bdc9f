#include "runtime/events/resting_states.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace couplet::runtime {

RestingStates::RestingStates(const Model& model, RunData& data)
    : model_(model),
      data_(data),
      live_rates_(model.crossings.empty() ? Schedule() : model.schedule(model.explicit_rates, Crossings::live)) {
  constexpr std::size_t most_rows = 8;
  for (const ZeroCrossing& item : model.crossings) {
    if (item.kind >= ZeroCrossing::Kind::floor || !live_rates_.needs(item.result)) continue;
    Threshold threshold{item, item.input};
    while (model.is_target(threshold.state) && threshold.rows.size() < most_rows) {
      const Row row = model.row_of(threshold.state);
      if (model.program.inputs(row).size() != 1 || model.program.kernel(row).is_crossing) break;
      threshold.rows.insert(threshold.rows.begin(), row);
      threshold.state = model.program.inputs(row)[0];
    }
    if (threshold.state < model.explicit_rates.size()) thresholds_.push_back(std::move(threshold));
  }
}

double RestingStates::input(const Threshold& threshold) {
  for (const Row row : threshold.rows) model_.program.evaluate(row, data_.values.data());
  return data_.values[threshold.comparison.input];
}

bool RestingStates::comes_to_rest(const Threshold& threshold) {
  // A state is put back by at most this fraction of its size.
  constexpr double overshoot = 1e-9;
  std::vector<double>& values = data_.values;
  const Program& program = model_.program;
  const double excess = input(threshold);
  if (excess == 0 || threshold.comparison.result_for(excess, values.data()) == values[threshold.comparison.result]) {
    return false;
  }
  double slope = 1;
  for (const Row row : threshold.rows) {
    program.differentiate(row, values.data(), data_.partials.data());
    slope *= data_.partials[program.first_partial(row)];
  }
  double& state = values[threshold.state];
  const double before = std::exchange(state, state - excess / slope);
  if (input(threshold) == 0 &&
      std::abs(state - before) <
          overshoot * (std::abs(before) + model_.nominals[threshold.state] + data_.ranges[threshold.state])) {
    crossings_.save(values);
    live_rates_.evaluate(values.data());
    crossings_.restore(values);
    if (values[model_.explicit_rates[threshold.state]] == 0) return true;
  }
  state = before;
  return false;
}

bool RestingStates::put_on_thresholds() {
  return std::ranges::count_if(thresholds_, [&](const Threshold& at) { return comes_to_rest(at); }) > 0;
}

}  // namespace couplet::runtime
