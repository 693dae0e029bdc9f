#include "compiler/build/values/pool.h"

#include <algorithm>

namespace couplet::build {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 20;

}  // namespace

Pool::Pool() { blocks_.push_back({std::make_unique_for_overwrite<std::byte[]>(block_bytes), block_bytes, 0}); }

void Pool::next_block(std::size_t least_size) {
  const std::size_t before = bytes();
  if (block_ + 1 == blocks_.size() || blocks_[block_ + 1].size < least_size) {
    const std::size_t size = std::max(least_size, block_bytes);
    blocks_.resize(block_ + 1);
    blocks_.push_back({std::make_unique_for_overwrite<std::byte[]>(size), size, 0});
  }
  blocks_[++block_].bytes_before = before;
  used_ = 0;
}

}  // namespace couplet::build
