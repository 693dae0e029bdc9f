#include "runtime/contact/margins.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/rounding.h"

namespace couplet::runtime {
namespace {

/// A margin is this fraction of the tolerance, which is about the error that the integration leaves. So two corners
/// that land together have one impact. For a large quantity it is at least `least_share` of the relative tolerance,
/// which can still be resolved.
constexpr double tolerance_share = 0.1;
constexpr double least_share = 1e-4;
/// The lowest bounce is this much below a margin. Its speed is lost, and that goes with only the square root of its
/// height.
constexpr double bounce_share = 0.1;
/// The size of what has only ever been 0, as a fraction of its nominal value.
constexpr double resting_size = 1e-14;
constexpr double noise_margin = 64;

}  // namespace

Margins::Margins(const Model& model, RunData& data, Tolerance tolerance)
    : model_(model), data_(data), tolerance_(tolerance), margins_(model.contacts.size()), sizes_(margins_.size()) {
  if (model.contacts.empty()) return;
  std::vector<Slot> slots;
  for (const Contact& contact : model.contacts) slots.insert(slots.end(), {contact.gap, contact.rate});
  schedule_ = model.schedule(slots);
  for (std::vector<double>* bounds : {&ranges_, &noise_}) bounds->resize(data.values.size());
}

double Margins::nominal_of(const Contact& contact) const {
  return model_.nominal_or_one(contact.is_friction ? contact.rate : contact.gap);
}

double Margins::margin(double size, double nominal) const {
  const double error = tolerance_.relative * std::max(size, resting_size * nominal);
  return std::clamp(tolerance_share * tolerance_.absolute * nominal, least_share * error, tolerance_share * error);
}

void Margins::measure() {
  const Program& program = model_.program;
  const std::vector<double>& values = data_.values;
  const double* partials = data_.partials.data();
  data_.differentiate(schedule_);
  for (Slot slot = 0; slot < model_.time_slot(); ++slot) {
    const bool is_unknown = slot < model_.unknown_count;
    const double size = std::abs(values[slot]);
    ranges_[slot] = is_unknown ? data_.ranges[slot] : size;
    noise_[slot] = epsilon * size + (is_unknown ? data_.noise[slot] : 0);
  }
  propagate_bounds(program, schedule_, partials, ranges_.data());
  propagate_rounding_bounds(program, schedule_, values, partials, noise_.data());

  for (std::size_t k = 0; k < margins_.size(); ++k) {
    const Contact& contact = model_.contacts[k];
    Sizes& sizes = sizes_[k];
    sizes.gap = std::max(sizes.gap, ranges_[contact.gap]);
    sizes.speed = std::max(sizes.speed, ranges_[contact.rate]);
    sizes.gap_noise = noise_margin * noise_[contact.gap];
    sizes.speed_noise = noise_margin * noise_[contact.rate];
    margins_[k].speed_error = tolerance_.relative * ranges_[contact.rate];
  }
  update();
}

void Margins::update() {
  const auto size_of = [&](Slot slot) { return std::abs(data_.values[slot]); };
  for (std::size_t k = 0; k < margins_.size(); ++k) {
    const Contact& contact = model_.contacts[k];
    const double nominal = nominal_of(contact);
    Sizes& sizes = sizes_[k];
    sizes.gap = std::max(sizes.gap, size_of(contact.gap));
    sizes.speed = std::max(sizes.speed, size_of(contact.rate));
    sizes.acceleration = std::max(sizes.acceleration, size_of(contact.acceleration));
    sizes.force = std::max({sizes.force, size_of(contact.force), size_of(contact.limit)});
    // The motion has gone on for the delay of the event.
    const double delay = 2 * data_.event_delay;
    Of& of = margins_[k];
    of.gap = margin(sizes.gap, nominal) + sizes.gap_noise + delay * size_of(contact.rate);
    of.lowest_bounce = bounce_share * tolerance_share * data_.resting_tolerance * sizes.gap + sizes.gap_noise;
    of.speed = margin(sizes.speed, nominal) + sizes.speed_noise + delay * size_of(contact.acceleration);
    of.acceleration = margin(sizes.acceleration, nominal);
    of.force = margin(sizes.force, nominal);
    of.first_gap = std::max(of.gap, margin(nominal, nominal));
    of.length = std::max(nominal, sizes.gap);
    of.pace = sizes.speed / of.length;
    if (contact.other_axis >= 0) continue;
    // The axes of friction in a plane are arbitrary, so both take the wider margins.
    for (const auto part : {&Of::speed, &Of::acceleration, &Of::force, &Of::speed_error}) {
      of.*part = margins_[k - 1].*part = std::max(of.*part, margins_[k - 1].*part);
    }
  }
}

void Margins::share_speed(std::span<const std::uint32_t> group, const SquareMatrix& delassus) {
  // One sweep forward and one back, so that a speed passes along a chain of bodies either way. The gain of a lever is
  // ignored.
  for (std::size_t turn = 0; turn < 2 * group.size(); ++turn) {
    const std::size_t from = turn < group.size() ? turn : 2 * group.size() - 1 - turn;
    for (std::size_t to = 0; to < group.size() && delassus(from, from) > 0; ++to) {
      const double share = std::min(1.0, std::abs(delassus(to, from)) / delassus(from, from));
      double& speed = sizes_[group[to]].speed;
      speed = std::max(speed, share * sizes_[group[from]].speed);
    }
  }
}

}  // namespace couplet::runtime
