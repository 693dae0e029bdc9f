#include "runtime/runs/merged_notes.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/core/time.h"

namespace couplet::runtime {
namespace {

/// Each bundle locates an event to within an instant, and is up to eight units of the time's last digit late.
constexpr double instants_apart = 4;
constexpr double digits_apart = 16;

/// The place of an event among those of an instant: the event iteration goes in rounds, each round by kind, and each
/// kind by number. The zero crossings come after the last round.
struct Rank {
  enum class Phase : std::uint8_t { impulses, contacts, branches, crossings, sliding };

  int iteration = 0;
  bool is_last = false;
  int round = 0;
  Phase phase = Phase::impulses;
  std::int64_t index = -1;

  auto operator<=>(const Rank&) const = default;

  /// The rank of the event that follows this one in the same bundle.
  [[nodiscard]] Rank next(const Event& event) const {
    const Phase its = phase_of(event.kind);
    Rank rank{iteration, its >= Phase::crossings, round, its, event.index};
    if (rank.is_last != is_last) rank.round = 0;
    if (is_last && !rank.is_last) ++rank.iteration;
    if (rank <= *this) ++rank.round;
    return rank;
  }

  static Phase phase_of(Event::Kind kind) {
    switch (kind) {
      case Event::Kind::impact:
      case Event::Kind::impulse: return Phase::impulses;
      case Event::Kind::rest:
      case Event::Kind::lift_off: return Phase::contacts;
      case Event::Kind::when: return Phase::branches;
      case Event::Kind::switched: return Phase::crossings;
      case Event::Kind::slide:
      case Event::Kind::slide_end: break;
    }
    return Phase::sliding;
  }
};

}  // namespace

double MergedNotes::end_of_instant(double time) const {
  if (time == -infinity) return time;
  return time + digits_apart * epsilon * std::abs(time) + instants_apart * instant(time - start_, step_);
}

void MergedNotes::release_until(double time, double step) {
  step_ = step;
  const auto later =
      std::ranges::stable_partition(waiting_, [&](const Note& note) { return note.time <= end_of_instant(time); });
  released_.assign(std::make_move_iterator(waiting_.begin()), std::make_move_iterator(later.begin()));
  waiting_.erase(waiting_.begin(), later.begin());
  std::ranges::stable_sort(released_, {}, [](const Note& note) { return std::pair{note.point, note.time}; });
  passed_ = 0;
}

void MergedNotes::pass_before(std::uint64_t point) {
  while (passed_ < released_.size() && released_[passed_].point <= point) {
    const auto first = released_.begin() + static_cast<std::ptrdiff_t>(passed_);
    const double end = end_of_instant(first->time);
    const auto last =
        std::find_if(first, released_.end(), [&](const Note& note) { return note.point > point || note.time > end; });
    passed_ = last - released_.begin();
    pass_instant(first, last);
  }
}

void MergedNotes::pass_instant(Notes::iterator first, Notes::iterator last) {
  const double time = std::prev(last)->time;
  std::ranges::stable_sort(first, last, {}, &Note::bundle);
  std::vector<std::pair<Rank, Event>> events;
  std::uint64_t most = 0;
  std::uint64_t count = 0;
  Rank rank;
  for (auto note = first; note != last; ++note) {
    if (note != first && note->bundle != std::prev(note)->bundle) {
      rank = {};
      count = 0;
    }
    if (const auto* more = std::get_if<Count>(&note->what)) most = std::max(most, count += more->events);
    if (const auto* event = std::get_if<Event>(&note->what)) events.emplace_back(rank = rank.next(*event), *event);
  }
  statistics_.events += most;
  if (most > 0) statistics_.last_event_time = time;
  std::ranges::stable_sort(events, {}, &std::pair<Rank, Event>::first);
  events.erase(std::ranges::unique(events, {}, &std::pair<Rank, Event>::first).begin(), events.end());
  for (auto& [its_rank, event] : events) {
    event.time = time;
    listener_.event(event);
  }
  pass_warnings(first, last);
}

/// Warnings of one kind are merged into one that names all their variables.
void MergedNotes::pass_warnings(Notes::iterator first, Notes::iterator last) {
  std::vector<RunDiagnostic> warnings;
  for (auto note = first; note != last; ++note) {
    auto* warning = std::get_if<RunDiagnostic>(&note->what);
    if (warning == nullptr) continue;
    const auto alike = warning->kind == RunDiagnostic::Kind::out_of_bounds
                           ? warnings.end()
                           : std::ranges::find(warnings, warning->kind, &RunDiagnostic::kind);
    if (alike == warnings.end()) {
      warnings.push_back(std::move(*warning));
    } else {
      std::ranges::copy(warning->variables, std::back_inserter(alike->variables));
    }
  }
  for (const RunDiagnostic& warning : warnings) {
    if (filter_.passes(warning)) listener_.warning(warning);
  }
}

}  // namespace couplet::runtime
