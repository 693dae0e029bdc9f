#include "runtime/core/pass_queue.h"

namespace couplet::runtime {

PassQueue::PassQueue(std::size_t size, const SideThread& side_thread)
    : size_(size), side_thread_(side_thread), pieces_(size > piece_size ? (size + piece_size - 1) / piece_size : 0) {}

void PassQueue::run_piece(std::size_t piece) {
  const std::size_t begin = piece * piece_size;
  for (std::size_t& done = pieces_[piece].passes_done; done < passes_.size(); ++done) {
    passes_[done](begin, std::min(begin + piece_size, size_));
  }
}

void PassQueue::run_all_pieces() {
  side_thread_.split(size_, [&](std::size_t begin, std::size_t end) {
    // A piece goes with its first element.
    for (std::size_t piece = (begin + piece_size - 1) / piece_size; piece * piece_size < end; ++piece) {
      run_piece(piece);
      pieces_[piece].passes_done = 0;
    }
  });
  passes_.clear();
}

void PassQueue::run_for(std::span<const std::uint32_t> elements) {
  if (passes_.empty()) return;
  if (elements.size() >= pieces_.size()) {
    run_all_pieces();
    return;
  }
  for (const std::uint32_t element : elements) run_piece(element / piece_size);
}

}  // namespace couplet::runtime
