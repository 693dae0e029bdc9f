// The part of `Contacts` that skips the events which concern no contact.
//
// In a drive, thousands of electrical events pass while a bearing slides on and a gear stays in mesh. The margins are
// measured only once a contact comes near a change of its status.

#include <algorithm>
#include <cmath>

#include "runtime/contact/contacts.h"

namespace couplet::runtime {
namespace {

/// A reserve of this many margins is safely above the margin, even if that is out of date.
constexpr double clearance = 1000;
/// The margins grow with the ranges of the states, so they are measured anew after this many events.
constexpr int most_idle_events = 256;
/// The integration may leave this many tolerances of a gap's rate in it, and this many margins if the rate is small.
constexpr double tolerances_of_rate_error = 2;
constexpr double margins_of_rate_error = 20;

}  // namespace

/// Whether `resolve` would leave this contact unchanged, provided that it changes no other.
bool Contacts::is_clear(std::uint32_t index) const {
  const Contact& item = contact(index);
  const Margins::Of& margin = margins_[index];
  if (values_[item.low] != 0 || values_[item.high] != 0) return false;
  if (item.load != Contact::Load::inertia) return massless_.is_clear(index, clearance);
  if (is_closed(index)) {
    const Record& record = records_[index];
    return reserve(index) > clearance * margin.force && std::abs(values_[item.gap] - record.gap) <= margin.gap &&
           std::abs(values_[item.rate] - record.rate) <= margin.speed;
  }
  if (!item.is_friction) return values_[item.gap] > clearance * margin.gap;
  if (is_unloaded(index)) return status(index) == Status{};
  return reserve(index) > clearance * margin.speed && (item.other_axis == 0 || keeps_direction(index));
}

bool Contacts::are_all_clear() {
  margins_.update();
  for (std::uint32_t index = 0; index < records_.size(); ++index) {
    if (!is_clear(index)) return false;
  }
  return true;
}

void Contacts::measure_margins() {
  is_idle_ = false;
  idle_events_left_ = most_idle_events;
  margins_.measure();
  for (std::uint32_t index = 0; index < records_.size(); ++index) {
    records_[index].rate_error =
        tolerances_of_rate_error * margins_[index].speed_error + margins_of_rate_error * margins_[index].speed;
  }
}

void Contacts::begin_event() {
  if (records_.empty()) return;
  response_.evaluate();
  massless_.begin_event();
  for (std::uint32_t index = 0; index < records_.size(); ++index) {
    records_[index] = {.gap = value(index, &Contact::gap),
                       .rate = value(index, &Contact::rate),
                       .rate_error = records_[index].rate_error,
                       .stays_closed = is_closed(index)};
  }
  is_idle_ = --idle_events_left_ >= 0 && are_all_clear();
  if (!is_idle_) measure_margins();
}

}  // namespace couplet::runtime
