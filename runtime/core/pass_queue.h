#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/core/side_thread.h"

namespace couplet::runtime {

/// Fuses loops over long vectors, whose time goes to fetching them from memory.
///
/// A pass is a function of `(begin, end)` that works on those elements of some vectors, each element by itself. It is
/// put off until a result is needed. Then one piece of the vectors goes through all the waiting passes while it is in
/// the cache, and the side thread takes half the pieces. The numbers are those of running each pass at once.
class PassQueue {
 public:
  /// For vectors of this `size`. The side thread must outlive it.
  PassQueue(std::size_t size, const SideThread& side_thread);

  [[nodiscard]] std::size_t size() const { return size_; }

  /// What the pass refers to must last until it has run.
  template <class Pass>
  void add(Pass pass) {
    if (pieces_.empty()) {
      pass(std::size_t{0}, size_);
    } else {
      passes_.emplace_back(pass);
    }
  }
  void run() {
    if (!passes_.empty()) run_all_pieces();
  }
  /// Brings at least these elements up to date.
  void run_for(std::span<const std::uint32_t> elements);
  /// Runs the passes and then `measure`, and returns the largest of its results.
  template <class Measure>
  double run_and_maximize(Measure measure) {
    if (pieces_.empty()) return measure(std::size_t{0}, size_);
    add([&](std::size_t begin, std::size_t end) { pieces_[begin / piece_size].result = measure(begin, end); });
    run();
    return std::ranges::max(pieces_, {}, &Piece::result).result;
  }

 private:
  /// So many elements of the two dozen vectors of a step fit into the second cache.
  static constexpr std::size_t piece_size = 1024;

  struct Piece {
    std::size_t passes_done = 0;
    double result = 0;
  };

  void run_all_pieces();
  void run_piece(std::size_t piece);

  std::size_t size_;
  const SideThread& side_thread_;
  std::vector<Piece> pieces_;  ///< None if the vectors are no longer than one: then nothing is put off.
  std::vector<std::function<void(std::size_t, std::size_t)>> passes_;
};

}  // namespace couplet::runtime
