#pragma once

#include <utility>

namespace couplet {

/// Gives a variable a value until the end of the block.
template <class T>
class Temporarily {
 public:
  Temporarily(T& variable, T value) : variable_(variable), saved_(std::exchange(variable, value)) {}
  Temporarily(const Temporarily&) = delete;
  Temporarily& operator=(const Temporarily&) = delete;
  ~Temporarily() { variable_ = saved_; }

 private:
  T& variable_;
  T saved_;
};

/// Runs an action at the end of the block, however the block is left.
template <class Action>
class OnExit {
 public:
  explicit OnExit(Action action) : action_(action) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() { action_(); }

 private:
  Action action_;
};

}  // namespace couplet
