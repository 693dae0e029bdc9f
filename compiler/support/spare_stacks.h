#pragma once

#include <functional>
#include <vector>

namespace couplet {

/// Lets a recursion that is as deep as the input go on where one stack would overflow.
class SpareStacks {
 public:
  /// Only the part that is used takes memory.
  static constexpr std::size_t stack_bytes = std::size_t{32} << 20;

  SpareStacks() = default;
  SpareStacks(const SpareStacks&) = delete;
  SpareStacks& operator=(const SpareStacks&) = delete;
  ~SpareStacks();

  /// Calls `step` on a stack of its own, in this thread, and passes on what it throws. Calls may be nested.
  void run(const std::function<void()>& step);

 private:
  std::vector<void*> stacks_;  // kept, since a recursion may go in and out at one depth many times
  std::size_t in_use_ = 0;
};

}  // namespace couplet
