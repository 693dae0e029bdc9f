#include "runtime/events/time_events.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>

#include "runtime/core/sweeps.h"

namespace couplet::runtime {

TimeEvents::TimeEvents(const Model& model, RunData& data) : model_(model), data_(data) {
  std::ranges::copy_if(model.crossings, std::back_inserter(crossings_), &ZeroCrossing::affine_in_time);
  if (crossings_.empty()) return;
  inputs_ = model.schedule(slots_of(crossings_, &ZeroCrossing::input));
  slopes_.resize(data.values.size());
  slopes_[model.time_slot()] = 1;
}

double TimeEvents::next(double window) {
  if (crossings_.empty()) return infinity;
  double* values = data_.values.data();
  inputs_.evaluate(values);
  inputs_.differentiate(values, data_.partials.data());
  propagate_changes(model_.program, inputs_, data_.partials.data(), slopes_.data());
  double first = infinity;
  for (const ZeroCrossing& item : crossings_) {
    const double slope = slopes_[item.input];
    const double wait = (item.threshold(slope > 0, values) - values[item.input]) / slope;
    if (wait > window) first = std::min(first, wait);
  }
  return data_.offset + first;
}

void TimeEvents::round_time(double delay) {
  constexpr int short_digits = 12;  // fewer than the delay of an event leaves right
  double* values = data_.values.data();
  const double late = values[model_.time_slot()];
  std::array<char, 32> text{};
  double rounded = late;
  std::from_chars(text.data(),
                  std::to_chars(text.begin(), text.end(), late, std::chars_format::general, short_digits).ptr, rounded);
  if (!(rounded < late && late - rounded <= delay)) return;
  const auto result = [&](const ZeroCrossing& item) { return item.result_for(values[item.input], values); };
  inputs_.evaluate(values);
  late_results_.resize(crossings_.size());
  std::ranges::transform(crossings_, late_results_.begin(), result);
  data_.round_time_to(model_, rounded);
  inputs_.evaluate(values);
  if (std::ranges::equal(crossings_, late_results_, {}, result)) return;
  data_.set_time(model_, data_.offset);
  inputs_.evaluate(values);
}

}  // namespace couplet::runtime
