#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace couplet::build {

/// Memory for values that need no destructor, freed in the reverse order, like a stack.
class Pool {
 public:
  /// Frees, at the end of the block, all that was allocated since its start.
  class Frame {
   public:
    explicit Frame(Pool& pool) : pool_(pool), block_(pool.block_), used_(pool.used_) {}
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame() {
      if (is_kept_) return;
      pool_.block_ = block_;
      pool_.used_ = used_;
    }
    /// Frees nothing: the memory lasts as long as the frame around this one.
    void keep() { is_kept_ = true; }

   private:
    Pool& pool_;
    std::size_t block_;
    std::size_t used_;
    bool is_kept_ = false;
  };

  Pool();

  template <class T>
  std::span<T> allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may be pointers
    const std::size_t size = ((count * sizeof(T)) + alignment - 1) / alignment * alignment;
    if (used_ + size > blocks_[block_].size) next_block(size);
    T* first = reinterpret_cast<T*>(blocks_[block_].memory.get() + used_);
    used_ += size;
    std::uninitialized_default_construct_n(first, count);
    return {first, count};
  }

  template <class T>
  T* make(const T& value) {
    return &(allocate<T>(1)[0] = value);
  }

  [[nodiscard]] std::size_t bytes() const { return blocks_[block_].bytes_before + used_; }

 private:
  static constexpr std::size_t alignment = 8;
  struct Block {
    std::unique_ptr<std::byte[]> memory;
    std::size_t size;
    std::size_t bytes_before;
  };

  void next_block(std::size_t least_size);

  std::vector<Block> blocks_;
  std::size_t block_ = 0;
  std::size_t used_ = 0;
};

}  // namespace couplet::build
