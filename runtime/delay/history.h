#pragma once

#include <deque>
#include <functional>
#include <span>

#include "runtime/core/time.h"
#include "runtime/delay/piece.h"

namespace couplet::runtime {

/// The past of one signal: its pieces, and the times of its jumps. Times count from the start of the run.
///
/// The pieces of a step are *tentative* until `settle`, since an event in the step may cut them off.
class History {
 public:
  struct Interval {
    double from = -infinity;
    double until = infinity;

    bool operator==(const Interval&) const = default;
  };

  /// The signal has had this value for ever.
  explicit History(double value) : before_(value), latest_(0, value) {}

  /// From the last jump up to and at this time, until the next.
  [[nodiscard]] Interval segment_at(double time) const;
  /// Outside the segment, and past the end of the record, the signal is continued smoothly.
  [[nodiscard]] Piece::Reading at(double time, Interval segment) const;
  /// The last piece as it was recorded, which continues the signal into the next step.
  [[nodiscard]] const Piece& latest() const { return latest_; }
  /// The nearest feature that lies wholly after this time, or else wholly before it; null if there is none.
  [[nodiscard]] const Piece* feature_from(double time, bool is_forward) const;

  void append(std::span<const Piece> pieces) { pieces_.insert(pieces_.end(), pieces.begin(), pieces.end()); }
  /// Drops what is recorded for later times.
  void cut_at(double time);
  void add_jump(double time, double value);
  /// Joins the tentative pieces to those before them where the `tolerance` for a magnitude allows, so that the pieces
  /// follow the signal and not the steps. Values up to `in_use` stay as they are.
  void settle(double in_use, const std::function<double(double)>& tolerance);
  void forget_before(double time);

  /// All of it as numbers, and back. Empty for numbers that are not such.
  void append_to(std::vector<double>& numbers) const;
  [[nodiscard]] static std::optional<History> from_numbers(std::span<const double> numbers);

 private:
  /// The first piece that starts after this time.
  [[nodiscard]] std::deque<Piece>::const_iterator piece_after(double time) const;

  double before_;  ///< The value before the first piece.
  std::deque<Piece> pieces_;
  std::size_t settled_count_ = 0;
  std::deque<double> jumps_;
  Piece latest_;
};

}  // namespace couplet::runtime
