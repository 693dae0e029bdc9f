#include "runtime/events/time_events.h"

#include <algorithm>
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

}  // namespace couplet::runtime
