#include "runtime/core/side_thread.h"

#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <utility>

namespace couplet::runtime {
namespace {

/// Waking a thread takes longer than most jobs, so it polls this often before it sleeps. That is about a millisecond,
/// and bridges the serial parts of a step. Each poll yields the core to any other process that wants it.
constexpr int polls_before_sleep = 4000;

}  // namespace

class SideThread::Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    set(closing);
    thread_.join();
  }

  void share(Job own, Job other) {
    if (is_sharing_) {
      own();
      other();
      return;
    }
    is_sharing_ = true;
    job_ = other;
    set(posted);
    const std::exception_ptr own_exception = attempt(own);
    if (int seen = posted; state_.compare_exchange_strong(seen, idle)) exception_ = attempt(other);
    wait_while(running);
    is_sharing_ = false;
    if (own_exception || exception_) std::rethrow_exception(own_exception ? own_exception : exception_);
  }

 private:
  enum State : int { idle, posted, running, closing };  // NOLINT(performance-enum-size): a futex waits on an int

  static std::exception_ptr attempt(Job job) {
    try {
      job();
      return nullptr;
    } catch (...) {
      return std::current_exception();
    }
  }

  void serve() {
    while (state_ != closing) {
      wait_while(idle);
      if (int seen = posted; state_.compare_exchange_strong(seen, running)) {
        exception_ = attempt(job_);
        set(idle);
      }
    }
  }

  void set(State next) {
    state_ = next;
    state_.notify_all();
  }

  void wait_while(State present) {
    for (int polls = 0; polls < polls_before_sleep && state_ == present; ++polls) std::this_thread::yield();
    state_.wait(present);
  }

  std::atomic<int> state_ = idle;
  bool is_sharing_ = false;
  Job job_;
  std::exception_ptr exception_;  ///< Of the last job that was posted.
  std::thread thread_{&Worker::serve, this};
};

SideThread SideThread::start() {
  SideThread result;
  try {
    result.worker_ = std::make_shared<Worker>();
  } catch (const std::system_error&) {
    return {};
  }
  return result;
}

void SideThread::share(Job own, Job other) const { worker_->share(own, other); }

}  // namespace couplet::runtime
