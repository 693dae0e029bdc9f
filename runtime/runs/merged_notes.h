#pragma once

#include <variant>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/core/run.h"
#include "runtime/runs/warning_filter.h"

namespace couplet::runtime {

/// Puts the events and warnings of bundles that run apart into the order that one run would give them. What several
/// have in common, such as the ticks of a clock, is passed on and counted once.
class MergedNotes {
 public:
  /// A number of further events, of which the last was at the note's time.
  struct Count {
    std::uint64_t events;
  };
  struct Note {
    std::variant<Event, RunDiagnostic, Count> what;
    double time;          ///< Minus infinity for a warning of the initialization.
    std::uint64_t point;  ///< How many output points and extra points its bundle had reported.
    std::uint32_t bundle;
  };

  /// It counts the events in `statistics`.
  MergedNotes(const Listener& listener, RunStatistics& statistics, double start)
      : listener_(listener), statistics_(statistics), start_(start) {}

  void add(Note note) { waiting_.push_back(std::move(note)); }
  /// Releases the notes up to `time`, which all bundles have reached in steps of at most `step`. Later notes keep
  /// waiting.
  void release_until(double time, double step);
  /// Passes on what has been released and comes before this point.
  void pass_before(std::uint64_t point);

 private:
  using Notes = std::vector<Note>;

  [[nodiscard]] double end_of_instant(double time) const;
  void pass_instant(Notes::iterator first, Notes::iterator last);
  void pass_warnings(Notes::iterator first, Notes::iterator last);

  const Listener& listener_;
  RunStatistics& statistics_;
  double start_;
  double step_ = 0;
  Notes waiting_, released_;
  std::size_t passed_ = 0;
  WarningFilter filter_;
};

}  // namespace couplet::runtime
