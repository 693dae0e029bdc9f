#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "tools/sweep/runner.h"

namespace couplet::sweep {

/// Threads that run the cases of a queue. Only the thread that owns the pool may call its members.
class Pool {
 public:
  Pool(Runner& runner, std::size_t threads);
  /// Abandons the cases that are under way.
  ~Pool();

  void add(std::span<const std::uint32_t> cases);
  /// Takes up to that many out of the queue again, for another process.
  [[nodiscard]] std::vector<std::uint32_t> give_away(std::size_t most);
  /// The outcomes since the last call. It first waits for the given time, or until the threads run short of cases.
  /// Throws what a thread has thrown.
  [[nodiscard]] std::vector<Outcome> collect(std::chrono::milliseconds patience);

  [[nodiscard]] std::size_t threads() const { return threads_.size(); }
  [[nodiscard]] std::size_t queued();
  /// Whether all that was added has been collected or given away.
  [[nodiscard]] bool is_empty();

 private:
  void work();

  Runner& runner_;
  std::mutex mutex_;
  std::condition_variable has_cases_;
  std::condition_variable has_news_;
  std::deque<std::uint32_t> queue_;
  std::size_t running_ = 0;
  std::vector<Outcome> outcomes_;
  std::exception_ptr failure_;
  std::atomic<bool> stops_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace couplet::sweep
