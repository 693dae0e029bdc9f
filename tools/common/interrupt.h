#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <functional>
#include <mutex>
#include <thread>

namespace couplet {

/// Ctrl-C and SIGTERM end the program at once, which is safe since every file appears whole or not at all. While an
/// object of this class exists they are only noted, so that work with something to save can stop and save it.
///
/// No stage has to look for the signal in time. If the object is still there a quarter of a second after it, another
/// thread calls `rescue` and ends the program. A second signal ends it at once. Only one object may exist at a time.
class DeferredInterrupt {
 public:
  explicit DeferredInterrupt(std::function<void()> rescue);
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  ~DeferredInterrupt();

  /// Keeps `rescue` from running, so hold it while changing what that uses. If it is held for long, as when a pipe is
  /// full, the program ends without a rescue.
  [[nodiscard]] std::unique_lock<std::timed_mutex> hold();

 private:
  static constexpr std::array<int, 2> signals{SIGINT, SIGTERM};

  void watch();

  std::function<void()> rescue_;
  std::array<struct sigaction, signals.size()> earlier_{};
  std::timed_mutex mutex_;
  std::atomic<bool> is_over_ = false;
  std::atomic<bool> is_overdue_ = false;
  std::thread watcher_;
};

/// Whether a signal has been noted.
bool interrupted();
/// Ends the process by the signal that was noted, if any, so that a calling shell stops too.
void die_if_interrupted();

}  // namespace couplet
