#include "runtime/delay/history.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace couplet::runtime {

std::deque<Piece>::const_iterator History::piece_after(double time) const {
  return std::ranges::upper_bound(pieces_, time, {}, &Piece::start);
}

History::Interval History::segment_at(double time) const {
  const auto next = std::ranges::upper_bound(jumps_, time);
  return {next == jumps_.begin() ? -infinity : *std::prev(next), next == jumps_.end() ? infinity : *next};
}

Piece::Reading History::at(double time, Interval segment) const {
  const double inside = time < segment.until ? std::max(time, segment.from) : std::nextafter(segment.until, -infinity);
  const auto next = piece_after(inside);
  if (next == pieces_.begin()) return {before_};
  const Piece& piece = *std::prev(next);
  const bool is_future = next == pieces_.end() && settled_count_ == pieces_.size() && time > piece.end;
  return (is_future ? latest_ : piece).at(time);
}

const Piece* History::feature_from(double time, bool is_forward) const {
  const auto next = piece_after(time);
  if (is_forward) {
    const auto found = std::find_if(next, pieces_.end(), std::mem_fn(&Piece::is_feature));
    return found == pieces_.end() ? nullptr : &*found;
  }
  return next - pieces_.begin() < 2 ? nullptr : &*(next - 2);
}

void History::cut_at(double time) {
  while (pieces_.size() > settled_count_ && pieces_.back().start >= time) {
    if (pieces_.back().start == pieces_.back().end) break;  // the value after a jump at this very time
    pieces_.pop_back();
  }
  if (!pieces_.empty()) pieces_.back().end = std::clamp(time, pieces_.back().start, pieces_.back().end);
}

void History::add_jump(double time, double value) {
  // Rounding may put an event a little before the last restart.
  if (!pieces_.empty()) time = std::max(time, pieces_.back().start);
  if (jumps_.empty() || jumps_.back() < time) jumps_.push_back(time);
  pieces_.emplace_back(time, value);
}

void History::settle(double in_use, const std::function<double(double)>& tolerance) {
  if (settled_count_ == pieces_.size()) return;
  latest_ = pieces_.back();
  const auto spans_jump = [&](const Piece& first, const Piece& second) {
    return segment_at(second.start).from > first.start;
  };
  const auto join = [&](const Piece& first, const Piece& second) {
    if (spans_jump(first, second)) return std::optional<Piece>();
    return first.joined(second, tolerance(std::max(first.magnitude(), second.magnitude())));
  };
  for (std::size_t k = settled_count_; k < pieces_.size(); ++k) {
    Piece piece = pieces_[k];
    if (settled_count_ > 0) {
      Piece& last = pieces_[settled_count_ - 1];
      if (last.start == piece.start || (last.start == last.end && !spans_jump(last, piece))) {
        piece.start = last.start;
        last = piece;
        continue;
      }
      std::optional<Piece> whole = join(last, piece);
      if (whole && last.start > in_use) {
        whole->is_feature = last.is_feature || settled_count_ < 2 || !join(pieces_[settled_count_ - 2], *whole);
        last = *whole;
        continue;
      }
      piece.is_feature = !whole;
    }
    pieces_[settled_count_++] = piece;
  }
  pieces_.erase(pieces_.begin() + static_cast<std::ptrdiff_t>(settled_count_), pieces_.end());
}

void History::forget_before(double time) {
  while (settled_count_ > 1 && pieces_[1].start < time) {
    before_ = pieces_.front().at(pieces_.front().end).value;
    pieces_.pop_front();
    --settled_count_;
  }
  while (jumps_.size() > 1 && jumps_[1] < time) jumps_.pop_front();
}

void History::append_to(std::vector<double>& numbers) const {
  numbers.insert(numbers.end(), {before_, static_cast<double>(settled_count_), static_cast<double>(jumps_.size())});
  numbers.insert(numbers.end(), jumps_.begin(), jumps_.end());
  latest_.append_to(numbers);
  for (const Piece& piece : pieces_) piece.append_to(numbers);
}

std::optional<History> History::from_numbers(std::span<const double> numbers) {
  constexpr std::size_t head = 3;
  const auto is_within = [](double count, std::size_t most) {
    return count >= 0 && count <= static_cast<double>(most);
  };
  if (numbers.size() < head || !is_within(numbers[2], numbers.size() - head)) return std::nullopt;
  const std::span<const double> jumps = numbers.subspan(head, static_cast<std::size_t>(numbers[2]));
  const std::span<const double> pieces = numbers.subspan(head + jumps.size());
  if (pieces.empty() || pieces.size() % Piece::number_count != 0) return std::nullopt;
  History history(numbers[0]);
  history.jumps_.assign(jumps.begin(), jumps.end());
  history.latest_ = Piece(pieces.first<Piece::number_count>());
  for (std::size_t at = Piece::number_count; at < pieces.size(); at += Piece::number_count)
    history.pieces_.emplace_back(pieces.subspan(at).first<Piece::number_count>());
  if (!is_within(numbers[1], history.pieces_.size()) || !std::ranges::is_sorted(jumps)) return std::nullopt;
  history.settled_count_ = static_cast<std::size_t>(numbers[1]);
  return history;
}

}  // namespace couplet::runtime
