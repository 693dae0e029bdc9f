#pragma once

#include <functional>
#include <memory>

namespace couplet::runtime {

/// Does one job at a time beside its owner, which must not touch the job's data between `start` and `finish`. A job
/// that has not begun by then is done by the owner, so a busy machine delays it little.
class SideThread {
 public:
  /// Unless it `is_wanted`, there is no thread and `start` does the job.
  explicit SideThread(bool is_wanted);
  SideThread(const SideThread&) = delete;
  SideThread& operator=(const SideThread&) = delete;
  ~SideThread();

  /// Finishes any earlier job first.
  template <class Job>
  void start(Job job) {
    if (worker_) {
      post(job);
    } else {
      job();
    }
  }
  /// Passes on what the job has thrown.
  void finish() {
    if (worker_) wait();
  }

 private:
  struct Worker;
  void post(std::function<void()> job);
  void wait();

  std::unique_ptr<Worker> worker_;
};

}  // namespace couplet::runtime
