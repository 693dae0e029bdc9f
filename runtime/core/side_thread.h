#pragma once

#include <cstddef>
#include <memory>

namespace couplet::runtime {

/// A second thread that shares short jobs with its owner. A job that it has not begun when the owner is done with its
/// own is done by the owner, so a busy machine causes little delay. Copies share the thread, and must have one owner.
class SideThread {
 public:
  /// Fewer elements of a loop take less time than handing half of them over.
  static constexpr std::size_t shortest_shared_loop = 4096;

  /// Without a thread: the owner does all jobs.
  SideThread() = default;
  /// With one, unless the system has none to spare.
  [[nodiscard]] static SideThread start();

  explicit operator bool() const { return worker_ != nullptr; }

  /// Does two jobs that do not depend on each other, and passes on what either throws. Jobs within them are not shared.
  template <class Own, class Other>
  void run_both(Own own, Other other) const {
    if (worker_) {
      share(Job::of(own), Job::of(other));
    } else {
      own();
      other();
    }
  }
  /// Calls `part(begin, end)` for ranges that cover `count` independent elements.
  template <class Part>
  void split(std::size_t count, Part part) const {
    if (worker_ && count >= shortest_shared_loop) {
      run_both([&] { part(std::size_t{0}, count / 2); }, [&] { part(count / 2, count); });
    } else {
      part(std::size_t{0}, count);
    }
  }

 private:
  struct Job {
    void (*call)(void*) = nullptr;
    void* function = nullptr;

    template <class Function>
    static Job of(Function& function) {
      return {[](void* erased) { (*static_cast<Function*>(erased))(); }, &function};
    }
    void operator()() const { call(function); }
  };
  class Worker;

  void share(Job own, Job other) const;

  std::shared_ptr<Worker> worker_;
};

}  // namespace couplet::runtime
