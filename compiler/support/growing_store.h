#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include "compiler/support/ids.h"

namespace couplet {

/// A `Store` for millions of plain values. It grows by `realloc`, which remaps the pages of a large block, where a
/// vector would copy the values into fresh memory and pay a page fault for each page of it.
template <class Id, class T>
class GrowingStore {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  GrowingStore() = default;
  GrowingStore(const GrowingStore& other) : size_(other.size_) {
    reserve(size_ + first_capacity);
    std::uninitialized_copy_n(other.values_, size_, values_);
  }
  GrowingStore(GrowingStore&& other) noexcept { swap(other); }
  GrowingStore& operator=(GrowingStore other) noexcept {
    swap(other);
    return *this;
  }
  ~GrowingStore() { std::free(values_); }

  /// The caller fills the value in where it stands.
  Id add() {
    if (size_ == capacity_) reserve(std::max(first_capacity, capacity_ * (capacity_ < remapped_capacity ? 4 : 2)));
    std::construct_at(values_ + size_);
    return static_cast<Id>(size_++);
  }

  const T& operator[](Id id) const {
    assert(index_of(id) < size_);
    return values_[index_of(id)];
  }
  T& operator[](Id id) {
    assert(index_of(id) < size_);
    return values_[index_of(id)];
  }
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(size_); }

 private:
  static constexpr std::size_t first_capacity = 256;
  /// A smaller block may lie in the heap and be copied, so it grows in fewer steps.
  static constexpr std::size_t remapped_capacity = std::size_t{1} << 22U;

  void swap(GrowingStore& other) noexcept {
    std::swap(values_, other.values_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  [[gnu::noinline]] void reserve(std::size_t capacity) {
    void* const moved = std::realloc(values_, capacity * sizeof(T));
    if (moved == nullptr) throw std::bad_alloc();
    values_ = static_cast<T*>(moved);
    capacity_ = capacity;
  }

  T* values_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace couplet
