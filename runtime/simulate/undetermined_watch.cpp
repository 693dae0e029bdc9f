#include "runtime/simulate/undetermined_watch.h"

#include <algorithm>
#include <cmath>

namespace couplet::runtime {
namespace {

/// The other solution is a hundredth of a scale away. A change of this fraction of a value is more than that leaves by
/// rounding; and of a state's scale, in the time so far, is more than the promised accuracy can bear.
constexpr double noticeable = 1e-7;

}  // namespace

std::vector<bool> UndeterminedWatch::look(double step, const Schedule& schedule, std::span<const Slot> slots) {
  std::vector<double>& values = data_.values;
  Newton& newton = dynamics_.implicit_part();
  std::vector<bool> is_open(slots.size());
  if (!newton.refine()) return is_open;
  dynamics_.update_rates();
  schedule.evaluate(values.data());
  const std::vector<double> point = values;
  std::vector<Slot> open = newton.move_to_other_solution();
  bool moves_state = false;
  if (!open.empty()) {
    dynamics_.update_rates();
    schedule.evaluate(values.data());
    const auto change = [&](Slot slot) { return std::abs(values[slot] - point[slot]); };
    for (std::size_t k = 0; k < slots.size(); ++k)
      is_open[k] = change(slots[k]) > noticeable * std::abs(point[slots[k]]);
    for (Slot k = 0; k < model_.unknown_count; ++k) {
      const double scale = std::max({data_.ranges[k], std::abs(point[k]), noticeable * model_.nominals[k]});
      const Slot rate = model_.rate_slot(k);
      moves_state |= dynamics_.is_state(k) && change(rate) > noticeable * std::abs(point[rate]) &&
                     change(rate) * std::max(data_.elapsed(), step) > noticeable * scale;
    }
  }
  std::ranges::copy(point, values.begin());
  if (moves_state) throw RunFailure{diagnostic_about(RunDiagnostic::Kind::singular, model_, values, open)};
  is_reported_.resize(model_.time_slot());
  if (std::ranges::all_of(open, [&](Slot slot) { return bool{is_reported_[slot]}; })) return is_open;
  for (const Slot slot : open) is_reported_[slot] = true;
  listener_.warning(diagnostic_about(RunDiagnostic::Kind::undetermined, model_, values, open));
  return is_open;
}

}  // namespace couplet::runtime
