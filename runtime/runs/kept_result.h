#pragma once

#include <span>
#include <variant>
#include <vector>

#include "runtime/core/diagnostic.h"
#include "runtime/core/run.h"

namespace couplet::runtime {

/// The output points, events and warnings of a run that is not yet checked, in their order and up to a fixed amount of
/// memory.
class KeptResult {
 public:
  explicit KeptResult(std::size_t columns) : width_(columns + 1) {}

  void add_output(double time, std::span<const double> values);
  void add_note(std::variant<Event, RunDiagnostic> note);
  /// False if there was no room for all. It then holds the beginning.
  [[nodiscard]] bool is_whole() const { return is_whole_; }
  /// Passes on all that came before the first output point later than `until`.
  void replay(const RunObserver& observer, const Listener& listener, double until) const;

 private:
  struct Note {
    std::size_t position;  ///< In `numbers_`.
    std::variant<Event, RunDiagnostic> what;
  };

  bool has_room(std::size_t bytes);

  std::size_t width_;
  std::vector<double> numbers_;
  std::vector<Note> notes_;
  std::size_t bytes_ = 0;
  bool is_whole_ = true;
};

}  // namespace couplet::runtime
