#include "runtime/runs/kept_result.h"

namespace couplet::runtime {
namespace {

/// A larger result is computed again in place of being kept. Writing it takes so long that one more run hardly counts.
constexpr std::size_t most_bytes = std::size_t{16} << 20U;

}  // namespace

bool KeptResult::has_room(std::size_t bytes) {
  bytes_ += bytes;
  is_whole_ = is_whole_ && bytes_ <= most_bytes;
  return is_whole_;
}

void KeptResult::add_output(double time, std::span<const double> values) {
  if (!has_room(width_ * sizeof(double))) return;
  numbers_.push_back(time);
  numbers_.insert(numbers_.end(), values.begin(), values.end());
}

void KeptResult::add_note(std::variant<Event, RunDiagnostic> note) {
  if (has_room(sizeof(Note))) notes_.push_back({numbers_.size(), std::move(note)});
}

void KeptResult::replay(const RunObserver& observer, const Listener& listener, double until) const {
  auto note = notes_.begin();
  for (std::size_t position = 0;; position += width_) {
    for (; note != notes_.end() && note->position <= position; ++note) {
      if (const auto* warning = std::get_if<RunDiagnostic>(&note->what)) {
        listener.warning(*warning);
      } else {
        listener.event(std::get<Event>(note->what));
      }
    }
    if (position == numbers_.size() || numbers_[position] > until) return;
    observer.output_point(numbers_[position], std::span(numbers_).subspan(position + 1, width_ - 1));
  }
}

}  // namespace couplet::runtime
